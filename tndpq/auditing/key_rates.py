"""The few rates that stand on a report's first screen. They describe a verdict, and decide nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tndpq.auditing.estimates import largest
from tndpq.auditing.rates import GroupRate

SHOWN = 6


@dataclass(frozen=True)
class KeyRates:
    """`what` the `groups` have a rate of, in a `stratum` or in all rows. `ratio` is of the two `ends`."""

    what: str
    stratum: Mapping[str, str]
    groups: list[GroupRate]
    all_groups: int
    ends: tuple[GroupRate, GroupRate] | None
    """The higher and the lower."""
    ratio: float | None
    largest_of: int = 0
    """The number of strata, if this one is shown only for being the largest."""


def key_rates(
    what: str, stratum: Mapping[str, str], groups: Sequence[GroupRate], cited: Sequence[GroupRate] = ()
) -> KeyRates:
    """Return the rates to show. The ends are the `cited` groups, or the furthest apart of the largest."""
    named = [end.who.key for end in cited]
    shown = largest(groups, SHOWN, lambda group: (group.who.key in named, group.rate.n))
    shown.sort(key=lambda group: -group.rate.value)
    pair = [group for group in shown if group.who.key in named]
    pair = pair if len(pair) > 1 else [group for group in shown if not group.who.missing]
    if len(pair) < 2:
        return KeyRates(what, stratum, shown, len(groups), None, None)
    high, low = pair[0].rate.value, pair[-1].rate.value
    return KeyRates(
        what, stratum, shown, len(groups), (pair[0], pair[-1]), float(low / high) if high else None
    )
