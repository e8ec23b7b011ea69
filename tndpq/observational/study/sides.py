"""Which values of a target or an outcome count as positive. Nothing is guessed."""

from dataclasses import dataclass

from tndpq.auditing.two_values import require_one_other_value
from tndpq.errors import TndpqError
from tndpq.kernel.context import Context
from tndpq.kernel.values import MISSING, Value
from tndpq.observational.study.extended import Extension
from tndpq.observational.study.request import Role
from tndpq.syntax import printer
from tndpq.table_spec import And, Condition, Membership, Not, Or
from tndpq.tables import CountedTable
from tndpq.tables.counts.matches import stray_value
from tndpq.text import name_listing, suggest, value_order

TRUE, FALSE = Value("true"), Value("false")
_ONE, _ZERO = Value("1"), Value("0")
_OPPOSITES = {_ONE: _ZERO, TRUE: FALSE, Value("yes"): Value("no")}
MOST_CLASSES = 200


@dataclass(frozen=True)
class Sides:
    """A variable's positive and negative value. `written` is the positive one in the user's own terms."""

    variable: str
    positive: Value
    negative: Value
    written: Context

    def event(self, positive: bool) -> Context:
        return Context.of([self.variable], [self.positive if positive else self.negative])

    def label(self, positive: bool = True, link: str = ": ") -> str:
        """Return a side in the user's own terms, with the `link` between each variable and its values."""
        (variable, values), *more = side = self.written
        if not positive and more:
            return f"not ({self.label(link=link)})"
        if not positive:
            named = side == self.event(True) and self.negative
            side = self.event(False) if named else Context.one(variable, ~values)
        return " * ".join(f"{printer.name(name)}{link}{printer.values(held)}" for name, held in side)


def known_values(table: CountedTable, variable: str) -> list[Value]:
    """Return the declared values, or else those of the rows used."""
    if variable == table.probability_variable:
        return list(table.probability_values)
    values = table.spec.ranges.get(variable) or [cell for (cell,) in table.count([variable])]
    return sorted((value for value in values if isinstance(value, Value) and value), key=value_order)


def require_value(table: CountedTable, variable: str, value: Value, flag: str) -> None:
    known = known_values(table, variable)
    if not value or (value not in known and value not in table.found(variable)):
        advice = suggest(value.spelling, map(str, filter(None, known)), "values")
        message = f"--{flag} names `{value}`, which never occurs in `{variable}`"
        raise TndpqError("unknown-value", message, advice)


def require_values(table: CountedTable, role: Role) -> None:
    for variable, values in role.event:
        for value in values.named:
            require_value(table, variable, value, role.flag)


def _fractional(values: list[Value]) -> bool:
    return any(value.number is not None and value.number != value.number.to_integral() for value in values)


def plain_sides(table: CountedTable, variable: str, *alike: str) -> Sides | None:
    """Return the sides of a two-valued column in which true or yes is positive, or 1 beside 0.

    The columns that are `alike` must have the same two values.
    """
    names = (variable, *alike)
    values = list({value: None for name in names for value in known_values(table, name)})
    if values == [_ONE] and (anywhere := {*filter(None, table.found(variable))}) and _ZERO not in anywhere:
        values = sorted({_ONE, *anywhere})  # The rows that were left out tell how the column is coded.
    if len(values) == 1:
        values = next((list(pair) for pair in _OPPOSITES.items() if values[0] in pair), values)
    words = [Value(value.spelling) for value in values]
    positives = [
        value
        for value, word in zip(values, words, strict=True)
        if word in _OPPOSITES and (word != _ONE or _ZERO in words)
    ]
    if variable == table.probability_variable and len(table.spec.probabilities) == 1:
        positives = positives or [table.spec.probabilities[0].value]
    if len(values) != 2 or len(positives) != 1 or _fractional(values):
        return None
    (negative,) = set(values) - set(positives)
    return Sides(variable, positives[0], negative, Context.of([variable], positives))


