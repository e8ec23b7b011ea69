"""Columns whose spellings are kept: those of a table that we wrote, and those that are `distinct`."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Set

from tndpq.kernel.values import MISSING, Value, Verbatim
from tndpq.tables.notes import MergedSpellings
from tndpq.tables.read.cells import Numbered, Reading, read_column, reading_of, unescape, usual_spellings


def read_escaped(
    name: str, texts: Collection[str], missing: Set[Value], distinct: bool, numbered: bool
) -> Reading:
    """Read a column of a table that we wrote, in which escaped spaces make another spelling.

    In a `numbered` column, a semicolon and the number that puts a value in order follow its text.
    """
    spellings = {text: unescape(text.partition(";")[0] if numbered else text) for text in texts}
    literal = {text: Value(spelling) for text, spelling in spellings.items()}
    shown = usual_spellings({spellings[text]: value for text, value in literal.items()}, missing)
    ways = Counter(literal.values())
    values: dict[str, Value] = {}
    for text, value in literal.items():
        if value in missing:
            values[text] = MISSING
        elif distinct:
            values[text] = Verbatim(value.spelling) or MISSING
        else:
            values[text] = shown[value] if ways[value] > 1 else value
            if numbered and (number := Value(text.partition(";")[2]).number) is not None:
                values[text] = Numbered.of(values[text].spelling, number)
    return reading_of(name, values, spellings, [])


def read_distinct(
    name: str,
    texts: Collection[str],
    missing: Iterable[Value],
    mark_of: Callable[[list[str], list[str]], str],
) -> Reading:
    """Read a column with a value for each spelling. Empty cells and numbers are told as usual."""
    empty = {value.spelling for value in missing}
    usual = read_column(name, [text for text in texts if text.strip() not in empty], set(), mark_of)
    values = dict.fromkeys(texts, MISSING)
    for text, value in usual.values.items():
        if value:
            values[text] = Verbatim(text)
            values[text].number = value.number
    spellings = {text: text.strip() if values[text] or text.strip() in empty else "" for text in texts}
    return reading_of(name, values, spellings, [n for n in usual.notes if not isinstance(n, MergedSpellings)])
