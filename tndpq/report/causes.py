"""The document of `causes`."""

from collections.abc import Iterator

from tndpq.auditing.estimates import Estimate
from tndpq.numerals import amount, percent, percents_apart, signed_points
from tndpq.observational.causes.results import Causes, GapParts
from tndpq.observational.causes.routes import Routes
from tndpq.report import guide
from tndpq.report.document import (
    Block,
    Card,
    Detail,
    Document,
    DotChart,
    Figure,
    Gist,
    GraphChart,
    Guide,
    KeyFigures,
    Section,
    Table,
    Tile,
    headings,
    more,
)
from tndpq.report.figures import graph_figure, interval_words, span_text
from tndpq.text import listing

_MEANINGS = {
    "estimate": "A figure that holds if the causal graph is right. It is not proved, and is no verdict.",
    "undecided": "Under this graph, no table could split the gap.",
}
_CAUTIONS = (
    "The direct part is what remains between people who are alike in all else that the graph names.",
    "The indirect part passes through what the protected variable affects.",
    "The spurious part comes from what differs between the groups for other reasons.",
    "The three add up to the total. Each interval stands alone, and allows for no other.",
    guide.NO_OPINION,
)


def causes_document(result: Causes, detail: Detail) -> Document:
    gaps = _widest(result, detail) if detail.short else _every_gap(result, detail)
    sections = [Section("Gaps", list(gaps))]
    if detail.full:
        graph = graph_figure(GraphChart(result.graph, result.protected, result.target))
        sections.append(Section("The graph behind them", [graph]))
    return Document(
        opening=[f"Rates of {result.event}: {result.basis.rows_in_words}."],
        sections=sections,
        closing=guide.closing(result.basis, result.notes),
        conclusion=result.headline,
        gist=lambda: Gist(
            verdict=_verdict(result),
            headline=result.headline,
            notes=result.notes,
            limits=["assumes the causal graph"],
            basis=result.basis,
            step=_steps(result)[not result.identified],
        ),
        guide=lambda: _guide(result),
    )


def _widest(result: Causes, detail: Detail) -> Iterator[Block]:
    """Yield the headline's gap, and then the widest of the others."""
    gaps = sorted(result.parts, key=lambda gap: (gap is not result.leading, -abs(gap.total.value)))
    shown = gaps[: (detail.rows + 2) // 3]
    yield from (block for gap in shown for block in _gap(result, gap, detail))
    yield more(len(gaps) - len(shown), "more gap")


def _every_gap(result: Causes, detail: Detail) -> Iterator[Block]:
    """Yield the gaps of each variable's largest groups. In full, the headline's gap comes first."""
    for route in result.routes:
        gaps, most = (
            [gap for gap in result.parts if gap.protected == route.protected],
            12 if detail.full else 3,
        )
        gaps.sort(key=lambda gap: (not (detail.full and gap is result.leading), -gap.rows))
        yield from (block for gap in gaps[:most] for block in _gap(result, gap, detail))
        yield more(len(gaps) - most, "smaller group")


def _gap(result: Causes, gap: GapParts, detail: Detail) -> Iterator[Block]:
    own, base = percents_apart(gap.rate, gap.baseline_rate)
    rates = (
        f"{gap.protected} {gap.group}: {own} of {amount(gap.rows)} rows, against {base} of"
        f" {amount(gap.baseline_rows)} for {gap.baseline}"
    )
    route = next(route for route in result.routes if route.protected == gap.protected)
    title, table = f"{gap.protected}: from {gap.baseline} to {gap.group}", _table(gap, route, result)
    if detail.full:
        yield Card("estimate" if gap.parts else "undecided", title, f"{rates}.", gap.caveats)
        yield Figure(f"The parts of the gap for {gap.group}", "In percentage points.", table, [_chart(gap)])
    else:
        yield from list[Block](["", rates, table])
        yield from () if gap is result.leading else gap.caveats  # Those are in the headline.


def _table(gap: GapParts, route: Routes, result: Causes) -> Table:
    alike, mediators = listing([*route.confounders, *route.mediators], 6), listing(route.mediators, 6)
    shared = f"from {listing(route.confounders, 6)}, which {route.protected} does not cause"
    meanings = {
        "total": "the gap itself",
        "direct": f"between people alike in {alike}" if alike else f"from {route.protected} itself",
        "indirect": f"through {mediators}" if mediators else "the graph has no mediator",
        "spurious": shared if route.confounders else "the graph has no confounder",
    }
    rows = [
        [name, meanings[name], signed_points(span.value) if gap.sharp(name) else "", span_text(span)]
        for name, span in {"total": gap.total, **gap.parts}.items()
    ]
    limits = "range" if result.basis.exact else interval_words(result.basis.alpha)
    return Table(headings("part", "meaning", "points", limits), rows, labels=2)


def _chart(gap: GapParts) -> DotChart:
    rows = [
        (name, [Estimate(span.value if gap.sharp(name) else None, (span.low, span.high))])
        for name, span in {"total": gap.total, **gap.parts}.items()
    ]
    return DotChart("points", rows)


def _verdict(result: Causes) -> str:
    return "estimate" if result.identified else "undecided"


def _steps(result: Causes) -> list[str]:
    steps = ["Check the graph with someone who knows how the decision is made: every part depends on it."]
    if result.identified:
        steps.append("Decide which paths are acceptable. An indirect part can be unfair too.")
    else:
        steps.append("Record the hidden cause, add it to the graph, and run this again.")
    return steps


def _guide(result: Causes) -> Guide:
    gap = result.leading or max(result.parts, key=lambda gap: gap.rows)
    tiles = [Tile(percent(gap.baseline_rate), gap.baseline), Tile(percent(gap.rate), gap.group)]
    tiles.append(Tile(signed_points(gap.total.value), "points", "the gap"))
    facts = guide.facts(result.basis, result.notes)
    del facts["Level α"]  # No test is made.
    return Guide(
        title=f"Where the gap in {result.target} comes from",
        basis=result.basis,
        verdict=_verdict(result),
        headline=result.headline,
        key_figures=KeyFigures(f"Rates of {result.event}", tiles, _chart(gap)),
        steps=_steps(result),
        meanings=_MEANINGS,
        cautions=_CAUTIONS,
        facts=facts,
        recheck="This command repeats the estimates." if result.basis.recheck else "An input was not a file.",
    )
