"""Tests and intervals on counts: the kernel's `Statistics`. docs/statistics.md has the methods.

Each is loaded on first use, with NumPy and SciPy if it needs them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tndpq.stats.adjusting.gaps import adjusted as adjusted
    from tndpq.stats.clearest import clearest_pair as clearest_pair
    from tndpq.stats.counts import independence as independence
    from tndpq.stats.margins import extreme_gap as extreme_gap
    from tndpq.stats.margins import mean_gap as mean_gap
    from tndpq.stats.margins import ordered_gap as ordered_gap
    from tndpq.stats.means import average_gap as average_gap
    from tndpq.stats.means import mean_test as mean_test
    from tndpq.stats.membership import member_estimates as member_estimates
    from tndpq.stats.membership import member_margin as member_margin
    from tndpq.stats.multiplicity import holm as holm
    from tndpq.stats.paired import joint_margin as joint_margin
    from tndpq.stats.paired import swing_margin as swing_margin
    from tndpq.stats.rank_test import ranks as ranks
    from tndpq.stats.rate_comparisons import binomial as binomial
    from tndpq.stats.rate_comparisons import fisher as fisher
    from tndpq.stats.rates import interval as interval

_MODULES = {
    "adjusting.gaps": ["adjusted"],
    "clearest": ["clearest_pair"],
    "counts": ["independence"],
    "margins": ["extreme_gap", "mean_gap", "ordered_gap"],
    "means": ["average_gap", "mean_test"],
    "membership": ["member_estimates", "member_margin"],
    "multiplicity": ["holm"],
    "paired": ["joint_margin", "swing_margin"],
    "rank_test": ["ranks"],
    "rate_comparisons": ["binomial", "fisher"],
    "rates": ["interval"],
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f"{__name__}.{module}"), name))
    raise AttributeError(name)
