"""From the texts in a column to its values."""

import json
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import unquote

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.prose import Prose, filled, joined, prose, quoted
from tndpq.tables.notes import MergedSpellings, Note, Remark

BLANK = " \t\r\n\u00a0"
"""What the cells of an empty row may hold."""
NO_NUMBER = frozenset({"na", "n/a", "null", "?", "nan", "#n/a", "<na>"})
_EMPTY_WORDS = NO_NUMBER | {"missing"}
_SUMS = frozenset(map(Value, ("total", "totals", "subtotal", "grand total")))
_NAN = ("NaN", "nan")
_TIDY = re.compile(r"[1-9][0-9]{0,40}|(?:0|[1-9][0-9]{0,40})\.[0-9]{0,40}[1-9]")
_WRITTEN = {
    mark: re.compile(
        rf"([+−-]?)(?=[{mark}]?[0-9])"
        rf"(0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{other} '’\u00a0\u2009\u202f][0-9]{{3}})+|)"
        rf"(?:[{mark}]([0-9]*))?(?:[eE]([+-]?[0-9]{{1,8}}))?\s?(%?)"
    )
    for mark, other in (".,", ",.")
}


class DecimalMarks:
    """The decimal mark of each column, as the options give it."""

    def __init__(self, decimal: str, commas: Set[int]) -> None:
        self._decimal, self._commas = decimal, commas

    def plain(self, column: int) -> str:
        """Return the mark of the numbers that an engine may compare by itself."""
        return "," if column in self._commas else self._decimal

    def in_doubt(self, mark: str, texts: Iterable[str]) -> bool:
        """Return whether these texts show that an engine may have read numbers with the wrong mark."""
        return False

    def of(self, column: int, name: str, plain: Sequence[str], written: Sequence[str]) -> str:
        """The mark of a column that holds these numbers: plain ones, and those written in other ways."""
        return self.plain(column)

    def pins(self) -> dict[str, str]:
        """Return the options under which the columns read so far are read in the same way again."""
        return {}


class Numbered(Value):
    """A value that is spelt as text, such as `$1,200` or a label, with the number that puts it in order."""

    __slots__ = ()

    @staticmethod
    def of(spelling: str, number: Decimal) -> "Numbered":
        value = Numbered(spelling)
        value.number = Value(str(number)).number
        return value


def as_number(value: Value) -> Value:
    """Return a value's number, spelt as one."""
    return tidy(Value(str(value.number))) if isinstance(value, Numbered) else value


class Reading(NamedTuple):
    values: dict[str, Value]
    notes: list[Note]
    spellings: dict[str, str]
    """How each text is spelt, if some value has several spellings. Otherwise it is empty."""


def reading_of(name: str, values: dict[str, Value], spellings: dict[str, str], notes: list[Note]) -> Reading:
    merged = {value: set[str]() for value, ways in Counter(values.values()).items() if ways > 1}
    for text, spelling in spellings.items():
        merged.get(values[text], set()).add(spelling)
    groups = {value: tuple(sorted(ways)) for value, ways in merged.items() if len(ways) > 1}
    if present := sorted(group for value, group in groups.items() if value):
        notes = [*notes, MergedSpellings(name, tuple(present))]
    return Reading(values, notes, spellings if groups else {})


def read_column(
    name: str, texts: Collection[str], missing: Set[Value], mark_of: Callable[[list[str], list[str]], str]
) -> Reading:
    """Return the value of each distinct text. What one means can depend on the others."""
    values = {text: Value(text) for text in texts}
    words = {t: v for t, v in values.items() if v.number is None and v and v not in missing}
    absent = {text for text, value in words.items() if value in NO_NUMBER}
    written = [text for text in words if text not in absent]
    plain = [text for text, value in values.items() if value.number is not None]
    remarks: list[str] = []
    numeric = bool(plain or written) and all(map(readings, written))
    mark = mark_of(plain, written) if numeric else ""
    if numeric and (mark != "." or all("." in readings(text) for text in written)):
        if written or mark != ".":
            numbers = {text: _number(text, mark) for text in (*plain, *written)}
            if text := min((text for text, value in numbers.items() if value != values[text]), default=""):
                remarks.append(prose(quoted(text.strip()), f" is read as {tidy(numbers[text])}, and so on"))
            values.update(numbers)
    else:
        absent = {text for text in absent if text.strip() in _NAN}
        if kept := {v.spelling for t, v in words.items() if v in _EMPTY_WORDS and t not in absent}:
            remarks.append(prose(_quoted(kept), " is kept as a value; ", how_to_drop(min(kept))))
        remarks += _warnings(set(words.values()), set(values.values()))
    if absent:
        remarks.append(prose(_quoted({text.strip() for text in absent}), " is read as missing"))
    values.update(dict.fromkeys(absent, MISSING))
    shown = usual_spellings(values, missing)
    notes: list[Note] = [Remark(remark, name) for remark in remarks]
    read = dict(zip(values, map(shown.__getitem__, values.values()), strict=True))
    if len(set(shown.values())) == len(values):
        return Reading(read, notes, {})
    return reading_of(
        name, read, {text: text.strip() if value else "" for text, value in values.items()}, notes
    )


