"""Weights on lanes as linear terms on the raw inputs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import inf, nextafter
from typing import Any

import numpy as np

from tndpq.kernel.model.plain import CategoryTerm, Leaf, LinearTerm, NumberSplit, NumberTerm, PlainTree
from tndpq.models.translations.coding import LARGEST, Coding, decimal
from tndpq.models.translations.folding.boundaries import Thresholds, pieces
from tndpq.models.translations.transforms import FeatureTransform, Untranslatable

_Weighted = Sequence[tuple[FeatureTransform, float]]
_ROUNDING = Fraction(1, 10**12)


def fold_weights(
    lanes: Sequence[FeatureTransform], weights: Sequence[float], codings: Sequence[Coding]
) -> tuple[Fraction, list[LinearTerm], list[PlainTree]]:
    """A constant, the terms, and a small tree for each stretch of a number that is off its line."""
    by_input = defaultdict(list)
    for lane, weight in zip(lanes, weights, strict=False):
        if weight:
            by_input[lane.source].append((lane, weight))
    constant, terms, trees = Fraction(0), list[LinearTerm](), list[PlainTree]()
    for source, own in sorted(by_input.items()):
        coding = codings[source]
        if coding.levels is not None:
            *listed, other, missing = map(decimal, _added(own, coding.through))
            table = {text: entry for text, entry in zip(coding.texts, listed, strict=True) if entry}
            terms.append(CategoryTerm(coding.name, table, other, missing))
            continue
        slope = intercept = Fraction(0)
        thresholds = Thresholds()
        for lane, weight in own:
            rise, start = _line(lane, coding.name)
            slope, intercept = slope + rise * Fraction(weight), intercept + start * Fraction(weight)
            trees += _exceptions(lane, weight, coding.name, thresholds)
        (blank,) = _added(own, lambda lane: lane(np.array([np.nan])))
        terms.append(NumberTerm(coding.name, decimal(float(slope)), decimal(blank - float(intercept))))
        constant += intercept
    return constant, terms, trees


def _added(own: _Weighted, values: Callable[[FeatureTransform], Any]) -> Any:
    """A cell that reaches the weights as NaN is refused by the library, so its entry is never read."""
    total = sum(weight * values(lane) for lane, weight in own)
    return np.where(np.isnan(total), 0, total)


def _line(lane: FeatureTransform, name: str) -> tuple[Fraction, Fraction]:
    slope, intercept = Fraction(1), Fraction(0)
    for step in lane.steps:
        if step.line is None and slope:
            raise Untranslatable(
                f"it clips `{name}` before a linear model, which is then linear only in part"
            )
        factor, shift = step.line or (1, 0)
        slope, intercept = slope * factor, intercept * factor + shift
    if not slope:  # It is constant on each piece, and the first piece sets the line.
        intercept = Fraction(np.nan_to_num(lane(np.array([-LARGEST]))[0]))
    return slope, intercept


def _exceptions(
    lane: FeatureTransform, weight: float, name: str, thresholds: Thresholds
) -> Iterator[PlainTree]:
    slope, intercept = _line(lane, name)
    nothing = Leaf(Fraction(0))
    for low, high in pieces(lane):
        start, end = lane(np.array([low, high])).tolist()
        if start != end:
            continue
        off = Fraction(start) - slope * Fraction(low) - intercept
        if abs(off) <= _ROUNDING * (1 + abs(intercept)):
            continue
        leaf = Leaf(decimal(float(off) * weight))
        if low == -LARGEST:
            yield NumberSplit(name, *thresholds.of(high), False, 1, 2), leaf, nothing
        elif high == LARGEST:
            yield NumberSplit(name, *thresholds.of(nextafter(low, -inf)), True, 1, 2), nothing, leaf
        else:
            lower = NumberSplit(name, *thresholds.of(nextafter(low, -inf), True), True, 1, 2)
            yield lower, nothing, NumberSplit(name, *thresholds.of(high, False), False, 3, 4), leaf, nothing
