"""A score's calibration, ROC curves, balance and cutoffs."""

from collections.abc import Callable, Iterator

from tndpq.auditing.estimates import largest
from tndpq.numerals import amount, decimal, fixed, percent, proportion, significant
from tndpq.observational.key_rates import rate_of
from tndpq.observational.measures.scores import NearestCutoffs, Scored
from tndpq.observational.results import Metrics, Part, ScoreMetrics
from tndpq.prose import Prose
from tndpq.report.charts import Curve, CurveChart, Point
from tndpq.report.document import Block, Cell, Detail, Figure, Section, Table, more
from tndpq.report.figures import CHARTED, estimate_cell, interval_words, left_out
from tndpq.report.metrics.common import fitting, shown_parts
from tndpq.text import listing

_PANELS = 12
_BALANCE = "A score is balanced if people with the same outcome score alike, on average, in every group."


def sections(result: Metrics, detail: Detail) -> Iterator[Section]:
    if not (score := result.score):
        return
    bands = f", in {len(score.bands)} bands" if score.banded else ""
    blocks: list[Block] = [f"Scores in {score.name}{bands}:"]
    for part in shown_parts(result, detail) if detail.full else result.singles:
        if not result.outcome:
            blocks.append(_means(result, score, part, detail))
        elif detail.full:
            blocks += [
                _calibration(result, score, part),
                _roc(score, part),
                _means(result, score, part, detail),
            ]
        else:
            blocks += _summary(score, part)
        blocks += _nearest(part.nearest, part.by, detail) if part.nearest else ()
    yield Section("Scores", blocks)


def _summary(score: ScoreMetrics, part: Part) -> Iterator[Block]:
    """Yield balance and calibration in one table that fits a screen."""
    step, groups = 2 if len(score.bands) > 11 else 1, fitting(part.scored, Detail.BRIEF.rows)
    columns = bands = score.bands[::step]
    if score.banded:
        columns = [significant(floor).removeprefix("0") or "0" for floor in score.floors[::step]]
    rows = []
    for group in groups:
        rates = {point.band: fixed(point.rate.value, 2) for point in group.calibration if point.rate}
        means = fixed(group.mean_negative), fixed(group.mean_positive)
        rows.append([group.who.label, *means, *(rates.get(band, "-") for band in bands)])
    where = "in each band, from its lowest score" if score.banded else "at each score"
    yield f"Mean by outcome Y (balance), and rate of Y {where} (calibration)."
    note = more(len(part.scored) - len(groups), "smaller group")
    yield Figure("Scores", "", Table([part.by, "mean Y=0", "Y=1", *columns], rows), note=note)


def _curves(part: Part, points: Callable[[Scored], list[Point]]) -> tuple[list[Curve], Curve | None]:
    """Return the largest groups' curves, and that of the reference group to draw beside each."""

    def curve(group: Scored, mark: str = "") -> Curve:
        own = points(group)
        return Curve(group.who.label + (mark if own else " (undefined)"), own)

    groups, reference = part.scored, part.scored_baseline
    others = largest([group for group in groups if group is not reference], _PANELS, lambda group: group.n)
    return [curve(group) for group in others or groups], curve(reference, " (reference)") if others else None


def _curve_figure(
    title: str,
    caption: str,
    part: Part,
    chart: CurveChart,
    columns: list[str],
    cells: Callable[[Scored], list[Cell]],
) -> Figure:
    rows = [[group.who.label, *cells(group)] for group in fitting(part.scored, CHARTED)]
    note = left_out(len(part.scored), _PANELS + 1, CHARTED)
    return Figure(f"{title}, by {part.by}", caption, Table([part.by, *columns], rows), [chart], note)


