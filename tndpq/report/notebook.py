"""A brief document as the small piece of HTML that a notebook shows. Users' text stays text."""

import html
from collections.abc import Iterable, Iterator
from itertools import groupby

from tndpq.report.document import Block, Card, Command, Document, Paragraph, Remark, Table
from tndpq.report.text.layout import text_rows, without_charts
from tndpq.text import printable

_ALIGNED = {True: "text-align:left;vertical-align:top", False: "text-align:right"}


def snippet(document: Document) -> str:
    """Return what a terminal shows, with the conclusion first."""
    parts = [_tag("h4", document.conclusion)] if document.conclusion else []
    for blocks in (document.opening, *(section.blocks for section in document.sections), document.closing):
        parts += _elements(blocks)
    return _without_mathematics(parts)


def preformatted(lines: Iterable[str]) -> str:
    """Return a terminal's lines as they are."""
    return _without_mathematics([_tag("pre", *lines, style="white-space:pre-wrap")])


def _elements(blocks: Iterable[Block]) -> Iterator[str]:
    """Yield each block's element. Cards that follow each other are the rows of one table."""
    for carded, run in groupby(filter(None, without_charts(blocks)), lambda block: isinstance(block, Card)):
        markup = "".join(map(_markup, run))
        yield f"<table>{markup}</table>" if carded else markup


def _markup(block: Block) -> str:
    match block:
        case str(text) | Paragraph(text):
            return _tag("p", text)
        case Remark():
            return _tag("p", f"{block.verdict.upper()} {block.text}")
        case Command():
            return _tag("p", f"{block.lead} {block.command}")
        case Card():
            why = _tag("td", block.summary, *block.details)
            return f"<tr>{_tag('th', block.verdict)}{_tag('td', block.title)}{why}</tr>"
        case Table():
            rows, left = text_rows(block)
            cells = (
                "".join(
                    _tag("th" if block.columns and not number else "td", cell, style=_ALIGNED[at < left])
                    for at, cell in enumerate(row)
                )
                for number, row in enumerate(rows)
            )
            return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
    raise NotImplementedError(block)


def _tag(name: str, *lines: str, style: str = _ALIGNED[True]) -> str:
    text = "<br>".join(html.escape(printable(line)) for line in lines)
    return f'<{name} style="{style}">{text}</{name}>'


def _without_mathematics(parts: Iterable[str]) -> str:
    """Return the parts in an element whose classes keep a notebook from reading `$` as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
