"""Finds, for each value in a call, the words that support it."""
