"""ClarifyAgent (arXiv 2512.21120): Perceiver, Forecaster, Tracker, Planner and Output."""
