"""The tree in which every command lays out its result. It holds plain text; only a renderer makes markup.

A command has one builder, which takes its result and a `Detail`, and returns a `Document`. A short one is
for `text.screen.screen`, a brief one for `text.layout.lines` and `notebook.snippet`, and a full one for
`html.page.render`. Any string may be `Prose`, of which a page shows the lay wording.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from tndpq.auditing.basis import Basis
from tndpq.auditing.estimates import TABULATED, Estimate
from tndpq.graphs.paths import Trail
from tndpq.kernel.graph import Graph
from tndpq.prose import Prose
from tndpq.text import capitalised, counted

LINES = 6
"""The most lines that a chart can tell apart."""


@dataclass(frozen=True)
class Detail:
    """How much a document says. `rows` is the most that a table shows.

    `FULL` is for a page, and `BRIEF` for `--verbose`. The default output tries `short` ones until one fits.
    """

    BRIEF: ClassVar["Detail"]
    FULL: ClassVar["Detail"]

    rows: int
    full: bool = False
    short: bool = False


Detail.BRIEF, Detail.FULL = Detail(12), Detail(TABULATED, full=True)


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
    An `aside` gives no verdict, so the default output has it only if room is left.
    """

    title: str
    blocks: Sequence[Block]
    sheet: bool = False
    aside: bool = False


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
class Gist:
    """What the default output says however little room is left for the sections.

    The `limits` name in a word or two whatever narrows the verdict, beyond what its `basis` says. So they
    stay where long sentences are cut. The `step` is advice, or a command. A file to check or to read takes
    the place of advice, unless the verdict is still open.
    """

    verdict: str
    headline: str
    caveats: Sequence[str] = ()
    notes: Sequence[str]
    limits: Sequence[str] = ()
    twins_only: bool = False
    basis: Basis | None
    step: str | Command


@dataclass(frozen=True, kw_only=True)
class Document:
    """A result, laid out. The first of its `sections` has the verdicts.

    The default output frames them with the `gist`, and a page with the `guide`, each built only then.
    `--verbose` and a notebook frame them with the `opening`, the `closing` and the `conclusion`.
    """

    opening: Sequence[Block]
    sections: Sequence[Section]
    closing: Sequence[Block]
    conclusion: str = ""
    gist: Callable[[], Gist]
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
