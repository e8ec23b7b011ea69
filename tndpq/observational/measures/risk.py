"""BRIO's hazard and risk. They are an index to set beside BRIO's own, and decide nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from math import cbrt, comb, fsum, sqrt
from statistics import fmean

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.evidence import Scope
from tndpq.kernel.table.source import Data
from tndpq.kernel.values import MISSING, Key
from tndpq.observational.measures import distances
from tndpq.observational.measures.distances import Counts
from tndpq.observational.study.opening import Study
from tndpq.subsets import subsets

NO_VERDICT = (
    "This is BRIO's index, and no verdict: its threshold is no statistical test, so equal groups often"
    " score above 0 by chance."
)
_FEWEST_ROWS = 30
_LOOSEST, _STRICTEST = 0.0275, 0.005


@dataclass(frozen=True)
class Hazard:
    """BRIO's hazard by one distance, or None if no two known groups can be compared."""

    protected: str
    distance: str
    hazard: float | None


@dataclass(frozen=True)
class Risk:
    """BRIO's `risk`, the mean of the `hazards`. The `weights` are `group` or `individual`."""

    weights: str
    risk: float | None
    hazards: list[Hazard]
    note: str = NO_VERDICT


@dataclass(frozen=True)
class _Cell:
    """One of BRIO's lines: all rows, or those with some given variables `fixed`. It has known groups only."""

    fixed: int
    groups: dict[Key, Counts]
    rows: float


def _largest_difference(cell: _Cell) -> float | None:
    """Return what BRIO calls total variation, which it is for two values."""
    shares = [[count / sum(counts) for count in counts] for counts in cell.groups.values()]
    return (
        float(max(max(column) - min(column) for column in zip(*shares, strict=True))) if shares[1:] else None
    )


def _jensen_shannon(cell: _Cell) -> float | None:
    pairs = combinations(cell.groups.values(), 2)
    return max((distances.jensen_shannon(*pair) for pair in pairs), default=None)


def _from_reference(reference: Counts, group: Key, cell: _Cell) -> float | None:
    """Return the divergence as BRIO takes it: from the reference's side, squeezed into 0 to 1."""
    if group not in cell.groups:
        return None
    bits = distances.kullback_leibler(reference, [*cell.groups[group], 0])
    return 1.0 if bits is None else bits / (1 + bits)


def _cells(study: Study, data: Data, protected: str) -> Iterator[_Cell]:
    values, compared = distances.target_values(study), 0
    for given in subsets(study.request.given):
        strata = data.strata(Scope((protected,), (study.target,), given))
        for key in strata.keys:
            known = [group for group in strata.groups(key) if MISSING not in group]
            rows = sum(strata.rows(key, group) for group in known)
            if given and rows < _FEWEST_ROWS:
                continue
            if (compared := compared + comb(len(known), 2) * len(values)) > limits.CELLS:
                message = f"--risk would compare more than the limit of {limits.CELLS:,} cells"
                raise TndpqError(
                    "limit", message, "name fewer columns in --given, or merge groups with --let"
                )
            counts: dict[Key, Counts] = {g: [strata.tally(key, g, v).total for v in values] for g in known}
            yield _Cell(len(given), counts, float(rows))


def _hazard(study: Study, cells: Sequence[_Cell], distance: Callable[[_Cell], float | None]) -> float | None:
    """Return the weighted mean over the cells that have a distance. The first is the whole table."""
    whole, variables = cells[0], len(study.request.given)
    terms, weights = [], 0
    for cell in cells:
        if (apart := distance(cell)) is None:
            continue
        weight = 1 + (variables - cell.fixed if study.request.risk == "group" else cell.fixed)
        strictness = (1 - 1 / len(whole.groups)) * (1 - 1 / sqrt(max(cell.rows, 1)))
        threshold = _LOOSEST * (1 - strictness) + _STRICTEST * strictness
        terms.append(weight * cell.rows / whole.rows * cbrt(max(apart - threshold, 0) * threshold))
        weights += weight
    return fsum(terms) / weights if weights else None


def risk(study: Study, data: Data) -> Risk | None:
    request, hazards = study.request, []
    if request.risk is None:
        return None
    for name in request.protected:
        cells = list(_cells(study, data, name))
        hazards.append(Hazard(name, "total_variation", _hazard(study, cells, _largest_difference)))
        hazards.append(Hazard(name, "jensen_shannon", _hazard(study, cells, _jensen_shannon)))
        if request.reference:
            shares = distances.reference_shares(study, request.reference)
            by_group = [_hazard(study, cells, partial(_from_reference, shares, g)) for g in cells[0].groups]
            hazards.append(Hazard(name, "kl", fsum(part or 0 for part in by_group) if by_group else None))
    known = [entry.hazard for entry in hazards if entry.hazard is not None]
    return Risk(request.risk, fmean(known) if known else None, hazards)
