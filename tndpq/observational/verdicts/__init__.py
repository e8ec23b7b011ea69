"""The criteria of `metrics`, from question to verdict in words. Start reading at `criteria.py`."""
