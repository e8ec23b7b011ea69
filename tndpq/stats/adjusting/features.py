"""The features of some controls. They follow from the controls alone, never from a group or a target."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tndpq import limits
from tndpq.kernel.table.adjustment import Control, ManyLevels, ManyToAdjust, TextInNumbers
from tndpq.kernel.values import Key, Verbatim
from tndpq.stats.exact import Floats

Singles = NDArray[np.float32]
Places = NDArray[np.intp]

KNOTS = (0.05, 0.25, 0.5, 0.75, 0.95)
FEW_VALUES = 12
"""A number with no more values than this gets an indicator for each, as it may be a code."""
COMMON, FACTORS = 0.1, 30
"""A category's levels of this share join the products, while there are fewer factors than so many."""
RIDGE = {"intercept": 1e-6, "main": 1.0, "product": 10.0, "indicator": 0.25}
MANY = 50_000
"""Beyond so many profiles, a step of the fit is worked out in single precision."""
_CHUNK = 2048


@dataclass(frozen=True)
class Features:
    """Columns are profiles. The products of `factors` are never held whole, since they are most of the size.

    Coefficients are in this order: `main`, which begins with the intercept; products; `indicators`.
    """

    main: Singles
    factors: Singles
    pairs: tuple[Places, Places]
    indicators: sparse.csr_array
    owners: list[str]
    """The control behind each coefficient."""
    varying: tuple[str, ...]

    @property
    def profiles(self) -> int:
        return int(self.main.shape[1])

    @property
    def ridge(self) -> Floats:
        sizes = (1, len(self.main) - 1, len(self.pairs[0]), self.indicators.shape[1])
        return np.repeat(list(RIDGE.values()), sizes)

    @property
    def _precision(self) -> type:
        return np.float32 if self.profiles > MANY else np.float64

    def of(self, profiles: Places) -> "Features":
        if len(profiles) == self.profiles:
            return self
        main, factors = (part.take(profiles, axis=1) for part in (self.main, self.factors))
        return replace(self, main=main, factors=factors, indicators=self.indicators[profiles])

    def _chunks(self, kind: type) -> Iterator[tuple[slice, Floats, Floats]]:
        for start in range(0, self.profiles, _CHUNK):
            part = slice(start, start + _CHUNK)
            yield part, np.asarray(self.main[:, part], kind), np.asarray(self.factors[:, part], kind)

    def times(self, coefficients: Floats, step: bool = False) -> Floats:
        """Return each profile's score, or what a `step` adds to it."""
        kind = self._precision if step else np.float64
        own, paired, levels = np.split(coefficients, np.cumsum([len(self.main), len(self.pairs[0])]))
        form = np.zeros((len(self.factors),) * 2)
        form[self.pairs] = paired
        scores: Floats = self.indicators @ levels
        own, form = own.astype(kind), form.astype(kind)
        for part, main, factors in self._chunks(kind):
            scores[part] += own @ main + np.einsum("ij,ij->j", form @ factors, factors)
        return scores

    def sums(self, weights: Floats) -> Floats:
        """Return each feature's weighted sum."""
        own, form = np.zeros(len(self.main)), np.zeros((len(self.factors),) * 2)
        cast: Floats = weights.astype(self._precision)
        for part, main, factors in self._chunks(self._precision):
            own += main @ cast[part]
            form += (factors * cast[part]) @ factors.T
        return np.concatenate([own, form[self.pairs], self.indicators.T @ weights])

    def gram(self, weights: Floats) -> Floats:
        """Return the weighted sum of each two features' product."""
        width, levels, roots = len(self.main) + len(self.pairs[0]), self.indicators.shape[1], np.sqrt(weights)
        scaled = sparse.csr_array(self.indicators.multiply(roots[:, None]))
        dense, mixed = np.zeros((width, width)), np.zeros((levels, width))
        for part, main, factors in self._chunks(np.float64):
            block = np.concatenate([main, factors[self.pairs[0]] * factors[self.pairs[1]]])
            block *= roots[part]
            dense += block @ block.T
            if levels:
                mixed += scaled[part].T @ block.T
        return np.block([[dense, mixed.T], [mixed, (scaled.T @ scaled).toarray()]])


def midranks(sizes: Floats) -> Floats:
    """Return ranks from 0 to 1, for values in rising order with these weights."""
    return (np.cumsum(sizes) - sizes / 2) / float(sizes.sum())


