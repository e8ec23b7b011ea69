"""A score's calibration, ROC curves, balance and cutoffs."""

from collections.abc import Iterator, Sequence

from tndpq.auditing.estimates import Estimate
from tndpq.auditing.rates import Rate, rate_of
from tndpq.numerals import fixed, percent, proportion, significant
from tndpq.observational.measures.scores import GroupScores
from tndpq.observational.results import Metrics, Part, ScoreMetrics
from tndpq.prose import Prose
from tndpq.report.document import LINES, Block, Cell, Detail, Figure, LineChart, Section, Table, more
from tndpq.report.figures import estimate_cell, interval_words, left_out
from tndpq.report.metrics.common import largest_groups, shown_parts
from tndpq.text import listing

_FEW_ROWS, _BESIDE_REFERENCE = 10, 12
_CALIBRATION = (
    "The share of people who had the outcome, by score. Where two curves agree, a score means the same in"
    " both groups. A score is balanced if people with the same outcome score alike in every group."
)
_ROC = (
    "What would happen if everyone from a given score upwards were selected. The dotted line is guessing."
    " Curves that agree may still give the groups different errors at one cutoff, as the table then shows."
    " There, the upper figure is the true positive rate and the lower the false."
)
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
    groups, of = largest_groups(part.scored, detail.rows), f"{score.name}, by {part.by}"
    note = more(len(part.scored) - len(groups), "smaller group")
    if not result.outcome:
        means = Table([part.by, "mean"], [[group.who.label, fixed(group.mean)] for group in groups])
        yield Figure(f"Mean {of}", "Rows without a score are left out.", means, note=note)
    elif detail.full:
        drawn, note = _charted(part), left_out(len(part.scored), _BESIDE_REFERENCE + 1)
        caption, fewest = _CALIBRATION, 0 if result.basis.exact else _FEW_ROWS
        if fewest:
            caption += f" An upright line is a {interval_words(result.basis.alpha)}."
            caption += f" A rate from fewer than {fewest} rows is only in the table."
        charts = [_calibration(score, some, fewest) for some in drawn]
        yield Figure(
            f"Calibration and balance of {of}", caption, _table(score, part, groups, detail), charts, note
        )
        yield Figure(f"ROC curves of {of}", _ROC, _roc_table(score, part, groups), [*map(_roc, drawn)], note)
    else:
        where = "in each band, from its lowest score" if score.banded else "at each score"
        yield f"Mean by outcome Y (balance), and rate of Y {where} (calibration)."
        yield Figure("Scores", "", _table(score, part, groups, detail), note=note)
    if nearest := part.nearest:
        cutoffs = [f"{significant(group.at.cutoff, 6)} for {group.label}" for group in nearest.groups]
        gaps = f"FPR {proportion(nearest.fpr_gap)} and FNR {proportion(nearest.fnr_gap)} apart"
        yield f"Cutoffs nearest to equal error rates: {listing(cutoffs, 6)} ({gaps})."
        yield from [_SEPARATE_CUTOFFS] if detail.full else []


def _charted(part: Part) -> list[list[GroupScores]]:
    """Return each chart's groups. The first is the reference: the baseline, if that has scores."""
    baseline = part.comparisons.baseline if part.comparisons else None
    reference = max(part.scored, key=lambda group: (group.who == baseline, not group.who.missing, group.n))
    others = largest_groups([group for group in part.scored if group is not reference], _BESIDE_REFERENCE)
    return [[reference, *others[at : at + LINES - 1]] for at in range(0, len(others) or 1, LINES - 1)]


def _table(score: ScoreMetrics, part: Part, groups: Sequence[GroupScores], detail: Detail) -> Table:
    """Return each group's mean score by outcome, and its rate of the outcome in each band."""
    step = 2 if len(score.bands) > 11 and not detail.full else 1
    columns = bands = score.bands[::step]
    if score.banded and not detail.full:
        columns = [significant(floor).removeprefix("0") or "0" for floor in score.floors[::step]]

    def cell(rate: Rate | None) -> Cell:
        if detail.full:
            return estimate_cell(rate_of(rate), narrow=True)
        return fixed(rate.value, 2) if rate else "-"

    rows = []
    for group in groups:
        rates = {point.band: point.rate for point in group.calibration}
        means = fixed(group.mean_negative), fixed(group.mean_positive)
        rows.append([group.who.label, *means, *(cell(rates.get(band)) for band in bands)])
    by_outcome = Prose("mean Y=0", "Mean score without the outcome"), Prose("Y=1", "Mean score with it")
    return Table([part.by, *by_outcome, *columns], rows)


def _calibration(score: ScoreMetrics, groups: Sequence[GroupScores], fewest: int) -> LineChart:
    lines = {}
    for group in groups:
        rated = (at for at in group.calibration if at.rate and at.rate.n >= fewest)
        lines[group.who.label] = [(float(at.score or 0), rate_of(at.rate)) for at in rated]
    return LineChart(lines, score.name, "Had the outcome", diagonal=0 <= score.lowest < score.highest <= 1)


def _roc(groups: Sequence[GroupScores]) -> LineChart:
    lines = {}
    for group in groups:
        points = [(at.fpr, Estimate(at.tpr)) for at in group.roc if at.fpr is not None and at.tpr is not None]
        lines[group.who.label + ("" if points else " (undefined)")] = points and [*points, (0, Estimate(0))]
    return LineChart(lines, "False positive rate", "True positive rate", diagonal=True)


def _roc_table(score: ScoreMetrics, part: Part, groups: Sequence[GroupScores]) -> Table:
    """Return both rates at the lowest score of each band but the first, where everyone is selected."""
    tested = set(map(float, score.floors[1:] or score.floors))
    shown = {at: point.cutoff for at, point in enumerate(groups[0].roc) if point.cutoff in tested}
    rows: list[list[Cell]] = [
        [g.who.label, *((percent(g.roc[at].tpr), percent(g.roc[at].fpr)) for at in shown)] for g in groups
    ]
    return Table([part.by, *(f"From {significant(cutoff, 6)}" for cutoff in shown.values())], rows)
