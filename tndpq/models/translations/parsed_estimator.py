"""What a reader makes of the last estimator: trees and weights over features, and the link of their sum."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from scipy.special import expit, softmax

from tndpq.kernel.model.plain import Calibration
from tndpq.models.loading.trees import Tree
from tndpq.models.translations.transforms import Feature


@dataclass(frozen=True, eq=False)
class Dense:
    """A network's layer: weights by unit and input, and a bias for each unit."""

    weights: Any
    biases: Any

    def after(self, earlier: "Dense | None") -> "Dense":
        """Return the one layer that does what the earlier one and then this do."""
        if earlier is None:
            return self
        return Dense(self.weights @ earlier.weights, self.weights @ earlier.biases + self.biases)


@dataclass(frozen=True)
class Score:
    """The base, the trees and a weight for each feature (if it has any), added up and divided.

    With `hidden` layers, each followed by a ReLU, the weights are for the units of the last.
    """

    base: float = 0.0
    trees: Sequence[Tree] = ()
    weights: Sequence[float] = ()
    divisor: int = 1
    hidden: tuple[Dense, ...] = ()

    def scaled(self, factor: float, shift: float = 0.0) -> Self:
        """Return the score that is this one times the factor, plus the shift."""
        return replace(
            self,
            base=self.base * factor + shift * self.divisor,
            trees=[tree.scaled(factor) for tree in self.trees],
            weights=[weight * factor for weight in self.weights],
        )

    def minus(self, other: "Score") -> Self:
        """Return this score less another, which has the same divisor and hidden layers."""
        return replace(
            self,
            base=self.base - other.base,
            trees=[*self.trees, *(tree.scaled(-1.0) for tree in other.trees)],
            weights=[own - theirs for own, theirs in zip(self.weights, other.weights, strict=True)],
        )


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
SECOND = Link("probability", "logistic", expit)
"""The probability of the second class alone."""
ONE_VS_REST = Link("score", "identity", expit)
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
    unchecked_margin: float | None = None
    """A `margin` that only a wrapper uses, so that the wrapper's answers are what is compared."""
    dropped: Sequence[Feature] = ()
    """Features that reach no score. They still say what their inputs must hold."""
    calibration: Calibration | None = None
    cutoff: float | None = None
    """If it is not the usual one: the probability above which the label is the second class, or the score."""
    folds: Sequence["ParsedEstimator"] = ()
    """The models whose probabilities it averages. It then has all their features, and no score."""

    @property
    def members(self) -> "list[ParsedEstimator]":
        """The models that have its scores: its folds, or else itself."""
        return [member for fold in self.folds for member in fold.members] or [self]
