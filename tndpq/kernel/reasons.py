"""The refusals that several rules or sources share. Any other stands beside the code that raises it."""

from collections.abc import Set
from fractions import Fraction

from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Gap, Scope
from tndpq.kernel.refusal import FILL_CELLS, SEE_RULE, Refusal
from tndpq.kernel.values import Value, Values


class NoDistribution(Refusal, code="not-ground", at="rule"):
    message = "a model has no rows, and says nothing of how its inputs are distributed"
    help = "ask about one input by `ground`, or about all by `splits` or `auto`"


class TooManyRuns(Refusal, code="limit"):
    message = "this passes the limit of 10^15 runs in a sample"
    help = "if the table is the whole classifier, add `exact` to its line"


class NoTarget(Refusal, code="ill-formed"):
    message = "a fairness judgment needs a target"
    help = "add a line such as `target Loan`"


class UnseenValue(Refusal, code="unknown-value", at="variable"):
    message = "`{value}` occurs nowhere in the column `{variable}`"
    variable: str
    value: Value
    known: Set[Value]


class NotAProbability(Refusal, code="probability", at="number"):
    message = "{number} is not a probability"
    help = "it must lie from 0 to 1; check the premises"
    number: Fraction


class EmptyInterval(Refusal, code="probability", at="number"):
    message = "this interval is empty, or reaches outside [0, 1]"
    help = "it needs 0 ≤ low ≤ high ≤ 1; two intervals must overlap to be contracted"


class NotACount(Refusal, code="probability", at="number"):
    message = "this is not a count of runs"
    help = "in `k of n`, n must be above 0 and k from 0 to n"


class NoRows(Refusal, code="not-ground"):
    message = "none of the rows used has {context}"
    help = "check the values and the `where` lines, or ask about fewer variables"
    context: Context


class NoColumn(Refusal, code="not-ground", at="variable"):
    message = "the table has no column `{variable}`"
    variable: str


class NoTable(Refusal, code="not-ground", at="rule"):
    message = "this needs a table"
    help = "add a `data` line; listed sequents show `unfair` by `witness`"


class OtherVerdict(Refusal, code="mismatch", at="rule"):
    message = "here this rule can only conclude `{verdict}`"
    help = SEE_RULE
    verdict: str


class PremiseShape(Refusal, code="premise", at="premises"):
    message = "the premises of `{rule}` must be {shape}"
    help = SEE_RULE
    shape: str


class WrongDirection(Refusal, code="premise"):
    message = "fairness passes only to a subset, and unfairness only to a superset"
    help = "prove it directly: parts that are each fair can be unfair together"


class NotDisjoint(Refusal, code="premise", at="premises"):
    message = "two premises cover `{variable}: {shared}`, so it would count twice"
    help = "cite premises that share no value; `difference` can take the shared part out"
    variable: str
    shared: Values


class NoGraph(Refusal, code="wrong-graph"):
    message = "this needs a causal graph, and none is declared"
    help = "add `graph a -> b, …`"


class Misspelt(Refusal, code="wrong-graph", at="variable"):
    message = "`{variable}` is not a node of the graph, but `{node}` is"
    help = "write `{node}`; if `{variable}` is another variable, add it to the graph with its edges"
    variable: str
    node: str


class OneGroup(Refusal, code="no-evidence"):
    message = "there is only one group of {protected}"
    help = "fairness compares two or more"
    protected: Names


class WideGap(Refusal, code="no-evidence"):
    message = "a gap is wider than {tolerance}"
    note = "{gap}"
    help = "prove `unfair` by `test` or `witness`, or widen `within`"
    scope: Scope
    gap: Gap
    tolerance: Fraction


class SmallGap(Refusal, code="no-evidence", at="premises"):
    message = "the witnesses differ by {size}, not beyond {tolerance}"
    help = "cite two that differ more, or lower `beyond`"
    size: Fraction
    tolerance: Fraction


class BlankShare(Refusal, code="no-evidence", at="premises"):
    message = "this share depends on what the empty cells of {variables} would hold"
    note = "it could be anything from {low} to {high}"
    help = FILL_CELLS
    variables: Names
    low: Fraction
    high: Fraction
