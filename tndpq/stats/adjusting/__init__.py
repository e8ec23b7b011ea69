"""The adjusted test: `features` of the controls, a `logistic` fit to them, and two `tests` of each gap."""
