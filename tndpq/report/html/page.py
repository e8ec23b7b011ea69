"""A page's content as HTML."""

import base64
import hashlib
import re
from collections.abc import Iterator
from copy import deepcopy
from importlib.resources import files
from itertools import count
from xml.etree import ElementTree as xml

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from tndpq.prose import in_lay_words
from tndpq.report.cover import Cover
from tndpq.report.html.content import Page
from tndpq.report.html.plain import in_plain_words, looks_typed
from tndpq.text import printable

_LONGEST_SENTENCE = 1_500
_LONGEST_CELL = 160
_AS_TYPED = ("Data", "Filters", "Definitions")
# A verdict's sign says what its colour does.
_TONES = {"fair": "good", "holds": "good", "unfair": "bad", "fails": "bad", "undecided": "open"}
_TONES |= {"not-worse": "good", "worse": "bad", "estimate": "rough"}
_SIGNS = {"rough": "≈", "good": "✓", "bad": "✕", "open": "?"}


def render(page: Page, cover: Cover) -> str:
    folder, numbers, own = files(__package__), count(1), set(filter(looks_typed, _users_words(page)))

    def shown(value: object) -> str:
        """Every expression in the template passes through here, before it is escaped."""
        if isinstance(value, Markup):
            return value
        return printable(
            _shortened(
                in_plain_words(in_lay_words(value) if isinstance(value, str) else str(value), own),
                _LONGEST_SENTENCE,
            )
        )

    style = (folder / "page.css").read_text(encoding="utf-8")
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=shown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "cell": lambda text: escape(
            printable(_shortened(in_plain_words(in_lay_words(text), own), _LONGEST_CELL))
        ),
        "whole": lambda text: escape(printable(text)),
        "inline": lambda picture: _inline(picture, next(numbers)),
    }
    return environment.from_string((folder / "page.html").read_text(encoding="utf-8")).render(
        page=page,
        cover=cover,
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        tones=_TONES,
        signs=_SIGNS,
    )


def _users_words(page: Page) -> Iterator[str]:
    """The names of variables and groups, and the lines that the user typed."""
    yield page.subtitle
    yield from (fact for term, facts in page.basis if term in _AS_TYPED for fact in facts)
    for figure in (figure for section in page.sections for figure in section.figures):
        yield from figure.table.columns
        yield from (row[0] for row in figure.table.rows if isinstance(row[0], str))


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"


def _inline(picture: xml.Element, number: int) -> Markup:
    """Ids are shared by the whole page, so each picture's get its number."""
    picture, ids = deepcopy(picture), dict[str, str]()
    for element in picture.iter():
        element.tag = element.tag.rpartition("}")[2]
        for name, prefix in (("id", ""), ("href", "#")):
            if old := element.get(name):
                element.set(name, prefix + ids.setdefault(old.removeprefix("#"), f"f{number}-{len(ids)}"))
        if path := element.get("d"):
            element.set("d", re.sub(r"(\.\d\d)\d+", r"\1", " ".join(path.split())))
    return Markup(xml.tostring(picture, encoding="unicode"))
