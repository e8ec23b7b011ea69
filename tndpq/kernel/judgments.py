"""What a step can claim. In a claim a number may be rounded, or `None` to leave it to the kernel.

The first line of a judgment's docstring is its notation, which messages show.
"""

from dataclasses import fields, replace
from fractions import Fraction
from functools import cache
from math import floor
from typing import ClassVar, Literal, NamedTuple, TypeVar

from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.record import Record
from tndpq.kernel.refusal import Inexact
from tndpq.kernel.values import MISSING, Imposed, Value


class Rounded(Record):
    """`~0.448`: any number that rounds to this, half up."""

    value: Fraction
    places: int

    @staticmethod
    def of(number: Fraction, places: int) -> "Rounded":
        scale = Fraction(10) ** places
        return Rounded(floor(number * scale + Fraction(1, 2)) / scale, places)


Number = Fraction | Rounded | None


def exact(number: Number) -> Fraction:
    if not isinstance(number, Fraction):
        raise Inexact()
    return number


@cache
def _context_fields(kind: type) -> Names:
    return tuple(field.name for field in fields(kind) if field.type is Context)


class BaseJudgment(Record):
    """A claim finds its own contexts and events, so that a new field escapes no check."""

    @property
    def contexts(self) -> dict[str, Context]:
        kind: type = type(self)
        return {name: getattr(self, name) for name in _context_fields(kind)}

    @property
    def variables(self) -> Names:
        """Those whose values it speaks of."""
        return tuple(variable for context in self.contexts.values() for variable, _ in context)

    @property
    def imposed(self) -> Names:
        """Those under `do`."""
        pairs = (pair for context in self.contexts.values() for pair in context)
        return tuple(variable for variable, values in pairs if isinstance(values, Imposed))


class Sequent(BaseJudgment):
    """σ |~ e @ p"""

    context: Context
    event: Context
    probability: Number

    @property
    def p(self) -> Fraction:
        return exact(self.probability)


class Conditional(BaseJudgment):
    """σ |~ e1 => e2 @ p"""

    context: Context
    condition: Context
    event: Context
    probability: Number

    @property
    def applied(self) -> Sequent:
        """σ, e1 |~ e2 @ p"""
        return Sequent(self.context.join(self.condition), self.event, self.probability)


class Interval(BaseJudgment):
    """σ |~ e @ [low, high]

    It is wrong with chance at most `level`.
    """

    context: Context
    event: Context
    low: Number
    high: Number
    level: Fraction | None = None


class Cause(BaseJudgment):
    """i -> j"""

    cause: str
    effect: str


class Labelled(BaseJudgment):
    """A sequent with the causal relations written on its left."""

    edges: tuple[tuple[str, str], ...]
    confounded: tuple[tuple[str, str], ...]
    sequent: Sequent | Conditional | Interval

    @property
    def variables(self) -> Names:
        return self.sequent.variables

    @property
    def imposed(self) -> Names:
        return self.sequent.imposed


class Mediate(BaseJudgment):
    """i ->* k via M"""

    cause: str
    effect: str
    via: frozenset[str]


class Path(BaseJudgment):
    """x <> y via M colliders N

    The kernel keeps the `nodes` of a derived path in order.
    """

    ends: tuple[str, str]
    via: frozenset[str]
    colliders: frozenset[tuple[str, frozenset[str]]]
    nodes: Names | None = None


class FairnessClaim(BaseJudgment):
    """Any kind of `fair` or `unfair`. Each meaning is a subclass, so that no rule vouches for another's.

    It is about the target unless it is `on` another variable, and about the rows `among` a context.
    `fair_by` and `unfair_by` name the rules without premises that a prover tries. They grant nothing.
    """

    fair_by: ClassVar[Names] = ()
    unfair_by: ClassVar[Names] = ()
    narrowing: ClassVar[str] = ""
    """How this kind of `fair` says less than the usual one, in words that may name its fields in braces."""

    fair: bool
    protected: Names
    given: Names = ()
    tolerance: Fraction = Fraction(0)
    on: str | None = None
    among: Context = EVERYONE

    @property
    def variables(self) -> Names:
        about = () if self.on is None else (self.on,)
        return (*self.protected, *self.given, *about, *self.among.variables)


