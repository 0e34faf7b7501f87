"""Ask-to-Clarify: a simulated arm that asks which one, then does it."""
