"""A table of counts that has one answer for each twin fares the same if only the widening gaps are read."""

import random
from itertools import cycle, product

import pytest

import tndpq
from tndpq.tables.counts.strata import ArrayStrata

STEPS = [
    "fair a given b, x within {} by exhaustion",
    "fair a, b given x within {} by exhaustion",
    "fair b given x, a by exhaustion",
    "fair a given x within {} by exhaustion",
    "a: 0, b: f, x: 10 |~ y: yes @ 1/2 by ground",
    "a: 1, b: m, x: 5 |~ y: yes @ 1 by ground",
    "a: 1, x: 9 |~ y: yes @ 1 by ground",
    "unfair a given b, x by auto",
]
FAULTS = {
    "none": lambda rows: rows,
    "dropped": lambda rows: rows[1:],
    "repeated": lambda rows: [*rows, rows[0]],
    "moved": lambda rows: [[*rows[1][:3], *rows[0][3:]], *rows[1:]],
    "respelt": lambda rows: [[f"{rows[0][0]}.0", *rows[0][1:]], *rows[1:]],
    "blank": lambda rows: [[*rows[0][:3], "", *rows[0][4:]], *rows[1:]],
    "other": lambda rows: [[*rows[0][:3], "1.01", *rows[0][4:]], *rows[1:]],
    "weightless": lambda rows: [[*rows[0][:-1], "0"], *rows[1:]],
}


def answers(rng, kind):
    """One answer for each twin of an individual. A few stray from the rest."""
    usual = [rng.randrange(10, 40) for _ in range(2)]
    while True:
        p, q = (each + rng.choice([0] * 12 + [1, -2, 5, 9]) for each in usual)
        label = "yes" if p > 25 else "no"
        yield {"label": [label], "two": [f"0.{p:02}"], "three": [f"0.{n:02}" for n in (p, q, 100 - p - q)]}[
            kind
        ]


KINDS = ["two", "label", "three"]


@pytest.mark.parametrize(
    ("kind", "fault"), [*zip(cycle(KINDS), FAULTS), ("label", "none"), ("three", "none")]
)
def test_every_step_fares_as_on_all_strata(tmp_path, monkeypatch, kind, fault):
    rng, rows = random.Random(kind + fault), []
    for x in ("10", "9", "-1.5", "%3Dtext", '"u,v"'):
        each, weight = answers(rng, kind), rng.choice(["1", "3", "1/3"])
        rows += [[a, b, x, *next(each), weight] for a, b in product("012", "fm")]
    rng.shuffle(rows)
    outputs = {"label": ["y"], "two": ["yes"], "three": ["yes", "no", "maybe"]}[kind]
    lines = [["a", "b", "x", *outputs, "n"], *FAULTS[fault](rows)]
    (tmp_path / "t.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    head = ['data "t.csv" exact escape "percent"', "weight n", "target y", "protected a, b"]
    head += [f"probability y: {name} = {name}" for name in outputs if name != "y"]
    steps = dict.fromkeys(step.format(bound) for step in STEPS for bound in (0.03, 0.08, 0.1, 1))
    (proof := tmp_path / "t.tndpq").write_text(
        "\n".join([*head, *(f"theorem t{n}. {s}" for n, s in enumerate(steps))])
    )

    def outcome():
        try:
            checked = tndpq.check(proof)
        except tndpq.TndpqError as problem:
            return str(problem)
        return checked.text(verbose=True), checked.to_dict()

    narrowed, widening = [], ArrayStrata.widening
    monkeypatch.setattr(ArrayStrata, "widening", lambda strata: strata)
    plain = outcome()
    monkeypatch.setattr(
        ArrayStrata, "widening", lambda own: narrowed.append(widening(own) is not own) or widening(own)
    )
    assert outcome() == plain
    if fault == "none":
        assert any(narrowed) and "by exhaustion: every gap at most" in plain[0]
