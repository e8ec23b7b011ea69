"""`tndpq causes`: where a gap comes from, under a causal graph."""
