"""A column of mostly distinct numbers, counted in sorted arrays: no number becomes an object."""
