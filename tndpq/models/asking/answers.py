"""What a model is, and its raw replies as exact answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.preparation.cells import distinct, named

WHOLE = 10**12
"""Probabilities are recorded as so many parts."""
DOUBLE_NOISE, SINGLE_NOISE = Fraction(1, 10**9), Fraction(1, 10**6)
_ROUNDING = 1e-4
"""How far from 1 a row of probabilities may sum."""
ONE_ANSWER = "return one label, number or probability for each row, or one probability for each class"


@dataclass(frozen=True)
class Reply:
    """One call's output, with the `labels` that came beside it. `numbers` are never probabilities."""

    output: Any
    labels: Any = None
    classes: Any = None
    numbers: bool = False
    noise: Fraction | None = None
    """As measured, where that has been done."""


@dataclass(frozen=True)
class Model:
    """`names` are its own for its inputs. One that takes an array has a `width`, 0 if any will do.

    As far as can be seen into it, it never reads the `dropped` inputs, and looks up the `encoded` ones
    among its `categories`.
    """

    name: str
    kind: Literal["skops", "onnx", "xgboost", "lightgbm", "plain", "estimator", "function"]
    ask: Callable[[Any], Reply]
    names: tuple[str, ...] | None = None
    width: int | None = None
    dropped: frozenset[str] = frozenset()
    encoded: frozenset[str] = frozenset()
    categories: frozenset[object] = frozenset()
    sha256: str | None = None
    fitted: Any = None
    """The estimator or function itself."""
    guessed: Sequence[tuple[int, int, Sequence[Any]]] = ()
    """The place of an input that is taken to have these categories, and of another that may instead."""
    ask_probabilities: Callable[[Any], Reply] | None = None
    """As `ask`, but without the labels, if those take a call of their own."""
    listed: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The categories that a booster or a plain model keeps for each input, by its own names."""
    category_lists: Sequence[Sequence[Any]] = ()
    """Those of each encoder in an ONNX graph, which does not say whose they are."""
    unnamed_classes: int = 0
    """How many classes it has, if they are 0, 1, … only because it has not kept their names."""
    class_names: tuple[str, ...] = ()
    """The names that the user gave to such classes."""


@dataclass(frozen=True)
class Answers:
    """By individual, then by protected group.

    `scores` has a third axis: the parts of `WHOLE` for each class, or one number, or one label's code.
    `labels` are codes into `label_values`; they are the model's own, or else its likeliest class.
    """

    kind: Literal["probabilities", "labels", "numbers"]
    scores: Any
    noise: Fraction
    classes: Sequence[Value] = ()
    labels: Any = None
    label_values: Sequence[Value] = ()
    own_labels: bool = False


def reason(problem: BaseException) -> str:
    return " ".join(f"{type(problem).__name__}: {problem}".split())[:300].removesuffix(":")


def noise_of(output: Any) -> Fraction:
    """Probabilities that fit single precision were probably computed in it, whatever their type now."""
    if output.dtype.kind != "f":
        return Fraction(0)
    narrow = output.itemsize < 8 or (_in_unit(output) and (output.astype(np.float32) == output).all())
    return SINGLE_NOISE if narrow else DOUBLE_NOISE


def _in_unit(output: Any) -> bool:
    return bool((output >= -float(SINGLE_NOISE)).all() and (output <= 1 + float(SINGLE_NOISE)).all())


def are_probabilities(reply: Reply) -> bool:
    output = reply.output
    if reply.numbers or output.dtype.kind not in "fiub" or not _in_unit(output):
        return False
    if output.ndim == 2:
        return bool((abs(output.sum(axis=1, dtype=float) - 1) <= _ROUNDING).all())
    return reply.labels is not None or not _whole(output)


def fit_as_probabilities(output: Any) -> Any:
    """Which rows could be probabilities."""
    rows, slack = output.reshape(len(output), -1).astype(float), float(SINGLE_NOISE)
    within = ((rows >= -slack) & (rows <= 1 + slack)).all(axis=1)
    return within if output.ndim == 1 else within & (abs(rows.sum(axis=1) - 1) <= _ROUNDING)


def _whole(output: Any) -> bool:
    return output.dtype.kind != "f" or bool((output == output.round()).all())


def exact_answers(reply: Reply, individuals: int) -> Answers:
    """`reply` holds arrays, with each individual's rows next to each other."""
    if are_probabilities(reply):
        return _probabilities(reply, individuals)
    output = reply.output if reply.labels is None else reply.labels
    if output.ndim > 1:
        message = f"the model returns {output.shape[1]} values for a row, and they are not probabilities"
        raise TndpqError("model", message, ONE_ANSWER)
    if output.dtype.kind == "f" and (reply.numbers or not _whole(output)):
        noise = Fraction(0) if _whole(output) else reply.noise or noise_of(output)
        return Answers("numbers", _settled(output.reshape(individuals, -1), float(noise))[..., None], noise)
    codes, values = _coded(output, individuals)
    return Answers("labels", codes[..., None], Fraction(0), (), codes, values, True)


