"""Text in two wordings: for someone at a terminal, and for a reader of a report, who runs no command."""

from collections.abc import Iterable
from typing import Self


class Prose(str):
    """A string in a terminal's wording, with the same in `lay` words: no flag and no backtick.

    An f-string or `str.join` drops the lay wording, so build longer text with `prose` and `joined`.
    """

    lay: str

    def __new__(cls, typed: str, lay: str | None = None) -> Self:
        text = super().__new__(cls, typed)
        text.lay = in_lay_words(typed) if lay is None else lay
        return text


class Caveat(Prose):
    """What would change the mind of someone who read only a verdict. Code tells caveats apart by `kind`."""

    kind: str

    @classmethod
    def of(cls, kind: str, text: str) -> Self:
        caveat = cls(text)
        caveat.kind = kind
        return caveat


class Suggestion(Prose):
    """Advice that names what was probably `meant`, which an editor offers as a quick fix."""

    meant: str

    @classmethod
    def of(cls, meant: str, text: str) -> Self:
        suggestion = cls(text)
        suggestion.meant = meant
        return suggestion


def reworded(advice: str, text: str) -> str:
    """Return `text`, with the suggestion that `advice` makes, if it makes one."""
    return Suggestion.of(advice.meant, text) if isinstance(advice, Suggestion) else text


def in_lay_words(text: str) -> str:
    """Return the wording for a report. An ordinary string, such as a user's own, has only one."""
    return text.lay if isinstance(text, Prose) else text


def joined(parts: Iterable[str], separator: str = " ") -> Prose:
    """Return the parts that are not empty, joined in both wordings."""
    kept = [part for part in parts if part]
    return Prose(separator.join(kept), separator.join(filter(None, map(in_lay_words, kept))))


def prose(*parts: str) -> Prose:
    """Return the parts with nothing between them."""
    return joined(parts, "")


def filled(template: str, **facts: object) -> Prose:
    """Return a template with its braces filled. Its own backticks are markup; those of a fact are not."""
    lay = "".join(f"“{part}”" if at % 2 else part for at, part in enumerate(template.split("`")))
    lay_facts = {name: fact.lay if isinstance(fact, Prose) else fact for name, fact in facts.items()}
    return Prose(template.format_map(facts), lay.format_map(lay_facts))


def quoted(name: object) -> Prose:
    """Return a name or a value in backticks, or for a report in quotation marks."""
    return Prose(f"`{name}`", f"“{name}”")


def aside(flags: str) -> Prose:
    """Return ` (--flag)`, which a report leaves out."""
    return Prose(f" ({flags})", "")


def option(flag: str) -> Prose:
    """Return a flag, which a report calls by its name."""
    return Prose(flag, f"the “{flag.lstrip('-').replace('-', ' ')}” option")
