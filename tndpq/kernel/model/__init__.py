"""A fitted model as a source. Start reading at `plain.py`."""
