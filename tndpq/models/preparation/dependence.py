"""Tests of whether some columns all but settle another. They look for functions, not for correlation."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from math import prod
from typing import Any

import numpy as np
import pandas

from tndpq.errors import missing_extra
from tndpq.kernel.values import Value
from tndpq.models.preparation.cells import FEW_VALUES

_UNEXPLAINED = 0.15
"""The share of a column's variation that may be left in one that counts as settled."""
_SLIPS = 0.025
_SURPRISE = 12
"""Chance must give a pattern less often than e to the minus this, about once in 160,000."""
_COMMON, _MOST_GROUPS, _MOST_COLUMNS, _FITTED_ROWS = 0.01, 50, 120, 4_000
_COMBINATIONS = 300
_DATE = re.compile(r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}")


@dataclass(frozen=True)
class Variate:
    """A column's rows, which are in random order. `codes` follow the values' order, and a blank is -1."""

    codes: Any
    numbers: Any
    """NaN for a blank, or None if the values are neither numbers nor dates."""

    @classmethod
    def of(cls, values: Sequence[Value], codes: Any) -> "Variate":
        """Return the column in which each row has this code into `values`."""
        used, codes = np.unique(codes, return_inverse=True)
        numbers = _numbers(values := [values[code] for code in used.tolist()])
        keys = np.array([value or None for value in values], object) if numbers is None else numbers
        return cls(pandas.factorize(keys, sort=True)[0][codes], None if numbers is None else numbers[codes])

    def __getitem__(self, rows: Any) -> "Variate":
        return Variate(self.codes[rows], None if self.numbers is None else self.numbers[rows])

    @cached_property
    def counts(self) -> Any:
        """The rows of each value that is not blank."""
        return np.bincount(self.codes[self.codes >= 0], minlength=1)

    @property
    def is_amount(self) -> bool:
        return self.numbers is not None and int(np.count_nonzero(self.counts)) > FEW_VALUES

    @cached_property
    def ranks(self) -> Any:
        return pandas.Series(self.codes).rank().to_numpy()

    def commonest(self, most: int) -> Any:
        return np.argsort(-self.counts, kind="stable")[: min(most, np.count_nonzero(self.counts))]

    def features(self) -> Any:
        """Return its numbers on a standard scale with a blank at 0, or else a flag for each common value."""
        if self.numbers is None:
            return _standardised(self.codes[:, None] == self.commonest(FEW_VALUES))
        return np.nan_to_num(_standardised(self.numbers[:, None]))

    def basis(self) -> Any:
        """Return columns that span its smooth functions, or all those of groups, less a constant."""
        if self.is_amount:
            return _standardised(self.features() ** np.arange(1, 4))
        return _standardised(self.codes[:, None] == self.commonest(FEW_VALUES)[1:])


def _numbers(values: Sequence[Value]) -> Any:
    filled = [value for value in values if value]
    if all(value.number is not None for value in filled):
        numbers = np.array([np.nan if value.number is None else float(value.number) for value in values])
        return numbers.clip(-1e100, 1e100)
    if not all(_DATE.match(value) for value in filled):
        return None
    with warnings.catch_warnings(action="ignore"):
        days = pandas.to_datetime(
            [value.spelling for value in values], errors="coerce", format="mixed", utc=True
        )
    return None if days.isna().all() else (days - days.min()).days.to_numpy(float, na_value=np.nan)


def _standardised(columns: Any) -> Any:
    with warnings.catch_warnings(action="ignore"):  # A column may be blank in every row that is left.
        centred = columns - np.nanmean(columns, axis=0)
        return centred / np.fmax(np.nanstd(centred, axis=0), 1e-300)


def settles(by: Sequence[Variate], what: Variate, tied: bool = False) -> bool:
    """Return whether neighbours in the order of `by` have nearly the same `what`, or one value of it.

    For ranks this is Chatterjee's coefficient. With `tied`, only neighbours with the same `by` count.
    """
    order = np.lexsort([variate.codes for variate in sorted(by, key=lambda variate: -len(variate.counts))])
    first, second, rows = order[:-1], order[1:], len(order)
    if tied:
        same = np.logical_and.reduce([variate.codes[first] == variate.codes[second] for variate in by])
        first, second = first[same], second[same]
    if len(first) < max(rows / 3, 15):
        return False
    codes = what.codes + 1
    shares, parted = np.bincount(codes) / rows, codes[first] != codes[second]
    seen = np.bincount(np.concatenate([codes[first[parted]], codes[second[parted]]]), minlength=len(shares))
    by_chance = 2 * len(first) * shares * (1 - shares)
    # An amount may well be 0 for just the youngest, as years at work are.
    common = shares >= (5 * _COMMON if what.is_amount else _COMMON)
    if (common & (seen <= _UNEXPLAINED * by_chance) & (by_chance >= 10)).any():
        return True
    if what.numbers is None or rows - what.counts.max() < 10:
        return False
    return bool(
        abs(what.ranks[first] - what.ranks[second]).mean() < _UNEXPLAINED * abs(np.diff(what.ranks)).mean()
    )


