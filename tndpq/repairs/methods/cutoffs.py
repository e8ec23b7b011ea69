"""`cutoffs`: one for each group, on any score."""

from collections.abc import Callable, Sequence
from math import floor, log10
from pathlib import Path

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.values import Key
from tndpq.repairs.comparisons import require_few
from tndpq.repairs.methods.cutoff_files import cutoff_table, model_with_cutoffs
from tndpq.repairs.methods.method import Method, Repair, favourable_side, favoured_by, stated_cutoff
from tndpq.repairs.results import Cutoff
from tndpq.repairs.samples import Classifier, Sample
from tndpq.tables.counts.arrays import Array
from tndpq.text import key_order, name_words

_DIGITS = 5
_EDGE = 1e-6
_NOT_A_CUTOFF = "the recorded decisions are no cutoff on {score}, so the path starts from the nearest that is"


class Cutoffs(Method):
    """θ has each group's move towards the favourable decision. A group with no fitting row does not move."""

    def __init__(self, classifier: Classifier, fitting: Sample, proving: Sample, out: Path | None) -> None:
        self._classifier, self._fitting, self._proving, self._out = classifier, fitting, proving, out
        self._keys: list[Key] = sorted({*fitting.groups[0], *proving.groups[0]}, key=key_order)
        require_few(len(self._keys))
        scores, self._cutoff = self._numbers(fitting), stated_cutoff(classifier)
        self._as_table = classifier.model is None or (out is not None and out.suffix.lower() == ".csv")
        self._as_table |= out is None
        side = favourable_side(scores > self._cutoff, fitting) if classifier.model else None
        if side is None:
            side, self._cutoff = _nearest_cutoff(scores, fitting)
            if favourable_side(scores > self._cutoff, fitting) is None:
                self.notes = [_NOT_A_CUTOFF.format(score=name_words(str(classifier.score)))]
        self._side, self._decimals = side, _DIGITS - 1 - floor(log10(float(scores.std()) or 1))
        # Rows that lie on the cutoff keep their decisions, which rounding in a saved model would not settle.
        if (tied := scores == self._cutoff).any():
            self._cutoff += side * (-1 if fitting.favoured[tied].mean() > 0.5 else 1) * 10.0**-self._decimals
        if not self._as_table:  # A model that cannot hold them is refused before the search.
            self.built(np.zeros(len(self._keys)))

    def _numbers(self, sample: Sample) -> Array:
        numbers = sample.column(str(self._classifier.score)).floats()
        if not np.isfinite(numbers).all():
            message = f"`{self._classifier.score}` has a cell that is not a number"
            raise TndpqError("data", message, "list what stands for an empty cell under `missing`")
        return numbers

    def _places(self, sample: Sample) -> Array:
        keys, groups = sample.groups
        return np.array([self._keys.index(key) for key in keys])[groups]

    def _cutoffs(self, step: Array) -> Array:
        cutoffs = np.array(
            [round(own, self._decimals) for own in (self._cutoff - self._side * step).tolist()]
        )
        return cutoffs if self._as_table else cutoffs.clip(_EDGE, 1 - _EDGE)

    def fitting_terms(self) -> tuple[Array, Array]:
        return self.original_scores(self._fitting), np.eye(len(self._keys))[self._places(self._fitting)]

    def scorer(self, sample: Sample) -> Callable[[Array], Array]:
        scores, places = self._numbers(sample), self._places(sample)
        return lambda step: self._side * (scores - self._cutoffs(step)[places])

    def original_scores(self, sample: Sample) -> Array:
        return self._side * (self._numbers(sample) - self._cutoff)

    def built(self, step: Array) -> Repair:
        protected, numbers = self._proving.study.request.protected, self._cutoffs(step).tolist()
        cutoffs: Sequence[Cutoff] = [
            Cutoff(dict(zip(protected, map(str, key), strict=True)), ">=" if self._side > 0 else "<=", number)
            for key, number in zip(self._keys, numbers, strict=True)
        ]
        if self._as_table:
            table = cutoff_table(protected, self._keys, cutoffs)
            return Repair(table, None, lambda sample: self.scorer(sample)(step) >= 0, cutoffs)
        by_group = dict(zip(self._keys, numbers, strict=True))
        file, added, frame = model_with_cutoffs(
            self._classifier, by_group, [self._fitting, self._proving], self._out
        )
        favours = favoured_by(file.model, self._classifier, self._side, frame)
        return Repair(file.content, file.model, favours, cutoffs, added)


def _nearest_cutoff(scores: Array, sample: Sample) -> tuple[int, float]:
    """Return the favourable side and the cutoff that agree most with the recorded decisions."""
    distinct, places = np.unique(scores, return_inverse=True)
    if len(distinct) < 2:
        raise TndpqError("data", "the score has one value in the rows to fit on", "name another with `score`")
    leaning = np.bincount(places, sample.weights * np.where(sample.favoured, 1, -1))
    gains = leaning.sum() - 2 * np.cumsum(leaning)[:-1]
    best = int(np.abs(gains).argmax())
    return 1 if gains[best] >= 0 else -1, float(distinct[best] + distinct[best + 1]) / 2
