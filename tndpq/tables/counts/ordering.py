"""Which columns of text must be put in order."""

from collections.abc import Set
from itertools import chain

from tndpq.kernel.values import Value
from tndpq.table_spec import Atom, Let, TableSpec, Where, atoms, named, orders
from tndpq.tables.engines.raw import RawTable
from tndpq.tables.read.cells import DecimalMarks, Reading

_MOST_CATEGORIES = 100
"""A control with no more values loses little by being read as categories."""


def by_number(atom: Atom) -> bool:
    """Return whether it puts its column in order beside a number."""
    return orders(atom) and any(value.number is not None for value in named(atom))


class Ordering:
    def __init__(self, source: RawTable, spec: TableSpec, marks: DecimalMarks) -> None:
        self._source, self._spec, self._marks = source, spec, marks
        source.numbered.update(int(column) - 1 for column in spec.options.get("order", "").split())
        statements = chain[Let | Where](spec.lets, spec.wheres)
        self._tests = [atom for statement in statements for atom in atoms(statement) if by_number(atom)]
        self._compared = {atom.column for atom in self._tests}
        self._results = {spec.target, *spec.scores}

    def applies(self, name: str, column: int) -> bool:
        """Return whether the column is given numbers, if it has an order."""
        asked = name in self._results or name in self._compared or name in self._spec.controls
        return (asked and not self._spec.before_version_3) or column in self._source.numbered

    def numbered(self, name: str, column: int, reading: Reading, missing: Set[Value]) -> Reading:
        """Return the reading with numbers for its values, if they have an order. `NA` is then missing."""
        values, settled = set(filter(None, reading.values.values())), column in self._source.numbered
        if not (settled or self._needs_order(name, column, values)):
            return reading
        if all(value.number is not None for value in values):
            return reading
        from tndpq.tables.counts.numbering import Numbering

        numbering = Numbering(self._source, self._spec, self._marks, self._tests)
        return numbering.numbered(name, column, reading, missing)

    def _needs_order(self, name: str, column: int, values: Set[Value]) -> bool:
        if name in self._spec.scores or (name == self._spec.target and len(values) > 2):
            return True
        if (codes := self._source.codes(column)) is not None:  # A code such as 99 for "refused" is no amount.
            from tndpq.tables.read.labels import stands_for_code

            tests = [atom for atom in self._tests if atom.column == name]
            labels = [*(v for v in values if v.number is None), *(v for v in codes if v.number is not None)]
            return bool(tests) and all(stands_for_code(label, codes.get(label), tests) for label in labels)
        return name in self._compared or (name in self._spec.controls and len(values) > _MOST_CATEGORIES)
