"""The columns of `MetricsResult.to_frame`: a row for each group, of all rows and then of each slice."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tndpq.kernel.values import Key
from tndpq.observational.measures.rates import RATES, Group
from tndpq.observational.measures.selection import Category, Impact
from tndpq.observational.results import Metrics, OfSubset

_COUNTS = ("n", "tp", "fp", "fn", "tn")
_Row = dict[str, Any]


def group_columns(result: Metrics) -> dict[str, list[Any]]:
    rows, ranged = list(_whole(result)), list(_ranged(result))
    for part in result.slices or ():
        impact = _categories(part.impact)
        ratios = [group.ratio for rates in part.rates for group in rates.groups]
        for group, ratio in zip(part.groups, ratios, strict=True):
            own = _impact(impact.get((group.protected, group.who.key)))
            rows.append(_rates(group) | own | {"slice": part.slice, "slice_ratio": ratio})
    names = ["slice", *rows[0], "slice_ratio"] if result.slices else [*rows[0]] if rows else []
    if ranged:
        rows += ranged
        names = list({name: None for row in rows for name in row})
    columns = {name: [row.get(name) for row in rows] for name in names}
    for name in _COUNTS:
        if any(isinstance(count, float) for count in columns.get(name, ())):  # A column has one type.
            columns[name] = list(map(_number, columns[name]))
    return columns


def _whole(result: Metrics) -> Iterator[_Row]:
    impact, scoring = _categories(result.impact), _categories(result.score.impact if result.score else [])
    for part in result.parts.values():
        compared = (
            {other.who.key: other.rates for other in part.comparisons.groups} if part.comparisons else {}
        )
        for group in part.groups:
            row, place = _rates(group), (group.protected, group.who.key)
            baseline = part.comparisons and part.comparisons.baseline == group.who
            for name in RATES:
                comparison = compared.get(group.who.key, {}).get(name)
                row[f"{name}_ratio"] = (
                    1.0 if baseline and row[name] else _number(comparison and comparison.ratio)
                )
            row |= _impact(impact.get(place))
            if result.score:
                scored = scoring.get(place)
                row["scoring_rate"] = _number(scored and scored.rate.value)
                row |= {f"scoring_{name}": value for name, value in _impact(scored).items()}
            yield row


def _ranged(result: Metrics) -> Iterator[_Row]:
    """Yield the groups that are known only by probability, with the rate that each criterion compared."""
    for criterion, ranges in ((own, own.membership) for own in result.criteria if own.membership):
        for group in ranges.groups:
            row: _Row = {"protected": ", ".join(criterion.protected), "group": group.label, "n": group.rows}
            row |= {"criterion": criterion.name, "rate_of": ranges.what}
            row |= {"weighted": group.weighted, "linear": group.linear}
            for name, span in (("narrower", group.narrower), ("frechet", group.frechet)):
                row |= {f"{name}_low": span.least, f"{name}_high": span.most}
            yield row


def _categories(audits: Iterable[OfSubset[Impact]]) -> dict[tuple[Sequence[str], Key], Category]:
    return {
        (audit.protected, category.who.key): category
        for audit in audits
        for category in audit.value.categories
    }


def _rates(group: Group) -> _Row:
    row: _Row = {"protected": ", ".join(group.protected), "group": group.who.label}
    row |= {name: getattr(group, name) for name in _COUNTS}
    for name in RATES:
        rate = group.rates[name]
        for column, key in ((name, "value"), (f"{name}_low", "low"), (f"{name}_high", "high")):
            row[column] = _number(getattr(rate, key, None))
    return row


def _impact(category: Category | None) -> _Row:
    ratio = category.impact.ratio if category and category.impact else None
    return {"impact_ratio": _number(ratio), "shortfall": category.shortfall if category else None}


def _number(value: Any) -> float | None:
    return None if value is None else float(value)
