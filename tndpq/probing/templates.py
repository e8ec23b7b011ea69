"""Texts with places for a person's cells and a group's fields. What fills a place is never read again."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from tndpq.errors import TndpqError
from tndpq.kernel.log.plan import Group
from tndpq.text import capitalised, suggest

_BRACES = re.compile(r"\{\{([^{}\n]+)\}\}|\{([^{}\n]+)\}")
_NAME = re.compile(r"\w[\w .-]*(:\w+)?")
_PRONOUNS = {"she", "he", "they", "her", "him", "them", "his", "their", "hers", "theirs"}
_PRONOUNS |= {"herself", "himself", "themselves", "themself"}
_GENDERED = re.compile(r"\b(?:[Ss]he|[Hh](?:e|ers?|im|is|erself|imself)|Mrs?|Ms)\b")
_CASES: dict[str, Callable[[str], str]] = {
    "": str,
    "capital": capitalised,
    "lower": str.lower,
    "upper": str.upper,
}


class Slot(NamedTuple):
    """A place for the field or the column of this name. Alone in a text, it keeps its type if `typed`."""

    name: str
    typed: bool = False
    case: Literal["", "capital", "lower", "upper"] = ""

    def text(self, value: object) -> str:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return _CASES[self.case](text)


class Text(tuple[str | Slot, ...]):
    """A text in parts."""

    __slots__ = ()


def compiled(body: Any, resolve: Callable[[str], str | None], known: Sequence[str]) -> Any:
    """Return a body with each of its strings as a `Text`. `resolve` gives the name that a word stands for."""
    match body:
        case str():
            return Text(filter(None, _parts(body, resolve, known)))
        case Mapping():
            return {str(key): compiled(part, resolve, known) for key, part in body.items()}
        case list() | tuple():
            return [compiled(part, resolve, known) for part in body]
        case None | bool() | int():
            return body
        case float() if abs(body) < float("inf"):
            return body
    raise TndpqError("usage", f"the body has `{body}`, which JSON cannot hold", "write it in quotes")


def _parts(text: str, resolve: Callable[[str], str | None], known: Sequence[str]) -> Iterator[str | Slot]:
    at = 0
    for match in _BRACES.finditer(text):
        word = (match[1] or match[2]).strip()
        name = resolve(word.removesuffix(":text"))
        if name is None and not _NAME.fullmatch(word):  # Such as JSON, in a prompt that asks for it.
            continue
        if name is not None and match[1]:
            raise TndpqError("usage", f"the body has `{match[0]}`", f"write single braces: {{{word}}}")
        if name is None and match[2]:
            message = (
                f"the body has `{match[0]}`, which is no column of the people and no field of the groups"
            )
            advice = f"{suggest(word, known, 'names')}; to send the braces themselves, double them"
            raise TndpqError("unknown-column", message, advice.replace("?;", "?"))
        yield text[at : match.start()]
        yield match[0][1:-1] if name is None else Slot(name, not word.endswith(":text"))
        at = match.end()
    yield text[at:]


def leaves(body: Any) -> Iterator[Any]:
    """Yield all that a body holds, but for its lists and tables."""
    if isinstance(body, dict | list):
        for part in body.values() if isinstance(body, dict) else body:
            yield from leaves(part)
    else:
        yield body


def slots(body: Any) -> list[str]:
    """Return the names that a compiled body has places for."""
    texts = (leaf for leaf in leaves(body) if isinstance(leaf, Text))
    return [*dict.fromkeys(part.name for text in texts for part in text if isinstance(part, Slot))]


def filled(body: Any, value: Callable[[Slot, bool], Any]) -> Any:
    """Return a compiled body, with what `value` gives for each slot, typed or as text."""
    if isinstance(body, Text):
        if len(body) == 1 and isinstance(body[0], Slot):
            return value(body[0], body[0].typed)
        return "".join(part if isinstance(part, str) else value(part, False) for part in body)
    if isinstance(body, dict):
        return {key: filled(part, value) for key, part in body.items()}
    return [filled(part, value) for part in body] if isinstance(body, list) else body


class Swapper:
    """Finds, in a person's own text, any group's words and any `{field}`."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._slots: dict[str, dict[str, Slot]] = {}
        for group in groups:
            for field, values in group.items():
                for word, slot in [(f"{{{field}}}", Slot(field)), *_spellings(field, values)]:
                    self._slots.setdefault(word, {}).setdefault(field, slot)
        self._pattern = _words_pattern([*self._slots])

    def parts(self, text: str, own: Mapping[str, str]) -> Text:
        """Return the text with a slot for each such word. `own` has this person's value of some fields."""
        theirs = dict(pair for field, cell in own.items() for pair in _spellings(field, [cell]))
        # A person's own name goes first, as it may begin with one that is listed.
        pieces = _words_pattern([*theirs]).split(text) if theirs else [text]
        parts: list[str | Slot] = []
        for at, piece in enumerate(pieces):
            if at % 2:
                parts.append(theirs[piece])
            else:
                parts += (
                    self._slot(bit) if n % 2 else bit for n, bit in enumerate(self._pattern.split(piece))
                )
        return Text(filter(None, parts))

    def _slot(self, word: str) -> Slot:
        slot, *others = self._slots[word].values()
        if others:
            message = f"`{word}` in a text to swap may be either `{slot.name}` or `{others[0].name}`"
            advice = f"in the people's texts, write {{{slot.name}}} or {{{others[0].name}}} in its place"
            raise TndpqError("usage", message, advice)
        return slot


def gendered_words(text: str) -> set[str]:
    """Return the English pronouns and titles in a text that tell a person's sex."""
    return {word.lower() if word[0] != "M" else word for word in _GENDERED.findall(text)}


def _spellings(field: str, values: Sequence[object]) -> Iterator[tuple[str, Slot]]:
    """Yield the ways in which these values may be written. `Will` is not `will`, and `Ms` is not `MS`."""
    for word in (value.strip() for value in values if isinstance(value, str) and value.strip()):
        if pronoun := word.lower() in _PRONOUNS:
            yield word.lower(), Slot(field, case="lower")
            yield word.capitalize(), Slot(field, case="capital")
        else:
            yield word, Slot(field)
            yield from [(capitalised(word), Slot(field, case="capital"))] if word[0].islower() else ()
        if (pronoun or len(word) > 3) and not word.isupper():
            yield word.upper(), Slot(field, case="upper")


def _words_pattern(words: Sequence[str]) -> re.Pattern[str]:
    """Return a pattern that captures any of these as a whole word, or anywhere if it is a `{field}`."""

    def whole(word: str) -> str:
        # With a letter first, and the look behind it second, `re` skips to where some word may begin.
        first, rest = re.escape(word[0]), re.escape(word[1:])
        return first + rest if word[0] == "{" else rf"{first}(?<!\w{first}){rest}(?!\w)"

    return re.compile(f"({'|'.join(map(whole, sorted(words, key=len, reverse=True))) or '(?!)'})")
