from pydantic_ai import Agent

from askfirst.integrations.pydantic_ai import AskFirst

agent = Agent("openai:gpt-6-luna", capabilities=[AskFirst()])


@agent.tool_plain
def renew_permit(plate: str) -> str:
    """Renew a parking permit.

    Args:
        plate: Licence plate
    """
    return f"Renewed {plate}."


asked = agent.run_sync("Renew my parking permit.")
print(asked.output)
print(agent.run_sync("It is KL-4821.", message_history=asked.all_messages()).output)
