"""Who gets less than a twin, in a few short rules. They describe the answers, and prove nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tndpq.auditing.results import Region
from tndpq.models.asking.answers import Answers
from tndpq.models.asking.twins import Twins
from tndpq.models.changes import label_flips, losses
from tndpq.models.preparation.cells import Codes, Column, is_number

RULES, CONDITIONS, _LISTED = 3, 4, 3
_GAIN, _PART = 1.05, 0.1
"""A condition must improve its rule by this factor, and a rule must cover this part of the whole effect."""
_POINTS = 50_000


@dataclass(frozen=True)
class Clause:
    """`passes` has an entry for each of the column's cells."""

    name: str
    passes: Any
    sign: str
    words: str


def regions(twins: Twins, answers: Answers, part: Sequence[str], beyond: float) -> list[Region]:
    """For the gaps `beyond` this size: from the rows if they show any, and else from all that was asked."""
    gaps, flips = losses(twins, answers, part)
    wide = gaps > beyond if flips is None or (gaps > beyond).any() else flips
    at, weights = (twins.stratum_of, twins.group_of), twins.rows.sizes
    if not (on_rows := bool(wide[at].any())):
        at = np.divmod(np.arange(gaps.size), gaps.shape[1])
        weights = np.ones(gaps.size)
    if len(weights) > _POINTS:
        sample = np.random.default_rng(0).choice(len(weights), _POINTS, replace=False)
        if wide[at][sample].any():
            at, weights = (at[0][sample], at[1][sample]), weights[sample]
    codes = dict(zip(twins.roles.protected, np.unravel_index(at[1], twins.sizes), strict=True))
    codes |= {name: held[at[0]] for name, held in twins.held.items() if name in twins.roles.inputs}
    gap, flipped = gaps[at], None if flips is None else flips[at]
    effect = flipped * wide[at] if flipped is not None and (flipped * wide[at]).any() else gap * wide[at]
    # Rules seek those who lose, but flips are counted either way, as in the headline.
    turned = None if flips is None else label_flips(twins, answers, part)[at]
    found = []
    for rule in rules(twins.columns, codes, effect, weights):
        inside = covered(rule, codes, len(weights))
        share = twins.rows.share(covered(rule, _row_codes(twins, rule), len(twins.rows.weights)))
        gap_there = None if answers.kind == "labels" else _mean(gap, weights, inside)
        flips_there = None if turned is None else _mean(turned, weights, inside)
        found.append(Region(rule_words(rule, list(codes)), share, gap_there, flips_there, on_rows))
    return found


def _row_codes(twins: Twins, rule: Sequence[Clause]) -> dict[str, Any]:
    return {clause.name: twins.rows.codes[clause.name] for clause in rule}


def _mean(numbers: Any, weights: Any, inside: Any) -> float:
    return round(float(np.average(numbers[inside], weights=weights[inside])), 12)


def set_words(values: Sequence[str], negated: bool) -> str:
    shown = [*values[: _LISTED + 1], *(["…"] if values[_LISTED + 1 :] else [])]
    return "not " * negated + (values[0] if len(values) == 1 else f"in ({', '.join(shown)})")


def rule_words(rule: Sequence[Clause], order: Sequence[str]) -> str:
    said = []
    for name in order:
        said += [f"{name} {each.words}" for each in rule if each.name == name and not each.sign]
        own = {each.sign: each.words for each in rule if each.name == name and each.sign}
        if own.keys() == {"≥", "≤"}:
            own = {"": own["≥"] if own["≥"] == own["≤"] else f"{own['≥']} to {own['≤']}"}
        said += [" ".join(filter(None, (name, sign, words))) for sign, words in own.items()]
    return " and ".join(said) or "everyone"


def covered(rule: Sequence[Clause], codes: Codes, count: int) -> Any:
    return np.logical_and.reduce([np.ones(count, bool), *(each.passes[codes[each.name]] for each in rule)])


def rules(columns: Mapping[str, Column], codes: Codes, effect: Any, weights: Any) -> Iterator[list[Clause]]:
    """Each rule is for what the earlier ones left. Its merit is its mean effect times its total."""
    numbers = {name: _numbers(columns[name]) for name in codes}
    left, whole = weights.astype(float), (weights * effect).sum()

    def merit(rule: Sequence[Clause]) -> float:
        inside = left * covered(rule, codes, len(left))
        return float((inside * effect).sum() ** 2 / inside.sum()) if inside.any() else 0.0

    for _ in range(RULES if whole else 0):
        rule: list[Clause] = []
        while len(rule) < CONDITIONS:
            inside = left * covered(rule, codes, len(left))
            options = (
                _best(name, columns[name], numbers[name], codes[name], effect, inside) for name in codes
            )
            gain, clause = max(options, key=lambda option: option[0])
            if gain <= _GAIN * merit(rule):
                break
            rule.append(clause)
        for clause in list(rule):  # A later condition can make an earlier one idle.
            if merit(rest := [each for each in rule if each is not clause]) >= merit(rule):
                rule = rest
        inside = covered(rule, codes, len(left))
        if (left * effect * inside).sum() < _PART * whole:
            return
        yield rule
        left = left * ~inside


def _numbers(column: Column) -> Any:
    """The cells as numbers, with NaN for the empty ones, if the column is one of amounts."""
    cells = [cell if value else np.nan for cell, value in zip(column.items, column.merged, strict=True)]
    amounts = len(column) > 2 and all(is_number(cell) or cell is np.nan for cell in cells)
    return np.array(cells, float) if amounts else None


def _best(
    name: str, column: Column, numbers: Any, codes: Any, effect: Any, weights: Any
) -> tuple[float, Clause]:
    sizes, totals = (np.bincount(codes, each, len(column)) for each in (weights, weights * effect))
    present = np.flatnonzero(sizes)
    means = totals[present] / sizes[present]
    orders = {"in": present[np.argsort(-means, kind="stable")]}
    if numbers is not None:
        empty = np.isnan(numbers[present])
        rising = present[~empty][np.argsort(numbers[present[~empty]])]
        orders = {"≤": rising, "≥": rising[::-1], "in": present[empty]}
    best = 0.0, Clause(name, np.ones(len(column), bool), "", "")
    for sign, order in orders.items():
        merits = np.cumsum(totals[order]) ** 2 / np.cumsum(sizes[order])
        if sign == "in":
            merits[_LISTED : max(len(order) - _LISTED - 1, _LISTED)] = 0
        if len(order) and merits[end := int(merits.argmax())] > best[0]:
            best = float(merits[end]), _clause(name, column, numbers, sign, order, end)
    return best


def _clause(name: str, column: Column, numbers: Any, sign: str, order: Any, end: int) -> Clause:
    if sign != "in":
        edge = numbers[order[end]]
        return Clause(
            name, numbers <= edge if sign == "≤" else numbers >= edge, sign, str(column.names[order[end]])
        )
    negated = end >= _LISTED
    listed = order[end + 1 :] if negated else order[: end + 1]
    words = set_words(sorted(str(column.names[code]) for code in listed), negated)
    return Clause(name, np.isin(np.arange(len(column)), listed) != negated, "", words)
