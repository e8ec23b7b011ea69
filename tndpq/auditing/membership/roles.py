"""What may be asked of groups that are known only by probability, and columns that are such probabilities."""

import numpy as np

from tndpq.auditing.flags import spelling
from tndpq.auditing.request import ControlledRequest
from tndpq.errors import TndpqError
from tndpq.syntax import printer
from tndpq.tables import Column, CountedTable
from tndpq.tables.counts.weights import FEWEST_PROBABILITIES, MEMBERSHIP_ADVICE

_NEED_GROUPS = (
    *("adjust", "by", "search", "on_average", "counterfactual", "graph", "score", "reference", "risk"),
    *("baseline", "inputs"),
)


def observed(table: CountedTable, names: tuple[str, ...]) -> tuple[str, ...]:
    """Return those of these variables of which each row has a value."""
    return tuple(name for name in names if name not in table.memberships)


def require_membership_roles(table: CountedTable, request: ControlledRequest) -> None:
    """Refuse the flags that need each row's group, and probabilities that nothing asks about."""
    if not table.memberships:
        return
    if stray := table.memberships - {*request.protected}:
        message = f"--membership names `{min(stray)}`, which is not in --protected"
        raise TndpqError("usage", message, "add it there, spelt the same")
    if flags := [name for name in _NEED_GROUPS if getattr(request, name, None)]:
        message = f"{spelling(flags[0])} needs each row's group, and --membership gives only its probability"
        raise TndpqError("usage", message, "leave it out; --given, --where and --let do go with --membership")


def require_groups_not_probabilities(table: CountedTable, protected: tuple[str, ...]) -> None:
    for name in observed(table, protected):
        if name not in (*table.spec.distinct, table.probability_variable):
            require_no_fractions(name, table.count([name]).columns[0])


def require_no_fractions(name: str, column: Column) -> None:
    """Refuse a protected column of many fractions. As groups or in bands, probabilities would hide a gap."""
    numbers = column.floats()[~column.blank]
    fractions = numbers[(numbers > 0) & (numbers < 1)]
    outside = np.unique(numbers[(numbers < 0) | (numbers > 1)])  # One such number may be a code for unknown.
    if len(outside) <= 1 and len(np.unique(fractions)) >= FEWEST_PROBABILITIES:
        spelt = printer.name(name)
        advice = f"{MEMBERSHIP_ADVICE.format(column=spelt)}; if each is a group, give --distinct {spelt}"
        raise TndpqError("usage", f"the protected column `{name}` holds fractions, not groups", advice)
