"""Which sheet of a workbook holds the table. This runs in the reader's process."""

from typing import Any

from python_calamine import SheetVisibleEnum

from tndpq.errors import TndpqError
from tndpq.tables.options import both_forms
from tndpq.text import name_listing


def guess_sheet(book: Any, sheets: list[Any], label: str) -> str:
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names: list[str] = [name for name in visible if len(visible) == 1 or book.get_sheet_by_name(name).end]
    if not names:
        raise TndpqError("data", f"{label} has no sheet with cells in it")
    if len(names) > 1:
        message = f"{label} has the sheets {name_listing(names)}"
        raise TndpqError("ambiguous-sheet", message, f"choose one: {both_forms('sheet', names[0])}")
    return names[0]
