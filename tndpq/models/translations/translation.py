"""`translate`: read a model, fold it onto its raw inputs, and compare the result with the model itself."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain, combinations, islice
from math import isqrt
from typing import Any, Literal
from warnings import catch_warnings

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.model.calibration import Isotonic
from tndpq.kernel.model.link import widest
from tndpq.kernel.model.plain import (
    CategoryInput,
    CategorySplit,
    CategoryTerm,
    Entry,
    Leaf,
    LinearTerm,
    MalformedModel,
    ModelInput,
    NumberTerm,
    PlainModel,
    PlainTree,
    Point,
)
from tndpq.models.loading.model import DOUBLE_NOISE, Model, reason
from tndpq.models.preparation.cells import named
from tndpq.models.translations.binning import with_bins_as_trees
from tndpq.models.translations.coding import Coding, decimal, decoded_frame, encoded_points, plain_codings
from tndpq.models.translations.comparing import AnswerCheck, accepted_inputs
from tndpq.models.translations.folding import TreeFolder, fold_weights, too_large
from tndpq.models.translations.network import folded_network
from tndpq.models.translations.parsed_estimator import LOGISTIC, VOTES, ParsedEstimator, Score
from tndpq.models.translations.readers.registry import read
from tndpq.models.translations.scoring import Scorer
from tndpq.models.translations.transforms import Untranslatable
from tndpq.text import unused

_LOG_TWO = 0.6931471805599453

_BOUNDARIES, _NETWORK_BOUNDARIES = 200, 15


@dataclass(frozen=True)
class Translation:
    """A model as plain models: one for a regression or two classes, and else one for each class.

    `gives` says what their output is. A `probability` or a `value` is the model's own answer, within
    `noise`. A `score` only settles the answer (a margin, a softmax's input, a logarithm): twins with equal
    scores get equal answers, but a gap in scores is no gap in answers. With more than two classes, or
    scores, the plain models name no classes.

    A frame has the model's inputs as its columns, in the model's order, as `Model.ask` takes them.
    """

    model: Model = field(repr=False)
    plains: tuple[PlainModel, ...]
    codings: Sequence[Coding] = field(repr=False)
    gives: Literal["probability", "value", "score"]
    noise: Fraction = DOUBLE_NOISE
    check: AnswerCheck | None = field(default=None, repr=False)
    """None for a plain model's own file."""
    selector: str = "class"
    """The name for the further input of `plain` that picks one of several classes."""

    @cached_property
    def plain(self) -> PlainModel:
        """The one plain model that a proof is about."""
        return self.plains[0] if len(self.plains) == 1 else _side_by_side(self.plains, self.selector)

    @property
    def gives_answers(self) -> bool:
        """Whether the output of `plain` is the model's answer, and not only a score behind it."""
        return len(self.plains) == 1 and self.gives != "score"

    @cached_property
    def names(self) -> list[str]:
        return [coding.name for coding in self.codings]

    def inputs_of(self, plain: PlainModel) -> list[str]:
        """Return the inputs of `plain`, or of a recoding of it, but for the one that only picks a class."""
        selector = self.plain.named.keys() - set(self.names)
        return [name for name in plain.named if name not in selector]

    @property
    def partial(self) -> frozenset[str]:
        """The inputs whose listed values are only those that some split names."""
        return frozenset(coding.name for coding in self.codings if coding.partial)

    @cached_property
    def drift(self) -> Fraction:
        """How far the library's rounding may move a gap, where an isotonic calibration magnifies it."""
        folds = self.plain.members
        steep = [fold for fold in folds if isinstance(fold.calibration, Isotonic)]
        moves = (widest(fold, self.noise * max(4, isqrt(len(fold.trees)))) for fold in steep)
        return sum(filter(None, moves), Fraction(0)) / len(folds)

    def entry(self, name: str, cell: Any) -> Entry:
        """Return a cell as the plain model writes it. One that the model does not know is no listed value."""
        return self.codings[self.names.index(name)].entry(cell)

    def frame(self, points: Sequence[Point]) -> Any:
        """Return rows that the model can be asked about. An input that a point lacks gets its first value."""
        return decoded_frame(self.model, self.codings, encoded_points(self.codings, points))

    def compare(self, rows: Any = None, witnesses: Sequence[Point] = ()) -> None:
        """Raise `Untranslatable` unless the model gives the same answers on this frame and these points."""
        with _failures_as_untranslatable():
            if self.check and rows is not None and len(rows):
                self.check.on_rows(rows)
            if self.check and witnesses:
                self.check.on_points(witnesses)


class NotCheap(Exception):
    """The model has more nodes than its translation was thought worth."""


class Unprovable(Untranslatable):
    """The model can be read, but no plain model stands for it."""

    def __init__(self, why: str, boundaries: Iterator[Translation]) -> None:
        super().__init__(why)
        self.boundaries = boundaries


def translate(
    model: Model, names: Sequence[str] | None = None, texts: Collection[str] = (), cheaply: bool = False
) -> Translation:
    """Return the translation that a proof can be about, or raise `Untranslatable`.

    `names` are for the model's inputs, in its order. The default is its own names, or else x0, x1, and so on.
    `texts` may be among its categories, of which CatBoost keeps only hashes.
    If it is to be done `cheaply`, a large model raises `NotCheap`.
    """
    if model.points:
        doubling, logistic = model.points
        whole = translate(logistic, names, texts)
        return replace(whole, plains=(_in_points(whole.plain, doubling),), gives="value")
    if isinstance(model.fitted, PlainModel):
        return _renamed(model, model.fitted, names or list(model.fitted.named))
    with _failures_as_untranslatable():
        parsed, codings = read(model, names, texts)
    if why := _unprovable(parsed):
        raise Unprovable(why, class_boundaries(model, parsed, codings))
    trees = (tree for member in parsed.members for score in member.scores for tree in score.trees)
    if cheaply and sum(len(tree.left) for tree in trees) > limits.CHEAP_NODES:
        raise NotCheap
    with _failures_as_untranslatable():
        plains = tuple(_folded(parsed, codings, accepted_inputs(model, parsed, codings)))
        check = AnswerCheck(model, parsed, Scorer(plains, codings))
        check.on_probes()
    return Translation(model, plains, codings, parsed.link.gives, check.noise, check)


def _unprovable(parsed: ParsedEstimator) -> str | None:
    """Return why no plain model can stand for it, if none can."""
    if parsed.folds and len(parsed.classes) > 2:
        return "it calibrates more than two classes"
    if any(member.calibration and member.scores[0].hidden for member in parsed.members):
        return "it calibrates a network"
    if len(parsed.scores) > 1 and any(score.weights for score in parsed.scores):
        return f"it is {'a network of' if parsed.scores[0].hidden else 'linear with'} more than two classes"
    return None


def class_boundaries(
    model: Model, parsed: ParsedEstimator, codings: Sequence[Coding]
) -> Iterator[Translation]:
    """Yield models of two classes: one for each of a classifier's scores, and for pairs of them.

    They are not the model, and prove nothing. They show where its answers are sensitive.
    """
    scores = ((own, score) for own in parsed.members for score in _with_differences(own.scores))
    most = _NETWORK_BOUNDARIES if parsed.members[0].scores[0].hidden else _BOUNDARIES
    with suppress(Untranslatable), _failures_as_untranslatable():
        inputs = accepted_inputs(model, parsed, codings)
        for own, score in islice(scores, most):
            link = VOTES if own.link is VOTES else LOGISTIC
            binary = ParsedEstimator(own.features, [score], link, [0, 1])
            yield Translation(model, tuple(_folded(binary, codings, inputs)), codings, "probability")


def _with_differences(scores: Sequence[Score]) -> Iterator[Score]:
    """Return them, and the difference of each pair that has no trees: their classes meet where that is 0."""
    pairs = combinations((score for score in scores if not score.trees), 2)
    return chain(scores, (other.minus(one) for one, other in pairs))


@contextmanager
def _failures_as_untranslatable() -> Iterator[None]:
    try:
        # The libraries warn of the unknown values and far numbers that are tried on purpose.
        with catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    except Untranslatable:
        raise
    except TndpqError as problem:
        raise Untranslatable("{why}", why=problem.diagnostic.message) from problem
    except MalformedModel as problem:
        raise Untranslatable("its translation is not a sound model: {why}", why=problem) from problem
    except Exception as problem:  # Fitted parts are private to each library, and change between versions.
        template = "its parts are not as tndpq expects them ({why})"
        raise Untranslatable(template, why=reason(problem)) from problem


def _folded(
    parsed: ParsedEstimator, codings: Sequence[Coding], inputs: tuple[ModelInput, ...]
) -> Iterator[PlainModel]:
    """Yield a plain model for each of the estimator's scores."""
    model = partial(PlainModel, inputs, link=parsed.link.plain)
    if len(parsed.scores) <= 1 and parsed.link.gives == "probability":
        first, second, *_ = (value.spelling for value in named(parsed.classes))
        cutoff = Fraction(1, 2) if parsed.cutoff is None else decimal(min(max(parsed.cutoff, 0), 1))
        model = partial(model, classes=(first, second), cutoff=cutoff)
    if parsed.folds:
        members = (replace(own, classes=parsed.classes) for own in parsed.folds)
        folds = tuple(fold for own in members for fold in _folded(own, codings, inputs))
        if sum(len(tree) for fold in folds for tree in fold.trees) > limits.MODEL_NODES:
            raise too_large()
        yield model(folds=folds)
    elif any(score.hidden for score in parsed.scores):
        terms, network = folded_network(parsed, codings)
        yield model(terms=tuple(terms), network=network)
    else:
        parsed = with_bins_as_trees(parsed, codings)
        trees = [tree for score in parsed.scores for tree in score.trees]
        folder = TreeFolder(parsed.features, trees, codings, inputs)
        for score in parsed.scores:
            constant, terms, stumps = fold_weights(parsed.features, score.weights, codings)
            own = (*map(folder.fold, score.trees), *stumps)
            base = decimal(float(Fraction(score.base) + constant))
            yield model(own, tuple(terms), base, score.divisor, calibration=parsed.calibration)


def _renamed(model: Model, plain: PlainModel, names: Sequence[str]) -> Translation:
    """Return a plain model as its own translation, with these names for its inputs."""
    if len(names) != len(plain.inputs):
        raise Untranslatable("it takes another number of inputs")
    new = dict(zip(plain.named, names, strict=True))

    def renamed(plain: PlainModel) -> PlainModel:
        trees = (
            tuple(node if isinstance(node, Leaf) else replace(node, input=new[node.input]) for node in tree)
            for tree in plain.trees
        )
        inputs = tuple(replace(known, name=new[known.name]) for known in plain.inputs)
        terms = tuple(replace(term, input=new[term.input]) for term in plain.terms)
        return replace(
            plain, inputs=inputs, terms=terms, trees=tuple(trees), folds=(*map(renamed, plain.folds),)
        )

    plain = plain if list(names) == list(plain.named) else renamed(plain)
    return Translation(model, (plain,), plain_codings(plain), "probability" if plain.classes else "value")


def _in_points(plain: PlainModel, doubling: Fraction) -> PlainModel:
    """Return the regression whose value is this model's log odds, on a scale where so many double them."""
    if plain.link != "logistic" or plain.calibration or not plain.classes or plain.network:
        raise Untranslatable("its probability is not the logistic of a sum of trees and terms")
    factor = float(doubling) / _LOG_TWO

    def scaled(number: Fraction) -> Fraction:
        return decimal(float(number) * factor)

    def term(old: LinearTerm) -> LinearTerm:
        if isinstance(old, NumberTerm):
            return NumberTerm(old.input, scaled(old.coefficient), scaled(old.missing))
        table = {value: scaled(added) for value, added in old.table.items()}
        return CategoryTerm(old.input, table, scaled(old.other), scaled(old.missing))

    trees = (tuple(Leaf(scaled(n.value)) if isinstance(n, Leaf) else n for n in tree) for tree in plain.trees)
    return PlainModel(plain.inputs, (*trees,), (*map(term, plain.terms),), scaled(plain.base), plain.divisor)


def _side_by_side(plains: Sequence[PlainModel], selector: str) -> PlainModel:
    """Return one model whose further input picks a class's score. So no gap in it is none in any class."""
    first = plains[0]
    selector = unused(selector, first.named.__contains__)
    texts = tuple(map(str, range(len(plains))))

    def only_for(text: str, tree: PlainTree) -> PlainTree:
        moved = (n if isinstance(n, Leaf) else replace(n, left=n.left + 2, right=n.right + 2) for n in tree)
        return CategorySplit(selector, frozenset([text]), False, False, 2, 1), Leaf(Fraction(0)), *moved

    trees = (
        only_for(text, tree)
        for text, plain in zip(texts, plains, strict=True)
        for tree in (*plain.trees, (Leaf(plain.base),))
    )
    inputs = (*first.inputs, CategoryInput(selector, texts, other=False, missing=False))
    return PlainModel(inputs, tuple(trees), divisor=first.divisor)
