"""Why the kernel refuses a step, each with the facts that show it. `messages` words them."""

from collections.abc import Sequence, Set
from fractions import Fraction
from typing import Literal

from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Evidence, Gap, Scope
from tndpq.kernel.graph import Edge, Graph
from tndpq.kernel.judgments import BaseJudgment, Cause, Frequency, Judgment, Sequent
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Value, Values


class UnknownRule(Refusal, code="unknown-rule"):
    rule: str


class TooManyRuns(Refusal, code="limit"): ...


class TooManyPairs(Refusal, code="limit"): ...


class NoValue(Refusal, code="ill-formed"):
    variable: str


class NoEvent(Refusal, code="ill-formed"): ...


class NoTarget(Refusal, code="ill-formed"): ...


class Unprotected(Refusal, code="ill-formed"):
    variable: str


class UndeclaredValue(Refusal, code="unknown-value"):
    variable: str
    value: Value


class UnseenValue(Refusal, code="unknown-value"):
    variable: str
    value: Value
    known: Set[Value]


class HiddenValues(Refusal, code="undeclared-value"):
    variable: str
    values: Set[Value]


class NotAProbability(Refusal, code="probability"):
    number: Fraction


class EmptyInterval(Refusal, code="probability"): ...


class NotACount(Refusal, code="probability"): ...


class ImproperPrior(Refusal, code="probability"): ...


class ImpossibleCount(Refusal, code="probability"): ...


class CompoundLine(Refusal, code="incoherent"): ...


class TwoAnswers(Refusal, code="incoherent"):
    sequents: Sequence[Sequent]


class WrongSum(Refusal, code="incoherent"):
    sequents: Sequence[Sequent]
    total: Fraction


class Unlisted(Refusal, code="not-ground"): ...


class Unobserved(Refusal, code="not-ground"): ...


class NoRows(Refusal, code="not-ground"):
    context: Context


class NoColumn(Refusal, code="not-ground"):
    variable: str


class OnlyProbabilities(Refusal, code="not-ground"):
    variable: str


class NoCounts(Refusal, code="not-ground"): ...


class NoTable(Refusal, code="not-ground"): ...


class OtherKind(Refusal, code="mismatch"):
    kind: type[BaseJudgment]


class OtherVerdict(Refusal, code="mismatch"):
    verdict: str


class OtherConclusion(Refusal, code="mismatch"):
    derived: Judgment


class ForeignPremise(Refusal, code="premise"): ...


class PremiseCount(Refusal, code="premise"):
    wanted: int
    cited: int


class PremiseKind(Refusal, code="premise"):
    index: int
    kind: type[BaseJudgment]
    found: Judgment


class PremiseShape(Refusal, code="premise"):
    shape: str


class NoOverlap(Refusal, code="premise"):
    first: Names
    second: Names


class NotOneVariable(Refusal, code="premise"):
    verb: Literal["add", "remove"]


class DerivedWitness(Refusal, code="premise"):
    index: int


class WitnessContext(Refusal, code="premise"):
    sequent: Judgment


class TwoStrata(Refusal, code="premise"):
    variable: str


class WrongDirection(Refusal, code="premise"): ...


class NotDisjoint(Refusal, code="premise"):
    variable: str
    shared: Values


class NotASubset(Refusal, code="premise"):
    whole: Values
    part: Values


class ZeroDivisor(Refusal, code="premise"): ...


class NotExclusive(Refusal, code="premise"): ...


class OtherProcess(Refusal, code="premise"): ...


class NoGraph(Refusal, code="wrong-graph"): ...


class NoNode(Refusal, code="wrong-graph"):
    variable: str


class Misspelt(Refusal, code="wrong-graph"):
    variable: str
    node: str


class AgainstDefinition(Refusal, code="wrong-graph"):
    cycle: Names


class NoEdge(Refusal, code="wrong-graph"):
    edge: Cause


class LatentNode(Refusal, code="wrong-graph"):
    variable: str


class OtherGraph(Refusal, code="wrong-graph"):
    edges: Set[Edge]
    confounded: Set[Edge]


class Adjacent(Refusal, code="condition-1"):
    variable: str
    other: str
    edge: Cause


class Connected(Refusal, code="condition-2"):
    added: Names
    right: Names
    atomic: Names
    compound: Names


class OpenUnderDo(Refusal, code="condition-2"):
    move: Literal["weakening", "exchange", "action"]
    moved: Names
    graph: Graph
    """With the surgery done. For `exchange` and `action`, the path starts from a switch."""
    open: Connected


class CarriesEffect(Refusal, code="condition-2"):
    variable: str
    path: Names


class Descends(Refusal, code="condition-2"):
    variable: str
    path: Names


class Unsettable(Refusal, code="wrong-graph"):
    variable: str
    path: Names


class NotObserved(Refusal, code="not-ground"):
    variable: str


class CompoundSetting(Refusal, code="ill-formed"):
    variable: str


class OtherMove(Refusal, code="premise"):
    what: str


class OtherLemma(Refusal, code="premise"):
    needed: Judgment


class CompoundStratum(Refusal, code="premise"):
    variable: str


class NotAnIndependence(Refusal, code="premise"):
    verdict: Judgment


class NotExhaustive(Refusal, code="premise"):
    total: Fraction


class OnlyEstimated(Refusal, code="premise"):
    index: int


