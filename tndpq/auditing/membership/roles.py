"""What may be asked of groups that are known only by probability, and columns that are such probabilities."""

import numpy as np

from tndpq.auditing.request import ControlledRequest
from tndpq.errors import TndpqError
from tndpq.syntax import printer
from tndpq.tables import CountedTable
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
        flag = flags[0].replace("_", "-")
        message = f"--{flag} needs each row's group, and --membership gives only its probability"
        raise TndpqError("usage", message, "leave it out; --given, --where and --let do go with --membership")


def require_groups_not_probabilities(table: CountedTable, protected: tuple[str, ...]) -> None:
    """Refuse a protected column of many fractions, each of which would be a group of its own."""
    for name in (name for name in observed(table, protected) if name not in table.spec.distinct):
        column = table.count([name]).columns[0]
        if name == table.probability_variable or not len(numbers := column.floats()[~column.blank]):
            continue
        fractions = numbers[(numbers > 0) & (numbers < 1)]
        if ((numbers >= 0) & (numbers <= 1)).all() and len(np.unique(fractions)) >= FEWEST_PROBABILITIES:
            advice = MEMBERSHIP_ADVICE.format(column=printer.name(name))
            advice += f"; if each number is a group, give --distinct {printer.name(name)}"
            raise TndpqError("usage", f"the protected column `{name}` holds fractions, not groups", advice)
