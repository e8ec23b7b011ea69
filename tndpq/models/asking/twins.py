"""Frames of twins: the same inputs under every combination of the protected values."""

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
    strata: int
    real: int
    stratum_of: Any
    group_of: Any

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

    def with_groups(self, columns: Mapping[str, Column]) -> "Twins":
        """Return it with these columns of protected variables, which have further values at their ends."""
        wider = replace(self, columns={**self.columns, **columns})
        own = [self.rows.codes[name] for name in self.roles.protected]
        return replace(wider, group_of=np.ravel_multi_index(own, wider.sizes))

    def with_new(self, columns: Mapping[str, Column], held: Mapping[str, Any]) -> "Twins":
        """Return it with the rows' strata, and then these. `columns` extend the present ones."""
        every = {name: np.concatenate([codes[: self.real], held[name]]) for name, codes in self.held.items()}
        strata = len(next(iter(every.values()), range(self.real)))
        return replace(self, columns={**self.columns, **columns}, held=every, strata=strata)

    def codes(self, queries: Any) -> dict[str, Any]:
        """Return each column's code in these queries, which are numbered by stratum and then by group."""
        strata, *groups = np.unravel_index(queries, (self.strata, *self.asked))
        codes = dict(zip(self.roles.protected, groups, strict=True))
        codes |= {name: self.follows[name][codes[coder]] for name, coder in self.roles.coded.items()}
        return codes | {name: held[strata] for name, held in self.held.items()}

    def cells(self, queries: Any) -> dict[str, Any]:
        """Return what each input holds in these queries."""
        return self.cells_at(self.codes(queries))

    def sample(self, most: int) -> Any:
        """Return up to so many different queries, the same on every run."""
        return np.random.default_rng(0).choice(self.queries, min(most, self.queries), replace=False)

    def cells_at(self, codes: Codes) -> dict[str, Any]:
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

    def frame(self, cells: Mapping[str, Any]) -> Any:
        headed = zip(self.rows.headings, (cells[name] for name in self.roles.inputs), strict=True)
        return native_frame(dict(headed), self.rows.backend)

    def stratum(self, index: int) -> dict[str, Value]:
        return {name: self.columns[name].names[codes[index]] for name, codes in self.held.items()}

    def group(self, index: int) -> dict[str, Value]:
        codes = zip(self.roles.protected, np.unravel_index(index, self.sizes or (1,)), strict=False)
        return {name: self.columns[name].names[code] for name, code in codes}


def twins_of(rows: Rows, roles: Roles) -> Twins:
    count = len(rows.weights)
    stratum_of = joint_codes([rows.codes[name] for name in roles.held], count)
    firsts = first_places(stratum_of)
    columns, sizes = dict(rows.columns), [len(rows.columns[name]) for name in roles.protected]
    if len(firsts) * prod(sizes) > limits.CELLS and not any(map(roles.reaches_model, roles.protected)):
        # All of a row's twins are one query, so a few of them stand for the rest.
        sizes = [min(size, _FEW_TWINS) for size in sizes]
        for name, size in zip(roles.protected, sizes, strict=True):
            columns[name] = Column(taken(columns[name].cells, np.arange(size)), columns[name].merged[:size])
    if len(firsts) * prod(sizes) > limits.CELLS:
        raise TndpqError(
            "limit",
            f"{len(firsts):,} distinct rows in {prod(sizes):,} combinations of the "
            f"protected values make more than the limit of {limits.CELLS:,} answers",
            "keep fewer rows with --where, protect fewer variables at a time, or list in --inputs only "
            "the columns that the model reads",
        )
    group_of = np.zeros(count, np.int64)
    for name, size in zip(roles.protected, sizes, strict=True):
        group_of = group_of * size + rows.codes[name] % size
    held = {name: rows.codes[name][firsts] for name in roles.held}
    follows = {name: rows.usual_codes(name, by) for name, by in roles.coded.items()}
    return Twins(rows, roles, columns, held, follows, len(firsts), len(firsts), stratum_of, group_of)
