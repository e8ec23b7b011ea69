"""What the steps so far say of dependence, and whether one more contradicts it.

| | clashes with |
|---|---|
| `fair`, `independent` | any gap that it rules out: an `unfair` of any kind, `untrust … vs`, `excess` |
| `fair` by some measure | `unfair` by the same |
| a causal `fair` | a causal `unfair`, two `do` sequents, and any gap that its graph denies |

The source holds each of these to the rows and the lines.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from tndpq.kernel import judgments as j
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.graph import reachable
from tndpq.kernel.judgments import Judgment
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.theory import Theory


class AgainstStep(Refusal, code="refuted"):
    message = "this contradicts step {name}"
    note = "that step proves {earlier}"
    help = "one of the two rests on a wrong graph or an unlucky test"
    name: str
    earlier: Judgment


class _Variation(NamedTuple):
    """`about` does or does not vary with `groups`, where `fixed` have one value each and `ranged` several."""

    groups: frozenset[str]
    about: frozenset[str]
    fixed: frozenset[str]
    ranged: frozenset[str] = frozenset()
    among: Context = EVERYONE
    tolerance: Fraction = Fraction(0)


def _independence(theorem: Theorem, theory: Theory) -> _Variation | None:
    match said := theorem.judgment:
        case j.Independence(left, right, given):
            return _Variation(frozenset(right), frozenset(left), frozenset(given))
        case j.FairnessClaim(fair=True):
            if theorem.origin.basis.no_gap:
                tolerance = Fraction(0)
            elif j.plainly(said):
                tolerance = said.tolerance
            else:
                return None
            groups, about, fixed = map(frozenset, theory.scope(said)[:3])
            return _Variation(groups, about, fixed, among=said.among, tolerance=tolerance)
    return None


def _dependence(said: j.Judgment, theory: Theory) -> _Variation | None:
    match said:
        case j.CausalClaim():
            return None
        case j.FairnessClaim(fair=False):
            groups, about, among = frozenset(said.protected), frozenset([theory.about(said)]), said.among
            fixed, ranged = {*said.given}, set[str]()
            if isinstance(said, j.Adjusted):
                fixed.update(said.adjusting)
            if isinstance(said, j.Searched):
                fixed.update(trait.variable for trait in said.subgroup if trait.operator == "=")
                ranged.update([trait.variable for trait in said.subgroup] or said.searching)
            tolerance = said.tolerance if isinstance(said, j.Fairness) else Fraction(0)
        case j.Versus(verdict="untrust" | "excess") | j.Excess() if not said.imposed:
            groups = frozenset(name for name, _ in set(said.context) ^ set(said.other))
            about, among = frozenset(said.event.variables), said.context.without(groups)
            fixed, ranged, tolerance = set(), set(), Fraction(0)
        case _:
            return None
    fixed.update(among.single.variables)
    ranged.update(among.variables)
    return _Variation(groups, about, frozenset(fixed), frozenset(ranged - fixed), among, tolerance)


def _rules_out(even: _Variation, gap: _Variation) -> bool:
    """By weak union, it holds too wherever something is known of its own variables."""
    direct = gap.groups <= even.groups and gap.about <= even.about
    turned = gap.groups <= even.about and gap.about <= even.groups
    if not (direct or (turned and not even.tolerance)) or gap.tolerance < even.tolerance:
        return False
    known = even.groups.union(even.fixed, even.among.variables, () if even.tolerance else even.about)
    return even.fixed <= gap.fixed and gap.fixed | gap.ranged <= known and _inside(gap.among, even)


def _inside(rows: Context, even: _Variation) -> bool:
    """Whether these rows are the relation's own, or some of its strata."""
    held = dict(rows)
    return all(
        name in held and (not held[name] & ~values if name in even.fixed else held[name] == values)
        for name, values in even.among
    )


def _covers(fair: j.CausalClaim, given: tuple[str, ...], among: Context) -> bool:
    """Whether these people are made up of the verdict's strata. The share of a mixture moves no further."""
    strata = _Variation(frozenset(), frozenset(), frozenset(fair.given), among=fair.among)
    return {*given, *among.variables} <= {*fair.given, *fair.among.variables} and _inside(among, strata)


def _excludes(fair: j.CausalClaim, unfair: j.CausalClaim) -> bool:
    if not fair.fair or unfair.fair or (fair.protected, fair.on) != (unfair.protected, unfair.on):
        return False
    if isinstance(fair, j.Counterfactual):
        return True
    within = unfair.tolerance >= fair.tolerance and _covers(fair, unfair.given, unfair.among)
    return within and isinstance(unfair, j.Intervened)


def _set_sequent(theorem: Theorem) -> j.Sequent | None:
    """What it says exactly of one variable in a world with `do`."""
    said = theorem.judgment
    if isinstance(said, j.Conditional):
        said = j.Sequent(said.context.join(said.condition), said.event, said.probability)
    if isinstance(said, j.Sequent) and said.imposed and len(said.event) == 1 and not theorem.estimated:
        return said
    return None


def _question(verdict: j.FairnessClaim) -> j.FairnessClaim:
    return replace(verdict, fair=True, tolerance=Fraction(0))


