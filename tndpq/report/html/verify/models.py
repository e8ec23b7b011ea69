"""The report of `verify` on a model: the bounds over all inputs, the worst pair, and each group's rate."""

from collections.abc import Iterator

from tndpq.auditing.estimates import Estimate
from tndpq.auditing.results import AskedModel, Finding, TwinPair, Verification
from tndpq.numerals import amount, at_most, percent, significant
from tndpq.report.html import figures
from tndpq.report.html.charts.dots import rate_chart
from tndpq.report.html.content import Figure, PageTable, Section
from tndpq.text import crossed, group_words

_PAIRS = 3


def sections(result: Verification, model: AskedModel) -> Iterator[Section]:
    found = [each for each in result.findings[: figures.CHARTED] if each.everywhere]
    if model.answers != "labels":
        paired = sorted(found, key=lambda each: -each.everywhere.low if each.everywhere else 0)
        pairs = [_pair(each, each.worst, result, model) for each in paired if each.worst][:_PAIRS]
        said = "Twins are two inputs that differ only in the named variables. Neither need be in any table."
        yield Section("The worst case", [said], [_bounds(found, result, model), *pairs])
    if rules := [_rules(each) for each in found if each.where][:_PAIRS]:
        said = "These rules say roughly who gets less than a twin. They describe, and prove nothing."
        yield Section("Where", [said], rules)
    singles = (
        []
        if result.groups and not result.groups.in_units
        else [each for each in found if each.groups and len(each.protected) == 1]
    )
    if rates := [_rates(each, result.target) for each in singles]:
        said = "Twins share their proxies, so whole groups may fare differently where no individual does."
        yield Section("What each group gets", [said], rates)


def _bounds(found: list[Finding], result: Verification, model: AskedModel) -> Figure:
    title, chances = "The widest gap between twins", model.answers == "probabilities"
    cells, rows = [], []
    for each in found:
        assert each.everywhere
        low, high = each.everywhere.low, each.everywhere.high
        seen = each.individuals.largest if each.individuals else None
        shown = [significant(number, 4) if isinstance(number, float) else "–" for number in (seen, low)]
        cells.append([crossed(each.protected), *shown, "–" if high is None else at_most(high, 4)])
        on_rows = [Estimate(seen)] if isinstance(seen, float) else []
        rows.append(
            (crossed(each.protected), [*on_rows, Estimate(low, None if high is None else (low, high))])
        )
    anywhere = "On all inputs tried" if model.opaque else "Over all inputs"
    panels = ["On the rows", anywhere] if len(rows[0][1]) > 1 else [anywhere]
    caption = "In probability. " if chances else f"In the units of {result.target}. "
    caption += (
        "The model is opaque, so no bound is proved."
        if model.opaque
        else "The widest gap lies between that of the worst pair found and the proved bound."
    )
    caption += f" The tolerance is {significant(result.tolerance, 6)}." if result.tolerance else ""
    table = PageTable(["Changed", "On the rows", "Worst pair found", "Proved bound"], cells)
    return Figure(title, caption, table, rate_chart(panels, rows, title) if chances else None)


def _pair(found: Finding, pair: TwinPair, result: Verification, model: AskedModel) -> Figure:
    title, sides = f"The worst pair found for {crossed(found.protected)}", (pair.higher, pair.lower)
    rows = [[name, *(side.group[name] for side in sides)] for name in pair.higher.group]
    rows += [[name, value, value] for name, value in pair.stratum.items()]
    picture, chance = None, f"P({result.target} is {pair.value})"
    if model.answers == "probabilities":
        rows.append([chance, *(significant(side.rate, 4) for side in sides)])
        picture = rate_chart(
            [chance], [(group_words(side.group), [Estimate(side.rate)]) for side in sides], title
        )
    rows.append([result.target, *(side.answer for side in sides)])
    caption = f"One of the two is row {amount(pair.row)}." if pair.row else "The two are alike in all else."
    return Figure(title, caption, PageTable(["Input", "One twin", "The other"], rows, labels=3), picture)


def _rules(found: Finding) -> Figure:
    rows = [
        [
            each.rule,
            "–" if each.share is None else percent(each.share),
            "–" if each.gap is None else significant(each.gap),
            "–" if each.flipped is None else percent(each.flipped),
        ]
        for each in found.where or ()
    ]
    on_rows = all(each.on_rows for each in found.where or ())
    caption = "" if on_rows else "No row shows a gap, so these rules come from other inputs."
    table = PageTable(["Rule", "Share of rows", "Mean gap", "Label flips"], rows)
    return Figure(f"Where {crossed(found.protected)} matters", caption, table)


def _rates(found: Finding, target: str) -> Figure:
    every = found.groups or ()
    groups = sorted(every, key=lambda each: -each.n)[: figures.CHARTED]
    value, by = groups[0].value, crossed(found.protected)
    title = f"The mean of {target}, by {by}" if value is None else f"How often {target} is {value}, by {by}"
    cells = [
        [
            group_words(each.group),
            amount(each.n),
            significant(each.rate, 4) if value is None else percent(each.rate),
        ]
        for each in groups
    ]
    rows = [(group_words(each.group), [Estimate(each.rate)]) for each in groups]
    cut = f"These are the {len(groups)} largest groups." if len(groups) < len(every) else ""
    table = PageTable(["Group", "Rows", "Mean" if value is None else "Rate"], cells)
    picture = None if value is None else rate_chart(["Rate"], rows, title)
    return Figure(title, "The model's answers for the rows as they are.", table, picture, cut)
