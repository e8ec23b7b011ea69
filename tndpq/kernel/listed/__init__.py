"""A classifier known by its `ground` and `observed` lines. Start reading at `source.py`."""
