"""The rates that some claims compare, as arrays over a sample's rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy import sparse

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import ByRatio, Fairness
from tndpq.repairs.samples import Sample
from tndpq.tables.counts.arrays import Array

Claim = Fairness | ByRatio


@dataclass(frozen=True)
class Comparisons:
    """A cell is one group in one stratum of one claim. `members` marks its rows, and `sizes` weighs them.

    Each ordered pair of cells asks that `factor` × the `higher` one's rate less the `lower` one's be at most
    its `tolerance`. `strata` numbers each cell's stratum, over all the claims.
    """

    cells: Sequence[Context]
    members: sparse.csr_array
    weights: Array
    sizes: Array
    strata: Array
    higher: Array
    lower: Array
    factor: Array
    tolerance: Array

    @staticmethod
    def of(claims: Sequence[Claim], sample: Sample) -> "Comparisons":
        cells, strata, pairs = list[Context](), list[int](), list[tuple[int, int, float, float]]()
        rows, places = [np.zeros(0, int)], [np.zeros(0, int)]
        for claim in claims:
            admitted, names = sample.has(claim.among), (*claim.given, *claim.protected)
            keys, codes = sample.take(admitted).cells(names)
            require_few(len(cells) + len(keys))
            rows.append(np.flatnonzero(admitted))
            places.append(codes + len(cells))
            by_stratum: dict[object, list[int]] = {}
            for place, key in enumerate(keys, len(cells)):
                by_stratum.setdefault(key[: len(claim.given)], []).append(place)
            cells += (Context.of(names, key).join(claim.among) for key in keys)
            terms = float(getattr(claim, "ratio", 1)), float(claim.tolerance)
            for members in by_stratum.values():
                strata += [strata[-1] + 1 if strata else 0] * len(members)
                pairs += ((one, other, *terms) for one, other in permutations(members, 2))
        marks = np.concatenate(places), np.concatenate(rows)
        marked = sparse.csr_array((np.ones(len(marks[0])), marks), (len(cells), len(sample)))
        higher, lower, factor, tolerance = np.reshape(pairs, (-1, 4)).T
        sizes, ends = marked @ sample.weights, (higher.astype(int), lower.astype(int))
        return Comparisons(
            cells, marked, sample.weights, sizes, np.array(strata, int), *ends, factor, tolerance
        )

    def rates(self, decisions: Array) -> Array:
        """Return each cell's mean of these."""
        return np.asarray(self.members @ (self.weights * decisions) / self.sizes)

    def pooled(self, rates: Array) -> Array:
        """Return, for each cell, the rate in its whole stratum."""
        totals = np.bincount(self.strata, rates * self.sizes) / np.bincount(self.strata, self.sizes)
        return totals[self.strata]

    def excess(self, rates: Array) -> Array:
        return np.asarray(self.factor * rates[self.higher] - rates[self.lower] - self.tolerance)


def require_few(cells: int) -> None:
    if cells > limits.REMEDY_CELLS:
        message = f"the requirements compare more than the limit of {limits.REMEDY_CELLS} rates"
        advice = "protect fewer variables, or join their values with `let`; a number needs bins"
        raise TndpqError("limit", message, advice)
