"""Short ways to write conversations and tools in OpenAI's chat form."""

import json


def system(text):
    return {"role": "system", "content": text}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def calls(*named_arguments):
    """An assistant message that proposes each `(name, arguments)`. Text is passed on as it is."""
    functions = [{"name": n, "arguments": a if isinstance(a, str) else json.dumps(a)} for n, a in named_arguments]
    tool_calls = [{"id": f"call_{n}", "type": "function", "function": f} for n, f in enumerate(functions)]
    return {"role": "assistant", "content": None, "tool_calls": tool_calls}


def call(tool_name, /, **arguments):
    return calls((tool_name, arguments))


def result(content, call_id="call_0"):
    return {
        "role": "tool",
        "tool_call_id": call_id,
        "content": content if isinstance(content, str) else json.dumps(content),
    }


def tool(tool_name, summary, /, optional=(), **parameters):
    """A parameter is a schema, or the description of a string."""
    properties = {k: {"type": "string", "description": v} if isinstance(v, str) else v for k, v in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": [k for k in properties if k not in optional]}
    return {"type": "function", "function": {"name": tool_name, "description": summary, "parameters": schema}}