def event_sides(extension: Extension, role: Role, name: str) -> Sides:
    """Return the sides of an event, as a `let` of this name that is `missing` where its column is."""
    table, parts = extension.base, list[Condition]()
    require_values(table, role)
    for variable, values in role.event:
        listed = Membership(variable, tuple(printer.members(values)))
        parts.append(Not(listed) if values.negated else listed)
    if table.probability_variable in role.variables:
        chosen = [value for value in table.probability_values if value in role.event[0][1]]
        if len(role.event) > 1 or len(table.probability_values) != 2 or len(chosen) != 1 or MISSING in chosen:
            message = f"with --probability, --{role.flag} must be one value of a two-valued variable"
            advice = f"give --target {role.variable} to compare whole distributions"
            raise TndpqError("usage", message, advice)
        (negative,) = set(table.probability_values) - set(chosen)
        return Sides(role.variable, chosen[0], negative, Context.of([role.variable], chosen))
    whole = And(tuple(parts)) if parts[1:] else parts[0]
    if parts[1:] and role.variable == table.spec.target and table.rows.without_target:
        # A false part would settle the event in a row that has no target. This keeps it `missing` there.
        whole = Or((whole, And((parts[0], Not(parts[0])))))
    return Sides(extension.let(name, whole), TRUE, FALSE, role.event)


def require_named_sides(table: CountedTable, event: Context, flag: str) -> None:
    """Refuse a side of several values, unless the user wrote it with `not`."""
    for variable, values in event:
        if not values.negated:
            require_one_other_value(table, [variable], values.named, flag)
        elif error := stray_value(table.spec, variable, values.named, known_values(table, variable)):
            raise error


def are_classes(table: CountedTable, variable: str, fewest: int) -> bool:
    values = known_values(table, variable)
    return fewest <= len(values) <= MOST_CLASSES and not _fractional(values)


def no_positive(table: CountedTable, role: Role) -> TndpqError:
    values, name = known_values(table, role.variable), printer.name(role.variable)
    if not values:
        return TndpqError("no-rows", f"`{role.variable}` is empty in every row used", f"drop --{role.flag}")
    shown = name_listing(values, 4)
    likely = next((value for value in values if value.spelling.casefold() in ("1", "y", "t")), values[0])
    advice = f"name the positive value, as in --{role.flag} '{name}: {printer.value(likely)}'"
    if len(values) > 2 and not _fractional(values):
        empty = "if one of them means an empty cell, list it under --missing; otherwise"
        let = f"--let 'positive = {name} in (…)' --{role.flag} positive"
        advice = f"{empty} define the positive values, as in {let}"
    if all(value.number is not None for value in values) and (len(values) > 3 or _fractional(values)):
        cut = "0.5" if 0 <= (values[0].number or 0) <= (values[-1].number or 0) <= 1 else None
        cutoff = f"--let 'high = {name} >= {cut or values[len(values) // 2]}' --{role.flag} high"
        advice = f"give a cutoff, as in {cutoff}, or name the positive value: --{role.flag} '{name}: VALUE'"
    message = f"`{role.variable}` holds {shown}, so it is not plain which rows are positive"
    return TndpqError("no-positive", message, advice)


def is_positive(table: CountedTable, sides: Sides, favourable: Value) -> bool:
    """Return whether `--favourable` names the positive side: by a value, or by true or false."""
    (variable, values), *more = sides.written
    known = known_values(table, variable)
    if favourable in known and not more:
        alike = [value for value in known if (value in values) == (favourable in values)]
        if len(alike) == 1:
            return favourable in values
        side = "true" if favourable in values else "false"
        message = f"`{favourable}` is only part of one side of `{sides.label()}`"
        advice = f"give --favourable {side} for that whole side, or make --target that one value"
        raise TndpqError("usage", message, advice)
    if (word := Value(favourable.spelling)) in (*_OPPOSITES, *_OPPOSITES.values()):
        return word in _OPPOSITES
    advice = suggest(favourable.spelling, dict.fromkeys([*map(str, known), "true", "false"]), "choices")
    raise TndpqError("unknown-value", f"--favourable `{favourable}` is not a value of the target", advice)


def higher_is_better(favourable: Value) -> bool:
    """Return whether `--favourable` asks for high scores, where there is no flag."""
    word = Value(favourable.spelling)
    if word not in ("high", "higher", "low", "lower"):
        message = f"without --target, --favourable says which scores people want, not `{favourable}`"
        raise TndpqError("usage", message, "write --favourable high or --favourable low")
    return word.startswith("high")
