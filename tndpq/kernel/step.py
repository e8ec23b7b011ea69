"""What a rule is given, and what an accepted step becomes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import NOTHING_MEASURED, Evidence, Scope
from tndpq.kernel.judgments import BaseJudgment, Fairness, FairnessClaim, Judgment
from tndpq.kernel.refusal import SEE_RULE, Refusal, require
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.theory import Theory

J = TypeVar("J", bound=Judgment)
Division = tuple[int, bool, tuple[tuple[int, int], ...]]
"""An input's place, whether it is the second twin's, and the runs of its pieces that form the first half."""


class Hint(NamedTuple):
    """An entry that only a network's tree of splits has. See `model/network/replay.py`."""

    word: str
    numbers: tuple[int, ...]


Splits = tuple[Division | Hint | None, ...]
"""A division is followed by the tree of its first half, and then of the rest. None is a box left whole."""
AssumptionKind = Literal[
    "sorry",
    "disputed",
    "suppose",
    "assume",
    "possible",
    "positivity",
    "prior",
    "untested",
    "covariance",
    "calibrated",
    "fitted",
    "unseen",
    "estimate",
    "ground",
    "observed",
    "strata",
    "graph",
    "unrefuted",
    "test",
    "picked",
    "searched",
]
"""What a result can rest on, the shakiest first.

`possible` and `positivity` both take a context to be possible. With the first, no line even speaks of it.
"""


class OtherKind(Refusal, code="mismatch", at="rule"):
    message = "this rule concludes {kind}"
    help = SEE_RULE
    kind: type[BaseJudgment]


class PremiseCount(Refusal, code="premise", at="premises"):
    message = "`{rule}` takes {wanted}, and this cites {cited}"
    help = SEE_RULE
    wanted: int
    cited: int


class PremiseKind(Refusal, code="premise", at="premise"):
    message = "this premise must be {kind}"
    note = "it is {found}"
    help = SEE_RULE
    index: int
    kind: type[BaseJudgment]
    found: Judgment


class Support(NamedTuple):
    """One thing that a result rests on. `detail` is a step's name, a test's level, a count or people."""

    kind: AssumptionKind
    detail: str | Fraction | int | Context | Scope | None = None
    claim: Judgment | None = None
    """What a hypothesis or a hole says."""


class Basis(NamedTuple):
    """What a rule leaves with its conclusion for the steps that cite it. None asks which rule that was."""

    answered: bool = False
    """It is the source's own answer."""
    no_gap: bool = False
    """This `fair` leaves no gap, however that is measured."""
    every_cell: bool = False
    """This `fair` compared the answers for every group in every stratum."""
    in_order: bool = False
    """This `unfair` read the target in order."""
    witnesses: tuple[Context, ...] = ()
    """The two sets of people that show this `unfair`."""
    for_subset: Callable[["Step", Theory, Fairness], object] | None = None
    """What this `fair` requires of a subset of its variables, if not that its rule applies once more."""
    passed_on: "Theorem | None" = None
    """The step that first gave this verdict, for other protected variables."""
    reservations: tuple[Reservation, ...] = ()
    """Those of a premise that it only reads in another way."""
    discharged: Support | None = None
    """A hypothesis that it no longer rests on. All else that its premises rest on is then its own."""


