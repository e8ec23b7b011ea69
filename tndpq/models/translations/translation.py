"""`translate`: read a model, fold it onto its raw inputs, and compare the result with the model itself."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, TypeVar

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.model.plain import Entry, MalformedModel, ModelInput, PlainModel, Point
from tndpq.models.asking.answers import Model, reason
from tndpq.models.loading.load import load_model
from tndpq.models.preparation.cells import named
from tndpq.models.translations.coding import Coding, decimal, frame_of
from tndpq.models.translations.comparing import AnswerCheck, accepted, headings, quietly
from tndpq.models.translations.folding.terms import fold_weights
from tndpq.models.translations.folding.trees import TreeFolder
from tndpq.models.translations.parsed_estimator import ParsedEstimator
from tndpq.models.translations.probes import probes
from tndpq.models.translations.readers.models import read
from tndpq.models.translations.scoring import Scorer
from tndpq.models.translations.transforms import Untranslatable

T = TypeVar("T")


@dataclass(frozen=True)
class Opaque:
    """`reason` completes "The model is opaque because …"."""

    reason: str


@dataclass(frozen=True)
class Translation:
    """`plains` has one plain model for a regression or two classes, and else one for each of `classes`.

    `gives` says what their output is. A `probability` or a `value` is the model's own answer, within
    `noise`. A `score` only settles the answer (a margin, a softmax's input, a logarithm): twins with equal
    scores get equal answers, but a gap in scores is no gap in answers. With more than two classes, or
    scores, the plain models name no classes.

    A frame has the model's inputs as its columns, in the model's order, as `Model.ask` takes them.
    """

    plains: tuple[PlainModel, ...]
    classes: tuple[str, ...]
    gives: Literal["probability", "value", "score"]
    noise: Fraction
    _comparer: AnswerCheck = field(repr=False, compare=False)

    @property
    def plain(self) -> PlainModel:
        """The one plain model, where there are not more than two classes."""
        (only,) = self.plains
        return only

    @property
    def partial(self) -> frozenset[str]:
        """The inputs whose listed values are only those that some split names."""
        return frozenset(each.name for each in self._comparer.codings if each.partial)

    def entry(self, name: str, cell: Any) -> Entry:
        """A cell as the plain model writes it. One that the model does not know is never a listed value."""
        return self._comparer.codings[self._comparer.scorers[0].places[name]].entry(cell)

    def points(self, frame: Any) -> list[Point]:
        inputs = self._comparer.codings
        columns = (map(each.entry, frame.iloc[:, place].tolist()) for place, each in enumerate(inputs))
        return [dict(zip(self.plains[0].named, row, strict=True)) for row in zip(*columns, strict=True)]

    def frame(self, points: Sequence[Point]) -> Any:
        """Rows that the model can be asked about. An input that a point leaves out gets its first value."""
        inputs = self._comparer.codings
        return frame_of(inputs, self._marks(points), headings(self._comparer.model, inputs))

    def scores(self, frame: Any) -> Any:
        """By row and plain model, before the link, in floating point."""
        marks = self._frame_marks(frame)
        return np.column_stack([scorer.scores(marks)[0] for scorer in self._comparer.scorers])

    def compare(self, rows: Any = None, witnesses: Sequence[Point] = ()) -> Opaque | None:
        """None if the model gives the translation's answers on this frame and at these points."""
        return _or_opaque(lambda: self._compare(rows, witnesses))

    def _compare(self, rows: Any, witnesses: Sequence[Point]) -> None:
        comparer = self._comparer
        if rows is not None and len(rows):
            frame = rows.set_axis(headings(comparer.model, comparer.codings), axis=1)
            comparer.on_frame(frame, self._frame_marks(frame))
        if not witnesses:
            return
        marks = self._marks(witnesses)
        comparer.on_marks(marks)
        # The kernel reads a witness exactly, and the library reads the nearest floats.
        for scorer in comparer.scorers:
            for point, near, score, size in zip(
                witnesses, self.points(self.frame(witnesses)), *scorer.scores(marks), strict=True
            ):
                if abs(float(scorer.plain.score({**near, **point})) - score) > 1e-9 * size:
                    raise Untranslatable(
                        "a pair found in its translation lies between the numbers that it takes"
                    )

    def _marks(self, points: Sequence[Point]) -> Any:
        inputs = self._comparer.codings
        rows = [[each.mark(p[each.name]) if each.name in p else 0 for each in inputs] for p in points]
        return np.array(rows, float).reshape(len(points), len(inputs))

    def _frame_marks(self, frame: Any) -> Any:
        inputs = self._comparer.codings
        return np.column_stack([each.marks(frame.iloc[:, place]) for place, each in enumerate(inputs)])


def translate(model: Any, names: Sequence[str] | None = None, rows: Any = None) -> Translation | Opaque:
    """`model` is a `Model`, or what `load_model` takes.

    `names` are for its inputs, in its order. Without them they are its own, or else x0, x1, and so on.
    The frame `rows` is only compared on: the plain models depend on the model and the names alone.
    """
    loaded = model if isinstance(model, Model) else load_model(model)
    found = _or_opaque(lambda: _translation(loaded, names))
    return found if isinstance(found, Opaque) else found.compare(rows) or found


def _or_opaque(work: Callable[[], T]) -> T | Opaque:
    try:
        with quietly():
            return work()
    except Untranslatable as problem:
        return Opaque(str(problem))
    except TndpqError as problem:
        return Opaque(problem.diagnostic.message)
    except MalformedModel as problem:
        return Opaque(f"its translation is not a sound model: {problem}")
    except Exception as problem:  # Fitted parts are private to each library, and change between versions.
        return Opaque(f"its parts are not as tndpq expects them ({reason(problem)})")


def _translation(model: Model, names: Sequence[str] | None) -> Translation:
    anatomy, inputs = read(model, names)
    classes = tuple(value.spelling for value in named(anatomy.classes))
    plains = tuple(_plains(anatomy, inputs, accepted(model, anatomy, inputs), classes))
    scorers = [Scorer(plain, inputs) for plain in plains]
    comparer = AnswerCheck(model, anatomy, scorers)
    comparer.on_marks(probes(scorers))
    return Translation(plains, classes, anatomy.ending.gives, comparer.noise, comparer)


def _plains(
    anatomy: ParsedEstimator,
    inputs: Sequence[Coding],
    domain: tuple[ModelInput, ...],
    classes: tuple[str, ...],
) -> Iterator[PlainModel]:
    folder = TreeFolder(anatomy.lanes, [tree for each in anatomy.sums for tree in each.trees], inputs, domain)
    two = len(anatomy.sums) == 1 and anatomy.ending.gives == "probability"
    for each in anatomy.sums:
        constant, terms, stumps = fold_weights(anatomy.lanes, each.weights, inputs)
        yield PlainModel(
            domain,
            (*map(folder.fold, each.trees), *stumps),
            tuple(terms),
            decimal(float(Fraction(each.base) + constant)),
            each.divisor,
            anatomy.ending.link,
            (classes[0], classes[1]) if two else None,
        )
