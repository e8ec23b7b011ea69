"""Counting with one column in piles. Whatever is unusual about that column is left to the plain count."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from tndpq import limits
from tndpq.kernel.trusted import Cell, Weight
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.tables.counts import counting
from tndpq.tables.counts.arrays import Indices
from tndpq.tables.counts.counting import Counted, Counts, UsedCells
from tndpq.tables.counts.piles.pile import Pile, PiledCounts, value_of
from tndpq.tables.counts.piles.sums import MOST_WEIGHT, exact_sums
from tndpq.tables.counts.probabilities import probability_values
from tndpq.tables.counts.scanning import Scan, Scanner, Unusual
from tndpq.tables.counts.spellings import hidden_name
from tndpq.tables.engines.floats import Numbers, Wholes

_LARGEST = 1e15
"""Floats hold every whole number up to here."""


class _Part(NamedTuple):
    """The numbers of one cell of the scan, each of which weighs `unit`."""

    numbers: Numbers
    unit: int


def count_in_piles(scanner: Scanner, variables: Sequence[str], variable: str, label: str) -> Counted | None:
    """What `counting.count` gives, or None."""
    return scanner.attempt(lambda: _count(scanner, variables, variable, label))


def _require(usual: object) -> None:
    if not usual:
        raise Unusual


def _count(scanner: Scanner, variables: Sequence[str], variable: str, label: str) -> Counted:
    spec, chance = scanner.spec, variable == scanner.names.chance
    name = spec.probabilities[0].column if chance else variable
    labels = [each for each in variables if each != scanner.names.chance]
    wanted = [*labels, *(line.column for line in spec.probabilities)]
    scan = scanner.scan_listing(wanted, name)
    _require(sum(scan.weights) < MOST_WEIGHT)
    cells = counting.used_cells(scanner, variables, label, scan, scan)
    _require(hidden_name(variable) not in cells.order)
    column, every_part = cells.order.index(variable), _parts(scan, name, spec.weight is not None)
    if any(cell[column] for cell in cells.blanks):
        cells = replace(cells, blanks=_blanks(scan, cells, labels, column, every_part))

    others = [each for at, each in enumerate(cells.columns) if at != column]
    keys: list[Any] = list(zip(*others, strict=True)) if others else [()] * len(cells.weights)
    parts: dict[Key, list[_Part]] = {key: [] for key in sorted(set(keys))}
    blank = dict.fromkeys(parts, 0)
    for key, part, weight in zip(keys, compress(every_part, cells.used), cells.weights, strict=True):
        if part is None:
            blank[key] += int(weight)
        else:
            parts[key].append(part)
    piles, places = _piles(parts, blank, chance, _places_as_written(scan) if "escape" in spec.options else 0)
    at = probability_values(spec).index(spec.probabilities[0].value) if chance else None
    found = {each: frozenset(scan.values[each]) for each in labels if each != variable}
    return replace(cells.counted(PiledCounts(piles, column, places, at, wanted)), found=found)


def _piles(
    parts: dict[Key, list[_Part]], blank: dict[Key, int], chance: bool, fewest_places: int
) -> tuple[dict[Key, Pile], int]:
    """Each key's pile, and the decimal places of their sums' unit."""
    numbers, weights, edges = _sorted(list(parts.values()))
    lowest, highest = numbers.min(), numbers.max()
    _require(0 <= lowest <= highest <= 1 if chance else -_LARGEST < lowest <= highest < _LARGEST)
    totals, squares, places = exact_sums(numbers, weights, edges[:-1][np.diff(edges) > 0], fewest_places)
    _require(places <= limits.CELL_DIGITS)
    sums, piles = zip(totals, squares, strict=True), dict[Key, Pile]()
    for key, (start, end) in zip(parts, pairwise(edges.tolist()), strict=True):
        own = None if weights is None else weights[start:end]
        size = end - start if own is None else int(own.sum())
        held = ((numbers[start:end], own),) if size else ()
        piles[key] = Pile(held, size, *(next(sums) if size else (0, 0)), blank[key])
    return piles, places


def _parts(scan: Scan, name: str, weighted: bool) -> list[_Part | None]:
    """Each cell's numbers, or None if it is blank."""
    (texts,) = (texts for key, texts in scan.texts.items() if key.listed)
    values, listed = scan.values[name], scan.numbers
    stand_ins = {value for value, each in zip(values, listed, strict=True) if each is not None}
    cells = list(zip(texts, values, listed, strict=True))
    written = {text: value for text, value, each in cells if each is None and value}
    floats = {text: _float(text, value) for text, value in written.items()}
    # Two spellings of one number are merged with a note, which takes the text of each.
    _require(stand_ins.isdisjoint(written.values()))
    if taken := [number for number in floats.values() if number]:  # No zero is listed.
        _require(not _any_among([each for each in listed if each is not None], taken))

    def part(text: str, value: Value, numbers: Numbers | None, weight: Weight) -> _Part | None:
        if numbers is None and value:
            numbers = np.full(1 if weighted else int(weight), floats[text])
        unit, rest = divmod(weight, 1 if numbers is None else len(numbers))
        _require(not rest)
        return None if numbers is None else _Part(numbers, unit)

    return [part(*cell, weight) for cell, weight in zip(cells, scan.weights, strict=True)]


