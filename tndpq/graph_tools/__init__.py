"""The answers of `tndpq graph`."""
