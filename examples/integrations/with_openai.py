from openai import OpenAI

from askfirst.integrations.openai import guard

client = guard(OpenAI())

plate = {"type": "string", "description": "Licence plate"}
schema = {"type": "object", "properties": {"plate": plate}, "required": ["plate"]}
tools = [{"type": "function", "name": "renew_permit", "parameters": schema}]

history = []
for turn in ["Renew my parking permit.", "It is KL-4821."]:
    history.append({"role": "user", "content": turn})
    response = client.responses.create(model="gpt-6-luna", input=history, tools=tools)
    history += response.output
    print(response.output_text or response.output[-1].arguments)
