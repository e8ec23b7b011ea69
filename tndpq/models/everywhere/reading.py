"""A model as the one plain model that a proof is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from tndpq.kernel.model.plain import CategoryInput, CategorySplit, Entry, Leaf, PlainModel, PlainTree, Point
from tndpq.models.asking.answers import DOUBLE_NOISE, Model
from tndpq.models.loading.plain import plain_codings
from tndpq.models.translations import Opaque, translate
from tndpq.text import unused


@dataclass(frozen=True)
class PlainReading:
    """Unless it `gives_answers`, the plain model has only scores: equal ones make equal answers.

    `compare` takes a frame of the model's inputs, or points, and says if the model itself answers otherwise.
    """

    plain: PlainModel
    names: Sequence[str]
    gives_answers: bool
    noise: Fraction
    entry: Callable[[str, Any], Entry]
    compare: Callable[[Any, Sequence[Point]], Opaque | None]
    frame: Callable[[Sequence[Point]], Any] | None = None
    partial: frozenset[str] = frozenset()
    """The inputs of which it lists only some of the codes that it was fitted on."""


def read_model(model: Model, names: Sequence[str]) -> PlainReading | Opaque:
    """`names` are for its inputs, in its order."""
    if isinstance(model.fitted, PlainModel):
        return _own(model.fitted, names)
    if isinstance(found := translate(model, names), Opaque):
        return found
    if len(found.plains) > 1 and any(each.terms for each in found.plains):
        return Opaque("it is linear with more than two classes")
    plain, own = _side_by_side(found.plains), set(names)

    def compare(rows: Any, points: Sequence[Point]) -> Opaque | None:
        return found.compare(rows, [{name: point[name] for name in own if name in point} for point in points])

    gives_answers = len(found.plains) == 1 and found.gives != "score"
    return PlainReading(
        plain, names, gives_answers, found.noise, found.entry, compare, found.frame, found.partial
    )


def _own(plain: PlainModel, names: Sequence[str]) -> PlainReading | Opaque:
    if len(names) != len(plain.inputs):
        return Opaque("it takes another number of inputs")
    codings = dict(zip(names, plain_codings(plain, names), strict=True))
    new = dict(zip(plain.named, names, strict=True))
    renamed = replace(
        plain,
        inputs=tuple(replace(each, name=new[each.name]) for each in plain.inputs),
        terms=tuple(replace(each, input=new[each.input]) for each in plain.terms),
        trees=tuple(
            tuple(node if isinstance(node, Leaf) else replace(node, input=new[node.input]) for node in tree)
            for tree in plain.trees
        ),
    )
    return PlainReading(
        renamed, names, True, DOUBLE_NOISE, lambda name, cell: codings[name].entry(cell), lambda *_: None
    )


def _side_by_side(plains: Sequence[PlainModel]) -> PlainModel:
    """One model whose further input says whose score to give. So no gap in it is none in any class."""
    first = plains[0]
    if len(plains) == 1:
        return first
    selector = unused("class", first.named.__contains__)
    texts = tuple(map(str, range(len(plains))))

    def only_for(text: str, tree: PlainTree) -> PlainTree:
        moved = (n if isinstance(n, Leaf) else replace(n, left=n.left + 2, right=n.right + 2) for n in tree)
        return CategorySplit(selector, frozenset([text]), False, False, 2, 1), Leaf(Fraction(0)), *moved

    trees = (
        only_for(text, tree)
        for text, each in zip(texts, plains, strict=True)
        for tree in (*each.trees, (Leaf(each.base),))
    )
    inputs = (*first.inputs, CategoryInput(selector, texts, other=False, missing=False))
    return PlainModel(inputs, tuple(trees), divisor=first.divisor)