class Established:
    """The accepted steps that later ones are held to."""

    def __init__(self, theory: Theory) -> None:
        self._theory = theory
        self._even: dict[_Variation, Theorem] = {}
        self._gaps: dict[_Variation, Theorem] = {}
        self._answers: dict[j.FairnessClaim, dict[j.FairnessClaim, Theorem]] = {}
        self._causal: dict[j.CausalClaim, Theorem] = {}
        self._set: dict[tuple[str, Context], dict[j.Sequent, Theorem]] = {}
        """Sequents with `do`, by their variable and by what they observe."""

    def add(self, theorem: Theorem) -> None:
        said = theorem.judgment
        if even := _independence(theorem, self._theory):
            self._even.setdefault(even, theorem)
        if gap := _dependence(said, self._theory):
            self._gaps.setdefault(gap, theorem)
        if isinstance(said, j.CausalClaim):
            self._causal.setdefault(said, theorem)
        elif isinstance(said, j.Measure | j.ValueFairness):
            self._answers.setdefault(_question(said), {}).setdefault(said, theorem)
        if sequent := _set_sequent(theorem):
            key = sequent.event[0][0], sequent.context.observed
            self._set.setdefault(key, {}).setdefault(sequent, theorem)

    def refute(self, theorem: Theorem) -> None:
        for earlier in self._against(theorem):
            raise AgainstStep(earlier.name, earlier.judgment)

    def _against(self, theorem: Theorem) -> Iterator[Theorem]:
        said, causal = theorem.judgment, self._causal.items()
        if even := _independence(theorem, self._theory):
            gaps = self._gaps.items()
            yield from (step for gap, step in gaps if even.fixed <= gap.fixed and _rules_out(even, gap))
        if found := _dependence(said, self._theory):
            evens = self._even.items()
            yield from (step for each, step in evens if each.fixed <= found.fixed and _rules_out(each, found))
            yield from (step for verdict, step in causal if self._denies(verdict, found))
        if isinstance(said, j.Measure | j.ValueFairness):
            for other, step in self._answers.get(_question(said), {}).items():
                fair, unfair = (said, other) if said.fair else (other, said)
                if fair.fair and not unfair.fair and unfair.tolerance >= fair.tolerance:
                    yield step
        if isinstance(said, j.CausalClaim):
            yield from (step for other, step in causal if _excludes(said, other) or _excludes(other, said))
            yield from (step for gap, step in self._gaps.items() if self._denies(said, gap))
            for sequents in self._set.values():
                yield from (step for each, step in sequents.items() if self._shows_effect(said, each))
        if sequent := _set_sequent(theorem):
            yield from (step for verdict, step in causal if self._shows_effect(verdict, sequent))

    def _has_no_path(self, verdict: j.CausalClaim) -> bool:
        return not directed_path(self._theory.bound_graph, verdict.protected, [self._theory.about(verdict)])

    def _denies(self, verdict: j.CausalClaim, gap: _Variation) -> bool:
        """Whether a `fair` rests on a graph that has no room for this gap."""
        theory = self._theory
        if not (verdict.fair and gap.groups <= {*verdict.protected} and gap.about == {theory.about(verdict)}):
            return False
        if not (self._has_no_path(verdict) and theory.bound_graph.nodes >= gap.fixed | gap.ranged):
            return False
        held = dict(gap.among)
        atomic = [n for n in gap.fixed if (held[n].blocks if n in held else not theory.source.hides(n))]
        compound = (gap.fixed | gap.ranged).difference(atomic)
        return theory.separated(tuple(gap.groups), tuple(gap.about), tuple(atomic), tuple(compound))

    def _shows_effect(self, verdict: j.CausalClaim, sequent: j.Sequent) -> bool:
        """Whether this and an earlier sequent set the groups otherwise, and differ by more than a `fair`."""
        from tndpq.kernel.listed.lines import Distribution

        ((variable, values),), context = sequent.event, sequent.context
        if not (verdict.fair and variable == self._theory.about(verdict) and self._binds(verdict, context)):
            return False
        if verdict.tolerance and values.single is None:  # A tolerance bounds the gap in each value alone.
            return False
        rest, worlds = context.imposed.without(verdict.protected), dict[Context, Distribution]()
        for other in self._set.get((variable, context.observed), ()):
            setting = other.context.imposed
            if setting.without(verdict.protected) == rest and self._binds(verdict, other.context):
                worlds.setdefault(setting, Distribution(self._theory.ranges.get(variable))).add(other)
        worlds.pop(context.imposed, None)
        bounds = (known.bounds(values) for known in worlds.values())
        return any(max(low - sequent.p, sequent.p - high) > verdict.tolerance for low, high in bounds)

    def _binds(self, verdict: j.CausalClaim, context: Context) -> bool:
        """Whether a `fair` speaks of these people, in this world."""
        theory, seen = self._theory, context.observed
        effects = reachable(theory.bound_graph.children, verdict.protected)
        if not effects.keys().isdisjoint(seen.variables):
            return False
        whole = {*context.imposed.variables} == {*verdict.protected}
        if whole and isinstance(verdict, j.Intervened) and _covers(verdict, (), seen):
            return True
        # Where a selection descends from the groups, to set them picks other people.
        if not effects.keys().isdisjoint(theory.selected):
            return False
        return self._has_no_path(verdict) or (whole and isinstance(verdict, j.Counterfactual))
