"""Builds the files that fitting reads, from clones of the public repositories that they come from."""
