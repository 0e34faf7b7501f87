"""Dialects of JSON Schema, validation, and the walk from a call's arguments to single values."""
