"""From a hint's signals to its risk."""
