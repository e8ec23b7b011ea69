"""`let` and `where`, worked out on columns of values. As in SQL, there are three truth values."""

import operator
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence, Set
from decimal import Decimal
from itertools import pairwise

from tndpq.dates import span_of
from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.prose import Suggestion
from tndpq.table_spec import (
    And,
    Bins,
    Comparison,
    Condition,
    Let,
    Not,
    Or,
    Period,
    Where,
    atoms,
    dates_named,
    named,
    orders,
    values_named,
)
from tndpq.tables.counts import dated
from tndpq.tables.counts.arrays import Array
from tndpq.tables.counts.columns import Column, distinct_rows
from tndpq.tables.notes import Remark
from tndpq.tables.read.cells import Numbered, first_text, how_to_drop, readings
from tndpq.tables.read.magnitudes import lost_order
from tndpq.tables.read.times import holds_days
from tndpq.text import name_listing, nearest

FALSE, UNKNOWN, TRUE = range(3)
"""In this order `and` is the least of its parts, and `or` the greatest."""
AS_VALUE = (Value("false"), MISSING, Value("true"))
_ORDER: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

Columns = Mapping[str, Sequence[Value]]


def require_sensible(statement: Let | Where) -> None:
    """Refuse what can be seen to be wrong without the rows."""
    for atom in filter(orders, atoms(statement)):
        if text := [cut for cut in named(atom) if cut.number is None and not span_of(cut.spelling)]:
            message = f"only numbers and dates can be put in order, and `{text[0]}` is neither"
            advice = f"test text with `=`, `!=` or `in (…)`; {dated.HOW_TO_WRITE}"
            raise TndpqError("not-a-number", message, advice, about=statement)
        if isinstance(atom, Bins) and not atom.rises:
            message = "the cuts of `bins` must rise"
            raise TndpqError("let", message, "write: bins age at 25, 45", about=statement)


def distinct_inputs(
    statement: Let | Where, columns: Mapping[str, Column]
) -> tuple[dict[str, list[Value]], Array]:
    """Return the rows that a statement can tell apart, by column, and each row's place among them."""
    cuts = values_named(statement)
    read = dict.fromkeys(atom.column for atom in atoms(statement))
    return distinct_rows({name: columns[name].coarsened(cuts) for name in read})


def derived_column(let: Let, columns: Mapping[str, Column]) -> Column:
    distinct, places = distinct_inputs(let, columns)
    return Column.of(derive(let, distinct), places)


def derive(let: Let, columns: Columns, dates_as_text: bool = False) -> list[Value]:
    """Return the value of a `let` in each row."""
    defined = let.definition
    if isinstance(defined, Period):
        return dated.periods(defined, columns[defined.column], let)
    if not isinstance(defined, Bins):
        return [AS_VALUE[outcome] for outcome in truth(defined, columns, let, dates_as_text)]
    cuts, cells = defined.cuts, columns[defined.column]
    labels = [f"<{cuts[0]}", *(f"[{low},{high})" for low, high in pairwise(cuts)), f">={cuts[-1]}"]
    bins = [Value(label) for label in labels]
    if dates := dates_named(defined):
        binned = {
            cell: bins[
                sum(not dated.is_before(cell, span.beside(cut), cut.start, defined, let) for cut in dates)
            ]
            for cell, span in dated.spans_in(defined, cells, let).items()
        }
    else:
        numbers = [cut.number for cut in cuts if cut.number is not None]
        numbered = _numbers(defined.column, cells, let)
        binned = {value: bins[bisect_right(numbers, number)] for value, number in numbered.items()}
    return [binned.get(cell, MISSING) for cell in cells]


