"""A page's content as HTML."""

import base64
import hashlib
import re
from copy import deepcopy
from importlib.resources import files
from itertools import count
from xml.etree import ElementTree as xml

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from tndpq.report.html.content import Page
from tndpq.text import printable

_LONGEST_SENTENCE = 1_500
_LONGEST_CELL = 160
# A verdict's sign says what its colour does.
_TONES = {"fair": "good", "holds": "good", "unfair": "bad", "fails": "bad", "undecided": "open"}
_SIGNS = {"good": "✓", "bad": "✕", "open": "?"}


def render(page: Page) -> str:
    folder, numbers = files(__package__), count(1)
    style = (folder / "page.css").read_text(encoding="utf-8")
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "cell": lambda text: _shortened(text, _LONGEST_CELL),
        "whole": lambda text: escape(printable(text)),
        "inline": lambda picture: _inline(picture, next(numbers)),
    }
    return environment.from_string((folder / "page.html").read_text(encoding="utf-8")).render(
        page=page,
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        tones=_TONES,
        signs=_SIGNS,
    )


def _shown(value: object) -> str:
    """Every expression in the template passes through here, before it is escaped."""
    return value if isinstance(value, Markup) else printable(_shortened(str(value), _LONGEST_SENTENCE))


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
