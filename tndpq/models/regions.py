"""Who gets less than a twin, in a few short rules. They are fitted to the answers, and prove nothing."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from tndpq.auditing.results import Region
from tndpq.models.comparisons import TwinComparison
from tndpq.models.preparation.cells import Codes, Column, is_number
from tndpq.models.rates import favoured_label, has_label

RULES, _CONDITIONS, _LISTED = 3, 4, 3
_GAIN, _PART = 1.05, 0.1
"""A condition must improve its rule by this factor, and a rule must cover this part of the whole effect."""
_POINTS = 50_000


class _Condition(NamedTuple):
    """`passes` has an entry for each of the column's cells. `words` are a bound, or with no `sign` a set."""

    name: str
    passes: Any
    sign: str
    words: str


def fitted_regions(comparison: TwinComparison, tolerance: Fraction) -> list[Region]:
    """Return rules for the gaps: from the rows if they show any, and else from all the inputs tried."""
    if not (comparison.worst or comparison.pairs):
        return []
    twins, labels_only = comparison.twins, comparison.answers.kind == "labels"
    gaps, losses = _losses(comparison)
    wide = gaps > (float(tolerance) if comparison.pairs and not labels_only else 0)
    wide = wide if losses is None or wide.any() else losses
    at, weights = (twins.stratum_of, twins.group_of), twins.rows.sizes
    if not (on_rows := bool(wide[at].any())):
        at, weights = np.divmod(np.arange(gaps.size), gaps.shape[1]), np.ones(gaps.size)
    if len(weights) > _POINTS:
        sample = np.random.default_rng(0).choice(len(weights), _POINTS, replace=False)
        if wide[at][sample].any():
            at, weights = (at[0][sample], at[1][sample]), weights[sample]
    codes = dict(zip(twins.roles.protected, np.unravel_index(at[1], twins.sizes), strict=True))
    codes |= {name: held[at[0]] for name, held in twins.held.items() if name in twins.roles.inputs}
    effect = (losses * wide)[at] if losses is not None and (losses * wide)[at].any() else (gaps * wide)[at]

    def region(rule: Sequence[_Condition]) -> Region:
        inside = weights * _covered(rule, codes, len(weights))
        # Rules seek those who lose, but flips are counted either way, as in the headline.
        gap, flipped = (
            None if numbers is None else round(float(np.average(numbers[at], weights=inside)), 12)
            for numbers in (None if labels_only else gaps, comparison.flips)
        )
        share = twins.rows.share(_covered(rule, twins.rows.codes, len(twins.group_of)))
        return Region(_rule_words(rule, list(codes)), share, gap, flipped, on_rows)

    return [*map(region, _rules(twins.columns, codes, effect, weights))]


def _losses(comparison: TwinComparison) -> tuple[Any, Any]:
    """Return how much higher a twin's answer is, and whether only a twin has the favoured label.

    Both are by stratum and group. With more than two classes none is favoured, and any difference counts.
    """
    answers, axes = comparison.answers, tuple(axis + 1 for axis in comparison.axes)

    def shortfall(numbers: Any) -> Any:
        grid = numbers.astype(float).reshape(len(numbers), *comparison.twins.sizes)
        return (grid.max(axes, keepdims=True) - grid).reshape(len(numbers), -1)

    if answers.kind == "numbers":
        return shortfall(answers.scores[..., 0]), None
    favoured = favoured_label(answers)
    losses = (comparison.other_labels if favoured is None else shortfall(has_label(answers, favoured))) > 0
    if answers.kind == "labels":
        return losses.astype(float), losses
    gaps = shortfall(answers.scores[..., 1]) if answers.scores.shape[2] == 2 else comparison.gaps
    gaps = np.where(gaps > comparison.noise, gaps / comparison.unit, 0)
    return gaps, losses if answers.own_labels else losses & (gaps > 0)


def set_words(values: Sequence[str], negated: bool) -> str:
    shown = [*values[: _LISTED + 1], *(["…"] if values[_LISTED + 1 :] else [])]
    return "not " * negated + (values[0] if len(values) == 1 else f"in ({', '.join(shown)})")


