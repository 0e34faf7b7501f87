from langchain.chat_models import init_chat_model
from langchain.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from askfirst.integrations.langchain import guard


@tool(parse_docstring=True)
def renew_permit(plate: str) -> str:
    """Renew a parking permit.

    Args:
        plate: Licence plate
    """
    return f"Renewed {plate}."


model = guard(init_chat_model("openai:gpt-6-luna"), [renew_permit])

builder = StateGraph(MessagesState)
builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
builder.add_node("tools", ToolNode([renew_permit]))
builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
print(builder.compile().invoke({"messages": ["Renew my parking permit."]})["messages"][-1].text)
