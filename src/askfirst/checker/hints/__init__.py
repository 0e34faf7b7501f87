"""Rules that guess. Each gives signals, from which a judge makes a risk between 0 and 1."""
