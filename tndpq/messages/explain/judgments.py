"""What each form of judgment says, and which rules conclude it."""

from typing import NamedTuple


class Form(NamedTuple):
    """`examples` are whole judgments, and `also` the other words and symbols that name the entry."""

    examples: tuple[str, ...]
    meaning: str
    rules: str
    also: tuple[str, ...] = ()


JUDGMENTS = {
    "sequent": Form(
        ("Age: 27, MS: married + divorced |~ Loan: yes @ 3/5", "|~ Job: yes * Loan: not yes @ ?"),
        """Among the people in the context on the left, the event on the right has exactly this probability.
`+` joins values, `not` takes all others, `*` joins events, and `?` leaves the number to the kernel. It says
nothing of a context with more or fewer variables, and nothing at all if nobody can have the context.""",
        "ground weakening strengthening negation sum difference product quotient application total",
        ("|~",),
    ),
    "conditional": Form(
        ("Age: 27 |~ Job: yes => Loan: yes @ 0.6",),
        """The second event has this probability among those in the context who have the first. It does not
nest, and only `application` takes it as a premise.""",
        "abstraction",
        ("=>",),
    ),
    "interval": Form(
        ("day: mon |~ face: six @ [~0.108, ~0.323]",),
        """The probability lies between these bounds. One that comes from a count is wrong with chance at
most α.""",
        "interval contraction",
    ),
    "prediction": Form(
        ("age: 30 |~ price = 125/2",),
        """A regression predicts this number for every input that the context allows. It needs a
`model`.""",
        "ground",
    ),
    "cause": Form(
        ("Age -> Job",),
        """The first variable is an immediate cause of the second: the graph has this edge. In a `graph`
line, and on a sequent's left, `a <-> b` says that the two share a hidden cause.""",
        "edge",
        ("->", "<->"),
    ),
    "mediate": Form(
        ("Gen ->* Loan via {Gen, Job, Loan}",),
        """A chain of edges leads from the first variable to the second. The set has all its nodes, with the
ends.""",
        "reflexive transitive descent",
        ("->*",),
    ),
    "path": Form(
        ("A <> T via {B} colliders {C: {C, D}}",),
        """The graph has a path between the two variables. `via` has its non-colliders, and `colliders` each
collider with itself and some of its descendants. An empty part is left out.""",
        "chain fork collider transitivity",
        ("<>",),
    ),
    "fair": Form(
        ("fair Gen, Etn given Age within 0.05", "fair race on rearrested among flag: true"),
        """People who agree on the variables `given` get one distribution of the target, whatever their
values of the protected variables. `within` lets each value's probability vary by that much. `on` puts
another variable in the target's place, and `among` speaks only of the people in a context.

`fair a` and `fair b` do not give `fair a, b`, and a test that finds nothing does not give `fair`. Other
measures have their own entries: `ratio`, `average`, `cutoff`, `value` and `twins`, and so has `do`.""",
        "separation exhaustion margin splits subset union contraction definition transfer "
        "sweeps frechet covariance",
    ),
    "unfair": Form(
        ("unfair race given age beyond 0.1",),
        """It denies the `fair` of the same words: among some people who agree on the variables `given`, two
groups' probabilities of some value of the target differ by more than the number after `beyond`, or at all
if there is none. It does not say why they differ. `on` and `among` are as for `fair`.""",
        "witness test ranks average subset definition contraposition frechet covariance",
    ),
    "ratio": Form(
        ("fair sex given job ratio 0.8 for yes", "unfair sex ratio 0.8 for yes"),
        """In every stratum, each group gets this value at least so many times as often as any other.
`unfair` denies that. With 0.8 it is the four-fifths rule.""",
        "ratio separation",
    ),
    "average": Form(
        ("fair sex given job within 0.05 on average", "unfair sex given job beyond 0.05 on average"),
        """The gap, averaged over the strata, is within the tolerance, or for `unfair` beyond it. Under such
a `fair`, one stratum's gap may be far wider.""",
        "mean separation",
        ("on average",),
    ),
    "cutoff": Form(
        ("fair sex within 0.05 at every cutoff", "unfair sex beyond 0.1 at some cutoff"),
        """The target is a number. Wherever a cutoff is put, the groups' shares at or above it are within
the tolerance of each other. `unfair` denies that.""",
        "cutoffs separation",
        ("at every cutoff", "at some cutoff"),
    ),
    "value": Form(
        ("fair sex given age within 500 in value", "unfair sex given age beyond 500 in value"),
        """A regression's predictions for inputs that agree on the variables `given` differ by no more than
this, in the target's own units. `unfair` denies that.""",
        "splits witness",
        ("in value",),
    ),
    "twins": Form(
        ("fair sex within 0.05 between twins rms 0.15", "unfair sex beyond 0.05 between twins on average"),
        """Twins are inputs that differ only in the protected variables. The mean gap between a live
classifier's answers to them is within the tolerance, and the root mean square of people's own gaps within the
number after `rms`. `unfair` denies that. Both are only about the people that a probe's plan draws from.""",
        "bets",
        ("between twins",),
    ),
    "adjusting": Form(
        ("unfair race given site adjusting income, debt",),
        """The groups differ among people who are alike in the variables `given` and, as far as a fit can
tell, in those after `adjusting`. It assumes that the fit captures them. No rule gives such a `fair`.""",
        "adjusted",
    ),
    "searching": Form(
        ("unfair sex searching age, job where age >= 50 and job = clerk",),
        """It is unfair in the subgroup after `where` or, with no `where`, in some subgroup that the
searched variables allow. No rule gives such a `fair`.""",
        "search",
    ),
    "independent": Form(
        ("independent Loan of Gen, Etn given Age",),
        """At every value of the variables `given`, those before `of` are independent of those after it,
taken together. For the target and protected variables it says what `fair` does with no tolerance.""",
        "separation exhaustion symmetry subset union contraction intersection "
        "two_valued definition contraposition",
    ),
    "dependent": Form(
        ("dependent Loan of Gen given Age",),
        """It denies `independent`: at some value of the variables `given` that occurs, the distribution of
those before `of` varies with those after it. `unfair` with no tolerance is its special case.""",
        "witness test symmetry subset definition contraposition",
    ),
    "positive": Form(
        ("positive Flag, Outcome",),
        """Every combination of these variables' values has a probability above 0. The values are the
declared ones or, with no declaration, those that each variable takes. `intersection` needs it as a
premise.""",
        "exhaustion subset",
    ),
    "do": Form(
        (
            "Age: 27, do Job: yes |~ Loan: yes @ 0.6",
            "MS: married, do MS: divorced |~ Loan: yes @ 0.45",
            "fair do Gen given Age within 0.05",
        ),
        """`do` sets a variable to one value, whatever its causes say. The rest of the sequent is observed
in that world. If the variable stands without `do` too, that is the value that it would have taken: the
second example is about those who are in fact married, had they been divorced.

`fair do` says that among people alike in the variables `given`, setting the protected ones moves no share
by more than the tolerance, and `unfair do` denies it. No row or line answers any of these, so they rest on
the graph or a hypothesis. `tndpq graph identify` says whether the graph fixes an effect.""",
        "exchange action weakening strengthening total",
        ("fair do", "unfair do"),
    ),
    "counterfactually": Form(
        ("counterfactually fair Gen", "counterfactually unfair Gen"),
        """Whatever is known of a person, the target would have had the same chances with other values of
the protected variables. `unfair` denies that. It has no `given`, `among` or tolerance.""",
        "action counterfactual",
        ("counterfactually fair", "counterfactually unfair"),
    ),
    "worse": Form(
        ("worse sex on new than old beyond 0.02", "no worse sex on new given job than old within 0.02"),
        """Some gap between groups is wider under the new classifier than under the old, by more than the
tolerance. `no worse` says that none is, which does not make either fair. With `ratio` at the end it
compares ratios, and with `at some cutoff` or `at every cutoff` the shares at or above each cutoff too.""",
        "widening containment",
        ("no worse",),
    ),
    "narrower": Form(
        ("narrower sex on new than old in 2 gaps",),
        """At least so many gaps between groups are narrower under the new classifier. Others may have
widened, so no verdict rests on it.""",
        "narrowing",
    ),
    "copy": Form(
        ("copy new of old given sex within 0.01", "copy new of old given sex at least for yes within 0.01"),
        """In each stratum, the two classifiers' shares of each value are within the tolerance. With `at
least for`, the new share of those values is at least the old one less the tolerance. `transfer` takes it as
a premise.""",
        "matching",
    ),
    "frequency": Form(
        ("day: mon |- face: six @ 12 of 60",),
        """The event came out in so many of the runs that the context describes. It is a count, not a
probability, and cannot be weakened.""",
        "observation update negation sum difference product quotient",
        ("|-",),
    ),
    "expect": Form(
        ("expect |- face: six @ 10 of 60",),
        """Under a stated probability, this is the mean count of the event in so many runs.""",
        "expectation",
    ),
    "trust": Form(
        ("trust day: mon |- face: six against 1/6", "trust day: mon vs day: tue |- face: six"),
        """A test does not reject that the count comes from this probability, or that two counts come from
one. That is not proof that they do, and no rule leads from it to `fair`.""",
        "trust",
    ),
    "untrust": Form(
        ("untrust day: mon |- face: six against 1/6", "untrust day: mon vs day: tue |- face: six"),
        """A test rejects that the count comes from this probability, or that two counts come from one.""",
        "untrust",
    ),
    "excess": Form(
        ("excess Gen: m vs Gen: f |~ Loan: yes", "excess day: tue vs day: mon |- face: six"),
        """The event is likelier in the first context than in the second: exactly with `|~`, and with `|-`
as far as a one-sided test of two counts shows.""",
        "excess",
    ),
    "posterior": Form(
        ("posterior |- face: six at 1/2 prior {1/6, 1/3, 1/2} @ 81/208",),
        """Given a count, this is the chance that the event's probability is the one after `at`, if it was
drawn from the `prior`. The prior's members weigh the same unless each has a weight, as in {1/6: 0.9, 1/2:
0.1}.""",
        "posterior",
    ),
}
