"""A score's calibration, ROC curves, balance and cutoffs."""

from collections.abc import Callable, Iterator, Sequence

from tndpq.auditing.estimates import largest
from tndpq.numerals import fixed, percent, proportion, significant
from tndpq.observational.key_rates import rate_of
from tndpq.observational.measures.rates import Rate
from tndpq.observational.measures.scores import Scored
from tndpq.observational.results import Metrics, Part, ScoreMetrics
from tndpq.prose import Prose
from tndpq.report.charts import Curve, CurveChart, Point
from tndpq.report.document import Block, Cell, Detail, Figure, Section, Table, headings, more
from tndpq.report.figures import CHARTED, estimate_cell, interval_words, left_out
from tndpq.report.metrics.common import fitting, shown_parts
from tndpq.text import listing

_PANELS = 12
_BALANCE = "A score is balanced if people with the same outcome score alike, on average, in every group."
_SEPARATE_CUTOFFS = (
    "A separate cutoff for each group can narrow the gaps in false positive (FPR) and false negative (FNR)"
    " rates, at the price of treating equal scores differently. That is no recommendation."
)


def sections(result: Metrics, detail: Detail) -> Iterator[Section]:
    if score := result.score:
        parts = shown_parts(result, detail) if detail.full else result.singles
        bands = f", in {len(score.bands)} bands" if score.banded else ""
        blocks = (block for part in parts for block in _blocks(result, score, part, detail))
        yield Section("Scores", [f"Scores in {score.name}{bands}:", *blocks])


def _blocks(result: Metrics, score: ScoreMetrics, part: Part, detail: Detail) -> Iterator[Block]:
    groups = fitting(part.scored, CHARTED if detail.full else detail.rows)
    note = more(len(part.scored) - len(groups), "smaller group")
    if not result.outcome:
        means = Table(
            [part.by, *headings("mean")], [[group.who.label, fixed(group.mean)] for group in groups]
        )
        yield Figure(
            f"Mean {score.name}, by {part.by}", "Rows without a score are left out.", means, note=note
        )
    elif detail.full:
        note, calibration = (
            left_out(len(part.scored), _PANELS + 1, CHARTED),
            _table(score, part, groups, detail),
        )
        title, chart = f"Calibration and balance of {score.name}, by {part.by}", _calibration(score, part)
        yield Figure(title, _caption(result, score, chart), calibration, [chart], note)
        yield _roc(score, part, groups, note)
    else:
        where = "in each band, from its lowest score" if score.banded else "at each score"
        yield f"Mean by outcome Y (balance), and rate of Y {where} (calibration)."
        yield Figure("Scores", "", _table(score, part, groups, detail), note=note)
    if nearest := part.nearest:
        cutoffs = [f"{significant(group.at.cutoff, 6)} for {group.label}" for group in nearest.groups]
        shown = listing(cutoffs, CHARTED if detail.full else 6)
        gaps = f"FPR {proportion(nearest.fpr_gap)} and FNR {proportion(nearest.fnr_gap)} apart"
        yield f"Cutoffs nearest to equal error rates: {shown} ({gaps})."
        yield from [_SEPARATE_CUTOFFS] if detail.full else []


def _table(score: ScoreMetrics, part: Part, groups: Sequence[Scored], detail: Detail) -> Table:
    """Return each group's mean score by outcome, and its rate of the outcome in each band."""
    step = 2 if len(score.bands) > 11 and not detail.full else 1
    columns = bands = score.bands[::step]
    if score.banded and not detail.full:
        columns = [significant(floor).removeprefix("0") or "0" for floor in score.floors[::step]]

    def cell(rate: Rate | None) -> Cell:
        share, *small_print = estimate_cell(rate_of(rate), narrow=True) if detail.full else ("",)
        return Prose(fixed(rate.value, 2) if rate else "-", share), *small_print

    rows = []
    for group in groups:
        rates = {point.band: point.rate for point in group.calibration}
        means = fixed(group.mean_negative), fixed(group.mean_positive)
        rows.append([group.who.label, *means, *(cell(rates.get(band)) for band in bands)])
    by_outcome = Prose("mean Y=0", "Mean score without the outcome"), Prose("Y=1", "Mean score with it")
    return Table([part.by, *by_outcome, *columns], rows)


def _caption(result: Metrics, score: ScoreMetrics, chart: CurveChart) -> str:
    caption = (
        f"For each {'band of ' if score.banded else ''}{score.name}, the share of people who had the outcome."
        " Where two curves agree, a score means the same in both groups."
    )
    if not result.basis.exact:
        caption += f" Upright lines are each a {interval_words(result.basis.alpha)}."
    if chart.diagonal:
        caption += " A score that is a true probability follows the dotted line."
    return f"{caption} {_BALANCE} The table has those means, then each {'band' if score.banded else 'score'}."


def _curves(part: Part, points: Callable[[Scored], list[Point]]) -> tuple[list[Curve], Curve | None]:
    """Return the largest groups' curves, and that of the reference group to draw beside each."""

    def curve(group: Scored, mark: str = "") -> Curve:
        own = points(group)
        return Curve(group.who.label + (mark if own else " (undefined)"), own)

    groups, reference = part.scored, part.scored_baseline
    others = largest([group for group in groups if group is not reference], _PANELS, lambda group: group.n)
    return [curve(group) for group in others or groups], curve(reference, " (reference)") if others else None


def _calibration(score: ScoreMetrics, part: Part) -> CurveChart:
    def points(group: Scored) -> list[Point]:
        rated = [(float(point.score or 0), rate_of(point.rate)) for point in group.calibration]
        return [Point(x, rate.value, rate.interval) for x, rate in rated if rate.value is not None]

    low, high = score.lowest, score.highest
    return CurveChart(
        *_curves(part, points), score.name, "Had the outcome", (low, high), 0 <= low < high <= 1
    )


def _roc(score: ScoreMetrics, part: Part, groups: Sequence[Scored], note: str) -> Figure:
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

    caption = (
        "What would happen if everyone from a given score upwards were selected. The numbers on a curve are"
        " such cutoffs, above the solid line and below the dashed. Where one number lies in two places, that"
        " cutoff gives the groups different errors. The dotted line is guessing."
    )
    if len(marked) < len(cutoffs):
        caption += f" {len(marked)} of {len(cutoffs)} cutoffs are marked."
    caption += " In the table, the upper figure is the true positive rate and the lower the false."
    chart = CurveChart(*_curves(part, points), "False positive rate", "True positive rate", diagonal=True)
    rows: list[list[Cell]] = [
        [g.who.label, *((percent(g.roc[at].tpr), percent(g.roc[at].fpr)) for at in marked)] for g in groups
    ]
    table = Table([part.by, *(f"From {cutoff}" for cutoff in marked.values())], rows)
    return Figure(f"ROC curves of {score.name}, by {part.by}", caption, table, [chart], note)
