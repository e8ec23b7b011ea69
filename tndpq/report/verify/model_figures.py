"""The sections of `verify` that picture a model: its bounds, its worst pairs, and what each group gets."""

from collections.abc import Callable, Iterator, Sequence

from tndpq.auditing.estimates import Estimate
from tndpq.auditing.results import (
    AskedModel,
    Everywhere,
    Finding,
    Individuals,
    LabelRate,
    Region,
    TwinPair,
    Verification,
)
from tndpq.numerals import amount, at_most, percent, significant
from tndpq.report.charts import DotChart
from tndpq.report.document import Figure, Section, Table
from tndpq.report.figures import CHARTED
from tndpq.report.verify.twins import SHARED_PROXIES
from tndpq.text import crossed, group_words

_FINDINGS = 3


def model_sections(result: Verification, model: AskedModel) -> Iterator[Section]:
    findings = {crossed(finding.protected): finding for finding in result.findings[:CHARTED]}
    bounded = [(by, finding, finding.everywhere) for by, finding in findings.items() if finding.everywhere]
    if bounded and model.answers != "labels":
        widest = sorted(bounded, key=lambda entry: -entry[2].low)
        pairs = [_pair(by, finding.worst, result.target, model) for by, finding, _ in widest if finding.worst]
        intro = "Twins are two inputs that differ only in the named variables. Neither need be in any table."
        yield Section("The worst case", [intro, _bounds(bounded, result, model), *pairs[:_FINDINGS]])
    if rules := [_rules(by, finding.where) for by, finding, _ in bounded if finding.where]:
        intro = "These rules say roughly who gets less than a twin. They describe, and prove nothing."
        yield Section("Where", [intro, *rules[:_FINDINGS]])
    singles = {
        by: finding.groups for by, finding, _ in bounded if finding.groups and not finding.protected[1:]
    }
    if singles and (
        not result.groups or result.groups.in_units
    ):  # Else whole groups have their own pictures.
        rates = [_rates(by, groups, result.target) for by, groups in singles.items()]
        yield Section("What each group gets", [SHARED_PROXIES, *rates])
    if changes := {by: finding.individuals for by, finding in findings.items() if finding.individuals}:
        yield Section("Individuals and their twins", [_changes(changes, len(result.findings))])


def _or_dash(words: Callable[..., str], number: float | None, *digits: int) -> str:
    return "–" if number is None else words(number, *digits)


def _bounds(
    bounded: Sequence[tuple[str, Finding, Everywhere]], result: Verification, model: AskedModel
) -> Figure:
    cells, rows = [], []
    for by, finding, bounds in bounded:
        low, high, seen = (
            bounds.low,
            bounds.high,
            finding.individuals.largest if finding.individuals else None,
        )
        cells.append([by, _or_dash(significant, seen, 4), significant(low, 4), _or_dash(at_most, high, 4)])
        on_rows = [] if seen is None else [Estimate(seen)]
        rows.append((by, [*on_rows, Estimate(low, None if high is None else (low, high))]))
    anywhere = "On all inputs tried" if model.opaque else "Over all inputs"
    chart = DotChart("rates", rows, ["On the rows", anywhere] if len(rows[0][1]) > 1 else [anywhere])
    probabilities = model.answers == "probabilities"
    caption = "In probability. " if probabilities else f"In the units of {result.target}. "
    caption += (
        "The model is opaque, so no bound is proved."
        if model.opaque
        else "The widest gap lies between that of the worst pair found and the proved bound."
    )
    caption += f" The tolerance is {significant(result.tolerance, 6)}." if result.tolerance else ""
    table = Table(["Changed", "On the rows", "Worst pair found", "Proved bound"], cells)
    return Figure("The widest gap between twins", caption, table, [chart] if probabilities else [])


def _pair(by: str, pair: TwinPair, target: str, model: AskedModel) -> Figure:
    sides, charts = (pair.higher, pair.lower), []
    rows = [[name, *(side.group[name] for side in sides)] for name in pair.higher.group]
    rows += [[name, value, value] for name, value in pair.stratum.items()]
    if model.answers == "probabilities":
        event = f"P({target} is {pair.value})"
        rows.append([event, *(significant(side.rate, 4) for side in sides)])
        charts = [
            DotChart("rates", [(group_words(side.group), [Estimate(side.rate)]) for side in sides], [event])
        ]
    rows.append([target, *(side.answer for side in sides)])
    caption = f"One of the two is row {amount(pair.row)}." if pair.row else "The two are alike in all else."
    table = Table(["Input", "One twin", "The other"], rows, labels=3)
    return Figure(f"The worst pair found for {by}", caption, table, charts)


def _rules(by: str, regions: Sequence[Region]) -> Figure:
    rows = [
        [
            where.rule,
            _or_dash(percent, where.share),
            _or_dash(significant, where.gap),
            _or_dash(percent, where.flipped),
        ]
        for where in regions
    ]
    on_rows = all(region.on_rows for region in regions)
    caption = "" if on_rows else "No row shows a gap, so these rules come from other inputs."
    return Figure(
        f"Where {by} matters", caption, Table(["Rule", "Share of rows", "Mean gap", "Label flips"], rows)
    )


def _rates(by: str, every: Sequence[LabelRate], target: str) -> Figure:
    groups = sorted(every, key=lambda group: -group.n)[:CHARTED]
    means = groups[0].value is None
    title = f"The mean of {target}, by {by}" if means else f"How often {target} is {groups[0].value}, by {by}"
    cells = [
        [
            group_words(group.group),
            amount(group.n),
            significant(group.rate, 4) if means else percent(group.rate),
        ]
        for group in groups
    ]
    chart = DotChart(
        "rates", [(group_words(group.group), [Estimate(group.rate)]) for group in groups], ["Rate"]
    )
    cut = f"These are the {len(groups)} largest groups." if len(groups) < len(every) else ""
    table = Table(["Group", "Rows", "Mean" if means else "Rate"], cells)
    return Figure(
        title, "The model's answers for the rows as they are.", table, [] if means else [chart], cut
    )


def _changes(changes: dict[str, Individuals], findings: int) -> Figure:
    flips = any(shares.flipped is not None for shares in changes.values())
    columns = ["Output changes", "Label flips"] if flips else ["Output changes"]
    rows = [
        (by, [Estimate(shares.changed), Estimate(shares.flipped)][: len(columns)])
        for by, shares in changes.items()
    ]
    title = "The share of individuals whose answer differs from a twin's"
    caption = "A twin is a copy of a row with only the named variables changed."
    table = Table(
        ["Changed", *columns], [[by, *(percent(share.value) for share in shares)] for by, shares in rows]
    )
    cut = f"These are the first {len(rows)} findings." if len(rows) < findings else ""
    return Figure(title, caption, table, [DotChart("rates", rows, columns)], cut)
