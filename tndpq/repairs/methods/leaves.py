"""`leaves`: new leaves or weights, which move a score by how like each group its other inputs are.

The most accurate rule that never reads the group adds to the score a multiple of the chance of each group,
given the inputs. A ridge regression on the model's own leaves or features estimates those chances.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from tndpq.errors import TndpqError
from tndpq.repairs.comparisons import Comparisons
from tndpq.repairs.editing.editable import CUTOFFS
from tndpq.repairs.editing.scikit import EditableForest
from tndpq.repairs.methods.method import Repair
from tndpq.repairs.methods.twins import Twins
from tndpq.repairs.samples import Classifier, Sample, chance_for
from tndpq.tables.counts.arrays import Array

_RIDGE_PER_TREE, _ITERATIONS = 3.0, 12
_FAR_WEIGHT = 0.05
"""A row far from the cutoff weighs this, beside one on it that weighs 1."""
_NOT_MONOTONE = "the new leaves need not keep the monotone constraints that the model was fitted with"


class Leaves(Twins):
    """It starts from the blind model. `_changes` has a column a contrast, and θ ends in a constant."""

    def __init__(
        self, classifier: Classifier, fitting: Sample, out: Path | None, compared: Comparisons
    ) -> None:
        super().__init__(classifier, fitting, out)
        blind = self.blind
        if isinstance(blind, EditableForest):
            message = "a forest's leaves are shares of its training rows, and cannot be refitted"
            raise TndpqError("model", message, f"{CUTOFFS}, and --method twins for a forest")
        self.notes = [_NOT_MONOTONE] if blind.constrained else []
        designs = [blind.design(blind.features(batch.frame())) for batch in fitting.batches()]
        design = sparse.vstack(designs, format="csr")
        self._fitting_scores = self._turned(blind, design)
        nearness = 4 * expit(self._fitting_scores) * expit(-self._fitting_scores) + _FAR_WEIGHT
        weights, targets = fitting.weights * nearness / nearness.mean(), _contrasts(compared)
        # Each half is scored by the fit to the other, so that the path meets fresh rows as it does these.
        half = chance_for("halves").random(len(fitting)) < 0.5
        self._fitting_basis, self._changes = (
            np.zeros(targets.shape),
            np.zeros((design.shape[1], targets.shape[1])),
        )
        self._means, ridge = np.zeros(targets.shape[1]), _RIDGE_PER_TREE * len(blind.trees)
        for own in (half, ~half) if 0 < half.sum() < len(half) else ():
            changes, means = _ridge(
                design[own], targets[own], weights[own], ridge, blind.reading(self.protected)
            )
            self._fitting_basis[~own] = design[~own] @ changes - means
            self._changes += changes / 2
            self._means += means / 2

    def fitting_terms(self) -> tuple[Array, Array]:
        return self._fitting_scores, _with_constant(self._fitting_basis)

    def scorer(self, sample: Sample) -> Callable[[Array], Array]:
        parts = []
        for batch in sample.batches():
            design = self.blind.design(self.blind.features(batch.frame()))
            parts.append((self._turned(self.blind, design), design @ self._changes - self._means))
        scores, basis = map(np.concatenate, zip(*parts, strict=True))
        return lambda step: scores + basis @ step[:-1] + step[-1]

    def built(self, step: Array) -> Repair:
        change, constant = self._changes @ step[:-1], step[-1] - self._means @ step[:-1]
        return self._saved(self.blind.shifted(self._side * change, self._side * float(constant)))


def _with_constant(basis: Array) -> Array:
    return np.column_stack([basis, np.ones(len(basis))])


def _contrasts(compared: Comparisons) -> Array:
    """Return, for each cell but the last of its stratum, its rows' marks less its share of that stratum's."""
    marks = compared.members.toarray()
    columns = [np.zeros((0, marks.shape[1]))]
    for stratum in np.unique(compared.strata):
        own = np.flatnonzero(compared.strata == stratum)
        shares = compared.sizes[own] / compared.sizes[own].sum()
        columns.append((marks[own] - shares[:, None] * marks[own].sum(axis=0))[:-1])
    return np.concatenate(columns).T


def _ridge(design: Any, targets: Array, weights: Array, ridge: float, excluded: Array) -> tuple[Array, Array]:
    """Return the coefficients for each target, and the mean that they predict, by conjugate gradients.

    The columns are centred without being made dense, and all the targets share each pass over the rows.
    """
    total = weights.sum()
    means = design.T @ weights / total
    squares = design.power(2).T @ weights
    spreads = np.maximum(squares - total * means**2, 0)
    penalties = np.where(ridge > 0, ridge, 10 * spreads / total)
    free = ~excluded & (spreads > 1e-10 * squares)
    inverse = np.divide(1, spreads + penalties, out=np.zeros(len(means)), where=free)[:, None]

    def back(residuals: Array) -> Array:
        weighted = weights[:, None] * residuals
        return np.asarray(design.T @ weighted - np.outer(means, weighted.sum(axis=0)))

    residual = back(targets)
    solution, direction = np.zeros(residual.shape), inverse * residual
    size = (residual * direction).sum(axis=0)
    for _ in range(_ITERATIONS):
        image = back(design @ direction - means @ direction) + penalties[:, None] * direction
        length = size / np.maximum((direction * image).sum(axis=0), 1e-300)
        solution += length * direction
        residual -= length * image
        size, before = (inverse * residual**2).sum(axis=0), size
        direction = inverse * residual + size / np.maximum(before, 1e-300) * direction
    return solution, means @ solution
