"""What a classifier is known by. The rules see only the protocol in `source.py`."""
