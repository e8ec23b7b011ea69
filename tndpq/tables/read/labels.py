"""The value labels of Stata, SPSS and SAS, which are read in place of their codes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import chain

from tndpq.cell_text import text_of
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.table_spec import Atom, Let, TableSpec, Where, atoms, named, orders
from tndpq.tables.read.cells import tidy
from tndpq.text import name_listing

_AT_LEAST = r"{0}[a-z ]*(?:\+|plus|(?:or|and|&) (?:older|over|more|above|higher|up))[a-z ]*|(?:>=|≥) ?{0}"
_AT_MOST = r"{0}[a-z ]*(?:or|and|&) (?:younger|under|less|fewer|below|lower)[a-z ]*|(?:<=|≤) ?{0}"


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


def stands_for_code(label: Value, code: Decimal | None, tests: Sequence[Atom]) -> bool | None:
    """Return whether each test treats a label such as `89 or older` as its code, or None for another."""
    if code is None:
        return None
    if label.number is not None:
        return label.number == code or None
    number = re.escape(tidy(Value(str(code))).spelling)
    top, bottom = (re.fullmatch(words.format(number), label) for words in (_AT_LEAST, _AT_MOST))
    if not (top or bottom):
        return None
    # A cut parts the numbers just under it, or just over it for `>` and `<=`.
    cuts = [
        (cut.number, 1 if getattr(test, "operator", "") in (">", "<=") else -1)
        for test in tests
        for cut in named(test)
        if cut.number is not None
    ]
    return all(cut < (code, 0) if top else cut > (code, 0) for cut in cuts)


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
