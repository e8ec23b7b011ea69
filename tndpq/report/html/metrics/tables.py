"""The report of `metrics`: the parts that are only tables."""

from collections.abc import Iterator

from tndpq.numerals import UNDEFINED, amount, decimal, percent, times
from tndpq.report import sentences
from tndpq.report.html.basis import Json
from tndpq.report.html.content import Figure, PageCell, PageTable
from tndpq.report.html.figures import table_figure
from tndpq.report.html.metrics.rates import about, whole_distances
from tndpq.report.html.rates import rate_of

_PAIRS = 20
_ANSWERS = {True: "yes", False: "no", None: "not known"}


def selection(result: Json, names: list[str]) -> Iterator[Figure]:
    by, score = " × ".join(names), result["score"]
    for audit in about(result["impact"], names):
        yield _impact(audit, by, result["favourable"], bool(result["basis"]["probability"]))
    for audit in about(score["impact"], names) if score else ():
        yield _impact(audit, by, f"{score['name']} above its median of {amount(score['median'])}", False)
    for disparity in about(result["disparity"], names):
        sizes = [group["n"] for group in about(result["groups"], names)]
        rows = [
            [each["label"], _points(each["overall"]), _points(each["conditional"])]
            for each in disparity["groups"]
        ]
        yield table_figure(
            f"Demographic disparity, by {by}",
            "A group's share of the unfavourable results minus its share of the favourable ones, taking"
            f" {disparity['favourable']} as favourable. Above 0 is to its disadvantage. The last column"
            " averages over the strata that have both results, which hold"
            f" {percent(disparity['coverage'])} of the rows.",
            [by, "In all rows", "Among people who are alike"],
            list(zip(sizes, rows, strict=True)),
        )


def _points(share: float | None) -> str:
    return UNDEFINED if share is None else f"{100 * share:+.1f} points"


def _impact(audit: Json, by: str, favourable: str, by_chance: bool) -> Figure:
    small = any(each["small"] for each in audit["categories"])

    def ratio(found: Json | None) -> PageCell:
        if not found:
            return UNDEFINED
        said = ["below four fifths"] * found["below_four_fifths"]
        if found["significant"] is not None:
            said.append("significant" if found["significant"] else "not significant")
        return f"{found['ratio']:.3f}", *filter(None, [", ".join(said)])

    rows = []
    for each in audit["categories"]:
        rate = rate_of(each["rate"], exact=True, by_chance=by_chance).cell()
        cells = [each["label"], percent(each["share"]), rate]
        cells.append(ratio(each["impact"]))
        cells += ["left out" if each["small"] else ratio(each["impact_without_small"])] * small
        rows.append((each["share"], cells))
    highest = f", that of {audit['highest']['label']}" if audit["highest"] else ""
    caption = (
        f"Each category's rate of {favourable}, divided by the highest{highest}. Four fifths is a rule of"
        " thumb: a ratio above it does not show fairness."
        f" Rows of unknown category: {amount(audit['unknown'])}."
    )
    if small and (top := audit["highest_without_small"]):
        caption += f" Without the categories under 2% of the rows, the highest is {top['label']}."
    columns = [by, "Share of rows", "Rate", "Impact ratio", *["Without small categories"] * small]
    return table_figure(f"Impact ratios for {favourable}, by {by}", caption, columns, rows)


def conflicts(result: Json, names: list[str]) -> Iterator[Figure]:
    for found in about(result["conflicts"], names):
        said = ["Each result applies if all its conditions are met in these rows."]
        if ratio := found["fpr_ratio"]:
            said.append(
                f"By Chouldechova's identity, the false positive rate of {ratio['higher']['label']} is"
                f" {times(ratio['product'])} that of {ratio['lower']['label']}:"
                f" {times(ratio['base_odds'])} from the base rates, {times(ratio['ppv_odds'])} from the PPVs"
                f" and {times(ratio['tpr'])} from the true positive rates."
            )
        rows: list[list[PageCell]] = [
            [
                (each["conclusion"], each["source"]),
                (
                    "Applies" if each["applies"] else "Does not apply",
                    *(f"{part['statement']}: {_ANSWERS[part['met']]}" for part in each["hypotheses"]),
                ),
            ]
            for each in found["impossibilities"]
        ]
        title = f"Which criteria cannot hold together, by {' × '.join(names)}"
        yield Figure(title, " ".join(said), PageTable(["Result", "Here"], rows, labels=2))


def distances(result: Json, names: list[str]) -> Iterator[Figure]:
    """For a flag, a distance only repeats the gap in selection rates, so it is given on request."""
    by, entries = " × ".join(names), about(result["distances"], names)
    if result["reference"]:
        shares = ", ".join(f"{value} {percent(share)}" for value, share in result["reference"].items())
        rows = [
            (each["n"], [each["label"], "infinite" if each["kl_infinite"] else decimal(each["kl"])])
            for each in whole_distances(result, names)["groups"]
        ]
        caption = f"How far each group's results lie from {shares}. 0 is the same."
        yield table_figure(
            f"Distance from the reference shares, by {by}", caption, [by, "KL divergence, bits"], rows
        )
    pairs = [(entry, pair) for entry in entries for pair in entry["pairs"]]
    if pairs and (not result["positive"] or result["every_subset"] or result["reference"]):
        pairs.sort(key=lambda each: (each[1]["total_variation"] is None, -(each[1]["total_variation"] or 0)))
        cells = [
            [
                *pair["groups"],
                sentences.group(entry["stratum"]) or "All rows",
                decimal(pair["total_variation"]),
                decimal(pair["jensen_shannon"]),
            ]
            for entry, pair in pairs[:_PAIRS]
        ]
        yield Figure(
            f"Distances between groups, by {by}",
            "0 means the same spread of results, and 1 none in common. Small groups lie far apart by chance.",
            PageTable(
                ["Group", "Against", "Among", "Total variation", "Jensen–Shannon, bits"], cells, labels=3
            ),
            note=f"These are the {_PAIRS} furthest of {len(pairs):,} pairs measured." * (len(pairs) > _PAIRS),
        )
