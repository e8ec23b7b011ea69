"""Rows that try a translation: each side of every threshold and set, and missing and unknown values."""

from collections.abc import Iterator, Sequence
from math import inf, isnan, nextafter
from typing import Any, TypeAlias

import numpy as np

from tndpq.kernel.model.plain import CategoryInput, CategorySplit, Leaf, NumberSplit
from tndpq.models.translations.scoring import Scorer

_MIXED = 200
"""Rows drawn at random, which the others are made from."""
_SPREAD = (0.0, 1.0, -1.0, 0.25, 2.0, 37.5, -412.0, 1e4)

_Split = NumberSplit | CategorySplit
_Path: TypeAlias = "tuple[_Path, _Split, bool] | None"
"""The way to a node: that to its parent, the parent, and whether it lies to the left."""


def probes(scorer: Scorer) -> Any:
    """Return codes, by row and input. Each distinct split is tried on a row that is led down to it."""
    allowed = []
    for known, coding in zip(scorer.plains[0].inputs, scorer.codings, strict=True):
        listed = range(len(known.values) + known.other) if isinstance(known, CategoryInput) else _SPREAD
        allowed.append(np.array([*listed, *[coding.missing] * known.missing], float))
    splits, choices = list(_distinct_splits(scorer)), list(map(list, allowed))
    for split, _ in splits:
        if isinstance(split, NumberSplit) and abs(scorer.cut(split)) < 1e30:
            choices[scorer.places[split.input]].append(scorer.cut(split))
    random = np.random.default_rng(0)
    mixed = np.column_stack([random.choice(np.array(codes, float), _MIXED) for codes in choices])
    # Every input runs through all that it takes, side by side.
    rows = [mixed, np.column_stack([np.resize(codes, max(map(len, allowed))) for codes in allowed])]
    for number, (split, path) in enumerate(splits):
        source = scorer.places[split.input]
        codes = list(_boundary_codes(scorer, split, allowed[source]))
        rows.append(np.tile(_routed(mixed[number % _MIXED].tolist(), path, scorer, allowed), (len(codes), 1)))
        rows[-1][:, source] = codes
    return np.concatenate(rows)


def _distinct_splits(scorer: Scorer) -> Iterator[tuple[_Split, _Path]]:
    seen = set[object]()
    for tree in (tree for plain in scorer.plains for tree in plain.trees):
        waiting: list[tuple[int, _Path]] = [(0, None)]
        for place, path in waiting:
            if isinstance(node := tree[place], Leaf):
                continue
            waiting += (node.left, (path, node, True)), (node.right, (path, node, False))
            number = isinstance(node, NumberSplit) and (scorer.cut(node), node.as_missing)
            listed = isinstance(node, CategorySplit) and (node.values, node.other_left)
            if (key := (node.input, node.missing_left, number, listed)) not in seen:
                seen.add(key)
                yield node, path


def _boundary_codes(scorer: Scorer, split: _Split, allowed: Any) -> Iterator[float]:
    if isinstance(split, CategorySplit):
        for side in (True, False):
            yield from allowed[scorer.sides(split)[allowed.astype(int)] == side][:4]
        yield from allowed[-2:]
        return
    cuts = [scorer.cut(split)]
    if split.as_missing:
        cuts += [nextafter(float(split.as_missing[0]), -inf), float(split.as_missing[1])]
    for cut in cuts:
        yield from (cut, nextafter(cut, inf))
    yield from allowed[np.isnan(allowed)]


def _routed(row: list[float], path: _Path, scorer: Scorer, allowed: Sequence[Any]) -> list[float]:
    """Return the row, changed wherever a split on the path would send it elsewhere."""
    steps, open_codes = [], dict[int, Any]()
    while path:
        steps.append(path[1:])
        path = path[0]
    for split, left in reversed(steps):
        source = scorer.places[split.input]
        if isinstance(split, CategorySplit):
            sides, codes = scorer.sides(split), open_codes.get(source, allowed[source])
            open_codes[source] = codes = codes[sides[codes.astype(int)] == left]
            if codes.size and sides[int(row[source])] != left:
                row[source] = codes[0]
        elif left != (split.missing_left if isnan(row[source]) else row[source] <= scorer.cut(split)):
            row[source] = scorer.cut(split) if left else nextafter(scorer.cut(split), inf)
    return row
