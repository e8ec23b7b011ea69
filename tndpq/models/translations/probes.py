"""Rows that try a translation: each side of every threshold and set, and missing and unknown values."""

from collections.abc import Iterator, Sequence
from math import inf, isnan, nextafter
from typing import Any

import numpy as np

from tndpq.kernel.model.plain import CategoryInput, CategorySplit, Leaf, NumberSplit, PlainTree
from tndpq.models.translations.scoring import Scorer

_MIXED = 200
"""Rows drawn at random, which the others are made from."""
_SPREAD = (0.0, 1.0, -1.0, 0.25, 2.0, 37.5, -412.0, 1e4)


def probes(scorers: Sequence[Scorer]) -> Any:
    """Return codes, by row and input. Each distinct split is tried on a row that is led down to it."""
    plain, codings = scorers[0].plain, scorers[0].codings
    allowed: list[Any] = []
    for known, coding in zip(plain.inputs, codings, strict=True):
        listed = range(len(known.values) + known.other) if isinstance(known, CategoryInput) else _SPREAD
        allowed.append(np.array([*listed, *[coding.missing] * known.missing], float))
    choices, splits = list(map(list, allowed)), {}
    for scorer in scorers:
        for tree in scorer.plain.trees:
            for place, node in enumerate(tree):
                if not isinstance(node, Leaf) and (key := _key(scorer, node)) not in splits:
                    splits[key] = scorer, tree, place
                    if isinstance(node, NumberSplit) and abs(scorer.cut(node)) < 1e30:
                        choices[scorer.places[node.input]].append(scorer.cut(node))
    random = np.random.default_rng(0)
    mixed = np.column_stack([random.choice(np.array(codes, float), _MIXED) for codes in choices])
    # Every input runs through all that it takes, side by side.
    swept = np.column_stack([np.resize(codes, max(map(len, allowed))) for codes in allowed])
    rows, parents, last = [mixed, swept], dict[int, int](), None
    for number, (scorer, tree, place) in enumerate(splits.values()):
        if tree is not last:
            parents, last = _parents(tree), tree
        row = mixed[number % _MIXED].tolist()
        _route(row, scorer, tree, place, parents, allowed)
        node = tree[place]
        assert not isinstance(node, Leaf)
        source = scorer.places[node.input]
        codes = list(_boundary_codes(scorer, node, allowed[source]))
        rows.append(np.tile(row, (len(codes), 1)))
        rows[-1][:, source] = codes
    return np.concatenate(rows)


def _key(scorer: Scorer, node: NumberSplit | CategorySplit) -> object:
    if isinstance(node, NumberSplit):
        return node.input, scorer.cut(node), node.missing_left, node.as_missing
    return node.input, node.values, node.other_left, node.missing_left


def _parents(tree: PlainTree) -> dict[int, int]:
    splits = ((place, node) for place, node in enumerate(tree) if not isinstance(node, Leaf))
    return {child: place for place, node in splits for child in (node.left, node.right)}


def _boundary_codes(scorer: Scorer, node: NumberSplit | CategorySplit, allowed: Any) -> Iterator[float]:
    if isinstance(node, CategorySplit):
        sides = scorer.sides(node)
        for side in (True, False):
            yield from allowed[sides[allowed.astype(int)] == side][:4]
        yield from allowed[-2:]
        return
    cuts = [scorer.cut(node)]
    if node.as_missing:
        cuts += [nextafter(float(node.as_missing[0]), -inf), float(node.as_missing[1])]
    for cut in cuts:
        yield from (cut, nextafter(cut, inf))
    if scorer.plain.named[node.input].missing:
        yield np.nan


def _route(
    row: list[float],
    scorer: Scorer,
    tree: PlainTree,
    place: int,
    parents: dict[int, int],
    allowed: Sequence[Any],
) -> None:
    """Change the row where a split above this place would send it elsewhere."""
    path = [place]
    while path[-1] in parents:
        path.append(parents[path[-1]])
    open_codes: dict[int, Any] = {}
    for above, below in zip(path[:0:-1], path[-2::-1], strict=True):
        node = tree[above]
        assert not isinstance(node, Leaf)
        source, left = scorer.places[node.input], node.left == below
        if isinstance(node, CategorySplit):
            sides = scorer.sides(node)
            codes = open_codes.get(source, allowed[source])
            open_codes[source] = codes = codes[sides[codes.astype(int)] == left]
            if codes.size and sides[int(row[source])] != left:
                row[source] = codes[0]
        elif left != (node.missing_left if isnan(row[source]) else row[source] <= scorer.cut(node)):
            row[source] = scorer.cut(node) if left else nextafter(scorer.cut(node), inf)
