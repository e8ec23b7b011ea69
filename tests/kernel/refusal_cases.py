"""For each reason to refuse, a proof that passes and, one edit away, one that fails: ⟨passes¦fails⟩.

The failure is on the last line.
"""

from importlib import import_module
from pkgutil import walk_packages

import tndpq.kernel
from tests.kernel import (
    adjusted_refusal_cases,
    causal_refusal_cases,
    denial_refusal_cases,
    log_refusal_cases,
    membership_refusal_cases,
    model_refusal_cases,
    sweep_refusal_cases,
)
from tndpq.kernel.refusal import Refusal


def kernel_refusals():
    for module in walk_packages(tndpq.kernel.__path__, "tndpq.kernel."):
        import_module(module.name)
    kinds = [Refusal]
    for kind in kinds:
        kinds += kind.__subclasses__()
    return [kind for kind in kinds[1:] if kind.__module__.startswith("tndpq.kernel")]


TABLES = {
    **causal_refusal_cases.TABLES,
    **denial_refusal_cases.TABLES,
    **model_refusal_cases.TABLES,
    **log_refusal_cases.TABLES,
    "even.csv": "Gen,Etn,Job,Loan,n\n"
    + "".join(
        f"{gen},{etn},{job},{loan},{n}\n"
        for gen in "fm"
        for etn, job, yes in (
            ("a", "nurse", 400),
            ("a", "clerk", 100),
            ("b", "nurse", 400),
            ("b", "clerk", 100),
        )
        for loan, n in (("yes", yes), ("no", 500 - yes))
    ),
    "biased.csv": "Gen,Site,Job,Loan,n\nf,x,nurse,yes,100\nf,x,nurse,no,300\nm,x,nurse,yes,300\n"
    "m,x,nurse,no,100\nf,x,clerk,yes,1\n",
    "masked.csv": "Gen,Job,Loan,n\nf,0,yes,28\nf,0,no,72\nm,0,yes,14\nm,0,no,86\n"
    + "".join(f"{gen},{job},{loan},99\n" for gen in "fm" for job in "123" for loan in ("yes", "no")),
    "small.csv": "Gen,Loan,n\nm,yes,7\nm,no,3\nf,yes,3\nf,no,7\n",
    "blanks.csv": "Gen,Job,Loan,n\nf,a,yes,60\nf,a,no,20\nm,a,yes,60\nm,a,no,20\nf,b,,20\n",
    "unscored.csv": "Gen,Score,Paid,n\nf,9,yes,50\nf,9,no,50\nm,9,yes,50\nm,9,no,50\n"
    "f,1,no,9\nm,1,no,9\nf,,no,80\n",
    "spelt.csv": "Gen,Loan,n\nAA,yes,90\nAA,no,10\naa,yes,10\naa,no,90\nb,yes,50\nb,no,50\n",
    "crossed.csv": "Gen,Job,Loan,n\nm,AA,yes,90\nm,AA,no,10\nf,AA,yes,10\nf,AA,no,90\n"
    "m,aa,yes,10\nm,aa,no,90\nf,aa,yes,90\nf,aa,no,10\n",
    "versions.csv": "Gen,Old,New,Coded,n\nf,y,y,1,3\nf,y,n,1,2\nf,n,n,0,5\nm,y,y,1,5\nm,n,n,0,5\n",
    "few.csv": "Gen,Loan,n\nf,no,2\nm,yes,2\n",
    "vast.csv": "Gen,Loan,n\nf,no,2000000000000000\n",
    "wide.csv": "Gen,Id,Loan,n\n" + "".join(f"{'fm'[i % 2]},{i},{i % 2},1\n" for i in range(2001)),
    "scores.csv": "Gen,p\nf,0.7\nm,0.6\n",
}

TABLES["numbers.csv"] = "Gen,Job,Site,Score,n\n" + "".join(
    f"{gen},{job},x,{score},{300 + (200 * (score - 2) if (gen, job) == ('m', 'a') else 0)}\n"
    for gen in "fm"
    for job in "ab"
    for score in (1, 2, 3)
)
TABLES["unnumbered.csv"] = TABLES["numbers.csv"] + "f,a,x,,400\n"

