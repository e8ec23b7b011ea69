"""The exact floats at which a feature crosses a threshold, spans by bisection in its own arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf, isnan, nextafter
from numbers import Real
from typing import Any

import numpy as np

from tndpq.models.translations.coding import LARGEST, decimal
from tndpq.models.translations.transforms import Feature

Piece = tuple[float, float]
"""The floats from one to another, both included."""


@dataclass(frozen=True)
class NumberTest:
    """Numbers up to the first of the `cuts` go to the side `first`, and the side changes after each cut."""

    cuts: tuple[float, ...]
    first: bool
    missing: bool

    @property
    def missing_range(self) -> int | None:
        """The place of the cut that opens the narrower inner stretch, as around a zero that is missing."""
        if len(self.cuts) != 3:
            return None
        return int(self.cuts[2] - self.cuts[1] < self.cuts[1] - self.cuts[0])


def _ranks(numbers: Any) -> Any:
    """Return whole numbers in the order of the floats, with no gap."""
    sizes = np.abs(numbers).view(np.int64)
    return np.where(numbers < 0, -sizes, sizes)


def _floats(ranks: Any) -> Any:
    return np.copysign(np.abs(ranks).view(float), ranks)


def _last(holds: Callable[[Any], Any], piece: Piece, size: int) -> Any:
    """Return the last float for which each condition holds. All do at the piece's start, none at its end."""
    low, high = (_ranks(np.full(size, end)) for end in piece)
    while (low + 1 < high).any():
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        held = holds(_floats(middle))
        low, high = np.where(held, middle, low), np.where(held, high, middle)
    return _floats(low)


def _crossings(feature: Feature, piece: Piece, thresholds: Any) -> tuple[Any, Any]:
    """Return which thresholds the feature passes within the piece, and the last float at or below each."""
    start, end = feature(np.array(piece))
    passed = (start <= thresholds) & (thresholds < end)
    inner = thresholds[passed]
    return passed, _last(lambda numbers: feature(numbers) <= inner, piece, len(inner))


def pieces(feature: Feature) -> list[Piece]:
    """Return all finite floats, in stretches on each of which the feature never falls or is all NaN."""
    spans = [(-LARGEST, LARGEST)]
    for place, step in enumerate(feature.steps):
        keys = np.array([key for key in step.keys if isinstance(key, Real)], float)
        if keys.size:
            if step.role == "encode":  # A whole code also stands for its fractions.
                keys = np.concatenate([keys - 1, keys, keys + 1])
            before = Feature(feature.source, feature.steps[:place])
            edges = np.concatenate([keys, np.nextafter(keys, -inf)])
            cuts = {cut for piece in spans for cut in _crossings(before, piece, edges)[1].tolist()}
            ends = sorted(cuts | {end for _, end in spans})
            spans = list(zip([-LARGEST, *(nextafter(end, inf) for end in ends[:-1])], ends, strict=True))
    return spans


Condition = tuple[float | frozenset[int], bool]
"""The threshold or the set that sends a row left, and whether NaN goes left."""


def goes_left(values: Any, condition: Condition) -> Any:
    bound, missing_left = condition
    inside = np.isin(values, list(bound)) if isinstance(bound, frozenset) else values <= bound
    return np.where(np.isnan(values), missing_left, inside)


def number_tests(feature: Feature, conditions: Sequence[Condition]) -> list[NumberTest]:
    """Return each condition on the feature as one on the raw number. Sets only follow an encoding step."""
    stretches = pieces(feature)
    values = feature(np.array([*(start for start, _ in stretches), np.nan]))
    thresholds = np.array([np.nan if isinstance(bound, frozenset) else bound for bound, _ in conditions])
    inner = np.full((len(conditions), len(stretches)), np.nan)
    for place, piece in enumerate(stretches):
        passed, cuts = _crossings(feature, piece, thresholds)
        inner[passed, place] = cuts
    tests = []
    for condition, crossings in zip(conditions, inner.tolist(), strict=True):
        *starts, missing = goes_left(values, condition).tolist()
        changes, side = [], starts[0]
        for place, (start, crossing) in enumerate(zip(starts, crossings, strict=True)):
            if start != side:
                changes.append(stretches[place - 1][1])
            side = start and isnan(crossing)
            if side != start:
                changes.append(crossing)
        tests.append(NumberTest(tuple(changes), starts[0], missing))
    return tests


class Thresholds:
    """How one input's cuts are written: as `<=` the float before, or `<` the one after.

    A cut is always written one way, or the plain model would have a sliver that holds no float.
    """

    def __init__(self) -> None:
        self._written: dict[float, tuple[Fraction, bool]] = {}

    def of(self, cut: float, strict: bool | None = None) -> tuple[Fraction, bool]:
        if cut not in self._written:
            after = nextafter(cut, inf)
            strict = len(repr(after)) < len(repr(cut)) if strict is None else strict
            self._written[cut] = decimal(after if strict else cut), strict
        return self._written[cut]

    def closed(self, before: float, last: float) -> tuple[Fraction, Fraction] | None:
        """Return the ends of the stretch between two cuts, if they can be written so as to include both."""
        (low, strict), (high, open_ended) = self.of(before, True), self.of(last, False)
        return (low, high) if strict and not open_ended else None
