"""Why the kernel refuses a step about a table."""

from collections.abc import Set
from fractions import Fraction

from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Gap, Scope
from tndpq.kernel.reasons import WideGap
from tndpq.kernel.refusal import FILL_TARGETS, FIX_GRAPH, MORE_ROWS, Refusal
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Value


class TooManyPairs(Refusal, code="limit"):
    message = "this passes the limit of 2,000,000 comparisons"
    help = "give fewer variables"


class HiddenValues(Refusal, code="undeclared-value", at=""):
    message = "`{variable}` is {values} in some of the rows used, which `values {variable}` does not list"
    help = "list it; neither `latent` nor `probability` takes a value out of a table"
    variable: str
    values: Set[Value]


class OnlyProbabilities(Refusal, code="not-ground", at="variable"):
    message = "`{variable}` is known only by its probabilities, so no row matches a value of it"
    help = "keep it on the right"
    variable: str


class NoCounts(Refusal, code="not-ground"):
    message = "probability columns and fractional weights give no counts of runs"
    help = "use `|~` and `ground`"


class AgainstTolerance(Refusal, code="refuted"):
    message = "the data show a gap wider than {tolerance}"
    help = "correct the hypothesis"
    tolerance: Fraction


class DependentTable(Refusal, code="refuted"):
    message = "in this table {about} depends on {groups}"
    note = "{gap}"
    help = FIX_GRAPH
    scope: Scope
    gap: Gap


class DependentSample(Refusal, code="refuted"):
    message = "the data refute that {about} is independent of {groups}"
    note = "the stratified test gives {p_value} at α = {alpha}"
    help = FIX_GRAPH
    scope: Scope
    p_value: float


class AgainstRows(Refusal, code="refuted", at="number"):
    message = "{p} was estimated from other rows, and the rows of this context contradict it"
    note = "they give {tally}, which allows {low} to {high}"
    help = "start from a sequent that rests on more rows"
    p: Fraction
    tally: Tally
    low: Fraction
    high: Fraction


class AgainstTable(Refusal, code="refuted", at="number"):
    message = "the table contradicts this"
    note = "it gives {tally}"
    help = "write the table's number, or `@ ? by ground`"
    tally: Tally


class AgainstRecount(Refusal, code="refuted", at="number"):
    message = "the table contradicts this count"
    note = "it gives {tally}"
    help = "write the table's count, or `@ ? by observation`"
    tally: Tally | None


class AbsentValue(Refusal, code="no-evidence", at="variable"):
    message = "no row used has `{variable}` = {values}"
    help = "an absent group cannot be shown to be treated alike; add its rows, or take it out of `values`"
    variable: str
    values: Set[Value]


class NeverExactlyEqual(Refusal, code="no-evidence"):
    message = "no sample can show that two probabilities are exactly equal"
    help = "add `within 0.05`; or `exact` on the data line, if the table is the whole classifier"


class AbsentGroup(Refusal, code="no-evidence"):
    message = "no row with {stratum} has {group}, so the groups cannot be compared there"
    help = "give fewer variables"
    stratum: Context
    group: Context


class WideBound(WideGap, code="no-evidence"):
    message = "the sample cannot rule out a gap wider than {tolerance}"
    note = "{gap}"
    help = "use more rows or fewer given variables, or widen `within`"


class BlankGap(WideGap, code="no-evidence"):
    message = "the rows without a target could hide a gap wider than {tolerance}"
    note = "{gap}"
    help = FILL_TARGETS


class BlankCell(Refusal, code="no-evidence"):
    message = "no row with {context} has a target, so they could hide any gap"
    help = FILL_TARGETS
    context: Context


class UnevenBlanks(Refusal, code="no-evidence"):
    message = "some groups of {groups} lack a target far more often, so the other rows cannot test the graph"
    help = FILL_TARGETS
    groups: Names


class SpellingsDiffer(Refusal, code="no-evidence", at="variable"):
    message = "spellings of `{variable}` that count as one value hide a gap far beyond chance"
    help = "keep them apart with `distinct {variable}`, or merge them on purpose with `let`"
    variable: str


class NoDifference(Refusal, code="no-evidence"):
    message = "in this table, groups that agree on the given variables never differ"
    help = "try `fair` by `exhaustion`"


class NotRejected(Refusal, code="no-evidence"):
    message = "the {test} test finds no dependence"
    note = "{p_value} at level {level}"
    help = MORE_ROWS
    test: str
    p_value: float
    level: Fraction


class SmallBound(Refusal, code="no-evidence"):
    message = "no {measure} is shown to exceed {tolerance}"
    note = "the highest lower bound is {bound}"
    help = MORE_ROWS
    measure: str
    bound: Fraction
    tolerance: Fraction


class OtherValues(Refusal, code="mismatch", at="variable"):
    message = "`{variable}` and `{other}` do not give their decisions in the same values"
    help = "define each decision with `let`, so that both are true or false"
    variable: str
    other: str


class MayHaveWidened(Refusal, code="no-evidence"):
    message = "a gap may have widened by more than {tolerance}"
    note = "between {context} and {other}, the change may be as much as {bound}"
    help = "allow more, or bring more rows"
    context: Context
    other: Context
    bound: Fraction
    tolerance: Fraction


class Unmatched(Refusal, code="no-evidence"):
    message = "the two classifiers are not shown to lie within {tolerance}"
    note = "for {context}, their shares of {value} may be {bound} apart"
    help = "allow more, or give fewer variables"
    context: Context
    value: Value
    bound: Fraction
    tolerance: Fraction


class NotNumbers(Refusal, code="ill-formed", at="variable"):
    message = "`{variable}` is not a column of numbers, so it has no order"
    help = "compare its values one by one"
    variable: str


class NotShown(Refusal, code="no-evidence"):
    message = "the rows show no such gap between two known groups"
    help = MORE_ROWS


class BlankDoubt(Refusal, code="no-evidence"):
    message = "the rows without a target could make this false"
    help = FILL_TARGETS


class WideMean(Refusal, code="no-evidence"):
    message = "a group's mean absolute gap may be as wide as {bound}, which is not within {tolerance}"
    note = "rows with no counterpart count as a gap of 1"
    help = "use more rows or fewer given variables, or widen `within`"
    bound: Fraction
    tolerance: Fraction


class LowRatio(Refusal, code="no-evidence"):
    message = "a ratio below {ratio} is not ruled out"
    note = "it is {other} for {lower}, and {one} for {higher}"
    help = "use more rows or fewer given variables, or try `unfair`"
    ratio: Fraction
    higher: Context
    lower: Context
    one: Tally
    other: Tally


class Unsearchable(Refusal, code="ill-formed", at="variable"):
    message = "a searched column needs 2 to {most} values, and `{variable}` has {values}"
    help = "leave it out or, if it holds numbers, read them in order"
    variable: str
    values: int
    most: int


class NoCandidate(Refusal, code="ill-formed", at="variable"):
    message = "the search does not allow this condition on `{variable}`"
    help = "see `tndpq explain search`"
    variable: str


class WeakSubgroup(Refusal, code="no-evidence"):
    message = "no gap in this subgroup survives its having been picked from {candidates}"
    note = "its test must pass at level {level}"
    help = "search fewer columns, or use more rows"
    candidates: int
    level: Fraction
