"""A loaded model of any kind, and its reply to one call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal, Self

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.asking.query_limit import count_queries
from tndpq.models.loading.structure import is_a
from tndpq.text import counted

DOUBLE_NOISE, SINGLE_NOISE = Fraction(1, 10**9), Fraction(1, 10**6)
"""How far rounding may move an answer that was computed in each precision."""


@dataclass(frozen=True)
class Reply:
    """One call's output, with the `labels` that came beside it. `numbers` are never probabilities."""

    output: Any
    labels: Any = None
    classes: Any = None
    numbers: bool = False
    noise: Fraction | None = None
    """As measured, where that has been done."""

    def __getitem__(self, rows: Any) -> Self:
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, output=self.output[rows], labels=labels)


@dataclass(frozen=True)
class Model:
    """A model that can be asked about a frame, with what is known of its inputs and classes."""

    name: str
    kind: Literal[
        "skops", "onnx", "xgboost", "lightgbm", "catboost", "torch", "plain", "estimator", "function"
    ]
    predict: Callable[[Any, bool], Reply]
    """Takes a frame, and whether labels are wanted even if they take a call of their own."""
    names: tuple[str, ...] | None = None
    """Its own names for its inputs."""
    width: int | None = None
    """If it takes an array, how many columns, or 0 if any number will do."""
    fitted: Any = None
    """The estimator, function or plain model itself."""
    sha256: str | None = None
    dropped: frozenset[str] = frozenset()
    """The inputs that it is seen never to read."""
    encoded: frozenset[str] = frozenset()
    """The inputs that it is seen to look up among its `categories`."""
    categories: frozenset[object] = frozenset()
    listed: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The categories that a booster or a plain model keeps for each input."""
    category_lists: Sequence[Sequence[Any]] = ()
    """Those of each encoder in an ONNX graph, which does not say whose they are."""
    guessed: Sequence[tuple[int, int, Sequence[Any]]] = ()
    """The place of an input that is taken to have these categories, and of another that may instead."""
    unnamed_classes: int = 0
    """How many classes it has, if they are 0, 1, … only because it has not kept their names."""
    class_names: tuple[str, ...] = ()
    """The names that the user gave to such classes."""
    wants_labels: bool = True
    points: "tuple[Fraction, Model] | None" = None
    """If it gives another model's log odds in points: how many double the odds, and that model."""
    graph: Any = None
    """An ONNX file's contents."""
    remarks: Sequence[str] = ()
    """What a headline must say of how its output was read. It may grow as the model is asked."""

    @property
    def citation(self) -> str:
        """The comment that names it in a certificate, in the form that `check` reads."""
        pin = f", sha256 {self.sha256}" if self.sha256 else ""
        return f"Model: {self.name}{pin} ({self.kind})."

    def ask(self, frame: Any) -> Reply:
        """Return the reply for a frame of its inputs. Nothing is checked, and it may raise anything."""
        count_queries(len(frame))
        reply = self.predict(frame, self.wants_labels)
        if not self.class_names:
            return reply
        names = np.array(self.class_names, object)
        labels = None if reply.labels is None else names[np.asarray(reply.labels, int)]
        return replace(reply, labels=labels, classes=self.class_names)

    def with_categories(self, listed: Mapping[str, Sequence[Any]]) -> Self:
        """Return it with the categories among which it looks up each of these inputs."""
        categories = self.categories.union(*listed.values())
        return replace(self, listed=listed, encoded=self.encoded.union(listed), categories=categories)

    def with_class_names(self, values: Sequence[Value]) -> Self:
        """Return it with these names for its numbered classes. The numbers, in any order, confirm those."""
        if not values or not (count := self.unnamed_classes):
            return self
        if len(values) != count or not all(values):
            message = f"{self.name} has {count} classes, and is given {counted(len(values), 'name')}"
            raise TndpqError("usage", message, "list one for each, in the order of its classes")
        if set(values) == {Value(str(number)) for number in range(count)}:
            return replace(self, unnamed_classes=0)
        return replace(self, unnamed_classes=0, class_names=tuple(value.spelling for value in values))


def reason(problem: BaseException) -> str:
    """Return a library's exception as one short line."""
    return " ".join(f"{type(problem).__name__}: {problem}".split())[:300].removesuffix(":")


def not_fitted(advice: str = "call its `fit` first") -> TndpqError:
    return TndpqError("model", "the model is not fitted", advice)


def require_fitted(problem: Exception) -> None:
    """Raise the user's error if this is any library's complaint that a model is not fitted."""
    if is_a(problem, "NotFittedError"):
        raise not_fitted() from problem