class NotHigher(Refusal, code="premise"):
    first: Fraction
    second: Fraction


class SharesHidePeople(Refusal, code="premise"): ...


class BlanksMayMakeGap(Refusal, code="no-evidence"):
    variables: Names


class BlanksMayHideGap(Refusal, code="no-evidence"):
    variables: Names


class BlankShare(Refusal, code="no-evidence"):
    variables: Names
    low: Fraction
    high: Fraction


class AgainstGraph(Refusal, code="refuted"):
    verdict: Judgment


class AgainstHypothesis(Refusal, code="refuted"):
    verdict: Judgment


class AgainstTolerance(Refusal, code="refuted"):
    tolerance: Fraction


class AgainstLines(Refusal, code="refuted"):
    sequents: Sequence[Sequent]


class DependentLines(Refusal, code="refuted"):
    added: Names
    variable: str
    sequents: Sequence[Sequent]


class DependentTable(Refusal, code="refuted"):
    scope: Scope
    gap: Gap


class DependentSample(Refusal, code="refuted"):
    scope: Scope
    p_value: float


class AgainstRows(Refusal, code="refuted"):
    p: Fraction
    tally: Tally
    low: Fraction
    high: Fraction


class ImpossibleContext(Refusal, code="refuted"):
    variable: str
    sequents: Sequence[Sequent]


class ImpossibleGroup(Refusal, code="refuted"):
    context: Context
    sequents: Sequence[Sequent]


class AgainstPresumed(Refusal, code="refuted"):
    name: str
    context: Context


class NotCertain(Refusal, code="refuted"):
    p: Fraction


class AgainstTable(Refusal, code="refuted"):
    tally: Tally


class AgainstObserved(Refusal, code="refuted"):
    found: Frequency


class ObservedGap(Refusal, code="refuted"):
    higher: Frequency
    lower: Frequency


class AgainstRecount(Refusal, code="refuted"):
    tally: Tally | None


class AgainstStep(Refusal, code="refuted"):
    name: str
    earlier: Judgment


class OneGroup(Refusal, code="no-evidence"):
    protected: Names


class AbsentValue(Refusal, code="no-evidence"):
    variable: str
    values: Set[Value]


class NeverExactlyEqual(Refusal, code="no-evidence"): ...


class AbsentGroup(Refusal, code="no-evidence"):
    stratum: Context
    group: Context


class WideGap(Refusal, code="no-evidence"):
    scope: Scope
    gap: Gap
    tolerance: Fraction


class WideBound(WideGap, code="no-evidence"): ...


class BlankGap(WideGap, code="no-evidence"): ...


class BlankCell(Refusal, code="no-evidence"):
    context: Context


class UnevenBlanks(Refusal, code="no-evidence"):
    groups: Names


class SpellingsDiffer(Refusal, code="no-evidence"):
    variable: str


class PickedStratum(Refusal, code="no-evidence"):
    variables: Names
    choices: int


class NoRange(Refusal, code="no-evidence"):
    variable: str


class UnlistedGroup(Refusal, code="no-evidence"):
    context: Context


class SmallGap(Refusal, code="no-evidence"):
    size: Fraction
    tolerance: Fraction


class WeakWitness(Refusal, code="no-evidence"):
    size: Fraction
    bound: Fraction
    choices: int
    tolerance: Fraction


class NoDifference(Refusal, code="no-evidence"): ...


class NotRejected(Refusal, code="no-evidence"):
    p_value: float
    level: Fraction


class SmallAverage(Refusal, code="no-evidence"):
    bound: Fraction
    tolerance: Fraction


class OtherValues(Refusal, code="mismatch"):
    variable: str
    other: str


class NotWidened(Refusal, code="no-evidence"):
    tolerance: Fraction


class MayHaveWidened(Refusal, code="no-evidence"):
    context: Context
    other: Context
    bound: Fraction
    tolerance: Fraction


class Unmatched(Refusal, code="no-evidence"):
    context: Context
    value: Value
    bound: Fraction
    tolerance: Fraction


class NotNumbers(Refusal, code="ill-formed"):
    variable: str


class NoShift(Refusal, code="no-evidence"):
    p_value: float
    level: Fraction


class NotShown(Refusal, code="no-evidence"): ...


class BlankDoubt(Refusal, code="no-evidence"): ...


class WideMean(Refusal, code="no-evidence"):
    bound: Fraction
    tolerance: Fraction


class LowRatio(Refusal, code="no-evidence"):
    ratio: Fraction
    higher: Context
    lower: Context
    one: Tally
    other: Tally


class Unsearchable(Refusal, code="ill-formed"):
    variable: str
    values: int
    most: int


class NoCandidate(Refusal, code="ill-formed"):
    variable: str


class WeakSubgroup(Refusal, code="no-evidence"):
    candidates: int
    level: Fraction


class ModelRejected(Refusal, code="no-evidence"):
    p: Fraction
    evidence: Evidence


class ModelNotRejected(Refusal, code="no-evidence"):
    p: Fraction
    evidence: Evidence


class RatesDiffer(Refusal, code="no-evidence"):
    evidence: Evidence


class RatesAlike(Refusal, code="no-evidence"):
    evidence: Evidence


class LevelSpent(Refusal, code="no-evidence"):
    level: Fraction
