"""Sequents with `do`: whether the graph fixes an effect, the ways to it, and the steps along them."""
