"""The adjusted test: `features` of the controls, a `logistic` fit, `tests` of each gap, and `trees`."""
