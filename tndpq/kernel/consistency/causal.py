"""The causal verdicts and the sequents with `do` so far, and which of them one more step contradicts."""

from collections.abc import Iterator, Mapping

from tndpq.kernel import judgments as j
from tndpq.kernel.consistency.dependence import Variation, inside
from tndpq.kernel.context import Context
from tndpq.kernel.listed.lines import Distribution
from tndpq.kernel.split import affected
from tndpq.kernel.step import Theorem
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.theory import Theory


def _covers(fair: j.CausalClaim, given: tuple[str, ...], among: Context) -> bool:
    """Return whether these people are a mixture of the verdict's strata, whose share moves no further."""
    strata = Variation(frozenset(), frozenset(), frozenset(fair.given), among=fair.among)
    return {*given, *among.variables} <= {*fair.given, *fair.among.variables} and inside(among, strata)


def _excludes(fair: j.CausalClaim, unfair: j.CausalClaim) -> bool:
    if not fair.fair or unfair.fair or (fair.protected, fair.on) != (unfair.protected, unfair.on):
        return False
    if isinstance(fair, j.Counterfactual):
        return True
    within = unfair.tolerance >= fair.tolerance and _covers(fair, unfair.given, unfair.among)
    return within and isinstance(unfair, j.Intervened)


def _set_sequent(theorem: Theorem) -> j.Sequent | None:
    """Return what it says exactly of one variable in a world with `do`."""
    judgment = theorem.judgment
    if isinstance(judgment, j.Conditional):
        judgment = judgment.applied
    if (
        isinstance(judgment, j.Sequent)
        and judgment.imposed
        and len(judgment.event) == 1
        and not theorem.estimated
    ):
        return judgment
    return None


class CausalSteps:
    """`gaps` are the dependences that any step has shown, now or later."""

    def __init__(self, theory: Theory, gaps: Mapping[Variation, Theorem]) -> None:
        self._theory, self._gaps = theory, gaps
        self._verdicts: dict[j.CausalClaim, Theorem] = {}
        self._set: dict[tuple[str, Context], dict[j.Sequent, Theorem]] = {}
        """Sequents with `do`, by their variable and by what they observe."""

    def add(self, theorem: Theorem) -> None:
        if isinstance(theorem.judgment, j.CausalClaim):
            self._verdicts.setdefault(theorem.judgment, theorem)
        if sequent := _set_sequent(theorem):
            key = sequent.event[0][0], sequent.context.observed
            self._set.setdefault(key, {}).setdefault(sequent, theorem)

    def against(self, theorem: Theorem, gap: Variation | None) -> Iterator[Theorem]:
        """Yield the steps that contradict this one, which shows this `gap`."""
        verdicts = self._verdicts.items()
        if gap:
            yield from (step for verdict, step in verdicts if self._denies(verdict, gap))
        if isinstance(new := theorem.judgment, j.CausalClaim):
            yield from (step for other, step in verdicts if _excludes(new, other) or _excludes(other, new))
            yield from (step for shown, step in self._gaps.items() if self._denies(new, shown))
            for sequents in self._set.values():
                yield from (step for other, step in sequents.items() if self._shows_effect(new, other))
        if sequent := _set_sequent(theorem):
            yield from (step for verdict, step in verdicts if self._shows_effect(verdict, sequent))

    def _has_no_path(self, verdict: j.CausalClaim) -> bool:
        return not directed_path(self._theory.bound_graph, verdict.protected, [self._theory.about(verdict)])

    def _denies(self, verdict: j.CausalClaim, gap: Variation) -> bool:
        """Return whether a `fair` rests on a graph that has no room for this gap."""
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
        """Return whether this and an earlier sequent set the groups otherwise, and differ beyond a `fair`."""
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
        """Return whether a `fair` speaks of these people, in this world."""
        theory, seen = self._theory, context.observed
        effects = affected(theory.bound_graph, verdict.protected)
        if not effects.isdisjoint(seen.variables):
            return False
        whole = {*context.imposed.variables} == {*verdict.protected}
        if whole and isinstance(verdict, j.Intervened) and _covers(verdict, (), seen):
            return True
        # Where a selection descends from the groups, to set them picks other people.
        if not effects.isdisjoint(theory.selected):
            return False
        return self._has_no_path(verdict) or (whole and isinstance(verdict, j.Counterfactual))
