"""Small logs to review. They are judged without the reader, which is quicker."""

import json
from pathlib import Path

from askfirst import Clarifier, Decision, Settings
from tests.chat import call, tool, user

TOOLS = [
    tool("renew_permit", "Renew a parking permit", plate="Licence plate", zone="Code of the parking zone"),
    tool("pay_fine", "Pay a parking fine", ticket="Ticket number"),
]
CHECKER = Clarifier(Settings(encoder=False))
NOT_CHECKED = Decision(action="proceed", checked=False, reason="tool_choice forces a call")


def talk(words, name, **arguments):
    return {"messages": [user(words), call(name, **arguments)], "tools": TOOLS}


def good(n):
    return talk(
        f"Renew the permit for KL-{4800 + n} in zone ZN-61.", "renew_permit", plate=f"KL-{4800 + n}", zone="ZN-61"
    )


def usual_zone(n):
    """Stopped, though the agent knows the zone."""
    return talk(f"Renew the permit for MP-{7300 + n}.", "renew_permit", plate=f"MP-{7300 + n}", zone="QX-58")


def invented_ticket(n):
    return talk(f"Pay my parking fine, please{'.' * n}", "pay_fine", ticket=f"TK-{90731 + n}")


def logged(record, decision=None):
    decision = decision or CHECKER.check(record["messages"], record.get("tools"))
    return {"version": 1, "time": "2027-03-10T09:30:00.000+00:00", "decision": decision.to_dict(), **record}


def write(path, records):
    Path(path).write_text("".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in records))
    return Path(path)
