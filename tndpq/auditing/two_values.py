"""The check that a result which is named as positive has one opposite."""

import shlex
from collections.abc import Collection, Sequence

from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value
from tndpq.syntax import printer
from tndpq.tables import CountedTable
from tndpq.text import name_listing, value_order

_LISTED = 8


def require_one_other_value(
    table: CountedTable, variables: Sequence[str], named: Collection[Value], flag: str
) -> None:
    """Refuse to count two values as one side unasked: either may be a slip, or stand for an empty cell.

    The variables share their values. Those that are declared, or are among several named numbers, are meant.
    """
    rows: dict[Value, Weight] = {}
    for name in variables:
        if name != table.probability_variable and name not in table.spec.ranges:
            for (value,), weight in table.count([name]).items():
                if isinstance(value, Value) and value:
                    rows[value] = rows.get(value, 0) + weight
    others = sorted(rows.keys() - set(named), key=lambda value: (-rows[value], value_order(value)))
    if len(others) < 2 or (len(set(named)) > 1 and all(value.number is not None for value in rows)):
        return
    name = next(name for name in variables if (others[-1],) in table.count([name]))
    every = sorted(rows, key=value_order)
    listed = ", ".join(map(printer.value, every)) if len(every) <= _LISTED else "…"
    declared = shlex.quote(f"{printer.name(name)} = {listed}")
    raise TndpqError(
        "no-positive",
        f"--{flag} names {name_listing(named, _LISTED)}, but `{name}` has more than one other value: "
        f"{name_listing(others[::-1], _LISTED)}",
        "list under --missing any that means an empty cell, or define the decision with --let; "
        f"if none is a slip, --values {declared} counts all the others as one side",
    )
