"""The sections that the flags of `tndpq metrics` add to its output."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tndpq.text import counted, listing

Json = dict[str, Any]
MOST_ROWS = 12
HEADS = {"base": "base", "selection": "selected", "fpr": "FPR", "fnr": "FNR", "ppv": "PPV", "npv": "NPV"}
_MOST_STRATA = 8


@dataclass(frozen=True)
class TextTable:
    """The first `left` columns are flush left."""

    rows: Sequence[Sequence[str]]
    left: int = 1
    headed: bool = True


Block = str | TextTable


def figure(number: float | None, form: str = ".3f") -> str:
    return "undefined" if number is None else format(number, form)


def count(number: float) -> str:
    return format(number, "," if isinstance(number, int) else ",.1f" if number >= 10 else ".3g")


def crossed(entry: Json) -> str:
    return " × ".join(entry["protected"])


def place(stratum: Json) -> str:
    return ", ".join(f"{name}: {value}" for name, value in stratum.items())


def more(left_out: int, noun: str, plural: str = "") -> list[Block]:
    return [f"… and {counted(left_out, noun, plural)}, which --json lists."] if left_out > 0 else []


def largest(groups: Sequence[Json], most: int = MOST_ROWS, named: Container[str] = ()) -> list[Json]:
    """As many as fit, in their own order. A `missing` group and those `named` come before size."""
    ranks = [
        (group["missing"] and len(group["group"]) == 1, group["label"] in named, group["n"])
        for group in groups
    ]
    ranked = sorted(range(len(groups)), key=ranks.__getitem__, reverse=True)
    return [groups[at] for at in sorted(ranked[:most])]


def score_blocks(result: Json) -> Iterator[Block]:
    score = result["score"]
    yield (
        f"The score {score['name']}" + (f", in {len(score['bands'])} bands" if score["banded"] else "") + ":"
    )
    for name in result["protected"]:
        groups = [group for group in score["groups"] if group["protected"] == [name]]
        shown = largest(groups)
        if result["outcome"]:
            yield from _calibration(name, shown, score)
        else:
            yield TextTable([[name, "mean"], *([group["label"], figure(group["mean"])] for group in shown)])
        yield from more(len(groups) - len(shown), "smaller group")
        for nearest in score["nearest_cutoffs"]:
            if nearest["protected"] == [name]:
                cutoffs = listing(
                    [f"{each['cutoff']:g} for {each['label']}" for each in nearest["groups"]], 6
                )
                gaps = f"FPR {nearest['fpr_gap']:.3f} and FNR {nearest['fnr_gap']:.3f} apart"
                yield f"Cutoffs nearest to equal error rates: {cutoffs} ({gaps})."


def _calibration(name: str, groups: Sequence[Json], score: Json) -> Iterator[Block]:
    bands = score["bands"][:: 2 if len(score["bands"]) > 11 else 1]
    heads = [band.strip("[]").split(",")[0] for band in bands]
    heads = [re.sub(r"^0[.]", ".", f"{float(head):.3g}") for head in heads] if score["banded"] else heads
    rows = [[name, "mean Y=0", "Y=1", *heads]]
    for group in groups:
        rates = {point["band"]: point["rate"] for point in group["calibration"]}
        shown = [f"{rate['value']:.2f}" if (rate := rates.get(band)) else "-" for band in bands]
        rows.append([group["label"], figure(group["mean_negative"]), figure(group["mean_positive"]), *shown])
    step = "in each band, from its lowest score" if score["banded"] else "at each score"
    yield f"Mean by outcome Y (balance), and rate of Y {step} (calibration)."
    yield TextTable(rows)


def impact_blocks(audits: Sequence[Json], what: str) -> Iterator[Block]:
    yield f"Impact ratios: the share of all of a group's rows {what}, over the highest."
    for at, audit in enumerate(audits):
        yield from [""] * bool(at)
        categories = audit["categories"]
        small = any(each["small"] for each in categories)
        rows = [[crossed(audit), "n", "rate", "ratio", "", *["without those under 2%", ""] * small]]
        ranked = sorted(categories, key=lambda each: each["rate"]["value"])
        for each in categories if len(categories) <= MOST_ROWS else ranked[:MOST_ROWS]:
            cells = [count(each["rate"]["n"]), figure(each["rate"]["value"]), *_impact(each["impact"])]
            if small:
                cells += ["left out", ""] if each["small"] else _impact(each["impact_without_small"])
            rows.append([each["label"], *cells])
        yield from (
            TextTable(rows),
            *more(len(categories) - MOST_ROWS, "group with a higher rate", "groups with higher rates"),
        )
        if audit["unknown"]:
            yield f"Of unknown {crossed(audit)}, and so in no ratio: {count(audit['unknown'])}."
    yield "<4/5 marks a ratio below four fifths; * a gap that is significant, allowing for all the pairs."


def _impact(impact: Json | None) -> list[str]:
    if impact is None:
        return ["undefined", ""]
    marks = ["<4/5"] * impact["below_four_fifths"] + ["*"] * bool(impact["significant"])
    # 0.7999 must not be shown as 0.800 beside its mark.
    ratio = min(impact["ratio"], 0.799) if impact["below_four_fifths"] else impact["ratio"]
    return [figure(ratio), " ".join(marks)]


def strata_blocks(result: Json) -> Iterator[Block]:
    for disparity in result["disparity"]:
        strata = [each for each in result["strata"] if each["protected"] == disparity["protected"]]
        if len(disparity["protected"]) == 1:
            yield from _selection_by_stratum(strata, disparity)
        groups = sorted(disparity["groups"], key=lambda each: -abs(each["conditional"] or 0))
        rows = [[crossed(disparity), "disparity overall", f"given {', '.join(result['given'])}"]]
        for each in groups[:MOST_ROWS]:
            rows.append([each["label"], figure(each["overall"], "+.4f"), figure(each["conditional"], "+.4f")])
        yield TextTable(rows)
        yield from more(len(groups) - MOST_ROWS, "group")
        if disparity["coverage"] < 1:
            yield f"The strata that hold both results have {disparity['coverage']:.1%} of the rows."
    yield (
        "Disparity is a group's share of the unfavourable results minus its share of the favourable "
        f"({result['disparity'][0]['favourable']})."
    )


def _selection_by_stratum(strata: Sequence[Json], disparity: Json) -> Iterator[Block]:
    keys = [each["group"] for each in disparity["groups"]]
    if len(keys) > 4:
        return
    rows = [["selection rate in", *(each["label"] for each in disparity["groups"])]]
    shown = sorted(sorted(range(len(strata)), key=lambda at: -strata[at]["rows"])[:_MOST_STRATA])
    for stratum in (strata[at] for at in shown):
        found = ([each for each in stratum["groups"] if each["group"] == key] for key in keys)
        cells = [
            f"{own[0]['rates']['selection']['value']:.3f} of {count(own[0]['n'])}" if own else "-"
            for own in found
        ]
        rows.append([place(stratum["stratum"]), *cells])
    yield TextTable(rows)
    yield from more(len(strata) - len(shown), "smaller stratum", "smaller strata")
    yield ""


def distance_blocks(result: Json, most: int) -> Iterator[Block]:
    widest = []
    for entry in result["distances"]:
        if pairs := [pair for pair in entry["pairs"] if pair["total_variation"] is not None]:
            widest.append((entry, max(pairs, key=lambda pair: pair["total_variation"])))
    widest.sort(key=lambda each: -each[1]["total_variation"])
    widest.sort(key=lambda each: (bool(each[0]["stratum"]), len(each[0]["protected"])))
    rows = [["furthest apart", "in", "fewest rows", "total variation", "Jensen–Shannon"]]
    for entry, pair in widest[:most]:
        fewest = min(group["n"] for group in entry["groups"] if group["label"] in pair["groups"])
        sizes = [figure(pair[name], ".6f") for name in ("total_variation", "jensen_shannon")]
        rows.append(
            [" vs ".join(pair["groups"]), place(entry["stratum"]) or "all rows", count(fewest), *sizes]
        )
    yield (
        TextTable(rows, left=2)
        if widest
        else "No two known groups can be compared, so distances are undefined."
    )
    yield from more(len(widest) - most, "more cell")


def distribution_blocks(result: Json) -> Iterator[Block]:
    """Each group's distribution of the target, and its divergence from the reference if there is one."""
    values, reference = result["values"][:8], bool(result["reference"])
    if not result["positive"]:
        advice = f"--target '{result['target']}: VALUE + VALUE'"
        yield f"No value is positive, so whole distributions are compared. For rates, give {advice}."
    for entry in result["distances"]:
        if not entry["stratum"]:
            rows = [
                [
                    crossed(entry),
                    "n",
                    *values,
                    *["…"] * (values != result["values"]),
                    *["KL, bits"] * reference,
                ]
            ]
            for group in largest(entry["groups"]):
                cells = [*map(figure, group["shares"][:8]), *["…"] * (values != result["values"])]
                if reference:
                    cells.append("infinite" if group["kl_infinite"] else figure(group["kl"], ".6f"))
                rows.append([group["label"], count(group["n"]), *cells])
            yield TextTable(rows)
            yield from more(len(entry["groups"]) - MOST_ROWS, "smaller group")
