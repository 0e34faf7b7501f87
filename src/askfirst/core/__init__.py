"""The values that every other package shares. No I/O."""
