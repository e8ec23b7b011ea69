"""Which inputs "every input" is: the lines that narrow it, from the flags, the model and the table.

Unless `--values` says otherwise, a protected variable takes these values:

    a category                        those that the model lists, and any text if the table has others
    a code that XGBoost splits        those that a split names, and one that none does
    a number that only trees read     every number
    a number in a linear term         the table's values, or past 50 of them their range
    coded by dummies                  the table's values, and those that `dummies.py` adds
    not an input                      the table's values

It is also missing if a row has it missing, or if the model has a rule for that: a leaf, a category or an
indicator of its own, or scores far from every other value's. Other inputs may be missing if it accepts that.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count

from tndpq.auditing.request import Request
from tndpq.checker.model_sources import narrowings_of
from tndpq.errors import TndpqError
from tndpq.kernel.model.plain import CategoryInput, Entry, NumberTerm, PlainModel
from tndpq.kernel.values import MISSING, Value
from tndpq.models.everywhere.branches import Branches
from tndpq.models.translations import Translation
from tndpq.prose import prose, quoted
from tndpq.prover.everywhere.entries import OTHER, value_of
from tndpq.syntax import printer
from tndpq.syntax.statements import Range
from tndpq.table_spec import Comparison, TableSpec, Where, columns_read, conjuncts, source_columns
from tndpq.text import unused

LISTED = 3
"""A set in words names so many values, and one more."""
_TAKEN = 50
"""Beyond so many numbers, a protected variable ranges from its least to its greatest."""
_TAKEN_WITH_MISSING = 500
"""No range can hold the missing value, so beside it more numbers are listed."""


def set_words(values: Sequence[str], negated: bool) -> str:
    shown = [*values[: LISTED + 1], *(["…"] if values[LISTED + 1 :] else [])]
    return "not " * negated + (values[0] if len(values) == 1 else f"in ({', '.join(shown)})")


def domain_lines(
    plain: PlainModel,
    spec: TableSpec,
    request: Request,
    seen: Mapping[str, Sequence[Entry]],
    coded: Collection[str],
    translation: Translation,
    ranged: Collection[str] = (),
) -> tuple[list[Range | Where], list[str]]:
    """Return the lines that narrow the inputs, and in words what they leave out.

    `seen` has a table's cells, if there is one. The model has dummies for the `coded` variables, which may
    stand for groups that the table lacks. The caller says which values the `ranged` variables take.
    """
    asked, added, left_out = list(_asked_lines(plain, spec, request.protected)), [], []
    for name in request.protected:
        if name in ranged or any(isinstance(line, Range) and line.variable == name for line in asked):
            continue
        bounded = any(isinstance(line, Where) and name in columns_read(line.condition) for line in asked)
        entries, omitted = list(dict.fromkeys(seen.get(name, ()))), list[str]()
        if name in plain.named:
            members = [Branches(member, name) for member in plain.members]
            for _ in range(2 if plain.folds else 1):  # What a later fold adds is no longer left out.
                rounds = [
                    _add_unlisted(own, entries, request.tolerance, name in translation.partial, bounded)
                    for own in members
                ]
            omitted = sorted({word for words in rounds for word in words})
        added += _lines(plain, translation, name, entries, bool(seen), bounded or not request.tolerance)
        if omitted:
            left_out.append(
                f"{printer.name(name)} {'neither' if omitted[1:] else 'not'} {' nor '.join(omitted)}"
            )

    def limits_amounts(line: Range | Where) -> bool:
        if isinstance(line, Where):
            return isinstance(line.condition, Comparison) and line.condition.value != MISSING
        flag = {Value("0"), Value("1"), MISSING}.issuperset(Value(value.written) for value in line.values)
        return line.variable in coded or not (line.variable in plain.listed or flag)

    narrowed = [
        printer.condition(line.condition)
        if isinstance(line, Where)
        else f"{printer.name(line.variable)} {set_words([*map(printer.value, line.values)], False)}"
        for line in (*asked, *filter(limits_amounts, added))
        if isinstance(line, Where) or line.variable in plain.named
    ]
    return [*asked, *added], [*narrowed, *left_out]


def _asked_lines(plain: PlainModel, spec: TableSpec, protected: Sequence[str]) -> Iterator[Range | Where]:
    """Yield what the user narrowed. A condition on other columns than the inputs only chooses rows."""
    for name, values in spec.ranges.items():
        if name in plain.named or name in protected:
            yield Range(name, values)
    for condition in conjuncts(spec.wheres):
        read = columns_read(condition)
        behind = [column for name in read for column in source_columns(spec, name)]
        if plain.named.keys().isdisjoint([*read, *behind]):
            continue
        try:
            boxed = all(narrowing.variable in plain.named for narrowing in narrowings_of(condition))
        except TndpqError as problem:
            if problem.code == "not-a-date":
                raise
            boxed = False
        if not boxed:
            message = prose(
                quoted(printer.statement(Where(condition))), " is not a bound or a set on one of its inputs"
            )
            raise TndpqError("usage", message, "to narrow every input, join such conditions with `and`")
        yield Where(condition)


def _add_unlisted(
    branches: Branches, entries: list[Entry], tolerance: Fraction, partial: bool, bounded: bool
) -> list[str]:
    """Add to the `entries` an unlisted and a missing value, if twins should take them. Return those left out.

    They take one if the model has a rule for it, beyond what its library does with anything new. One that
    the model could not tell from the others does not count as left out. Of a `partial` input it lists only
    the codes that a split names.
    """
    left_out = []
    axis, term = branches.axis, branches.term
    taken = axis.missing - 1 if axis.numeric else axis.listed or axis.unlisted
    unlisted = axis.accepted & axis.unlisted & ~taken
    if any(isinstance(entry, str) and entry not in axis.texts for entry in entries) or "" in axis.texts:
        taken |= unlisted
    elif unlisted and branches.tells_apart(unlisted, taken):
        if partial or branches.has_own_branch(unlisted, taken):
            entries.append(_unlisted_value(axis.texts))
            taken |= unlisted
        else:
            left_out.append("unknown")
    if None not in entries and axis.accepted & axis.missing and branches.tells_apart(axis.missing, taken):
        numbers = [entry for entry in entries if isinstance(entry, Fraction)]
        if isinstance(term, NumberTerm) and term.coefficient:
            ends = [term.coefficient * number for number in numbers] or [term.missing]
            own_rule, told = (not min(ends) <= term.missing <= max(ends),) * 2
        else:
            own_rule, told = _has_rule_for_missing(branches, taken, tolerance), True
        if own_rule and len(numbers) <= _TAKEN_WITH_MISSING and not bounded:
            entries.append(None)
        elif told:
            left_out.insert(0, "missing")
    return left_out


def _unlisted_value(listed: Sequence[str]) -> str:
    """Return a text that is not listed: among codes, the least that is free."""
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
    plain: PlainModel,
    translation: Translation,
    name: str,
    entries: Sequence[Entry],
    has_table: bool,
    unbounded: bool,
) -> list[Range | Where]:
    """Return the lines that give twins the values that the model lists, and those of the `entries`.

    A number in a linear term may be `unbounded` where the size of a gap does not matter.
    """
    known = plain.named.get(name)
    present: list[Range | Where] = [] if None in entries else [Where(Comparison(name, "!=", MISSING))]
    listed = known.values if isinstance(known, CategoryInput) else ()
    unlisted = [entry for entry in entries if entry is not None and entry not in listed]
    if listed and len(listed) + len(unlisted) > 1:
        # The empty text cannot be listed in a line, where it would mean `missing`.
        if len(listed) > 1 and ("" in listed or (unlisted and unlisted != [_unlisted_value(listed)])):
            return present
        return [Range(name, tuple(dict.fromkeys(map(value_of, (*listed, *entries)))))]
    if known is not None and not isinstance(known, CategoryInput):
        terms = (term for member in plain.members for term in member.terms)
        sloped = any(
            isinstance(term, NumberTerm) and term.input == name and term.coefficient for term in terms
        )
        numbers = sorted(entry for entry in entries if isinstance(entry, Fraction))
        if not sloped or (len(numbers) < 2 and unbounded):
            return present
        if len(numbers) > (_TAKEN_WITH_MISSING if None in entries else _TAKEN):
            return [
                Where(Comparison(name, ">=", value_of(numbers[0]))),
                Where(Comparison(name, "<=", value_of(numbers[-1]))),
            ]
    if not has_table:
        lack = f"has no input `{name}`" if known is None else f"does not say which values `{name}` takes"
        advice = f"give them with --values '{printer.name(name)} = A, B', or give a table"
        inputs = f"its inputs are {', '.join(translation.inputs_of(plain))}"
        raise TndpqError("usage", f"the model {lack}", advice, notes=(inputs,))
    return [Range(name, tuple(dict.fromkeys(map(value_of, (*listed, *entries)))))]
