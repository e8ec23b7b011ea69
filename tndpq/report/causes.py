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
    "estimate": "A figure that holds if the causal graph is right. It is no theorem and no verdict.",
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
    sections = [Section("Gaps", [block for route in result.routes for block in _gaps(result, route, detail)])]
    if detail.full:
        graph = graph_figure(GraphChart(result.graph, result.protected, result.target))
        sections.append(Section("The graph behind them", [graph]))
    return Document(
        opening=[f"Rates of {result.event}: {result.basis.rows_in_words}."],
        sections=sections,
        closing=guide.closing(result.basis, result.notes),
        conclusion=result.headline,
        guide=lambda: _guide(result),
    )


def _gaps(result: Causes, route: Routes, detail: Detail) -> Iterator[Block]:
    """Yield the gaps of one variable's largest groups. In full, the headline's gap comes first."""
    gaps, most = [gap for gap in result.parts if gap.protected == route.protected], 12 if detail.full else 3
    gaps.sort(key=lambda gap: (not (detail.full and gap is result.leading), -gap.rows))
    for gap in gaps[:most]:
        own, base = percents_apart(gap.rate, gap.baseline_rate)
        rates = (
            f"{gap.protected} {gap.group}: {own} of {amount(gap.rows)} rows, against {base} of"
            f" {amount(gap.baseline_rows)} for {gap.baseline}"
        )
        title, table = f"{gap.protected}: from {gap.baseline} to {gap.group}", _table(gap, route, result)
        if detail.full:
            yield Card("estimate" if gap.parts else "undecided", title, f"{rates}.", gap.caveats)
            yield Figure(
                f"The parts of the gap for {gap.group}", "In percentage points.", table, [_chart(gap)]
            )
        else:
            yield from list[Block](["", rates, table])
            yield from () if gap is result.leading else gap.caveats  # Those are in the headline.
    yield more(len(gaps) - most, "smaller group")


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


def _guide(result: Causes) -> Guide:
    gap = result.leading or max(result.parts, key=lambda gap: gap.rows)
    tiles = [Tile(percent(gap.baseline_rate), gap.baseline), Tile(percent(gap.rate), gap.group)]
    tiles.append(Tile(signed_points(gap.total.value), "points", "the gap"))
    steps = ["Check the graph with someone who knows how the decision is made: every part depends on it."]
    if result.identified:
        steps.append("Decide which paths are acceptable. An indirect part can be unfair too.")
    else:
        steps.append("Record the hidden cause, add it to the graph, and run this again.")
    facts = guide.facts(result.basis, result.notes)
    del facts["Level α"]  # No test is made.
    return Guide(
        title=f"Where the gap in {result.target} comes from",
        basis=result.basis,
        verdict="estimate" if result.identified else "undecided",
        headline=result.headline,
        key_figures=KeyFigures(f"Rates of {result.event}", tiles, _chart(gap)),
        steps=steps,
        meanings=_MEANINGS,
        cautions=_CAUTIONS,
        facts=facts,
        recheck="This command repeats the estimates." if result.basis.recheck else "An input was not a file.",
    )
