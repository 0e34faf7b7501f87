"""A small learned model that judges a claim about the conversation, in any of nine languages."""