def features_of(controls: Mapping[str, Control], weights: Floats) -> Features:
    """Return the features of the controls that vary. `weights` are the rows of each profile."""
    if len(controls) > limits.CONTROLS:
        raise ManyToAdjust("controls", limits.CONTROLS)
    # Pages of these that are never written take no memory.
    main = np.empty((1 + len(controls) * (len(KNOTS) + 2), len(weights)), np.float32)
    factors = np.empty((max(len(controls), FACTORS), len(weights)), np.float32)
    main[0] = 1
    mains, factored, indicated, varying = [""], list[str](), list[str](), list[str]()
    blocks, common = [sparse.csr_array((len(weights), 0))], list[tuple[float, str, Places, int]]()
    for name, control in sorted(controls.items()):
        values, codes = np.unique(control.numbers, return_inverse=True)
        if len(values) < 2:
            continue
        _require_no_stray_text(name, control.labels or ())
        varying.append(name)
        sizes, known = np.bincount(codes, weights).astype(np.float64), ~np.isnan(values)
        ordered = control.labels is None or len(values) == 2
        if ordered and known.sum() > 1:
            rank = _standard(midranks(sizes[known]), sizes)[codes]
            main[len(mains)] = factors[len(factored)] = rank
            mains.append(name)
            factored.append(name)
        elif len(values) > limits.CONTROL_LEVELS:
            raise ManyLevels(name, len(values), limits.CONTROL_LEVELS)
        if ordered and known.sum() > FEW_VALUES:
            for segment in _spline(values[known], sizes[known]):
                main[len(mains)] = _standard(segment, sizes)[codes]
                mains.append(name)
            levels = (~known).nonzero()[0]
        else:
            levels = np.arange(len(values) if len(values) > 2 or not known.all() else 0)
        if len(levels):
            (rows,) = (codes >= levels[0]).nonzero()
            places = (rows, codes[rows] - levels[0])
            blocks.append(sparse.csr_array((np.ones(len(rows)), places), shape=(len(codes), len(levels))))
            indicated += [name] * len(levels)
        shares = sizes / sizes.sum()
        unranked = (level for level in levels if not (ordered and known[level]))
        common += [(shares[level], name, codes, level) for level in unranked if shares[level] >= COMMON]
    if len(indicated) > limits.CONTROL_LEVELS:
        raise ManyToAdjust("levels of its controls together", limits.CONTROL_LEVELS)
    common.sort(key=lambda candidate: -candidate[0])
    for share, name, codes, level in common[: max(0, FACTORS - len(factored))]:
        factors[len(factored)] = ((codes == level) - share) / np.sqrt(share * (1 - share))
        factored.append(name)
    paired = [pair for pair in combinations(range(len(factored)), 2) if len({factored[n] for n in pair}) > 1]
    first, second = np.array(paired, np.intp).reshape(-1, 2).T
    owners = [*mains, *(factored[n] for n in first), *indicated]
    indicators = sparse.csr_array(sparse.hstack(blocks))
    return Features(
        main[: len(mains)], factors[: len(factored)], (first, second), indicators, owners, tuple(varying)
    )


def features_of_scores(scores: list[Floats]) -> Features:
    """Return the features for a fit that weighs other fits' log-odds against each other."""
    main, none = np.array([np.ones(len(scores[0])), *scores], np.float32), np.zeros(0, np.intp)
    indicators = sparse.csr_array((main.shape[1], 0))
    return Features(main, main[:0], (none, none), indicators, [""] * len(main), ())


def _require_no_stray_text(name: str, labels: Key) -> None:
    """Refuse a text among numbers. It would make a category, which is then hardly adjusted for."""
    words = [label for label in labels if label and label.number is None]
    if words and len(labels) > FEW_VALUES * len(words) and not isinstance(words[0], Verbatim):
        raise TextInNumbers(name, words[0].spelling[:80])


def _spline(values: Floats, sizes: Floats) -> Iterator[Floats]:
    """Yield a linear spline, as one ramp between each two knots."""
    reached = np.cumsum(sizes)
    knots = np.unique(values[[0, *np.searchsorted(reached, np.multiply(KNOTS, reached[-1])), -1]])
    for low, high in pairwise(knots):  # Halves, so that no difference overflows.
        yield (np.clip(values, low, high) / 2 - low / 2) / ((high / 2 - low / 2) or 1)


def _standard(feature: Floats, sizes: Floats) -> Singles:
    """Return the feature with mean 0 and variance 1. An empty cell, which is last in `sizes`, gets 0."""
    known = sizes[: len(feature)]
    centred = feature - feature @ known / (total := known.sum())
    standard = np.zeros(len(sizes), np.float32)
    standard[: len(feature)] = centred / (np.sqrt(centred**2 @ known / total) or 1)
    return standard
