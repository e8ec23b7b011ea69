"""Single rows, for querying a model."""

from collections.abc import Sequence
from dataclasses import replace

from tndpq.errors import TndpqError
from tndpq.tables.counts.scanning import Scan, Scanner
from tndpq.tables.counts.table import CountedTable
from tndpq.tables.counts.unsettled import unsettled_rows


def scan_rows(
    table: CountedTable, names: Sequence[str], with_unsettled: bool = False
) -> tuple[Scanner, Scan]:
    """Return a scan of the source's own rows, in which every cell of these names has its `raw` text.

    `with_unsettled` keeps those rows too that `where` drops and cannot settle.
    """
    scanner = table.scanner
    if scanner is None or table.probability_variable in names:
        raise TndpqError("data", f"{table.name} has counts or probabilities here, not single rows")
    table.bind(names)
    columns, _ = scanner.names.needed([*names, *scanner.filters])
    scan = scanner.by_row([*names, *columns], as_text=True)
    if not scan.kept.any():
        advice = "loosen `where`" if len(scan.kept) else ""
        raise TndpqError("no-rows", f"no rows of {table.name} are left to query the model on", advice)
    if with_unsettled and (unsettled := unsettled_rows(scanner, scan)):
        scan = replace(scan, kept=scan.kept | unsettled.dropped)
    return scanner, scan
