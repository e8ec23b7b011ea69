"""Loading a fitted model, querying it, and auditing its answers."""