NUMBERS = 'data "numbers.csv"\nweight n\nprotected Gen\ntarget Score\n'
ROLES = "protected Gen, Etn\ntarget Loan\n"
EVEN = f'data "even.csv"\nweight n\n{ROLES}'
EVEN_EXACT = EVEN.replace('csv"', 'csv" exact')
BIASED = 'data "biased.csv"\nweight n\nprotected Gen, Site\ntarget Loan\n'
EXACT = BIASED.replace('csv"', 'csv" exact')
EITHER = 'data "⟨even¦biased⟩.csv"{}\nweight n\nprotected Gen\ntarget Loan\ngraph Gen, Job -> Loan\n'
SCORES = 'data "scores.csv"\nprobability Loan: yes = p\n'
AGE = "ground Age: 27 |~ Loan: yes @ 0.6\n1. Age: 27 |~ Loan: yes @ 0.6 by ground\n"
WEAKEN = "2. Age: 27, Gen: f |~ Loan: yes @ 0.6 by weakening 1"
EDGES = "graph a -> b -> c -> d -> e\nab. a -> b by edge\nbc. b -> c by edge\ncd. c -> d by edge\n"
PAIR = f"""{ROLES}values Loan = yes, no
ground Gen: f, Job: x |~ Loan: yes @ 0.4
ground Gen: m, Job: x |~ Loan: yes @ 0.6
ground Gen: m, Job: y |~ Loan: yes @ 0.6
f. Gen: f, Job: x |~ Loan: yes @ ? by ground
m. Gen: m, Job: x |~ Loan: yes @ ? by ground
y. Gen: m, Job: y |~ Loan: yes @ ? by ground
"""
LISTED = f"{ROLES}values Gen = f, m\nvalues Loan = yes, no\nground Gen: f |~ Loan: yes @ 0.4\n"
RISKS = "assume a. |~ R: a @ 1/2\nassume b. |~ R: b @ 1/4\nassume ab. |~ R: a + b @ 3/4\n"
DAYS = """observed day: 1 |- face: six @ 10 of 60
observed day: 2 |- face: six @ 11 of 60
observed day: 3 |- face: six @ 40 of 60
observed die: red |- face: six @ 10 of 60
1. day: 1 |- face: six @ ? by observation
2. day: 2 |- face: six @ ? by observation
3. day: 3 |- face: six @ ? by observation
red. die: red |- face: six @ ? by observation
assume even. |~ face: six @ 1/6
"""
POSTERIOR = DAYS + "4. posterior day: 1 |- face: six at "
DOUBLED = "".join(f"i{k + 1}. day: 1 |~ face: six @ ? by contraction i{k}, i{k}\n" for k in range(4))

SMALL = 'data "small.csv"\nweight n\ngraph Gen, Loan\n' + "".join(
    f"{gen}{loan}. Gen: {gen} |~ Loan: {loan} @ ? by ground\n"
    f"all{gen}{loan}. |~ Loan: {loan} @ ? by strengthening {gen}{loan}\n"
    for gen in "fm"
    for loan in ("yes", "no")
)
VERSIONS = 'tndpq 2\ndata "versions.csv" exact\nweight n\nprotected Gen\n'
BLANKS = 'data "blanks.csv" exact\nweight n\nprotected Gen\ntarget Loan\n⟨where Loan != missing¦⟩\n'

