"""The value labels of Stata, SPSS and SAS, which are read in place of their codes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import chain

from tndpq.cell_text import text_of
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.table_spec import Let, TableSpec, Where, atoms, named, orders
from tndpq.tables.read.cells import tidy
from tndpq.text import name_listing


def labelled(
    codes: Iterable[object], labels: Mapping[object, str]
) -> tuple[dict[object, str], dict[str, list[str]]]:
    """Return what each code is read as, and `RawTable.labels`. Codes that share a label stay apart."""
    spelt = {code: tidy(Value(text_of(code))) for code in codes}
    words = {code: Value(labels.get(code, "")) or value for code, value in spelt.items()}
    uses = Counter(words.values())
    read, hidden = dict[object, str](), dict[str, list[str]]()
    for code, word in words.items():
        if word is not spelt[code]:
            read[code] = word.spelling if uses[word] == 1 else f"{word.spelling} ({spelt[code].spelling})"
            for replaced in (spelt[code], word):
                hidden.setdefault(replaced.spelling, []).append(read[code])
    shown = {Value(read.get(code, value.spelling)) for code, value in spelt.items()}
    return read, {text: sorted(instead) for text, instead in hidden.items() if Value(text) not in shown}


def places_of(categories: Iterable[object]) -> dict[Value, Decimal] | None:
    """Return the place from 1 of each of these ordered categories, if there are any."""
    return {Value(text_of(category)): Decimal(place) for place, category in enumerate(categories, 1)} or None


def require_labels(name: str, hidden: Mapping[str, Sequence[str]], spec: TableSpec) -> None:
    """Refuse a test for a labelled code, which would match no row, and such a code under `missing`."""
    tests = (atom for statement in chain[Let | Where](spec.lets, spec.wheres) for atom in atoms(statement))
    tested = (value for atom in tests if atom.column == name and not orders(atom) for value in named(atom))
    for values in (tested, spec.missing):
        asked = {Value(value.spelling) for value in values}
        for text, instead in hidden.items():
            if Value(text) in asked and not asked.issuperset(map(Value, instead)):
                message = f"`{name}` has value labels, so `{text}` is read as {name_listing(instead, 5)}"
                advice = "name the label; to drop a number from another column only, use `where`"
                raise TndpqError("unknown-value", message, advice, about=("variable", name))
