"""Teaches a chat model to ask: supervised tuning, then DiaTool-DPO."""