@dataclass(frozen=True, eq=False)
class Theorem:
    """An accepted step. It counts as a premise only in the `Proof` that accepted it."""

    name: str
    judgment: Judgment
    rule: str
    premises: tuple["Theorem", ...] = field(repr=False)
    own: frozenset[Support]
    """What the step itself rests on."""
    evidence: Evidence
    hole: bool
    tests: int
    """How many shares of α the step itself takes."""
    splits: Splits | None = field(default=None, repr=False)
    reservations: tuple[Reservation, ...] = ()
    """Why it may not count as a verdict, although it is valid."""
    basis: Basis = field(default=Basis(), repr=False)
    kinds: frozenset[AssumptionKind] = frozenset()
    """The kinds of all that it rests on, through its premises too."""

    @cached_property
    def rests_on(self) -> frozenset[Support]:
        """All that it rests on. It is gathered when asked for: in a long chain it can grow at each step."""
        steps = lineage([self], until=lambda step: "rests_on" in vars(step) or bool(step.basis.discharged))
        supports = (support for step in steps for support in vars(step).get("rests_on", step.own))
        return frozenset(support for support in supports if support.kind in self.kinds)

    @property
    def origin(self) -> "Theorem":
        """The step that gave its verdict, before `subset` passed that on."""
        return self.basis.passed_on or self

    @property
    def stated(self) -> bool:
        """Whether it is itself a hypothesis or a hole."""
        return not self.premises and (self.hole or self.rests("assume"))

    def rests(self, kind: AssumptionKind) -> bool:
        return kind in self.kinds

    @property
    def supposed(self) -> bool:
        """Whether it holds only if a hole, a hypothesis or a context that nothing speaks of does."""
        return self.hole or self.rests("assume") or self.rests("possible")

    @property
    def presumes(self) -> list[Context | Scope]:
        """What the step itself takes to be possible: a context, or each group in each stratum of a scope."""
        return sorted((one.detail for one in self.own if isinstance(one.detail, Context | Scope)), key=str)

    @property
    def estimated(self) -> bool:
        """Whether its number comes from a sample's shares."""
        return self.rests("estimate")

    @property
    def assumed(self) -> bool:
        """Whether it is a verdict that takes the graph, or the signs of covariances, on trust."""
        return self.rests("covariance") or (isinstance(self.judgment, FairnessClaim) and self.rests("graph"))


def lineage(theorems: Iterable[Theorem], until: Callable[[Theorem], bool] = lambda _: False) -> list[Theorem]:
    """Return these theorems and all that they cite, however indirectly, but nothing behind an `until`."""
    steps = list(dict.fromkeys(theorems))
    seen = set(steps)
    for step in steps:
        for premise in () if until(step) else step.premises:
            if premise not in seen:
                seen.add(premise)
                steps.append(premise)
    return steps


@dataclass(slots=True)
class Step:
    """A rule reads the claim only to learn which instance is meant. It computes the conclusion."""

    name: str
    claim: Judgment
    premises: tuple[Theorem, ...]
    rests_on: list[Support] = field(default_factory=list)
    evidence: Evidence = NOTHING_MEASURED
    tests: int = 0
    splits: Splits | None = None
    """Where to cut, for the one rule that needs telling."""
    basis: Basis = field(default=Basis())
    rule: str = ""

    def rest_on(
        self, kind: AssumptionKind, detail: str | Fraction | int | Context | Scope | None = None
    ) -> None:
        stated = kind in ("assume", "suppose", "sorry")
        self.rests_on.append(Support(kind, detail, self.claim if stated else None))

    def rests(self, kind: AssumptionKind) -> bool:
        """Return whether it rests on such a thing, so far or through a premise."""
        own = any(support.kind == kind for support in self.rests_on)
        return own or any(premise.rests(kind) for premise in self.premises)

    @property
    def imposed(self) -> Names:
        """The variables under `do`, in the claim or in a premise."""
        judgments = (self.claim, *(premise.judgment for premise in self.premises))
        return tuple(name for judgment in judgments for name in judgment.imposed)

    def tested(self, level: Fraction, shared: bool = True) -> None:
        self.rest_on("test", level)
        self.tests = int(shared)

    def claim_of(self, kind: type[J]) -> J:
        if not isinstance(self.claim, kind):
            raise OtherKind(kind)
        return self.claim

    def premise(self, index: int, kind: type[J]) -> J:
        judgment = self.premises[index].judgment
        if not isinstance(judgment, kind):
            raise PremiseKind(index, kind, judgment)
        return judgment

    def takes(self, count: int) -> None:
        require(len(self.premises) == count, PremiseCount(count, len(self.premises)))

    def premises_of(self, kind: type[J], count: int) -> list[J]:
        self.takes(count)
        return [self.premise(index, kind) for index in range(count)]
