"""The few rates that stand on a report's first screen. They describe a verdict, and decide nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tndpq.auditing.estimates import RateEstimate, largest

SHOWN = 6


@dataclass(frozen=True)
class KeyRate:
    label: str
    rate: RateEstimate
    known: bool = True


@dataclass(frozen=True)
class KeyRates:
    """`what` the `groups` have a rate of, in a `stratum` or in all rows. `ratio` is of the two `ends`."""

    what: str
    stratum: Mapping[str, str]
    groups: list[KeyRate]
    all_groups: int
    ends: tuple[KeyRate, KeyRate] | None
    """The higher and the lower."""
    ratio: float | None
    largest_of: int = 0
    """The number of strata, if this one is shown only for being the largest."""


def key_rates(
    what: str, stratum: Mapping[str, str], groups: Sequence[KeyRate], cited: Sequence[str] = ()
) -> KeyRates:
    """Return the rates to show. The ends are the `cited` groups, or the furthest apart of the largest."""
    rated = [group for group in groups if group.rate.value is not None]
    shown = largest(rated, SHOWN, lambda group: (group.label in cited, group.rate.n))
    shown.sort(key=lambda group: -(group.rate.value or 0))
    pair = [group for group in shown if group.label in cited]
    pair = pair if len(pair) > 1 else [group for group in shown if group.known]
    if len(pair) < 2:
        return KeyRates(what, stratum, shown, len(rated), None, None)
    high, low = pair[0].rate.value, pair[-1].rate.value or 0
    return KeyRates(what, stratum, shown, len(rated), (pair[0], pair[-1]), low / high if high else None)
