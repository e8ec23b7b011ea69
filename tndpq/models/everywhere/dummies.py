"""The groups that a model's one-hot inputs stand for, and that a table or `--values` lacks."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.model.plain import PlainModel
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.values import Value
from tndpq.models.everywhere.branches import Branches
from tndpq.models.everywhere.recoding import key_of, recoded
from tndpq.models.translations import Translation
from tndpq.prover.everywhere.search import widest_gap
from tndpq.syntax import printer
from tndpq.syntax.statements import Handed

REFERENCE = Value("(reference level)")
"""The group in which every dummy is 0, as `drop_first` leaves one."""
_FLAGS = {"whole": ("0", "1"), "number": ("0", "1"), "single": ("0", "1"), "truth": ("false", "true")}


def with_absent_groups(
    translation: Translation, lines: Sequence[Handed], tolerance: Fraction
) -> list[Handed]:
    """Return the lines with a value for each dummy that is never 1, and for a reference level set apart."""
    lines = list(lines)
    for variable, dummies in _dummies(lines).items():
        taken = {value for value, _ in dummies[0].cells}
        for dummy in dummies:
            if not _raised(dummy):
                value = Value(dummy.input.removeprefix(variable).lstrip("_=.: "))
                value = value if value and value not in taken else Value(f"({dummy.input})")
                lines = _with_value(lines, variable, value, dummy.input)
                taken.add(value)
        if _lacks_reference(translation, lines, variable, tolerance):
            lines = _with_value(lines, variable, REFERENCE, None)
    return lines


def require_reference(translation: Translation, lines: Sequence[Handed], tolerance: Fraction) -> None:
    """Raise if `--values` lacks a reference level, as it does when copied from the inputs' names."""
    for variable in _dummies(lines):
        if _lacks_reference(translation, lines, variable, tolerance):
            raise _no_reference(variable)


def require_network_reference(
    translation: Translation, lines: Sequence[Handed], source: ModelSource, part: Names, tolerance: Fraction
) -> None:
    """Raise if a reference level that `--values` lacks would give a network's twins too wide a gap.

    Its weights do not show whether training met such a group, so only the user can rule one out.
    """
    for variable in part:
        if unfair_reference(translation, lines, source, part, variable, tolerance):
            groups = f"{printer.name(variable)} in ({', '.join(map(printer.value, source.values(variable)))})"
            raise _no_reference(variable, f"; if there is no such group, say so with --where '{groups}'")


def unfair_reference(
    translation: Translation,
    lines: Sequence[Handed],
    source: ModelSource,
    part: Names,
    variable: str,
    tolerance: Fraction,
) -> list[str]:
    """Return the variable's dummies, if no value has them all at 0 and twins that may are too far apart."""
    dummies = _dummies(lines).get(variable)
    if not dummies or not (plain := _with_reference(translation, lines, variable)):
        return []
    ranges = {name: (*own, REFERENCE) if name == variable else own for name, own in source.ranges.items()}
    wider = ModelSource(plain, source.target, ranges, source.narrowings)
    gap = widest_gap(wider, part, None, tolerance, thorough=False, needed=False).low
    return [dummy.input for dummy in dummies] if gap > tolerance + translation.noise else []


def _no_reference(variable: str, otherwise: str = "") -> TndpqError:
    message = f"the model treats apart a value of `{variable}` that has no input of its own"
    advice = f"add that reference level to --values '{printer.name(variable)} = …', under any name"
    return TndpqError("usage", message, advice + otherwise)


def _dummies(lines: Sequence[Handed]) -> dict[str, list[Handed]]:
    """Return the lines of each variable that reaches the model only as flags, no two raised at once."""
    dummies = {}
    for variable in dict.fromkeys(line.variable for line in lines if line.cells):
        own = [line for line in lines if line.variable == variable]
        flags = all(
            line.input != variable and line.cells and text.casefold() in _FLAGS.get(line.kind, ())
            for line in own
            for _, text in line.cells or [(None, "")]
        )
        raised = [value for line in own for value in _raised(line)] if flags else []
        if flags and len(set(raised)) == len(raised):
            dummies[variable] = own
    return dummies


def _raised(dummy: Handed) -> list[Value]:
    return [value for value, text in dummy.cells if text.casefold() == _FLAGS[dummy.kind][1]]


def _with_value(lines: Sequence[Handed], variable: str, value: Value, raised: str | None) -> list[Handed]:
    return [
        replace(line, cells=(*line.cells, (value, _FLAGS[line.kind][line.input == raised])))
        if line.variable == variable
        else line
        for line in lines
    ]


def _lacks_reference(
    translation: Translation, lines: Sequence[Handed], variable: str, tolerance: Fraction
) -> bool:
    """Return whether the model treats apart a group with every dummy at 0, and no value stands for that.

    A full set of dummies has no such group, and a model does not say which kind of set it has.
    """
    if translation.plain.network or not (plain := _with_reference(translation, lines, variable)):
        return False
    return any(_sets_reference_apart(Branches(member, variable), tolerance) for member in plain.members)


def _with_reference(translation: Translation, lines: Sequence[Handed], variable: str) -> PlainModel | None:
    """Return the model with a further value, whose dummies are all 0, unless the variable has one already."""
    dummies = [line for line in lines if line.variable == variable]
    if sum(len(_raised(line)) for line in dummies) < len(dummies[0].cells):
        return None
    try:
        plain = recoded(translation, _with_value(lines, variable, REFERENCE, None)).plain
    except TndpqError:  # It refuses a row in which they are all 0.
        return None
    return plain if variable in plain.named else None


def _sets_reference_apart(branches: Branches, tolerance: Fraction) -> bool:
    piece = branches.axis.holding([key_of(REFERENCE)])
    others = branches.axis.accepted & ~piece
    return branches.has_own_branch(piece, others) or branches.lies_beyond(piece, others, tolerance)
