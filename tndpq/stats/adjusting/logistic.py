"""A ridge logistic fit by Newton's method. The ridge gives it one optimum, whoever seeks it."""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.special import expit

from tndpq.kernel.table.adjustment import NoFit
from tndpq.stats.adjusting.features import MANY, Features
from tndpq.stats.exact import Floats

Curvature = tuple[Floats, bool]
"""The Cholesky factor of the loss's second derivatives, at or near the present fit."""

STEPS = 200
SETTLED, SETTLED_IF_MANY = 1e-7, 1e-5
"""The fit has converged once a step moves no fitted chance by more than this."""
_THINNED, _ROUGHLY = 8, 1e-2
_FINEST = 1e9
"""Beyond so many rows the ridge grows with them, or rounding would swamp it."""


def fitted_scores(features: Features, rows: Floats, hits: Floats) -> Floats:
    """Return each profile's log-odds, from its rows and the sum of their outcomes between 0 and 1."""
    scale = max(1.0, rows.sum() / _FINEST)
    settled = SETTLED_IF_MANY if features.profiles > MANY else SETTLED
    return features.times(_fit(features, rows / scale, hits / scale, settled))


def _fit(features: Features, rows: Floats, hits: Floats, settled: float) -> Floats:
    ridge = features.ridge
    coefficients, curvature = _start(features, rows, hits)
    scores, moved = features.times(coefficients), np.inf
    chances, step = expit(scores), np.abs(coefficients)

    def loss(scores: Floats, coefficients: Floats) -> float:
        return float(rows @ np.logaddexp(0, scores) - hits @ scores + ridge @ coefficients**2 / 2)

    before = loss(scores, coefficients)
    for _ in range(STEPS):
        if not (curvature := curvature or _curvature(features, rows, chances)):
            break
        step = cho_solve(curvature, features.sums(hits - rows * chances) - ridge * coefficients)
        change, length = features.times(step, step=True), 1.0
        while (after := loss(scores + length * change, coefficients + length * step)) > before * (1 + 1e-11):
            if (length := length / 2) < 1e-9:
                break
        coefficients, scores, before = coefficients + length * step, scores + length * change, after
        last, earlier, chances = moved, chances, expit(scores)
        moved = float(np.abs(chances - earlier).max())
        if moved < settled and length == 1:
            return np.asarray(coefficients, np.float64)
        if moved > last / (2 if features.profiles > MANY else 3) or length < 1:
            curvature = None  # It is most of the cost, so it serves while it can.
    raise NoFit(features.owners[1 + int(np.abs(step[1:]).argmax())])


def _start(features: Features, rows: Floats, hits: Floats) -> tuple[Floats, Curvature | None]:
    """Return where to start: of many profiles, a rough fit to a few. Their order is that of a hash."""
    if features.profiles > MANY:
        few, rows, hits = features.of(np.arange(0, len(rows), _THINNED)), rows[::_THINNED], hits[::_THINNED]
        start = _fit(few, _THINNED * rows, _THINNED * hits, _ROUGHLY)
        return start, _curvature(few, _THINNED * rows, expit(few.times(start)))
    start = np.zeros(len(features.owners))
    start[0] = np.log((hits.sum() + 0.5) / (rows.sum() - hits.sum() + 0.5))
    return start, None


def _curvature(features: Features, rows: Floats, chances: Floats) -> Curvature | None:
    try:
        factor, lower = cho_factor(features.gram(rows * chances * (1 - chances)) + np.diag(features.ridge))
    except LinAlgError:
        return None
    return factor, lower
