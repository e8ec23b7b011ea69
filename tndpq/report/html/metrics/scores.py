"""The report of `metrics`: a score's calibration, ROC curves, balance and cutoffs."""

from collections.abc import Callable, Iterator, Sequence

from tndpq.auditing.estimates import largest
from tndpq.numerals import amount, decimal, percent, significant
from tndpq.observational.key_rates import rate_of
from tndpq.observational.measures.scores import NearestCutoffs, Scored
from tndpq.observational.results import Metrics, Part, ScoreMetrics
from tndpq.report.html.charts.curves import Curve, Plane, Point, curve_chart
from tndpq.report.html.content import Figure, PageCell, PageTable
from tndpq.report.html.figures import CHARTED, cell_of, left_out, table_figure
from tndpq.report.sentences import interval_words
from tndpq.text import listing

_PANELS = 12
_BALANCE = "A score is balanced if people with the same outcome score alike, on average, in every group."


def figures(result: Metrics, part: Part) -> Iterator[Figure]:
    if not (score := result.score):
        return
    if result.outcome:
        yield _calibration(result, score, part)
        yield _roc(score, part)
    yield _means(result, score, part)
    if part.nearest:
        yield _nearest(part.nearest, part.by)


def _figure(
    title: str,
    said: Sequence[str],
    part: Part,
    plane: Plane,
    columns: Sequence[str],
    *,
    points: Callable[[Scored], list[Point]],
    cells: Callable[[Scored], list[PageCell]],
) -> Figure:
    def curve(group: Scored, mark: str = "") -> Curve:
        found = points(group)
        return Curve(group.who.label + (mark if found else " (undefined)"), found)

    groups, reference, title = part.scored, part.scored_baseline, f"{title}, by {part.by}"
    others = largest([group for group in groups if group is not reference], _PANELS, lambda group: group.n)
    beside = curve(reference, " (reference)") if others else None
    picture = curve_chart([curve(group) for group in others or groups], beside, plane, title)
    rows = [[group.who.label, *cells(group)] for group in largest(groups, CHARTED, lambda group: group.n)]
    note = left_out(len(groups), _PANELS + 1, CHARTED)
    return Figure(title, " ".join(said), PageTable([part.by, *columns], rows), picture, note)


def _calibration(result: Metrics, score: ScoreMetrics, part: Part) -> Figure:
    def points(group: Scored) -> list[Point]:
        rated = [(float(each.score or 0), rate_of(each.rate)) for each in group.calibration]
        return [Point(x, rate.value, rate.interval) for x, rate in rated if rate.value is not None]

    def cells(group: Scored) -> list[PageCell]:
        found = {each.band: each.rate for each in group.calibration}
        return [cell_of(rate_of(found.get(band)), brief=True) for band in score.bands]

    each = f"band of {score.name}" if score.banded else score.name
    said = [
        f"For each {each}, the share of people who had the outcome."
        " Where two curves agree, a score means the same in both groups."
    ]
    if not result.basis.exact:
        said.append(f"Upright lines are each a {interval_words(result.basis.alpha)}.")
    if chances := 0 <= score.lowest < score.highest <= 1:
        said.append("A score that is a true probability follows the dotted line.")
    said.append(f"The table has a column for each {'band' if score.banded else 'score'}.")
    plane = Plane(score.name, "Had the outcome", (score.lowest, score.highest), chances)
    return _figure(f"Calibration of {score.name}", said, part, plane, score.bands, points=points, cells=cells)


def _roc(score: ScoreMetrics, part: Part) -> Figure:
    cutoffs = [each.cutoff for each in part.scored[0].roc]
    tested = {cutoffs[0], *(each.found.cutoff for each in score.cutoffs)}
    marked = {at: significant(cutoff, 6) for at, cutoff in enumerate(cutoffs) if cutoff in tested}

    def points(group: Scored) -> list[Point]:
        found = [
            Point(each.fpr, each.tpr, None, at in marked, marked.get(at, "") if at else "")
            for at, each in enumerate(group.roc)
            if each.fpr is not None and each.tpr is not None
        ]
        return found and [*found, Point(0, 0, marked=False)]

    def cells(group: Scored) -> list[PageCell]:
        return [(percent(group.roc[at].tpr), percent(group.roc[at].fpr)) for at in marked]

    said = [
        "What would happen if everyone from a given score upwards were selected. The numbers on a curve are"
        " such cutoffs, above the solid line and below the dashed. Where one number lies in two places, that"
        " cutoff gives the groups different errors. The dotted line is guessing."
    ]
    if len(marked) < len(cutoffs):
        said.append(f"{len(marked)} of {len(cutoffs)} cutoffs are marked.")
    for verdict, words in (("fails", "fails"), ("undecided", "is undecided"), ("holds", "holds")):
        if at := [significant(cutoff, 6) for cutoff in part.cutoffs_where(verdict)]:
            said.append(f"Separation, or equal errors, {words} at {listing(at, 20)}.")
    said.append("In the table, the upper figure is the true positive rate and the lower the false.")
    plane = Plane("False positive rate", "True positive rate", diagonal=True)
    columns = [f"From {cutoff}" for cutoff in marked.values()]
    return _figure(f"ROC curves of {score.name}", said, part, plane, columns, points=points, cells=cells)


def _means(result: Metrics, score: ScoreMetrics, part: Part) -> Figure:
    columns, caption, rows = [part.by, "Rows", "Mean score"], "Rows without a score are left out.", []
    if result.outcome:
        columns += ["Among those without the outcome", "Among those with it"]
        caption = _BALANCE
    for group in part.scored:
        means = [group.mean, group.mean_negative, group.mean_positive] if result.outcome else [group.mean]
        rows.append((group.n, [group.who.label, amount(group.n), *map(decimal, means)]))
    return table_figure(f"Mean {score.name}, by {part.by}", caption, columns, rows)


def _nearest(nearest: NearestCutoffs, by: str) -> Figure:
    rows = [
        (g.n, [g.label, significant(g.at.cutoff, 6), *map(percent, (g.at.fpr, g.at.fnr, g.at.ppv))])
        for g in nearest.groups
    ]
    return table_figure(
        f"The cutoffs that come nearest to equal errors, by {by}",
        "A separate cutoff for each group can narrow the gaps in errors, at the price of treating equal"
        " scores differently. This shows the trade; it is not a recommendation.",
        [by, "Cutoff", "False positive rate", "False negative rate", "Right when selected (PPV)"],
        rows,
    )
