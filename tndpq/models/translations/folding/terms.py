"""Weights on features as linear terms on the raw inputs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import inf, nextafter
from typing import Any

import numpy as np

from tndpq.kernel.model.plain import CategoryTerm, Leaf, LinearTerm, NumberSplit, NumberTerm, PlainTree
from tndpq.models.translations.coding import LARGEST, Coding, decimal
from tndpq.models.translations.folding.boundaries import Thresholds, pieces
from tndpq.models.translations.transforms import Feature, Untranslatable

_Weighted = Sequence[tuple[Feature, float]]
_ROUNDING = Fraction(1, 10**12)


def fold_weights(
    features: Sequence[Feature], weights: Sequence[float], codings: Sequence[Coding]
) -> tuple[Fraction, list[LinearTerm], list[PlainTree]]:
    """Return a constant, the terms, and a small tree for each stretch of a number that is off its line."""
    by_input = defaultdict(list)
    for feature, weight in zip(features, weights, strict=False):
        if weight:
            by_input[feature.source].append((feature, weight))
    constant, terms, trees = Fraction(0), list[LinearTerm](), list[PlainTree]()
    for source, weighted in sorted(by_input.items()):
        coding = codings[source]
        if coding.levels is not None:
            *listed, other, missing = map(decimal, _added(weighted, coding.through))
            table = {text: entry for text, entry in zip(coding.texts, listed, strict=True) if entry}
            terms.append(CategoryTerm(coding.name, table, other, missing))
            continue
        slope = intercept = Fraction(0)
        thresholds = Thresholds()
        for feature, weight in weighted:
            rise, start = _line(feature, coding.name)
            slope, intercept = slope + rise * Fraction(weight), intercept + start * Fraction(weight)
            trees += _corrections(feature, weight, coding.name, thresholds)
        (blank,) = _added(weighted, lambda feature: feature(np.array([np.nan])))
        terms.append(NumberTerm(coding.name, decimal(float(slope)), decimal(blank - float(intercept))))
        constant += intercept
    return constant, terms, trees


def _added(weighted: _Weighted, values: Callable[[Feature], Any]) -> Any:
    """Return the weighted sum, with 0 for NaN: the library refuses such a cell, so it is never read."""
    total = sum(weight * values(feature) for feature, weight in weighted)
    return np.where(np.isnan(total), 0, total)


def _line(feature: Feature, name: str) -> tuple[Fraction, Fraction]:
    """Return the slope and the intercept of the feature, wherever it is not constant."""
    slope, intercept = Fraction(1), Fraction(0)
    for step in feature.steps:
        if step.line is None and slope:
            raise Untranslatable(
                f"it clips `{name}` before a linear model, which is then linear only in part"
            )
        factor, shift = step.line or (1, 0)
        slope, intercept = slope * factor, intercept * factor + shift
    if not slope:  # It is constant on each piece, and the first piece sets the line.
        intercept = Fraction(np.nan_to_num(feature(np.array([-LARGEST]))[0]))
    return slope, intercept


def _corrections(feature: Feature, weight: float, name: str, thresholds: Thresholds) -> Iterator[PlainTree]:
    """Yield a tree for each stretch on which the feature is constant and off its line."""
    slope, intercept = _line(feature, name)
    nothing = Leaf(Fraction(0))
    for low, high in pieces(feature):
        start, end = feature(np.array([low, high])).tolist()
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
