"""What a group is called in a table or a chart."""

from collections import Counter
from collections.abc import Sequence

from tndpq.kernel.values import Value
from tndpq.tables import CountedTable


def shared_values(table: CountedTable, protected: Sequence[str]) -> frozenset[Value]:
    """The values that several of these variables have. In a label, each needs its variable's name."""
    owners = Counter(cell for name in protected for (cell,) in table.count([name]) if isinstance(cell, Value))
    return frozenset(value for value, count in owners.items() if count > 1)
