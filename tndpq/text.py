"""Small helpers for wording, shared by every message and report."""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from tndpq.kernel.values import Value
from tndpq.numerals import amount
from tndpq.prose import Prose, Suggestion, joined, prose, quoted

_BARE = ("true", "false", "yes", "no")
# Unicode's default-ignorable letters and marks, and the symbols that are drawn as a blank.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U00016fe4\U0001d159\U000e0100-\U000e01ef]"
)
_BAND = re.compile(r"(<|\[|>=)([^,]+)")


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    folded = {str(candidate).casefold()[:100]: str(candidate) for candidate in candidates}
    close = get_close_matches(str(word).casefold()[:100], folded, n=1)
    return folded[close[0]] if close else None


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """Return a `Suggestion` of the nearest candidate, or "" if none is near."""
    close = nearest(word, candidates)
    return "" if close is None else Suggestion.of(close, prose("did you mean ", quoted(close), "?"))


def suggest(word: str, candidates: Iterable[str], kind: str) -> str:
    """Advice for an unknown name: the nearest one, or else the first few of that `kind`."""
    known = [str(candidate) for candidate in candidates]
    return did_you_mean(word, known) or (
        f"the {kind} are {listing(known)}" if known else f"there are no {kind}"
    )


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def listing(items: Sequence[str], most: int = 12, last: str = "and") -> str:
    """Return `a, b and c`, cut short after `most`. Items that are `Prose` keep their lay wording."""
    shown = [item if isinstance(item, Prose) else str(item) for item in items[:most]]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return joined([joined(shown[:-1], ", "), *shown[-1:]], f" {last} ")


def name_listing(names: Iterable[object], most: int = 12) -> str:
    """Return a `listing` of names or values, each in backticks, or for a report in quotation marks."""
    return listing([quoted(name) for name in names], most)


def name_words(name: str) -> str:
    """A column's name as words in lower case: `user id` for `userID` or `user_id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def unused(name: str, taken: Callable[[str], bool]) -> str:
    """This name, lengthened until it is free."""
    while taken(name):
        name += "_"
    return name


def plain(weight: int | Fraction) -> int | float:
    """A weighted count as JSON holds it."""
    return int(weight) if weight == int(weight) else float(weight)


def counted(number: float | Fraction, noun: str, plural: str = "") -> str:
    """`1 row`, `6,150 rows`."""
    return f"{amount(number)} {noun if number == 1 else plural or noun + 's'}"


def value_order(value: Value) -> tuple[int, Decimal, str]:
    """A sort key as people sort: numbers and bins by size or date, then text, then `missing`."""
    if value.number is not None:
        return 0, value.number, value
    if band := _BAND.match(value):
        from tndpq.dates import span_of

        date = span_of(band[2])
        if (edge := Decimal(date.start) if date else Value(band[2]).number) is not None:
            return 0, edge, "" if band[1] == "<" else value
    return 1 if value else 2, Decimal(0), value


def key_order(key: Iterable[Value]) -> list[tuple[int, Decimal, str]]:
    return [value_order(value) for value in key]


def group_words(values: Mapping[str, str]) -> str:
    """`sex f, race b`."""
    return ", ".join(f"{name} {value}" for name, value in values.items())


def crossed(names: Iterable[str]) -> str:
    """`sex × race`."""
    return " × ".join(names)


def capitalised(text: str) -> str:
    """Return the text with a capital first, in both its wordings, and the rest as it is."""
    typed = text[:1].upper() + text[1:]
    return Prose(typed, capitalised(text.lay)) if isinstance(text, Prose) else typed


def group_label(names: Sequence[str], key: Sequence[Value], shared: Container[Value] = ()) -> str:
    """A group's values. One that says nothing alone, such as 1, true or one `shared`, has its variable."""
    return ", ".join(
        str(value)
        if value[:1].isalpha() and value not in _BARE and value not in shared
        else f"{name}: {value}"
        for name, value in zip(names, key, strict=True)
    )


def is_visible(text: str) -> bool:
    """Whether it has no control, format or direction character, no filler, and no space but the plain one."""
    return text.isprintable() and (text.isascii() or not _BLANK.search(text))


def printable(text: str) -> str:
    """One line of users' text, with all that is not visible written as escapes."""
    if is_visible(text):
        return text
    return "".join(char if is_visible(char) else char.encode("unicode_escape").decode() for char in text)