CASES = [
    *causal_refusal_cases.CASES,
    *denial_refusal_cases.CASES,
    *model_refusal_cases.CASES,
    *log_refusal_cases.CASES,
    ("NotCertain", SMALL + "1. |~ Loan: yes + no @ ? by sum allfyes, all⟨f¦m⟩no"),
    ("Misspelt", "graph Gen, Loan\nassume 1. ⟨Gen¦Gne⟩: f |~ Loan: yes @ 0.5"),
    (
        "AgainstDefinition",
        EVEN
        + "let nurse = Job = nurse\ngraph Gen, Loan, ⟨Job -> nurse¦nurse -> Job⟩\n1. fair Gen by separation",
    ),
    (
        "PickedStratum",
        'data "masked.csv"\nweight n\nprotected Gen\ntarget Loan\nalpha ⟨0.2¦0.05⟩\n'
        "1. unfair Gen among Job: 0 by test\n2. unfair Gen given Job by subset 1",
    ),
    ("BlankGap", BLANKS + "1. fair Gen within 0.05 by exhaustion"),
    ("BlankCell", BLANKS + "1. fair Gen given Job within 0.05 by exhaustion"),
    (
        "BlankGap",
        'data "unscored.csv" exact\nweight n\nlet High = Score > 5\nprotected Gen\ntarget Score\n'
        "1. fair Gen on Paid among High: true within ⟨0.3¦0.1⟩ by exhaustion",
    ),
    (
        "ObservedGap",
        "protected Gen\ntarget Loan\ngraph Gen, Loan\nobserved Gen: m |- Loan: yes @ 90 of 100\n"
        "observed Gen: f |- Loan: yes @ ⟨80¦10⟩ of 100\n1. fair Gen by separation",
    ),
    ("UnevenBlanks", BLANKS + "graph Gen, Loan\n1. fair Gen by separation"),
    (
        "SpellingsDiffer",
        'data "spelt.csv" exact\nweight n\nprotected Gen\ntarget Loan\n'
        "1. fair Gen within ⟨0.8¦0.1⟩ by exhaustion",
    ),
    (
        "SpellingsDiffer",
        'data "crossed.csv" exact\nweight n\nprotected Gen\ntarget Loan\n'
        "1. fair Gen among Job: AA within ⟨0.8¦0.1⟩ by exhaustion",
    ),
    (
        "AgainstLines",
        "protected Gen\ntarget Loan\nvalues Gen = f, m\nvalues Loan = yes, no\n"
        "ground Gen: f |~ Loan: yes @ 0.5\nground Gen: m |~ Loan: yes @ 0.5\n"
        "ground Loan: yes |~ Gen: m @ 0.9\nground Loan: no |~ Gen: m @ ⟨0.9¦0.1⟩\n1. fair Gen by exhaustion",
    ),
    ("OtherValues", VERSIONS + "1. worse Gen on New than ⟨Old¦Coded⟩ by widening"),
    ("SmallBound", VERSIONS + "1. worse Gen on New than Old beyond ⟨0.1¦0.2⟩ by widening"),
    ("MayHaveWidened", VERSIONS + "1. no worse Gen on New than Old within ⟨0.2¦0.1⟩ by containment"),
    ("Unmatched", VERSIONS + "1. copy New of Old given Gen within ⟨0.2¦0.1⟩ by matching"),
    (
        "PremiseShape",
        VERSIONS
        + "1. fair Gen on Old by exhaustion\n2. copy New of Old ⟨given Gen¦⟩ within 0.2 by matching\n"
        "3. fair Gen on New within 0.4 by transfer 1, 2",
    ),
    ("UnknownRule", AGE + "2. Age: 27 |~ Loan: yes @ 0.6 by ⟨ground¦grund⟩"),
    ("Inexact", "assume 1. |~ Loan: yes @ ⟨0.6¦~0.6⟩"),
    (
        "TooManyDigits",
        "observed |- a: b @ 2 of ⟨5¦1000000000000⟩\n1. |- a: b @ ? by observation\n"
        "2. posterior |- a: b at 1/2 prior {1/3, 1/2} @ ? by posterior 1",
    ),
    ("TooManyRuns", 'data "⟨few¦vast⟩.csv"\nweight n\n1. |~ Loan: no @ ? by ground'),
    ("TooManyPairs", 'data "wide.csv"\nprotected Gen, Id\ntarget Loan\n1. unfair ⟨Gen¦Id⟩ by average'),
    ("Twice", "assume 1. ⟨Age¦Loan⟩: 27 |~ Loan: yes @ 0.6"),
    ("NoValue", "values Loan = yes, no\nassume 1. |~ Loan: not (yes⟨¦ + no⟩) @ 0"),
    ("NoTarget", "protected Gen\n⟨target Loan¦⟩\ngraph Gen, Loan\n1. fair Gen by separation"),
    ("Unprotected", ROLES + "graph Gen, Age, Loan\n1. fair ⟨Gen¦Age⟩ by separation"),
    ("UndeclaredValue", "values Loan = yes, no\nassume 1. |~ Loan: ⟨yes¦yess⟩ @ 0.6"),
    ("UnseenValue", EVEN + "assume 1. Job: ⟨nurse¦nures⟩ |~ Loan: yes @ 0.6"),
    ("NotAProbability", RISKS + "assume c. |~ R: c @ ⟨1/4¦1/3⟩\n1. |~ R: a + b + c @ ? by sum ab, c"),
    ("EmptyInterval", "assume 1. |~ R: a @ [0.2, ⟨0.3¦0.1⟩]"),
    (
        "EmptyInterval",
        "assume 1. |~ R: a @ [0.1, 0.2]\nassume 2. |~ R: a @ [⟨0.2¦0.3⟩, 0.4]\n"
        "3. |~ R: a @ ? by contraction 1, 2",
    ),
    ("NotACount", RISKS + "1. expect |- R: a @ ? of ⟨10¦0⟩ by expectation a"),
    ("NotACount", "assume 1. |~ R: a @ 0\nobserved |- R: a @ 0 of ⟨1¦0⟩"),
    ("ImproperPrior", POSTERIOR + "1/2 prior {1/6: 0.5, 1/2: ⟨0.5¦0.6⟩} @ ? by posterior 1"),
    ("ImpossibleCount", POSTERIOR + "0 prior {0, ⟨1/2¦1⟩} @ ? by posterior 1"),
    ("CompoundLine", AGE + "ground |~ Loan: yes⟨¦ + no⟩ @ 1"),
    ("TwoAnswers", AGE + "ground Age: 27 |~ Loan: yes @ ⟨3/5¦0.7⟩"),
    ("WrongSum", AGE + "ground Age: 27 |~ Loan: no @ ⟨0.4¦0.5⟩"),
    ("Unlisted", AGE + "2. Age: ⟨27¦28⟩ |~ Loan: yes @ ? by ground"),
    ("Unobserved", DAYS + "4. day: ⟨1¦4⟩ |- face: six @ ? by observation"),
    ("NoRows", BIASED + "1. Job: clerk, Gen: ⟨f¦m⟩ |~ Loan: yes @ ? by ground"),
    ("NoColumn", EVEN + "1. ⟨Job¦Jobb⟩: nurse |~ Loan: yes @ ? by ground"),
    ("OnlyProbabilities", SCORES + "1. ⟨Gen: f |~ Loan: yes¦Loan: yes |~ Gen: f⟩ @ ? by ground"),
    ("NoCounts", SCORES + "1. |- ⟨Gen: f¦Loan: yes⟩ @ ? by observation"),
    ("NoTable", PAIR + "1. unfair Gen given Job by ⟨witness f, m¦test⟩"),
    ("OtherKind", AGE + "2. Age: 27 |~ Loan: yes @ ? by ⟨ground¦edge⟩"),
    ("OtherVerdict", BIASED + "1. ⟨unfair¦fair⟩ Gen by test"),
    ("OtherConclusion", BIASED + "1. unfair Gen beyond ⟨0¦0.1⟩ by test"),
    ("PremiseCount", EDGES + "1. a <> c via {b} by chain ab⟨, bc¦⟩"),
    ("PremiseKind", DAYS + "4. day: 1 |~ face: six @ ? by interval ⟨1¦even⟩"),
    ("PremiseShape", EDGES + "1. a <> c via {b} by chain ⟨ab, bc¦bc, ab⟩"),
    ("PremiseShape", EDGES + "1. a ->* d via {a, b, ⟨c, ¦⟩d} by descent ab, ⟨bc, ¦⟩cd"),
    ("PremiseCount", EDGES + "1. a ->* b via {a, b} by descent⟨ ab¦⟩"),
    ("OtherConclusion", EDGES + "1. a ->* c via {a, ⟨b, ¦⟩c} by descent ab, bc"),
    ("PremiseShape", RISKS + "assume s. ⟨R: a¦⟩ |~ S: y @ 1/2\n1. |~ R: a * S: y @ 1/4 by product a, s"),
    ("PremiseShape", RISKS + "assume c. ⟨¦S: y⟩ |~ R: c @ 0\n1. |~ R: a + c @ ? by sum a, c"),
    (
        "PremiseShape",
        DAYS + "observed day: 1, face: six |- won: yes @ 5 of 10\n"
        "4. day: 1, face: six |- won: yes @ ? by observation\n"
        "5. day: ⟨1¦2⟩ |- face: six * won: yes @ ? by product ⟨1¦2⟩, 4",
    ),
    (
        "PremiseShape",
        EDGES + "1. a <> c via {b} by chain ab, bc\n2. b <> d via {c} by chain bc, cd\n"
        "3. a <> d via {b, c} by transitivity 1, ⟨2¦1⟩",
    ),
    ("OtherMove", "graph Age, Gen, Etn, Loan\n" + AGE + WEAKEN.replace("f |", "f⟨¦, Etn: a⟩ |")),
    (
        "PremiseShape",
        PAIR + "assume h. Gen: m |~ Loan: yes @ 0.6\n1. unfair Gen given Job by witness f, ⟨m¦h⟩",
    ),
    ("PremiseShape", PAIR + "1. unfair Gen⟨ given Job¦⟩ by witness f, m"),
    ("PremiseShape", PAIR + "1. unfair Gen given Job by witness f, ⟨m¦y⟩"),
    ("WrongDirection", EVEN_EXACT + "1. fair Gen⟨, Etn¦⟩ by exhaustion\n2. fair Etn by subset 1"),
    ("NotDisjoint", RISKS + "1. |~ R: a + b @ ? by sum a, ⟨b¦ab⟩"),
    ("NotDisjoint", DAYS + "4. day: 1 + 2 + 3 |- face: six @ ? by update 1, 2, 3⟨¦, 1⟩"),
    ("PremiseShape", RISKS + "1. |~ R: b @ ? by difference ⟨ab, a¦a, ab⟩"),
    (
        "PremiseShape",
        "assume 1. |~ R: a * S: y @ 0\nassume 2. |~ R: a @ ⟨1/2¦0⟩\n3. R: a |~ S: y @ ? by quotient 1, 2",
    ),
    ("PremiseShape", DAYS + "4. trust day: 1 vs ⟨day: 2¦die: red⟩ |- face: six by trust 1, ⟨2¦red⟩"),
    (
        "PremiseShape",
        DAYS
        + "assume h. day: ⟨1¦2⟩ |~ face: six @ 1/6\n4. trust day: 1 |- face: six against 1/6 by trust h, 1",
    ),
    ("NoGraph", "⟨graph Age, Gen, Loan¦⟩\n" + AGE + WEAKEN),
    ("NoNode", "graph Age, ⟨Gen¦Gender⟩, Loan\n" + AGE + WEAKEN),
    ("NoEdge", EDGES + "1. ⟨d -> e¦e -> d⟩ by edge"),
    (
        "LatentNode",
        EVEN + "latent U\ngraph Gen, Job, U, Loan\n1. fair Gen given ⟨Job¦U⟩ by separation",
    ),
    (
        "OtherGraph",
        "graph Age -> Loan, Age -> MS\n"
        + AGE
        + "2. Age -> Loan, ⟨Age -> MS, ¦⟩Age: 27 |~ Loan: yes @ ? by ground",
    ),
    ("Adjacent", "graph Age -> Loan, Gen -> ⟨Age¦Loan⟩\n" + AGE + WEAKEN),
    ("Connected", "graph Gen -> Age, Loan ⟨<-> U¦-> Age⟩\n" + AGE + WEAKEN),
    ("Connected", "graph Age -> Loan, Gen <-> ⟨Age¦Loan⟩\n" + AGE + WEAKEN),
    ("AgainstLines", AGE + "assume 2. Age: 27 |~ Loan: not yes @ ⟨0.4¦0.3⟩"),
    ("AgainstLines", AGE + "assume 2. Age: 27 |~ Loan: no @ ⟨0.3¦0.5⟩"),
    ("AgainstLines", AGE + "assume 2. Age: 27 |~ Loan: yes @ [0.1, ⟨0.6¦0.5⟩]"),
    (
        "AgainstLines",
        ROLES + "values Gen = f, m\nvalues Etn = x\nvalues Loan = a, b\n"
        "ground Gen: f |~ Loan: a @ ⟨1¦0.8⟩\n"
        "ground Gen: f, Etn: x |~ Loan: a @ 1\nground Gen: m, Etn: x |~ Loan: a @ 1\n"
        "1. fair Gen, Etn within 0.1 by exhaustion",
    ),
    (
        "DependentLines",
        "graph Age, Gen, Loan\nground Age: 27, Gen: m |~ Loan: yes @ ⟨0.6¦0.7⟩\n" + AGE + WEAKEN,
    ),
    ("DependentTable", EITHER.format(" exact") + "1. fair Gen given Job by separation"),
    ("DependentSample", EITHER.format("") + "1. fair Gen given Job by separation"),
    (
        "AgainstRows",
        EVEN
        + "graph Gen, Loan\nassume 1. |~ Loan: yes @ ⟨0.51¦0.6⟩\n2. Gen: f |~ Loan: yes @ ? by weakening 1",
    ),
    (
        "ImpossibleContext",
        "graph Age, Loan\nground |~ Age: 27 @ ⟨0.1¦0⟩\n" + AGE + "2. |~ Loan: yes @ 0.6 by strengthening 1",
    ),
    ("AgainstTable", EVEN_EXACT + "assume 1. |~ Loan: yes @ ⟨0.5¦0.51⟩"),
    (
        "AgainstObserved",
        DAYS + "4. day: 1, die: blue |- face: six @ ⟨10¦11⟩ of 30 by sorry",
    ),
    ("AgainstRecount", EVEN + "1. |- Loan: yes @ ⟨2000¦2001⟩ of 4000 by sorry"),
    (
        "AgainstStep",
        LISTED
        + "graph Gen, Etn, Loan\nground Gen: m |~ Loan: yes @ 0.6\nf. Gen: f |~ Loan: yes @ ? by ground\n"
        "m. Gen: m |~ Loan: yes @ ? by ground\n1. unfair Gen beyond 0.1 by witness f, m\n"
        "2. fair Gen, Etn within ⟨0.2¦0.1⟩ by sorry",
    ),
    ("OneGroup", EXACT + "1. fair ⟨Gen¦Site⟩ within 1 by exhaustion"),
    (
        "OneGroup",
        EXACT + "1. fair Gen, Site within 1 by exhaustion\n2. fair ⟨Gen¦Site⟩ within 1 by subset 1",
    ),
    ("AbsentValue", EVEN_EXACT + "values Gen = f, m⟨¦, x⟩\n1. fair Gen by exhaustion"),
    ("NeverExactlyEqual", EVEN + "1. fair Gen⟨ within 0.1¦⟩ by exhaustion"),
    ("AbsentGroup", EXACT + "1. fair Gen given ⟨Site¦Job⟩ within 1 by exhaustion"),
    ("AbsentGroup", EXACT + "1. fair Gen among Job: ⟨nurse¦clerk⟩ within 1 by exhaustion"),
    (
        "NoRows",
        EVEN_EXACT + "values Job = nurse, clerk, cook\n1. fair Gen among Job: ⟨nurse¦cook⟩ by exhaustion",
    ),
    (
        "OtherConclusion",
        BIASED + "1. unfair Gen among Job: nurse⟨¦ + clerk⟩ by test\n2. unfair Gen given Job by subset 1",
    ),
    (
        "OtherConclusion",
        EXACT + "1. fair Gen among Job: nurse within 1 by exhaustion\n"
        "2. fair Gen ⟨among Job: nurse¦given Job⟩ within 1 by subset 1",
    ),
    (
        "AgainstStep",
        'data "masked.csv"\nweight n\nprotected Gen\ntarget Loan\ngraph Gen -> Job -> Loan\n'
        "1. ⟨|~ Loan: yes @ ? by ground¦fair Gen given Job by separation⟩\n"
        "2. unfair Gen among Job: 0 by test",
    ),
    ("WideGap", EXACT + "1. fair Gen among Job: nurse within ⟨0.5¦0.49⟩ by exhaustion"),
    ("WideBound", EVEN + "1. fair Gen on Job within ⟨0.1¦0.01⟩ by exhaustion"),
    (
        "NoRange",
        PAIR + "values Gen = f, m\nground Gen: f, Job: y |~ Loan: no @ 0.4\n⟨values Job = x, y¦⟩\n"
        "1. fair Gen given Job within 0.2 by exhaustion",
    ),
    ("UnlistedGroup", LISTED + "⟨ground Gen: m |~ Loan: no @ 0.6¦⟩\n1. fair Gen by exhaustion"),
    ("WideGap", LISTED + "ground Gen: m |~ Loan: no @ ⟨0.6¦0.4⟩\n1. fair Gen by exhaustion"),
    ("SmallGap", PAIR + "1. unfair Gen given Job beyond ⟨0.19¦0.2⟩ by witness f, m"),
    (
        "WeakWitness",
        BIASED + "f. Gen: f |~ Loan: yes @ ? by ground\nm. Gen: m |~ Loan: yes @ ? by ground\n"
        "1. unfair Gen beyond ⟨0.3¦0.45⟩ by witness f, m",
    ),
    (
        "NoDifference",
        EITHER.format(" exact").replace("even¦biased", "biased¦even") + "1. unfair Gen by test",
    ),
    (
        "NotRejected",
        'data "⟨biased¦few⟩.csv"\nweight n\nprotected Gen\ntarget Loan\n1. unfair Gen by test',
    ),
    ("SmallBound", BIASED + "1. unfair Gen given Job beyond ⟨0.3¦0.49⟩ by average"),
    ("NotNumbers", NUMBERS + "1. unfair Gen on ⟨Score¦Job⟩ by ranks"),
    ("NotRejected", NUMBERS + "1. unfair Gen ⟨¦among Job: b⟩ by ranks"),
    ("NotShown", NUMBERS + "1. unfair Gen beyond ⟨0.05¦0.3⟩ at some cutoff by cutoffs"),
    ("WideMean", NUMBERS + "1. fair Gen given Job within ⟨0.3¦0.1⟩ on average by mean"),
    ("LowRatio", NUMBERS + "1. fair Gen ratio 0.8 for ⟨2¦3⟩ by ratio"),
    (
        "BlanksUndecided",
        NUMBERS.replace("numbers", "⟨numbers¦unnumbered⟩") + "1. fair Gen ratio 0.8 for 2 by ratio",
    ),
    ("Unsearchable", NUMBERS + "1. unfair Gen searching Job⟨¦, Site⟩ by search"),
    ("NoCandidate", NUMBERS + "1. unfair Gen searching Job where Job ⟨=¦>=⟩ a by search"),
    ("WeakSubgroup", NUMBERS + "1. unfair Gen searching Job where Job = ⟨a¦b⟩ by search"),
    ("Rejected", DAYS + "4. trust day: ⟨1¦3⟩ |- face: six against 1/6 by trust even, ⟨1¦3⟩"),
    ("Unrejected", DAYS + "4. untrust day: ⟨3¦1⟩ |- face: six against 1/6 by untrust even, ⟨3¦1⟩"),
    ("Rejected", DAYS + "4. trust day: 1 vs day: ⟨2¦3⟩ |- face: six by trust 1, ⟨2¦3⟩"),
    ("Unrejected", DAYS + "4. excess day: ⟨3¦2⟩ vs day: 1 |- face: six by excess ⟨3¦2⟩, 1"),
    (
        "LevelSpent",
        f"{DAYS}i0. day: 1 |~ face: six @ ? by interval 1\n"
        f"{DOUBLED}4. day: 1 |~ face: six @ ? by contraction i4, ⟨i0¦i4⟩",
    ),
]
CASES += adjusted_refusal_cases.CASES + sweep_refusal_cases.CASES
TABLES |= adjusted_refusal_cases.TABLES | sweep_refusal_cases.TABLES
CASES += membership_refusal_cases.CASES
TABLES |= membership_refusal_cases.TABLES