def range_words(name: str, bounds: Mapping[str, str]) -> list[str]:
    """Return a condition on a number, unless it has no `bounds`. Those are by sign, the lower first."""
    if len(bounds) == 2:
        return [f"{name} {' to '.join(dict.fromkeys(bounds.values()))}"]
    return [f"{name} {sign} {bound}" for sign, bound in bounds.items()]


def _rule_words(rule: Sequence[_Condition], order: Sequence[str]) -> str:
    words = []
    for name in order:
        own = [condition for condition in rule if condition.name == name]
        words += [f"{name} {condition.words}" for condition in own if not condition.sign]
        words += range_words(name, {sign: c.words for sign in "≥≤" for c in own if c.sign == sign})
    return " and ".join(words) or "everyone"


def _covered(rule: Sequence[_Condition], codes: Codes, count: int) -> Any:
    return np.logical_and.reduce([np.ones(count, bool), *(c.passes[codes[c.name]] for c in rule)])


def _rules(
    columns: Mapping[str, Column], codes: Codes, effect: Any, weights: Any
) -> Iterator[list[_Condition]]:
    """Yield rules, each for what the earlier ones left. A rule's merit is its mean effect times its total."""
    numbers = {name: _amounts(columns[name]) for name in codes}
    left, whole = weights.astype(float), (weights * effect).sum()

    def inside(rule: Sequence[_Condition]) -> Any:
        return left * _covered(rule, codes, len(left))

    def merit(rule: Sequence[_Condition]) -> float:
        held = inside(rule)
        return float((held * effect).sum() ** 2 / held.sum()) if held.any() else 0.0

    for _ in range(RULES if whole else 0):
        rule: list[_Condition] = []
        while len(rule) < _CONDITIONS:
            held = inside(rule)
            options = (_best(name, columns[name], numbers[name], codes[name], effect, held) for name in codes)
            gain, condition = max(options, key=lambda option: option[0])
            if gain <= _GAIN * merit(rule):
                break
            rule.append(condition)
        for condition in list(rule):  # A later condition can make an earlier one idle.
            if merit(rest := [other for other in rule if other is not condition]) >= merit(rule):
                rule = rest
        if (inside(rule) * effect).sum() < _PART * whole:
            return
        yield rule
        left = left - inside(rule)


def _amounts(column: Column) -> Any:
    """Return the cells as numbers, with NaN for the empty ones, or None if they are not amounts."""
    cells = [cell if value else np.nan for cell, value in zip(column.items, column.merged, strict=True)]
    amounts = len(column) > 2 and all(is_number(cell) or cell is np.nan for cell in cells)
    return np.array(cells, float) if amounts else None


def _best(
    name: str, column: Column, numbers: Any, codes: Any, effect: Any, weights: Any
) -> tuple[float, _Condition]:
    """Return the condition on one column that has the most merit, after that merit."""
    sizes, totals = (np.bincount(codes, summed, len(column)) for summed in (weights, weights * effect))
    present = np.flatnonzero(sizes)
    orders = {"": present[np.argsort(-totals[present] / sizes[present], kind="stable")]}
    if numbers is not None:
        empty = np.isnan(numbers[present])
        rising = present[~empty][np.argsort(numbers[present[~empty]])]
        orders = {"≤": rising, "≥": rising[::-1], "": present[empty]}
    best = 0.0, _Condition(name, np.ones(len(column), bool), "", "")
    for sign, order in orders.items():
        merits = np.cumsum(totals[order]) ** 2 / np.cumsum(sizes[order])
        if not sign:  # A set lists a few values, or all but a few.
            merits[_LISTED : max(len(order) - _LISTED - 1, _LISTED)] = 0
        if len(order) and merits[end := int(merits.argmax())] > best[0]:
            best = float(merits[end]), _condition(name, column, numbers, sign, order, end)
    return best


def _condition(name: str, column: Column, numbers: Any, sign: str, order: Any, end: int) -> _Condition:
    """Return the condition that the cells up to `end` in this order pass."""
    if sign:
        edge = numbers[order[end]]
        return _Condition(
            name, numbers <= edge if sign == "≤" else numbers >= edge, sign, str(column.names[order[end]])
        )
    negated = end >= _LISTED
    listed = order[end + 1 :] if negated else order[: end + 1]
    words = set_words(sorted(str(column.names[code]) for code in listed), negated)
    return _Condition(name, np.isin(np.arange(len(column)), listed) != negated, "", words)
