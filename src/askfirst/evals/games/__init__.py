"""The uncertainty paper's protocol: text games in which half the tasks are underspecified."""
