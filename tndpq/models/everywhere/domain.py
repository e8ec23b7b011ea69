"""Which inputs "every input" is: the lines that narrow it, from the flags, the model and the table."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction

from tndpq.checker.model_sources import narrowings_of
from tndpq.errors import TndpqError
from tndpq.kernel.model.plain import CategoryInput, Entry, NumberTerm, PlainModel
from tndpq.kernel.values import MISSING, Exact, Value
from tndpq.models.regions import set_words
from tndpq.prover.everywhere.entries import value_of
from tndpq.recipe import Comparison, Recipe, Where, columns_read, conjuncts, source_columns
from tndpq.syntax import printer
from tndpq.syntax.statements import Range

_LISTED = 50
"""Beyond so many numbers, a protected variable ranges from its least to its greatest."""


def asked_lines(plain: PlainModel, recipe: Recipe, protected: Sequence[str]) -> Iterator[Range | Where]:
    """What the user narrowed. A condition on other columns than the inputs only chooses rows."""
    for name, values in recipe.ranges.items():
        if name in plain.named or name in protected:
            yield Range(name, values)
    for condition in conjuncts(recipe.wheres):
        read = columns_read(condition)
        behind = [column for name in read for column in source_columns(recipe, name)]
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
    plain: PlainModel, name: str, seen: Sequence[Entry] | None, asked: Sequence[Range | Where], measured: bool
) -> list[Range | Where]:
    """Twins take the values that the model knows, and an empty cell only if a row has one.

    `seen` are the table's, if there is one. `measured` says that the size of a gap decides the verdict.
    """
    if any(isinstance(line, Range) and line.variable == name for line in asked):
        return []
    known, rows = plain.named.get(name), list(dict.fromkeys(seen or ()))
    bounded = any(isinstance(line, Where) and name in columns_read(line.condition) for line in asked)
    present: list[Range | Where] = [] if None in rows else [Where(Comparison(name, "!=", MISSING))]
    if isinstance(known, CategoryInput) and len(known.values) > 1:
        # The empty text cannot be listed in a line, where it would mean `missing`.
        if "" in known.values or any(entry is not None and entry not in known.values for entry in rows):
            return present
        return [Range(name, (*map(Exact, known.values), *([MISSING] if None in rows else ())))]
    if known is not None and not isinstance(known, CategoryInput):
        sloped = any(
            isinstance(term, NumberTerm) and term.input == name and term.coefficient for term in plain.terms
        )
        numbers = sorted(entry for entry in rows if isinstance(entry, Fraction))
        if not sloped or (len(numbers) < 2 and (bounded or not measured)):
            return present
        if len(numbers) > _LISTED:
            return [
                Where(Comparison(name, ">=", value_of(numbers[0]))),
                Where(Comparison(name, "<=", value_of(numbers[-1]))),
            ]
    if seen is None:
        lack = f"has no input `{name}`" if known is None else f"does not say which values `{name}` takes"
        advice = f"give them with --values '{printer.name(name)} = A, B', or give a table"
        raise TndpqError(
            "usage", f"the model {lack}", advice, notes=(f"its inputs are {', '.join(plain.named)}",)
        )
    listed = known.values if isinstance(known, CategoryInput) else ()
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
