import os

# The frameworks read these once, so they are set before any is imported. No test may send a trace.
os.environ |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "LANGSMITH_TRACING_V2": "false"}
