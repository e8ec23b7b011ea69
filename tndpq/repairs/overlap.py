"""Whether the rows to fit on are among the rows to prove on. Different people may have equal rows."""

from collections.abc import Sequence
from math import prod

import numpy as np
import pandas
from scipy.special import gammainc

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.models.preparation.cells import joint_codes
from tndpq.repairs.samples import Sample
from tndpq.tables.counts.arrays import Array
from tndpq.tables.engines.raw import Key
from tndpq.tables.read.bad_cells import MARK
from tndpq.text import counted

_BEYOND_CHANCE = 1e-9
_FEW_MATCHES = 1e-3


def require_disjoint(fitting: Sample, proving: Sample, used: Sequence[str]) -> None:
    """Refuse tables that share a person under `unit`, or more equal rows than chance explains.

    Rows are compared in all the columns that both have, and again in those `used`, since an index may differ.
    """
    spec, samples = proving.study.table.spec, (fitting, proving)
    headers = [sample.scanner.names.header for sample in samples]
    names = [name for name in headers[0] if name and all(header.count(name) == 1 for header in headers)]
    codes = _joint_codes(samples, [name for name in names if name != spec.weight])
    if spec.unit is not None:
        people = [set(sample.column(spec.unit).factorized()[0]) for sample in samples]
        _refuse(len(people[0] & people[1]), f"value of `{spec.unit}`", f"values of `{spec.unit}`")
        return
    for columns in dict.fromkeys([tuple(codes), tuple(name for name in codes if name in used)]):
        _refuse(_shared([codes[name] for name in columns], fitting.weights, proving.weights), "row", "rows")


def _refuse(count: int, noun: str, plural: str) -> None:
    if count:
        message = f"the rows to fit on and the rows to prove on have {counted(count, noun, plural)} in common"
        advice = "a proof needs rows that the repair has not seen; take them out of one, or leave out --fit"
        raise TndpqError("data", message, advice)


def _joint_codes(samples: Sequence[Sample], names: Sequence[str]) -> dict[str, Array]:
    """Return, for each column, a code for each row of both tables. Two spellings of a value have one."""
    parts: dict[str, list[Array]] = {name: [] for name in names}
    for sample in samples:
        keys = [Key(sample.scanner.names.header.index(name)) for name in names]
        for name, raw in zip(names, sample.scanner.source.arrays(keys, limits.ROWS_IN_MEMORY), strict=True):
            # An unreadable cell also says where it stands, before its last mark.
            texts = (
                pandas.Series([text.rpartition(MARK)[2] for text in raw.texts], dtype=object)
                .str.strip()
                .str.casefold()
            )
            # One table may have been saved with fewer digits than the other, or with a decimal comma.
            mantissas, powers = np.frexp(
                pandas.to_numeric(texts.str.replace(",", "."), errors="coerce").to_numpy(float)
            )
            cells = np.where(np.isnan(mantissas), texts, np.ldexp(mantissas.round(12), powers))
            parts[name].append(cells[raw.codes[sample.in_source[sample.rows]]])
    return {name: pandas.factorize(np.concatenate(both))[0] for name, both in parts.items()}


def _shared(columns: Sequence[Array], fitting: Array, proving: Array) -> int:
    """Return how many rows the two tables share, or 0 if two samples of different people could."""
    rows = joint_codes(columns, len(fitting) + len(proving))
    chance = prod(float(((np.bincount(codes) / len(codes)) ** 2).sum()) for codes in columns)
    kinds = rows.max() + 1
    one, other = (
        np.bincount(rows[: len(fitting)], fitting, kinds),
        np.bincount(rows[len(fitting) :], proving, kinds),
    )
    if not (shared := int(np.minimum(one, other).sum())):
        return 0
    # Where no row repeats within a table, a column that tells all the rows apart is as good as an id.
    has_id = any(
        all(len(set(half)) == len(half) for half in np.split(codes, [len(fitting)])) for codes in columns
    )
    unlikely = has_id or chance * one.sum() * other.sum() < _FEW_MATCHES
    if (max(one.max(), other.max()) <= 1 and unlikely) or np.array_equal(one, other):
        return shared
    # Otherwise copies show as equal rows that are dealt too evenly between the tables, in Pearson's sum.
    both, share = one + other, one.sum() / (one.sum() + other.sum())
    spread = (both * share * (1 - share))[both > 1]
    pearson = ((one - both * share)[both > 1] ** 2 / spread).sum()
    variance = (2 + (1 - 6 * share * (1 - share)) / spread).sum()
    tail = gammainc(len(spread) ** 2 / variance, (pearson + 1) * len(spread) / variance)
    return shared if min(tail, _chance_of_matches(one, other)) < _BEYOND_CHANCE else 0


def _chance_of_matches(one: Array, other: Array) -> float:
    """Return Chernoff's bound on the chance that so many kinds of row would be dealt to both tables.

    Pearson's sum misses copies if one table is much the larger, as when it is the whole of which the other
    is a part.
    """
    share, matches = one.sum() / (one.sum() + other.sum()), np.count_nonzero(one * other)
    sizes, kinds = np.unique(one + other, return_counts=True)
    in_both = 1 - share**sizes - (1 - share) ** sizes
    tilts = np.geomspace(0.01, 20, 60)
    return float(
        np.exp((np.log1p(np.outer(np.expm1(tilts), in_both.clip(0))) @ kinds - tilts * matches).min())
    )
