"""What a page is made of. Every string here is plain text; only `page` makes markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from xml.etree.ElementTree import Element

from tndpq.auditing.basis import Basis

_CHARACTERS_ACROSS = 96
_NEVER_SPLIT = 6

PageCell = str | Sequence[str]
"""A figure, or a figure and the small print under it."""


@dataclass(frozen=True)
class PageTable:
    """The first `labels` columns name the row."""

    columns: Sequence[str]
    rows: Sequence[Sequence[PageCell]]
    labels: int = 1

    def blocks(self, most: int) -> list["PageTable"]:
        """The table in parts of at most so many columns of figures."""
        at = self.labels
        return [
            PageTable(
                [*self.columns[:at], *self.columns[start : start + most]],
                [[*row[:at], *row[start : start + most]] for row in self.rows],
                at,
            )
            for start in range(at, max(len(self.columns), at + 1), most)
        ]

    def for_paper(self) -> list["PageTable"]:
        """The table in as few equal parts as fit across a page."""
        cells = [[[cell] if isinstance(cell, str) else cell for cell in row] for row in self.rows]
        columns = list(zip(*cells, strict=True))[self.labels :]
        widths = [1 + max(len(line) for cell in column for line in cell) for column in columns]
        if len(widths) <= _NEVER_SPLIT:
            return [self]
        return self.blocks(ceil(len(widths) / ceil(sum(widths) / _CHARACTERS_ACROSS)))


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    table: PageTable
    picture: Element | None = None
    note: str = ""


@dataclass(frozen=True)
class Card:
    """One verdict, and what is said of it."""

    verdict: str
    title: str
    summary: str
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Section:
    """A `sheet` is printed on a page of its own, under the report's heading, so that it can stand alone."""

    title: str
    paragraphs: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    cards: Sequence[Card] = ()
    sheet: bool = False


@dataclass(frozen=True)
class Verdicts:
    """Every cell of an `overview` after the first is a verdict."""

    title: str
    cards: Sequence[Card]
    note: str = ""
    overview: Sequence[PageTable] = ()
    intro: Sequence[str] = ()


@dataclass(frozen=True)
class Tile:
    """One number in large print."""

    number: str
    label: str
    detail: str = ""


@dataclass(frozen=True)
class KeyFigures:
    """The numbers behind the verdict, and one chart of width `canvas.NARROW`."""

    title: str
    tiles: Sequence[Tile]
    picture: Element | None
    note: str = ""


@dataclass(frozen=True)
class Page:
    """The first screen has the `headline`, the `lead`, the `glance` and the `steps` to take next.

    `meanings`, `cautions` and `basis` come last. No flag or backtick is shown: see `plain`.
    """

    title: str
    source: Basis
    verdict: str
    headline: str
    lead: Sequence[str]
    verdicts: Verdicts
    meanings: dict[str, str]
    cautions: Sequence[str]
    basis: Sequence[tuple[str, Sequence[str]]]
    recheck: str
    sections: Sequence[Section]
    glance: KeyFigures | None = None
    steps: Sequence[str] = ()

    @property
    def subtitle(self) -> str:
        return f"{self.source.data}: {self.source.rows_in_words}"
