"""The report of `causes`."""

from xml.etree.ElementTree import Element

from tndpq.auditing.estimates import Estimate
from tndpq.numerals import percent, signed_points
from tndpq.observational.causes.results import Causes, GapParts
from tndpq.report.html import basis
from tndpq.report.html.charts.canvas import NARROW, WIDTH
from tndpq.report.html.charts.dots import points_chart
from tndpq.report.html.content import Card, Figure, KeyFigures, Page, PageTable, Section, Tile, Verdicts
from tndpq.report.html.graph import graph_figure
from tndpq.report.text.causes import gap_sentence, part_rows
from tndpq.text import capitalised

_GROUPS = 12
_MEANINGS = {
    "estimate": "A figure that holds if the causal graph is right. It is no theorem and no verdict.",
    "undecided": "Under this graph, no table could split the gap.",
}
_CAUTIONS = (
    "The direct part is what remains between people who are alike in all else that the graph names.",
    "The indirect part passes through what the protected variable affects.",
    "The spurious part comes from what differs between the groups for other reasons.",
    "The three add up to the total. Each interval stands alone, and allows for no other.",
)


def content(result: Causes) -> Page:
    largest = sorted(result.parts, key=lambda each: (each is not result.leading, -each.rows))[:_GROUPS]
    routes = {route.protected: route for route in result.routes}
    cards = [
        Card("estimate" if each.parts else "undecided", _title(each), gap_sentence(each) + ".", each.caveats)
        for each in largest
    ]
    figures = []
    for each in largest:
        columns, *rows = part_rows(each, routes[each.protected], result)
        table = PageTable(list(map(capitalised, columns)), rows, labels=2)
        figures.append(Figure(_title(each), "In percentage points.", table, _chart(each, WIDTH)))
    graph = graph_figure(result.graph, result.protected, result.target)
    cut = f"These are {len(largest)} of {len(result.parts)} groups." if result.parts[_GROUPS:] else ""
    first = largest[0]
    tiles = [Tile(percent(first.baseline_rate), first.baseline), Tile(percent(first.rate), first.group)]
    tiles.append(Tile(signed_points(first.total.value), "points", "the gap"))
    steps = ["Check the graph with someone who knows how the decision is made: every part depends on it."]
    if result.identified:
        steps.append("Decide which paths are acceptable. An indirect part can be unfair too.")
    else:
        steps.append("Record the hidden cause, add it to the graph, and run this again.")
    return Page(
        title=f"Where the gap in {result.target} comes from",
        source=result.basis,
        verdict="estimate" if result.identified else "undecided",
        headline=result.headline,
        lead=[],
        verdicts=Verdicts("Gaps", cards, cut),
        meanings=_MEANINGS,
        cautions=[*_CAUTIONS, basis.NO_OPINION],
        basis=[fact for fact in basis.facts(result.basis, result.notes) if fact[0] != "Level α"],
        recheck="This command repeats the estimates." if result.basis.recheck else "An input was not a file.",
        sections=[Section("The parts, and the graph behind them", figures=[figures[0], graph, *figures[1:]])],
        glance=KeyFigures(f"Rates of {result.event}", tiles, _chart(first, NARROW)),
        steps=steps,
    )


def _title(found: GapParts) -> str:
    return f"{found.protected}: from {found.baseline} to {found.group}"


def _chart(found: GapParts, width: float) -> Element:
    rows = [
        (name, [Estimate(span.value if found.sharp(name) else None, (span.low, span.high))])
        for name, span in {"total": found.total, **found.parts}.items()
    ]
    return points_chart([""], rows, _title(found), width)
