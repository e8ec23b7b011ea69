"""Rows of text in aligned columns."""

from collections.abc import Sequence

from tndpq.report.text.terminal import width
from tndpq.text import printable


def table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Return aligned columns: the first `left` flush left, the rest flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]

    def padded(index: int, cell: str) -> str:
        gap = " " * (widths[index] - width(cell))
        return cell + gap if index < left else gap + cell

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells]
