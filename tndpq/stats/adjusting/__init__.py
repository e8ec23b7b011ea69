"""The adjusted test: `features` of the controls, a `logistic` fit to them, and two `tests` of each gap.

A gap that passes must also survive boosted `trees`, and reading numbers as `codes`.
"""
