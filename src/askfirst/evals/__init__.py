"""Benchmarks of asking. Reading cases, playing them and scoring the records are apart, so a run can be rescored."""
