"""A model's raw replies as exact answers.

Probabilities are those of `predict_proba`, rows that sum to 1, or one fraction from 0 to 1. They are recorded
to 12 decimals, so that rounding cannot become a finding. Whole numbers are labels, and must be equal.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, Self

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.loading.model import DOUBLE_NOISE, SINGLE_NOISE, Reply
from tndpq.models.preparation.cells import distinct, named

WHOLE = 10**12
"""Probabilities are recorded as so many parts."""
_ROUNDING = 1e-4
"""How far from 1 a row of probabilities may sum."""
ONE_ANSWER = "return one label, number or probability for each row, or one probability for each class"


@dataclass(frozen=True)
class Answers:
    """Arrays by stratum and then by protected group, or else by row.

    `scores` has a last axis: the parts of `WHOLE` for each class, or one number, or one label's code.
    `labels` are codes into `label_values`; they are the model's own, or else its likeliest class.
    """

    reply: Reply
    kind: Literal["probabilities", "labels", "numbers"]
    scores: Any
    noise: Fraction
    classes: Sequence[Value] = ()
    labels: Any = None
    label_values: Sequence[Value] = ()
    own_labels: bool = False

    def mapped(self, change: Callable[[Any], Any]) -> Self:
        """Return these answers with the same change made to both arrays."""
        labels = None if self.labels is None else change(self.labels)
        return replace(self, scores=change(self.scores), labels=labels)


def noise_of(output: Any) -> Fraction:
    """Return the usual noise. Probabilities that fit single precision were probably computed in it."""
    if output.dtype.kind != "f":
        return Fraction(0)
    single = output.itemsize < 8 or (_in_unit(output).all() and (output.astype(np.float32) == output).all())
    return SINGLE_NOISE if single else DOUBLE_NOISE


def _in_unit(output: Any) -> Any:
    return (output >= -float(SINGLE_NOISE)) & (output <= 1 + float(SINGLE_NOISE))


def probability_rows(output: Any) -> Any:
    """Return which rows could be probabilities."""
    if output.dtype.kind not in "fiub":
        return np.zeros(len(output), bool)
    if output.ndim == 1:
        return _in_unit(output)
    return _in_unit(output).all(axis=1) & (abs(output.sum(axis=1, dtype=float) - 1) <= _ROUNDING)


def are_probabilities(reply: Reply) -> bool:
    if reply.numbers or not probability_rows(reply.output).all():
        return False
    return reply.output.ndim == 2 or reply.labels is not None or not _whole(reply.output)


def _whole(output: Any) -> bool:
    return output.dtype.kind != "f" or bool((output == output.round()).all())


def exact_answers(reply: Reply, strata: int) -> Answers:
    """Return a checked reply, which has each stratum's rows next to each other, as answers."""
    if are_probabilities(reply):
        return _probabilities(reply, strata)
    output = reply.output if reply.labels is None else reply.labels
    if output.ndim > 1:
        message = f"the model returns {output.shape[1]} values for a row, and they are not probabilities"
        raise TndpqError("model", message, f"{ONE_ANSWER}; if they are logits, end the model in a softmax")
    if output.dtype.kind == "f" and (reply.numbers or not _whole(output)):
        noise = Fraction(0) if _whole(output) else reply.noise or noise_of(output)
        return Answers(reply, "numbers", _snapped(output.reshape(strata, -1), float(noise))[..., None], noise)
    codes, values = _coded(output, strata)
    return Answers(reply, "labels", codes[..., None], Fraction(0), (), codes, values, True)


def _coded(labels: Any, strata: int) -> tuple[Any, list[Value]]:
    codes, firsts = distinct(labels)
    return codes.reshape(strata, -1), named(labels[firsts].tolist())


def classes_of(reply: Reply, width: int) -> list[Value]:
    """Return the model's classes, if it names as many as it gives probabilities, and else numbers."""
    fitting = reply.classes is not None and len(reply.classes) == width
    return named(np.asarray(reply.classes).tolist() if fitting else list(range(width)))


def _probabilities(reply: Reply, strata: int) -> Answers:
    shares = np.maximum(reply.output, 0, dtype=float)  # Only noise lies below.
    shares = np.column_stack([abs(1 - shares), shares]) if shares.ndim == 1 else shares
    shares /= shares.sum(axis=1, keepdims=True)
    shares *= WHOLE
    parts = np.rint(shares, out=shares).astype(np.int64)
    likeliest = parts.argmax(axis=1)
    parts[np.arange(len(parts)), likeliest] += WHOLE - parts.sum(axis=1)
    width = parts.shape[1]
    classes = classes_of(reply, width)
    own = reply.labels is not None
    labels = _coded(reply.labels, strata) if own else (likeliest.reshape(strata, -1), classes)
    scores = parts.reshape(strata, -1, width)
    return Answers(
        reply, "probabilities", scores, reply.noise or noise_of(reply.output), classes, *labels, own
    )


def noise_margin(numbers: Any, noise: float) -> Any:
    """Return how far noise may move each number: in proportion to it, or near 0 to the median, up to 1."""
    sizes = abs(numbers.astype(float))
    return noise * np.maximum(sizes, min(np.median(sizes), 1))


def _snapped(numbers: Any, noise: float) -> Any:
    """Return each stratum's numbers, with those just above one made equal to it. Runs never chain."""
    order = numbers.argsort(axis=1)
    rising = np.take_along_axis(numbers, order, axis=1)
    slack = noise_margin(rising, noise)
    for place in range(1, rising.shape[1]):
        near = rising[:, place].astype(float) - rising[:, place - 1] <= slack[:, place]
        rising[near, place] = rising[near, place - 1]
    return np.take_along_axis(rising, order.argsort(axis=1), axis=1)


def labels_follow(answers: Answers) -> bool:
    """Return whether the probabilities settle the label: by one threshold, or by the likeliest class."""
    labels, scores = answers.labels.ravel(), answers.scores.reshape(answers.labels.size, -1)
    if scores.shape[1] == len(answers.label_values) == 2:
        one, other = scores[labels == 0, 1], scores[labels == 1, 1]
        return bool(one.max() < other.min() or other.max() < one.min())
    likeliest = scores.argmax(axis=1)
    return len(np.unique(likeliest * len(answers.label_values) + labels)) == len(np.unique(likeliest))
