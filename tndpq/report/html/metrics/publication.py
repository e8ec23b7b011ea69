"""One printable page with the figures that New York City's Local Law 144 asks to be published."""

from collections.abc import Iterator, Sequence

from tndpq.auditing.estimates import TABULATED, largest
from tndpq.numerals import UNDEFINED, amount, fixed, percent, rough_amount, significant
from tndpq.observational.measures.selection import Category, Impact, ImpactRatio
from tndpq.observational.results import Metrics, OfSubset
from tndpq.report.criteria import impact_text
from tndpq.report.html.content import Figure, PageTable, Section
from tndpq.text import crossed, listing

_LAW = (
    "Laid out after New York City's Local Law 144. It also asks for the dates of the audit and of the tool's"
    " first use, and for an account of the data. This page does not say whether that law is met."
)


def sheets(result: Metrics) -> Iterator[Section]:
    if result.impact:
        what = f"The selection rate is the share with {result.favourable}."
        yield _sheet(result, result.impact, what, "selection", "Selected")
    # Beside a flag that people do not want, a high score is not the better one.
    if (score := result.score) and score.impact and result.favourable == result.positive:
        median = significant(score.median, 6)
        what = f"The scoring rate is the share with {score.name} {score.side} its median of {median}"
        what += "." if score.favourable else ", as if higher were better."
        yield _sheet(result, score.impact, what, "scoring", f"{score.side.capitalize()} the median")


def _sheet(result: Metrics, audits: Sequence[OfSubset[Impact]], what: str, rate: str, hits: str) -> Section:
    shown = [each for each in audits if len(each.protected) <= 2]
    said = [
        f"{what} An impact ratio is a category's rate over the highest, and ▼ marks one below 0.8. The"
        " shortfall is how many more people the category would need to match the highest rate.",
        " ".join(_exclusions(result, shown)),
        _LAW,
    ]
    figures = [
        _table(crossed(each.protected), each.found, f"{rate.capitalize()} rate", hits) for each in shown
    ]
    return Section(f"Summary of {rate} rates, to publish", said, figures, sheet=True)


def _exclusions(result: Metrics, audits: Sequence[OfSubset[Impact]]) -> Iterator[str]:
    if result.basis.where:
        yield f"Rows were chosen by: {'; '.join(each.removeprefix('where ') for each in result.basis.where)}."
    if unscored := result.score and result.score.without_score:
        yield f"Rows without a score, and so in no scoring rate: {amount(unscored)}."
    if result.given or result.by:
        yield f"These are whole groups, ignoring {listing([*result.given, *filter(None, [result.by])])}."
    if any(each.small for audit in audits for each in audit.found.categories):
        yield (
            "A category under 2% of the rows may be excluded, so ratios are given both ways. Shortfalls are"
            " against the highest of the categories that remain."
        )
    else:
        yield "No category is excluded."


def _table(by: str, audit: Impact, rate: str, hits: str) -> Figure:
    small = any(each.small for each in audit.categories)

    def row(each: Category) -> list[str]:
        counts = [amount(each.rate.n), rough_amount(each.rate.k), percent(each.rate.value)]
        without = "excluded" if each.small else _ratio(each.impact_without_small)
        shortfall = "–" if each.shortfall is None else fixed(each.shortfall, 1)
        return [each.who.label, *counts, _ratio(each.impact), *([without] if small else []), shortfall]

    kept = largest(audit.categories, TABULATED, lambda each: each.share)
    ratios = ["Impact ratio", "Ratio after exclusions"] if small else ["Impact ratio"]
    columns = [by, "Assessed", hits, rate, *ratios, "Shortfall"]
    said = f"Of unknown category, and so in no ratio: {amount(audit.unknown)} of {amount(audit.rows)}."
    cut = f"These are the {len(kept)} largest of {len(audit.categories):,} categories."
    table = PageTable(columns, list(map(row, kept)))
    return Figure(f"By {by}", said, table, note=cut if len(kept) < len(audit.categories) else "")


def _ratio(found: ImpactRatio | None) -> str:
    if found is None:
        return UNDEFINED
    return f"▼ {impact_text(found)}" if found.below_four_fifths else impact_text(found)
