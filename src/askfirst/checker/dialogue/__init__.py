"""What the dialogue says about a value or a call. Several rules share each of these."""
