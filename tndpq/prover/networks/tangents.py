"""Tangents to the convex set of scores (s, s') whose probabilities are more than some gap apart.

That at the probabilities q and p is `q(1-q) s - p(1-p) s' = q(1-q) logit q - p(1-p) logit p`.
"""

from math import log, sqrt

import numpy as np
from scipy.optimize import brentq

from tndpq.prover.networks.arrays import Floats

LEAST, MOST = 1e-9, 1 - 1e-9
"""The gaps that a tangent can stand for."""
_SPREAD = np.array([0, 0.3, 0.6, 0.95, 1.35, 1.8, 2.4, 3.2, 4.5, 7, 12])
SPREAD = np.concatenate([-_SPREAD[:0:-1], _SPREAD])
"""Where the tangents that a search starts with touch, as in `tangents`."""


def tangents(gap: float, places: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the two coefficients and the offset of each. A place is the logit of p / (1 - gap)."""
    p, rest = (1 - gap) / (1 + np.exp(-places)), (1 - gap) / (1 + np.exp(places))
    alpha, beta = (p + gap) * rest, p * (rest + gap)
    return alpha, beta, alpha * np.log((p + gap) / rest) - beta * np.log(p / (rest + gap))


def touching(gap: float, slope: float) -> tuple[float, float]:
    """Return p and 1 - q for the tangent whose second coefficient is `slope` times its first."""

    def root(slope: float) -> float:
        linear, constant = 1 - slope + 2 * slope * gap, slope * gap * (1 - gap)
        return 2 * constant / (linear + sqrt(max(linear**2 - 4 * (1 - slope) * constant, 0)))

    near = root(min(slope, 1 / slope))
    return (near, 1 - gap - near) if slope <= 1 else (1 - gap - near, near)


def widest_below(slope: float, most: float) -> float:
    """Return the widest gap in probability between scores with `s - slope * s' <= most`."""

    def room(gap: float) -> float:
        p, rest = touching(gap, slope)
        return log((p + gap) / rest) - slope * log(p / (rest + gap)) - most

    if room(LEAST) >= 0:
        return LEAST
    return 1.0 if room(MOST) <= 0 else float(brentq(room, LEAST, MOST, xtol=1e-12, rtol=1e-10))
