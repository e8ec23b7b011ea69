"""`tndpq compare`: whether a new classifier has widened a gap."""
