"""For each rule, a small proof file that checks and ends in that rule."""

_LOAN = "ground Age: 27 |~ Loan: yes @ 0.6\n1. Age: 27 |~ Loan: yes @ 0.6 by ground\n"
_CHAIN = "graph Gen -> Job -> Loan\n1. Gen -> Job by edge\n2. Job -> Loan by edge\n"
_ROLES = "protected Gen\ntarget Loan\n"
_COMPAS = """\
data "examples/compas-counts.csv"
weight n
let flag = decile_score >= 5
protected race
target flag
"""
_LOANS = 'tndpq 2\ndata "examples/loans-synthetic.csv"\nprotected gender, ethnicity\n'
_JOB = "assume 1. |~ Job: yes @ 0.8\n"
_LOAN_GIVEN_JOB = "Job: yes |~ Loan: yes @ 0.5"
_MONDAY = """\
observed day: mon |- face: six @ 12 of 60
1. day: mon |- face: six @ 12 of 60 by observation
"""
_TWO_DAYS = f"""\
observed day: tue |- face: six @ 30 of 60
{_MONDAY}2. day: tue |- face: six @ 30 of 60 by observation
"""

_VERSIONS = _COMPAS + "let lenient = decile_score >= 8\n"
_COPY = """\
tndpq 2
protected Gen
values Gen = f, m
values Old = yes, no
values New = yes, no
ground Gen: f |~ Old: yes @ 0.5
ground Gen: m |~ Old: yes @ 0.6
ground Gen: f |~ New: yes @ 0.48
ground Gen: m |~ New: yes @ 0.61
1. copy New of Old given Gen within 0.02 by matching
"""

_PROBABLE = """\
tndpq 3
data "examples/loans-membership.csv"
weight n
membership race: black = p_black
protected race
target approved
"""

