"""`let` and `where`, worked out on columns of values. As in SQL, there are three truth values."""

import operator
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence, Set
from decimal import Decimal
from itertools import pairwise

from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.recipe import And, Bins, Comparison, Condition, Let, Membership, Not, Or, Where, atoms
from tndpq.tables.notes import Remark
from tndpq.tables.read.cells import first_text, how_to_drop, readings
from tndpq.text import name_listing, nearest

FALSE, UNKNOWN, TRUE = range(3)
"""In this order `and` is the least of its parts, and `or` the greatest."""
_AS_VALUE = (Value("false"), MISSING, Value("true"))
_ORDER: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

Atom = Comparison | Membership | Bins
Columns = Mapping[str, Sequence[Value]]


def named(atom: Atom) -> tuple[Value, ...]:
    if isinstance(atom, Comparison):
        return (atom.value,)
    return atom.cuts if isinstance(atom, Bins) else atom.values


def orders(atom: Atom) -> bool:
    return isinstance(atom, Bins) or (isinstance(atom, Comparison) and atom.operator in _ORDER)


def require_sensible(statement: Let | Where) -> None:
    """What can be seen to be wrong without the rows."""
    for atom in filter(orders, atoms(statement)):
        cuts = [cut.number for cut in named(atom) if cut.number is not None]
        if text := [cut for cut in named(atom) if cut.number is None]:
            message = f"only numbers can be put in order, and `{text[0]}` is not one"
            raise TndpqError("not-a-number", message, "test text with `=`, `!=` or `in (…)`", about=statement)
        if not cuts or any(low >= high for low, high in pairwise(cuts)):
            message = "the cuts of `bins` must rise"
            raise TndpqError("let", message, "write: bins age at 25, 45", about=statement)


def derive(let: Let, columns: Columns) -> list[Value]:
    if not isinstance(let.definition, Bins):
        return [_AS_VALUE[each] for each in truth(let.definition, columns, let)]
    cuts, cells = let.definition.cuts, columns[let.definition.column]
    numbers = [cut.number for cut in cuts if cut.number is not None]
    labels = [f"<{cuts[0]}", *(f"[{low},{high})" for low, high in pairwise(cuts)), f">={cuts[-1]}"]
    bins = [Value(label) for label in labels]
    found = _numbers(let.definition.column, cells, let)
    binned = {value: bins[bisect_right(numbers, number)] for value, number in found.items()}
    return [binned.get(cell, MISSING) for cell in cells]


def truth(condition: Condition, columns: Columns, about: object) -> list[int]:
    match condition:
        case Not(part):
            return [TRUE - each for each in truth(part, columns, about)]
        case And(parts) | Or(parts):
            join, result = min if isinstance(condition, And) else max, truth(parts[0], columns, about)
            for part in parts[1:]:
                result = list(map(join, result, truth(part, columns, about)))
            return result
        case Comparison(column, symbol, Value(number=Decimal() as cut)) if symbol in _ORDER:
            found = _numbers(column, columns[column], about)
            known = {value: TRUE if _ORDER[symbol](number, cut) else FALSE for value, number in found.items()}
            return [known.get(cell, UNKNOWN) for cell in columns[column]]
    listed = set(named(condition))
    unequal = isinstance(condition, Comparison) and condition.operator == "!="
    yes, no = (FALSE, TRUE) if unequal else (TRUE, FALSE)
    return [yes if cell in listed else no if cell else UNKNOWN for cell in columns[condition.column]]


def _numbers(column: str, cells: Sequence[Value], about: object) -> dict[Value, Decimal]:
    distinct = set(cells)
    if (text := first_text(distinct)) is not None:
        zero = "a number with a leading zero is a code; " if text.isdigit() else ""
        message = f"`{column}` is compared with a number, but holds the text `{text.spelling[:80]}`"
        advice = f"{zero}correct that cell, or {how_to_drop(text.spelling)}"
        raise TndpqError("not-a-number", message, advice, about=about)
    return {value: value.number for value in distinct if value.number is not None}


def absent_values(
    statement: Let | Where, columns: Columns, allowed: Mapping[str, Set[Value]]
) -> list[Remark]:
    """Notes on the values tested for that never occur. One that looks misspelt is an error."""
    tested: dict[str, dict[Value, None]] = {}
    for atom in atoms(statement):
        if not orders(atom):
            tested.setdefault(atom.column, {}).update(dict.fromkeys(named(atom)))
    notes = []
    for column, listed in tested.items():
        found = set(columns[column])
        known = found.union(allowed.get(column, ()))
        absent = [value for value in listed if value and value not in known]
        others = sorted(
            value.spelling for value in found.difference(listed) if value and value.number is None
        )
        for value in [value for value in absent if value.number is None][:20]:
            if readings(value.spelling) and not others:
                advice = "write it as a plain number, such as 0.5 for 50% or 0,5"
            elif close := _near_miss(value.spelling, others):
                advice = f"did you mean `{close}`? If not, declare it with `values {column} = …`"
            else:
                continue
            message = f"`{value}` never occurs in `{column}`"
            raise TndpqError("unknown-value", message, advice, about=statement)
        if absent:
            notes.append(Remark(f"no row has {name_listing(absent, 5)}", column))
    return notes


def _near_miss(word: str, candidates: Sequence[str]) -> str | None:
    """A slip of the keys, as against another word or another code of the same family."""
    from difflib import SequenceMatcher

    digits = [char for char in word if char.isdigit()]
    kin = (each for each in candidates[:20_000] if [char for char in each if char.isdigit()] == digits)
    close = nearest(word, kin)
    if close is None:
        return None
    one, other = word.casefold()[:100], close.casefold()[:100]
    slip = sorted(one) == sorted(other) or SequenceMatcher(None, one, other).ratio() >= 0.75
    return close if slip else None
