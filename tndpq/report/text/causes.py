"""The result of `causes`, for a terminal or a notebook."""

from collections.abc import Iterator

from tndpq.numerals import amount, percents_apart, signed_points, significant
from tndpq.observational.causes.results import Causes, GapParts
from tndpq.observational.causes.routes import Routes
from tndpq.report.sentences import span_text
from tndpq.report.text.blocks import Block, TextTable, more
from tndpq.text import listing

_SHOWN = 3


def _meanings(route: Routes) -> dict[str, str]:
    alike = listing([*route.confounders, *route.mediators], 6)
    shared = f"from {listing(route.confounders, 6)}, which {route.protected} does not cause"
    return {
        "total": "the gap itself",
        "direct": f"between people alike in {alike}" if alike else f"from {route.protected} itself",
        "indirect": f"through {listing(route.mediators, 6)}"
        if route.mediators
        else "the graph has no mediator",
        "spurious": shared if route.confounders else "the graph has no confounder",
    }


def gap_sentence(found: GapParts) -> str:
    own, base = percents_apart(found.rate, found.baseline_rate)
    return (
        f"{found.protected} {found.group}: {own} of {amount(found.rows)} rows, against {base} of"
        f" {amount(found.baseline_rows)} for {found.baseline}"
    )


def part_rows(found: GapParts, route: Routes, result: Causes) -> list[list[str]]:
    """A table with its heading."""
    limits = "range" if result.basis.exact else f"{significant(100 - 100 * result.basis.alpha, 6)}% interval"
    rows, said = [["part", "meaning", "points", limits]], _meanings(route)
    for name, span in {"total": found.total, **found.parts}.items():
        rows.append(
            [name, said[name], signed_points(span.value) if found.sharp(name) else "", span_text(span)]
        )
    return rows


def causes_blocks(result: Causes) -> Iterator[Block]:
    yield f"Rates of {result.event}: {result.basis.rows_in_words}."
    for route in result.routes:
        gaps = [each for each in result.parts if each.protected == route.protected]
        gaps.sort(key=lambda each: -each.rows)
        for found in gaps[:_SHOWN]:
            yield from ["", gap_sentence(found)]
            yield TextTable(part_rows(found, route, result), left=2)
            yield from (caveat for caveat in found.caveats if caveat not in result.headline)
        yield from more(len(gaps) - _SHOWN, "smaller group")
    yield ""
    yield from (f"Note: {note}" for note in result.notes)
    yield result.headline
