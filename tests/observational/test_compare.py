"""`compare` and the rules for copies, against plain recounts of exact tables."""

import random
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import tndpq
from tndpq.api.proofs import check_text
from tndpq.kernel.trusted import Swing
from tndpq.stats import swing_margin

HEAD = 'tndpq 2\ndata "t.csv" exact\nweight n\nprotected g\n'


def random_rows(chance):
    values = "ynm"[: chance.choice([2, 2, 3])]
    cells = product("abc"[: chance.choice([2, 3])], "pq", values, values)
    return [(*cell, chance.randint(4, 9) if cell[2] == cell[3] else chance.randint(0, 2)) for cell in cells]


def share(rows, g, x, column, value):
    cell = [row for row in rows if row[:2] == (g, x)]
    return Fraction(sum(row[4] for row in cell if row[column] == value), sum(row[4] for row in cell))


def gaps(rows, column):
    groups, values = (sorted({row[at] for row in rows}) for at in (0, 2))
    places = product(combinations(groups, 2), "pq", values)
    return [abs(share(rows, a, x, column, v) - share(rows, b, x, column, v)) for (a, b), x, v in places]


def accepted(folder, rows, *steps):
    (folder / "t.csv").write_text("g,x,old,new,n\n" + "".join(",".join(map(str, r)) + "\n" for r in rows))
    text = HEAD + "".join(f"{at}. {step}\n" for at, step in enumerate(steps, 1))
    return [step.status == "ok" for step in check_text(text, folder=folder).steps]


@pytest.mark.parametrize("seed", range(12))
def test_the_rules_hold_to_the_last_fraction(seed, tmp_path):
    rows, hair = random_rows(random.Random(seed)), Fraction(1, 10**9)
    old, new = gaps(rows, 2), gaps(rows, 3)
    change = max(Fraction(0), *(after - before for before, after in zip(old, new, strict=True)))
    moves = {(r[:2], r[2]): share(rows, *r[:2], 3, r[2]) - share(rows, *r[:2], 2, r[2]) for r in rows}
    delta, fall = max(map(abs, moves.values())), max(0, *(-by for (_, v), by in moves.items() if v == "y"))
    carried = min(1, max(old) + 2 * delta)
    assert max(new) <= carried
    steps = {
        f"fair g on old given x within {max(old)} by exhaustion": True,
        f"copy new of old given g, x within {delta} by matching": True,
        f"fair g on new given x within {carried} by transfer 1, 2": True,
        f"fair g on new given x within {carried - hair} by transfer 1, 2": False,
        f"fair g on new within {carried} by transfer 1, 2": False,
        f"copy new of old given g, x within {delta - hair} by auto": False,
        f"copy new of old given g, x at least for y within {fall} by auto": True,
        "fair g on new given x within 1 by transfer 1, 7": False,
        f"copy new of old given g, x at least for y within {abs(fall - hair)} by matching": not fall,
        f"no worse g on new given x than old within {change} by containment": True,
        f"worse g on new given x than old beyond {change} by widening": False,
        f"no worse g on new given x than old within {abs(change - hair)} by auto": not change,
        f"worse g on new given x than old beyond {abs(change - hair)} by auto": bool(change),
    }
    assert dict(zip(steps, accepted(tmp_path, rows, *steps), strict=True)) == steps


@pytest.mark.parametrize(("up", "down", "n"), [(0.05, 0.05, 30), (0.3, 0.01, 12), (0.002, 0.0, 400)])
def test_a_floor_is_seldom_above_the_mean(up, down, n):
    draws = np.random.default_rng(n).multinomial(n, [up, down, 1 - up - down], 1500)
    swings = [Swing(n, int(a), int(b)) for a, b, _ in draws]
    floors = [swing.mean - swing_margin(swing, Fraction(1, 10)) for swing in swings]
    assert np.mean([floor > up - down for floor in floors]) <= 0.05


