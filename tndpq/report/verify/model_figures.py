"""The sections of `verify` that picture a model: its bounds, its worst pairs, and what each group gets."""

from collections.abc import Iterator, Sequence

from tndpq.auditing.estimates import Estimate
from tndpq.auditing.results import AskedModel, Finding, Individuals, LabelRate, TwinPair, Verification
from tndpq.numerals import amount, at_most, percent, significant
from tndpq.report.charts import DotChart
from tndpq.report.document import Block, Figure, Section, Table, more
from tndpq.report.figures import CHARTED
from tndpq.report.verify.twins import SHARED_PROXIES
from tndpq.text import crossed, group_words


def model_sections(result: Verification, model: AskedModel) -> Iterator[Section]:
    findings = {crossed(finding.protected): finding for finding in result.findings[:CHARTED]}
    blocks: list[Block] = ["Twins are two inputs that differ only in the named variables."]
    if changes := {by: finding.individuals for by, finding in findings.items() if finding.individuals}:
        blocks.append(_changes(changes, more(len(result.findings) - len(changes), "more finding")))
    bounded = {by: finding for by, finding in findings.items() if finding.everywhere}
    if bounded and model.answers != "labels":
        pairs = sorted(((by, f.worst) for by, f in bounded.items() if f.worst), key=lambda pair: -pair[1].gap)
        blocks += [
            _bounds(bounded, result, model),
            *(_pair(*pair, result.target, model) for pair in pairs[:3]),
        ]
    yield Section("Individuals and their twins", blocks if blocks[1:] else [])
    singles = {
        by: finding.groups for by, finding in bounded.items() if finding.groups and not finding.protected[1:]
    }
    if singles and (not result.groups or result.groups.in_units):  # Else whole groups have their own.
        rates = [_rates(by, groups, result.target) for by, groups in singles.items()]
        yield Section("What each group gets", [SHARED_PROXIES, *rates])


def _changes(changes: dict[str, Individuals], note: str) -> Figure:
    flips = any(shares.flipped is not None for shares in changes.values())
    columns = ["Output changes", "Label flips"] if flips else ["Output changes"]
    rows = {by: [shares.changed, shares.flipped][: len(columns)] for by, shares in changes.items()}
    table = Table(["Changed", *columns], [[by, *map(percent, shares)] for by, shares in rows.items()])
    chart = DotChart("rates", [(by, [*map(Estimate, shares)]) for by, shares in rows.items()], columns)
    return Figure("The share of individuals whose answer differs from a twin's", "", table, [chart], note)


def _bounds(bounded: dict[str, Finding], result: Verification, model: AskedModel) -> Figure:
    cells, rows = [], []
    for by, finding in bounded.items():
        assert finding.everywhere
        low, high = finding.everywhere.low, finding.everywhere.high
        seen = finding.individuals.largest if finding.individuals else None
        on_rows, proved = (
            "–" if seen is None else significant(seen, 4),
            "–" if high is None else at_most(high, 4),
        )
        cells.append([by, on_rows, significant(low, 4), proved])
        rows.append((by, [Estimate(low, None if high is None else (low, high))]))
    chart = DotChart("rates", rows, ["On all inputs tried" if model.opaque else "Over all inputs"])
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
    sides = pair.higher, pair.lower
    rows = [[name, *(side.group[name] for side in sides)] for name in pair.higher.group]
    rows += [[name, value, value] for name, value in pair.stratum.items()]
    if model.answers == "probabilities":
        rows.append([f"P({target} is {pair.value})", *(significant(side.rate, 4) for side in sides)])
    rows.append([target, *(side.answer for side in sides)])
    caption = f"One of the two is row {amount(pair.row)}." if pair.row else "Neither need be in any table."
    return Figure(
        f"The worst pair found for {by}", caption, Table(["Input", "One twin", "The other"], rows, 3)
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
