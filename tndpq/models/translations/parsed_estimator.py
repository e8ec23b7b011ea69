"""What a reader makes of the last estimator: trees and weights over lanes, and what becomes of their sum."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from scipy.special import expit, softmax

from tndpq.models.translations.transforms import FeatureTransform


@dataclass(frozen=True)
class FeatureTree:
    """Lists by node, the root first. A leaf has -1 on its `left`.

    A row goes left if its lane is at most the threshold or, at a node that has one of the `sets`, in that.
    """

    left: Sequence[int]
    right: Sequence[int]
    lane: Sequence[int]
    threshold: Sequence[float]
    missing_left: Sequence[bool]
    value: Sequence[float]
    sets: Mapping[int, frozenset[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class FeatureSum:
    """One score. `weights` has one for each lane, if it has any."""

    base: float = 0.0
    trees: Sequence[FeatureTree] = ()
    weights: Sequence[float] = ()
    divisor: int = 1


@dataclass(frozen=True)
class OutputLink:
    """`answer` takes a column for each score to the library's output, unless that is only a label.

    `gives` is what the plain model's output is, through its `link`.
    """

    gives: Literal["probability", "value", "score"]
    link: Literal["identity", "logistic"]
    answer: Callable[[Any], Any] | None


def both_classes(second: Any) -> Any:
    return np.hstack([1 - second, second]) if second.shape[1] == 1 else second


VALUE = OutputLink("value", "identity", lambda scores: scores)
SHARE = OutputLink("value", "logistic", expit)
EXPONENTIAL = OutputLink("score", "identity", np.exp)
VOTES = OutputLink("probability", "identity", both_classes)
LOGISTIC = OutputLink("probability", "logistic", lambda scores: both_classes(expit(scores)))
SOFTMAX = OutputLink("score", "identity", lambda scores: softmax(scores, axis=1))
MARGIN = OutputLink("score", "identity", None)


@dataclass(frozen=True)
class ParsedEstimator:
    """`margin` times the scores is the model's `decision_function`. `single` is the precision of its sums."""

    lanes: Sequence[FeatureTransform]
    sums: Sequence[FeatureSum]
    ending: OutputLink
    classes: Sequence[Any] = ()
    margin: float | None = None
    single: bool = False
    refuses_nan: bool = False
