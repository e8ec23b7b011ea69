"""Why a table's rows refuse a step. Those about the size of a gap are in `gap_reasons`."""

from collections.abc import Set
from fractions import Fraction

from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Gap, Scope
from tndpq.kernel.refusal import FILL_TARGETS, FIX_GRAPH, MORE_ROWS, Refusal
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Value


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


class AbsentGroup(Refusal, code="no-evidence"):
    message = "no row with {stratum} has {group}, so the groups cannot be compared there"
    help = "give fewer variables"
    stratum: Context
    group: Context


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
