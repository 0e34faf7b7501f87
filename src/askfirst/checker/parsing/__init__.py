"""A message to its mentions, a result to its rows, and the clock. Nothing here knows of the proposed call."""
