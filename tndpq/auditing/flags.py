"""How a field of a dataclass declares a flag, and the forms that a flag's argument may take.

A field `ratio: Annotated[Fraction | None, Flag(RATIO, "R", "…")] = None` is all there is to a flag. Click's
option, the Python keyword and its part of the repeat command are derived from it, by `api/commands.py`.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from tndpq.checker.graph_sources import load_graph
from tndpq.errors import TndpqError
from tndpq.files import as_path
from tndpq.kernel.values import Value
from tndpq.syntax import printer
from tndpq.syntax.parser import parse_flag
from tndpq.syntax.words import STRING, Slip, unquoted

Texts = str | Iterable[str] | None
Quantity = float | str | Fraction | None

_ITEM = re.compile(rf"\s*({STRING})\s*(?:,|$)|([^,]+),?")
_WHOLE = re.compile("[0-9]{1,18}|[0-9]{1,3}([,_][0-9]{3}){1,5}")


@dataclass(frozen=True)
class Argument:
    """What was `given` for a flag. How a value is read depends on whether its column is `distinct`."""

    given: Any
    keyword: str
    distinct: frozenset[str]
    target: Any
    """What `--target` was read as, for the flags that follow it."""


@dataclass(frozen=True)
class Form:
    """A kind of argument: the types that it `accepts`, how it is `read`, and how that value is typed again.

    With no `spell`, only the path that was given stands for it. To repeat a flag adds to its text after a
    comma if it is `joined`, and gives another text if it is `listed`.
    """

    accepts: object
    read: Callable[[Argument], object]
    spell: Callable[[Any], str] | None = str
    repeats: Literal["joined", "listed"] | None = None


@dataclass(frozen=True)
class Flag:
    """A `section` heads this flag and those after it in `--help-all`. One with no `help` is hidden there."""

    form: Form
    metavar: str | None
    help: str | None
    section: str | None = None
    keyword: str | None = None
    """Its name, if that is not the field's."""
    common: bool = False
    """Whether `--help` shows it too."""


def switch(help: str, section: str | None = None, common: bool = False) -> Flag:
    """Return a flag that takes no argument."""
    return Flag(SWITCH, None, help, section, common=common)


def one_name(given: object) -> str:
    """Return a column's name. It may be quoted, as in a file."""
    text = str(given).strip()
    try:
        return unicodedata.normalize("NFC", unquoted(text) if re.fullmatch(STRING, text) else text)
    except Slip as slip:
        raise TndpqError("usage", f"{slip.message}: {text}", slip.help) from None


def name_list(given: Texts) -> tuple[str, ...]:
    """Return the names from a list, or from one text with commas between them."""
    if isinstance(given, str):
        given = [quoted or bare for quoted, bare in _ITEM.findall(given) if quoted or bare.strip()]
    return tuple(dict.fromkeys(map(one_name, as_list(given))))


def as_list(given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        advice = "write it as in a proof file"
        raise TndpqError("usage", "a dict was given where text or a list is wanted", advice)
    if given is None:
        return []
    return [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def share(given: Quantity, flag: str) -> Fraction:
    """Return a number from 0 to 1, exactly as it is written: the float 0.05 is 1/20."""
    try:
        alpha = parse_flag("alpha", str(given))
    except TndpqError:
        alpha = None
    if alpha is None or alpha.family != 1 or not 0 <= alpha.alpha <= 1:
        advice = "write one such as 0.05"
        raise TndpqError("usage", f"--{flag} takes a number from 0 to 1, not `{given}`", advice)
    return Fraction(alpha.alpha)


def whole_number(given: object, what: str, least: int, most: int | None = None) -> int:
    """Return a whole number within these limits. Commas or underscores may mark its thousands."""
    text = str(given).strip()
    number = int(re.sub("[,_]", "", text)) if _WHOLE.fullmatch(text) else None
    if number is None or number < least or (most is not None and number > most):
        span = f"from {least} up" if most is None else f"from {least} to {most:,}"
        raise TndpqError("usage", f"{what} takes a whole number {span}, not `{given}`")
    return number


def whole(least: int, most: int | None = None) -> Form:
    """Return the form of a flag that takes such a number."""

    def read(argument: Argument) -> int:
        return whole_number(argument.given, spelling(argument.keyword), least, most)

    return Form(int | str | None, read)


def spelling(keyword: str) -> str:
    """Return a keyword as its flag is typed: `--on-average`."""
    return "--" + keyword.replace("_", "-")


def _switch(argument: Argument) -> bool:
    # NumPy's truth values will do, and 0 and 1. The text "no" must not turn anything on.
    if isinstance(argument.given, str) or str(argument.given) not in ("True", "False", "1", "0"):
        raise TndpqError("usage", f"`{argument.keyword}` is True or False, not {argument.given!r}")
    return bool(argument.given)


def _ratio(argument: Argument) -> Fraction:
    if not 0 < (ratio := share(argument.given, "ratio")) < 1:
        advice = "it is the lower rate over the higher: 0.8 for the four-fifths rule"
        raise TndpqError("usage", f"--ratio takes a number between 0 and 1, not `{argument.given}`", advice)
    return ratio


SWITCH = Form(bool, _switch)
TEXT = Form(str | int | None, lambda argument: str(argument.given))
TEXTS = Form(Texts, lambda argument: tuple(map(str, as_list(argument.given))), repeats="listed")
NAME = Form(str | None, lambda argument: one_name(argument.given), printer.name)
NAMES = Form(
    Texts,
    lambda argument: name_list(argument.given),
    lambda names: ",".join(map(printer.name, names)),
    "joined",
)
VALUE = Form(object, lambda argument: Value(one_name(argument.given)), printer.value)
SHARE = Form(Quantity, lambda argument: share(argument.given, argument.keyword), printer.number)
TOLERANCE = Form(Quantity, lambda argument: share(argument.given or 0, "tolerance"), printer.number)
RATIO = Form(Quantity, _ratio, printer.number)
PATH = Form(str | os.PathLike[str] | None, lambda argument: as_path(argument.given, f"`{argument.keyword}`"))
SOURCE = Form(Any, lambda argument: argument.given, None)
"""A file, or in Python the object that it would hold, such as a model."""
GRAPH = Form(Any, lambda argument: load_graph(argument.given, lets=False), None)
