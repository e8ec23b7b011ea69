"""The refusals of the adjusted test, in the form of `refusal_cases`."""

from random import Random


def _applicants():
    """Loans follow Pay and Gen. Even follows Pay alone, and Up and Down add up to a sign of Gen."""
    random, many = Random(1), [f"c{n}" for n in range(61)]
    yield ",".join(["Gen,Loan,Even,Pay,Same,Title,Up,Down,Id,Typed", *many])
    for row in range(1200):
        pay, man, up = random.random(), random.random() < 0.5, random.random()
        loan, even = (int(random.random() < 0.2 + 0.3 * pay + gap) for gap in (0.3 * man, 0))
        cells = ["fm"[man], loan, even, f"{pay:.6f}", 1, ("Ms", "Mr")[man], f"{up:.4f}"]
        yield ",".join(
            map(str, [*cells, f"{0.5 * man - up:.4f}", f"p{row}", row or "none", *[row % 2] * len(many)])
        )


TABLES = {"applicants.csv": "\n".join(_applicants()) + "\n"}
HEAD = 'data "applicants.csv"\nprotected Gen\ntarget Loan\n'
ASKED = HEAD + "1. unfair Gen adjusting Pay"
MANY = "".join(f", c{n}" for n in range(61))

CASES = [
    ("NotASample", ASKED.replace('csv"', 'csv"⟨¦ exact⟩') + " by adjusted"),
    ("FewToAdjust", f"where Pay < ⟨1¦0.005⟩\n{ASKED} by adjusted"),
    ("SmallBound", ASKED + " beyond ⟨0.1¦0.4⟩ by adjusted"),
    ("ConstantControl", ASKED + "⟨¦, Same⟩ by adjusted"),
    ("FixedGroup", ASKED + "⟨¦, Title⟩ by adjusted"),
    ("GroupsApart", ASKED + ", Up⟨¦, Down⟩ by adjusted"),
    ("ManyLevels", ASKED + "⟨¦, Id⟩ by adjusted"),
    ("TextInNumbers", ASKED + "⟨¦, Typed⟩ by adjusted"),
    ("ManyToAdjust", f"{ASKED}⟨¦{MANY}⟩ by adjusted"),
    (
        "DependentAdjusted",
        HEAD.replace("Loan", "⟨Even¦Loan⟩")
        + "graph Gen -> Pay -> ⟨Even¦Loan⟩\n1. fair Gen given Pay by separation",
    ),
]
