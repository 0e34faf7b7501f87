from askfirst.core.conversation import Call
from askfirst.episodes.tasks import Task

_TYPES = {str: "string", int: "integer", float: "number", list: "array", bool: "boolean"}


def tool(name, arguments, optional=(), **schemas):
    properties = {
        key: {"type": _TYPES[type(value)], "description": f"The {key.replace('_', ' ')}", **schemas.get(key, {})}
        for key, value in arguments.items()
    }
    parameters = {"type": "object", "properties": properties, "required": [k for k in arguments if k not in optional]}
    function = {"name": name, "description": name.replace("_", " "), "parameters": parameters}
    return {"type": "function", "function": function}


def task(request, name, *calls, context=(), **options):
    return Task("t", [tool(name, calls[0], **options)], request, tuple(Call(name, each) for each in calls), context)
