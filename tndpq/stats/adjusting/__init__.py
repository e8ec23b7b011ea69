"""The adjusted test: `features` of the controls, a `logistic` fit, `tests` of each gap, and `trees`.

- Features. A number gives its rank and a linear spline with knots at its 5th, 25th, 50th, 75th and 95th
  percentiles. With up to 12 values it gives an indicator for each in place of the spline, as a category
  does. An empty cell has an indicator of its own. Then come the products of every two ranks. Indicators
  that cover a tenth of the rows join those products, up to 30 factors in all.
- Fits. The target is fitted on all rows, and the group on the rows of each two groups compared. The ridge
  penalty is 1 on a standardised rank or spline, 10 on a product and 0.25 on an indicator.
- Strata. Rows are sorted by the group's fitted score, and cut into strata of 20 with ties kept together.
  The Cochran-Mantel-Haenszel test, exact for small counts, compares the groups within them.
- Residuals. Shah and Peters's generalised covariance measure tests the two fits' residuals. Both tests must
  reject, in the same direction. The gap is the residuals' slope, and its interval spans both tests'
  intervals. p-values are rounded to four digits before they meet the level.
- Exact strata. Where 80% of each group's rows have a counterpart with the very same controls, the test
  within those strata must reject too, and the interval spans its own.
- Trees. Elsewhere, a gap that passes is tested again. Trees are fitted to the group and to the target, on
  five folds, or two beyond 65,536 distinct rows, and each is blended with its regression. What is left of
  the gap must still be significant after a further share of the distance that it fell is taken off.
- Codes. The whole test is repeated with whole numbers read as categories, if they have five rows to a value
  and the limit of 1,000 levels has room. Where the group clusters by the values of any repeated number, the
  residuals are also tested within those values. The largest p-value counts, and the interval spans all.
  Where codes explain a tenth of the gap, only that reading gets trees.

The further share allows for the bias that trees leave, and is a heuristic set by simulation. If they
explain a part f of the target's residual variance, it is (1 - f) / 2f, kept between 1/4 and 1. Its upper
limit is lower for a noisy target, of which the fits explain under 60%, and it fades where trees explain
under 5% of both residuals. Beyond 262,144 distinct rows, trees are first tried on 70,000, and dropped if
they move the gap by under 5%.
"""
