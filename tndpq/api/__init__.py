"""The functions and results that `tndpq` exports."""