class Fairness(FairnessClaim):
    """fair A given X within ε, or unfair A given X beyond ε"""

    fair_by = ("separation", "exhaustion")

    def widened(self, given: Names) -> "Fairness":
        """Return it given those of these variables that `among` holds at one value. Sound for `unfair`."""
        freed = {name for name, values in self.among if name in given and values.single is not None}
        return replace(self, given=tuple(sorted({*self.given, *freed})), among=self.among.without(freed))


class Change(BaseJudgment):
    """worse A on new given X than old beyond ε, or no worse A on new given X than old within ε

    With `cutoffs`, the shares at or above each cutoff count too. With a `ratio`, ratios replace gaps.
    """

    worse: bool
    protected: Names
    old: str
    new: str
    given: Names = ()
    tolerance: Fraction = Fraction(0)
    among: Context = EVERYONE
    cutoffs: bool = False
    ratio: Fraction = Fraction(0)
    favourable: Value = MISSING

    @property
    def variables(self) -> Names:
        return (*self.protected, *self.given, self.old, self.new, *self.among.variables)


class Narrower(BaseJudgment):
    """narrower A on new given X than old in k gaps"""

    change: Change
    gaps: int

    @property
    def variables(self) -> Names:
        return self.change.variables


class Copy(BaseJudgment):
    """copy new of old given X within δ

    That is in all values, or `at_least` as high in some.
    """

    old: str
    new: str
    given: Names = ()
    tolerance: Fraction = Fraction(0)
    among: Context = EVERYONE
    at_least: tuple[Value, ...] = ()

    @property
    def variables(self) -> Names:
        return (*self.given, self.old, self.new, *self.among.variables)


class CausalClaim(FairnessClaim):
    """A verdict on what would happen if the protected variables were set. Either kind rests on the graph."""

    fair_by = ("action",)


class Intervened(CausalClaim):
    """fair do A given W within ε, or unfair do A given W beyond ε"""

    narrowing = "only in the shares that setting it would give, while each person's result may still change"


class Counterfactual(CausalClaim):
    """counterfactually fair A, or counterfactually unfair A

    It has no `given`, `among` or tolerance.
    """


class Relation(BaseJudgment):
    """independent T of A given X, or dependent T of A given X"""

    left: Names
    right: Names
    given: Names = ()

    @property
    def variables(self) -> Names:
        return (*self.left, *self.right, *self.given)


class Independence(Relation):
    """independent T of A given X"""


class Dependence(Relation):
    """dependent T of A given X"""


class Positive(BaseJudgment):
    """positive R, Y"""

    names: Names

    @property
    def variables(self) -> Names:
        return self.names


class Excess(BaseJudgment):
    """excess σ1 vs σ2 |~ e"""

    context: Context
    other: Context
    event: Context


class ValueFairness(FairnessClaim):
    """fair A given X within ε in value: a regression's predictions, in the target's own units"""

    fair_by = ("splits",)


class BetweenTwins(FairnessClaim):
    """fair A within ε between twins rms r, or unfair A beyond ε between twins on average"""

    fair_by = unfair_by = ("bets",)

    rms: Fraction | None = None


class Prediction(BaseJudgment):
    """σ |~ t = v"""

    context: Context
    variable: str
    value: Number

    @property
    def variables(self) -> Names:
        return (*self.context.variables, self.variable)


class Adjusted(FairnessClaim):
    """unfair A given X adjusting Z beyond ε

    It compares people alike in X, and as far as a fit can tell in Z.
    """

    unfair_by = ("adjusted",)

    adjusting: Names = ()

    @property
    def variables(self) -> Names:
        return (*super().variables, *self.adjusting)


class Measure(FairnessClaim):
    """A gap that is measured another way. Where the groups do not differ at all, it is `fair`."""


class AtCutoffs(Measure):
    """fair A given X within ε at every cutoff, or unfair A given X beyond ε at some cutoff"""

    fair_by, unfair_by = ("separation", "cutoffs"), ("cutoffs",)


class OnAverage(Measure):
    """fair A given X within ε on average, or unfair A given X beyond ε on average"""

    fair_by, unfair_by = ("separation", "mean"), ("mean",)
    narrowing = "only on average over the strata, so that one stratum's gap may be far wider"

    cutoffs: bool = False


