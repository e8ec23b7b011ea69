"""Checking again after a change, with the results of a fresh check and a part of its work."""
