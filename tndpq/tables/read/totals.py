"""A last row of totals. Its label is not enough, since `Total` may be a customer: it must add up.

This rule is part of the proof format: a certificate with no `totals` option relies on it, so it never widens.
"""

import re
from collections.abc import Sequence

from tndpq.tables.read.cells import readings

LABEL = re.compile(r"(?:grand )?totals?|sum|all|overall|summe|gesamt|totale|totaal", re.IGNORECASE)
_FILLER = ("", "-", "–", "—")


def label(cells: Sequence[str]) -> str | None:
    """Return the word that makes this row look like totals, if its other cells are numbers or empty."""
    words = {cell.strip().rstrip(":") for cell in cells if cell.strip() not in _FILLER and not readings(cell)}
    return word if len(words) == 1 and LABEL.fullmatch(word := words.pop()) else None
