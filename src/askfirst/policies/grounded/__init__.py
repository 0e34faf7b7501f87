"""The default policy: schema, roles, evidence, meaning and risk, with no LLM."""
