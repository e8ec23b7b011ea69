"""A column of weights."""

import re
from fractions import Fraction

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value
from tndpq.table_spec import TableSpec
from tndpq.tables.counts.arrays import integers, product
from tndpq.tables.counts.columns import Column
from tndpq.tables.counts.counts import Weights, simplified
from tndpq.tables.counts.dictionaries import value_of
from tndpq.tables.read import cells

FEWEST_PROBABILITIES = 8
"""A column with so many different fractions, and no number above 1, is taken for probabilities."""
MEMBERSHIP_ADVICE = (
    "if they are probabilities of belonging to a group, give "
    "--protected VARIABLE --membership 'VARIABLE: GROUP = {column}'"
)


def read_weights(name: str, column: Column, spec: TableSpec) -> Weights:
    """Return the weights that a column's rows have."""
    listed, numbers = column.values.listed, column.values.numbers
    if "escape" not in spec.options and (text := cells.first_text(listed)):
        _weight(name, spec, text)
    if not spec.exact and len(column.values) >= FEWEST_PROBABILITIES and _are_of_groups(column):
        message = f"the weight column `{name}` holds fractions, but a sample's weights are whole numbers"
        raise TndpqError("weight", message, MEMBERSHIP_ADVICE.format(column=name), about=("weight", name))
    weights = Weights.of([_weight(name, spec, value) for value in listed])
    faulty = numbers < 0 if spec.exact else (numbers < 0) | (numbers % 1 != 0)
    if faulty.any():
        _weight(name, spec, value_of(float(numbers[faulty].min())))
    decimals = column.values.only(np.arange(len(column.values)) >= len(listed))
    unit = 10 ** (places := decimals.places())
    parts = (weights.numerators, unit), (decimals.in_units(places), weights.denominator)
    numerators = np.concatenate([product(part, integers([scale])) for part, scale in parts])
    return Weights(integers(numerators[column.entries]), weights.denominator * unit)


def _are_of_groups(column: Column) -> bool:
    """Return whether the weights are probabilities, but too large for one distribution over the rows."""
    weights = column.values.floats()
    return bool(weights.max() <= 1 and weights.sum() > 1.01)


def _weight(name: str, spec: TableSpec, value: Value) -> Weight:
    """Return one weight, having checked it."""
    about = ("weight", name)
    if "escape" in spec.options and re.fullmatch("[0-9]{1,2000}/[1-9][0-9]{0,2000}", value):
        weight = Fraction(value.spelling)
    elif value.number is None or value.number < 0:
        held = f"holds `{value.spelling[:80]}`" if value else "has an empty cell"
        advice = "a weight counts rows: it is a number, at least 0"
        raise TndpqError("weight", f"the weight column `{name}` {held}", advice, about=about)
    else:
        digits = max(value.number.adjusted(), -int(value.number.as_tuple().exponent))
        cells.require_digits(digits, name, about)
        weight = Fraction(value.number)
    if weight.denominator > 1 and not spec.exact:
        raise TndpqError(
            "weight",
            f"the weight column `{name}` holds {value}, but a sample's weights are whole numbers",
            "survey weights are not supported; if the table is the classifier itself, "
            "add --exact, or `exact` on the data line",
            about=about,
        )
    return simplified(weight)