def _blanks(
    scan: Scan, cells: UsedCells, labels: list[str], column: int, parts: list[_Part | None]
) -> Counts:
    """The rows without a target, with their own numbers in place of the stand-ins."""
    found: list[tuple[Cell, ...]] = []
    weights: list[Weight] = []
    for at, part in enumerate(parts):
        if scan.kept[at] and not cells.used[at]:
            cell = [scan.values[name][at] if name in labels else MISSING for name in cells.order]
            if part is None:
                found.append(tuple(cell))
                weights.append(scan.weights[at])
                continue
            numbers, rows = np.unique(part.numbers, return_counts=True)
            _require(len(found) + len(numbers) <= limits.CELLS and np.abs(numbers).max() < _LARGEST)
            found += ((*cell[:column], value_of(each), *cell[column + 1 :]) for each in numbers.tolist())
            weights += (rows * part.unit).tolist()
    return counting.add_columns([*zip(*found, strict=True)], weights)


def _places_as_written(scan: Scan) -> int:
    """A table of counts gives its probabilities' unit by their places, so all must have as many."""
    ((key, texts),) = (each for each in scan.texts.items() if each[0].listed)
    left = (text for text, numbers in zip(texts, scan.numbers, strict=True) if text and numbers is None)
    _require(key.padded > 1 and all(re.fullmatch(rf"[01]\.[0-9]{{{key.padded}}}", text) for text in left))
    return key.padded


def _float(text: str, value: Value) -> float:
    """For a number that the engine has left as text. It must be plain, and one that a float stands for."""
    number = float(value.number or 0)
    _require(Value(text).number == value.number == Decimal(repr(number)))
    _require(number or "-" not in text)
    return number


def _any_among(arrays: list[Numbers], taken: list[float]) -> bool:
    numbers = np.concatenate([*arrays, [np.inf]])
    numbers.sort()
    return bool((numbers[numbers.searchsorted(taken)] == taken).any())


def _sorted(piles: list[list[_Part]]) -> tuple[Numbers, Wholes | None, Indices]:
    """The numbers of each pile together and in order, their weights unless all are 1, and their edges."""
    parts = [part for pile in piles for part in pile]
    _require(parts)
    numbers, units = np.concatenate([part.numbers for part in parts]), [part.unit for part in parts]
    weights = np.repeat(units, [len(part.numbers) for part in parts]) if max(units) > 1 else None
    edges = np.cumsum([0, *(sum(len(part.numbers) for part in pile) for pile in piles)])
    for start, end in pairwise(edges.tolist()):
        if weights is not None:
            weights[start:end] = weights[start:end][numbers[start:end].argsort()]
        numbers[start:end].sort()
    return numbers, weights, edges
