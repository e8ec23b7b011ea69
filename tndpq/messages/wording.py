"""The words for each of the kernel's refusals. Braces name the refusal's facts."""

from functools import partial
from typing import NamedTuple

from tndpq.kernel import adjustment as a
from tndpq.kernel import reasons as no
from tndpq.kernel.model import reasons as model
from tndpq.kernel.refusal import Inexact, Refusal, TooManyDigits, Twice


class Words(NamedTuple):
    part: str
    """What to underline: see `syntax.spans.locate`."""
    message: str
    help: str = ""
    note: str = ""


_claim = partial(Words, "claim")
_number = partial(Words, "number")
_variable = partial(Words, "variable")
_rule = partial(Words, "rule")
_premise = partial(Words, "premise")
_premises = partial(Words, "premises")

_EXPLAIN = "see `tndpq explain {rule}`"
_FIX_GRAPH = "the graph lacks an edge or a hidden cause; add it, or give more variables"
_MORE_ROWS = "a test that finds nothing proves nothing; more rows may decide it"
_FEWER = "give fewer variables"
_BLANKS = "fill them in, count a blank as a decision with `let`, or leave them out with `where`"
_UNRECORDED = (
    "fill them in, or count a blank decision as a value with `let`; to ask only about the people whose "
    "group or stratum x is recorded, select `where x != missing`"
)

