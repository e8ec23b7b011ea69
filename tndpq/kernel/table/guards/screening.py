"""Whether a comparison of groups that ended undecided could have failed, and did not.

No sample proves that rates are equal. So a model's groups pass if no gap is shown, and a wide one is
ruled out by two one-sided tests. That is no theorem, and only `gate.py` makes a verdict of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from math import comb
from typing import cast

from tndpq.kernel.evidence import NOTHING_MEASURED
from tndpq.kernel.gate import Screening
from tndpq.kernel.guards import reservations_of
from tndpq.kernel.judgments import Adjusted, FairnessClaim, Judgment
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.step import Theorem
from tndpq.kernel.table import reservations as reserved
from tndpq.kernel.table.bounds import known_groups, paired_tallies
from tndpq.kernel.table.cutoffs import numeric
from tndpq.kernel.table.guards.scrutiny import sizeable_groups
from tndpq.kernel.table.reasons import SpellingsDiffer
from tndpq.kernel.table.rules.adjusted import adjustment_of
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Key

WIDE = Fraction(1, 5)
"""A gap that must be ruled out, unless the tolerance is wider."""
_FEWEST_MATCHED, _ANY_GAP = Fraction(1, 2), Fraction(1)


def screen(questions: Sequence[FairnessClaim], theory: Theory, within: Fraction = _ANY_GAP) -> Screening:
    """Screen these undecided questions, which are in normal form. The room must be `within` this too."""
    if not isinstance(data := theory.source, Data):
        return Screening(_ANY_GAP, (reserved.GroupsLeftOpen(),))
    doubts, rooms = list[Reservation](), dict[FairnessClaim, Fraction]()
    for question in questions:
        unproved = Theorem("", cast(Judgment, question), "sorry", (), frozenset(), NOTHING_MEASURED, True, 0)
        about, of_question = theory.about(question), reservations_of(unproved, theory)
        by_rank = about in data.ordered or (isinstance(question, Adjusted) and numeric(data.table, about))
        doubts += (
            reservation
            for reservation in of_question
            if not (by_rank and isinstance(reservation, reserved.RareValues))
        )
        if _shows_gap(question, data, theory):
            doubts.append(reserved.GapShown(question.protected))
        for name in question.protected:
            if (single := replace(question, protected=(name,))) not in rooms:
                rooms[single] = _room(single, data, theory)
    _, _, empty, merged = data.table.unsettled(())
    for single, room in sorted(rooms.items(), key=lambda entry: -entry[1]):
        if room > (most := min(within, max(WIDE, single.tolerance))) or room >= _ANY_GAP:
            doubts.append(reserved.WideGapPossible(single.protected[0], room, most))
        elif empty or merged:
            rooms[single] = max(room, _room(single, theory.incomplete, theory))
            if rooms[single] > most or rooms[single] >= _ANY_GAP:
                doubts.append(reserved.IncompleteRows(empty, merged))
    return Screening(max(rooms.values(), default=Fraction(0)), tuple(dict.fromkeys(doubts)))


def _shows_gap(question: FairnessClaim, data: Data, theory: Theory) -> bool:
    """Return whether a gap of any size shows, whatever the question tolerates."""
    scope, level = theory.scope(question), theory.level
    try:
        data.require_unmerged(scope, question.tolerance, theory.alpha)
        if isinstance(question, Adjusted):
            return any(rejects(gap.p_value, level) for gap in adjustment_of(question, theory).gaps)
        if data.exact:
            return rejects(data.dependence(scope, level), level)
        return any(rejects(view.p_value(level), level) for view, _ in data.views(scope))
    except Refusal as refusal:  # Where no test can be made, no gap can be bounded either.
        return isinstance(refusal, SpellingsDiffer)


def _room(question: FairnessClaim, data: Data, theory: Theory) -> Fraction:
    """Return the widest average gap that the rows allow. Rows without a target count at their worst."""
    scope = theory.scope(question)
    try:
        strata = data.strata(scope)
        groups, blanks = _screened_groups(strata), data.blank_rows(strata)
        absent = data.groups(scope) - {*strata.group_rows}
        if len(groups) < 2 or any(MISSING not in group for group in absent):
            return _ANY_GAP
        bounds = _adjusted_bounds if isinstance(question, Adjusted) else _average_bounds
        widest = max(bounds(question, groups, data, theory))
    except Refusal:
        return _ANY_GAP
    unseen = {group: sum(blank.get(group, 0) for blank in blanks.values()) for group in groups}
    shares = sorted(Fraction(n, n + strata.group_rows[group]) for group, n in unseen.items())
    return min(widest + sum(shares[-2:]), _ANY_GAP)


def _screened_groups(strata: Strata) -> set[Key]:
    """Return those whose gaps must be bounded: the sizeable groups, and always the two largest."""
    ranked = sorted(known_groups(strata), key=lambda group: (-strata.group_rows[group], group))
    return {*ranked[:2], *sizeable_groups(strata)}


def _average_bounds(
    question: FairnessClaim, groups: set[Key], data: Data, theory: Theory
) -> Iterator[Fraction]:
    strata, values = data.views(theory.scope(question))[0]
    # A bound on all the gaps is wrong only if some one end is, so each end keeps the whole of α.
    level, bounded = 2 * theory.alpha / theory.looks, set()
    for pair, _, tallies in paired_tallies(strata, values, groups):
        matched = (
            Fraction(sum(both[at].n for both in tallies), strata.group_rows[pair[at]]) for at in (0, 1)
        )
        if max(matched) >= _FEWEST_MATCHED:
            bounded.add(pair)
        if data.exact:
            yield max(abs(one.mean - other.mean) for one, other in tallies)
        else:
            _, low, high = data.statistics.average_gap(tallies, level)
            yield max(-low, high)
    if len(bounded) < comb(len(groups), 2):
        yield _ANY_GAP


def _adjusted_bounds(
    question: FairnessClaim, groups: set[Key], data: Data, theory: Theory
) -> Iterator[Fraction]:
    """Yield bounds from each group's gap to the largest: two others lie within the span of their limits."""
    gaps = [gap for gap in adjustment_of(cast(Adjusted, question), theory).gaps if gap.group in groups]
    matched = {
        key for gap in gaps if max(gap.overlap) >= _FEWEST_MATCHED for key in (gap.group, gap.baseline)
    }
    if not matched >= groups:
        yield _ANY_GAP
    for gap in gaps:
        lows = (other.low for other in gaps if other.value == gap.value and other.group != gap.group)
        yield Fraction(max(-gap.low, gap.high - min([0.0, *lows])))
