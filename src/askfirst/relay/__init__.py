"""Holds a model's tool calls, has them checked, and rewrites the reply. No I/O: a server or a client drives it."""
