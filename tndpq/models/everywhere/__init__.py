"""The audit of a model that can be read, over every input. Start reading at `global_verification.py`."""