def _calibration(result: Metrics, score: ScoreMetrics, part: Part) -> Figure:
    def points(group: Scored) -> list[Point]:
        rated = [(float(point.score or 0), rate_of(point.rate)) for point in group.calibration]
        return [Point(x, rate.value, rate.interval) for x, rate in rated if rate.value is not None]

    def cells(group: Scored) -> list[Cell]:
        rates = {point.band: point.rate for point in group.calibration}
        return [estimate_cell(rate_of(rates.get(band)), narrow=True) for band in score.bands]

    caption = (
        f"For each {'band of ' if score.banded else ''}{score.name}, the share of people who had the outcome."
        " Where two curves agree, a score means the same in both groups."
    )
    if not result.basis.exact:
        caption += f" Upright lines are each a {interval_words(result.basis.alpha)}."
    if probabilities := 0 <= score.lowest < score.highest <= 1:
        caption += " A score that is a true probability follows the dotted line."
    caption += f" The table has a column for each {'band' if score.banded else 'score'}."
    span = score.lowest, score.highest
    chart = CurveChart(*_curves(part, points), score.name, "Had the outcome", span, diagonal=probabilities)
    return _curve_figure(f"Calibration of {score.name}", caption, part, chart, score.bands, cells)


def _roc(score: ScoreMetrics, part: Part) -> Figure:
    cutoffs = [point.cutoff for point in part.scored[0].roc]
    tested = {cutoffs[0], *(verdict.cutoff for verdict in part.cutoffs)}
    marked = {at: significant(cutoff, 6) for at, cutoff in enumerate(cutoffs) if cutoff in tested}

    def points(group: Scored) -> list[Point]:
        defined = [
            Point(point.fpr, point.tpr, None, at in marked, marked.get(at, "") if at else "")
            for at, point in enumerate(group.roc)
            if point.fpr is not None and point.tpr is not None
        ]
        return defined and [*defined, Point(0, 0, marked=False)]

    def cells(group: Scored) -> list[Cell]:
        return [(percent(group.roc[at].tpr), percent(group.roc[at].fpr)) for at in marked]

    caption = (
        "What would happen if everyone from a given score upwards were selected. The numbers on a curve are"
        " such cutoffs, above the solid line and below the dashed. Where one number lies in two places, that"
        " cutoff gives the groups different errors. The dotted line is guessing."
    )
    if len(marked) < len(cutoffs):
        caption += f" {len(marked)} of {len(cutoffs)} cutoffs are marked."
    caption += " In the table, the upper figure is the true positive rate and the lower the false."
    chart = CurveChart(*_curves(part, points), "False positive rate", "True positive rate", diagonal=True)
    columns = [f"From {cutoff}" for cutoff in marked.values()]
    return _curve_figure(f"ROC curves of {score.name}", caption, part, chart, columns, cells)


def _means(result: Metrics, score: ScoreMetrics, part: Part, detail: Detail) -> Figure:
    columns, caption = (
        [part.by, Prose("n", "Rows"), Prose("mean", "Mean score")],
        "Rows without a score are left out.",
    )
    if result.outcome:
        columns += ["Among those without the outcome", "Among those with it"]
        caption = _BALANCE
    rows = []
    for group in fitting(part.scored, detail.rows):
        means = [group.mean, group.mean_negative, group.mean_positive] if result.outcome else [group.mean]
        rows.append([group.who.label, amount(group.n), *map(decimal, means)])
    note = more(len(part.scored) - len(rows), "smaller group")
    return Figure(f"Mean {score.name}, by {part.by}", caption, Table(columns, rows), note=note)


def _nearest(nearest: NearestCutoffs, by: str, detail: Detail) -> Iterator[Block]:
    if not detail.full:
        cutoffs = [f"{significant(group.at.cutoff, 6)} for {group.label}" for group in nearest.groups]
        gaps = f"FPR {proportion(nearest.fpr_gap)} and FNR {proportion(nearest.fnr_gap)} apart"
        yield f"Cutoffs nearest to equal error rates: {listing(cutoffs, 6)} ({gaps})."
        return
    rows = [
        [g.label, significant(g.at.cutoff, 6), *map(percent, (g.at.fpr, g.at.fnr, g.at.ppv))]
        for g in largest(nearest.groups, detail.rows, lambda group: group.n)
    ]
    yield Figure(
        f"The cutoffs that come nearest to equal errors, by {by}",
        "A separate cutoff for each group can narrow the gaps in errors, at the price of treating equal"
        " scores differently. This shows the trade; it is not a recommendation.",
        Table(
            [by, "Cutoff", "False positive rate", "False negative rate", "Right when selected (PPV)"], rows
        ),
        note=more(len(nearest.groups) - len(rows), "smaller group"),
    )
