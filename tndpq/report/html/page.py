"""Fills the template of a page. Every string is shown in lay words, escaped, and cut to a length."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from itertools import count
from math import ceil

from jinja2 import Environment, StrictUndefined, Template, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from tndpq.prose import in_lay_words
from tndpq.report.cover import Cover
from tndpq.report.document import Cell, Chart, Document, DotChart, LineChart, Table
from tndpq.report.html.charts import canvas, svg
from tndpq.text import printable

_LONGEST_SENTENCE, _LONGEST_CELL = 1_500, 160
_CHARACTERS_ACROSS = 96
_NEVER_SPLIT = 6
# A verdict's sign says what its colour does.
_TONES = {"fair": "good", "holds": "good", "unfair": "bad", "fails": "bad", "undecided": "open"}
_TONES |= {"not-worse": "good", "worse": "bad", "estimate": "rough"}
_SIGNS = {"rough": "≈", "good": "✓", "bad": "✕", "open": "?"}


def render(document: Document, cover: Cover) -> str:
    style = (files(__package__) / "page.css").read_text(encoding="utf-8")
    return _template().render(
        chart_numbers=count(1),
        guide=document.guide(),
        sections=[section for section in document.sections if any(section.blocks)],
        cover=cover,
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        tones=_TONES,
        signs=_SIGNS,
        narrow=canvas.NARROW,
    )


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "cell": lambda text: escape(_shown(text, _LONGEST_CELL)),
        "whole": lambda text: escape(printable(text)),
        "kind": lambda node: type(node).__name__,
        "lines": _lines,
        "for_paper": _for_paper,
        "svg": _picture,
    }
    environment.tests["telling"] = _is_telling
    return environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"))


@pass_context
def _picture(page: Context, chart: Chart, title: str, width: float = canvas.WIDTH) -> Markup:
    return Markup(svg(chart, title, width, next(page["chart_numbers"])))


def _shown(value: object, most: int = _LONGEST_SENTENCE) -> str:
    """Return what the page shows of a value. Every expression in the template passes through here."""
    if isinstance(value, Markup):
        return value
    text = in_lay_words(value) if isinstance(value, str) else str(value)
    return printable(text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}")


def _is_telling(chart: Chart | None) -> bool:
    """Return whether a chart has anything but zeros to show. Its table says that much."""
    if isinstance(chart, DotChart):
        estimates = [estimate for _, own in chart.rows for estimate in own]
    elif isinstance(chart, LineChart):
        estimates = [estimate for line in chart.lines.values() for _, estimate in line]
    else:
        return chart is not None
    return any(own.value or (own.value is None and own.interval) for own in estimates)


def _lines(cell: Cell) -> list[str]:
    """Return a cell's figure, and then the lines of its small print."""
    figure, *small_print = (cell,) if isinstance(cell, str) else cell
    return [figure, *filter(in_lay_words, small_print)]


def _for_paper(table: Table) -> list[Table]:
    """Return the table in as few equal parts as fit across a sheet of paper, each with its labels."""
    at = table.labels
    columns = list(zip(*table.rows, strict=True))[at:]
    widths = [1 + max(len(_shown(line)) for cell in column for line in _lines(cell)) for column in columns]
    if len(widths) <= _NEVER_SPLIT:
        return [table]
    most = ceil(len(widths) / ceil(sum(widths) / _CHARACTERS_ACROSS))
    parts = (
        [[*row[:at], *row[start : start + most]] for row in (table.columns, *table.rows)]
        for start in range(at, len(table.columns), most)
    )
    return [Table(heading, rows, at) for heading, *rows in parts]
