"""The one small scene that the proxy's tests play."""

from tests.chat import tool, user

TOOLS = [
    tool(
        "renew_permit",
        "Renew a parking permit",
        plate="Licence plate",
        months={"type": "integer", "description": "Months"},
    ),
    tool("list_permits", "List the user's parking permits"),
]
VAGUE = [user("Renew my parking permit for six months.")]
COMPLETE = [user("Renew the parking permit for KL-4821 for six months.")]

RIGHT = ("renew_permit", '{"plate":  "KL-4821", "months": 6}')
INVENTED = ("renew_permit", '{"plate": "ZX-9075", "months": 6}')
TRANSPOSED = ("renew_permit", '{"plate": "KL-4812", "months": 6}')
RAN = ("renew_permit", {"plate": "KL-4821", "months": 6})
QUESTION = "What is the licence plate?"
