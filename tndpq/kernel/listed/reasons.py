"""Why the kernel refuses a step about listed lines."""

from collections.abc import Sequence
from fractions import Fraction

from tndpq.kernel.context import Context, Names
from tndpq.kernel.judgments import Frequency, Sequent
from tndpq.kernel.refusal import FIX_GRAPH, Refusal
from tndpq.kernel.values import Value


class CompoundLine(Refusal, code="incoherent"):
    message = "a `ground` line is about one value of one variable"
    help = "derive the rest by `sum` or `product`"


class TwoAnswers(Refusal, code="incoherent", at="number"):
    message = "one query has two probabilities"
    note = "they say {sequents}"
    help = "remove one of the two lines"
    sequents: Sequence[Sequent]


class WrongSum(Refusal, code="incoherent", at="number"):
    message = "these probabilities sum to {total}"
    note = "{sequents}"
    help = "a variable's values sum to at most 1, and to exactly 1 when all are listed"
    sequents: Sequence[Sequent]
    total: Fraction


class Unlisted(Refusal, code="not-ground"):
    message = "no `ground` line lists this sequent"
    help = "list it, or derive it from one by `weakening`"


class Unobserved(Refusal, code="not-ground"):
    message = "no `observed` line lists this count"
    help = "list it, or pool some by `update`"


class AgainstLines(Refusal, code="refuted"):
    message = "the listed lines, or earlier steps, contradict this"
    note = "they give {sequents}"
    help = "correct the step, or those lines"
    sequents: Sequence[Sequent]


class DependentLines(Refusal, code="refuted"):
    message = "the listed sequents show that `{variable}` depends on {added}"
    note = "if it did not, these could not all hold: {sequents}"
    help = FIX_GRAPH
    added: Names
    variable: str
    sequents: Sequence[Sequent]


class ImpossibleContext(Refusal, code="refuted", at="premises"):
    message = "this premise says nothing, since its value of `{variable}` has probability 0"
    note = "{sequents}"
    help = "start from a value that can occur"
    variable: str
    sequents: Sequence[Sequent]


class ImpossibleGroup(Refusal, code="refuted"):
    message = "nobody has {context}, so what is observed says nothing of setting the group there"
    note = "{sequents}"
    help = "give fewer variables, or prove it `by action`"
    context: Context
    sequents: Sequence[Sequent]


class AgainstPresumed(Refusal, code="refuted"):
    message = "this shows that nobody has {context}, but step {name} needs someone to"
    help = "derive that step from a context that can occur"
    name: str
    context: Context


class AgainstObserved(Refusal, code="refuted", at="number"):
    message = "an `observed` line contradicts this"
    note = "it says {found}"
    help = "the same runs have one count, and the counts of parts add up to that of their whole"
    found: Frequency


class ObservedGap(Refusal, code="refuted", at="number"):
    message = "the `observed` runs differ between the groups by more than chance allows"
    note = "one line says {higher}, and another {lower}"
    help = "the graph or the `ground` lines are not those of the classifier that made these runs"
    higher: Frequency
    lower: Frequency


class NoRange(Refusal, code="no-evidence", at="variable"):
    message = "the values of `{variable}` are not declared"
    help = "add `values {variable} = …`"
    variable: str


class UnlistedGroup(Refusal, code="no-evidence"):
    message = "the target's whole distribution is not listed for {context}"
    help = "add `ground` lines, and the target's `values`"
    context: Context


class UnknownOutcome(Refusal, code="no-evidence"):
    message = "some counted runs have `{variable}: missing`, and they could hide a gap"
    help = "if that is a decision, give it a name; a table's rows without a target are allowed for"
    variable: str


class UncountedValue(Refusal, code="no-evidence"):
    message = "the `observed` lines do not count `{variable}: {value}` for {context}"
    help = "correct the value, or add that line; where `values` are declared, the last one's count follows"
    variable: str
    value: Value
    context: Context


class UncountedGroup(Refusal, code="no-evidence"):
    message = "the `observed` lines do not count every outcome for {context}"
    help = "add those lines, and declare the `values` of the target and of any variable to pool over"
    context: Context