def truth(condition: Condition, columns: Columns, about: object, dates_as_text: bool = False) -> list[int]:
    match condition:
        case Not(part):
            return [TRUE - outcome for outcome in truth(part, columns, about, dates_as_text)]
        case And(parts) | Or(parts):
            join = min if isinstance(condition, And) else max
            result = truth(parts[0], columns, about, dates_as_text)
            for part in parts[1:]:
                result = list(map(join, result, truth(part, columns, about, dates_as_text)))
            return result
        case Comparison(column, symbol, Value(number=Decimal() as cut)) if symbol in _ORDER:
            numbers = _numbers(column, columns[column], about)
            known = {
                value: TRUE if _ORDER[symbol](number, cut) else FALSE for value, number in numbers.items()
            }
            return [known.get(cell, UNKNOWN) for cell in columns[column]]
        case Comparison(column, symbol) if symbol in _ORDER:
            (date,) = dates_named(condition)
            edge, before = date.start if symbol in ("<", ">=") else date.end, symbol in ("<", "<=")
            known = {
                cell: TRUE
                if dated.is_before(cell, span.beside(date), edge, condition, about) == before
                else FALSE
                for cell, span in dated.spans_in(condition, columns[column], about).items()
            }
            return [known.get(cell, UNKNOWN) for cell in columns[column]]
    listed = set(named(condition))
    if not dates_as_text:
        listed.update(*dated.matches(condition, columns[condition.column], about).values())
    unequal = isinstance(condition, Comparison) and condition.operator == "!="
    yes, no = (FALSE, TRUE) if unequal else (TRUE, FALSE)
    return [yes if cell in listed else no if cell else UNKNOWN for cell in columns[condition.column]]


def _numbers(column: str, cells: Sequence[Value], about: object) -> dict[Value, Decimal]:
    distinct = set(cells)
    if (text := first_text(distinct)) is not None:
        text = lost_order(distinct) or text
        zero = "a number with a leading zero is a code; " if text.isdigit() else ""
        message = f"`{column}` is compared with a number, but holds the text `{text.spelling[:80]}`"
        advice = f"{zero}correct that cell, or {how_to_drop(text.spelling)}"
        if not (zero or any(char.isdigit() for value in distinct for char in value)):
            advice = "test labels with `=`, `!=` or `in (…)`"
        if holds_days([text.spelling]):
            advice = f"{dated.HOW_TO_WRITE}; `let y = year of {column}` gives a number"
        raise TndpqError("not-a-number", message, advice, about=about)
    return {value: value.number for value in distinct if value.number is not None}


def absent_values(
    statement: Let | Where, columns: Columns, allowed: Mapping[str, Set[Value]], dates_as_text: bool = False
) -> list[Remark]:
    """Return notes on the values tested for that never occur. One that looks misspelt is an error."""
    tested: dict[str, dict[Value, None]] = {}
    notes: list[Remark] = []
    for atom in atoms(statement):
        if orders(atom):
            continue
        cells = columns[atom.column]
        dates = {} if dates_as_text else dated.matches(atom, cells, statement)
        if unmatched := [date for date, occurring in dates.items() if not occurring]:
            notes.append(Remark(f"no row has {name_listing(unmatched, 5)}", atom.column))
        if not dates:
            notes += dated.times_left_out(atom, cells, dates_as_text, statement)
        tested.setdefault(atom.column, {}).update(
            {listed_value: None for listed_value in named(atom) if listed_value not in dates}
        )
    for column, listed in tested.items():
        occurring = set(columns[column])
        known = occurring.union(allowed.get(column, ()))
        absent = [value for value in listed if value and value not in known]
        others = sorted(
            value.spelling
            for value in occurring.difference(listed)
            if value and (value.number is None or isinstance(value, Numbered))
        )
        if not dates_as_text:
            dated.require_no_other_spelling(column, absent, others, statement)
        for value in [value for value in absent if value.number is None][:20]:
            if readings(value.spelling) and not others:
                advice = "write it as a plain number, such as 0.5 for 50% or 0,5"
            elif close := _near_miss(value.spelling, others):
                advice = Suggestion.of(
                    close, f"did you mean `{close}`? If not, declare it with `values {column} = …`"
                )
            else:
                continue
            message = f"`{value}` never occurs in `{column}`"
            raise TndpqError("unknown-value", message, advice, about=statement)
        if absent:
            notes.append(Remark(f"no row has {name_listing(absent, 5)}", column))
    return notes


def _near_miss(word: str, candidates: Sequence[str]) -> str | None:
    """Return the candidate that a slip of the keys gives, but no other word or code of the same family."""
    from difflib import SequenceMatcher

    digits = [char for char in word if char.isdigit()]
    kin = (
        candidate
        for candidate in candidates[:20_000]
        if [char for char in candidate if char.isdigit()] == digits
    )
    close = nearest(word, kin)
    if close is None:
        return None
    one, other = word.casefold()[:100], close.casefold()[:100]
    slip = sorted(one) == sorted(other) or SequenceMatcher(None, one, other).ratio() >= 0.75
    return close if slip else None
