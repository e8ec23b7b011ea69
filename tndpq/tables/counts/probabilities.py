"""Probability columns, as whole numerators over one power of ten."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.values import Complement, Value
from tndpq.prose import prose, quoted
from tndpq.table_spec import MembershipColumn, ProbabilityColumn, TableSpec
from tndpq.tables.counts.arrays import combinations, index_type
from tndpq.tables.counts.columns import Column
from tndpq.tables.counts.dictionaries import value_of
from tndpq.tables.counts.probability_dictionaries import FloatProbabilities
from tndpq.tables.notes import Remark
from tndpq.tables.read.cells import first_text, require_digits
from tndpq.text import listing, suggest

ROUNDING = Fraction(1, 200)
"""How far each column may move a row's sum from 1: what rounding to two decimals does."""


def probability_values(spec: TableSpec) -> tuple[Value, ...]:
    """Return the values that the probabilities are of, having checked the `probability` lines."""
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
    spec: TableSpec, columns: Sequence[Column], padded: int
) -> tuple[Column, list[Remark]]:
    """Return each row's probabilities, and a note if rounding was made up for.

    The columns are compact. A table of counts keeps trailing zeros, which its numbers are `padded` with.
    """
    lines, values, as_written = spec.probabilities, probability_values(spec), "escape" in spec.options
    places = max(_places(line, column, as_written) for line, column in zip(lines, columns, strict=True))
    places = max(places, padded) if as_written else places
    whole, first = 10**places, columns[0]
    kind = index_type(whole * len(values))
    too_long = kind == np.dtype(object) and (len(lines), len(values)) == (1, 2)
    if too_long and all(value_of(float(value.number)) == value for value in first.values.listed):
        floats = FloatProbabilities(first.values.floats(), values.index(lines[0].value), places)
        return Column(floats, first.entries), []
    numerators = np.zeros((len(first), len(values)), kind, "F")
    for line, column in zip(lines, columns, strict=True):
        numerators[:, values.index(line.value)] = column.values.in_units(places).astype(kind)[column.entries]
    slacks = whole - numerators.sum(axis=1, dtype=kind)
    if rest := set(values).difference(line.value for line in lines):
        np.maximum(slacks, 0, out=numerators[:, values.index(rest.pop())])
        np.minimum(slacks, 0, out=slacks)
    (rows,) = slacks.nonzero()
    slacks = slacks[rows]
    if not len(rows):
        return Column.of_probabilities(numerators), []
    largest = numerators[rows].argmax(axis=1)
    numerators[rows, largest] += slacks
    wrong = (abs(slacks) > int(ROUNDING * len(lines) * whole)) | (numerators[rows, largest] < 0)
    if wrong.any():
        at = combinations((column.codes[rows[wrong]] for column in columns), int(wrong.sum()))[0][:1]
        cells = [column.cells(rows[wrong][at])[0] for column in columns]
        raise _not_one(lines, cells, 1 - Fraction(int(slacks[wrong][at][0]), whole))
    note = prose(
        "the probabilities of ",
        quoted(lines[0].variable),
        " miss a sum of 1 by up to "
        f"{int(abs(slacks).max()) / whole:.2g}; in each such row the largest makes up the difference",
    )
    return Column.of_probabilities(numerators), [Remark(note)]


def _places(line: ProbabilityColumn, column: Column, as_written: bool) -> int:
    """Return the decimal places that a column needs, having checked that it holds probabilities."""
    listed, numbers = column.values.listed, column.values.numbers
    ends = [value_of(float(end)) for end in (numbers.min(initial=0), numbers.max(initial=0))]
    outside = (value for value in (*listed, *ends) if value.number is not None and not 0 <= value.number <= 1)
    if (bad := first_text(listed) or min(outside, default=None)) is not None:
        raise no_probability(line, bad)
    written = (-int(Decimal(value.spelling).as_tuple().exponent) for value in listed if as_written)
    places = max([column.values.places(), *written])
    require_digits(places, line.column, line)
    return places


def no_probability(line: ProbabilityColumn | MembershipColumn, cell: Value) -> TndpqError:
    message = f"`{line.column}` holds `{cell.spelling[:80]}`, which is not a probability"
    advice = "write a number from 0 to 1, or a percentage with its %"
    return TndpqError("probability", message, advice, about=line)


def _not_one(lines: Sequence[ProbabilityColumn], row: Sequence[Value], total: Fraction) -> TndpqError:
    cells = ", ".join(f"{line.column} = {value}" for line, value in zip(lines, row, strict=True))
    return TndpqError(
        "probability",
        f"the probabilities of `{lines[0].variable}` sum to {float(total):.6g} in a row with {cells}",
        f"they must sum to 1, within {float(ROUNDING)} a column; "
        "if there is a further value, declare it with `values`",
        about=lines[-1],
    )
