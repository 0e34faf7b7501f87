"""Measurements of speed and quality. Run a module with `python -m benchmarks.NAME`."""