def marks_a_group(column: Variate, groups: Variate, weights: Any) -> bool:
    """Return whether a common value is in one group only, or a value fills one group and not the others."""
    if groups.is_amount:
        return False
    codes, whole = column.codes + 1, weights.sum()
    # A line's weight counts as so many people only among few values. Else one heavy line would be a pattern.
    people = (
        max(whole, len(codes)) if len(column.counts) <= FEW_VALUES < 2 * np.median(weights) else len(codes)
    )
    everyone = np.bincount(codes, weights) / whole
    for group in groups.commonest(_MOST_GROUPS):
        inside = np.bincount(codes, weights * (groups.codes == group)) / whole
        size, outside = inside.sum(), everyone - inside
        if size > 1 - 1e-9:
            return False
        rate, others = inside / size, outside / (1 - size)
        own = (outside <= _SLIPS * everyone) & (others <= 2 * _SLIPS * rate)
        own &= (everyone >= _COMMON) | (rate >= 0.25)
        if (people * everyone[own] * _divergence(inside[own] / everyone[own], size) > _SURPRISE).any():
            return True
        usual = inside.argmax()
        rest = 1 - everyone[usual]
        if rest >= _COMMON and 1 - rate[usual] <= _SLIPS * (1 - others[usual]):
            surprises = size * _divergence(1 - rate[usual], rest)
            if people * (surprises + (1 - size) * _divergence(1 - others[usual], rest)) > _SURPRISE:
                return True
    return False


def _divergence(share: Any, expected: float) -> Any:
    """Return the KL divergence of two shares. Times the rows, it bounds the log of a binomial tail."""
    share = np.clip(share, 1e-12, 1 - 1e-12)
    return share * np.log(share / expected) + (1 - share) * np.log((1 - share) / (1 - expected))


def association(column: Variate, protected: Variate) -> float:
    """Return the correlation of a column's ranks with its best fit on the protected variable, less chance."""
    ranks, basis = _standardised(column.ranks[:, None]), protected.basis()
    if not ranks.any():
        return 0.0
    return float(np.sqrt(max(_r_squared(basis, ranks)[0] - (basis.shape[1] + 9) / len(ranks), 0)))


def _r_squared(features: Any, targets: Any) -> Any:
    """Return R² for each of some standardised columns."""
    return (features @ _ridge(features.T @ features, features.T @ targets)).var(axis=0)


def _ridge(gram: Any, moments: Any) -> Any:
    return np.linalg.solve(gram + 1e-9 * (1 + gram.trace()) * np.eye(len(gram)), moments)


def settling_together(columns: Mapping[str, Variate], protected: Variate) -> list[str]:
    """Return columns that together settle the protected variable, the most telling first, or none."""
    gappy = [variate.codes < 0 for variate in columns.values() if variate.numbers is not None]
    complete = ~np.logical_or.reduce([np.zeros(len(protected.codes), bool), *gappy])
    rows = np.flatnonzero(complete if complete.mean() >= 0.3 else np.ones_like(complete))[:_FITTED_ROWS]
    if len(rows) < 30 or len(columns) < 2:
        return []
    protected, columns = protected[rows], {name: variate[rows] for name, variate in columns.items()}
    strength = {name: association(variate, protected) for name, variate in columns.items()}
    blocks = {name: columns[name].features() for name in sorted(columns, key=lambda name: -strength[name])}
    owners = np.array([name for name, block in blocks.items() for _ in block.T][:_MOST_COLUMNS], object)
    features = np.column_stack(list(blocks.values()))[:, : len(owners)]
    settling = owners[_by_regression(features, owners, protected.basis())]
    if not len(settling) and not protected.is_amount:
        settling = owners[_by_classifier(features, protected)]
    return list(dict.fromkeys(settling)) or _by_lookup({name: columns[name] for name in blocks}, protected)


