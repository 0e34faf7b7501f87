"""Trains the reader, and writes it into the package."""
