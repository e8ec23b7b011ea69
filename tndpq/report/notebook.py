"""The small piece of HTML by which a notebook shows a result. Users' text stays text."""

import html
from collections.abc import Iterable

from tndpq.text import printable


def tag(name: str, *lines: str, style: str = "text-align:left") -> str:
    text = "<br>".join(html.escape(printable(line)) for line in lines)
    return f'<{name} style="{style}">{text}</{name}>'


def table(rows: Iterable[Iterable[str]]) -> str:
    """Each cell is a `tag`."""
    return "<table>" + "".join(f"<tr>{''.join(row)}</tr>" for row in rows) + "</table>"


def snippet(parts: Iterable[str]) -> str:
    """The classes keep a notebook from reading `$` as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
