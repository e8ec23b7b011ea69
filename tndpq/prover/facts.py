"""What a search may start from, indexed so that a long file costs no more per step than a short one."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from tndpq import limits
from tndpq.kernel.context import Context, Names
from tndpq.kernel.judgments import (
    Conditional,
    Dependence,
    Fairness,
    FairnessClaim,
    Frequency,
    Independence,
    Judgment,
    Sequent,
    exact,
)
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory

Share = Sequent | Frequency


class OutOfEffort(Exception):
    """The search has passed `limits.SEARCH`."""


class Fact(NamedTuple):
    """A sequent or a count that an earlier step proves or, without a `theorem`, the classifier gives."""

    share: Share
    theorem: Theorem | None = None


Alike = dict[object, dict[Context, Fact]]
"""Facts about one event whose contexts have one core: by their number, then by their context."""


def number_of(share: Judgment) -> Fraction | tuple[int, int] | None:
    """Return a sequent's probability, or a frequency's counts."""
    if isinstance(share, Frequency):
        return share.counts
    return share.p if isinstance(share, Sequent) else None


class Cores:
    """Finds the core of a context: the part that Weakening can neither add nor remove.

    d-separation is a graphoid with intersection, and a compound value acts as an observed child. So the core
    is unique, no Weakening changes it, and the rest can be removed in any order: the graph admits a chain
    between two contexts exactly when they have the same core.
    """

    def __init__(self, theory: Theory) -> None:
        self._theory, self._graph = theory, None
        with suppress(Refusal):
            self._graph = theory.bound_graph
        self._needed: dict[object, set[str]] = {}

    def of(self, context: Context, right: Names) -> Context:
        graph, names = self._graph, frozenset(context.variables)
        if graph is None or context.imposed or not all(name in graph.nodes for name in (*names, *right)):
            return context
        atomic = frozenset(context.atomic.variables)
        if (key := (names, atomic, right)) not in self._needed:
            if len(names) * (len(graph.edges) + len(names)) > 100 * limits.SEARCH:
                raise OutOfEffort
            self._needed[key] = {
                name
                for name in names
                if not self._theory.separated(
                    (name,), right, (*atomic - {name},), (*names - atomic - {name},)
                )
            }
        return context.only(self._needed[key])


class Tier:
    """Steps and listed lines that are equally preferred as premises, indexed for search."""

    def __init__(self, cores: Cores, theorems: Iterable[Theorem] = ()) -> None:
        self._cores = cores
        self.theorems: dict[Judgment, Theorem] = {}
        self.facts: dict[tuple[type, Names], list[Fact]] = {}
        """By their kind and the variables on their right."""
        self.mentioned: dict[tuple[type, Names], set[str]] = {}
        """The variables on either side of those facts."""
        self.others: dict[object, list[Theorem]] = {}
        """Verdicts by their scope, and the others by their kind. A plain verdict is a relation too."""
        self._sorted: dict[tuple[type, Names], int] = {}
        self._alike: dict[object, dict[Context, Alike]] = {}
        for theorem in theorems:
            self.add(theorem)

    def __bool__(self) -> bool:
        return bool(self.theorems or self.facts)

    def _place(self, share: Share) -> object:
        kind, right = key = type(share), share.event.variables
        return key, self._cores.of(share.context, right) if kind is Sequent else share.context

    def add(self, theorem: Theorem) -> None:
        judgment = theorem.judgment
        if self.theorems.setdefault(judgment, theorem) is not theorem:
            return
        match judgment:
            case Sequent() | Frequency():
                self.keep(Fact(judgment, theorem))
            case Conditional(context, condition, event, p):
                self.keep(Fact(Sequent(context.join(condition), event, exact(p)), theorem))
            case FairnessClaim():
                self.others.setdefault(verdict_key(judgment), []).append(theorem)
                if (
                    isinstance(judgment, Fairness)
                    and judgment.fair
                    and not (judgment.tolerance or judgment.among)
                ):
                    self.others.setdefault(Independence, []).append(theorem)
                if (
                    isinstance(judgment, Fairness)
                    and not judgment.fair
                    and judgment.among == judgment.among.single
                ):
                    self.others.setdefault(Dependence, []).append(theorem)
            case _:
                self.others.setdefault(type(judgment), []).append(theorem)

    def add_listed(self, theory: Theory) -> None:
        if listed := theory.lines:
            for share in chain[Share](listed.lines.listing, listed.observed.frequencies.values()):
                self.keep(Fact(share))

    def keep(self, fact: Fact) -> None:
        key = type(fact.share), fact.share.event.variables
        self.facts.setdefault(key, []).append(fact)
        self.mentioned.setdefault(key, set()).update(fact.share.variables)

    def near(self, query: Share) -> dict[Context, Alike]:
        """Return, by event, the facts about the query's variables that can be moved to its context."""
        key = type(query), query.event.variables
        facts = self.facts.get(key, [])
        for index in range(self._sorted.get(key, 0), len(facts)):
            share = facts[index].share
            alike = self._alike.setdefault(self._place(share), {}).setdefault(share.event, {})
            alike.setdefault(number_of(share), {}).setdefault(share.context, facts[index])
            self._sorted[key] = index + 1
        return self._alike.get(self._place(query), {}) if facts else {}


def verdict_key(verdict: FairnessClaim) -> tuple[object, ...]:
    """Return the parts of a verdict that `subset` leaves unchanged."""
    return verdict.fair, frozenset((*verdict.given, *verdict.among.variables)), verdict.on, verdict.tolerance
