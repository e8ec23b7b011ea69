"""`twins`: the model's score, averaged over the groups, so that it no longer reads them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas
from scipy.special import logit

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.models.loading.model import Model
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.repairs.editing.editable import Editable, Group
from tndpq.repairs.editing.files import editable, saved
from tndpq.repairs.methods.method import (
    Method,
    Repair,
    favourable_side,
    favoured_by,
    not_by_cutoff,
    stated_cutoff,
)
from tndpq.repairs.samples import Classifier, Sample
from tndpq.tables.counts.arrays import Array
from tndpq.text import name_listing

_CHECKED_ROWS, _PROBED_ROWS = 500, 20


class Twins(Method):
    """Its path is one classifier, the `blind` one. `protected` are the features that it no longer reads."""

    def __init__(self, classifier: Classifier, fitting: Sample, out: Path | None) -> None:
        self._classifier, self._fitting, self._out = classifier, fitting, out
        self._model, few = cast(Model, classifier.model), spread_rows(fitting, _CHECKED_ROWS)
        self._original = editable(self._model, few.frame())
        features, cutoff = self._original.features(few.frame()), stated_cutoff(classifier)
        self._threshold = float(logit(cutoff))
        side = favourable_side(self._original.scores(self._original.design(features)) > self._threshold, few)
        if side is None or not 0 < cutoff < 1:
            raise not_by_cutoff()
        self._side = side
        groups = group_features(self._original, fitting)
        self.protected = list(groups[0][0])
        self.blind = self._original.averaged(groups, features.shape[1]) if self.protected else self._original

    def _turned(self, parts: Editable, design: Any) -> Array:
        return np.asarray(self._side * (parts.scores(design) - self._threshold))

    def _scores(self, parts: Editable, sample: Sample) -> Array:
        designs = (parts.design(parts.features(batch.frame())) for batch in sample.batches())
        return np.concatenate([self._turned(parts, design) for design in designs])

    def fitting_terms(self) -> tuple[Array, Array]:
        return np.zeros(len(self._fitting)), np.zeros((len(self._fitting), 0))

    def scorer(self, sample: Sample) -> Callable[[Array], Array]:
        scores = self._scores(self.blind, sample)
        return lambda _: scores

    def original_scores(self, sample: Sample) -> Array:
        return self._scores(self._original, sample)

    def built(self, step: Array) -> Repair:
        return self._saved(self.blind)

    def _saved(self, parts: Editable) -> Repair:
        file = saved(parts.estimator(), self._model, self._out)
        return Repair(
            file.content, file.model, favoured_by(file.model, self._classifier, self._side, Sample.frame)
        )


def spread_rows(sample: Sample, most: int) -> Sample:
    return sample.take(slice(None, None, -(-len(sample) // most)))


def group_features(parts: Editable, sample: Sample) -> list[Group]:
    """Return each group's share, and its value of every feature that changes with the protected inputs."""
    twins = cast(PreparedInputs, sample.prepared).twins
    names = [name for name in twins.roles.protected if twins.roles.reaches_model(name)]
    if not names:
        return [({}, 1.0)]
    codes = sample.codes()
    groups, members = np.unique(np.column_stack([codes[name] for name in names]), axis=0, return_inverse=True)
    if len(groups) > limits.AVERAGED_GROUPS:
        message = (
            f"{name_listing(names)} has more than the limit of {limits.AVERAGED_GROUPS:,} values to average"
        )
        raise TndpqError("limit", message, "fit the model again without it")
    few = spread_rows(sample, _PROBED_ROWS)
    probed = {name: np.tile(own, len(groups)) for name, own in few.codes().items()}
    probed |= {name: own.repeat(len(few)) for name, own in zip(names, groups.T, strict=True)}
    probed |= {name: twins.follows[name][probed[coder]] for name, coder in twins.roles.coded.items()}
    features = parts.features(twins.frame(twins.cells(probed))).reshape(len(groups), len(few), -1)
    moved = _differs(features, features[:1]).any(axis=(0, 1))
    for frame, other in _other_values(few, names):
        moved |= _differs(parts.features(frame), parts.features(other)).any(axis=0)
    if _differs(features, features[:, :1])[..., moved].any():
        message = f"the model mixes {name_listing(names)} with other inputs before its last step"
        raise TndpqError("model", message, "fit it again without that; or ask for --method cutoffs")
    shares, columns = (
        np.bincount(members.ravel(), sample.weights) / sample.weights.sum(),
        np.flatnonzero(moved),
    )
    return [
        (dict(zip(columns.tolist(), own[0, columns].tolist(), strict=True)), float(share))
        for own, share in zip(features, shares, strict=True)
    ]


def _other_values(few: Sample, names: Sequence[str]) -> Iterator[tuple[Any, Any]]:
    """Yield a row beside its twins in each category that the model knows, which no row may have."""
    prepared = cast(PreparedInputs, few.prepared)
    twins = prepared.twins
    for name in (name for name in names if name in twins.roles.inputs):
        known = [*prepared.vocabulary.by_input.get(name, ()), *twins.columns[name].items]
        cells = twins.cells({column: own[:1].repeat(len(known)) for column, own in few.codes().items()})
        yield twins.frame(cells), twins.frame(cells | {name: pandas.Series(known, cells[name].index)})


def _differs(one: Array, other: Array) -> Array:
    return np.asarray((one != other) & ~(np.isnan(one) & np.isnan(other)))
