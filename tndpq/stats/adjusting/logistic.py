"""A ridge logistic fit by Newton's method. The ridge gives it one optimum, whoever seeks it."""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.special import expit

from tndpq.kernel.adjustment import NoFit
from tndpq.stats.adjusting.features import Features
from tndpq.stats.exact import Floats

STEPS = 200
SETTLED = 1e-7
"""The fit has converged once a step moves no fitted chance by more than this."""
_MANY, _THINNED = 50_000, 8
_FINEST = 1e9
"""Beyond so many rows the ridge grows with them, or rounding would swamp it."""


def fitted_scores(features: Features, rows: Floats, hits: Floats) -> Floats:
    """Each profile's log-odds, from its rows and the sum of their outcomes between 0 and 1."""
    scale = max(1.0, rows.sum() / _FINEST)
    return features.times(_fit(features, rows / scale, hits / scale))


def _fit(features: Features, rows: Floats, hits: Floats) -> Floats:
    ridge = features.ridge
    coefficients: Floats = _start(features, rows, hits)
    scores, curvature, moved = features.times(coefficients), None, np.inf
    chances, step = expit(scores), np.abs(coefficients)

    def loss(scores: Floats, coefficients: Floats) -> float:
        return float(rows @ np.logaddexp(0, scores) - hits @ scores + ridge @ coefficients**2 / 2)

    before = loss(scores, coefficients)
    for _ in range(STEPS):
        if curvature is None:
            try:
                curvature = cho_factor(features.gram(rows * chances * (1 - chances)) + np.diag(ridge))
            except LinAlgError:
                break
        step = cho_solve(curvature, features.sums(hits - rows * chances) - ridge * coefficients)
        change, length = features.times(step), 1.0
        while (after := loss(scores + length * change, coefficients + length * step)) > before * (1 + 1e-11):
            if (length := length / 2) < 1e-9:
                break
        coefficients, scores, before = coefficients + length * step, scores + length * change, after
        last, earlier, chances = moved, chances, expit(scores)
        moved = float(np.abs(chances - earlier).max())
        if moved < SETTLED and length == 1:
            return coefficients
        if moved > last / 3 or length < 1:  # The curvature is most of the cost, so it serves while it can.
            curvature = None
    raise NoFit(features.owners[1 + int(np.abs(step[1:]).argmax())])


def _start(features: Features, rows: Floats, hits: Floats) -> Floats:
    """Of many profiles, the fit to a few. They are in no order that matters."""
    if features.profiles > _MANY:
        few = np.arange(0, features.profiles, _THINNED)
        return _fit(features.of(few), rows[few], hits[few])
    start = np.zeros(len(features.owners))
    start[0] = np.log((hits.sum() + 0.5) / (rows.sum() - hits.sum() + 0.5))
    return start
