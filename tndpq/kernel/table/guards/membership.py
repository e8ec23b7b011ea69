"""What the rows that were left out show against a verdict on groups that are known only by probability."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import cast

from tndpq.kernel.evidence import FAR
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.step import Theorem
from tndpq.kernel.table import reservations as reserved
from tndpq.kernel.table.membership import MembershipTable, Method, widest
from tndpq.kernel.table.rules.membership import Ranged, bounding_pair, is_denied, is_shown, rates_of
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import MISSING


def filtered_memberships(theorem: Theorem, data: Data) -> Iterator[Reservation]:
    """Yield one for each variable whose calibration a filter may break. It stands against either verdict."""
    for variable in sorted(str(one.detail) for one in theorem.rests_on if one.kind == "calibrated"):
        counts = cast(MembershipTable, data.table).membership(variable, [], unsettled=False)
        if counts.filtered and any(band.variance for bands in counts.bands.values() for band in bands):
            yield reserved.FilteredMembership(variable)


def rows_left_out(theorem: Theorem, claim: Ranged, data: Data, theory: Theory) -> Iterator[Reservation]:
    method: Method = "covariance" if theorem.rests("covariance") else "frechet"
    rates = rates_of(claim, theory, data)
    if not is_shown(claim, bounding_pair(claim, replace(rates, doubtful=True), method, theory.level)):
        _, _, empty, merged = data.table.unsettled(())
        asked = (*rates.scope.about, *claim.given, *claim.among.variables) if claim.among else ()
        yield reserved.IncompleteRows(tuple(dict.fromkeys((*empty, *filter(data.hides, asked)))), merged)
    if theory.undrawn and is_denied(claim, every := replace(rates, data=theory.undrawn), theory.alpha / FAR):
        gap = widest(every.ranges("covariance", None), Fraction(1), surely=True)
        yield reserved.GapOverAllRows(max(gap.size, Fraction(0)) if gap else Fraction(0))
    for at, name in enumerate(claim.protected):
        if len({rate.group[at] for rate in rates.profiles} - {MISSING}) < 2:
            yield reserved.SingleGroup(name)
