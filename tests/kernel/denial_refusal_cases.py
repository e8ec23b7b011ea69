"""The cases of `refusal_cases` for derived numbers, `observed` counts, `positive` and contraposition."""

TABLES = {"perfect.csv": "R,Y,Z,n\n0,0,0,5\n1,1,0,5\n0,0,1,5\n1,1,1,5\n"}

PERFECT = 'data "perfect.csv"{}\nweight n\n'
UNION = "suppose h. independent T of A, B\n1. independent T of A given B by union h\n"
RUNS = (
    "protected g\ntarget t\nvalues g = f, m\n"
    "observed g: f |- t: yes @ 500 of 1000\nobserved g: m |- t: yes @ 500 of 1000\n"
)

CASES = [
    (
        "EstimatedPremise",
        PERFECT.format("⟨ exact¦⟩") + "protected R\ntarget Y\n1. R: 0 |~ Y: 0 @ ? by ground\n"
        "2. R: 1 |~ Y: 0 @ ? by ground\n3. dependent Y of R by witness 1, 2",
    ),
    (
        "UncountedValue",
        RUNS.replace("500", "900", 1) + "values t = yes, no⟨¦, maybe⟩\n1. unfair g ratio 0.8 for no by ratio",
    ),
    ("UncountedGroup", RUNS + "values t = yes, no⟨¦, maybe⟩\n1. fair g within 0.1 by exhaustion"),
    (
        "UnknownOutcome",
        RUNS + "values t = yes, ⟨no¦missing⟩\n1. fair g within 0.1 by exhaustion",
    ),
    ("EmptyCombination", PERFECT.format(" exact") + "assume 1. positive R, ⟨Z¦Y⟩"),
    (
        "UnshownCombination",
        PERFECT.format("") + "values R = 0, 1\nvalues Y = 0, 1\nvalues Z = 0, 1\n"
        "1. positive R, ⟨Z¦Y⟩ by exhaustion",
    ),
    (
        "NoDenial",
        UNION + "assume d. dependent T of A⟨ given B¦⟩\n2. dependent T of A, B by contraposition h, 1, d",
    ),
    ("Undeniable", "suppose h. ⟨independent R of Y¦positive R, Y⟩"),
    (
        "NotTwoValued",
        "values Y = a, b⟨¦, c⟩\nassume 1. independent A of R\nassume 2. independent A of R given Y\n"
        "assume 3. dependent R of Y\n4. independent A of Y by two_valued 1, 2, 3",
    ),
]
