"""The slices of `verify` or `metrics`: their verdicts, the worst first, and a trend where they have one."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tndpq.auditing.estimates import Estimate
from tndpq.auditing.slices.results import SliceRate, SliceRates, SliceVerdict
from tndpq.auditing.slices.slicing import where_words
from tndpq.numerals import amount, percent
from tndpq.report.html.charts.dots import ratio_chart
from tndpq.report.html.charts.trend import MOST_LINES, trend_chart
from tndpq.report.html.content import Card, Figure, PageCell, PageTable, Section
from tndpq.report.html.figures import CHARTED
from tndpq.report.sentences import interval_words, ratio_text
from tndpq.text import crossed, listing

_CARDS, _SUBSETS = 5, 4


def section(by: str, slices: Sequence[SliceVerdict], given: Sequence[str], alpha: float) -> Section:
    said = ["Each slice's verdict allows for the number of slices, since among many some stand out by luck."]
    if given:
        said.append(f"The rates ignore {listing(given)}, which the verdicts allow for.")
    telling = [each for each in slices if each.bad or each.lacks][:_CARDS]
    cards = [Card(each.verdict, f"{by}: {each.label}", each.summary) for each in telling]
    subsets = [each.protected for each in slices[0].rates]
    first = slices[0].speaking.protected
    shown = list(dict.fromkeys([first, *(names for names in subsets if len(names) == 1)]))[:_SUBSETS]
    return Section(f"By {by}", said, [_figure(by, slices, subsets.index(n), alpha) for n in shown], cards)


def first_step(by: str, slices: Sequence[SliceVerdict]) -> Iterator[str]:
    if (bad := [each for each in slices if each.bad]) and len(bad) < len(slices):
        yield f"Start {where_words(by, bad)}: ask what was different there."


def _figure(by: str, slices: Sequence[SliceVerdict], at: int, alpha: float) -> Figure:
    rates = [each.rates[at] for each in slices]
    title = f"How often {rates[0].of}, by {crossed(rates[0].protected)}, for each {by}"
    said, note = ["The dashed line marks a ratio of 0.8. The table has the worst slice first."], ""
    if any(len(each.groups) > 2 for each in rates):
        said.append("In each slice, the ratio is of the two known groups that lie most clearly apart.")
    if any(each.ratio_interval for each in rates):
        said.append(f"A line through a ratio is its {interval_words(alpha)}.")
    sequence = sorted((each for each in slices if each.place), key=lambda each: each.place or 0)
    if len(sequence) > 1:
        sizes = Counter[str]()
        for found in rates:
            sizes.update({group.label: group.n for group in found.groups})
        own = [{group.label: group.rate for group in each.rates[at].groups} for each in sequence]
        lines = {name: [each.get(name) for each in own] for name, _ in sizes.most_common(MOST_LINES)}
        ratios, bad = [_ratio(each.rates[at]) for each in sequence], [each.bad for each in sequence]
        picture = trend_chart([each.label for each in sequence], lines, ratios, bad, title)
        if any(bad):
            said.append("A shaded slice, with a cross, is shown to be unfair in some way.")
        if len(sizes) > MOST_LINES:
            note = f"The {MOST_LINES} largest of {len(sizes):,} groups are drawn."
    else:
        rows = [(each.label, [_ratio(each.rates[at])]) for each in slices[:CHARTED]]
        picture = ratio_chart(["Ratio of the lower rate to the higher"], rows, title)
        if len(slices) > CHARTED:
            note = f"The chart shows the {CHARTED} worst of {len(slices):,} slices."
    columns = [by, "Verdict", "Rows", "Higher rate", "Lower rate", "Ratio"]
    cells = [[s.label, s.verdict.capitalize(), amount(s.rows), *_cells(s.rates[at])] for s in slices]
    return Figure(title, " ".join(said), PageTable(columns, cells, labels=2), picture, note)


def _ratio(found: SliceRates) -> Estimate:
    return Estimate(found.ratio, found.ratio_interval)


def _cells(found: SliceRates) -> list[PageCell]:
    def cell(group: SliceRate) -> PageCell:
        hits = "mean" if group.k is None else amount(group.k)
        return percent(group.rate), f"{group.label}: {hits} of {amount(group.n)}"

    return [*map(cell, found.ends), ratio_text(found.ratio)] if found.ends else ["–", "–", "–"]
