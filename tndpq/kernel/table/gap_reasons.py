"""Why the kernel refuses to bound a table's gap, to measure it, or to search for it."""

from fractions import Fraction

from tndpq.kernel.context import Context
from tndpq.kernel.reasons import WideGap
from tndpq.kernel.refusal import FILL_TARGETS, MORE_ROWS, Refusal
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Value


class TooManyPairs(Refusal, code="limit"):
    message = "this passes the limit of 2,000,000 comparisons"
    help = "give fewer variables"


class NeverExactlyEqual(Refusal, code="no-evidence"):
    message = "no sample can show that two probabilities are exactly equal"
    help = "add `within 0.05`; or `exact` on the data line, if the table is the whole classifier"


class WideBound(WideGap, code="no-evidence"):
    message = "the sample cannot rule out a gap wider than {tolerance}"
    note = "{gap}"
    help = "use more rows or fewer given variables, or widen `within`"


class BlankGap(WideGap, code="no-evidence"):
    message = "the rows without a target could hide a gap wider than {tolerance}"
    note = "{gap}"
    help = FILL_TARGETS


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


class BlanksUndecided(Refusal, code="no-evidence"):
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
