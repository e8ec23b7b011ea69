"""Sums over the probabilities of belonging to each group. A probability is read to nine places.

Whatever the probabilities leave is the group `other`, unless rounding explains it: that is up to 0.005 a
column in any row, and half as much on average.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import cast

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.table.membership import Band, MembershipCounts, Profile, Profiles
from tndpq.kernel.trusted import CellWeights, Table
from tndpq.kernel.values import MISSING, Value
from tndpq.table_spec import MembershipColumn
from tndpq.tables.counts.arrays import Array, sums
from tndpq.tables.counts.counts import Counts
from tndpq.tables.counts.probabilities import ROUNDING, no_probability
from tndpq.tables.read.cells import first_text
from tndpq.text import name_listing, unused

_PLACES, _WHOLE = 9, 10**9
_BANDS = 12
"""Ten tenths, and a band each for 0 and for 1."""


def membership_counts(
    table: Table, lines: Sequence[MembershipColumn], variables: Sequence[str], unsettled: bool, filtered: bool
) -> MembershipCounts:
    """Return the sums of the rows used, unanswered and, if `unsettled`, dropped and kept."""
    names = list(dict.fromkeys([*variables, *(line.column for line in lines)]))
    dropped, kept = table.unsettled(names)[:2] if unsettled else ({}, {})
    unanswered = cast(CellWeights, table.unanswered(names))
    parts = [Counts.of(names, part) for part in (table.count(names), unanswered, dropped, kept)]
    shares = [_probabilities(lines, part) for part in parts]
    groups = _groups(lines, shares, parts[0])
    by_group = [{group: _of_group(own, place) for group, place in groups.items()} for own in shares]
    cells = [part.over(variables).grouped() for part in parts]
    if sum(grouped.size for grouped, _ in cells) * len(groups) > limits.MEMBERSHIP_CELLS:
        message = (
            f"the groups of `{lines[0].variable}` and the values of {name_listing(variables)} make more than "
            f"the limit of {limits.MEMBERSHIP_CELLS:,} combinations"
        )
        raise TndpqError("limit", message, "hold fewer columns equal, or cut a continuous one into bins")
    bands = {
        group: _bands([*zip(parts[:3], (own[group] for own in by_group), strict=False)]) for group in groups
    }
    profiles = (_profiles(part, *own, of) for part, own, of in zip(parts, cells, by_group, strict=True))
    return MembershipCounts._make((bands, *profiles, filtered))


def _probabilities(lines: Sequence[MembershipColumn], counts: Counts) -> Array:
    """Return a row of whole numbers for each line. They are all -1 where one cell is empty."""
    numbers = np.zeros((len(lines), counts.size))
    for own, line in zip(numbers, lines, strict=True):
        column = counts.column(line.column).compact()
        own[:] = column.floats()
        # A sum of floats may miss 0 or 1 by a hair.
        outside = column.cells(((own < -1e-9) | (own > 1 + 1e-6)).nonzero()[0][:1])
        if (bad := first_text(column.values.listed) or next(iter(outside), None)) is not None:
            raise no_probability(line, bad)
    shares = np.where(np.isnan(numbers).any(axis=0), -1, np.rint(numbers.clip(0, 1) * _WHOLE)).astype(
        np.int64
    )
    if (most := int(shares.sum(axis=0).max(initial=0))) > _WHOLE * (1 + ROUNDING * len(lines)):
        message = f"the probabilities of `{lines[0].variable}` sum to {most / _WHOLE:.6g} in some row"
        advice = f"they may sum to at most 1, within {float(ROUNDING)} a column"
        raise TndpqError("probability", message, advice, about=lines[-1])
    return shares


def _groups(
    lines: Sequence[MembershipColumn], parts: Sequence[Array], used: Counts
) -> dict[Value, int | str]:
    """Return each group, with its line's place. A remainder that rounding explains is no group."""
    groups: dict[Value, int | str] = {line.value: place for place, line in enumerate(lines)}
    shares = np.concatenate(parts, axis=1)
    known = shares[:, shares[0] >= 0]
    last_places = (next(10**n for n in range(_PLACES, -1, -1) if not (own % 10**n).any()) for own in known)
    slack = sum(min(max(place // 2, 1000), int(ROUNDING * _WHOLE)) for place in last_places)
    # Rounding may take all of the slack from one row, but not half of it from the average row.
    short = (known.sum(axis=0) < _WHOLE - slack).any() or 2 * _mean_remainder(parts[0], used) > slack
    if len(lines) == 1 or short:
        groups[Value(unused("other", lambda name: Value(name) in groups))] = "remainder"
    if (shares < 0).any():
        groups[MISSING] = "unknown"
    return groups


def _mean_remainder(shares: Array, counts: Counts) -> Fraction:
    """Return what the probabilities leave of the whole, in the rows that have them."""
    known, weights = (shares[0] >= 0).astype(np.intp), counts.weights.numerators
    rows = int(sums(known, 2, weights)[1])
    total = int(sums(known, 2, weights, shares.sum(axis=0).clip(0))[1])
    return _WHOLE - Fraction(total, rows) if rows else Fraction(0)


def _of_group(shares: Array, place: int | str) -> Array:
    unknown = shares[0] < 0
    if place == "unknown":
        return np.asarray(unknown * _WHOLE)
    own = shares[place] if isinstance(place, int) else (_WHOLE - shares.sum(axis=0)).clip(0)
    return np.where(unknown, 0, own)


def _band_of(shares: Array) -> Array:
    return np.where(shares == 0, 0, 1 + shares // (_WHOLE // 10))


def _bands(parts: Sequence[tuple[Counts, Array]]) -> list[Band]:
    bands = [Band(0, Fraction(0), 0.0)] * _BANDS
    for counts, shares in (part for part in parts if part[0].size):
        band, weights, p = _band_of(shares), counts.weights, shares / _WHOLE
        members = sums(band, _BANDS, weights.numerators, shares).tolist()
        variances = np.bincount(band, weights.floats() * p * (1 - p), _BANDS).tolist()
        bands = [
            Band(
                old.rows + rows,
                old.members + Fraction(own, _WHOLE * weights.denominator),
                old.variance + more,
            )
            for old, rows, own, more in zip(
                bands, weights.by(band, _BANDS).tolist(), members, variances, strict=True
            )
        ]
    return bands


def _profiles(counts: Counts, cells: Counts, cell: Array, by_group: dict[Value, Array]) -> Profiles:
    keys, sizes, cell = cells.cells(), counts.weights.floats(), cell.astype(np.intp)
    profiles: dict[tuple[Value, ...], dict[Value, Profile]] = {key: {} for key in keys}
    for group, shares in by_group.items() if keys else ():
        rows = counts.weights.by(cell * _BANDS + _band_of(shares), len(keys) * _BANDS).tolist()
        powers = np.array([np.bincount(cell, sizes * (shares / _WHOLE) ** n, len(keys)) for n in range(5)])
        for at, key in enumerate(keys):
            profiles[key][group] = Profile(rows[at * _BANDS : (at + 1) * _BANDS], powers[:, at].tolist())
    return profiles