def table(**cells):
    """A keyword spells the group, the old decision and the new. `_` is an empty cell."""
    rows = [(*(None if char == "_" else char for char in key), n) for key, n in cells.items()]
    return pd.DataFrame(rows, columns=["g", "old", "new", "n"])


def compared(rows, **options):
    return tndpq.compare(rows, target="old,new", protected="g", weight="n", **options)


SPELT = {"a11": 500, "a01": 500, "A10": 500, "A00": 500, "b11": 999, "b00": 999}
EVEN = {"a11": 1200, "a00": 1200, "b11": 1000, "b00": 1400}


@pytest.mark.parametrize(
    ("cells", "options", "verdict", "said"),
    [
        (EVEN | {"b10": 150, "b11": 850}, {}, "worse", "went from 8.3 to 14.6 points"),
        (EVEN, {}, "undecided", "may or may not"),
        (EVEN, {"exact": True}, "not-worse", "does not make new fair"),
        (EVEN, {"tolerance": 0.01}, "not-worse", "a gap of 8.3 points"),
        (EVEN | {"b1_": 300}, {"tolerance": 0.01}, "undecided", "lack a decision, 300 in all"),
        (EVEN | {"b01": 600, "b00": 800}, {"exact": True}, "worse", "changed sides"),
        ({"a11": 50, "a00": 50}, {"tolerance": 0.5}, "undecided", ""),
        (SPELT, {"tolerance": 0.05}, "undecided", ""),
        (SPELT, {"tolerance": 0.05, "distinct": "g"}, "worse", ""),
    ],
)
def test_verdicts_and_their_certificates(cells, options, verdict, said, tmp_path):
    result = compared(table(**cells), certificate=tmp_path / "c.tndpq", **options)
    assert result.verdict == verdict and said in result.headline and bool(result) == (verdict == "not-worse")
    checked = tndpq.check(tmp_path / "c.tndpq")
    assert checked.ok and ("undecided" in repr(checked)) == (verdict == "undecided")
    assert not tndpq.check(tmp_path / "c.tndpq", expect="fair").ok


def test_error_rates_can_widen_while_selection_does_not(cli, tmp_path):
    rows = ["g,y,old,new,n"]
    for g, y, old in product("ab", "01", "01"):
        rows.append(f"{g},{y},{old},{old if g == 'a' else 1 - int(old)},{900 if y == old else 100}")
    (tmp_path / "t.csv").write_text("\n".join(rows))
    asked = ["compare", tmp_path / "t.csv", "--target", "old,new", "--protected", "g", "--weight", "n"]
    assert cli(*asked, "--tolerance", "0.1").status == 0
    ran = cli(*asked, "--tolerance", "0.1", "--outcome", "y", "--json", "--report", tmp_path / "r.html")
    found = {each["measure"]: each for each in ran.json["findings"]}
    assert ran.status == 1 and [each["verdict"] for each in found.values()] == ["not-worse", "worse", "worse"]
    assert found["fpr"]["gaps"][0]["higher"] == {"group": {"g": "b"}, "n": 1000, "old": 0.1, "new": 0.9}
    assert "False positive rate by g" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("cells", "target", "said"),
    [
        (EVEN, "old", "two columns"),
        (EVEN, "old,g", "two roles"),
        ({"a1y": 5, "b0n": 5}, "old,new", "same values"),
        ({"a1_": 5, "b0_": 5}, "old,new", "does not hold decisions"),
    ],
)
def test_bad_input(cells, target, said):
    with pytest.raises(tndpq.TndpqError, match=said):
        tndpq.compare(table(**cells), target=target, protected="g", weight="n")


