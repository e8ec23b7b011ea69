"""The tree in which every command lays out its result. It holds plain text; only a renderer makes markup.

A command has one builder, which takes its result and a `Detail`, and returns a `Document`. A brief one is
for `text.layout.lines` and `notebook.snippet`, and a full one for `html.page.render`. Any string may be
`Prose`, of which a page shows the lay wording.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from tndpq.auditing.basis import Basis
from tndpq.auditing.estimates import TABULATED, Estimate
from tndpq.graphs.paths import Trail
from tndpq.kernel.graph import Graph
from tndpq.prose import Prose
from tndpq.text import capitalised, counted

LINES = 6
"""The most lines that a chart can tell apart."""


class Detail(Enum):
    """How much a document says: a screenful, or all that a report has."""

    BRIEF = "brief"
    FULL = "full"

    @property
    def full(self) -> bool:
        return self is Detail.FULL

    @property
    def rows(self) -> int:
        """The most rows that a table shows."""
        return TABULATED if self.full else 12


class Badge(Prose):
    """A cell that holds a verdict. Its lay wording is the verdict's name."""


class Mark(Prose):
    """Small print that is shown at every level of detail. A terminal gives it a column of its own."""


class Shaded(str):
    """A figure in a heat map, whose cell a page shades to a `depth` from 0 to 9."""

    depth: int


Cell = str | tuple[str, ...]
"""A figure, or a figure and its small print, which is shown only in full detail."""


@dataclass(frozen=True)
class Table:
    """The first `labels` columns are words, and the rest figures. With no `columns` it has no heading."""

    columns: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    labels: int = 1


@dataclass(frozen=True)
class DotChart:
    """A row for each label, with an estimate in each panel. `points` are differences between rates.

    `parts` are shares of a whole, which may be negative, and are drawn as bars. A `narrow` one fits a phone.
    """

    scale: Literal["rates", "points", "ratios", "parts"]
    rows: Sequence[tuple[str, Sequence[Estimate]]]
    panels: Sequence[str] = ("",)
    narrow: bool = False


@dataclass(frozen=True)
class LineChart:
    """Each name's rates, or ratios, at places along an axis. Places may be those of `slices`, some bad."""

    lines: Mapping[str, Sequence[tuple[float, Estimate]]]
    across: str
    up: str
    slices: Sequence[tuple[str, bool]] = ()
    diagonal: bool = False
    of_ratios: bool = False
    from_zero: bool = True


@dataclass(frozen=True)
class GraphChart:
    graph: Graph
    protected: Sequence[str]
    target: str
    given: Sequence[str] = ()
    open_path: Trail | None = None


Chart = DotChart | LineChart | GraphChart


@dataclass(frozen=True)
class Figure:
    """A table with its charts. In brief, only the table and the `note` under it are shown."""

    title: str
    caption: str
    table: Table
    charts: Sequence[Chart] = ()
    note: str = ""


@dataclass(frozen=True)
class Card:
    """One verdict, and what is said of it."""

    verdict: str
    title: str
    summary: str = ""
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Remark:
    """A sentence with a verdict in the margin, or without one if it goes on from the remark above."""

    text: str
    verdict: str = ""


@dataclass(frozen=True)
class Paragraph:
    """A sentence whose first line and other lines a terminal indents so far. A bare string has 0 and 2."""

    text: str
    first: int = 0
    rest: int = 0


@dataclass(frozen=True)
class Command:
    """A command to copy, which is therefore never wrapped."""

    lead: str
    command: str


Block = str | Paragraph | Remark | Command | Card | Table | Figure
"""An empty string is a blank line in a terminal, and nothing elsewhere."""


@dataclass(frozen=True)
class Section:
    """Blocks under a title, which is shown only in full detail. A section with no blocks is left out.

    A `sheet` is printed on a page of its own, under the report's heading, so that it can stand alone.
    """

    title: str
    blocks: Sequence[Block]
    sheet: bool = False


@dataclass(frozen=True)
class Tile:
    """One number in large print."""

    number: str
    label: str
    small_print: str = ""


@dataclass(frozen=True)
class KeyFigures:
    """The numbers behind the verdict, for a page's first screen."""

    title: str
    tiles: Sequence[Tile]
    chart: Chart | None = None
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Guide:
    """What a page puts around the sections, for a reader who did not ask the question.

    The first screen has the `headline`, the `lead`, the `key_figures` and the `steps` to take next. The
    `meanings` of the verdicts, the `cautions` and the `facts` that they rest on come last.
    """

    title: str
    basis: Basis
    verdict: str
    headline: str
    lead: Sequence[str] = ()
    overview: Table | None = None
    """A grid of verdicts, right under the headline."""
    key_figures: KeyFigures | None
    steps: Sequence[str]
    meanings: Mapping[str, str]
    cautions: Sequence[str]
    facts: Mapping[str, Sequence[str]]
    recheck: str


@dataclass(frozen=True, kw_only=True)
class Document:
    """A result, laid out. The first of its `sections` has the verdicts.

    A terminal and a notebook frame them with the `opening`, the `closing` and the `conclusion`. A page frames
    them with the `guide`, which is built only then.
    """

    opening: Sequence[Block]
    sections: Sequence[Section]
    closing: Sequence[Block]
    conclusion: str = ""
    guide: Callable[[], Guide]


def headings(*words: str) -> list[str]:
    """Return headings of columns that begin with a capital only on a page."""
    return [Prose(word, capitalised(word)) for word in words]


def badge(verdict: str) -> Badge:
    return Badge(verdict.upper(), verdict)


def more(left_out: int, noun: str, plural: str = "") -> str:
    """Return the note under a list that is cut short, or nothing if it is whole."""
    if left_out <= 0:
        return ""
    start = f"… and {counted(left_out, noun, plural)}, which"
    return Prose(f"{start} --json lists.", f"{start} the audit's JSON output lists.")
