from agents import Agent, Runner, SQLiteSession, function_tool, set_tracing_disabled

from askfirst.integrations.openai_agents import guard

set_tracing_disabled(True)  # by default, the SDK sends each run to OpenAI


@function_tool
def renew_permit(plate: str) -> str:
    """Renew a parking permit.

    Args:
        plate: Licence plate
    """
    return f"Renewed {plate}."


agent = Agent("Parking", model=guard("gpt-6-luna"), tools=[renew_permit])

session = SQLiteSession("1")
print(Runner.run_sync(agent, "Renew my parking permit.", session=session).final_output)
print(Runner.run_sync(agent, "It is KL-4821.", session=session).final_output)