def _by_lookup(columns: Mapping[str, Variate], protected: Variate) -> list[str]:
    """Return two or three columns whose combinations each have one protected value, in any pattern."""
    sizes = {name: int(np.count_nonzero(variate.counts)) for name, variate in columns.items()}
    few = [name for name, size in sizes.items() if 1 < size <= len(protected.codes) / 10]
    for count in (2, 3):
        for names in islice(combinations(few, count), _COMBINATIONS):
            repeated = prod(sizes[name] for name in names) <= len(protected.codes) / 5
            if repeated and settles([columns[name] for name in names], protected, tied=True):
                return list(names)
    return []


def _by_regression(features: Any, owners: Any, basis: Any) -> list[int]:
    """Return the features that are linear in the others at each protected value, and not overall.

    This finds sums, differences, products and ratios, however they are scaled.
    """
    rows, terms = len(features), basis.shape[1]
    width = min(features.shape[1], min(rows // 2, 4 * _MOST_COLUMNS) // (terms + 1) - 1)
    if width < 2:
        return []
    features, owners = (
        np.column_stack([np.ones(rows), features[:, :width]]),
        np.array([None, *owners[:width]]),
    )
    design = np.column_stack([features, *(features * term[:, None] for term in basis.T)])
    every, fitted, held_out = np.tile(owners, terms + 1), design[rows // 3 :], design[: rows // 3]
    gram = fitted.T @ fitted

    def fit(place: int, used: Any) -> tuple[float, Any]:
        """Return the size of the residuals on other rows, and the coefficients."""
        weights = np.zeros(len(used))
        weights[used] = _ridge(gram[np.ix_(used, used)], gram[used, place])
        return _trimmed_rms(held_out[:, place] - held_out @ weights), weights

    for place in range(1, width + 1):
        # The rows that make a column other than constant must not pass for slips.
        if np.mean(held_out[:, place] != np.median(held_out[:, place])) < 4 * _SLIPS:
            continue
        others = every != owners[place]
        after, weights = fit(place, others)
        if (
            after < _UNEXPLAINED
            and after + 0.01 < _UNEXPLAINED * fit(place, others & (np.arange(len(every)) <= width))[0]
        ):
            sizes = abs(weights).reshape(terms + 1, -1).max(axis=0)[1:]
            return sorted({place - 1, *np.flatnonzero(sizes > 0.2 * sizes.max()).tolist()})
    return []


def is_product(column: Variate, factor: Variate, protected: Variate) -> bool:
    """Return whether the column is the factor times a function of the protected variable, on any scale."""
    rows = np.flatnonzero((column.codes >= 0) & (factor.codes >= 0))[:_FITTED_ROWS]
    if len(rows) < 30 or not column[rows].is_amount:
        return False
    target, other, basis = column[rows].features(), factor[rows].features(), protected[rows].basis()
    added = np.column_stack([np.ones(len(rows)), other, basis])

    def left(design: Any) -> float:
        return _trimmed_rms(target - design @ _ridge(design.T @ design, design.T @ target))

    return left(np.column_stack([added, basis * other])) + 0.001 < min(_UNEXPLAINED * left(added), 0.05)


def _trimmed_rms(residuals: Any) -> float:
    """Return their root mean square, but for the few largest, which may be slips."""
    squares = np.sort(residuals.ravel() ** 2)
    return float(np.sqrt(squares[: int(len(squares) * (1 - _SLIPS))].mean()))


def _by_classifier(features: Any, groups: Variate) -> list[int]:
    """Return the features by which a tree or a line tells one group from the rest, on held-out rows."""
    flags = [groups.codes == group for group in groups.commonest(FEW_VALUES)]
    for flag in flags[: 1 if len(flags) == 2 else None]:
        fewer = min(flag.sum(), (~flag).sum())
        if fewer < 20 or _r_squared(features, _standardised(flag[:, None]))[0] < 0.2:
            continue
        try:
            from sklearn.linear_model import LogisticRegression
            from sklearn.model_selection import cross_val_predict
            from sklearn.tree import DecisionTreeClassifier
        except ImportError:
            raise missing_extra("models", "telling whether these inputs give the group away") from None

        for learner in (
            DecisionTreeClassifier(min_samples_leaf=3, random_state=0),
            LogisticRegression(C=100),
        ):
            # Groups that a line parts keep it from converging.
            with warnings.catch_warnings(action="ignore"):
                if (cross_val_predict(learner, features, flag, cv=3) != flag).sum() > 2 * _SLIPS * fewer:
                    continue
                learner.fit(features, flag)
            sizes = abs(learner.coef_[0]) if hasattr(learner, "coef_") else learner.feature_importances_
            return [int(at) for at in np.argsort(-sizes, kind="stable") if sizes[at] > 0.1 * sizes.max()]
    return []
