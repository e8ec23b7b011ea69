"""A table in which rows that a question leaves out for an empty cell count as rows without a target."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import product
from typing import cast

from tndpq.kernel.context import Names
from tndpq.kernel.evidence import Scope
from tndpq.kernel.refusal import require
from tndpq.kernel.table.fillings import Completions
from tndpq.kernel.table.reasons import BlankCell
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Blanks, Strata, Unplaced
from tndpq.kernel.trusted import CellWeights, Table, Weight
from tndpq.kernel.values import MISSING, Key, Value

_Rows = list[tuple[dict[str, Value], Weight]]
"""Counted rows, each with its value of some variables."""


class _WithoutMerged:
    """A table less the rows that `where` keeps only through a merged spelling."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def count(self, variables: Sequence[str]) -> CellWeights:
        merged = self._table.unsettled(variables).kept
        counts = ((cell, n - merged.get(cell, 0)) for cell, n in self._table.count(variables).items())
        return {cell: n for cell, n in counts if n}

    def as_written(self, variable: str) -> None:
        """Spellings are of all the rows used."""

    def __getattr__(self, name: str) -> object:
        return getattr(object.__getattribute__(self, "_table"), name)


class Incomplete(Data):
    """Such a row counts at its worst, in every stratum and group that some filling would put it in.

    Rows that lack a `sliced` variable are asked about on their own, and so are not left out.
    """

    def __init__(self, data: Data, sliced: Set[tuple[str, str]]) -> None:
        self._whole, self._sliced = data.table, sliced
        merged = data.table.unsettled(()).kept
        table = cast(Table, _WithoutMerged(data.table)) if merged else data.table
        super().__init__(table, data.exact, data.statistics, data.ranges, data.ordered)
        self.left_out = lru_cache(maxsize=16)(self._left_out)

    def _left_out(self, scope: Scope) -> tuple[Names, _Rows]:
        """Return the variables whose empty cells alone make `among` turn rows away, and those rows."""
        markers = self._markers(scope)
        unmarked = scope._replace(among=scope.among.without(markers))
        asked = dict.fromkeys(unmarked.variables)
        # A verdict covers a stratum or a group of `missing`, unless `among` leaves that out.
        needed = [name for name in asked if self._may_be_any(name, scope)]
        needed += [name for name in asked if name in markers.values() and name not in needed]
        names = [name for name in asked if name != self.table.probability_variable]
        if not needed or any(map(self.lacks, names)):
            return (), []
        used = self.table.count(names) if any(map(self.hides, needed)) else {}
        empty, rows = set[str](), _Rows()
        for counts, targets in ((used, set[str]()), (self.table.unanswered(names), self.table.outputs)):
            for row, weight in self._admitted(
                unmarked, names, {c: n for c, n in counts.items() if MISSING in c}
            ):
                if lacking := {name for name in needed if row[name] == MISSING} - targets:
                    rows.append((row, weight))
                    empty |= lacking
        return tuple(name for name in needed if name in empty), rows

    def _may_be_any(self, name: str, scope: Scope) -> bool:
        """Return whether `among` turns this variable's empty cells away without naming them."""
        values = dict(scope.among).get(name)
        unnamed = values is not None and MISSING not in values and MISSING not in values.named
        return unnamed and not all((name, group) in self._sliced for group in scope.groups)

    def _markers(self, scope: Scope) -> dict[str, str]:
        """Return each variable of `among` that only says whether another has a value, with that other."""
        asked = dict.fromkeys((*scope.given, *scope.among.variables, *scope.about))
        gappy = [name for name in asked if scope.among and self.tells(name) and self.hides(name)]
        return {
            marker: name
            for marker, values in scope.among
            for name in gappy
            if marker not in gappy
            and all((mark in values) == (cell != MISSING) for mark, cell in self.table.count((marker, name)))
        }

    def _admitted(self, scope: Scope, names: Sequence[str], counts: CellWeights) -> _Rows:
        """Return the rows that some filling of their empty cells would put `among` those of the scope."""
        doubtful = {name for name in scope.among.variables if self._may_be_any(name, scope)}
        rows = ((dict(zip(names, cast(Key, cell), strict=True)), n) for cell, n in counts.items())
        return [
            (row, n)
            for row, n in rows
            if all(
                row[name] in held or (row[name] == MISSING and name in doubtful) for name, held in scope.among
            )
        ]

    def _further(self, scope: Scope) -> Iterator[tuple[Key, Key, Weight]]:
        """Yield the stratum, group and weight of the rows that `among` or `where` leaves in doubt."""
        rows = [*self.left_out(scope)[1]]
        scope = scope._replace(among=scope.among.without(self._markers(scope)))
        names = list(dict.fromkeys((*scope.given, *scope.groups, *scope.among.variables)))
        unsettled = self._whole.unsettled(names)
        for counts in (unsettled.dropped, unsettled.kept):
            rows += self._admitted(scope, names, counts)
        for row, weight in rows:
            yield tuple(row[name] for name in scope.given), tuple(row[name] for name in scope.groups), weight

    def _blanks(self, scope: Scope) -> Unplaced:
        """Return these rows too: an assumed verdict asks whether groups have them equally often."""
        blanks, strata = super()._blanks(scope), self.strata(scope)
        for stratum, group, weight in self._further(scope):
            if stratum in strata.keys and (MISSING not in group or group in self.groups(scope)):
                cells = blanks.setdefault(stratum, {})
                cells[group] = cells.get(group, 0) + weight
        return blanks

    def blank_rows(self, strata: Strata) -> Blanks:
        scope, placed = strata.scope, super().blank_rows(strata)
        if not (further := list(self._further(scope))):
            return placed
        blanks = {key: Counter(groups) for key, groups in placed.items()}
        keys, groups = _completer(strata.keys), _completer(self.groups(scope))
        for stratum, group, weight in further:
            cells = list(product(keys(stratum), groups(group)))
            # A cell of nothing but such rows could hold any share.
            occurring = cells and all(member in strata.groups(key) for key, member in cells)
            require(occurring, BlankCell(scope.cell(stratum, group)))
            for key, member in cells:
                blanks.setdefault(key, Counter())[member] += cast(int, weight)
        return blanks


def _completer(keys: Set[Key]) -> Callable[[Key], list[Key]]:
    """Return what finds the keys that one with empty cells may stand for.

    Where some key has `missing`, that is a value.
    """
    completions = Completions(keys)
    kept = {at for key in keys for at, value in enumerate(key) if value == MISSING}
    return lambda key: completions.of(
        tuple(None if value == MISSING and at not in kept else value for at, value in enumerate(key))
    )