def test_a_copy_of_an_assumed_fair_is_assumed_about_the_original(cli, tmp_path):
    rows = [(g, x, old, old, 5) for g, x, old in product("ab", "pq", "yn")]
    steps = "fair g on old given x by separation", "copy new of old given g, x by matching"
    assert accepted(tmp_path, rows, steps[1]) == [True]
    text = f"graph g -> x -> old\n1. {steps[0]}\n2. {steps[1]}\n"
    text += "theorem t. fair g on new given x by transfer 1, 2\n"
    (tmp_path / "p.tndpq").write_text(HEAD + text)
    assert (
        "on new given x  [ASSUMED that the only cause of old is x" in cli("check", tmp_path / "p.tndpq").out
    )


def test_two_models(tmp_path):
    rows = pd.DataFrame(product("ab", range(300)), columns=["g", "x"])
    models = [lambda people: people.x >= 150, lambda people: people.x >= 150 - 60 * (people.g == "a")]
    asked = {"protected": "g", "inputs": "g,x", "certificate": tmp_path / "c.tndpq"}
    result = tndpq.compare(rows, model=models, **asked)
    assert result.verdict == "worse" and result.findings[0]["gaps"][0]["new_gap"] == pytest.approx(0.2)
    assert tndpq.check(tmp_path / "c.tndpq").ok
    with pytest.raises(tndpq.TndpqError, match="two models"):
        tndpq.compare(rows, model=models[0], **asked)


def test_not_worse_says_what_it_passes_over():
    def compared(rows, **flags):
        frame = pd.DataFrame(rows, columns=["g", "old", "new", "n"])
        return tndpq.compare(frame, weight="n", exact=True, target="old,new", protected="g", **flags)

    turned = compared([("a", "y", "n", 9), ("b", "n", "y", 9)])
    assert turned.verdict == "undecided" and "changed sides" in turned.headline
    even = [(g, value, value, 9) for g in "ab" for value in "yn"]
    filtered = compared([*even, ("a", "y", "", 9)], where="new != missing")
    assert filtered and "lack new" in filtered.headline and "changed sides" not in filtered.headline
    assert "lack new" not in compared(even, where="new != missing").headline


def people(n=20_000):
    rng = np.random.default_rng(0)
    return rng.random(n) < 0.5, rng.random(n), rng


def of_people(female, old, new, more=None, **options):
    rows = pd.DataFrame({"g": np.where(female, "f", "m"), "old": old, "new": new, **(more or {})})
    return tndpq.compare(rows, target="old,new", protected="g", **options)


def tilted(female, u):
    """Of women 70% fall in the lower half, which moves no twentieth by more than 2 points."""
    return np.where(female, np.where(u < 0.7, u / 1.4, 0.5 + (u - 0.7) / 0.6), u)


def test_scores_are_compared_at_every_cutoff(tmp_path):
    female, u, _ = people()
    old, new = ((20 * each).astype(int) for each in (u, tilted(female, u)))
    found = of_people(female, old, new, tolerance=0.05, certificate=tmp_path / "c.tndpq")
    gap = found.findings[0]["gaps"][0]
    assert (found.verdict, gap["value"]) == ("worse", "10 or more")
    assert gap["new_gap"] == pytest.approx((new[~female] >= 10).mean() - (new[female] >= 10).mean())
    text = (tmp_path / "c.tndpq").read_text()
    assert "tndpq 3" in text and "beyond 0.05 at some cutoff by widening" in text
    assert tndpq.check(tmp_path / "c.tndpq").to_dict()["files"][0]["change"] == "worse"
    assert of_people(female, new, old, tolerance=0.05).verdict == "not-worse"


@pytest.mark.parametrize("as_codes", [True, False])
def test_several_unordered_values_together_are_no_pass(as_codes):
    female, u, _ = people()
    old, new = ((20 * each).astype(int) for each in (u, tilted(female, u)))
    options = {"tolerance": 0.04} | ({"codes": "old,new"} if as_codes else {})
    if not as_codes:
        old, new = (np.array([*"qwertyuiopasdfghjklz"])[each] for each in (old, new))
    found = of_people(female, old, new, **options)
    assert found.verdict == "undecided" and "together" in found.headline and "--let" in found.headline
    assert of_people(female, new, new, **options).verdict == "not-worse"


