"""A live classifier as a source: a log of its answers, the plan that they were drawn by, and the bets."""
