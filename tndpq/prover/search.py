"""One search: its tries, the effort that it has left, and what stood in its way."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

from tndpq import limits
from tndpq.kernel.context import Names
from tndpq.kernel.judgments import Conditional, FairnessClaim, Judgment, Number, Rounded, Sequent
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Splits, Theorem
from tndpq.kernel.table.source import Data
from tndpq.prover.facts import Cores, Fact, OutOfEffort, Share, Tier

# Effort is counted in states. A try is dearer than a state, and a statistical test dearer still.
_TRY, _COUNT, _TEST = 10, 50, 1_000
_TESTING = ("weakening", "strengthening")


_Premise = Literal["line", "count", "model", "witness", "fairness", "twins", "effort", "rule"]
_Effect = Literal["lemma", "denial", "positive", "rows", "unfixed", "unproved", "overlooked", "door"]
_Label = Literal["chain", "path", "descent", "room"]


class NotFound(Refusal, code="auto"):
    """The search lacks something, though the kernel refused nothing."""

    lack: _Premise | _Effect | _Label
    needed: Judgment | None = None
    variable: str = ""
    chains: int = 0
    low: Fraction | None = None
    high: Fraction | None = None
    path: str = ""
    """A back door that nothing closes."""


@dataclass(frozen=True, slots=True, eq=False)
class Proposal:
    """A step that the kernel has yet to accept."""

    judgment: Judgment
    rule: str
    premises: tuple["Proposal | Theorem", ...] = field(default=(), repr=False)
    splits: Splits | None = field(default=None, repr=False)


Derivation = Proposal | Theorem


@dataclass(frozen=True)
class Miss:
    """A step that was refused. A `stray` one would not have given the claimed number anyway."""

    refusal: Refusal
    claim: Judgment
    rule: str
    premises: tuple[Theorem, ...] = ()
    stray: bool = False


def fits(wanted: Number, number: Fraction) -> bool:
    """Return whether a number is the one wanted, which may be rounded or left open."""
    if isinstance(wanted, Rounded):
        return Rounded.of(number, wanted.places) == wanted
    return wanted is None or wanted == number


class Search:
    """One search for one claim.

    `tiers` hold the steps that may be cited. Unless it `reads_classifier`, no rule may consult the source.
    """

    def __init__(self, proof: Proof, cores: Cores) -> None:
        self.proof, self.theory, self.core, self._cores = proof, proof.theory, cores.of, cores
        self.tiers: Sequence[Tier] = ()
        self.reads_classifier = True
        self.supposing = False
        """Whether hypotheses or holes are among the tiers."""
        self.misses: list[Miss] = []
        self.reasons = self.misses
        """Why the claim itself fails. A search `aside` shares these, and keeps its other misses."""
        self.lacking: list[Share] = []
        """The premises that the claim needs and for which nothing was found."""
        self.lacking_parts: list[Sequent] = []
        """The same for a route that the graph gives to a sequent with `do`."""
        self.pending: set[tuple[object, ...]] = set()
        """Queries that are being reduced to others, which must not lead back to them."""
        self.underivable: set[object] = set()
        """Queries without a derivation from these tiers."""
        self.cut_short = False
        """Whether a search `aside` ran out."""
        self._effort = limits.SEARCH
        self._tried: dict[object, Theorem | Refusal] = {}

    @property
    def data(self) -> Data | None:
        return self.theory.source if isinstance(self.theory.source, Data) else None

    def aside(self, find: Callable[["Search"], Iterator[Derivation]]) -> Iterator[Derivation]:
        """Yield what a further search of the same steps finds, with an effort of its own.

        It tries many things on the chance that one serves, so neither its refusals nor its running out is
        why the claim fails.
        """
        own = Search(self.proof, self._cores)
        own.tiers, own.reads_classifier, own.supposing = self.tiers, self.reads_classifier, self.supposing
        own.reasons, own._tried = self.reasons, self._tried
        try:
            yield from find(own)
        except OutOfEffort:
            self.cut_short = True

    def affords(self, states: int) -> bool:
        return states <= self._effort

    def allow(self, states: int) -> None:
        """Add effort, for work that the mere length of the claim calls for."""
        self._effort += states

    @contextmanager
    def allowance(self, states: int) -> Iterator[None]:
        """Spend from so much effort for a while, and then go on with what was left."""
        left, self._effort = self._effort, states
        try:
            yield
        finally:
            self._effort = left

    def spend(self, states: int = 1) -> None:
        self._effort -= states
        if self._effort < 0:
            raise OutOfEffort

    def outcome(self, claim: Judgment, rule: str, *premises: Theorem) -> Theorem | Refusal:
        """Return the kernel's theorem or refusal for a trial step.

        A verdict is never tried, since the proof would remember it.
        """
        if isinstance(claim, FairnessClaim):
            raise TypeError("a verdict is the decider's, since a try would count against later steps")
        key = (claim, rule, premises)
        if key not in self._tried:
            self.spend(self._cost(rule) + len(getattr(claim, "context", ())) // 10)
            try:
                self._tried[key] = self.proof.accept("", claim, rule, premises, trial=True)
            except Refusal as refusal:
                self._tried[key] = refusal
        return self._tried[key]

    def attempt(self, claim: Judgment, rule: str, *found: Theorem | None) -> Theorem | None:
        """Return the theorem of a trial step, or note its refusal. None is tried if a premise is lacking."""
        if len(premises := tuple(filter(None, found))) < len(found):
            return None
        outcome = self.outcome(claim, rule, *premises)
        if isinstance(outcome, Theorem):
            return outcome
        self.misses.append(Miss(outcome, claim, rule, premises))
        return None

    def proved(self, fact: Fact) -> Theorem | None:
        """Return a fact's theorem, which for a line of the classifier takes a step."""
        if fact.theorem is None:
            return self.attempt(fact.share, "ground" if isinstance(fact.share, Sequent) else "observation")
        if isinstance(fact.theorem.judgment, Conditional):
            return self.attempt(fact.share, "application", fact.theorem)
        return fact.theorem

    def facts_about(self, kind: type, right: Names) -> Iterator[Fact]:
        for tier in self.tiers:
            yield from tier.facts.get((kind, right), ())

    def facts(self) -> Iterator[Fact]:
        return (fact for tier in self.tiers for alike in tier.facts.values() for fact in alike)

    def shapes(self, kind: type) -> Iterator[tuple[Names, set[str]]]:
        """Yield each right side that facts of this kind have, with all the variables that those mention."""
        for tier in self.tiers:
            yield from ((right, names) for (own, right), names in tier.mentioned.items() if own is kind)

    def earlier(self, kind: type) -> list[Theorem]:
        """Return the steps that state a judgment of this kind, other than a sequent or a count."""
        return [step for tier in self.tiers for step in tier.others.get(kind, ())]

    def _cost(self, rule: str) -> int:
        if rule not in _TESTING:
            return _COUNT if self.data else _TRY
        walk = len(self.theory.graph.edges) // 50 if self.theory.graph else 0
        return walk + (_TRY if not self.data else _COUNT if self.data.exact else _TEST)
