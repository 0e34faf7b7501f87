"""Uncertainty decomposition (arXiv 2606.19559), and its baselines ReAct+UE and UAM."""
