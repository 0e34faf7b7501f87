"""One matcher for each kind of value. Each knows the ways in which people say such a value."""
