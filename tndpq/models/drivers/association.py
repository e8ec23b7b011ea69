"""Which inputs stand in for each other, and how well some inputs tell two groups apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import exp
from typing import Any

import numpy as np
from scipy.special import entr

from tndpq.kernel.table.adjustment import Control
from tndpq.models.preparation.cells import distinct, is_number, listed, stem_of, taken
from tndpq.stats.adjusting.trees import binned, boosted_scores
from tndpq.tables.counts.arrays import Array

_BANDS, _ROWS_TO_A_CODE = 10, 5
_JOINED = 0.5
"""Inputs are joined if, on average, one tells this share of what there is to know about another."""


@dataclass(frozen=True)
class Sampled:
    """One input in a sample of rows. It has `codes` if its values repeat, and `numbers` if it holds those."""

    codes: Array | None
    numbers: Array | None

    @classmethod
    def of(cls, cells: Any) -> "Sampled":
        codes, firsts = distinct(cells)
        values = [float(cell) if is_number(cell) else np.nan for cell in listed(taken(cells, firsts))]
        # One value that is no number is the empty cell.
        numbers = np.array(values)[codes] if np.isnan(values).sum() <= 1 < len(values) - 1 else None
        repeats = len(firsts) * _ROWS_TO_A_CODE <= len(codes)
        return cls(codes if repeats or numbers is None else None, numbers)

    def readings(self) -> list[Array]:
        """Return it as categories: value by value, since numbers may be mere codes, and in bands."""
        readings = [] if self.codes is None else [self.codes]
        if self.numbers is not None and (self.codes is None or self.codes.max() >= _BANDS):
            cuts = np.nanquantile(self.numbers, np.arange(1, _BANDS) / _BANDS)
            readings.append(np.where(np.isnan(self.numbers), _BANDS, np.searchsorted(cuts, self.numbers)))
        return readings

    def controls(self) -> list[Control]:
        as_codes = self.codes is not None and self.codes.max() < np.iinfo(np.int16).max
        codes = [Control(self.codes, ())] if as_codes and self.codes is not None else []
        return [*codes, *([] if self.numbers is None else [Control(self.numbers)])]


def _entropy(codes: Array) -> float:
    sparse = codes.max() > 20 * len(codes)
    counts = np.unique(codes, return_counts=True)[1] if sparse else np.bincount(codes)
    return float(entr(counts / len(codes)).sum())


def _similarity(one: tuple[Array, float], other: tuple[Array, float]) -> float:
    """Return, from 0 to 1, how much two categories with these entropies tell of each other.

    It is Theil's U of the simpler one, or if larger, the squared correlation of two normal variables that
    share as much information. What a neighbouring row's value seems to tell is taken off as chance.
    """
    (first, first_entropy), (second, second_entropy) = one, other
    first = first * (int(second.max()) + 1)
    unrelated = _entropy(first + np.roll(second, 1))
    information = unrelated - _entropy(first + second)
    most = unrelated - max(first_entropy, second_entropy)
    return max(information / most if most > 0.02 else 0, 1 - exp(-2 * information))


def _are_dummies(names: Sequence[str], inputs: Mapping[str, Sampled]) -> bool:
    """Return whether two inputs are named like columns of one category, and never both set."""
    stems = set(map(stem_of, names))
    codes = [own for name in names if (own := inputs[name].codes) is not None and own.max() == 1]
    if len(stems) > 1 or None in stems or len(codes) < 2:
        return False
    return len(np.unique(2 * codes[0] + codes[1])) < 4


def clusters_of(inputs: Mapping[str, Sampled]) -> list[list[str]]:
    """Return the inputs in clusters, by average linkage. The rows must be in a random order."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(inputs) < 2:
        return [[name] for name in inputs]
    readings = {name: [(codes, _entropy(codes)) for codes in own.readings()] for name, own in inputs.items()}

    def distance(first: str, second: str) -> float:
        if _are_dummies((first, second), inputs):
            return 0.0
        return max(
            1 - max(_similarity(one, other) for one in readings[first] for other in readings[second]), 0
        )

    tree = linkage([distance(*pair) for pair in combinations(inputs, 2)], "average")
    clusters: dict[int, list[str]] = {}
    for name, cluster in zip(inputs, fcluster(tree, 1 - _JOINED, "distance"), strict=True):
        clusters.setdefault(cluster, []).append(name)
    return list(clusters.values())


def auc(inputs: Sequence[Sampled], marked: Array) -> float | None:
    """Return how often boosted trees, fitted on other rows, rank a marked row above an unmarked one."""
    controls = [control for own in inputs for control in own.controls()]
    if not controls or not 0 < marked.sum() < len(marked):
        return None
    rows = np.ones(len(marked))
    scores = boosted_scores(binned(controls, rows), rows, marked.astype(float))
    others = np.sort(scores[~marked])
    beaten = sum(np.searchsorted(others, scores[marked], side).mean() for side in ("left", "right")) / 2
    return round(max(float(beaten) / len(others), 0.5), 3)  # Below a half is chance.
