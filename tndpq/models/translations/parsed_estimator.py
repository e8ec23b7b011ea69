"""What a reader makes of the last estimator: trees and weights over features, and the link of their sum."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit, softmax

from tndpq.models.loading.trees import Tree
from tndpq.models.translations.transforms import Feature


@dataclass(frozen=True)
class Score:
    """The base, the trees and a weight for each feature (if it has any), added up and divided."""

    base: float = 0.0
    trees: Sequence[Tree] = ()
    weights: Sequence[float] = ()
    divisor: int = 1


@dataclass(frozen=True)
class Link:
    """From scores to answers. `gives` is what a plain model's output is, through the link `plain`."""

    gives: Literal["probability", "value", "score"]
    plain: Literal["identity", "logistic"]
    answer: Callable[[Any], Any] | None
    """Takes a column for each score to the library's output. None if that is only a label."""


def both_classes(second: Any) -> Any:
    return np.hstack([1 - second, second]) if second.shape[1] == 1 else second


VALUE = Link("value", "identity", lambda scores: scores)
SHARE = Link("value", "logistic", expit)
EXPONENTIAL = Link("score", "identity", np.exp)
VOTES = Link("probability", "identity", both_classes)
LOGISTIC = Link("probability", "logistic", lambda scores: both_classes(expit(scores)))
SOFTMAX = Link("score", "identity", lambda scores: softmax(scores, axis=1))
MARGIN = Link("score", "identity", None)


@dataclass(frozen=True)
class ParsedEstimator:
    features: Sequence[Feature]
    scores: Sequence[Score]
    link: Link
    classes: Sequence[Any] = ()
    margin: float | None = None
    """This times the scores is the model's `decision_function`."""
    single: bool = False
    """Whether it adds in single precision."""
    refuses_nan: bool = False
