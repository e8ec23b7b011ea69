"""What a reader must know of how a table was read and counted."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from tndpq.kernel.sampling import RepeatedId
from tndpq.kernel.values import Value
from tndpq.numerals import amount
from tndpq.prose import prose, quoted
from tndpq.syntax import printer
from tndpq.syntax import statements as s
from tndpq.tables import CountedTable
from tndpq.text import listing, value_order

_MOST_GROUPS = 8
Rows = Fraction | float


def table_words(table: CountedTable, protected: Sequence[str]) -> list[str]:
    """Return what a count of its rows rests on."""
    spec = table.spec
    role = "exact: the table is the classifier" if spec.exact else "a sample"
    pinned = f", sha256 {table.sha256[:12]}…" if table.sha256 else ""
    weight = [] if spec.weight is None else [s.WeightLine(spec.weight)]
    missing = [s.MissingLine(spec.missing)] if spec.missing else []
    lines: list[s.Statement] = [*spec.wheres, *spec.lets, *weight, *missing, *spec.probabilities]
    lines += spec.memberships
    lines += [s.DistinctLine(spec.distinct)] if spec.distinct else []
    lines += [] if spec.unit is None else [s.UnitLine(spec.unit, spec.by)]
    name = table.name if table.path else f"in {table.name}"
    data = f"the data {name} ({role}{pinned}): {table.rows.sentence()}"
    notes = [*dependence_notes(table, protected), *reading_caveats(table, protected)]
    return [data, *map(printer.statement, lines), *notes]


def blanks_by_group(table: CountedTable, protected: Iterable[str]) -> Iterator[str]:
    """A sentence for each protected variable, if some rows have no target. The worst group is first."""
    if not table.rows.without_target:
        return
    for name in protected:
        if not table.has(name) or name == table.probability_variable:
            continue
        blanks, used = table.unanswered([name]), table.count([name])
        groups = sorted({*table.found(name), *(value for (value,) in blanks)}, key=value_order)
        counts = [(group, blanks.get((group,), 0), used.get((group,), 0)) for group in groups]
        yield blanks_text("a target", name, [(group, blank, blank + rest) for group, blank, rest in counts])


def blanks_text(lacking: str, name: str, counts: Iterable[tuple[Value, Rows, Rows]]) -> str:
    """From each group of a variable, its rows that lack something, and all its rows."""
    sizes = sorted((each for each in counts if each[2]), key=lambda each: -each[1] / each[2])
    shares = [f"{amount(blank)} of {amount(rows)} for {printer.value(group)}" for group, blank, rows in sizes]
    return f"rows without {lacking}, by {printer.name(name)}: {listing(shares, _MOST_GROUPS)}"


def reading_caveats(table: CountedTable, protected: Sequence[str]) -> list[str]:
    """The rows that were left out or skipped, and the spellings that were merged."""
    undrawn = list[str]()
    if table.rows.repeated:
        from tndpq.messages.all_rows import all_rows_notes

        undrawn += all_rows_notes(table, protected, [*filter(None, [table.spec.target])])
    return [*undrawn, *blanks_by_group(table, protected), *map(str, table.notes)]


def dependence_notes(
    table: CountedTable, protected: Sequence[str], held: Sequence[str] = ()
) -> Iterator[str]:
    """Signs that the rows are not independent, for a result in which no reservation gives them."""
    if "dependence" not in table.spec.waived:
        for warning in table.dependence_warnings([name for name in protected if table.has(name)], (), held):
            kind = "a repeated id" if isinstance(warning, RepeatedId) else "survey weights"
            yield prose(
                quoted(warning.column),
                f" looks like {kind}, so tests and intervals may overstate the evidence",
            )
