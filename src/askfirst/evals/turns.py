"""How many turns the agent has by default, in the benchmarks that have turns. Light enough for `--help`."""

MAX_TURNS = {"dialogue": 10, "alfworld": 25, "webshop": 25}
