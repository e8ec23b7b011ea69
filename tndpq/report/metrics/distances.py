"""Each group's distribution of the target, the distances between them, and BRIO's risk."""

from collections.abc import Iterator

from tndpq.auditing.estimates import RateEstimate, largest
from tndpq.numerals import UNDEFINED, fixed, percent, proportion, rough_amount
from tndpq.observational.measures.distances import Distribution
from tndpq.observational.measures.risk import Risk
from tndpq.observational.results import Metrics, Part
from tndpq.prose import Prose, prose
from tndpq.report.document import Block, Cell, Detail, DotChart, Figure, Section, Table, headings, more
from tndpq.report.figures import CHARTED, rows_text
from tndpq.report.metrics.common import largest_groups, place, shown_parts

_VALUES_IN_A_CHART = 4
_BRIO_DISTANCES = {
    "total_variation": "largest difference in a share",
    "jensen_shannon": "Jensen–Shannon",
    "kl": "KL, from the reference",
}


def sections(result: Metrics, detail: Detail) -> Iterator[Section]:
    of_classes = not (result.positive or (result.score and result.score.alone))
    if of_classes or result.reference:
        advice = Prose(f" For rates, give --target '{result.target}: VALUE + VALUE'.", "")
        intro = (
            [prose("No value is positive, so whole distributions are compared.", advice)]
            if of_classes
            else []
        )
        shares = [_shares(result, part, detail) for part in shown_parts(result, detail)]
        yield Section("Distributions", [*intro, *shares])
    # For a flag, a distance only repeats the gap in selection rates, so it is shown on request.
    if of_classes or result.reference or result.every_subset:
        yield Section("Distances", [_furthest(result, 20 if detail.full else detail.rows)])
    elif not (detail.short or result.outcome or result.score or result.favourable or result.given):
        yield Section("Distances", [_furthest(result, 3)])
    if result.risk:
        yield Section("BRIO's index", list(_risk(result.risk)))


def share_of(result: Metrics, group: Distribution, at: int) -> RateEstimate:
    """Return the share of a group that gets the target's value of this index."""
    if not group.shares:
        return RateEstimate(None)
    return RateEstimate(
        group.shares[at], None, None if result.basis.probability else float(group.counts[at]), group.n
    )


def _shares(result: Metrics, part: Part, detail: Detail) -> Figure:
    """Return the shares of the commonest values, and their divergence from the reference if there is one."""
    whole, values = part.distances[0], result.values
    shown = largest(range(len(values)), 12 if detail.full else 8, whole.rows_with)
    cut, rows = ["…"] if len(shown) < len(values) else [], []
    for group in largest_groups(whole.groups, detail.rows):
        shares = (share_of(result, group, at) for at in shown)
        cells: list[Cell] = [(Prose(proportion(s.value), percent(s.value)), rows_text(s)) for s in shares]
        cells += cut
        if result.reference and (apart := group.divergence):
            cells.append("infinite" if apart.kl_infinite else fixed(apart.kl, 6))
        elif result.reference:
            cells.append(UNDEFINED)
        rows.append([group.who.label, rough_amount(group.n), *cells])
    charts, charted = [], largest_groups(whole.groups, CHARTED)
    for start in range(0, len(shown), _VALUES_IN_A_CHART):
        panels = shown[start : start + _VALUES_IN_A_CHART]
        dots = [(group.who.label, [share_of(result, group, at) for at in panels]) for group in charted]
        charts.append(DotChart("rates", dots, [values[at] for at in panels]))
    columns = [part.by, Prose("n", "Rows"), *(values[at] for at in shown), *cut]
    caption = "Each dot is the share of a group that gets one value."
    caption += f" The {len(shown)} commonest of {len(values)} values are shown." if cut else ""
    caption += f" The {CHARTED} largest groups are charted." if len(whole.groups) > CHARTED else ""
    if result.reference:
        reference = ", ".join(f"{value} {percent(share)}" for value, share in result.reference.items())
        caption += f" The last column is how far each group's results lie from {reference}. 0 is the same."
        columns.append("KL, bits")
    note = more(len(whole.groups) - len(rows), "smaller group")
    return Figure(f"Shares of {result.target}, by {part.by}", caption, Table(columns, rows), charts, note)


def _furthest(result: Metrics, most: int) -> Block:
    widest, cells = result.furthest(most)
    if not widest:
        return "No two known groups can be compared, so distances are undefined."
    rows = []
    for stratum, pair in widest:
        sizes = rough_amount(pair.fewest), fixed(pair.total_variation, 6), fixed(pair.jensen_shannon, 6)
        rows.append([" vs ".join(pair.groups), place(stratum) or "all rows", *sizes])
    return Figure(
        "Distances between groups",
        "0 means the same spread of results, and 1 none in common. Small groups lie far apart by chance.",
        Table(headings("furthest apart", "in", "fewest rows", "total variation", "Jensen–Shannon"), rows, 2),
        note=more(cells - most, "more cell"),
    )


def _risk(risk: Risk) -> Iterator[Block]:
    yield f"BRIO's risk, with {risk.weights} weights, is {fixed(risk.risk, 8)}: the mean of these hazards."
    rows = [[row.protected, _BRIO_DISTANCES[row.distance], fixed(row.hazard, 8)] for row in risk.hazards]
    caption = (
        f"Those weights count {'the whole table' if risk.weights == 'group' else 'the finest cells'} most."
    )
    yield Figure("Hazards", caption, Table(headings("by", "distance", "hazard"), rows, labels=2))
    yield risk.note
