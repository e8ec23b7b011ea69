"""The `membership` lines of a spec, checked before anything is read."""

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.table_spec import TableSpec
from tndpq.text import name_listing


def require_sensible_memberships(spec: TableSpec) -> None:
    variables, taken = {line.variable for line in spec.memberships}, {let.name for let in spec.lets}
    for at, line in enumerate(spec.memberships):
        earlier, group = spec.memberships[:at], f"`{line.variable}: {line.value}`"
        if not line.value:
            fault = f"{group} cannot have a probability", "rows without one are that group"
        elif any((other.variable, other.value) == (line.variable, line.value) for other in earlier):
            fault = f"{group} has two columns of probabilities", "remove one"
        elif any(other.column == line.column for other in earlier):
            fault = f"`{line.column}` is the probability of two groups", "give each group its own column"
        elif line.variable in taken or line.column in variables:
            fault = f"`{line.variable}` or `{line.column}` names two things", "give the variable another name"
        elif line.column in (spec.target, spec.weight, *spec.distinct):
            fault = f"`{line.column}` is the probability of {group}, and has another role too", "give it one"
        elif spec.probabilities:
            fault = "the target and the groups cannot both be probabilities", "make a decision with `let`"
        else:
            continue
        raise TndpqError("probability", *fault, about=line)
    if len(spec.memberships) > limits.MEMBERSHIP_GROUPS:
        message = f"{name_listing(variables)} has more groups than the limit of {limits.MEMBERSHIP_GROUPS}"
        raise TndpqError("limit", message, "leave the smallest to the remainder", about=spec.memberships[-1])
