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
    """Marks, by row and input. Each distinct split is tried on a row that is led down to it."""
    plain, codings = scorers[0].plain, scorers[0].codings
    taken: list[Any] = []
    for known, coding in zip(plain.inputs, codings, strict=True):
        listed = range(len(known.values) + known.other) if isinstance(known, CategoryInput) else _SPREAD
        taken.append(np.array([*listed, *[coding.missing] * known.missing], float))
    choices, firsts = [list(each) for each in taken], {}
    for scorer in scorers:
        for tree in scorer.plain.trees:
            for place, node in enumerate(tree):
                if not isinstance(node, Leaf) and (key := _key(scorer, node)) not in firsts:
                    firsts[key] = scorer, tree, place
                    if isinstance(node, NumberSplit) and abs(scorer.cut(node)) < 1e30:
                        choices[scorer.places[node.input]].append(scorer.cut(node))
    random = np.random.default_rng(0)
    mixed = np.column_stack([random.choice(np.array(each, float), _MIXED) for each in choices])
    # Every input runs through all that it takes, side by side.
    swept = np.column_stack([np.resize(each, max(map(len, taken))) for each in taken])
    rows, parents, last = [mixed, swept], dict[int, int](), None
    for number, (scorer, tree, place) in enumerate(firsts.values()):
        if tree is not last:
            parents, last = _parents(tree), tree
        row = mixed[number % _MIXED].tolist()
        _lead(row, scorer, tree, place, parents, taken)
        node = tree[place]
        assert not isinstance(node, Leaf)
        source = scorer.places[node.input]
        marks = list(_around(scorer, node, taken[source]))
        rows.append(np.tile(row, (len(marks), 1)))
        rows[-1][:, source] = marks
    return np.concatenate(rows)


def _key(scorer: Scorer, node: NumberSplit | CategorySplit) -> object:
    if isinstance(node, NumberSplit):
        return node.input, scorer.cut(node), node.missing_left, node.as_missing
    return node.input, node.values, node.other_left, node.missing_left


def _parents(tree: PlainTree) -> dict[int, int]:
    splits = ((place, node) for place, node in enumerate(tree) if not isinstance(node, Leaf))
    return {child: place for place, node in splits for child in (node.left, node.right)}


def _around(scorer: Scorer, node: NumberSplit | CategorySplit, taken: Any) -> Iterator[float]:
    if isinstance(node, CategorySplit):
        sides = scorer.sides(node)
        for side in (True, False):
            yield from taken[sides[taken.astype(int)] == side][:4]
        yield from taken[-2:]
        return
    cuts = [scorer.cut(node)]
    if node.as_missing:
        cuts += [nextafter(float(node.as_missing[0]), -inf), float(node.as_missing[1])]
    for cut in cuts:
        yield from (cut, nextafter(cut, inf))
    if scorer.plain.named[node.input].missing:
        yield np.nan


def _lead(
    row: list[float],
    scorer: Scorer,
    tree: PlainTree,
    place: int,
    parents: dict[int, int],
    taken: Sequence[Any],
) -> None:
    """Changes the row where a split above this place would send it elsewhere."""
    path = [place]
    while path[-1] in parents:
        path.append(parents[path[-1]])
    open_marks: dict[int, Any] = {}
    for above, below in zip(path[:0:-1], path[-2::-1], strict=True):
        node = tree[above]
        assert not isinstance(node, Leaf)
        source, left = scorer.places[node.input], node.left == below
        if isinstance(node, CategorySplit):
            sides = scorer.sides(node)
            marks = open_marks.get(source, taken[source])
            open_marks[source] = marks = marks[sides[marks.astype(int)] == left]
            if marks.size and sides[int(row[source])] != left:
                row[source] = marks[0]
        elif left != (node.missing_left if isnan(row[source]) else row[source] <= scorer.cut(node)):
            row[source] = scorer.cut(node) if left else nextafter(scorer.cut(node), inf)