@pytest.mark.parametrize("seed", range(6))
def test_cutoffs_hold_to_the_last_fraction(seed, tmp_path):
    chance = random.Random(seed)
    rows = [
        (g, "p", old, new, chance.randint(1, 9))
        for g, old, new in product("ab", [2, 9, 10, 30], [2, 9, 10, 30])
    ]

    def gap(column, values):
        return abs(sum(share(rows, "a", "p", column, v) - share(rows, "b", "p", column, v) for v in values))

    events = [[2], [9], [10], [30], [9, 10, 30], [10, 30]]
    change = max(gap(3, each) - gap(2, each) for each in events)
    (tmp_path / "t.csv").write_text("g,x,old,new,n\n" + "".join(",".join(map(str, r)) + "\n" for r in rows))
    for allowed in {max(0, change), max(0, change - Fraction(1, 10**9))}:
        text = HEAD.replace("tndpq 2", "tndpq 3")
        text += f"1. no worse g on new than old within {allowed} at every cutoff by auto\n"
        text += f"2. worse g on new than old beyond {allowed} at some cutoff by auto\n"
        found = [step.status == "ok" for step in check_text(text, folder=tmp_path).steps]
        assert found == [allowed >= change, allowed < change]


def test_scores_must_be_numbers_on_one_scale():
    female, u, _ = people(4000)
    tenths = (10 * u).astype(int)
    with pytest.raises(tndpq.TndpqError, match="same values"):
        of_people(female, tenths, (100 * u).astype(int))
    with pytest.raises(tndpq.TndpqError, match="holds the text `late`"):
        of_people(female, tenths, np.where(u > 0.999, "late", tenths.astype(str)), tolerance=0.1)
    assert of_people(female, tenths, tenths + 1, tolerance=0.1)


@pytest.mark.parametrize(
    ("new_rates", "tolerance", "verdict"),
    [((0.6, 0.4), 0.05, "undecided"), ((0.6, 0.4), 0, "undecided"), ((0.5, 0.5), 0, "not-worse")],
)
def test_a_wide_gap_that_changes_sides_is_undecided(new_rates, tolerance, verdict):
    female, u, _ = people(4000)
    old, new = (1 * (u < np.where(female, *rates)) for rates in ((0.3, 0.7), new_rates))
    found = of_people(female, old, new, tolerance=tolerance)
    assert found.verdict == verdict
    assert found.text(verbose=True).replace("\n ", "").count("has changed sides") == (verdict == "undecided")


def test_a_ratio_that_collapses_is_in_the_headline():
    cells = {"a11": 200, "a10": 200, "a00": 600, "b11": 40, "b10": 160, "b00": 800}
    found = compared(table(**cells), exact=True)
    assert found and "a ratio of 0.200, from 0.500 under old" in found.headline


def test_a_gap_of_the_unknown_group_alone_says_so():
    cells = {"a11": 500, "a00": 500, "b11": 500, "b00": 500, "_10": 400, "_11": 100, "_00": 500}
    found = compared(table(**cells), tolerance=0.1)
    assert found.verdict == "worse" and "only the unknown one" in found.headline


def test_a_blind_cutoff_inside_a_bin_is_not_worse_for_it():
    female, u, rng = people(6000)
    age = np.round(20 + 40 * u ** np.where(female, 2, 0.5))
    asked = {"more": {"age": age}, "let": "band = bins age at 40", "given": "band", "tolerance": 0.02}
    coin = rng.integers(2, size=len(age))
    blind = of_people(female, coin, 1 * ((age % 20) >= 10), **asked)
    assert blind.verdict == "undecided" and "--given age" in blind.headline
    assert of_people(female, coin, coin * female, **asked).verdict == "worse"


def test_spellings_of_the_new_decision_may_hide_a_gap():
    assert compared(table(aaa=500, abb=500, baA=500, bbb=500), tolerance=0.05).verdict == "undecided"