class ByRatio(Measure):
    """fair A given X ratio r for v"""

    fair_by, unfair_by = ("separation", "ratio"), ("ratio",)
    narrowing = "only by the ratio {ratio}, and only in the rate of {favourable}"

    ratio: Fraction = Fraction(4, 5)
    favourable: Value = MISSING


class Trait(NamedTuple):
    """z = v, z < c or z >= c"""

    variable: str
    operator: str
    value: Value


class Searched(FairnessClaim):
    """unfair A given X beyond ε searching Z where C

    Without C, it is so in some subgroup that Z allows.
    """

    searching: Names = ()
    subgroup: tuple[Trait, ...] = ()

    @property
    def variables(self) -> Names:
        return (*super().variables, *self.searching)


R = TypeVar("R", bound=FairnessClaim)


def recast(verdict: FairnessClaim, kind: type[R]) -> R:
    """Return the same words as a verdict of another kind, which follows only if a rule says so."""
    return kind(verdict.fair, verdict.protected, verdict.given, verdict.tolerance, verdict.on, verdict.among)


def implied_fairness(verdict: FairnessClaim) -> Fairness | None:
    """Return the verdict with no special measure that follows from this one, if any does."""
    if isinstance(verdict, Fairness):
        return verdict
    if not isinstance(verdict, AtCutoffs if verdict.fair else Measure):
        return None
    plain = recast(verdict, Fairness)
    return plain if verdict.fair else replace(plain, tolerance=Fraction(0))


class Frequency(BaseJudgment):
    """σ |- e @ k of n"""

    context: Context
    event: Context
    hits: int | None
    runs: int | None

    @property
    def counts(self) -> tuple[int, int]:
        if self.hits is None or self.runs is None:
            raise Inexact()
        return self.hits, self.runs


class Expectation(BaseJudgment):
    """expect σ |- e @ a·n of n"""

    context: Context
    event: Context
    expected: Number
    runs: int


class Trust(BaseJudgment):
    """trust σ |- e against a, or untrust"""

    trusted: bool
    context: Context
    event: Context
    probability: Number


class Versus(BaseJudgment):
    """trust σ1 vs σ2 |- e, or untrust, or excess"""

    verdict: Literal["trust", "untrust", "excess"]
    context: Context
    other: Context
    event: Context


class Posterior(BaseJudgment):
    """posterior σ |- e at a prior {a: weight, …} @ p"""

    context: Context
    event: Context
    hypothesis: Fraction
    prior: tuple[tuple[Fraction, Fraction], ...]
    probability: Number


Query = Sequent | Conditional | Interval | Frequency | Expectation | Trust | Versus | Excess | Posterior
Measured = AtCutoffs | OnAverage | ByRatio | Searched
_Verdict = Fairness | ValueFairness | Measured | Adjusted | Intervened | Counterfactual | BetweenTwins
_Related = Cause | Mediate | Path | Independence | Dependence | Positive
Judgment = Query | Prediction | _Related | _Verdict | Change | Narrower | Copy
Claim = Judgment | Labelled


def unlabelled(claim: Claim) -> Judgment:
    return claim.sequent if isinstance(claim, Labelled) else claim


def counted_variables(claim: Claim) -> Names:
    """Return its variables but for its controls, which may have a value for every row."""
    return (replace(claim, adjusting=()) if isinstance(claim, Adjusted) else claim).variables


def agrees(claim: Judgment, derived: Judgment) -> bool:
    """Return whether a claim says what was derived, in every field that it does not leave open."""
    if isinstance(claim, Sequent) and isinstance(derived, Interval):
        # Bounds that are never wrong show what an irrational probability rounds to.
        rounds = derived.level == 0 and isinstance(claim.probability, Rounded)
        if rounds or claim.probability is None:
            claim = Interval(claim.context, claim.event, claim.probability, claim.probability)
    if type(claim) is not type(derived):
        return False
    if isinstance(claim, FairnessClaim):  # Here an unsaid variable is the target, not left open.
        return claim == derived
    for name in claim.__match_args__:
        claimed, actual = getattr(claim, name), getattr(derived, name)
        if isinstance(claimed, Rounded):
            actual = Rounded.of(actual, claimed.places)
        if claimed is not None and claimed != actual:
            return False
    return True