def _coded(labels: Any, individuals: int) -> tuple[Any, list[Value]]:
    codes, firsts = distinct(labels)
    return codes.reshape(individuals, -1), named(labels[firsts].tolist())


def classes_of(reply: Reply, width: int) -> list[Value]:
    """The model's own, if it names as many as it gives probabilities. Otherwise they are numbered."""
    fitting = reply.classes is not None and len(reply.classes) == width
    return named(np.asarray(reply.classes).tolist() if fitting else list(range(width)))


def _probabilities(reply: Reply, individuals: int) -> Answers:
    shares = np.maximum(reply.output.astype(float), 0)  # Only noise lies below.
    shares = np.column_stack([abs(1 - shares), shares]) if shares.ndim == 1 else shares
    parts = np.rint(shares / shares.sum(axis=1, keepdims=True) * WHOLE).astype(np.int64)
    likeliest = parts.argmax(axis=1)
    parts[np.arange(len(parts)), likeliest] += WHOLE - parts.sum(axis=1)
    width = parts.shape[1]
    classes = classes_of(reply, width)
    own = reply.labels is not None
    labels = _coded(reply.labels, individuals) if own else (likeliest.reshape(individuals, -1), classes)
    scores = parts.reshape(individuals, -1, width)
    return Answers("probabilities", scores, reply.noise or noise_of(reply.output), classes, *labels, own)


def reach(numbers: Any, noise: float) -> Any:
    """How far noise may move each number: in proportion to it, or near 0 to the typical one, up to 1."""
    sizes = abs(numbers.astype(float))
    return noise * np.maximum(sizes, min(np.median(sizes), 1))


def _settled(numbers: Any, noise: float) -> Any:
    """Each individual's numbers, with those just above one of them made equal to it. Runs never chain."""
    order = numbers.argsort(axis=1)
    rising = np.take_along_axis(numbers, order, axis=1)
    slack = reach(rising, noise)
    for place in range(1, rising.shape[1]):
        near = rising[:, place].astype(float) - rising[:, place - 1] <= slack[:, place]
        rising[near, place] = rising[near, place - 1]
    return np.take_along_axis(rising, order.argsort(axis=1), axis=1)


def labels_follow(answers: Answers) -> bool:
    """Whether the probabilities settle the label: by one threshold, or by the likeliest class."""
    labels, scores = answers.labels.ravel(), answers.scores.reshape(answers.labels.size, -1)
    if scores.shape[1] == len(answers.label_values) == 2:
        one, other = scores[labels == 0, 1], scores[labels == 1, 1]
        return bool(one.max() < other.min() or other.max() < one.min())
    likeliest = scores.argmax(axis=1)
    return len(np.unique(likeliest * len(answers.label_values) + labels)) == len(np.unique(likeliest))
