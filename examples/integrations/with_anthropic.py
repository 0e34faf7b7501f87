from anthropic import Anthropic

from askfirst.integrations.anthropic import guard

client = guard(Anthropic())

plate = {"type": "string", "description": "Licence plate"}
schema = {"type": "object", "properties": {"plate": plate}, "required": ["plate"]}

with client.messages.stream(
    model="claude-haiku-5-5",
    max_tokens=1024,
    messages=[{"role": "user", "content": "Renew my parking permit."}],
    tools=[{"name": "renew_permit", "input_schema": schema}],
) as stream:
    print("".join(stream.text_stream))
