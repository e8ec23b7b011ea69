"""What a judgment says of dependence, in one form for every kind of judgment."""

from fractions import Fraction
from typing import NamedTuple

from tndpq.kernel import judgments as j
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory


class Variation(NamedTuple):
    """`about` does or does not vary with `groups`, where `fixed` have one value each and `ranged` several."""

    groups: frozenset[str]
    about: frozenset[str]
    fixed: frozenset[str]
    ranged: frozenset[str] = frozenset()
    among: Context = EVERYONE
    tolerance: Fraction = Fraction(0)


def independence_of(theorem: Theorem, theory: Theory) -> Variation | None:
    match judgment := theorem.judgment:
        case j.Independence(left, right, given):
            return Variation(frozenset(right), frozenset(left), frozenset(given))
        case j.FairnessClaim(fair=True):
            if theorem.origin.basis.no_gap:
                tolerance = Fraction(0)
            elif j.implied_fairness(judgment):
                tolerance = judgment.tolerance
            else:
                return None
            groups, about, fixed = map(frozenset, theory.scope(judgment)[:3])
            return Variation(groups, about, fixed, among=judgment.among, tolerance=tolerance)
    return None


def dependence_of(judgment: j.Judgment, theory: Theory) -> Variation | None:
    match judgment:
        case j.CausalClaim():
            return None
        case j.Dependence(left, right, given):
            return Variation(frozenset(right), frozenset(left), frozenset(given))
        case j.FairnessClaim(fair=False):
            groups, about, among = (
                frozenset(judgment.protected),
                frozenset([theory.about(judgment)]),
                judgment.among,
            )
            fixed, ranged = {*judgment.given}, set[str]()
            if isinstance(judgment, j.Adjusted):
                fixed.update(judgment.adjusting)
            if isinstance(judgment, j.Searched):
                fixed.update(trait.variable for trait in judgment.subgroup if trait.operator == "=")
                ranged.update([trait.variable for trait in judgment.subgroup] or judgment.searching)
            tolerance = judgment.tolerance if isinstance(judgment, j.Fairness) else Fraction(0)
        case j.Versus(verdict="untrust" | "excess") | j.Excess() if not judgment.imposed:
            groups = frozenset(name for name, _ in set(judgment.context) ^ set(judgment.other))
            about, among = frozenset(judgment.event.variables), judgment.context.without(groups)
            fixed, ranged, tolerance = set(), set(), Fraction(0)
        case _:
            return None
    fixed.update(among.single.variables)
    ranged.update(among.variables)
    return Variation(groups, about, frozenset(fixed), frozenset(ranged - fixed), among, tolerance)


def rules_out(even: Variation, gap: Variation) -> bool:
    """Return whether an independence rules out the gap. By weak union, its own variables may be known."""
    direct = gap.groups <= even.groups and gap.about <= even.about
    turned = gap.groups <= even.about and gap.about <= even.groups
    if not (direct or (turned and not even.tolerance)) or gap.tolerance < even.tolerance:
        return False
    known = even.groups.union(even.fixed, even.among.variables, () if even.tolerance else even.about)
    return even.fixed <= gap.fixed and gap.fixed | gap.ranged <= known and inside(gap.among, even)


def inside(rows: Context, even: Variation) -> bool:
    """Return whether these rows are the relation's own, or some of its strata."""
    held = dict(rows)
    return all(
        name in held and (not held[name] & ~values if name in even.fixed else held[name] == values)
        for name, values in even.among
    )
