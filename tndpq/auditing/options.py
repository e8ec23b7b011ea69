"""Flags and keywords, read as the declarations that they stand for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from tndpq.checker.declarations import Declarations
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.messages.reservations import waivers
from tndpq.syntax import printer
from tndpq.syntax.parser import parse_flag
from tndpq.syntax.statements import (
    Alpha,
    DataLine,
    DistinctLine,
    Line,
    Looks,
    MissingLine,
    Statement,
    Target,
    UnitLine,
    Waive,
    WeightLine,
)
from tndpq.syntax.words import STRING, Slip, unquoted
from tndpq.table_spec import READ_OPTIONS, TableSpec

Texts = str | Iterable[str] | None
Quantity = float | str | Fraction | None

_ITEM = re.compile(rf"\s*({STRING})\s*(?:,|$)|([^,]+),?")


def one_name(given: object) -> str:
    """A column's name. It may be quoted, as in a file."""
    text = str(given).strip()
    try:
        return unicodedata.normalize("NFC", unquoted(text) if re.fullmatch(STRING, text) else text)
    except Slip as slip:
        raise TndpqError("usage", f"{slip.message}: {text}", slip.help) from None


def name_list(given: Texts) -> tuple[str, ...]:
    """Names from a list, or from one text with commas between them."""
    if isinstance(given, str):
        given = [quoted or plain for quoted, plain in _ITEM.findall(given) if quoted or plain.strip()]
    return tuple(dict.fromkeys(map(one_name, _each(given))))


def _each(given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        advice = "write it as in a proof file"
        raise TndpqError("usage", "a dict was given where text or a list is wanted", advice)
    if given is None:
        return []
    return [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def share(given: Quantity, flag: str) -> Fraction:
    """A number from 0 to 1, exactly as it is written: the float 0.05 is 1/20."""
    try:
        said = parse_flag("alpha", str(given))
    except TndpqError:
        said = None
    if said is None or said.family != 1 or not 0 <= said.alpha <= 1:
        advice = "write one such as 0.05"
        raise TndpqError("usage", f"--{flag} takes a number from 0 to 1, not `{given}`", advice)
    return Fraction(said.alpha)


def _times(given: object) -> int:
    if not re.fullmatch("[0-9]{1,18}", str(given).strip()):
        raise TndpqError("usage", f"--looks takes a whole number, not `{given}`", "write one such as 52")
    return int(str(given))


def least_ratio(given: Quantity) -> Fraction | None:
    if given is None:
        return None
    if not 0 < (ratio := share(given, "ratio")) < 1:
        advice = "it is the lower rate over the higher: 0.8 for the four-fifths rule"
        raise TndpqError("usage", f"--ratio takes a number between 0 and 1, not `{given}`", advice)
    return ratio


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The keywords that say how to read a table. Every command that reads one shares them."""

    let: Texts = None
    where: Texts = None
    weight: str | None = None
    probability: Texts = None
    missing: Texts = None
    distinct: Texts = None
    values: Texts = None
    exact: bool = False
    alpha: Quantity = None
    unit: str | None = None
    independent: bool = False
    looks: int | str | None = None
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None
    header: int | str | None = None
    sheet: int | str | None = None
    escape: str | None = None

    def level(self) -> Fraction:
        """α, for all the verdicts together."""
        alpha = Fraction(1, 20) if self.alpha is None else share(self.alpha, "alpha")
        return Declarations([Line(Alpha(alpha))]).alpha.alpha

    def distinct_columns(self) -> tuple[str, ...]:
        return tuple({name: None for given in _each(self.distinct) for name in name_list(str(given))})

    def spec(self, target: str | None, *more: Statement) -> TableSpec:
        """`more` adds declarations, such as a `let` of the caller's own."""
        if not isinstance(self.exact, bool):
            raise TndpqError("usage", f"`exact` is True or False, not {self.exact!r}")
        stated = {name: getattr(self, name) for name in READ_OPTIONS}
        options = tuple((name, str(option)) for name, option in stated.items() if option is not None)
        said: list[Statement] = [DataLine("", self.exact, None, options)]
        if bare := [str(text) for text in _each(self.probability) if ":" not in str(text)]:
            message = f"--probability needs a target and a value as well as a column, not just `{bare[0]}`"
            raise TndpqError("usage", message, "write --probability 'TARGET: VALUE = COLUMN'")
        if distinct := self.distinct_columns():
            said.append(DistinctLine(distinct))
        for keyword in ("let", "where", "probability", "values"):
            said += [parse_flag(keyword, str(text), set(distinct)) for text in _each(getattr(self, keyword))]
        spellings = (Value(text) for given in _each(self.missing) for text in name_list(str(given)))
        said.append(MissingLine(tuple(spellings)))
        said += [] if self.weight is None else [WeightLine(one_name(self.weight))]
        said += [] if self.unit is None else [UnitLine(one_name(self.unit))]
        said += [] if self.looks is None else [Looks(_times(self.looks))]
        said.append(Waive(tuple(waivers(independent=self.independent))))
        said += [] if target is None else [Target(target)]
        spec = Declarations([Line(statement) for statement in (*said, *more)]).spec()
        if len(columns := spec.probabilities) > 2:  # More than two values can only mean the whole range.
            whole = {columns[0].variable: tuple(each.value for each in columns)}
            return replace(spec, ranges=whole | spec.ranges)
        return spec

    def flags(self) -> list[str]:
        return flag_words(
            **{name: given if isinstance(given, bool) else _each(given) for name, given in vars(self).items()}
        )


def flag_words(**keywords: object) -> list[str]:
    """The flags that stand for these keywords. A tuple holds names, and a list repeats its flag."""
    words = list[str]()
    for name, given in keywords.items():
        flag = "--" + name.replace("_", "-")
        if given is True:
            words.append(flag)
        else:
            words += [word for argument in _arguments(given) for word in (flag, argument)]
    return words


def _arguments(given: object) -> list[str]:
    match given:
        case None | False:
            return []
        case list():
            return list(map(str, given))
        case tuple():
            return [",".join(map(printer.name, given))] if given else []
        case Mapping():
            pairs = [f"{printer.name(name)}: {printer.value(value)}" for name, value in given.items()]
            return [", ".join(pairs)] if pairs else []
        case Value():
            return [printer.value(given)]
        case Fraction():
            return [printer.number(given)]
    return [str(given)]
