"""What a second look is asked about, and how far its answers are believed."""
