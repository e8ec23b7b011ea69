"""The rates behind the worst verdict of `metrics`, for a report's first screen."""

from collections.abc import Sequence
from fractions import Fraction

from tndpq.auditing.key_rates import KeyRates, key_rates
from tndpq.auditing.rates import GroupRate, Rate
from tndpq.kernel.trusted import Tally
from tndpq.observational.measures.comparisons import RateGap
from tndpq.observational.measures.rates import rated
from tndpq.observational.results import Metrics, SlicedCriteria
from tndpq.observational.verdicts.results import CriterionResult, worst_of

_OF_ALL_SCORES = ("score_independence", "banded_score_independence")
WHAT = {
    "fpr": "Share wrongly selected, of people without the outcome",
    "fnr": "Share missed, of people with the outcome",
    "ppv": "Share with the outcome, of those selected",
    "npv": "Share without the outcome, of those not selected",
}


def rates_in_slice(by: str, part: SlicedCriteria, given: Sequence[str]) -> KeyRates:
    """Return the two cells that its worst verdict cites, unless the slice's own rates show the same."""
    where, cited = {by: part.label}, worst_of(part.criteria).cited
    ends = [cited.higher, cited.lower] if cited else []
    if cited and (given or cited.rate != "selection"):
        return key_rates(_what(cited), where | cited.stratum, ends, ends)
    return key_rates(f"How often {part.speaking.of}", where, part.speaking.groups, ends)


def rates_behind(result: Metrics, criterion: CriterionResult) -> KeyRates:
    """Return every group's rate where the verdict cites two, or else the rates that it is about."""
    if criterion.protected not in result.parts:  # Its groups are known only by probability.
        return key_rates("", {}, [])
    part, cited = result.parts[criterion.protected], criterion.cited
    ends, stratum = ([cited.higher, cited.lower], cited.stratum) if cited else ([], {})
    rows = next((inner for inner in part.strata if inner.stratum == stratum), part)
    name = cited.rate if cited and cited.rate else "selection"
    wanted = criterion.of == "target" and name == "selection" and not any(end.who.missing for end in ends)
    if rows.impact and wanted:
        groups = [GroupRate(group.who, group.rate) for group in rows.impact.categories]
        return key_rates(f"Share with {result.favourable}", stratum, groups, ends)
    if cited and not cited.rate and criterion.name not in _OF_ALL_SCORES:
        return key_rates(_what(cited), stratum, ends, ends)
    if (score := result.score) and (criterion.of == "score" or not result.positive):
        return key_rates(f"Share with {score.name} {score.side} its median", {}, part.halves)
    if result.positive:
        return key_rates(
            WHAT.get(name, f"Share with {result.positive}"), stratum, rated(rows.groups, name), ends
        )
    distributions = [group for group in part.distances[0].groups if group.counts]
    by_value = {
        value: [
            GroupRate(group.who, Rate.of(Tally(sum(group.counts), group.counts[at])))
            for group in distributions
        ]
        for at, value in enumerate(result.values)
    }
    value = max(by_value, key=lambda value: _range(by_value[value]))
    return key_rates(f"Share with {result.target}: {value}", {}, by_value[value])


def _what(cited: RateGap) -> str:
    return WHAT.get(cited.rate or "", f"Share with {cited.event}" if cited.event else "Share selected")


def _range(groups: Sequence[GroupRate]) -> Fraction:
    return max(group.rate.value for group in groups) - min(group.rate.value for group in groups)
