"""A column of mostly distinct numbers, counted in sorted arrays: no number becomes an object.

`pile` serves a probability or a score, and `given` a column whose numbers are the strata.
"""
