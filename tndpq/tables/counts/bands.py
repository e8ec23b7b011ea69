"""Finds the column of numbers from which a column of bands was cut before the table was saved."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.tables.counts.table import CountedTable
from tndpq.text import name_words

_MOST_BANDS, _SAMPLED_ROWS = 100, 2_000
_BANDED = re.compile(
    r"\b(?:bands?|bins?|binned|buckets?|brackets?|range|(?:dec|terc|quart|quint|quant)ile)\b"
)
_GROUPED = re.compile(r" (?:group|grp|cat|category|class|level|tier)$")
_NUMBER = re.compile(r"[0-9]+(?:,[0-9]{3}\b)*(?:\.[0-9]+)?")

_Span = tuple[float, float, str]
"""The least and the greatest number in a band, and its label."""


def raw_column(table: CountedTable, name: str) -> str | None:
    """Return the column whose numbers this one parts into runs, if its name or labels say so too.

    Runs alone would not do: a state's zip codes are one, and are no finer measure of the state.
    """
    if table.scanner is None or len(places := table.scanner.names.columns(name)) != 1:
        return None
    if table.scanner.source.first_variety(places[0], _SAMPLED_ROWS) > 4 * _MOST_BANDS:
        return None  # That spares a dear count.
    if table.is_continuous(name) or len(counts := table.count([name])) > _MOST_BANDS:
        return None
    source, words = table.scanner.source, name_words(name)
    labels = [value for (value,) in counts if isinstance(value, Value) and value]
    cuts_named = all(value.number is None and _NUMBER.search(value) for value in labels)
    if not (cuts_named or _BANDED.search(words) or _GROUPED.search(words)):
        return None
    try:
        columns = source.sampled_rows(_SAMPLED_ROWS).texts
    except TndpqError:  # A column that is not in use need not be readable.
        return None
    for column, texts in zip(source.header, columns, strict=True):
        if (spans := _spans(columns[places[0]], texts)) and table.has(column):
            named = _BANDED.search(words) or _GROUPED.sub("", words) == name_words(column)
            if (named and _share_a_word(name, column)) or (cuts_named and _name_their_cuts(spans)):
                return column
    return None


def _share_a_word(one: str, other: str) -> bool:
    return not set(name_words(one).split()).isdisjoint(name_words(other).split())


def _spans(bands: Sequence[str], texts: Sequence[str]) -> list[_Span]:
    """Return the bands in order, if they at most touch and one of them holds several numbers."""
    numbers: dict[str, set[float]] = {}
    for band, text in set(zip(bands, texts, strict=True)):
        if band.strip() and (number := Value(text).number) is not None:
            numbers.setdefault(band, set()).add(float(number))
    spans = sorted((min(own), max(own), band) for band, own in numbers.items())
    apart = all(lower[1] <= upper[0] for lower, upper in pairwise(spans))
    return spans if apart and len(spans) > 1 and any(low < high for low, high, _ in spans) else []


def _name_their_cuts(spans: Sequence[_Span]) -> bool:
    """Return whether the labels have a number between each two bands, in any unit: `50k`, `50%`."""
    for (_, end, lower), (start, _, upper) in pairwise(spans):
        named = [float(number.replace(",", "")) for number in _NUMBER.findall(f"{lower} {upper}")]
        if not any(end <= number * unit <= start for number in named for unit in (1, -1, 1000, 0.01)):
            return False
    return True
