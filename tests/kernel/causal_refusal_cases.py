"""The cases of `refusal_cases` for independence, `total`, `do` and causal verdicts."""

TABLES = {
    "unknown.csv": "Gen,Loan,n\nf,yes,5\nf,no,5\nm,yes,5\nm,no,5\n,yes,9\n",
    "half.csv": "Gen,Loan,n\nf,yes,5\nf,no,5\nm,yes,5\nm,no,5\n,yes,4\n,no,4\n",
    "known.csv": "Gen,Loan,n\nf,yes,9\nf,no,1\nm,yes,5\nm,no,5\n,yes,9\n",
}

ROLES = "protected Gen, Etn\ntarget Loan\n"
SEEN = "assume 1. Job: a |~ Loan: yes @ 0.6\n"
LEMMA = "assume h. independent Loan of Gen given Job\n"
HALVES = "assume z. |~ Job: a @ ⟨1¦1/2⟩\n"
TWO = SEEN + "assume 2. Job: b |~ Loan: yes @ 0.5\n"


def table(name, exact=" exact"):
    return f'data "{name}.csv"{exact}\nweight n\nprotected Gen\ntarget Loan\n'


CASES = [
    (
        "OpenUnderDo",
        f"graph Job -> Loan⟨¦, Job <-> Loan⟩\n{SEEN}2. do Job: a |~ Loan: yes @ 0.6 by exchange 1",
    ),
    ("CarriesEffect", ROLES + "graph Gen ⟨<->¦->⟩ Job -> Loan\n1. counterfactually fair Gen by action"),
    ("Descends", ROLES + "graph ⟨Job -> Gen¦Gen -> Job⟩, Loan\n1. fair do Gen given Job by action"),
    (
        "Unsettable",
        'data "even.csv" exact\nweight n\nlet F = Gen = f\nprotected F\ntarget Loan\n'
        "graph Gen⟨,¦ ->⟩ Job -> Loan\n1. counterfactually fair F by action",
    ),
    ("NotObserved", table("even") + "1. ⟨¦do ⟩Gen: f |~ Loan: yes @ ? by ground"),
    ("CompoundSetting", "assume 1. do Job: a⟨¦ + b⟩ |~ Loan: yes @ 0.6"),
    ("OtherMove", f"graph Job -> Loan\n{SEEN}2. do Job: ⟨a¦b⟩ |~ Loan: yes @ 0.6 by exchange 1"),
    ("OtherLemma", SEEN + LEMMA + "2. Job: a, ⟨Gen¦Etn⟩: x |~ Loan: yes @ 0.6 by weakening 1, h"),
    (
        "CompoundStratum",
        f"assume 1. Job: a⟨¦ + b⟩ |~ Loan: yes @ 0.6\n{LEMMA}"
        "2. Job: a⟨¦ + b⟩, Gen: f |~ Loan: yes @ 0.6 by weakening 1, h",
    ),
    (
        "PremiseShape",
        ROLES + "assume 1. fair Gen⟨¦ within 0.1⟩\n2. independent Loan of Gen by definition 1",
    ),
    ("NotExhaustive", HALVES + SEEN + "2. |~ Loan: yes @ ? by total z, 1"),
    (
        "PremiseShape",
        table("biased", "⟨ exact¦⟩") + "1. Gen: m |~ Loan: yes @ ? by ground\n"
        "2. Gen: f |~ Loan: yes @ ? by ground\n3. excess Gen: m vs Gen: f |~ Loan: yes by excess 1, 2",
    ),
    ("PremiseShape", TWO + "3. excess Job: ⟨a vs Job: b¦b vs Job: a⟩ |~ Loan: yes by excess ⟨1, 2¦2, 1⟩"),
    (
        "PremiseShape",
        ROLES + "graph Gen -> Loan\nassume 1. ⟨un¦⟩fair do Gen\n"
        "2. counterfactually ⟨un¦⟩fair Gen by counterfactual 1",
    ),
    (
        "BlanksMayMakeGap",
        table("⟨known¦unknown⟩") + "graph Gen -> Loan\n1. unfair Gen by test\n2. unfair do Gen by exchange 1",
    ),
    (
        "AgainstGraph",
        table("biased") + "graph Gen⟨ ->¦,⟩ Loan\n1. unfair Gen by test\n2. unfair do Gen by exchange 1",
    ),
    (
        "BlanksMayHideGap",
        table("half") + "graph Gen -> Loan\n1. fair Gen within ⟨0.5¦0.1⟩ by exhaustion\n"
        "2. fair do Gen within ⟨0.5¦0.1⟩ by exchange 1",
    ),
    (
        "BlankShare",
        table("⟨biased¦known⟩") + "graph Gen -> Loan\n1. Gen: m |~ Loan: yes @ ? by ground\n"
        "2. do Gen: m |~ Loan: yes @ ? by exchange 1",
    ),
    (
        "ImpossibleGroup",
        ROLES + "values Gen = f, m\ngraph Gen -> Loan\nground |~ Gen: f @ ⟨0.5¦0⟩\n"
        "assume 1. fair Gen\n2. fair do Gen by exchange 1",
    ),
    (
        "AgainstPresumed",
        "graph Job -> Loan, Age\nground Age: old |~ Job: a @ ⟨0.5¦0⟩\n"
        + SEEN
        + "2. do Job: a |~ Loan: yes @ 0.6 by exchange 1\n3. Age: old |~ Job: a @ ? by ground\n"
        "4. |~ Job: a @ ? by strengthening 3",
    ),
    ("AgainstHypothesis", table("⟨biased¦even⟩") + "assume 1. unfair Gen"),
    ("AgainstTolerance", table("biased", "") + "assume 1. fair Gen within ⟨0.6¦0.1⟩"),
]
