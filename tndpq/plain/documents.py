"""JSON from a stranger: exact numbers, no key twice, and a place in every complaint."""

import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NoReturn, TypeVar

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import read_bytes, require_hash

T = TypeVar("T")
_DIGITS = f"[0-9]{{1,{limits.MODEL_DIGITS}}}"
_NUMBER = re.compile(rf"-?{_DIGITS}(?:/{_DIGITS}|(?:\.{_DIGITS})?(?:[eE][+-]?0{{0,3}}[0-9]{{1,3}})?)")
_WHOLE = re.compile(r"([0-9]{1,18})(?:\.0+)?")
_KINDS = {dict: "an object", list: "a list", str: "text", bool: "true or false", int: "a whole number"}


class Numeral(str):
    """A JSON number, as it was written."""

    __slots__ = ()


@dataclass(slots=True)
class JsonPart:
    """A value in a document, and the way to it."""

    value: object
    key: str | int
    parent: "JsonPart | None" = None

    def fail(self, problem: str, code: str = "model") -> NoReturn:
        part, way = self, ""
        while part.parent:
            way = (f"[{part.key}]" if isinstance(part.key, int) else f".{part.key[:40]}") + way
            part = part.parent
        raise TndpqError(code, f"in `{part.key}`, {f'`{way[1:]}`' if way else 'the whole'} {problem}")

    def of(self, kind: type[T]) -> T:
        if type(self.value) is not kind:
            self.fail(f"must be {_KINDS[kind]}")
        return self.value

    def fields(self, needed: Collection[str], optional: Collection[str] = ()) -> dict[str, "JsonPart"]:
        """Return its entries. An unknown key is refused: it may be a slip for one that would matter."""
        entries = self.entries()
        for key in needed:
            if key not in entries:
                self.fail(f"lacks `{key}`")
        for key in entries:
            if key not in needed and key not in optional:
                self.fail(f"has the unknown key `{key[:40]}`")
        return entries

    def entries(self) -> dict[str, "JsonPart"]:
        return {key: JsonPart(value, key, self) for key, value in self.of(dict).items()}

    def items(self, most: int | None = None) -> list["JsonPart"]:
        if most is not None and len(self.of(list)) > most:
            self.fail(f"is longer than the limit of {most:,}", "limit")
        return [JsonPart(value, place, self) for place, value in enumerate(self.of(list))]

    def pair(self) -> tuple["JsonPart", "JsonPart"]:
        if len(self.of(list)) != 2:
            self.fail("must be a list of two")
        first, second = self.items()
        return first, second

    def whole(self) -> int:
        """Return a whole number, which some tools write as 1.0."""
        digits = _WHOLE.fullmatch(self.value) if type(self.value) is Numeral else None
        if not digits:
            self.fail("must be a whole number, not negative and of at most 18 digits")
        return int(digits[1])

    def number(self) -> Fraction:
        """Return a JSON number, read as the decimal that it spells, or text such as "1/3"."""
        if not isinstance(self.value, str) or not re.match("-?[0-9]", self.value):
            self.fail("must be a finite number")
        if not _NUMBER.fullmatch(self.value):
            self.fail(f"must be a number of at most {limits.MODEL_DIGITS:,} digits, and 3 in its exponent")
        try:
            return Fraction(self.value)
        except ZeroDivisionError:
            self.fail("divides by zero")


def pinned_bytes(path: Path, sha256: str | None) -> bytes:
    raw = read_bytes(path, limits.PLAIN_BYTES)
    _require_small(raw, str(path))
    message = f"`{path}` is not the file that the proof is about"
    require_hash(path, sha256, hashlib.sha256(raw).hexdigest(), message, "find the original")
    return raw


def _require_small(raw: bytes, name: str) -> None:
    if len(raw) > limits.PLAIN_BYTES:
        raise TndpqError("limit", f"`{name}` is larger than the limit of {limits.PLAIN_BYTES >> 20} MiB")


def document(raw: bytes, name: str, kind: str) -> JsonPart:
    """Return the whole of a file whose `format` is this kind, in the one version that there is."""

    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        entries: dict[str, object] = {}
        for key, value in pairs:
            if key in entries:
                raise TndpqError("model", f"`{name}` gives the key `{key[:40]}` twice in one object")
            entries[key] = value
        return entries

    _require_small(raw, name)
    try:
        text = raw.decode(json.detect_encoding(raw))
        value = json.loads(
            text, object_pairs_hook=unique, parse_float=Numeral, parse_int=Numeral, parse_constant=Numeral
        )
    except RecursionError:
        raise TndpqError("limit", f"`{name}` is nested too deeply to be a {kind}") from None
    except UnicodeDecodeError:
        raise TndpqError("model", f"`{name}` is not UTF-8 text, so it is no {kind}") from None
    except json.JSONDecodeError as problem:
        message = f"`{name}` is damaged, or is not JSON: see line {problem.lineno}, column {problem.colno}"
        raise TndpqError("model", message) from None
    if not isinstance(value, dict) or value.get("format") != kind:
        raise TndpqError("model", f'`{name}` does not say `"format": "{kind}"`')
    top = JsonPart(value, name)
    if "version" not in value:
        top.fail("lacks `version`")
    if JsonPart(value["version"], "version", top).number() != 1:
        raise TndpqError("model", f"`{name}` is not of version 1, the only one that this tndpq reads")
    return top


def written(number: Fraction) -> int | float | str:
    """Return a JSON number where one spells it exactly, and else text."""
    if abs(number) < 2**53:
        if number.denominator == 1:
            return number.numerator
        if Fraction(repr(float(number))) == number:
            return float(number)
    return str(number)
