"""Rebuilds the weights that ship in the package, from a folder of public data: `make weights DATA=...`."""
