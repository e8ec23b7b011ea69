"""What all the rows show, where `unit` draws one of each person's."""

from collections.abc import Iterator, Sequence
from itertools import product

from tndpq import stats
from tndpq.kernel.evidence import Scope
from tndpq.kernel.table.cutoffs import numeric
from tndpq.kernel.table.guards.undrawn import widest_gap
from tndpq.kernel.table.source import Data
from tndpq.numerals import amount, in_points, whole_percent
from tndpq.tables import CountedTable


def all_rows_notes(table: CountedTable, protected: Sequence[str], targets: Sequence[str]) -> Iterator[str]:
    """Under `unit`, each protected variable's widest gap when every row counts."""
    if not (table.rows.repeated and (every := table.undrawn)):
        return
    names = [name for name in protected if every.has(name) and name != every.probability_variable]
    every.use([*names, *targets])
    data = Data(every, False, stats, {}, {name for name in targets if numeric(every, name)})
    for name, target in product(names, targets):
        if gap := widest_gap(data, Scope((name,), (target,))):
            (higher,), (lower,), (one, other) = gap.higher, gap.lower, gap.tallies
            yield (
                f"over all {amount(every.rows.used)} rows, not one for each {table.spec.unit}, the gap by "
                f"{name} is {in_points(gap.size)} points: {target} is {gap.value} for "
                f"{whole_percent(one.mean)} of {higher} and {whole_percent(other.mean)} of {lower}"
            )
