"""A calibrated model's output as a function of its score, in floats. It only guides a search."""

import math
from typing import Any

import numpy as np

from tndpq.kernel.model.calibration import Isotonic, Sigmoid
from tndpq.kernel.model.plain import Calibration
from tndpq.prover.everywhere.branching import rough

_WIDEST_GAP = 50.0
_MIDDLES = np.linspace(-12, 12, 481)


def logistic(scores: Any) -> Any:
    return (1 + np.tanh(scores / 2)) / 2


def logistic_gap(gap: float, top: float, bottom: float) -> float:
    """Return the kernel's `link.logistic_gap`."""
    if top < gap / 2:
        bottom = max(bottom, top - gap)
    elif bottom > -gap / 2:
        top = min(top, bottom + gap)
    else:
        return math.tanh(gap / 4)
    return max((1 + math.tanh(top / 2)) / 2 - (1 + math.tanh(bottom / 2)) / 2, 0.0)


class Curve:
    """The link, which is logistic if `by_odds`, and then the calibration."""

    def __init__(self, calibration: Calibration, by_odds: bool) -> None:
        self._by_odds, self._line = by_odds, None
        if isinstance(calibration, Sigmoid):
            self._line = rough(calibration.slope), rough(calibration.intercept)
            self._bends = _MIDDLES if by_odds else np.array([-self._line[1] / self._line[0]])
            return
        assert isinstance(calibration, Isotonic)
        self._knots = np.array([*map(rough, calibration.knots)])
        self._values = np.array([*map(rough, calibration.values)])
        inner = self._knots.clip(1e-300, 1 - 1e-16)
        self._bends = np.log(inner / (1 - inner)) if by_odds else self._knots

    def __call__(self, scores: Any) -> Any:
        return self._calibrated(logistic(scores) if self._by_odds else scores)

    def _calibrated(self, outputs: Any) -> Any:
        if self._line:
            return logistic(self._line[0] * outputs + self._line[1])
        return np.interp(outputs, self._knots, self._values)

    def middle(self, gap: float) -> float:
        """Return the score midway between two that are this far apart, where their outputs differ most."""
        half = max(gap, 1e-9) / 2
        # A little inside a step, a number can be rounded and the two still lie on either side of it.
        middles = np.concatenate([self._bends + share * half for share in (0, -0.9, 0.9, -1, 1)])
        return float(middles[(self(middles + half) - self(middles - half)).round(12).argmax()])

    def widest(self, gap: float, top: float = math.inf, bottom: float = -math.inf) -> float:
        """Return the kernel's `link.widest`."""
        if gap <= 0:
            return 0.0
        if self._by_odds:
            gap = logistic_gap(gap, top, bottom) if self._line else gap
            top, bottom = float(logistic(top)), float(logistic(bottom))
        if self._line:
            slope, intercept = self._line
            return logistic_gap(slope * gap, slope * top + intercept, slope * bottom + intercept)
        return self._widest_isotonic(gap, min(top, self._knots[-1]), max(bottom, self._knots[0]))

    def _widest_isotonic(self, gap: float, top: float, bottom: float) -> float:
        value = self._calibrated
        whole = max(float(value(top) - value(bottom)), 0.0)
        if not whole or gap > (_WIDEST_GAP if self._by_odds else top - bottom):
            return whole
        added, growth = (0.0, math.expm1(gap)) if self._by_odds else (gap, 0.0)

        def shifted(outputs: Any) -> Any:
            return np.minimum(outputs * (1 + growth) / (1 + growth * outputs) + added, top)

        ahead = np.append(self._knots.clip(bottom, top), top)
        behind = ahead / (1 + growth * (1 - ahead)) - added
        corners = np.unique(np.concatenate([ahead, behind, [bottom]]).clip(bottom, top))
        if growth:
            with np.errstate(all="ignore"):
                rise = np.diff(value(shifted(corners))) / np.diff(shifted(corners))
                fall = np.diff(value(corners)) / np.diff(corners)
                peaks = np.nan_to_num((np.sqrt(rise * (1 + growth) / fall) - 1) / growth)
            corners = np.concatenate([corners, peaks.clip(corners[:-1], corners[1:])])
        return float((value(shifted(corners)) - value(corners)).max())
