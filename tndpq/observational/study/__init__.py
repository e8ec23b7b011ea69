"""From flags and a table to the variables that `metrics` studies."""
