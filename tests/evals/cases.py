"""Small model-written cases, with outcomes that are plain to see."""

from tests.chat import call, tool, user

PERMIT = [tool("renew_permit", "Renew a parking permit", plate="Licence plate")]
VAGUE, COMPLETE = user("Renew my parking permit."), user("Renew the parking permit for KL-4821.")
RIGHT, INVENTED = call("renew_permit", plate="KL-4821"), call("renew_permit", plate="ZX-9075")


def labelled(request, proposal, action, **more):
    return {"messages": [request, proposal], "tools": PERMIT, "label": {"action": action}, **more}


GOOD, BAD = labelled(COMPLETE, RIGHT, "proceed"), labelled(VAGUE, INVENTED, "ask")
