"""The refusals of the rules for groups known by probability, in the form of `refusal_cases`."""

_ROWS = [
    f"{p},{1 - q},{loan},{grade},{500}"
    for p in (0.01, 0.99)
    for q in (0, 1)
    for loan in ("yes", "no")
    for grade in "abcd"
]
TABLES = {"probable.csv": "\n".join(["P,Q,Loan,Grade,n", *_ROWS]) + "\n"}
_LINES = "membership Race: b = P\nmembership Gen: f = Q\n"
HEAD = f'data "probable.csv"\nweight n\n{_LINES}protected Race, Gen\ntarget Loan\n'

CASES = [
    ("NotOneMembership", f"{HEAD}1. fair ⟨Race¦Race, Gen⟩ within 0.1 by frechet"),
    ("ManyResults", f"{HEAD}1. fair Race on ⟨Loan¦Grade⟩ within 0.1 by frechet"),
    ("RangeAcrossLine", f"{HEAD}1. fair Race within ⟨0.1¦0.03⟩ by frechet"),
    ("RangeAcrossLine", f"{HEAD}1. ⟨fair¦unfair⟩ Race ratio 0.8 for yes by covariance"),
]
