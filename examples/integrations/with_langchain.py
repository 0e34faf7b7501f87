from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from askfirst.integrations.langchain import AskFirst


@tool(parse_docstring=True)
def renew_permit(plate: str) -> str:
    """Renew a parking permit.

    Args:
        plate: Licence plate
    """
    return f"Renewed {plate}."


model = init_chat_model("openai:gpt-6-luna")
agent = create_agent(model, [renew_permit], middleware=[AskFirst(interrupt=True)], checkpointer=InMemorySaver())

thread = {"configurable": {"thread_id": "1"}}
paused = agent.invoke({"messages": ["Renew my parking permit."]}, thread)
print(paused["__interrupt__"][0].value)
print(agent.invoke(Command(resume="It is KL-4821."), thread)["messages"][-1].text)
