"""The files of a plain model and of its proofs, read as data."""
