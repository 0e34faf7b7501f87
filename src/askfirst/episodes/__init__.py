"""Tasks with hidden values, simulated users, the loop that plays a dialogue, and the resumable runner."""
