"""The rates behind the worst verdict of `metrics`, for a report's first screen."""

from collections.abc import Sequence

from tndpq.auditing.estimates import RateEstimate
from tndpq.auditing.key_rates import KeyRate, KeyRates, key_rates
from tndpq.auditing.slices.results import SliceRate
from tndpq.kernel.trusted import Weight
from tndpq.observational.measures.rates import Group, Named, Rate, RateName
from tndpq.observational.measures.selection import Impact
from tndpq.observational.results import Metrics, SlicedCriteria
from tndpq.observational.verdicts.results import Decided, worst_of

_WHAT = {
    "fpr": "Share wrongly selected, of people without the outcome",
    "fnr": "Share missed, of people with the outcome",
    "ppv": "Share with the outcome, of those selected",
    "npv": "Share without the outcome, of those not selected",
}


def rate_of(rate: Rate | None, by_probability: bool = False) -> RateEstimate:
    if rate is None:
        return RateEstimate(None)
    interval = rate.ends if rate.sampled else None
    return RateEstimate(float(rate.value), interval, None if by_probability else rate.k, rate.n)


def _glanced(who: Named, rate: Rate | None) -> KeyRate:
    by_probability = rate is not None and rate.tally.squares is not None
    return KeyRate(who.label, rate_of(rate, by_probability), not who.missing)


def _in_slice(group: SliceRate) -> KeyRate:
    interval = (group.low, group.high) if group.low < group.high else None
    return KeyRate(group.label, RateEstimate(group.rate, interval, group.k, group.n), not group.missing)


def rates_in_slice(by: str, part: SlicedCriteria, given: Sequence[str]) -> KeyRates:
    """Return the two cells that its worst verdict cites, unless the slice's own rates show the same."""
    where, cited = {by: part.label}, worst_of(part.criteria).cited
    if cited and (given or cited.rate != "selection"):
        what = _WHAT.get(cited.rate or "", f"Share with {cited.event}" if cited.event else "Share selected")
        ends = [_glanced(end.who, end.rate) for end in (cited.higher, cited.lower)]
        return key_rates(what, where | cited.stratum, ends, [end.label for end in ends])
    groups = [_in_slice(group) for group in part.speaking.groups]
    labels = [end.who.label for end in (cited.higher, cited.lower)] if cited else []
    return key_rates(f"How often {part.speaking.of}", where, groups, labels)


def rates_behind(result: Metrics, criterion: Decided) -> KeyRates:
    part, cited = result.parts[criterion.protected], criterion.cited
    ends = [cited.higher, cited.lower] if cited else []
    labels, stratum = [end.who.label for end in ends], cited.stratum if cited else {}
    within = next((inner for inner in part.strata if inner.stratum == stratum), None)
    name: RateName = cited.rate if cited and cited.rate else "selection"

    def of_groups(groups: list[Group]) -> KeyRates:
        what = _WHAT.get(name, f"Share with {result.positive}")
        return key_rates(what, stratum, [_glanced(group.who, group.rates[name]) for group in groups], labels)

    def of_impact(what: str, impact: Impact) -> KeyRates:
        return key_rates(
            what, stratum, [_glanced(group.who, group.rate) for group in impact.categories], labels
        )

    impact = within.impact if within else part.impact
    wanted = criterion.of == "target" and name == "selection" and not any(end.who.missing for end in ends)
    if impact and wanted:
        return of_impact(f"Share with {result.favourable}", impact)
    if cited and not cited.rate and not criterion.name.endswith("score_independence"):
        pair = [_glanced(end.who, end.rate) for end in ends]
        return key_rates(f"Share with {cited.event}", stratum, pair, labels)
    if (score := result.score) and (criterion.of == "score" or not result.positive):
        groups = [
            KeyRate(who.label, _share(half.total, half.n), not who.missing) for who, half in part.halves
        ]
        return key_rates(f"Share with {score.name} {score.side} its median", {}, groups)
    if result.positive:
        return of_groups(within.groups if within else part.groups)
    whole = part.distances[0]
    spreads = [group for group in whole.groups if group.shares]

    def spread_at(place: int) -> float:
        shares = [group.shares[place] for group in spreads if group.shares]
        return max(shares) - min(shares)

    at = max(range(len(result.values)), key=spread_at)
    groups = [KeyRate(g.who.label, _share(g.counts[at], sum(g.counts)), not g.who.missing) for g in spreads]
    return key_rates(f"Share with {result.target}: {result.values[at]}", {}, groups)


def _share(hits: Weight, rows: Weight) -> RateEstimate:
    return RateEstimate(float(hits / rows) if rows else None, None, float(hits), float(rows))
