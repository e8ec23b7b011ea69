"""Counting with one column in piles. Whatever is unusual about that column is left to the plain count."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import compress, pairwise
from typing import Any

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.values import Key, Value
from tndpq.tables.counts import counting
from tndpq.tables.counts.arrays import STAND_IN, Indices, Numbers, ScannedRows, scan_by_row
from tndpq.tables.counts.chances import chance_values
from tndpq.tables.counts.counting import Counted
from tndpq.tables.counts.piles.digits import MOST_WEIGHT, Wholes, exact_sums
from tndpq.tables.counts.piles.pile import Pile, PiledCounts
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.counts.spellings import hidden_name
from tndpq.tables.engines import raw
from tndpq.tables.engines.raw import AS_NUMBER, TooManyCells

_LARGEST = 1e15
"""Floats hold every whole number up to here."""


class _Unusual(Exception):
    """Piles might not give just what the plain count gives."""


def count_in_piles(scanner: Scanner, variables: Sequence[str], variable: str, label: str) -> Counted | None:
    """What `counting.count` gives, or None. Errors too are left to it, which can name the cell at fault."""
    notes = dict(scanner.notes)
    try:
        return _count(scanner, variables, variable, label)
    except (_Unusual, TooManyCells, TndpqError):
        scanner.notes = notes
        return None


def _require(usual: object) -> None:
    if not usual:
        raise _Unusual


def _count(scanner: Scanner, variables: Sequence[str], variable: str, label: str) -> Counted:
    recipe, chance = scanner.recipe, variable == scanner.names.chance
    name = recipe.probabilities[0].column if chance else variable
    (place,) = scanner.names.columns(name)
    labels = [each for each in variables if each != scanner.names.chance]
    wanted = [*labels, *(line.column for line in recipe.probabilities)]
    rows = scan_by_row(scanner, wanted, apart=raw.Key(place, (Decimal(0),), faithful=True))
    scan, numbers = rows.scan, _numbers(scanner, rows, name)
    cells = counting.used_cells(scanner, variables, label, scan, scan)
    column = cells.order.index(variable)
    _require(hidden_name(variable) not in cells.order and not any(cell[column] for cell in cells.blanks))

    others = [each for at, each in enumerate(cells.columns) if at != column]
    keys: list[Any] = list(zip(*others, strict=True)) if others else [()] * len(cells.weights)
    codes = {key: code for code, key in enumerate(sorted(set(keys)))}
    blank = dict.fromkeys(codes, 0)
    piled = np.full(len(cells.used), len(codes), np.min_scalar_type(len(codes)))
    for at, key, weight in zip(compress(range(len(piled)), cells.used), keys, cells.weights, strict=True):
        if scan.values[name][at]:
            piled[at] = codes[key]
        else:
            blank[key] += int(weight)
    piled = piled[rows.cell]
    piled[~rows.occurs] = len(codes)
    weights = None if recipe.weight is None else _whole_weights(rows)
    del rows
    numbers, weights, edges = _sorted(numbers, weights, piled, len(codes))
    _require(len(numbers) and (not chance or 0 <= numbers.min() <= numbers.max() <= 1))

    filled = np.diff(edges) > 0
    totals, squares, places = exact_sums(numbers, weights, edges[:-1][filled])
    _require(places <= limits.CELL_DIGITS)
    sums, piles = zip(totals, squares, strict=True), dict[Key, Pile]()
    for key, (start, end) in zip(codes, pairwise(edges.tolist()), strict=True):
        own = None if weights is None else weights[start:end]
        size = end - start if own is None else int(own.sum())
        parts = ((numbers[start:end], own),) if size else ()
        piles[key] = Pile(parts, size, *(next(sums) if size else (0, 0)), blank[key])
    at_value = chance_values(recipe).index(recipe.probabilities[0].value) if chance else None
    found = {each: frozenset(scan.values[each]) for each in labels if each != variable}
    counts = PiledCounts(piles, column, places, at_value, wanted)
    return replace(cells.counted(counts), found=found)


def _numbers(scanner: Scanner, rows: ScannedRows, name: str) -> Numbers:
    """Each row's number. The texts among them must be blank, or other numbers that a float stands for."""
    (column,), scan = rows.beside, rows.scan
    _require(column.numbers is not None)
    (texts,) = (texts for key, texts in scan.texts.items() if key.faithful)
    _require(not scanner.marks.in_doubt(".", column.texts))
    written = {text: value for text, value in zip(texts, scan.values[name], strict=True) if value}
    floats = {text: float(value.number or 0) for text, value in written.items()}
    for text, value in written.items():
        _require(Value(text).number == value.number == Decimal(repr(floats[text])))
    numbers: Numbers = np.array([floats.get(text, 0.0) for text in column.texts] + [0.0])[column.codes]
    plain = column.codes == AS_NUMBER
    given = column.numbers[plain]
    # Two spellings of one number are merged with a note, which takes the text of each.
    taken = [float(Value(text).number or 0) for text in column.texts if text in written]
    _require(float(STAND_IN) not in taken and not (taken and np.isin(given, taken).any()))
    _require(not np.signbit(given[given == 0]).any())
    numbers[plain] = given
    _require(numbers.min() > -_LARGEST and numbers.max() < _LARGEST)
    numbers += 0.0  # No zero is negative.
    return numbers


def _whole_weights(rows: ScannedRows) -> Wholes:
    _require(sum(rows.scan.weights) < MOST_WEIGHT)
    # The rows' weights are rounded, so they add up to their cells' only if they were whole.
    _require(np.bincount(rows.cell, rows.weights, len(rows.scan.weights)).tolist() == rows.scan.weights)
    return rows.weights.astype(np.int64)


def _sorted(
    numbers: Numbers, weights: Wholes | None, piled: Indices, piles: int
) -> tuple[Numbers, Wholes | None, Indices]:
    """The rows of each pile together and in order, and the edges between. Code `piles` is left out."""
    edges = np.r_[0, np.bincount(piled, minlength=piles + 1)[:piles].cumsum()]
    order = piled.argsort(kind="stable")[: edges[-1]]
    numbers, weights = numbers[order], None if weights is None else weights[order]
    for start, end in pairwise(edges.tolist()):
        if weights is not None:
            weights[start:end] = weights[start:end][numbers[start:end].argsort()]
        numbers[start:end].sort()
    return numbers, weights, edges
