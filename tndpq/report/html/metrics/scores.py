"""The report of `metrics`: a score's calibration, ROC curves, balance and cutoffs."""

from collections.abc import Callable, Iterator, Sequence

from tndpq.audit.largest import largest
from tndpq.numerals import amount, decimal, percent
from tndpq.report.html.basis import Json
from tndpq.report.html.charts.curves import Curve, Plane, Point, curve_chart
from tndpq.report.html.content import Figure, PageCell, PageTable
from tndpq.report.html.figures import CHARTED, interval_words, left_out, table_figure
from tndpq.report.html.metrics.rates import about, identity
from tndpq.report.html.rates import rate_of
from tndpq.text import listing

_PANELS = 12


def figures(result: Json, names: list[str]) -> Iterator[Figure]:
    if not (score := result["score"]):
        return
    groups, by = about(score["groups"], names), " × ".join(names)
    if result["outcome"]:
        baselines = [identity(each["baseline"]) for each in about(result["comparisons"], names)]
        reference = max(
            groups, key=lambda each: (identity(each) in baselines, not each["missing"], each["n"])
        )
        yield _calibration(result, groups, reference, by)
        yield _roc(score, groups, reference, names)
    yield _means(result, groups, by)
    for nearest in about(score["nearest_cutoffs"], names):
        yield _nearest(nearest, groups, by)


def _figure(
    title: str,
    caption: str,
    groups: Sequence[Json],
    reference: Json,
    plane: Plane,
    points: Callable[[Json], list[Point]],
    columns: Sequence[str],
    cells: Callable[[Json], list[PageCell]],
) -> Figure:
    def curve(group: Json, mark: str = "") -> Curve:
        found = points(group)
        return Curve(group["label"] + (mark if found else " (undefined)"), found)

    others = [group for group in groups if group is not reference]
    shown = largest(others, _PANELS, lambda group: group["n"])
    beside = curve(reference, " (reference)") if others else None
    picture = curve_chart([curve(group) for group in shown or groups], beside, plane, title)
    rows = [[group["label"], *cells(group)] for group in largest(groups, CHARTED, lambda group: group["n"])]
    return Figure(
        title, caption, PageTable(columns, rows), picture, left_out(len(groups), _PANELS + 1, CHARTED)
    )


def _calibration(result: Json, groups: Sequence[Json], reference: Json, by: str) -> Figure:
    score, exact = result["score"], result["basis"]["exact"]

    def points(group: Json) -> list[Point]:
        rated = [(each["score"], rate_of(each["rate"], exact)) for each in group["calibration"]]
        return [Point(x, rate.value, rate.interval) for x, rate in rated if rate.value is not None]

    def cells(group: Json) -> list[PageCell]:
        found = {each["band"]: each["rate"] for each in group["calibration"]}
        return [rate_of(found.get(band), exact).cell(brief=True) for band in score["bands"]]

    chances = 0 <= score["lowest"] < score["highest"] <= 1
    said = [
        f"For each {'band of ' * score['banded']}{score['name']}, the share of people who had the outcome."
        " Where two curves agree, a score means the same in both groups."
    ]
    said += [f"Upright lines are each a {interval_words(result['basis']['alpha'])}."] * (not exact)
    said += ["A score that is a true probability follows the dotted line."] * chances
    said.append("The table has a column for each " + ("band." if score["banded"] else "score."))
    plane = Plane(score["name"], "Had the outcome", (score["lowest"], score["highest"]), chances)
    title = f"Calibration of {score['name']}, by {by}"
    return _figure(title, " ".join(said), groups, reference, plane, points, [by, *score["bands"]], cells)


def _roc(score: Json, groups: Sequence[Json], reference: Json, names: list[str]) -> Figure:
    cutoffs, by = [each["cutoff"] for each in reference["roc"]], " × ".join(names)
    tested = {cutoffs[0], *(each["cutoff"] for each in score["cutoffs"])}
    marked = {at: f"{cutoff:.6g}" for at, cutoff in enumerate(cutoffs) if cutoff in tested}

    def points(group: Json) -> list[Point]:
        found = [
            Point(each["fpr"], each["tpr"], None, at in marked, marked.get(at, "") if at else "")
            for at, each in enumerate(group["roc"])
            if None not in (each["fpr"], each["tpr"])
        ]
        return found and [*found, Point(0, 0, marked=False)]

    def cells(group: Json) -> list[PageCell]:
        return [(percent(group["roc"][at]["tpr"]), percent(group["roc"][at]["fpr"])) for at in marked]

    said = [
        "What would happen if everyone from a given score upwards were selected. The numbers on a curve are"
        " such cutoffs, above the solid line and below the dashed. Where one number lies in two places, that"
        " cutoff gives the groups different errors. The dotted line is guessing."
    ]
    said += [f"{len(marked)} of {len(cutoffs)} cutoffs are marked."] * (len(marked) < len(cutoffs))
    for verdict, words in (("fails", "fails"), ("undecided", "is undecided"), ("holds", "holds")):
        at = [
            f"{each['cutoff']:.6g}" for each in about(score["cutoffs"], names) if each["verdict"] == verdict
        ]
        said += [f"Separation, or equal errors, {words} at {listing(at, 20)}."] * bool(at)
    said.append("In the table, the upper figure is the true positive rate and the lower the false.")
    plane = Plane("False positive rate", "True positive rate", diagonal=True)
    columns = [by, *(f"From {cutoff}" for cutoff in marked.values())]
    title = f"ROC curves of {score['name']}, by {by}"
    return _figure(title, " ".join(said), groups, reference, plane, points, columns, cells)


def _means(result: Json, groups: Sequence[Json], by: str) -> Figure:
    columns = {"mean": "Mean score"}
    caption = "Rows without a score are left out."
    if result["outcome"]:
        columns |= {
            "mean_negative": "Among those without the outcome",
            "mean_positive": "Among those with it",
        }
        caption = (
            "A score is balanced if people with the same outcome score alike, on average, in every group."
        )
    rows = [
        (group["n"], [group["label"], amount(group["n"]), *(decimal(group[key]) for key in columns)])
        for group in groups
    ]
    return table_figure(
        f"Mean {result['score']['name']}, by {by}", caption, [by, "Rows", *columns.values()], rows
    )


def _nearest(nearest: Json, groups: Sequence[Json], by: str) -> Figure:
    sizes = {identity(group): group["n"] for group in groups}
    rows = [
        (
            sizes[identity(each)],
            [
                each["label"],
                f"{each['cutoff']:.6g}",
                *(percent(each[name]) for name in ("fpr", "fnr", "ppv")),
            ],
        )
        for each in nearest["groups"]
    ]
    return table_figure(
        f"The cutoffs that come nearest to equal errors, by {by}",
        "A separate cutoff for each group can narrow the gaps in errors, at the price of treating equal"
        " scores differently. This shows the trade; it is not a recommendation.",
        [by, "Cutoff", "False positive rate", "False negative rate", "Right when selected (PPV)"],
        rows,
    )
