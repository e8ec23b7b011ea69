"""Phrases that the findings of every command, and their reports, share."""

import shlex
from collections.abc import Iterable

from tndpq.auditing.rates import GroupRate
from tndpq.auditing.results import CellPair
from tndpq.numerals import amount, in_points, percents_apart, proportions_apart
from tndpq.prose import Prose, filled
from tndpq.syntax import printer
from tndpq.text import group_words

_LAY_FLAGS = {
    "--given": "the variables held equal",
    "--where": "a filter",
    "--let": "a definition",
    "--tolerance": "a tolerance",
    "--on-average": "on average",
    "--graph": "a causal graph",
    "--inputs": "a list of inputs",
    "--probability": "a column of probabilities",
    "--codes": "the “codes” option",
    "--search": "the “search” option",
}
_FLAGS = {flag: Prose(flag, lay) for flag, lay in _LAY_FLAGS.items()}


def with_flags(template: str, **facts: object) -> Prose:
    """Return a filled template, in which a field such as `{--where}` is a flag, with lay words for it."""
    return filled(template, **_FLAGS, **facts)


def argument(names: Iterable[str]) -> str:
    """Return these names as a flag's argument, ready to paste into a shell."""
    return shlex.quote(",".join(map(printer.name, names)))


def where_present(name: str) -> Prose:
    """Return the filter that leaves out a variable's empty cells."""
    condition = f"{printer.name(name)} != missing"
    return Prose(f"--where {shlex.quote(condition)}", f"the filter “{condition}”")


def new_target(name: str, condition: str) -> Prose:
    """Return the flags that define a variable and audit it."""
    let = f"{name} = {condition}"
    return Prose(
        f"--let {shlex.quote(let)} --target {name}", f"the definition “{let}”, with “{name}” as the target"
    )


def cell_words(cell: CellPair, target: str, lead: str = "With") -> str:
    """Return both rates, with digits enough to tell them apart, and the lower over the higher."""

    def words(side: GroupRate, rate: str) -> str:
        hits = "mean over" if side.rate.hits is None else f"{amount(side.rate.hits)} of"
        return f"{rate} ({hits} {amount(side.rate.n)}) for {group_words(side.who.group)}"

    sides = cell.higher, cell.lower
    higher, lower = map(words, sides, percents_apart(*(side.rate.value for side in sides)))
    among = f"{lead} {group_words(cell.stratum)}: " if cell.stratum else ""
    ratio = proportions_apart(cell.ratio, 1)[0]
    return f"{among}{target} is {cell.value} in {higher}, against {lower}, a ratio of {ratio}"


def cutoff_words(cell: CellPair, target: str) -> str:
    return f"{in_points(cell.gap)} points{',' if cell.stratum else ':'} {cell_words(cell, target, 'with')}"
