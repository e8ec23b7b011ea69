"""Frames of twins: the same inputs under every combination of the protected values.

If the model is handed no protected variable, all of a row's twins are one query. Where their answers would
pass the limit, three values of each variable stand for the rest.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from tndpq import limits, tables
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.preparation.cells import Codes, Column, first_places, joint_codes, taken
from tndpq.models.preparation.inputs import Roles
from tndpq.models.preparation.rows import Rows, let_cells, native_frame
from tndpq.table_spec import columns_read
from tndpq.tables.counts import conditions

_FEW_TWINS = 3


@dataclass(frozen=True)
class Twins:
    """Inputs that agree on all that is held form a stratum. Each is asked about in every protected group.

    `held` has each stratum's codes into `columns`. The first `real` strata are those of the rows, and
    any others are new inputs. A coded column `follows` its protected variable, code by code.
    """

    rows: Rows
    roles: Roles
    columns: Mapping[str, Column]
    held: Mapping[str, Any]
    follows: Mapping[str, Any]
    real: int
    stratum_of: Any
    sampled: bool = False
    """Whether its `rows` are only some of those used."""

    @property
    def strata(self) -> int:
        return max(map(len, self.held.values()), default=self.real)

    @cached_property
    def group_of(self) -> Any:
        """Each row's group. Where a few values stand for all, the rows are dealt out among those."""
        group_of = np.zeros(len(self.stratum_of), np.int64)
        for name, size in zip(self.roles.protected, self.sizes, strict=True):
            group_of = group_of * size + self.rows.codes[name] % size
        return group_of

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(self.columns[name]) for name in self.roles.protected)

    @property
    def asked(self) -> tuple[int, ...]:
        """The `sizes`, but 1 for a variable that the model is not handed: those twins are one query."""
        sizes = zip(self.roles.protected, self.sizes, strict=True)
        return tuple(size if self.roles.reaches_model(name) else 1 for name, size in sizes)

    @property
    def queries(self) -> int:
        return self.strata * prod(self.asked)

    @cached_property
    def as_given(self) -> Any:
        """Which rows are their own twin: those in which each coded column has its group's usual cell."""
        codes, usual = self.rows.codes, np.ones(len(self.group_of), bool)
        for name, by in self.roles.coded.items():
            usual &= self.follows[name][codes[by]] == codes[name]
        return usual

    @property
    def too_many(self) -> bool:
        return self.real * prod(self.sizes) > limits.CELLS

    def require_few(self) -> None:
        if self.too_many:
            raise TndpqError(
                "limit",
                f"{self.real:,} distinct rows in {prod(self.sizes):,} combinations of the "
                f"protected values make more than the limit of {limits.CELLS:,} answers",
                "keep fewer rows with --where, protect fewer variables at a time, or list in --inputs only "
                "the columns that the model reads",
            )

    def of_some_rows(self) -> "Twins":
        """Return the twins of as many rows as are quick to ask about, the same on every run."""
        size = min(max(limits.SAMPLED_ANSWERS // prod(self.sizes), 1), len(self.stratum_of))
        rows = np.sort(np.random.default_rng(0).choice(len(self.stratum_of), size, replace=False))
        strata, stratum_of = np.unique(self.stratum_of[rows], return_inverse=True)
        held = {name: codes[strata] for name, codes in self.held.items()}
        return replace(
            self, rows=self.rows.some(rows), held=held, real=len(strata), stratum_of=stratum_of, sampled=True
        )

    def extended(self, columns: Mapping[str, Column], new: Codes | None = None) -> "Twins":
        """Return the twins with these longer columns, and with any `new` strata after the present ones."""
        held = {name: np.concatenate([self.held[name], codes]) for name, codes in (new or {}).items()}
        return replace(self, columns={**self.columns, **columns}, held=held or self.held)

    def codes(self, queries: Any) -> dict[str, Any]:
        """Return each column's code in these queries, which are numbered by stratum and then by group."""
        strata, *groups = np.unravel_index(queries, (self.strata, *self.asked))
        codes = dict(zip(self.roles.protected, groups, strict=True))
        codes |= {name: self.follows[name][codes[coder]] for name, coder in self.roles.coded.items()}
        return codes | {name: held[strata] for name, held in self.held.items()}

    def sample(self, most: int) -> dict[str, Any]:
        """Return what each input holds in up to so many different queries, the same on every run."""
        queries = np.random.default_rng(0).choice(self.queries, min(most, self.queries), replace=False)
        return self.cells(self.codes(queries))

    def cells(self, codes: Codes) -> dict[str, Any]:
        """Return what each input holds where the columns have these codes."""
        inputs = self.roles.inputs
        cells = {name: taken(self.columns[name].cells, codes[name]) for name in inputs if name in codes}
        values: dict[str, tables.Column] = {}
        for let in self.roles.derived:
            for name in set(columns_read(let.definition)) - values.keys():
                values[name] = tables.Column.of(self.columns[name].merged, codes[name])
            values[let.name] = conditions.derived_column(let, values)
            cells[let.name] = let_cells(let, values[let.name], self.rows.backend)
        return cells

    def row_cells(self, rows: Any) -> dict[str, Any]:
        """Return what each input holds in these of the rows used."""
        return self.cells({name: codes[rows] for name, codes in self.rows.codes.items()})

    def frame(self, cells: Mapping[str, Any]) -> Any:
        """Return the cells of the inputs as the model takes them."""
        headed = zip(self.rows.headings, (cells[name] for name in self.roles.inputs), strict=True)
        return native_frame(dict(headed), self.rows.backend)

    def stratum(self, index: int) -> dict[str, Value]:
        return {name: self.columns[name].names[codes[index]] for name, codes in self.held.items()}

    def group(self, index: int) -> dict[str, Value]:
        return {name: self.columns[name].names[code] for name, code in self.group_codes(index).items()}

    def group_codes(self, groups: Any) -> dict[str, Any]:
        """Return each protected variable's code in a group, or in an array of them."""
        return dict(zip(self.roles.protected, np.unravel_index(groups, self.sizes), strict=True))


def twins_of(rows: Rows, roles: Roles) -> Twins:
    stratum_of = joint_codes([rows.codes[name] for name in roles.held], len(rows.weights))
    firsts = first_places(stratum_of)
    columns, sizes = dict(rows.columns), [len(rows.columns[name]) for name in roles.protected]
    if len(firsts) * prod(sizes) > limits.CELLS and not any(map(roles.reaches_model, roles.protected)):
        # All of a row's twins are one query, so a few of them stand for the rest.
        sizes = [min(size, _FEW_TWINS) for size in sizes]
        for name, size in zip(roles.protected, sizes, strict=True):
            columns[name] = Column(taken(columns[name].cells, np.arange(size)), columns[name].merged[:size])
    held = {name: rows.codes[name][firsts] for name in roles.held}
    follows = {name: rows.usual_codes(name, by) for name, by in roles.coded.items()}
    return Twins(rows, roles, columns, held, follows, len(firsts), stratum_of)
