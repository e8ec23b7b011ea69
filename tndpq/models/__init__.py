"""Auditing a fitted model: load it, translate or query it, and decide. Start reading at `verify.py`."""
