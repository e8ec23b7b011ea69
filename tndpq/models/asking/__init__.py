"""Putting twins to a model, and taking down its answers."""
