"""A bound on exact counts passes over most strata. It agrees with going through them all."""

from fractions import Fraction
from itertools import product
from random import Random

import pytest

from tndpq.api.proofs import check_text

STRATA, GROUPS = range(30), "abc"
HEAD = 'data "t.csv" exact\nprotected g\ntarget t\n'


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("rule", ["exhaustion", "margin"])
def test_the_widest_gap_may_lie_in_any_stratum_and_any_probability(seed, rule, tmp_path):
    chance, cells = Random(seed), {}
    for x in STRATA:
        spread = chance.choice([0, 0, 5, 15, 25])
        for g in GROUPS:
            first, second = (20 + chance.randint(0, spread) for _ in "12")
            cells[x, g] = first, second, 100 - first - second
    rows = (f"{x},{g},{p / 100},{q / 100},{r / 100}\n" for (x, g), (p, q, r) in cells.items())
    (tmp_path / "t.csv").write_text("x,g,p,q,r\n" + "".join(rows))
    widest = max(
        Fraction(cells[x, one][at] - cells[x, other][at], 100)
        for x, one, other, at in product(STRATA, GROUPS, GROUPS, range(3))
    )
    head = HEAD + "".join(f"probability t: is_{name} = {name}\n" for name in "pqr")
    steps = f"1. fair g given x within {widest} by {rule}\n"
    steps += f"2. fair g given x within {widest - Fraction(1, 1000)} by {rule}"
    within, beyond = check_text(head + steps, folder=tmp_path).steps
    assert within.theorem.evidence.widest == widest and beyond.error.code == "no-evidence"


@pytest.mark.parametrize("where", [0, 17, 29])
@pytest.mark.parametrize("fault", ["differs", "absent", "blank"])
def test_one_stratum_among_many_alike_denies_fairness(where, fault, tmp_path):
    rows = {(x, g): f"{x},{g},{x % 2}\n" for x, g in product(STRATA, GROUPS)}
    own = rows[where, "b"]
    rows[where, "b"] = {"differs": f"{where},b,2\n", "absent": "", "blank": f"{own}{where},b,\n"}[fault]
    (tmp_path / "t.csv").write_text("x,g,t\n" + "".join(rows.values()))
    (step,) = check_text(HEAD + "1. fair g given x within 0.4 by exhaustion", folder=tmp_path).steps
    assert step.error.code == "no-evidence"
