"""The path of classifiers, from the fitting rows alone. A poor one can lose a proof, but cannot make one.

A step adds `basis @ θ` to every score. Along the path the widest gaps allowed shrink to nothing, and each θ
is the least change that keeps within them. The path then goes on past that, for a sweep to start from.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tndpq.kernel.context import Context
from tndpq.repairs.comparisons import Comparisons
from tndpq.tables.counts.arrays import Array

_KNOTS = np.array([0, 0.25, 0.5, 0.7, 0.85, 1])
"""Where θ is solved for. At 0 nothing has changed, and at 1 the fitting rows' rates are equal."""
_POSITIONS = np.concatenate(
    [np.arange(0, 0.5, 1 / 32), np.arange(0.5, 1.5, 1 / 64), np.arange(1.5, 3, 1 / 8)]
)
_SHARPNESS = 8
"""A decision is smoothed over the scores' standard deviation divided by this."""
_SLACK = 0.03
"""The part of a gap that is left, where to close it would cost too much."""
_Z, _NOISE = 2, 0.01


@dataclass(frozen=True)
class Path:
    """Each step's θ, and the cells in order of how far their rates fall along it."""

    steps: Array
    order: tuple[Context, ...] = ()


def fit_path(scores: Array, basis: Array, compared: Comparisons, scale: float | None) -> Path:
    """Return the path for scores whose favourable side is from 0 up.

    The proof will have `scale` times as many rows, or with None will need no margin for chance.
    """
    if not len(compared.higher) or not basis.shape[1]:
        return Path(np.zeros((1, basis.shape[1])), tuple(compared.cells))
    rates = compared.rates(scores >= 0)
    margins = _margins(compared, rates, scale)
    knots = _Solver(scores, basis, compared, margins).knots()
    inside = np.column_stack([np.interp(_POSITIONS, _KNOTS, column) for column in knots.T])
    steps = inside * np.maximum(_POSITIONS, 1)[:, None]
    # Far out, a ratio fails again as both rates near 0. The downward sweep must start before that.
    even = int(np.searchsorted(_POSITIONS, 1))
    beyond = [compared.rates(scores + basis @ step >= 0) for step in steps[even:]]
    falls = rates - beyond[len(beyond) // 2]
    falling = falls[compared.higher] >= falls[compared.lower]
    worst = np.array([(compared.excess(own) + margins)[falling].max() for own in beyond])
    end = even + int(np.flatnonzero(worst <= worst.min() + _NOISE)[-1])
    # A cell takes the place of the first event that it has, so the finest must come first.
    order = sorted(range(len(falls)), key=lambda cell: (-len(compared.cells[cell]), -falls[cell]))
    return Path(steps[: end + 1], tuple(dict.fromkeys(compared.cells[cell] for cell in order)))


def _margins(compared: Comparisons, rates: Array, scale: float | None) -> Array:
    """Return about how far each comparison's bound will lie above its estimate."""
    if scale is None:
        return np.zeros(len(compared.higher))
    common = compared.pooled(rates).clip(0.02, 0.98)
    variances = common * (1 - common) / (scale * compared.sizes)
    spreads = compared.factor**2 * variances[compared.higher] + variances[compared.lower]
    return np.asarray(_Z * np.sqrt(spreads))


class _Solver:
    """Minimises the new decisions' divergence from the old, plus a penalty on each gap that is too wide."""

    def __init__(self, scores: Array, basis: Array, compared: Comparisons, margins: Array) -> None:
        self._compared, self._margins = compared, margins
        self._weights = compared.weights / compared.weights.sum()
        sharpness = _SHARPNESS / (float(np.sqrt(np.cov(scores, aweights=self._weights, ddof=0))) or 1)
        self._scores, self._old = sharpness * scores, expit(sharpness * scores)
        self._at_start = np.logaddexp(0, self._scores)
        # The basis is turned so that a unit step in any direction costs the same at first.
        slopes = self._old * (1 - self._old) + 0.01
        sizes, directions = np.linalg.eigh(basis.T @ (basis * (self._weights * slopes)[:, None]))
        kept = sizes > 1e-9 * sizes[-1]
        turn = directions[:, kept] / np.sqrt(sizes[kept])
        self._basis, self._back = np.asfortranarray(basis @ turn), turn / sharpness
        responses = np.column_stack([compared.rates(slopes * column) for column in self._basis.T])
        moves = compared.factor[:, None] * responses[compared.higher] - responses[compared.lower]
        ease = (moves**2).sum(axis=1)
        self._penalties = 1 / (_SLACK * (ease + 1e-3 * ease.max() + 1e-9))

    def knots(self) -> Array:
        compared = self._compared
        rates = compared.rates(self._scores >= 0)
        floors = compared.excess(compared.pooled(rates)) + self._margins
        strata = compared.strata[compared.higher]
        # The path ends where the stratum with the least room has equal rates.
        end = min(0, max(floors[strata == stratum].min() for stratum in np.unique(strata)))
        start = max(end, (compared.excess(rates) + self._margins).max())
        solved = [np.zeros(self._basis.shape[1])]
        for position in _KNOTS[1:]:
            allowed = np.maximum(start + position * (end - start), np.minimum(floors, start))
            solution = solved[-1]
            for _ in range(2 if position == 1 else 1):
                scores = self._scores + self._basis @ solution
                rounding = compared.rates((scores >= 0) - expit(scores))
                options = {"maxiter": 25, "ftol": 1e-8}
                solution = minimize(
                    self._loss, solution, (allowed, rounding), "L-BFGS-B", jac=True, options=options
                ).x
            solved.append(solution)
        return np.asarray(np.array(solved) @ self._back.T)

    def _loss(self, theta: Array, allowed: Array, rounding: Array) -> tuple[float, Array]:
        """Return it with its gradient. `rounding` is how far the true rates lie from the smoothed ones."""
        compared, cells = self._compared, len(rounding)
        scores = self._scores + self._basis @ theta
        new = expit(scores)
        beyond = np.maximum(compared.excess(compared.rates(new) + rounding) + self._margins - allowed, 0)
        forces = self._penalties * beyond
        on_cells = np.bincount(compared.higher, forces * compared.factor, cells)
        on_cells -= np.bincount(compared.lower, forces, cells)
        on_rows = compared.members.T @ (on_cells / compared.sizes) * compared.weights * new * (1 - new)
        # A decision that changes costs as much as its old score was sure, which is about the shift.
        shifts = scores - self._scores
        changes = shifts * new - np.maximum(scores, 0) + np.log(np.maximum(new, 1 - new)) + self._at_start
        loss = self._weights @ changes + forces @ beyond / 2
        return float(loss), self._basis.T @ (self._weights * shifts * new * (1 - new) + on_rows)
