"""Probability columns, as whole numerators over one power of ten."""

from collections.abc import Collection, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from itertools import compress

from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Probabilities
from tndpq.kernel.values import Complement, Value
from tndpq.table_spec import ProbabilityColumn, TableSpec
from tndpq.tables.notes import Remark
from tndpq.tables.read.cells import first_text, require_digits
from tndpq.text import listing, suggest

ROUNDING = Fraction(1, 200)
"""How far each column may move a row's sum from 1: what rounding to two decimals does."""


def probability_values(spec: TableSpec) -> tuple[Value, ...]:
    """The values that the probabilities are of, having checked the `probability` lines."""
    if not spec.probabilities:
        return ()
    first, listed = spec.probabilities[0], dict[Value, None]()
    declared = [value for value in spec.ranges.get(first.variable, ()) if value]
    for line in spec.probabilities:
        if line.variable != first.variable:
            message = f"`{first.variable}` and `{line.variable}` both have probability columns"
            raise TndpqError("probability", message, "only one variable may", about=line)
        if line.value in listed or not line.value:
            fault = "has two probability columns" if line.value else "cannot have a probability column"
            message = f"`{line.variable}: {line.value}` {fault}"
            raise TndpqError("probability", message, "remove this one", about=line)
        if declared and line.value not in declared:
            message = f"`{line.value}` is not a declared value of `{line.variable}`"
            advice = suggest(line.value.spelling, declared, "values")
            raise TndpqError("probability", message, advice, about=line)
        listed[line.value] = None
    if len(without := [f"`{value}`" for value in declared if value not in listed]) > 1:
        message = f"{listing(without)} of `{first.variable}` have no probability column"
        advice = "all values but one need one"
        raise TndpqError("probability", message, advice, about=spec.probabilities[-1])
    return tuple(dict.fromkeys(declared)) or (*listed, Complement(first.value))[: max(2, len(listed))]


def read_probabilities(
    lines: Sequence[ProbabilityColumn],
    values: Sequence[Value],
    columns: Sequence[Sequence[Value]],
    as_written: bool,
) -> tuple[list[Probabilities], list[Remark]]:
    """Each row's chances, and a note if rounding was made up for. `as_written` keeps trailing zeros."""
    distinct = [dict.fromkeys(cells) for cells in columns]
    places = max(_places(line, cells, as_written) for line, cells in zip(lines, distinct, strict=True))
    whole, scale = 10**places, Context(prec=places + 1).scaleb
    by_value: dict[Value, list[int]] = {}
    for line, cells, found in zip(lines, columns, distinct, strict=True):
        numerators = {value: int(scale(value.number or 0, places)) for value in found}
        by_value[line.value] = list(map(numerators.__getitem__, cells))
    slacks = [whole - total for total in map(sum, zip(*by_value.values(), strict=True))]
    if rest := [value for value in values if value not in by_value]:
        by_value[rest[0]] = [max(slack, 0) for slack in slacks]
        slacks = [min(slack, 0) for slack in slacks]
    chances: list[Probabilities] = list(zip(*(by_value[value] for value in values), strict=True))
    allowed = int(ROUNDING * len(lines) * whole)
    worst, wrong = max(map(abs, slacks)), []
    for row, slack in compress(enumerate(slacks), slacks):
        parts = list(chances[row])
        if abs(slack) > allowed or max(parts) + slack < 0:
            wrong.append((tuple(cells[row] for cells in columns), Fraction(whole - slack, whole)))
        parts[parts.index(max(parts))] += slack
        chances[row] = tuple(parts)
    if wrong:
        raise _not_one(lines, *min(wrong))
    note = (
        f"the probabilities of `{lines[0].variable}` miss a sum of 1 by up to {worst / whole:.2g}; "
        "in each such row the largest makes up the difference"
    )
    return chances, [Remark(note)] if worst else []


def _places(line: ProbabilityColumn, values: Collection[Value], as_written: bool) -> int:
    """The decimal places that a column needs, having checked that it holds probabilities."""
    outside = (value for value in values if value.number is not None and not 0 <= value.number <= 1)
    if (bad := first_text(values) or min(outside, default=None)) is not None:
        message = f"`{line.column}` holds `{bad.spelling[:80]}`, which is not a probability"
        advice = "write a number from 0 to 1, or a percentage with its %"
        raise TndpqError("probability", message, advice, about=line)
    numbers = (Decimal(value.spelling) if as_written else value.number or Decimal(0) for value in values)
    places = max(0, -min(int(number.as_tuple().exponent) for number in numbers))
    require_digits(places, line.column, line)
    return places


def _not_one(lines: Sequence[ProbabilityColumn], row: Sequence[Value], total: Fraction) -> TndpqError:
    cells = ", ".join(f"{line.column} = {value}" for line, value in zip(lines, row, strict=True))
    return TndpqError(
        "probability",
        f"the probabilities of `{lines[0].variable}` sum to {float(total):.6g} in a row with {cells}",
        f"they must sum to 1, within {float(ROUNDING)} a column; "
        "if there is a further value, declare it with `values`",
        about=lines[-1],
    )
