"""What a model's audit needs: a table's rows to query it on, and a table of its answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Cell, Weight
from tndpq.table_spec import TableSpec
from tndpq.tables.counts import counting
from tndpq.tables.counts.counting import Counted, RowAccount
from tndpq.tables.counts.counts import Counts, too_many_cells
from tndpq.tables.counts.names import Names
from tndpq.tables.counts.scanning import Scan, Scanner
from tndpq.tables.counts.table import CountedTable
from tndpq.tables.engines.raw import TooManyRows, too_many_rows


def scan_rows(
    table: CountedTable, names: Sequence[str], with_unsettled: bool = False, numbers: Collection[str] = ()
) -> tuple[Scanner, Scan]:
    """Return a scan of the source's own rows, in which every cell of these names has its `raw` text.

    `with_unsettled` keeps those rows too that `where` drops and cannot settle. The plain numbers of a
    continuous column among `numbers` come as floats, with no text.
    """
    scanner = table.scanner
    if scanner is None or table.probability_variable in names:
        raise TndpqError("data", f"{table.name} has counts or probabilities here, not single rows")
    table.bind(names)
    if not scanner.source.keeps_order:
        try:
            scanner.source.hold_rows()
        except TooManyRows:
            raise too_many_rows(scanner.source) from None
    columns, _ = scanner.names.needed([*names, *scanner.filters])
    as_text = [name for name in (*names, *columns) if name not in numbers]
    scan = scanner.by_row([*names, *columns], as_text=[*as_text, table.spec.weight or ""])
    if not scan.kept.any():
        advice = "loosen `where`" if len(scan.kept) else ""
        raise TndpqError("no-rows", f"no rows of {table.name} are left to query the model on", advice)
    if with_unsettled and (unsettled := scanner.unsettled(scan)):
        scan = replace(scan, kept=scan.kept | unsettled.dropped)
    return scanner, scan


def table_of_counts(
    name: str,
    variables: Sequence[str],
    cells: Mapping[tuple[Cell, ...], Weight],
    spec: TableSpec,
    *,
    rows: RowAccount | None = None,
) -> CountedTable:
    """Return a table of counts that are in memory, as `Counts` or any mapping.

    `rows` accounts for the rows that they were made from.

    The spec's `let`, `where`, `weight` and `missing` are taken as applied, and its probability
    columns need not exist. Probabilities follow the order of `probability_values` and sum to a power of ten.
    """
    counts = Counts.of(variables, cells)
    if counts.size > limits.CELLS:
        raise too_many_cells(variables)
    roles = TableSpec(target=spec.target, ranges=spec.ranges)
    names = Names(list(variables), roles, name)
    names.probability_variable = spec.probabilities[0].variable if spec.probabilities else None
    table = CountedTable(name, replace(spec, sha256=None, options={}), names, None)
    blanks = Counts.none(variables)
    if (
        spec.target in variables
        and spec.target != names.probability_variable
        and (blank := counts.column(str(spec.target)).blank).any()
    ):
        counts, blanks = counts.take(~blank), counts.take(blank)
    if not counts:
        raise TndpqError("no-rows", f"{name} has no rows with a target")
    counting.require_ranges(spec, counts)
    table.hold(Counted(counts, blanks, rows or RowAccount(counts.weights.total(), 0, blanks.weights.total())))
    return table
