"""What the author of a report says of it: a title, and lines such as the auditor, the tool and the date."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tndpq import limits
from tndpq.errors import TndpqError

About = str | Iterable[str] | Mapping[str, str] | None


@dataclass(frozen=True)
class Cover:
    title: str | None = None
    about: tuple[tuple[str, str], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.title or self.about)


def read_cover(title: object, about: About) -> Cover:
    """Return the cover, checked. `about` is `KEY: TEXT`, several of those, or a dict."""
    if isinstance(about, Mapping):
        pairs = [(str(key), str(text)) for key, text in about.items()]
    else:
        lines = [about] if isinstance(about, str) or not isinstance(about, Iterable | None) else about or ()
        pairs = [(key, text) for key, _, text in (str(line).partition(":") for line in lines)]
    pairs = [(key.strip(), text.strip()) for key, text in pairs]
    for key, text in pairs:
        if not (key and text):
            message = f"--about takes a key and a text, not just `{(key or text)[:80]}`"
            raise TndpqError("usage", message, "write --about 'Auditor: NAME', once for each line")
    heading = None if title is None else str(title).strip()
    if heading == "":
        raise TndpqError("usage", "--title is empty", "give the report's heading, or leave the flag out")
    if len(pairs) > limits.ABOUT_LINES:
        raise TndpqError("limit", f"--about is given more than the limit of {limits.ABOUT_LINES} times")
    if max(len(heading or ""), 0, *(len(key + text) for key, text in pairs)) > limits.ABOUT_CHARACTERS:
        message = f"--title or --about has more than the limit of {limits.ABOUT_CHARACTERS:,} characters"
        raise TndpqError("limit", message)
    return Cover(heading, tuple(pairs))
