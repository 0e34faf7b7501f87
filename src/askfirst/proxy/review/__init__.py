"""The review of a log: its stops, the marks that people give them, and the settings that follow from those."""
