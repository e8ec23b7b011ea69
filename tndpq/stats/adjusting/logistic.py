"""A ridge logistic fit by Newton's method. The ridge gives it one optimum, whoever seeks it."""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.special import expit

from tndpq.kernel.adjustment import NoFit
from tndpq.stats.adjusting.features import Features
from tndpq.stats.exact import Floats

Curvature = tuple[Floats, bool]
"""The Cholesky factor of the loss's second derivatives, at or near the present fit."""

STEPS = 200
SETTLED = 1e-7
"""The fit has converged once a step moves no fitted chance by more than this."""
_MANY, _THINNED, _ROUGHLY = 50_000, 8, 1e-2
_FINEST = 1e9
"""Beyond so many rows the ridge grows with them, or rounding would swamp it."""


def fitted_scores(features: Features, rows: Floats, hits: Floats) -> Floats:
    """Each profile's log-odds, from its rows and the sum of their outcomes between 0 and 1."""
    scale = max(1.0, rows.sum() / _FINEST)
    return features.times(_fit(features, rows / scale, hits / scale, SETTLED)[0])


def _fit(features: Features, rows: Floats, hits: Floats, settled: float) -> tuple[Floats, Curvature | None]:
    ridge = features.ridge
    coefficients, curvature = _start(features, rows, hits)
    scores, moved = features.times(coefficients), np.inf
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
        if moved < settled and length == 1:
            return coefficients, curvature
        if moved > last / 3 or length < 1:  # The curvature is most of the cost, so it serves while it can.
            curvature = None
    raise NoFit(features.owners[1 + int(np.abs(step[1:]).argmax())])


def _start(features: Features, rows: Floats, hits: Floats) -> tuple[Floats, Curvature | None]:
    """Of many profiles, a rough fit to a few that stand for all. They are in no order that matters."""
    if features.profiles > _MANY:
        few = np.arange(0, features.profiles, _THINNED)
        return _fit(features.of(few), _THINNED * rows[few], _THINNED * hits[few], _ROUGHLY)
    start = np.zeros(len(features.owners))
    start[0] = np.log((hits.sum() + 0.5) / (rows.sum() - hits.sum() + 0.5))
    return start, None
