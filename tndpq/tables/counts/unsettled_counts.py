"""The counts of the rows that `where` settles only through an empty cell or a merged spelling."""

from collections.abc import Sequence

from tndpq.kernel.trusted import Unsettled
from tndpq.tables.counts.counting import left_out_counts, scans_of, used_counts, with_target
from tndpq.tables.counts.scanning import Scanner


def count_unsettled(scanner: Scanner, variables: Sequence[str]) -> Unsettled:
    """Count the rows that `where` cannot settle. Those dropped have no probabilities."""
    _, scan = scans_of(scanner, variables, with_unsettled=True)
    labels = [name for name in variables if name != scanner.names.probability_variable]
    if (rows := scanner.unsettled(scan)) is None:
        return Unsettled({}, {})
    weights = scan.if_kept() if scan.if_kept else scan.weights
    dropped = left_out_counts(scan, variables, labels, rows.dropped & (weights.numerators > 0), weights)
    used = with_target(scanner, scan)
    # All the rows used are read, so that these have their probabilities in the same unit.
    kept = (
        used_counts(scanner, scan, variables, used).take(rows.kept[used]) if (rows.kept & used).any() else {}
    )
    return Unsettled(dropped, kept, rows.empty, rows.merged)
