"""Hidden variables that tell apart the spellings which reading has merged."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from tndpq.kernel.values import MISSING, Value, Verbatim
from tndpq.table_spec import Let, atoms, named, orders, values_named
from tndpq.tables.counts.columns import Column, distinct_rows
from tndpq.tables.counts.names import hidden_name


def texts_apart(pairs: Iterable[tuple[Value, Value]]) -> dict[tuple[Value, Value], str]:
    """Return, for each value and hidden value, a text of its own that reads as the value.

    It is the original spelling if that does, and else the usual one with spaces added.
    """
    texts, taken = {}, set[str]()
    for value, hidden in sorted(pairs):
        original = hidden.spelling.partition("=")[2]
        text = original if type(value)(original) == value else value.spelling
        while hidden and text in taken:
            text += " "
        texts[value, hidden] = text
        if hidden:
            taken.add(text)
    return texts


def written_columns(
    variables: Iterable[str],
    columns: Mapping[str, Column],
    spellings: Mapping[str, Column],
    lets: Sequence[Let],
    events: Sequence[str],
) -> dict[str, Column]:
    """Return the hidden column of each of these variables in which some value is spelt in several ways.

    A `let` takes over the spellings of the values that it names, and one of the `events` those of all that
    it tests for equality. To one that puts numbers in order, their form means nothing.
    """
    cuts, names = values_named(*lets), [*spellings, *(let.name for let in lets)]
    distinct, places = distinct_rows(
        {("value", name): columns[name].coarsened(cuts) for name in names}
        | {("spelling", name): column.coarsened(cuts) for name, column in spellings.items()}
    )
    values = {name: distinct["value", name] for name in names}
    marks = {name: own for name in spellings if (own := _telling(values[name], distinct["spelling", name]))}
    derived = set[str]()
    for let in lets:
        parts = []
        for atom in (atom for atom in atoms(let) if atom.column in marks):
            equality = not orders(atom)
            listed = {MISSING, *named(atom)} if equality else {MISSING}
            whole = atom.column in derived or (let.name in events and equality)
            cells = zip(values[atom.column], marks[atom.column], strict=True)
            parts.append([mark if whole or value in listed else "" for value, mark in cells])
        if parts and (telling := _telling(values[let.name], list(map(repr, zip(*parts, strict=True))))):
            marks[let.name] = telling
        derived.add(let.name)
    written = {}
    for name in (name for name in variables if name in marks):
        pairs = list(zip(values[name], marks[name], strict=True))
        numbered = {pair: Verbatim(f"{place}{pair[1]}") for place, pair in enumerate(sorted(set(pairs)))}
        # A number that is not listed has one spelling, and so is its own hidden value.
        is_number = columns[name].entries >= len(columns[name].values.listed)
        hidden = Column.of([numbered[pair] for pair in pairs], places[~is_number])
        written[hidden_name(name)] = hidden.beside_numbers(columns[name].take(is_number).floats(), is_number)
    return written


def _telling(values: Sequence[Value], texts: Sequence[str]) -> list[str]:
    """Return the texts of the values that have several, and "" for the others. Empty if no value has."""
    ways = Counter(value for value, _ in set(zip(values, texts, strict=True)))
    if max(ways.values(), default=1) == 1:
        return []
    return [f"={text}" if ways[value] > 1 else "" for value, text in zip(values, texts, strict=True)]
