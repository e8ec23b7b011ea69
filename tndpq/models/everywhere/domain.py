"""Which inputs "every input" is: the lines that narrow it, from the flags, the model and the table."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count

from tndpq.checker.model_sources import narrowings_of
from tndpq.errors import TndpqError
from tndpq.kernel.model.plain import CategoryInput, Entry, NumberTerm, PlainModel
from tndpq.kernel.values import MISSING, Value
from tndpq.models.everywhere.branches import Branches
from tndpq.models.regions import set_words
from tndpq.prover.everywhere.entries import OTHER, value_of
from tndpq.syntax import printer
from tndpq.syntax.statements import Range
from tndpq.table_spec import Comparison, TableSpec, Where, columns_read, conjuncts, source_columns
from tndpq.text import unused

_LISTED = 50
"""Beyond so many numbers, a protected variable ranges from its least to its greatest."""
_LISTED_WITH_MISSING = 500
"""No range can hold the missing value, so beside it more numbers are listed."""


def asked_lines(plain: PlainModel, spec: TableSpec, protected: Sequence[str]) -> Iterator[Range | Where]:
    """What the user narrowed. A condition on other columns than the inputs only chooses rows."""
    for name, values in spec.ranges.items():
        if name in plain.named or name in protected:
            yield Range(name, values)
    for condition in conjuncts(spec.wheres):
        read = columns_read(condition)
        behind = [column for name in read for column in source_columns(spec, name)]
        if plain.named.keys().isdisjoint([*read, *behind]):
            continue
        try:
            boxed = all(each.variable in plain.named for each in narrowings_of(condition))
        except TndpqError as problem:
            if problem.code == "not-a-date":
                raise
            boxed = False
        if not boxed:
            message = f"`{printer.statement(Where(condition))}` is not a bound or a set on one of its inputs"
            raise TndpqError("usage", message, "to narrow every input, join such conditions with `and`")
        yield Where(condition)


def protected_lines(
    plain: PlainModel,
    name: str,
    seen: Sequence[Entry] | None,
    asked: Sequence[Range | Where],
    tolerance: Fraction,
    partial: bool,
) -> tuple[list[Range | Where], list[str]]:
    """The values that twins take, and in words those left out that the model could tell from all of them.

    Twins take the values that the model lists and those `seen` in the table, if there is one. They take a
    missing or unlisted value if the model has a rule for it, beyond what its library does with anything new.
    The list of a `partial` input has only the codes that some split names.
    """
    if any(isinstance(line, Range) and line.variable == name for line in asked):
        return [], []
    rows = list(dict.fromkeys(seen or ()))
    bounded = any(isinstance(line, Where) and name in columns_read(line.condition) for line in asked)
    if name not in plain.named:
        return _lines(plain, name, rows, seen is not None, bounded or not tolerance), []
    branches, left_out = Branches(plain, name), []
    axis, term = branches.axis, branches.term
    taken = axis.missing - 1 if axis.numeric else axis.listed or axis.unlisted
    unlisted = axis.accepted & axis.unlisted & ~taken
    if any(isinstance(entry, str) and entry not in axis.texts for entry in rows) or "" in axis.texts:
        taken |= unlisted
    elif unlisted and branches.tells_apart(unlisted, taken):
        if partial or branches.has_own_branch(unlisted, taken):
            rows.append(_unlisted_value(axis.texts))
            taken |= unlisted
        else:
            left_out.append("unknown")
    if None not in rows and axis.accepted & axis.missing and branches.tells_apart(axis.missing, taken):
        numbers = [entry for entry in rows if isinstance(entry, Fraction)]
        if isinstance(term, NumberTerm) and term.coefficient:
            ends = [term.coefficient * each for each in numbers] or [term.missing]
            own_rule, told = (not min(ends) <= term.missing <= max(ends),) * 2
        else:
            own_rule, told = _has_rule_for_missing(branches, taken, tolerance), True
        if own_rule and len(numbers) <= _LISTED_WITH_MISSING and not bounded:
            rows.append(None)
        elif told:
            left_out.insert(0, "missing")
    lines = _lines(plain, name, rows, seen is not None, bounded or not tolerance)
    words = f"{printer.name(name)} {'neither' if left_out[1:] else 'not'} {' nor '.join(left_out)}"
    return lines, [words] if left_out else []


def _unlisted_value(listed: Sequence[str]) -> str:
    """Among codes, the least that is free."""
    if not all(text.isdigit() for text in listed):
        return unused(OTHER, listed.__contains__)
    return next(text for text in map(str, count()) if text not in listed)


def _has_rule_for_missing(branches: Branches, taken: int, tolerance: Fraction) -> bool:
    axis = branches.axis
    if branches.has_own_branch(axis.missing, taken):
        return True
    if axis.numeric:
        return bool(branches.term) or branches.lies_beyond(axis.missing, taken, tolerance)
    # An encoder that never met a missing value takes it for an unknown one, or refuses both.
    unlisted = axis.accepted & axis.unlisted
    if branches.tells_apart(axis.missing, unlisted):
        return True
    return not branches.term and branches.lies_beyond(axis.missing, taken, tolerance)


def _lines(
    plain: PlainModel, name: str, rows: Sequence[Entry], tabled: bool, unbounded: bool
) -> list[Range | Where]:
    """A number in a linear term may be `unbounded` where the size of a gap does not matter."""
    known = plain.named.get(name)
    present: list[Range | Where] = [] if None in rows else [Where(Comparison(name, "!=", MISSING))]
    listed = known.values if isinstance(known, CategoryInput) else ()
    unlisted = [entry for entry in rows if entry is not None and entry not in listed]
    if listed and len(listed) + len(unlisted) > 1:
        # The empty text cannot be listed in a line, where it would mean `missing`.
        if len(listed) > 1 and ("" in listed or (unlisted and unlisted != [_unlisted_value(listed)])):
            return present
        return [Range(name, tuple(dict.fromkeys(map(value_of, (*listed, *rows)))))]
    if known is not None and not isinstance(known, CategoryInput):
        sloped = any(
            isinstance(term, NumberTerm) and term.input == name and term.coefficient for term in plain.terms
        )
        numbers = sorted(entry for entry in rows if isinstance(entry, Fraction))
        if not sloped or (len(numbers) < 2 and unbounded):
            return present
        if len(numbers) > (_LISTED_WITH_MISSING if None in rows else _LISTED):
            return [
                Where(Comparison(name, ">=", value_of(numbers[0]))),
                Where(Comparison(name, "<=", value_of(numbers[-1]))),
            ]
    if not tabled:
        lack = f"has no input `{name}`" if known is None else f"does not say which values `{name}` takes"
        advice = f"give them with --values '{printer.name(name)} = A, B', or give a table"
        raise TndpqError(
            "usage", f"the model {lack}", advice, notes=(f"its inputs are {', '.join(plain.named)}",)
        )
    return [Range(name, tuple(dict.fromkeys(map(value_of, (*listed, *rows)))))]


def narrowed(
    plain: PlainModel, asked: Sequence[Range | Where], added: Sequence[Range | Where], coded: Collection[str]
) -> list[str]:
    """In words: what the user took away from the model's inputs, and what the table has limited.

    That is amounts, and `coded` variables, whose dummies may stand for groups that the table lacks.
    """

    def limits_amounts(line: Range | Where) -> bool:
        if isinstance(line, Where):
            return isinstance(line.condition, Comparison) and line.condition.value != MISSING
        flag = {Value("0"), Value("1"), MISSING}.issuperset(Value(each.written) for each in line.values)
        return line.variable in coded or not (line.variable in plain.listed or flag)

    return [
        printer.condition(line.condition)
        if isinstance(line, Where)
        else f"{printer.name(line.variable)} {set_words([*map(printer.value, line.values)], False)}"
        for line in (*asked, *filter(limits_amounts, added))
        if isinstance(line, Where) or line.variable in plain.named
    ]


def twin_values(ranges: Mapping[str, Sequence[Value]], protected: Sequence[str]) -> dict[str, list[str]]:
    return {name: [str(each).strip() for each in ranges[name]] for name in protected if name in ranges}
