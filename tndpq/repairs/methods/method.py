"""What the search needs of a method, and how a saved model's decisions are read."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.model.plain import PlainModel
from tndpq.models.asking.queries import ask
from tndpq.models.loading.model import Model
from tndpq.repairs.results import Cutoff
from tndpq.repairs.samples import Classifier, Sample
from tndpq.tables.counts.arrays import Array, Mask

_ABOVE = {">": operator.gt, ">=": operator.ge, "<": operator.ge, "<=": operator.gt}
"""For each comparison of a score, the test that puts a row on its higher side."""


@dataclass(frozen=True)
class Repair:
    """One step, built: its file's `content`, the `model` loaded from that, and whom it `favours`."""

    content: bytes | None
    model: Model | None
    favours: Callable[[Sample], Mask]
    cutoffs: Sequence[Cutoff] = ()
    added: Sequence[str] = ()
    """The inputs that it takes beyond the original's."""


class Method(ABC):
    """Every score here is turned so that the decision is favourable from 0 up."""

    notes: Sequence[str] = ()

    @abstractmethod
    def fitting_terms(self) -> tuple[Array, Array]:
        """Return the fitting rows' scores, and the basis of the changes to them."""

    @abstractmethod
    def scorer(self, sample: Sample) -> Callable[[Array], Array]:
        """Return what gives these rows' scores at a step."""

    @abstractmethod
    def original_scores(self, sample: Sample) -> Array: ...

    @abstractmethod
    def built(self, step: Array) -> Repair: ...


def stated_cutoff(classifier: Classifier) -> float:
    """Return the score at which the decision changes: a `let`'s, a plain model's own, or else a half."""
    if classifier.rule:
        return float(classifier.rule.value.number or 0)
    fitted = classifier.model and classifier.model.fitted
    return float(fitted.cutoff) if isinstance(fitted, PlainModel) else 0.5


def favourable_side(above: Mask, sample: Sample) -> int | None:
    """Return 1 if the rows `above` a cutoff are favoured, or -1 if the others are, but for a few ties."""
    agreement = float(np.mean(above == sample.favoured))
    return 1 if agreement > 0.995 else -1 if agreement < 0.005 else None


def favoured_by(
    model: Model, classifier: Classifier, side: int, frame: Callable[[Sample], Any]
) -> Callable[[Sample], Mask]:
    """Return what asks the model's own library whom it favours."""

    def above(batch: Sample) -> Any:
        reply = ask(model, frame(batch))
        if classifier.rule:
            return _ABOVE[classifier.rule.operator](
                reply.output[:, 1].astype(float), stated_cutoff(classifier)
            )
        if reply.labels is None:
            return reply.output == model.fitted.classes_[1]
        return reply.labels == reply.classes[1]

    return lambda sample: np.concatenate([above(batch) for batch in sample.batches()]) == (side > 0)


def not_by_cutoff() -> TndpqError:
    advice = (
        'define the target by one comparison of the model\'s probability: let = "approved = score >= 0.6"'
    )
    return TndpqError("model", "the decisions do not come from one cutoff on the model's score", advice)
