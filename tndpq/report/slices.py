"""The slices of `verify` or `metrics`: their verdicts, the worst first, and a trend where they have one."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tndpq.auditing.estimates import Estimate
from tndpq.auditing.slices.results import SliceRates, SliceVerdict
from tndpq.auditing.slices.slicing import where_words
from tndpq.numerals import amount, percent, proportions_apart, rough_amount
from tndpq.prose import Prose, prose
from tndpq.report.document import (
    LINES,
    Block,
    Cell,
    Detail,
    DotChart,
    Figure,
    LineChart,
    Table,
    badge,
    headings,
    more,
)
from tndpq.report.figures import CHARTED, interval_words, ratio_text
from tndpq.text import crossed, listing

_SUBSETS = 4


def slice_blocks(
    by: str, slices: Sequence[SliceVerdict], controls: Sequence[str], alpha: float, detail: Detail
) -> Iterator[Block]:
    """Yield the rates that each slice's verdict speaks of, or in full those of the first few variables."""
    ignoring = f", ignoring {listing(controls)}" if controls else ""
    if detail.rows:
        yield f"By {by}, the worst first. The rates are of how often {slices[0].speaking.of}{ignoring}."
    subsets = [rates.protected for rates in slices[0].rates]
    if detail.full:
        yield "Each slice's verdict allows for the number of slices, since among many some stand out by luck."
    else:
        yield _table(by, [(part, part.speaking) for part in slices[: detail.rows]], len(subsets) > 1)
        which = "with no worse verdict" if detail.rows else f"by {by}"
        yield from filter(None, [more(len(slices) - detail.rows, f"slice {which}", f"slices {which}")])
    explained = [part for part in slices if part.bad or part.lacks]
    explained = explained or [part for part in slices[:1] if part.verdict == "undecided"]
    for part in explained[: 5 if detail.full else detail.rows // 5 if detail.short else 3]:
        yield prose(f"In the slice {where_words(by, [part])}: ", part.summary)
    if detail.full:
        shown = dict.fromkeys([slices[0].speaking.protected, *(names for names in subsets if not names[1:])])
        for names in list(shown)[:_SUBSETS]:
            yield _figure(by, [(part, part.rates[subsets.index(names)]) for part in slices], alpha)


def first_step(by: str | None, slices: Sequence[SliceVerdict] | None) -> Iterator[str]:
    if by and slices and (bad := [part for part in slices if part.bad]) and len(bad) < len(slices):
        yield f"Start {where_words(by, bad)}: ask what was different there."


def _table(by: str, slices: Sequence[tuple[SliceVerdict, SliceRates]], with_subset: bool = False) -> Table:
    def row(part: SliceVerdict, rates: SliceRates) -> list[Cell]:
        subset = [crossed(rates.protected)] if with_subset else []
        return [badge(part.verdict), part.label, *subset, *_rate_cells(rates), rough_amount(part.rows)]

    columns = [
        Prose("", "Verdict"),
        by,
        *(["by"] if with_subset else []),
        *headings("higher", "lower", "ratio", "rows"),
    ]
    return Table(columns, [row(*pair) for pair in slices], labels=len(columns) - 2)


def _rate_cells(rates: SliceRates) -> Iterator[Cell]:
    if not rates.ends:
        yield from "---"
        return
    for share, end in zip(
        proportions_apart(*(end.rate.value for end in rates.ends)), rates.ends, strict=True
    ):
        rows = f"{'mean' if end.rate.hits is None else amount(end.rate.hits)} of {amount(end.rate.n)}"
        yield Prose(f"{share} ({end.who.label})", f"{percent(end.rate.value)} ({end.who.label})"), rows
    yield ratio_text(rates.ratio)


def _figure(by: str, slices: Sequence[tuple[SliceVerdict, SliceRates]], alpha: float) -> Figure:
    first = slices[0][1]
    title = f"How often {first.of}, by {crossed(first.protected)}, for each {by}"
    caption, note = "The dashed line marks a ratio of 0.8. The table has the worst slice first.", ""
    if any(len(rates.groups) > 2 for _, rates in slices):
        caption += " In each slice, the ratio is of the two known groups that lie most clearly apart."
    if any(rates.ratio_interval for _, rates in slices):
        caption += f" A line through a ratio is its {interval_words(alpha)}."
    sequence = sorted((pair for pair in slices if pair[0].place), key=lambda pair: pair[0].place or 0)
    if len(sequence) < 2:
        rows = [(part.label, [_ratio(rates)]) for part, rates in slices[:CHARTED]]
        if len(slices) > CHARTED:
            note = f"The chart shows the {CHARTED} worst of {len(slices):,} slices."
        dots = DotChart("ratios", rows, ["Ratio of the lower rate to the higher"])
        return Figure(title, caption, _table(by, slices), [dots], note)
    sizes = Counter[str]()
    for _, rates in slices:
        sizes.update({group.who.label: group.rate.n for group in rates.groups})
    own = [{group.who.label: float(group.rate.value) for group in rates.groups} for _, rates in sequence]
    lines = {
        name: [*enumerate(Estimate(rates.get(name)) for rates in own)] for name, _ in sizes.most_common(LINES)
    }
    ratios = {"lower ÷ higher": [*enumerate(_ratio(rates) for _, rates in sequence)]}
    names = [(part.label, part.bad) for part, _ in sequence]
    charts = [LineChart(lines, by, "Rate", names), LineChart(ratios, by, "Ratio", names, of_ratios=True)]
    if len(sizes) > LINES:
        note = f"The {LINES} largest of {len(sizes):,} groups are drawn."
    caption += " A slice is shaded if it is shown to be unfair in some way."
    return Figure(title, caption, _table(by, slices), charts, note)


def _ratio(rates: SliceRates) -> Estimate:
    return Estimate(rates.ratio, rates.ratio_interval)
