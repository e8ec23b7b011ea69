"""The ways to change a classifier: `leaves`, `cutoffs` and `twins`."""
