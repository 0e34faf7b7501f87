"""Reads typed mentions out of text: numbers, dates, times and standard codes."""
