"""The figures beside a verdict on groups that are known only by probability."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.labels import labelled
from tndpq.auditing.membership.results import GroupRanges, MembershipRanges, Span
from tndpq.kernel.judgments import ByRatio
from tndpq.kernel.step import Theorem
from tndpq.kernel.table.membership import Method, Range, Rate, widest
from tndpq.kernel.table.rules.membership import Ranged, rates_of
from tndpq.text import group_label

_Limits = Mapping[Rate, Range]
_Compare = Callable[[Any, Any], float | None]
_METHODS: tuple[Method, ...] = ("covariance", "frechet")


def membership_ranges(
    auditor: Auditor, question: Ranged, order: tuple[str, ...], theorem: Theorem | None
) -> MembershipRanges | None:
    """Return those of the two groups that show `unfair`, or else whose weighted rates lie furthest apart."""
    rates, level = rates_of(question, auditor.theory, auditor.data), auditor.theory.level
    limits = {method: (rates.ranges(method, None), rates.ranges(method, level)) for method in _METHODS}
    estimates = {rate: own for rate in rates.profiles if (own := rates.estimates(rate))}
    points = {rate: (Fraction(own.weighted), Fraction(own.weighted)) for rate, own in estimates.items()}
    factor = question.ratio if isinstance(question, ByRatio) else Fraction(1)
    pair = (
        widest(limits["covariance" if theorem.assumed else "frechet"][1], factor, True) if theorem else None
    )
    if pair is None or pair.size <= question.tolerance:
        pair = widest(points, factor, True) or widest(limits["frechet"][1], factor, False)
    if pair is None:
        return None
    _, higher, lower = pair

    def label(rate: Rate) -> str:
        return group_label(order, [rate.group[question.protected.index(name)] for name in order])

    def of_group(rate: Rate) -> GroupRanges:
        own, spans = estimates.get(rate), (limits[method] for method in _METHODS)
        narrower, frechet = (Span(*map(float, (*plain[rate], *wide[rate]))) for plain, wide in spans)
        rows = sum(profile.powers[1] for profile in rates.profiles[rate])
        group = labelled(question.protected, rate.group, order)
        return GroupRanges(
            own and own.weighted, own and own.linear, narrower, frechet, group, label(rate), rows
        )

    by_ratio = isinstance(question, ByRatio)
    compare: _Compare = _ratio if by_ratio else _gap
    one, other = of_group(lower), of_group(higher)

    def ends(ranges: _Limits) -> tuple[float, float | None]:
        (low, high), (other_low, other_high) = ranges[lower], ranges[higher]
        least, most = compare(low, other_high), compare(high, other_low)
        return (least or 0.0, most) if by_ratio else (most or 0.0, least)

    narrower, frechet = (Span(*ends(limits[method][0]), *ends(limits[method][1])) for method in _METHODS)
    held = {name: str(values.single) for name, values in question.among.single}
    return MembershipRanges(
        weighted=compare(one.weighted, other.weighted),
        linear=compare(one.linear, other.linear),
        narrower=narrower,
        frechet=frechet,
        measure="ratio" if by_ratio else "gap",
        what=f"{auditor.theory.about(question)} {lower.value}",
        stratum=labelled(question.given, lower.stratum) | held,
        lower=one.label,
        higher=other.label,
        groups=[of_group(rate) for rate in rates.profiles if rate[:2] == lower[:2]],
    )


def _ratio(lower: Any, higher: Any) -> float | None:
    return None if lower is None or higher is None or higher <= 0 else float(lower / higher)


def _gap(lower: Any, higher: Any) -> float | None:
    return None if lower is None or higher is None else float(higher - lower)
