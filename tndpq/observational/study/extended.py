"""Further `let`s for a table, which can be chosen only once its values have been counted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from tndpq.table_spec import Bins, Condition, Let, columns_read, values_named
from tndpq.tables import Column, CountedTable, Counts
from tndpq.tables.counts.columns import distinct_rows
from tndpq.tables.counts.conditions import derive
from tndpq.tables.counts.counting import Counted
from tndpq.tables.counts.names import folded
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.counts.spellings import written_columns
from tndpq.tables.opening import table_over
from tndpq.text import unused


class Extension:
    """The `let`s that are added to a `base` table. They may read these `variables`, and one another."""

    def __init__(self, base: CountedTable, variables: list[str]) -> None:
        base.use(variables)
        self.base, self.variables = base, variables
        self.lets: list[Let] = []

    def let(self, name: str, definition: Condition | Bins) -> str:
        """Define a variable under this name, or under a longer one if that is taken, and return the name."""
        taken = set(map(folded, (*self.base.variables, *(let.name for let in self.lets))))
        self.lets.append(let := Let(unused(name, lambda free: folded(free) in taken), definition))
        return let.name

    def counts(self) -> Counts:
        """Return the counts of the variables and of the `let`s so far."""
        return _counts_with(self.base.count(self.variables), self.lets)

    def table(self, target: str) -> CountedTable:
        """Return the table that `check` would open with these `let`s, counted without a second pass."""
        base, scanner = self.base, cast(Scanner, self.base.scanner)
        if not self.lets:
            return base
        added = tuple(let.name for let in self.lets)
        spec = replace(base.spec, target=target, lets=(*base.spec.lets, *self.lets), events=added)
        table = table_over(scanner.source, spec, scanner.marks)
        cast(Scanner, table.scanner).note(scanner.notes)
        table.bind(self.variables)
        table.hold(self._counted(added))
        return table

    def _counted(self, added: Sequence[str]) -> Counted:
        """Return the base's pass over the rows, with the `added` variables and their spellings."""
        base = self.base
        hidden = {name: written for name in self.variables if (written := base.as_written(name))}
        variables = [*self.variables, *hidden.values()]
        counts = _counts_with(base.count(variables), self.lets)
        blanks = _counts_with(base.own_unanswered(variables), self.lets)
        if hidden:
            columns = dict(zip(counts.variables, counts.columns, strict=True))
            spellings = {name: columns[written] for name, written in hidden.items()}
            written_lets = written_columns(added, columns, spellings, self.lets, added)
            counts = _beside(counts, written_lets)
            blanks = _beside(blanks, dict.fromkeys(written_lets, Column.empty(blanks.size)))
        found = {name: base.found(name) for name in self.variables}
        for name in added:  # Of a constant one, only the source can tell what the rows left out hold.
            if len(values := counts.column(name).values.listed) > 1:
                found[name] = frozenset(values)
        return Counted(counts, blanks, base.rows, found)


def _counts_with(counts: Counts, lets: Sequence[Let]) -> Counts:
    """Return the counts with a column for each `let`. One pass over the rows serves them all."""
    if not lets:
        return counts
    cuts = values_named(*lets)
    read = [name for let in lets for name in columns_read(let.definition) if name in counts.variables]
    values, places = distinct_rows({name: counts.column(name).coarsened(cuts) for name in set(read)})
    for let in lets:
        values[let.name] = derive(let, values)
    return _beside(counts, {let.name: Column.of(values[let.name]).take(places) for let in lets})


def _beside(counts: Counts, columns: dict[str, Column]) -> Counts:
    return Counts([*counts.variables, *columns], [*counts.columns, *columns.values()], counts.weights)
