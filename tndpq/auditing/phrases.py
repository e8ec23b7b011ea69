"""Sentences that the findings of `verify` and `metrics`, and their reports, share."""

from collections.abc import Sequence

from tndpq.auditing.results import CellPair, Side
from tndpq.numerals import amount, in_points, percents_apart, proportions_apart
from tndpq.text import group_words, listing


def cell_words(cell: CellPair, target: str, lead: str = "With") -> str:
    """Both rates, with digits enough to tell them apart, and the lower over the higher."""

    def side(found: Side, rate: str) -> str:
        hits = "mean over" if found.k is None else f"{amount(found.k)} of"
        return f"{rate} ({hits} {amount(found.n)}) for {group_words(found.group)}"

    higher, lower = map(side, (cell.higher, cell.lower), percents_apart(cell.higher.rate, cell.lower.rate))
    among = f"{lead} {group_words(cell.stratum)}: " if cell.stratum else ""
    ratio = proportions_apart(cell.ratio, 1)[0]
    return f"{among}{target} is {cell.value} in {higher}, against {lower}, a ratio of {ratio}"


def cutoff_words(cell: CellPair, target: str) -> str:
    return f"{in_points(cell.gap)} points{',' if cell.stratum else ':'} {cell_words(cell, target, 'with')}"


def unknown_alone(names: Sequence[str]) -> str:
    return f"The known groups of {listing(names)} are not shown to differ, only the unknown one."


def bins_caveat(names: Sequence[str]) -> str:
    return f"The bins of {listing(names)} may be the cause: people who share a bin can still differ."
