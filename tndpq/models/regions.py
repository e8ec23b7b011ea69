"""Who gets less than a twin, in a few short rules. They are fitted to the inputs tried, and prove nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from tndpq.auditing.results import Region
from tndpq.kernel.context import Names
from tndpq.kernel.model.plain import Leaf
from tndpq.kernel.model.space import pieces_in
from tndpq.models.comparisons import TwinComparison, favoured_label, has_label
from tndpq.models.everywhere.domain import LISTED, set_words
from tndpq.models.everywhere.global_verification import GlobalVerification
from tndpq.models.preparation.cells import Amounts, Codes, is_number
from tndpq.models.preparation.rows import Rows
from tndpq.models.translations.coding import plain_codings
from tndpq.models.translations.scoring import Scorer
from tndpq.prover.everywhere.entries import OTHER, entry_in, value_of

_RULES, _CONDITIONS, _CONDITIONS_OFF_ROWS = 3, 4, 6
"""A gap that no row shows is often narrow, and takes more conditions to place."""
_GAIN, _PART = 1.05, 0.1
"""A condition must improve its rule by this factor, and a rule must cover this part of the whole effect."""
_POINTS, _POINTS_AROUND, _PIECES = 50_000, 4_000, 60


class _Feature(NamedTuple):
    """The distinct cells of an input: their names, and if they are amounts their numbers, NaN where empty."""

    names: Sequence[object]
    numbers: Any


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
    codes = twins.group_codes(at[1])
    codes |= {name: held[at[0]] for name, held in twins.held.items() if name in twins.roles.inputs}
    features = {}
    for name in codes:
        if isinstance(column := twins.columns[name], Amounts):
            features[name] = _Feature(column.names, column.values.floats())
            continue
        cells = [cell if value else np.nan for cell, value in zip(column.items, column.merged, strict=True)]
        amounts = len(cells) > 2 and all(is_number(cell) or cell is np.nan for cell in cells)
        features[name] = _Feature(column.names, np.array(cells, float) if amounts else None)
    effect = (losses * wide)[at] if losses is not None and (losses * wide)[at].any() else (gaps * wide)[at]
    # Rules seek those who lose, but flips are counted either way, as in the headline.
    measures = [None if labels_only else gaps[at], None if losses is None else comparison.flips[at]]
    return _regions(features, codes, effect, weights, measures, twins.rows, on_rows)


def regions_around(searched: GlobalVerification, part: Names, rows: Rows | None) -> list[Region]:
    """Return rules for gaps that no answer shows, from the plain model's inputs around its worst pairs."""
    bounds, plain, random = searched.searches[part].bounds, searched.plain, np.random.default_rng(0)
    if not (bounds and bounds.pairs):
        return []
    codings, start = plain_codings(plain), random.integers(len(bounds.pairs), size=_POINTS_AROUND)
    distance, lower, higher = np.sqrt(random.random(len(start))), [], []
    features, codes, row_codes = {}, {}, dict[str, Any]()
    # Who gets less never turns on an input that only a linear term reads, though how much less may.
    trees = (tree for member in plain.members for tree in member.trees)
    telling = {*part, *(node.input for tree in trees for node in tree if not isinstance(node, Leaf))}
    telling |= plain.read if plain.network else set()
    for axis, coding in zip(searched.source.space.axes, codings, strict=True):
        # The table's cells come first, and then those of each pair.
        seen = searched.entries.get(axis.name, ())
        entries = [*seen, *(point[axis.name] for pair in bounds.pairs for point in pair.points)]
        pieces, first = random.permutation([*pieces_in(axis.domain)])[:_PIECES].tolist(), len(entries)
        entries += [entry_in(axis, piece) for piece in pieces]
        if axis.numeric:  # Both ends of a piece are tried, so that a rule can span it.
            entries += [
                entry_in(axis, piece, axis.ends(piece)[1]) for piece in pieces if piece < len(axis.cuts)
            ]
        drawn = random.integers(first, len(entries), len(start))
        own = np.where(random.random(len(start)) < distance, drawn, len(seen) + 2 * start + 1)
        cells = np.array([coding.code_of_entry(entry) for entry in entries], float)
        lower.append(cells[own])
        higher.append(cells[len(seen) + 2 * start] if axis.name in part else cells[own])
        if axis.name in telling:
            distinct, firsts, alike = np.unique(cells, return_index=True, return_inverse=True)
            amounts = axis.numeric and not {0, 1, None}.issuperset(entries)
            names = [value_of(entries[at]) for at in firsts]
            features[axis.name] = _Feature(names, distinct if amounts else None)
            codes[axis.name] = alike[own]
            row_codes |= {axis.name: alike[rows.codes[axis.name]]} if rows and seen else {}
    low, high = map(Scorer([plain], codings).outputs, map(np.column_stack, (lower, higher)))
    gaps = np.maximum(high - low, 0)
    rows = rows and replace(rows, codes=row_codes)
    return _regions(features, codes, gaps, np.ones(len(start)), [gaps, None], rows, on_rows=False)


