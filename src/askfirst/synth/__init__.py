"""Hides values in complete requests, and writes dialogues and preference pairs from them."""
