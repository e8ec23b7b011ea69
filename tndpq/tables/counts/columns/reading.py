"""Reads a large table of counts into arrays. Whatever is unusual in one is left to the plain count."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from tndpq import limits
from tndpq.tables.counts.columns.counts import Coded, ColumnCounts
from tndpq.tables.counts.counting import Counted, RowAccount
from tndpq.tables.counts.probabilities import probability_values
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.raw import Key, RowColumn

_MOST_PLACES = 15
"""Sums of such numerators stay far within 64 bits."""


def count_in_columns(scanner: Scanner, variables: Sequence[str]) -> Counted | None:
    """What `counting.count` gives, or None."""
    if (counts := scanner.attempt(lambda: _count(scanner, variables))) is None:
        return None
    columns = zip(variables, counts.columns, strict=True)
    found = {name: frozenset(each.distinct) for name, each in columns if name != scanner.names.chance}
    return Counted(tuple(variables), counts, RowAccount(counts.marginal(())[()]), found=found)


def _count(scanner: Scanner, variables: Sequence[str]) -> ColumnCounts | None:
    spec, chance = scanner.spec, scanner.names.chance
    labels, shares = (
        [name for name in variables if name != chance],
        [line.column for line in spec.probabilities],
    )
    read = [*labels, *shares, str(spec.weight)]
    places = [place for name in read for place in scanner.names.columns(name)]
    if not len(read) == len(places) == len(set(places)):
        return None
    fetched = dict(zip(read, scanner.source.arrays([Key(place) for place in places]), strict=True))
    place_of, (texts, codes, _) = dict(zip(read, places, strict=True)), fetched[read[-1]]
    if not 0 < len(codes) <= limits.CELLS:
        return None
    weights = Coded.of(scanner.weights_of({places[-1]: texts}, [1] * len(texts)), codes)
    columns: dict[str, Coded] = {}
    for name in labels:
        texts, codes, _ = fetched.pop(name)
        columns[name] = Coded.of(scanner.values_of(name, {place_of[name]: texts}), codes)
        values = columns[name].distinct
        # Merged spellings, blanks and undeclared values each need more than a count.
        if len(values) < len(texts) or not all(values) or not {*values} <= {*spec.ranges.get(name, values)}:
            return None
    if chance is not None:
        if (numerators := _numerators(scanner, [fetched.pop(name) for name in shares])) is None:
            return None
        columns[chance] = Coded.of_chances(numerators)
    counts = ColumnCounts([columns[name] for name in variables], weights)
    return counts.in_order() if all(weights.distinct) else None


def _numerators(scanner: Scanner, columns: Sequence[RowColumn]) -> Any:
    """Each row's `Probabilities`, if all have the same number of decimals and none needs rounding."""
    places = len(columns[0].texts[0]) - len("0.")
    if not 0 < places <= _MOST_PLACES:
        return None
    plain, parts = re.compile(rf"[01]\.[0-9]{{{places}}}"), {}
    for line, (texts, codes, _) in zip(scanner.spec.probabilities, columns, strict=True):
        if not all(map(plain.fullmatch, texts)):
            return None
        parts[line.value] = np.fromiter((int(text.replace(".", "")) for text in texts), np.int64)[codes]
    rest = 10**places - np.sum(list(parts.values()), axis=0)
    numerators = np.column_stack([parts.get(value, rest) for value in probability_values(scanner.spec)])
    return numerators if numerators.min() >= 0 and (numerators.sum(axis=1) == 10**places).all() else None
