"""Readers of outside formats: messages, tools, logs, settings and public data sets."""
