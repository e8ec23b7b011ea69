"""What `compare` says of a fix: narrower gaps, ratios and accuracy."""

import random
from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest

import tndpq

HALVED = {"a111": 2000, "a110": 800, "a100": 200, "a000": 1700, "a001": 300}
HALVED |= {"b111": 1500, "b110": 500, "b011": 300, "b010": 150, "b000": 2350, "b001": 200}
REJECTING = {"a111": 100, "a101": 1900, "a100": 1000, "a000": 1700, "a001": 300}
REJECTING |= {"b110": 10, "b101": 1500, "b100": 490, "b000": 2500, "b001": 500}


def compared(cells, **options):
    """A key spells the group, the old decision, the new one and the outcome."""
    rows = pd.DataFrame([(*key, n) for key, n in cells.items()], columns=["g", "old", "new", "y", "n"])
    return tndpq.compare(rows, target="old,new", protected="g", weight="n", **options)


def test_a_halved_gap_is_proved_narrower_and_its_certificate_says_so(tmp_path):
    files = {"certificate": tmp_path / "c.tndpq"}
    result = compared(HALVED, ratio=0.8, favourable=1, **files)
    gap, ratio = result.findings
    assert result and gap["narrower"] == 1 and gap["gaps"][0]["narrower"] and ratio["meets_ratio"]
    assert "proved narrower" in result.headline and "at least 0.8" in result.headline
    checked = tndpq.check(files["certificate"])
    assert checked.ok and "narrower g on new than old in 1 gaps" in repr(checked)


def test_a_model_that_rejects_nearly_everyone_is_no_fix(tmp_path):
    result = compared(REJECTING, certificate=tmp_path / "c.tndpq")
    assert result.verdict == "undecided" and "narrower" not in result.headline
    assert "too little room" in " ".join(repr(result).split())
    assert compared(REJECTING, ratio=0.8, favourable=1).verdict == "worse"


@pytest.mark.parametrize(
    ("cells", "verdict"),
    [
        ({"a110": 980, "a010": 10, "a000": 10, "b110": 500, "b010": 490, "b000": 10}, "undecided"),
        ({"a110": 50, "a100": 90, "a000": 860, "b110": 5, "b100": 15, "b000": 980}, "undecided"),
        ({"a110": 9, "a100": 491, "a000": 500, "b110": 9, "b100": 481, "b000": 510}, "undecided"),
        ({"a110": 200, "a100": 300, "a000": 500, "b110": 200, "b100": 200, "b000": 600}, "not-worse"),
        ({"a110": 20, "a100": 5, "a000": 975, "b110": 20, "b000": 980}, "not-worse"),
    ],
    ids=["all accepted", "too few to widen it", "a small old gap", "room left", "rare before"],
)
def test_a_gap_must_have_had_room_to_widen(cells, verdict):
    assert compared(cells, exact=True).verdict == verdict


def test_copies_of_a_few_people_prove_no_gap_narrower():
    people = pd.DataFrame({"g": np.repeat(list("abc"), 100), "new": [0, 1] * 150, "person_id": range(300)})
    people["old"] = people.new.mask(people.index < 30, 1)
    rows, asked = pd.concat([people] * 20), {"target": "old,new", "protected": "g"}
    assert tndpq.compare(rows, **asked).findings[0]["narrower"] == 0
    assert tndpq.compare(rows, **asked, independent=True).findings[0]["narrower"] == 2


def test_accuracy_is_a_recount():
    accuracy = compared(HALVED, outcome="y", tolerance=0.1).to_dict()["accuracy"]
    old, new = (sum(n for key, n in HALVED.items() if key[at] == key[3]) / 10_000 for at in (1, 2))
    assert (accuracy["old"], accuracy["new"], accuracy["constant"]) == pytest.approx((old, new, 0.57))
    assert 0 < accuracy["change"]["low"] < new - old < accuracy["change"]["high"]


@pytest.mark.parametrize("seed", range(8))
def test_exact_tables_agree_with_a_recount(seed):
    chance = random.Random(seed)
    cells = {
        f"{g}{old}{new}0": chance.randint(1, 9 if old == new else 3)
        for g, old, new in product("abc", "01", "01")
    }

    def rate(group, at):
        own = {key: n for key, n in cells.items() if key[0] == group}
        return Fraction(sum(n for key, n in own.items() if key[at] == "1"), sum(own.values()))

    pairs = [[(rate(one, at), rate(other, at)) for at in (1, 2)] for one, other in permutations("abc", 2)]
    fell = any(new[1] / new[0] < min(Fraction(4, 5), old[1] / old[0]) for old, new in pairs)
    narrower = sum(abs(new[0] - new[1]) < abs(old[0] - old[1]) for old, new in pairs) // 2
    gap, ratio = compared(cells, exact=True, ratio=0.8, favourable=1).findings
    assert ratio["reservations"] or ratio["verdict"] == ("worse" if fell else "not-worse")
    assert gap["reservations"] or gap["narrower"] == sum(own["narrower"] for own in gap["gaps"]) == narrower


def test_an_unchanged_gap_and_ratio_are_seldom_said_to_have_moved():
    chance, moved = np.random.default_rng(0), 0
    for _ in range(20):
        a, b = (chance.multinomial(400, [share - 0.1, 0.1, 0.1, 0.9 - share]) for share in (0.6, 0.3))
        keys = [f"{g}{pair}0" for g in "ab" for pair in ("11", "10", "01", "00")]
        gap, ratio = compared(dict(zip(keys, [*a, *b], strict=True)), ratio=0.8, favourable=1).findings
        moved += bool(gap["narrower"] or ratio["verdict"] != "undecided")
    assert moved <= 2
