"""A plain model's trees and linear terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np

from tndpq.kernel.model import plain as p
from tndpq.models.translations.coding import Coding, decimal, encoded_rows, plain_codings
from tndpq.models.translations.scoring import Scorer
from tndpq.repairs.editing.editable import Extensible, not_editable
from tndpq.repairs.editing.trees import Leaf, Node, Split, laid_out


@dataclass(frozen=True, kw_only=True)
class EditablePlain(Extensible):
    """A number's term has a weight on it and one on its being missing. A category's has one a code."""

    original: p.PlainModel
    codings: Sequence[Coding]

    @classmethod
    def of(cls, plain: p.PlainModel) -> Self:
        if plain.network:
            raise not_editable("a network")
        if plain.classes is None or plain.link != "logistic" or plain.calibration or plain.folds:
            raise not_editable("a plain model that is no classifier with the logistic link alone")
        codings = plain_codings(plain)
        scorer, weights = Scorer([plain], codings), list[Fraction]()
        for term in plain.terms:
            if isinstance(term, p.NumberTerm):
                weights += term.coefficient, term.missing
            else:
                listed = (
                    term.table.get(text, Fraction(0)) for text in codings[scorer.places[term.input]].texts
                )
                weights += *listed, term.other, term.missing
        return cls(
            trees=[_read(tree, 0, scorer, plain.divisor) for tree in plain.trees],
            weights=[float(weight / plain.divisor) for weight in weights],
            base=float(plain.base / plain.divisor),
            original=plain,
            codings=codings,
        )

    def features(self, frame: Any) -> Any:
        return encoded_rows(self.codings, frame)

    def _terms(self) -> Iterator[tuple[int, Coding]]:
        places = {coding.name: place for place, coding in enumerate(self.codings)}
        return ((places[term.input], self.codings[places[term.input]]) for term in self.original.terms)

    def linear_part(self, features: Any) -> Any:
        parts = [np.zeros((len(features), 0))]
        for place, coding in self._terms():
            cells = features[:, place : place + 1]
            if coding.levels is None:
                parts += np.nan_to_num(cells), np.isnan(cells)
            else:
                parts.append(cells == np.arange(coding.other + 2))
        return np.hstack(parts)

    def _weights_on(self, columns: Sequence[int]) -> list[int]:
        read = [place for place, coding in self._terms() for _ in range(coding.other + 2)]
        return [weight for weight, place in enumerate(read) if place in columns]

    def is_category(self, column: int) -> bool:
        return self.codings[column].levels is not None

    def with_input(self, name: str, categories: Sequence[str] | None) -> Self:
        added = p.NumberInput(name) if categories is None else p.CategoryInput(name, tuple(categories))
        plain = replace(self.original, inputs=(*self.original.inputs, added))
        return replace(self, original=plain, codings=plain_codings(plain))

    def estimator(self) -> p.PlainModel:
        weights, terms = map(decimal, self.weights), list[p.LinearTerm]()
        for _, coding in self._terms():
            *own, missing = (next(weights) for _ in range(coding.other + 2))
            if not (any(own) or missing):
                continue
            if coding.levels is None:
                terms.append(p.NumberTerm(coding.name, own[0], missing))
            else:
                table = dict(zip(coding.texts, own, strict=False))
                terms.append(p.CategoryTerm(coding.name, table, own[-1], missing))
        trees = tuple(_written(tree, self.codings) for tree in self.trees)
        return replace(self.original, trees=trees, terms=tuple(terms), base=decimal(self.base), divisor=1)


def _read(tree: p.PlainTree, place: int, scorer: Scorer, divisor: int) -> Node:
    if isinstance(node := tree[place], p.Leaf):
        return Leaf(float(node.value / divisor))
    left, right = (_read(tree, side, scorer, divisor) for side in (node.left, node.right))
    split = Split(scorer.places[node.input], left, right, node.missing_left)
    if isinstance(node, p.CategorySplit):
        return replace(split, listed=frozenset(np.flatnonzero(scorer.sides(node)).tolist()))
    as_missing = node.as_missing and (float(node.as_missing[0]), float(node.as_missing[1]))
    return replace(split, threshold=scorer.cut(node), as_missing=as_missing)


def _written(tree: Node, codings: Sequence[Coding]) -> p.PlainTree:
    layout, nodes = laid_out(tree), list[p.TreeNode]()
    for node, *children in zip(layout.nodes, layout.left, layout.right, strict=True):
        if isinstance(node, Leaf):
            nodes.append(p.Leaf(decimal(node.value)))
            continue
        coding, (left, right) = codings[node.column], children
        if node.listed is None:
            zero = node.as_missing and (decimal(node.as_missing[0]), decimal(node.as_missing[1]))
            cut = decimal(node.threshold)
            nodes.append(p.NumberSplit(coding.name, cut, False, node.missing_left, left, right, zero))
        else:
            values = frozenset(text for code, text in enumerate(coding.texts) if code in node.listed)
            other, missing = coding.other in node.listed, coding.missing in node.listed
            nodes.append(p.CategorySplit(coding.name, values, other, missing, left, right))
    return tuple(nodes)
