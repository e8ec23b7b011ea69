"""Folds encoders, scalers and imputers into splits and linear terms on the raw inputs."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from math import inf, isnan, nextafter
from numbers import Real
from typing import Any

import numpy as np

from tndpq import limits
from tndpq.kernel.model.plain import (
    CategoryInput,
    CategorySplit,
    CategoryTerm,
    Leaf,
    LinearTerm,
    ModelInput,
    NumberSplit,
    NumberTerm,
    PlainTree,
)
from tndpq.models.loading.trees import Tree
from tndpq.models.translations.coding import LARGEST, Coding, decimal
from tndpq.models.translations.transforms import Feature, Untranslatable

Piece = tuple[float, float]
"""The floats from one to another, both included."""
_Span = tuple[float, float, bool]
"""The numbers above one cut and up to another, and whether the input may be missing."""
_Way = tuple[bool | None, Any]
"""A side of the library's split, or None for that split again, and what the input can then hold."""
_Fork = tuple[Callable[..., NumberSplit | CategorySplit], _Way, _Way]
_Weighted = Sequence[tuple[Feature, float]]
_ROUNDING = Fraction(1, 10**12)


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


class TreeFolder:
    """Rewrites trees, tracking what each input can hold at a node: a span, or a bit for each of its codes."""

    def __init__(
        self,
        features: Sequence[Feature],
        trees: Sequence[Tree],
        codings: Sequence[Coding],
        inputs: Sequence[ModelInput],
    ) -> None:
        self._features, self._codings = features, codings
        self._whole = list(map(_everything, inputs))
        self._thresholds = [Thresholds() for _ in inputs]
        for known, thresholds in zip(inputs, self._thresholds, strict=True):
            if not isinstance(known, CategoryInput) and known.refused:  # Its ends are cuts too.
                low, high = known.refused
                thresholds.closed(-LARGEST if low is None else nextafter(float(low), -inf), float(high))
        self._tests: dict[tuple[int, Condition], Any] = {}
        self._pivots: dict[int, float] = {}
        self._leaf = cache(lambda value: Leaf(decimal(value)))
        self._listed = cache(self._texts)
        self._room = limits.MODEL_NODES
        if sum(len(tree.left) for tree in trees) > self._room:
            raise too_large()
        conditions: dict[int, dict[Condition, None]] = defaultdict(dict)
        for tree in trees:
            for node in tree.splits:
                conditions[tree.feature[node]][_condition(tree, node)] = None
        for feature, own in conditions.items():
            tests = self._on_input(features[feature], list(own))
            self._tests.update(((feature, key), test) for key, test in zip(own, tests, strict=True))

    def _on_input(self, feature: Feature, conditions: list[Condition]) -> Sequence[NumberTest | int]:
        coding = self._codings[feature.source]
        if coding.levels is not None:
            values = coding.through(feature)
            packed = (
                np.packbits(goes_left(values, condition), bitorder="little") for condition in conditions
            )
            return [int.from_bytes(bits.tobytes(), "little") for bits in packed]
        tests = number_tests(feature, conditions)
        for test in tests:
            if (at := test.missing_range) is not None:
                self._thresholds[feature.source].closed(*test.cuts[at : at + 2])
            if test.cuts and abs(test.cuts[0]) < 1e30:
                self._pivots.setdefault(feature.source, test.cuts[0])
        return tests

    def fold(self, tree: Tree) -> PlainTree:
        nodes: list[Any] = [None]
        waiting: list[tuple[int, int, dict[int, Any]]] = [(0, 0, {})]
        while waiting:
            place, node, box = waiting.pop()
            if tree.left[node] < 0:
                nodes[place] = self._leaf(tree.value[node])
                continue
            source = self._features[tree.feature[node]].source
            test = self._tests[tree.feature[node], _condition(tree, node)]
            held = box.get(source, self._whole[source])
            fork = (self._category if isinstance(test, int) else self._number)(source, test, held)
            onward = {True: tree.left[node], False: tree.right[node], None: node}
            if isinstance(fork, bool):
                waiting.append((place, onward[fork], box))
                continue
            split, *ways = fork
            nodes[place] = split(left=len(nodes), right=len(nodes) + 1)
            for side, narrowed in ways:
                waiting.append((len(nodes), onward[side], {**box, source: narrowed}))
                nodes.append(None)
            if len(nodes) > self._room:
                raise too_large()
        self._room -= len(nodes)
        return tuple(nodes)

    def _texts(self, source: int, codes: int) -> frozenset[str]:
        return frozenset(text for code, text in enumerate(self._codings[source].texts) if codes >> code & 1)

    def _category(self, source: int, left: int, held: int) -> _Fork | bool:
        if not held & left or not held & ~left:
            return bool(held & left)
        coding, whole = self._codings[source], self._whole[source]
        side = (whole & left).bit_count() <= (whole & ~left).bit_count()  # The shorter list is written.
        codes = whole & (left if side else ~left)
        other, missing = (bool(codes >> (coding.other + extra) & 1) for extra in (0, 1))
        split = partial(CategorySplit, coding.name, self._listed(source, codes), other, missing)
        return split, (side, held & codes), (not side, held & ~codes)

    def _number(self, source: int, test: NumberTest, held: _Span) -> _Fork | bool:
        low, high, missing = held
        if low >= high:
            return test.missing
        name, thresholds = self._codings[source].name, self._thresholds[source]
        passed = bisect_right(test.cuts, low)
        cuts, first = test.cuts[passed : bisect_left(test.cuts, high)], test.first ^ bool(passed % 2)

        def at(cut: float, below: bool | None, above: bool | None) -> _Fork:
            blank_left = below is None or below == test.missing
            split = partial(NumberSplit, name, *thresholds.of(cut), blank_left)
            spans = (low, cut, missing and blank_left), (cut, high, missing and not blank_left)
            return split, (below, spans[0]), (above, spans[1])

        if len(cuts) == 1:
            return at(cuts[0], first, not first)
        if not cuts:
            if not missing or test.missing == first:
                return first
            # Only a missing value goes the other way. A threshold that no number here passes says so.
            if high < inf or low > -inf:
                return at(high, first, not first) if high < inf else at(low, not first, first)
            return at(self._pivots.get(source, 0.0), None, None)
        if len(cuts) == 3 and (inner := test.missing_range) is not None:
            side, ends = first == bool(inner), thresholds.closed(*cuts[inner : inner + 2])
            if ends and (not missing or side == test.missing):
                cut = thresholds.of(cuts[0 if inner else 2])
                split = partial(NumberSplit, name, *cut, side == first, as_missing=ends)
                below, above = ((low, high, missing and side == way) for way in (first, not first))
                return split, (first, below), (not first, above)
        return at(cuts[len(cuts) // 2], None, None)


def _condition(tree: Tree, node: int) -> Condition:
    return tree.sets.get(node, tree.threshold[node]), bool(tree.missing_left[node])


def _everything(known: ModelInput) -> Any:
    if not isinstance(known, CategoryInput):
        return -inf, inf, known.missing
    size = len(known.values)
    return (1 << size) - 1 | known.other << size | known.missing << size + 1


def too_large() -> Untranslatable:
    return Untranslatable(f"its trees have more than the limit of {limits.MODEL_NODES:,} nodes")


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
            if step.role == "curve":
                raise Untranslatable("it is linear in a curve of `{x}`, such as its logarithm", x=name)
            raise Untranslatable(
                "it clips `{x}` before a linear model, which is then linear only in part", x=name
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
