"""What a repair costs, on the proving rows. These figures describe, and are no theorems."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from tndpq.auditing.labels import labelled
from tndpq.kernel.judgments import ByRatio
from tndpq.repairs.comparisons import Claim, Comparisons
from tndpq.repairs.results import Figure, GroupChange
from tndpq.repairs.samples import Sample
from tndpq.stats.tails import normal_quantile
from tndpq.tables.counts.arrays import Array, Mask
from tndpq.text import group_label


class Costs:
    """Decisions are given as whom they favour. Without an outcome, the original's are taken as right."""

    def __init__(self, sample: Sample) -> None:
        self._sample, study = sample, sample.study
        self.has_outcome = study.outcome is not None
        self._deserving, self._weights = sample.favoured, sample.weights
        if study.outcome:
            self._deserving = sample.has(study.outcome.event(study.favours_positive))
            self._weights = sample.weights * ~sample.column(study.outcome.variable).blank
        self._compared: dict[Claim, Comparisons] = {}

    def accuracy(self, favoured: Mask | bool) -> float:
        return float(self._weights @ (favoured == self._deserving) / (self._weights.sum() or 1))

    def accuracies(self, favoured: Mask) -> Figure | None:
        constant = max(self.accuracy(True), self.accuracy(False))
        figure = Figure(self.accuracy(self._sample.favoured), self.accuracy(favoured), constant)
        return figure if self.has_outcome else None

    def agreement(self, favoured: Mask) -> Figure:
        old, weights = self._sample.favoured, self._sample.weights
        share = float(np.average(old, weights=weights))
        return Figure(1.0, float(np.average(old == favoured, weights=weights)), max(share, 1 - share))

    def aucs(self, original: Array, repaired: Array) -> Figure | None:
        return Figure(self._auc(original), self._auc(repaired), 0.5) if self.has_outcome else None

    def _auc(self, scores: Array) -> float | None:
        places = np.unique(scores, return_inverse=True)[1]
        good, bad = (
            np.bincount(places, self._weights * side) for side in (self._deserving, ~self._deserving)
        )
        pairs = good.sum() * bad.sum()
        return float(good @ (np.cumsum(bad) - bad / 2) / pairs) if pairs else None

    def beats_constant(self, favoured: Mask, alpha: Fraction | None) -> bool:
        """Return whether it is more accurate than either constant, and with an `alpha` beyond chance."""
        for constant in (0, 1):
            gains = (favoured.astype(int) - constant) * (2 * self._deserving - 1)
            noise = normal_quantile(alpha) * np.sqrt(self._weights @ gains**2) if alpha else 0
            if self._weights @ gains <= noise:
                return False
        return True

    def measure(self, claim: Claim, favoured: Mask) -> float | None:
        """Return the lowest ratio, or the widest gap, among the rates that a claim compares."""
        if claim not in self._compared:
            self._compared[claim] = Comparisons.of([claim], self._sample)
        rates = (compared := self._compared[claim]).rates(favoured)
        higher, lower = rates[compared.higher], rates[compared.lower]
        if isinstance(claim, ByRatio):
            return float((lower[higher > 0] / higher[higher > 0]).min()) if higher.any() else None
        return float((higher - lower).max()) if len(higher) else None

    def predictive_gap(self, favoured: Mask) -> float | None:
        """Return the widest gap in how often a positive decision is right, over whole groups."""
        flagged = self._weights * (favoured == self._sample.study.favours_positive)
        groups = self._sample.groups[1]
        rows, right = (
            np.bincount(groups, flagged),
            np.bincount(groups, flagged * (favoured == self._deserving)),
        )
        return float(np.ptp(right[rows > 0] / rows[rows > 0])) if (rows > 0).sum() > 1 else None

    def groups(self, favoured: Mask) -> Sequence[GroupChange]:
        """Return each group's change, the largest group first."""
        sample, old = self._sample, self._sample.favoured
        (keys, groups), protected = sample.groups, sample.study.request.protected
        rows, shared = np.bincount(groups, sample.weights), sample.study.shared
        events = old, favoured, favoured & ~old, old & ~favoured
        shares = np.column_stack([np.bincount(groups, sample.weights * event) / rows for event in events])
        changes = [
            GroupChange(
                labelled(protected, key), n, before, after, gained, lost, group_label(protected, key, shared)
            )
            for key, n, (before, after, gained, lost) in zip(
                keys, rows.tolist(), shares.tolist(), strict=True
            )
        ]
        return sorted(changes, key=lambda change: -change.n)
