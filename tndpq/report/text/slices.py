"""The slices of `verify` or `metrics`, for a terminal or a notebook."""

from collections.abc import Iterator, Sequence

from tndpq.auditing.slices.results import SliceVerdict
from tndpq.auditing.slices.slicing import where_words
from tndpq.numerals import proportions_apart, rough_amount
from tndpq.report.sentences import ratio_text
from tndpq.report.text.blocks import MOST_ROWS, Block, TextTable, more
from tndpq.text import crossed, listing

_EXPLAINED = 3


def slice_blocks(by: str, slices: Sequence[SliceVerdict], given: Sequence[str]) -> Iterator[Block]:
    several = len(slices[0].rates) > 1
    ignoring = f", ignoring {listing(given)}" if given else ""
    yield f"By {by}, the worst first. The rates are of how often {slices[0].speaking.of}{ignoring}."
    rows = [["", by, *(["by"] if several else []), "higher", "lower", "ratio", "rows"]]
    for each in slices[:MOST_ROWS]:
        subset = [crossed(each.speaking.protected)] if several else []
        rows.append([each.verdict.upper(), each.label, *subset, *_rates(each), rough_amount(each.rows)])
    yield TextTable(rows, left=5 if several else 4)
    yield from more(len(slices) - MOST_ROWS, "slice with no worse verdict", "slices with no worse verdict")
    telling = [each for each in slices if each.bad or each.lacks]
    for each in (telling or [each for each in slices[:1] if each.verdict == "undecided"])[:_EXPLAINED]:
        yield f"In the slice {where_words(by, [each])}: {each.summary}"


def _rates(found: SliceVerdict) -> list[str]:
    if not (ends := found.speaking.ends):
        return ["-", "-", "-"]
    shares = proportions_apart(*(each.rate for each in ends))
    ratio = ratio_text(found.ratio, "-")
    return [*(f"{share} ({each.label})" for share, each in zip(shares, ends, strict=True)), ratio]