def _warnings(words: Set[Value], values: Set[Value]) -> Iterator[str]:
    """Yield a remark on each value that is read as it stands, though it may not be what was meant."""
    if sums := {word.spelling for word in words & _SUMS}:
        advice = prose("if such rows are sums, leave them out with ", Prose("`where`", "a filter"))
        yield prose(_quoted(sums), " is kept as a value; ", advice)
    for word, number in (("true", "1"), ("false", "0")):
        if word in words and Value(number) in values:
            both = filled("`{word}` and `{number}` are two values", word=word, number=number)
            yield prose(both, "; if they mean the same, join them with ", Prose("`let`", "a definition"))
    odd = sorted(word for word in words if not word.isprintable() or "  " in word)
    if broken := next((word for word in odd if "\n" in word and re.search("[,;\t|]", word)), None):
        yield f"the value {broken.spelling[:60]!r} spans lines; a stray quote can join rows in this way"
    for word in odd:
        seen = " ".join("".join(char for char in word if unicodedata.category(char) != "Cf").split())
        if seen != word and seen in words:
            yield f"{word.spelling[:60]!r} and {seen[:60]!r} look alike, but are two values"
            break


def how_to_drop(text: str) -> str:
    value = json.dumps(text[:80], ensure_ascii=False)
    how = Prose(
        f"add --missing {shlex.quote(value)}, or the line `missing {value}`", "have it read as missing"
    )
    return prose("if it means an empty cell, ", how)


def usual_spellings(values: dict[str, Value], missing: Set[Value]) -> dict[Value, Value]:
    """Return one spelling for each value, whatever the order of the rows."""
    shown = {value: tidy(value) for value in values.values()}
    if len(shown) < len(values):
        spellings: dict[Value, set[str]] = {v: set() for v, n in Counter(values.values()).items() if n > 1}
        for text, value in values.items():
            if value in spellings:
                spellings[value].add(text.strip())
        for value, texts in spellings.items():
            if value and value.number is None:
                shown[value] = tidy(Value(min(texts, key=_plainness)))
    return shown | {value: MISSING for value in missing if value in shown}


def _plainness(spelling: str) -> tuple[bool, bool, str]:
    return spelling.isupper(), spelling.islower(), unicodedata.normalize("NFC", spelling)


def tidy(value: Value) -> Value:
    """Spell a value as every format would: `1` for `1.0`, `true` for `TRUE`."""
    if value.number is not None:
        if _TIDY.fullmatch(value.spelling):
            return value
        spelling = format(value.number, "f" if abs(value.number.adjusted()) < 50 else "e")
    else:
        spelling = value.spelling.lower() if value in ("true", "false") else value.spelling
        spelling = unicodedata.normalize("NFC", spelling)
    return value if spelling == value.spelling else Value(spelling)


def _quoted(texts: Iterable[str]) -> str:
    return joined(map(quoted, sorted(texts)[:5]), " or ")


def readings(text: str) -> dict[str, str]:
    """Return the number that a text stands for, under each decimal mark that makes it one."""
    numbers = {}
    for mark, pattern in _WRITTEN.items():
        if match := pattern.fullmatch(text.strip()):
            sign, whole, part, power, percent = match.groups("")
            whole = re.sub("[^0-9]", "", whole)
            numbers[mark] = f"{sign.replace('−', '-')}{whole}.{part}e{int(power or 0) - 2 * len(percent)}"
    return numbers


def _number(text: str, mark: str) -> Value:
    numbers = readings(text)
    return Value(numbers.get(mark) or next(iter(numbers.values()), text))


def all_numbers(texts: Iterable[str]) -> bool:
    return all(not text.strip() or text.strip().lower() in NO_NUMBER or readings(text) for text in texts)


def first_text(values: Iterable[Value]) -> Value | None:
    """Return the value that best shows why a column is not one of numbers."""
    words = (value for value in values if value and value.number is None)
    return min(words, key=lambda v: (bool(readings(v.spelling)), v in NO_NUMBER, v), default=None)


def require_digits(digits: int, column: str, about: object) -> None:
    if digits > limits.CELL_DIGITS:
        message = f"a number in `{column}` has more digits than the limit of {limits.CELL_DIGITS}"
        raise TndpqError("limit", message, "round it", about=about)


def unescape(text: str) -> str:
    try:
        return unquote(text.strip(), errors="surrogatepass")
    except UnicodeDecodeError:
        message = f"`{text[:60]}` is not percent-encoded text"
        raise TndpqError("data", message, "leave out the `escape` option") from None