WORDS: dict[type[Refusal], Words] = {
    no.UnknownRule: _rule("there is no rule `{rule}`"),
    Inexact: _number("this needs an exact number", "write one such as 0.6 or 3/5; `?` and `~` need a rule"),
    TooManyDigits: _claim(
        "a number here would pass the limit of 10,000 digits",
        "use shorter fractions, or for a posterior fewer runs",
    ),
    no.TooManyRuns: _claim(
        "this passes the limit of 10^15 runs in a sample",
        "if the table is the whole classifier, add `exact` to its line",
    ),
    no.TooManyPairs: _claim("this passes the limit of 2,000,000 comparisons", _FEWER),
    Twice: _variable(
        "`{variable}` stands twice in this judgment",
        "give it one value, on one side; in a fairness judgment, give it one role",
    ),
    model.NoModel: _claim("this needs a model", 'add a line such as `model "lender.model.json"`'),
    model.NoDistribution: _rule(
        "a model has no rows, and says nothing of how its inputs are distributed",
        "ask about one input by `ground`, or about all by `splits` or `auto`",
    ),
    model.NoInput: _variable("the model has no input `{variable}`"),
    model.NoSuchEntry: _variable(
        "to the model, `{spelling}` is no value of `{variable}`", "this input takes a number"
    ),
    model.NoOrder: _variable(
        "a bound needs two numbers, and `{variable}` is a category or is compared with `missing`",
        "name its values with `=`, `!=` or `in (…)`",
    ),
    model.NoInputLeft: _variable(
        "`values` and `where` leave no value of `{variable}` that the model takes", "widen them"
    ),
    model.NarrowedAway: _variable(
        "this value of `{variable}` is not among the inputs in question",
        "the model does not take it, or `values` or `where` leaves it out",
    ),
    model.OpenInput: _claim(
        "the model's answer may depend on `{variable}`, which this context leaves open", "give it one value"
    ),
    model.NotTheOutput: _claim(
        "a model speaks only of its output, which the target names",
        "declare a `target` that is no input, and ask about that alone",
    ),
    model.OtherOutput: _claim(
        "a classifier gives probabilities and a regression gives values, and this model is the other kind",
        "for a regression write `σ |~ t = v` and `within ε in value`; for a classifier, `@ p` and `within ε`",
    ),
    model.AgainstModel: _number("the model gives {p} here", "ask it with `@ ? by ground`"),
    model.NotAllInputs: _claim(
        "a verdict on a model must be given all its other inputs, and this lacks {lacking}",
        "add them after `given`: a model does not say how its inputs are distributed",
    ),
    model.OneGroupLeft: _variable(
        "`{variable}` is left fewer than two values that the model knows, so no groups are compared",
        "widen its `values` or `where`",
    ),
    model.BadSplit: _rule(
        "the tree of splits does not fit this model, at its entry {place}",
        "find the splits again with `by auto`",
    ),
    model.WideBox: _claim(
        "these splits do not bound every gap by {tolerance}",
        "`by auto` looks for finer splits, or for a witness",
        "the box at entry {place} allows a gap of {bound}",
    ),
    model.ModelTooLarge: _claim(
        "this model's trees have more cells than the limit for a proof",
        "narrow the inputs with `where`, or fit shallower trees",
    ),
    no.NoValue: _variable("no value of `{variable}` fits this", "leave it at least one value"),
    no.NoEvent: _claim("this judgment has nothing on its right"),
    no.NoTarget: _claim("a fairness judgment needs a target", "add a line such as `target Loan`"),
    no.Unprotected: _variable("`{variable}` is not declared protected", "add `protected {variable}`"),
    no.UndeclaredValue: _variable("`{value}` is not among the declared values of `{variable}`"),
    no.UnseenValue: _variable("`{value}` occurs nowhere in the column `{variable}`"),
    no.HiddenValues: Words(
        "",
        "`{variable}` is {values} in some of the rows used, which `values {variable}` does not list",
        "list it; neither `latent` nor `probability` takes a value out of a table",
    ),
    no.NotAProbability: _number(
        "{number} is not a probability", "it must lie from 0 to 1; check the premises"
    ),
    no.EmptyInterval: _number(
        "this interval is empty, or reaches outside [0, 1]",
        "it needs 0 ≤ low ≤ high ≤ 1; two intervals must overlap to be contracted",
    ),
    no.NotACount: _number("this is not a count of runs", "in `k of n`, n must be above 0 and k from 0 to n"),
    no.ImproperPrior: _claim(
        "this prior is not a distribution over rates that includes the one asked about",
        "list each rate once, from 0 to 1, with weights that sum to 1",
    ),
    no.ImpossibleCount: _claim("no rate of this prior could give this count", "widen the prior"),
    no.CompoundLine: _claim(
        "a `ground` line is about one value of one variable", "derive the rest by `sum` or `product`"
    ),
    no.TwoAnswers: _number(
        "one query has two probabilities", "remove one of the two lines", "they say {sequents}"
    ),
    no.WrongSum: _number(
        "these probabilities sum to {total}",
        "a variable's values sum to at most 1, and to exactly 1 when all are listed",
        "{sequents}",
    ),
    no.Unlisted: _claim(
        "no `ground` line lists this sequent", "list it, or derive it from one by `weakening`"
    ),
    no.Unobserved: _claim("no `observed` line lists this count", "list it, or pool some by `update`"),
    no.NoRows: _claim(
        "none of the rows used has {context}",
        "check the values and the `where` lines, or ask about fewer variables",
    ),
    no.NoColumn: _variable("the table has no column `{variable}`"),
    no.OnlyProbabilities: _variable(
        "`{variable}` is known only by its probabilities, so no row matches a value of it",
        "keep it on the right",
    ),
    no.NoCounts: _claim(
        "probability columns and fractional weights give no counts of runs", "use `|~` and `ground`"
    ),
    no.NoTable: _rule("this needs a table", "add a `data` line; listed sequents show `unfair` by `witness`"),
    no.OtherKind: _rule("this rule concludes {kind}", _EXPLAIN),
    no.OtherVerdict: _rule("here this rule can only conclude `{verdict}`", _EXPLAIN),
    no.OtherConclusion: _claim(
        "this is not what `{rule}` concludes",
        "correct the claim, or cite other premises",
        "it concludes: {derived}",
    ),
    no.ForeignPremise: _premises("a premise was not accepted in this proof"),
    no.PremiseCount: _premises("`{rule}` takes {wanted}, and this cites {cited}", _EXPLAIN),
    no.PremiseKind: _premise("this premise must be {kind}", _EXPLAIN, "it is {found}"),
    no.PremiseShape: _premises("the premises of `{rule}` must be {shape}", _EXPLAIN),
    no.NoOverlap: _premises(
        "these paths do not join into a longer one",
        "they must overlap, end to start, in at least one edge, and share no other node",
        "one runs through {first}; the other through {second}",
    ),
    no.NotOneVariable: _claim(
        "`{rule}` must {verb} one variable and change no other", "take a step for each, or write `by auto`"
    ),
    no.DerivedWitness: _premise(
        "a witness must be proved `by ground`",
        "cite a step that is `by ground`, or that follows from `ground` lines alone",
    ),
    no.WitnessContext: _premises(
        "a witness gives one known value to each protected and given variable, and to no other",
        "cite other sequents, or use `test`",
        "that is not so of {sequent}",
    ),
    no.TwoStrata: _premises(
        "the witnesses differ in `{variable}`, which is given", "cite two sequents with the same `{variable}`"
    ),
    no.WrongDirection: _claim(
        "fairness passes only to a subset, and unfairness only to a superset",
        "prove it directly: parts that are each fair can be unfair together",
    ),
    no.NotDisjoint: _premises(
        "two premises cover `{variable}: {shared}`, so it would count twice",
        "cite premises that share no value; `difference` can take the shared part out",
    ),
    no.NotASubset: _premises("`{part}` is not a proper subset of `{whole}`", "cite the larger set first"),
    no.ZeroDivisor: _premises(
        "the second premise is 0, and cannot be divided by",
        "these premises leave the conclusion open; cite others",
    ),
    no.NotExclusive: _premises(
        "the contexts of these counts do not keep their runs apart as `{rule}` needs",
        "they must give one variable values that do not overlap and, for `update`, agree on the rest",
    ),
    no.OtherProcess: _premises(
        "the model is about another process than the count",
        "everything left of the model's `|~` must also stand left of the count's `|-`",
    ),
    no.NoGraph: _claim("this needs a causal graph, and none is declared", "add `graph a -> b, …`"),
    no.NoNode: _variable("`{variable}` is not a node of the graph"),
    no.Misspelt: _variable(
        "`{variable}` is not a node of the graph, but `{node}` is",
        "write `{node}`; if `{variable}` is another variable, add it to the graph with its edges",
    ),
    no.AgainstDefinition: _claim(
        "the graph and the `let` lines together make a cycle through {cycle}",
        "a `let` is an effect of the columns that it reads; turn the edge that says otherwise",
    ),
    no.NoEdge: _claim("the graph has no edge {edge}", "`edge` is for immediate causes, in their direction"),
    no.LatentNode: _variable("`{variable}` is latent, so no row says its value", "use observed variables"),
    no.OtherGraph: _claim(
        "the causal relations on the left are not the declared graph", "write all of its edges, or none"
    ),
    no.Adjacent: _variable(
        "`{variable}` and `{other}` are directly linked",
        "no context blocks an edge; only the classifier's own answers can show fairness, by `exhaustion`",
        "the graph has {edge}",
    ),
    no.Connected: _variable("`{variable}` may tell us more about `{other}`"),
    no.OpenUnderDo: _variable("{fault}"),
    no.CarriesEffect: _variable(
        "the graph lets `{variable}` affect the target",
        "`exchange` shows what setting it does to the shares; no table shows that it moves nobody",
        "the path {path} is directed",
    ),
    no.Descends: _variable(
        "`{variable}` descends from a variable that is set, so it cannot single out the people compared",
        "give, and select by, only what the protected variables do not cause",
        "the path {path} is directed",
    ),
    no.Unsettable: _variable(
        "`{variable}` cannot be set apart from the columns that its `let` reads",
        "set the column itself, or draw its effects and write each `where` from `{variable}`",
        "the graph has {path}, which passes `{variable}` by",
    ),
    no.NotObserved: _variable(
        "this needs `{variable}` to be observed, and here it is set by `do`",
        "no row, count or independence speaks of that world; reach it by `exchange`, `action` or `by auto`",
    ),
    no.CompoundSetting: _variable("`do` sets `{variable}` to one known value", "write a step for each value"),
    no.OtherMove: _claim("`{rule}` must move {what}", _EXPLAIN),
    no.OtherLemma: _premises(
        "this step needs `{needed}`", "derive that by `subset`, `union` and `symmetry`, or `by auto`"
    ),
    no.CompoundStratum: _variable(
        "an independence speaks of single known values of `{variable}`, and may fail in a mixture of them",
        "take a step for each value",
    ),
    no.NotAnIndependence: _premises(
        "`{verdict}` is not an independence",
        "`{rule}` needs `fair` with no tolerance; `definition`, no `among`",
    ),
    no.NotExhaustive: _premises(
        "the cases have probability {total} in all, not 1", "add a pair for each other case"
    ),
    no.OnlyEstimated: _premise(
        "this is a sample's estimate, so it may be the higher by chance",
        "compare counts, with `excess σ1 vs σ2 |- e`; or add `exact`, if the table is the whole classifier",
    ),
    no.NotHigher: _premises("{first} is not higher than {second}", "cite the higher sequent first"),
    no.SharesHidePeople: _premises(
        "`fair do` does not give `counterfactually fair`",
        "shares can stay put while every person's result changes; only `action` shows that none does",
    ),
    no.BlanksMayMakeGap: _claim("the empty cells of {variables} could account for the gap", _UNRECORDED),
    no.BlanksMayHideGap: _claim("the empty cells of {variables} could hide a wider gap", _UNRECORDED),
    no.BlankShare: _premises(
        "this share depends on what the empty cells of {variables} would hold",
        _UNRECORDED,
        "it could be anything from {low} to {high}",
    ),
    no.AgainstGraph: _claim("the graph leaves no way for `{verdict}` to hold", _FIX_GRAPH),
    no.AgainstHypothesis: _claim(
        "the table has no gap that would make it `{verdict}`", "correct the hypothesis"
    ),
    no.AgainstTolerance: _claim("the data show a gap wider than {tolerance}", "correct the hypothesis"),
    no.AgainstLines: _claim(
        "the listed lines, or earlier steps, contradict this",
        "correct the step, or those lines",
        "they give {sequents}",
    ),
    no.DependentLines: _claim(
        "the listed sequents show that `{variable}` depends on {added}",
        _FIX_GRAPH,
        "if it did not, these could not all hold: {sequents}",
    ),
    no.DependentTable: _claim("in this table {about} depends on {groups}", _FIX_GRAPH, "{gap}"),
    no.DependentSample: _claim(
        "the data refute that {about} is independent of {groups}",
        _FIX_GRAPH,
        "the stratified test gives {p_value} at α = {alpha}",
    ),
    no.AgainstRows: _number(
        "{p} was estimated from other rows, and the rows of this context contradict it",
        "start from a sequent that rests on more rows",
        "they give {tally}, which allows {low} to {high}",
    ),
    no.ImpossibleContext: _premises(
        "this premise says nothing, since its value of `{variable}` has probability 0",
        "start from a value that can occur",
        "{sequents}",
    ),
    no.ImpossibleGroup: _claim(
        "nobody has {context}, so what is observed says nothing of setting the group there",
        "give fewer variables, or prove it `by action`",
        "{sequents}",
    ),
    no.AgainstPresumed: _claim(
        "this shows that nobody has {context}, but step {name} needs someone to",
        "derive that step from a context that can occur",
    ),
    no.NotCertain: _number(
        "these estimates add up to {p} for an event that every row has",
        "they come from different rows; take them all from one context",
    ),
    no.AgainstTable: _number(
        "the table contradicts this", "write the table's number, or `@ ? by ground`", "it gives {tally}"
    ),
    no.AgainstObserved: _number(
        "an `observed` line contradicts this",
        "the same runs have one count, and the counts of parts add up to that of their whole",
        "it says {found}",
    ),
    no.ObservedGap: _number(
        "the `observed` runs differ between the groups by more than chance allows",
        "the graph or the `ground` lines are not those of the classifier that made these runs",
        "one line says {higher}, and another {lower}",
    ),
    no.AgainstRecount: _number(
        "the table contradicts this count",
        "write the table's count, or `@ ? by observation`",
        "it gives {tally}",
    ),
    no.AgainstStep: _claim(
        "this contradicts step {name}",
        "one of the two rests on a wrong graph or an unlucky test",
        "that step proves {earlier}",
    ),
    no.OneGroup: _claim("there is only one group of {protected}", "fairness compares two or more"),
    no.AbsentValue: _variable(
        "no row used has `{variable}` = {values}",
        "an absent group cannot be shown to be treated alike; add its rows, or take it out of `values`",
    ),
    no.NeverExactlyEqual: _claim(
        "no sample can show that two probabilities are exactly equal",
        "add `within 0.05`; or `exact` on the data line, if the table is the whole classifier",
    ),
    no.AbsentGroup: _claim(
        "no row with {stratum} has {group}, so the groups cannot be compared there", _FEWER
    ),
    no.WideGap: _claim(
        "a gap is wider than {tolerance}", "prove `unfair` by `test` or `witness`, or widen `within`", "{gap}"
    ),
    no.WideBound: _claim(
        "the sample cannot rule out a gap wider than {tolerance}",
        "use more rows or fewer given variables, or widen `within`",
        "{gap}",
    ),
    no.BlankGap: _claim(
        "the rows without a target could hide a gap wider than {tolerance}", _BLANKS, "{gap}"
    ),
    no.BlankCell: _claim("no row with {context} has a target, so they could hide any gap", _BLANKS),
    no.UnevenBlanks: _claim(
        "some groups of {groups} lack a target far more often, so the other rows cannot test the graph",
        _BLANKS,
    ),
    no.SpellingsDiffer: _variable(
        "spellings of `{variable}` that count as one value hide a gap far beyond chance",
        "keep them apart with `distinct {variable}`, or merge them on purpose with `let`",
    ),
    no.PickedStratum: _premises(
        "this stratum of {variables} is one of {choices}, and its test does not survive having been picked",
        "prove it directly, without `among`, `by test` or `by witness`",
    ),
    no.NoRange: _variable("the values of `{variable}` are not declared", "add `values {variable} = …`"),
    no.UnlistedGroup: _claim(
        "the target's whole distribution is not listed for {context}",
        "add `ground` lines, and the target's `values`",
    ),
    no.SmallGap: _premises(
        "the witnesses differ by {size}, not beyond {tolerance}",
        "cite two that differ more, or lower `beyond`",
    ),
    no.WeakWitness: _premises(
        "this sample does not show that the true gap exceeds {tolerance}",
        "`test` and `average` pool the strata, and need fewer rows",
        "the gap seen is {size}, and its lower bound {bound}, "
        "allowing for the {choices} comparisons that could have been picked",
    ),
    no.NoDifference: _claim(
        "in this table, groups that agree on the given variables never differ", "try `fair` by `exhaustion`"
    ),
    no.NotRejected: _claim(
        "the stratified test finds no dependence", _MORE_ROWS, "{p_value} at level {level}"
    ),
    a.NotASample: _claim(
        "only a sample's rows can be adjusted", "give the controls with `given`, or leave out `exact`"
    ),
    a.FewToAdjust: _claim("fewer than two groups have {fewest} rows, too few to adjust", "use more rows"),
    a.SmallAdjusted: _claim(
        "no adjusted gap is shown to exceed {tolerance}", _MORE_ROWS, "the highest lower bound is {bound}"
    ),
    a.ConstantControl: _variable(
        "the control `{variable}` has one value in all the rows compared", "leave it out of the controls"
    ),
    a.FixedGroup: _variable(
        "the control `{variable}` fixes the group, so no two people alike in it can be compared",
        "leave it out of the controls",
    ),
    a.GroupsApart: _variable(
        "the controls together fix the group, `{variable}` most of all, so nobody has a counterpart",
        "use fewer controls, or more rows",
    ),
    a.NoFit: _variable(
        "the fit to the controls does not converge, least of all for `{variable}`",
        "leave it out of the controls, or cut it into bins with `let`",
    ),
    a.ManyLevels: _variable(
        "the control `{variable}` is a category of {levels} values, more than the limit of {most}",
        "merge its rare values with `let`, or leave it out of the controls",
    ),
    a.TextInNumbers: _variable(
        "the control `{variable}` is a column of numbers, but holds the text `{text}`",
        "correct it, or declare it `missing` (--missing); if the numbers are codes, say so with `distinct`",
    ),
    a.ManyToAdjust: _claim(
        "an adjusted test has a limit of {most} {what}",
        "use fewer; for a score, audit a cutoff of it with `let`",
    ),
    a.DependentAdjusted: _claim(
        "the sample contradicts the graph: adjusted for {given}, {about} still differs with {groups}",
        _FIX_GRAPH,
        "exact strata are too thin to tell, and the adjusted test gives {p_value}",
    ),
    no.SmallAverage: _claim(
        "no average gap is shown to exceed {tolerance}", _MORE_ROWS, "the highest lower bound is {bound}"
    ),
    no.OtherValues: _variable(
        "`{variable}` and `{other}` do not give their decisions in the same values",
        "define each decision with `let`, so that both are true or false",
    ),
    no.NotWidened: _claim("no gap is shown to have widened by more than {tolerance}", _MORE_ROWS),
    no.MayHaveWidened: _claim(
        "a gap may have widened by more than {tolerance}",
        "allow more, or bring more rows",
        "between {context} and {other}, the change may be as much as {bound}",
    ),
    no.Unmatched: _claim(
        "the two classifiers are not shown to lie within {tolerance}",
        "allow more, or give fewer variables",
        "for {context}, their shares of {value} may be {bound} apart",
    ),
    no.NotNumbers: _variable(
        "`{variable}` is not a column of numbers, so it has no order", "compare its values one by one"
    ),
    no.NoShift: _claim("the rank test finds no dependence", _MORE_ROWS, "{p_value} at level {level}"),
    no.NotShown: _claim("the rows show no such gap between two known groups", _MORE_ROWS),
    no.BlankDoubt: _claim("the rows without a target could make this false", _BLANKS),
    no.WideMean: _claim(
        "a group's mean absolute gap may be as wide as {bound}, which is not within {tolerance}",
        "use more rows or fewer given variables, or widen `within`",
        "rows with no counterpart count as a gap of 1",
    ),
    no.LowRatio: _claim(
        "a ratio below {ratio} is not ruled out",
        "use more rows or fewer given variables, or try `unfair`",
        "it is {other} for {lower}, and {one} for {higher}",
    ),
    no.Unsearchable: _variable(
        "a searched column needs 2 to {most} values, and `{variable}` has {values}",
        "leave it out or, if it holds numbers, read them in order",
    ),
    no.NoCandidate: _variable(
        "the search does not allow this condition on `{variable}`", "see `tndpq explain search`"
    ),
    no.WeakSubgroup: _claim(
        "no gap in this subgroup survives its having been picked from {candidates}",
        "search fewer columns, or use more rows",
        "its test must pass at level {level}",
    ),
    no.ModelRejected: _claim(
        "the count rejects the model: {p} lies outside its interval", "try `untrust`", "{evidence}"
    ),
    no.ModelNotRejected: _claim(
        "the count does not reject the model: {p} lies inside its interval", "try `trust`", "{evidence}"
    ),
    no.RatesDiffer: _claim("Fisher's test finds that the rates differ", "try `untrust`", "{evidence}"),
    no.RatesAlike: _claim("Fisher's test does not show this difference", _MORE_ROWS, "{evidence}"),
    no.LevelSpent: _premises("the levels add up to {level}, so this says nothing", "intersect fewer"),
}
