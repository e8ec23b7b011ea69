"""The only part that says yes. Standard library only; start reading at `proof.py`."""
