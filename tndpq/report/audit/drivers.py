"""What drives a gap, in a table, a chart and a few sentences."""

from collections.abc import Iterator, Sequence

from tndpq.auditing.estimates import Estimate, largest
from tndpq.models.drivers.results import NOTABLE, Driver, Gap
from tndpq.numerals import fixed, in_points, percents_apart, signed_points, significant
from tndpq.prose import Prose
from tndpq.report.document import Block, Cell, Detail, DotChart, Figure, Section, Table
from tndpq.requirements.results import AuditFindings
from tndpq.text import capitalised, counted, crossed, listing

_MOST = 10
TELLING = 0.6
"""Inputs with a lower AUC say little of the group."""
_METHOD = (
    "Each input's part is its Shapley value, and the parts add up to the gap. Inputs that stand in for each"
    " other share a line, since a model that lost one would lean on the others. The parts describe this"
    " model on these rows. They are not a verdict, and do not say whether a cause is justified."
)
_CUTOFF = "The decisions follow from these by a cutoff, so their own gap may be wider, narrower or reversed."
_AUC = (
    "A negative part narrows the gap. The last column is an AUC: 0.5 if the inputs say nothing of which group"
    " someone is in, and 1 if they give it away."
)


def sections(result: AuditFindings, detail: Detail) -> Iterator[Section]:
    """Yield the gaps, or in brief the first. With room for no table, its main driver is named."""
    blocks: list[Block] = []
    for gap in result.gaps if detail.full else result.gaps[:1]:
        if not gap.drivers:
            blocks += [f"{_means(gap)} So small a gap is not split among the inputs."]
        elif detail.rows > 2:
            cut = gap.unit == "probability" and gap is result.gaps[0] if detail.full else result.by_cutoff
            blocks += [
                " ".join([_means(gap), *([_CUTOFF] if cut else []), *_ignored(result)]),
                _figure(gap, min(detail.rows, _MOST)),
                *_together(gap),
            ]
        else:
            first, between = gap.drivers[0], f"{gap.higher.label} and {gap.lower.label}"
            share = f"{round(100 * first.share)}%"
            offset = ", which other inputs partly offset" * (first.share > 1)
            blocks.append(f"Of the gap in scores between {between}, {share} is from {_label(first)}{offset}.")
    method = [_METHOD] if detail.full and any(gap.drivers for gap in result.gaps) else []
    yield Section("What drives the gap", [*blocks, *method], aside=True)


def _together(gap: Gap) -> Iterator[str]:
    """Yield how well all the inputs predict the group."""
    if gap.auc is None:
        return
    others = "other " if any(driver.protected for driver in gap.drivers) else ""
    told = f"Together the {others}inputs predict {crossed(gap.protected)} with an AUC of {fixed(gap.auc, 2)}"
    if (gap.auc_of_rest or 0) >= TELLING:
        yield f"{told}, and without {listing(gap.drivers[0].inputs, 3)} still {fixed(gap.auc_of_rest, 2)}."
    else:
        yield f"{told}, where 0.5 is a guess."


def _means(gap: Gap) -> str:
    means = gap.higher.mean, gap.lower.mean
    higher, lower = (
        [significant(mean, 4) for mean in means] if gap.unit == "number" else percents_apart(*means)
    )
    size = significant(gap.gap, 4) if gap.unit == "number" else f"{in_points(gap.gap)} points"
    ends = f"{lower} ({gap.lower.label}) against {higher} ({gap.higher.label})"
    return f"{capitalised(gap.of)}: {ends}, a gap of {size}."


def _ignored(result: AuditFindings) -> Iterator[str]:
    """Yield what the parts are not of, where a requirement is about another gap than that of all rows."""
    metrics = result.metrics
    if metrics and (controls := [*metrics.controls, *filter(None, [metrics.by])]):
        yield f"That is over all rows, ignoring {listing(controls)}."
    unmet = {own.name for own in result.requirements if own.verdict == "unfair"}
    if unmet and unmet.isdisjoint({"impact_ratio", "independence", "score_independence"}):
        yield "That is another gap than the one that fails."


def _figure(gap: Gap, most: int) -> Figure:
    notable = [driver for driver in gap.drivers if abs(driver.share) >= NOTABLE or driver.protected]
    shown = largest(notable, most - (len(gap.drivers) > most), lambda driver: abs(driver.part))
    parts = [(_label(driver), driver.part, driver.auc) for driver in shown]
    if rest := [driver for driver in gap.drivers if driver not in shown]:
        parts.append((_others(rest), sum(driver.part for driver in rest), None))

    def row(label: str, part: float, auc: float | None) -> list[Cell]:
        size = f"{part:+.4g}" if gap.unit == "number" else signed_points(round(part, 3))
        return [label, size, f"{round(100 * part / gap.gap)}%", "–" if auc is None else fixed(auc, 2)]

    unit = "part" if gap.unit == "number" else "points"
    columns = [
        Prose("driven by", "Inputs"),
        Prose(unit, "Part of the gap" + ", in points" * (gap.unit != "number")),
        Prose("share", "Share of the gap"),
        Prose("AUC", f"How well they predict {crossed(gap.protected)}"),
    ]
    bars = [(label, [Estimate(part / gap.gap)]) for label, part, _ in parts]
    charts = [DotChart("parts", bars, ["Share of the gap"], narrow=True)]
    title = f"Each input's part of the gap between {gap.higher.label} and {gap.lower.label}"
    return Figure(title, _AUC, Table(columns, [row(*part) for part in parts]), charts)


def _label(driver: Driver) -> str:
    return listing(driver.inputs, 4) + " (protected)" * driver.protected


def _others(drivers: Sequence[Driver]) -> str:
    inputs = [name for driver in drivers for name in driver.inputs]
    return counted(len(inputs), "other input") if inputs[1:] else inputs[0]