def _regions(
    features: Mapping[str, _Feature],
    codes: Codes,
    effect: Any,
    weights: Any,
    measures: Sequence[Any],
    rows: Rows | None,
    on_rows: bool,
) -> list[Region]:
    """Fit rules to the `effect` at some points. `measures` are their gaps and their flips, or None."""
    regions = []
    for rule in _rules(features, codes, effect, weights, _CONDITIONS if on_rows else _CONDITIONS_OFF_ROWS):
        inside = weights * _covered(rule, codes, len(weights))
        gap, flipped = (m if m is None else round(float(np.average(m, weights=inside)), 12) for m in measures)
        known = rows and all(condition.name in rows.codes for condition in rule)
        share = rows.share(_covered(rule, rows.codes, len(rows.sizes))) if rows and known else None
        regions.append(Region(_rule_words(rule, list(codes)), share, gap, flipped, on_rows))
    return regions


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
    if comparison.flips is None:
        return gaps, None
    return gaps, losses if answers.own_labels else losses & (gaps > 0)


def _rule_words(rule: Sequence[_Condition], order: Sequence[str]) -> str:
    words = []
    for name in order:
        own = [condition for condition in rule if condition.name == name]
        words += [f"{name} {condition.words}" for condition in own if not condition.sign]
        bounds = {sign: condition.words for sign in "≥≤" for condition in own if condition.sign == sign}
        if len(bounds) == 2:
            words.append(f"{name} {' to '.join(dict.fromkeys(bounds.values()))}")
        else:
            words += [f"{name} {sign} {bound}" for sign, bound in bounds.items()]
    return " and ".join(words) or "everyone"


def _covered(rule: Sequence[_Condition], codes: Codes, count: int) -> Any:
    return np.logical_and.reduce([np.ones(count, bool), *(c.passes[codes[c.name]] for c in rule)])


def _rules(
    features: Mapping[str, _Feature], codes: Codes, effect: Any, weights: Any, most: int
) -> Iterator[list[_Condition]]:
    """Yield rules, each for what the earlier ones left. A rule's merit is its mean effect times its total."""
    left, whole = weights.astype(float), (weights * effect).sum()

    def inside(rule: Sequence[_Condition]) -> Any:
        return left * _covered(rule, codes, len(left))

    def merit(rule: Sequence[_Condition]) -> float:
        held = inside(rule)
        return float((held * effect).sum() ** 2 / held.sum()) if held.any() else 0.0

    for _ in range(_RULES):
        if (left * effect).sum() < _PART * whole or not whole:
            return
        rule: list[_Condition] = []
        while len(rule) < most:
            held = inside(rule)
            options = (_best(name, features[name], codes[name], effect, held) for name in codes)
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


def _best(name: str, feature: _Feature, codes: Any, effect: Any, weights: Any) -> tuple[float, _Condition]:
    """Return the condition on one input that has the most merit, after that merit."""
    names, numbers = feature
    sizes, totals = (np.bincount(codes, summed, len(names)) for summed in (weights, weights * effect))
    present = np.flatnonzero(sizes)
    orders = {"": present[np.argsort(-totals[present] / sizes[present], kind="stable")]}
    if numbers is not None:
        empty = np.isnan(numbers[present])
        rising = present[~empty][np.argsort(numbers[present[~empty]])]
        orders = {"≤": rising, "≥": rising[::-1], "": present[empty]}
    merits = {
        sign: np.cumsum(totals[at]) ** 2 / np.cumsum(sizes[at]) for sign, at in orders.items() if len(at)
    }
    if "" in merits:  # A set lists a few values, or all but a few.
        merits[""][LISTED : max(len(merits[""]) - LISTED - 1, LISTED)] = 0
    sign = max(merits, key=lambda sign: merits[sign].max())
    order, end = orders[sign], int(merits[sign].argmax())
    if sign:
        passes = numbers <= numbers[order[end]] if sign == "≤" else numbers >= numbers[order[end]]
        return merits[sign][end], _Condition(name, passes, sign, str(names[order[end]]))
    # Text that the model does not list has no name, so a set that holds it is named by what it leaves out.
    unnamed = any(str(names[code]).startswith(OTHER) for code in order[: end + 1])
    negated = end >= LISTED or (unnamed and 0 < len(order[end + 1 :]) <= LISTED)
    listed = order[end + 1 :] if negated else order[: end + 1]
    words = set_words(sorted(str(names[code]).strip() for code in listed), negated)
    return merits[sign][end], _Condition(name, np.isin(np.arange(len(names)), listed) != negated, "", words)
