"""The groups' rates: how often each gets the favourable result, and the error rates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tndpq.auditing.estimates import ChartRow, largest
from tndpq.auditing.key_rates import KeyRates, key_rates
from tndpq.auditing.rates import GroupRate, rate_of
from tndpq.numerals import percents_apart, rough_amount
from tndpq.observational.key_rates import WHAT, rates_behind, rates_in_slice
from tndpq.observational.measures.rates import rated
from tndpq.observational.results import Metrics, Part
from tndpq.observational.verdicts.criteria import RATES_OF
from tndpq.report import figures
from tndpq.report.document import Block, Detail, DotChart, Figure, Section, Table, more
from tndpq.report.membership import membership_sections
from tndpq.report.metrics.common import lacking_sentences, shown_parts
from tndpq.requirements.results import AuditFindings, worst
from tndpq.text import listing


def leading_rates(result: AuditFindings) -> KeyRates | None:
    """Return the rates behind the worst requirement of whole groups, or else how often each is selected."""
    if not (metrics := result.metrics):
        return None
    if not (of_groups := [own for own in result.requirements if own.criterion]):
        what, groups = _favoured(metrics, metrics.singles[0]) if metrics.singles else ("", [])
        return key_rates(what, {}, groups)
    first = worst(of_groups)
    if first.slice and metrics.by and metrics.slices:
        return rates_in_slice(metrics.by, metrics.slices[0], metrics.given)
    assert first.criterion
    return rates_behind(metrics, first.criterion)


def sections(result: AuditFindings, detail: Detail) -> Iterator[Section]:
    if not (metrics := result.metrics):
        return
    blocks: list[Block] = [*lacking_sentences(metrics)]
    ranges = [
        own.criterion.membership
        for own in (worst(result.requirements), *result.requirements)
        if own.criterion
    ]
    if not detail.full and (part := metrics.parts.get(worst(result.requirements).protected)):
        yield Section(
            "", [*_brief(metrics, part, detail.rows), *([] if detail.short else blocks)], aside=True
        )
        return
    yield from membership_sections(ranges, detail)
    if not (detail.full and metrics.parts):
        return
    if controls := metrics.controls:
        blocks.append(f"These rates ignore {listing(controls)}, which the requirements allow for.")
    for part in shown_parts(metrics, detail):
        blocks += [*_selection(metrics, part), *_errors(result, metrics, part)]
    yield Section("The groups' rates", blocks)


def _favoured(metrics: Metrics, part: Part) -> tuple[str, list[GroupRate]]:
    """Return what the groups have a share of, and each one's."""
    if part.impact:
        return f"Share with {metrics.favourable}", [
            GroupRate(own.who, own.rate) for own in part.impact.categories
        ]
    if metrics.positive:
        return f"Share with {metrics.positive}", rated(part.groups, "selection")
    if score := metrics.score:
        return f"Share with {score.name} {score.side} its median", part.halves
    if not part.criteria:
        return "", []
    behind = rates_behind(metrics, part.criteria[0])
    return behind.what, [] if behind.stratum else behind.groups


def _ratios(groups: Sequence[GroupRate]) -> dict[str, str]:
    top = max((group.rate.value for group in groups if not group.who.missing), default=0)
    return {own.who.label: figures.ratio_text(float(own.rate.value / top) if top else None) for own in groups}


def _brief(metrics: Metrics, part: Part, most: int) -> Iterator[Figure]:
    what, groups = _favoured(metrics, part)
    cited = {end.who.key for own in part.criteria if own.cited for end in (own.cited.higher, own.cited.lower)}
    shown = largest(groups, most, lambda group: (group.who.key in cited, group.rate.n))
    shown.sort(key=lambda group: -group.rate.value)
    shares, ratios = percents_apart(*(group.rate.value for group in shown)), _ratios(groups)
    rows = [
        [group.who.label, rough_amount(group.rate.n), share, ratios[group.who.label]]
        for group, share in zip(shown, shares, strict=True)
    ]
    if rows:
        table = Table([part.by, "rows", what.removeprefix("Share with "), "ratio"], rows)
        yield Figure("", "", table, note=more(len(groups) - len(rows), "smaller group"))


def _selection(metrics: Metrics, part: Part) -> Iterator[Figure]:
    what, groups = _favoured(metrics, part)
    if not groups:
        return
    rows, ratios = (
        [ChartRow(own.who.label, own.rate.n, [rate_of(own.rate)]) for own in groups],
        _ratios(groups),
    )
    figure = figures.dots_figure(f"{what}, by {part.by}", "", part.by, ["Share"], rows, metrics.basis.alpha)
    cells = [[*row, ratios[str(row[0])]] for row in figure.table.rows]
    charts = [replace(chart, narrow=True) for chart in figure.charts if isinstance(chart, DotChart)]
    if not metrics.protected[1:]:  # The first screen has this chart or its like.
        span = "" if metrics.basis.exact else f", and its {figures.interval_words(metrics.basis.alpha)}"
        figure, charts = replace(figure, caption=f"Under each share are its rows{span}."), []
    yield replace(figure, table=Table([*figure.table.columns, "Ratio to the highest"], cells), charts=charts)


def _errors(result: AuditFindings, metrics: Metrics, part: Part) -> Iterator[Figure]:
    required = (rate for name in result.by_name for rate in RATES_OF.get(name, ()) if rate in WHAT)
    errors = RATES_OF["separation"] if metrics.outcome and metrics.positive and not part.protected[1:] else ()
    names = [*dict.fromkeys(required)] or errors
    if names:
        rows = [
            ChartRow(group.who.label, group.n, [rate_of(group.rates[name]) for name in names])
            for group in part.groups
        ]
        caption = f"“Selected” means {metrics.positive}. “The outcome” means {metrics.outcome}."
        title, panels = f"Results against what then happened, by {part.by}", [WHAT[name] for name in names]
        yield figures.dots_figure(title, caption, part.by, panels, rows, metrics.basis.alpha)