EXAMPLES = {
    "frechet": _PROBABLE + "1. unfair race ratio 0.8 for yes by frechet\n",
    "covariance": _PROBABLE + "1. unfair race beyond 0.2 by covariance\n",
    "ground": _LOAN,
    "bets": 'log "examples/probe/biased.jsonl"\nprotected sex\ntarget answer\n'
    "1. unfair sex beyond 0.05 between twins rms 0.15 by bets\n",
    "observation": _MONDAY,
    "assume": "assume even. |~ face: six @ 1/6",
    "sorry": "1. Age: 27 |~ Loan: yes @ 0.6 by sorry",
    "splits": """\
model "proofs/lender.model.json"
protected sex
target loan
1. fair sex given age, degree within 0.1 by splits "0:0-1 . ."
""",
    "edge": _CHAIN,
    "reflexive": "graph Gen -> Job\n1. Gen ->* Gen via {Gen} by reflexive",
    "transitive": _CHAIN
    + "3. Gen ->* Gen via {Gen} by reflexive\n4. Gen ->* Job via {Gen, Job} by transitive 3, 1",
    "descent": _CHAIN + "3. Gen ->* Loan via {Gen, Job, Loan} by descent 1, 2",
    "chain": _CHAIN + "3. Gen <> Loan via {Job} by chain 1, 2",
    "fork": """\
graph Age -> MS, Age -> Loan
1. Age -> MS by edge
2. Age -> Loan by edge
3. MS <> Loan via {Age} by fork 1, 2""",
    "collider": """\
graph Gen -> Club, Skill -> Club
1. Gen -> Club by edge
2. Skill -> Club by edge
3. Club ->* Club via {Club} by reflexive
4. Gen <> Skill colliders {Club: {Club}} by collider 1, 2, 3""",
    "transitivity": """\
graph Gen -> Job -> Pay -> Loan
1. Gen -> Job by edge
2. Job -> Pay by edge
3. Pay -> Loan by edge
4. Gen <> Pay via {Job} by chain 1, 2
5. Job <> Loan via {Pay} by chain 2, 3
6. Gen <> Loan via {Job, Pay} by transitivity 4, 5""",
    "weakening": f"graph Age -> MS, Age -> Loan\n{_LOAN}"
    "2. Age: 27, MS: married |~ Loan: yes @ 0.6 by weakening 1",
    "strengthening": """\
graph Age -> MS, Age -> Loan
assume 1. Age: 27, MS: married |~ Loan: yes @ 0.6
2. Age: 27 |~ Loan: yes @ 0.6 by strengthening 1""",
    "separation": _ROLES + "graph Gen -> Job -> Loan\n1. fair Gen given Job by separation",
    "exhaustion": f"""\
{_ROLES}values Gen = f, m
values Loan = yes, no
ground Gen: f |~ Loan: yes @ 0.60
ground Gen: m |~ Loan: yes @ 0.62
1. fair Gen within 0.05 by exhaustion""",
    "witness": f"""\
{_ROLES}ground Gen: f |~ Loan: yes @ 0.4
ground Gen: m |~ Loan: yes @ 0.7
1. Gen: f |~ Loan: yes @ 0.4 by ground
2. Gen: m |~ Loan: yes @ 0.7 by ground
3. unfair Gen beyond 0.1 by witness 1, 2""",
    "test": _COMPAS + "1. unfair race given sex by test",
    "margin": f"{_LOANS}target approved\n1. fair gender within 0.1 by margin",
    "ranks": f"{_LOANS}target score\n1. unfair ethnicity by ranks",
    "cutoffs": f"{_LOANS}target score\n1. unfair ethnicity beyond 0.05 at some cutoff by cutoffs",
    "mean": f"{_LOANS}target approved\n1. fair gender given income within 0.1 on average by mean",
    "ratio": f"{_LOANS}target approved\n1. fair gender ratio 0.8 for yes by ratio",
    "sweeps": _LOANS.replace("tndpq 2", "tndpq 3")
    + "let h0 = score >= 0.5\nlet h1 = score >= 0.4\nlet h2 = score >= 0.3\ntarget h1\n"
    "alpha 0.05 over 2\nsweep h0, h1, h2 lowering true for gender: male, gender: female\n"
    "1. fair gender within 0.2 by sweeps",
    "search": f"{_LOANS}target approved\nordered age\n"
    "1. unfair ethnicity searching age, income where income = low by search",
    "average": _COMPAS + "1. unfair race given sex beyond 0.1 by average",
    "widening": f"tndpq 2\n{_VERSIONS}1. worse race on flag than lenient by widening",
    "containment": f"tndpq 2\n{_VERSIONS}protected sex\n"
    "1. no worse sex on lenient than flag within 0.1 by containment",
    "narrowing": f"tndpq 3\n{_VERSIONS}1. narrower race on lenient than flag in 1 gaps by narrowing",
    "matching": _COPY,
    "transfer": _COPY + "2. fair Gen on Old within 0.1 by exhaustion\n"
    "3. fair Gen on New within 0.14 by transfer 2, 1",
    "subset": """\
protected Gen, Etn
target Loan
graph Gen -> Job -> Loan, Etn -> Job
1. fair Gen, Etn given Job by separation
2. fair Gen given Job by subset 1""",
    "adjusted": _COMPAS + "1. unfair race adjusting sex, two_year_recid by adjusted",
    "negation": _JOB + "2. |~ Job: not yes @ 0.2 by negation 1",
    "sum": """\
assume 1. |~ Risk: low @ 1/2
assume 2. |~ Risk: medium @ 1/3
3. |~ Risk: low + medium @ 5/6 by sum 1, 2""",
    "difference": """\
assume 1. |~ Risk: low + medium @ 5/6
assume 2. |~ Risk: low @ 1/2
3. |~ Risk: medium @ 1/3 by difference 1, 2""",
    "product": f"{_JOB}assume 2. {_LOAN_GIVEN_JOB}\n3. |~ Job: yes * Loan: yes @ 0.4 by product 1, 2",
    "quotient": f"{_JOB}assume 2. |~ Job: yes * Loan: yes @ 0.4\n3. {_LOAN_GIVEN_JOB} by quotient 2, 1",
    "abstraction": f"assume 1. {_LOAN_GIVEN_JOB}\n2. |~ Job: yes => Loan: yes @ 0.5 by abstraction 1",
    "application": f"assume 1. |~ Job: yes => Loan: yes @ 0.5\n2. {_LOAN_GIVEN_JOB} by application 1",
    "total": f"""\
{_JOB}assume 2. {_LOAN_GIVEN_JOB}
3. |~ Job: not yes @ 0.2 by negation 1
assume 4. Job: not yes |~ Loan: yes @ 0.1
5. |~ Loan: yes @ 0.42 by total 1, 2, 3, 4""",
    "symmetry": "assume 1. independent Loan of Gen given Age\n"
    "2. independent Gen of Loan given Age by symmetry 1",
    "union": "assume 1. independent Loan of Gen, Etn\n2. independent Loan of Gen given Etn by union 1",
    "definition": _ROLES
    + "assume 1. independent Loan of Gen given Age\n2. fair Gen given Age by definition 1",
    "intersection": """\
assume 1. independent A of R given Y
assume 2. independent A of Y given R
assume 3. positive R, Y
4. independent A of R, Y by intersection 1, 2, 3""",
    "suppose": "suppose h. independent Loan of Gen, Etn",
    "contraposition": """\
assume gap. dependent Loan of Gen given Etn
suppose h. independent Loan of Gen, Etn
1. independent Loan of Gen given Etn by union h
2. dependent Loan of Gen, Etn by contraposition h, 1, gap""",
    "two_valued": """\
values Y = no, yes
assume 1. independent A of R
assume 2. independent A of R given Y
assume 3. dependent R of Y
4. independent A of Y by two_valued 1, 2, 3""",
    "exchange": """\
graph Age -> Job -> Loan, Age -> Loan
assume 1. Age: 27, Job: yes |~ Loan: yes @ 0.6
2. Age: 27, do Job: yes |~ Loan: yes @ 0.6 by exchange 1""",
    "action": f"graph Job -> Loan\n{_JOB}2. do Loan: yes |~ Job: yes @ 0.8 by action 1",
    "counterfactual": f"""\
{_ROLES}graph Gen -> Job -> Loan
assume 1. unfair Gen
2. unfair do Gen by exchange 1
3. counterfactually unfair Gen by counterfactual 2""",
    "update": _TWO_DAYS + "3. day: mon + tue |- face: six @ 42 of 120 by update 1, 2",
    "expectation": "assume 1. |~ face: six @ 1/6\n2. expect |- face: six @ 10 of 60 by expectation 1",
    "trust": _MONDAY
    + "assume even. |~ face: six @ 1/6\n2. trust day: mon |- face: six against 1/6 by trust even, 1",
    "untrust": _TWO_DAYS + "3. untrust day: mon vs day: tue |- face: six by untrust 1, 2",
    "excess": _TWO_DAYS + "3. excess day: tue vs day: mon |- face: six by excess 2, 1",
    "interval": _MONDAY + "2. day: mon |~ face: six @ [~0.108, ~0.323] by interval 1",
    "contraction": f"""\
{_MONDAY}2. day: mon |~ face: six @ [~0.108, ~0.323] by interval 1
assume 3. day: mon |~ face: six @ [0, 1/4]
4. day: mon |~ face: six @ [~0.108, 1/4] by contraction 2, 3""",
    "posterior": """\
observed |- face: six @ 2 of 5
1. |- face: six @ 2 of 5 by observation
2. posterior |- face: six at 1/2 prior {1/6, 1/3, 1/2} @ 81/208 by posterior 1""",
    "auto": """\
graph Age -> MS, Age -> Loan
ground Age: 27 |~ Loan: yes @ 0.6
1. Age: 27, MS: married |~ Loan: not yes @ 0.4 by auto""",
}
