"""The entries of `tndpq explain`."""
