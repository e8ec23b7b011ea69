"""An `unfair` among people alike in bins stands only if it survives adjusting for the raw column."""

import numpy as np
import pandas as pd
import pytest

import tndpq

ASKED = {"target": "t", "protected": "g", "let": "band = bins age at 25, 45"}
MEASURES = [
    {},
    {"exact": True},
    {"exact": True, "weight": "noise"},
    {"tolerance": 0.03},
    {"exact": True, "tolerance": 0.03},
    {"ratio": 0.9, "favourable": True},
    {"tolerance": 0.02, "on_average": True},
    {"adjust": "noise"},
    {"search": "site"},
]


def people(penalty=0.0, digits=4, rows=3000):
    """One group is younger. All are approved from 35, less a `penalty` on that group's chance."""
    random = np.random.default_rng(0)
    b = random.random(rows) < 0.5
    age = random.normal(42 - 10 * b, 9).round(digits)
    t = (age >= 35) & (random.random(rows) >= penalty * b)
    site, noise = random.integers(0, 2, rows), random.random(rows).round(3)
    return pd.DataFrame({"age": age, "g": np.where(b, "b", "a"), "t": t, "site": site, "noise": noise})


def kinds(finding):
    return [each["kind"] for each in finding["reservations"]]


@pytest.mark.parametrize("digits", [0, 4])
@pytest.mark.parametrize("measure", MEASURES, ids=lambda each: "-".join(each))
def test_a_blind_cutoff_is_undecided_and_a_real_gap_unfair(measure, digits):
    blind = tndpq.verify(people(0, digits), **ASKED, given="band", **measure)
    assert blind.verdict == "undecided" and kinds(blind.to_dict()["findings"][0]) == ["bins"]
    assert "--given age" in blind.headline
    real = tndpq.verify(people(0.6, digits), **ASKED, given="band", **measure)
    assert real.verdict == "unfair" and "may be the cause" not in real.headline


@pytest.mark.parametrize("as_file", [True, False])
def test_the_certificate_leaves_the_question_open(as_file, tmp_path):
    data, path = people(), tmp_path / "c.tndpq"
    if as_file:
        data.to_csv(data := tmp_path / "t.csv", index=False)
    result = tndpq.verify(data, **ASKED | {"protected": "g,site"}, given="band", certificate=path)
    assert result.verdict == tndpq.check(path).verdict == "undecided"
    assert "open fair g given band" in path.read_text() and ". unfair" not in path.read_text()


def test_bins_among_the_controls_are_undone_too():
    verdicts = [tndpq.verify(people(each, 0), **ASKED, adjust="band").verdict for each in (0, 0.6)]
    assert verdicts == ["undecided", "unfair"]


def test_slices_are_adjusted_too():
    by_site = tndpq.verify(people(), **ASKED, given="band", by="site")
    assert by_site.verdict == "undecided"
    for penalty, verdicts in ((0, {"undecided"}), (0.6, {"undecided", "unfair"})):
        by_band = tndpq.verify(people(penalty), **ASKED, by="band").to_dict()
        assert {each["verdict"] for each in by_band["slices"]} == verdicts


@pytest.mark.parametrize("tolerance", [0, 0.1])
def test_real_gaps_that_cancel_between_bins_stand(tolerance):
    frame = people()
    frame["t"] = frame.noise < np.where((frame.g == "b") == (frame.age < 37), 0.3, 0.7)
    asked = ASKED | {"let": "band = bins age at 37"}
    assert tndpq.verify(frame, **asked, given="band", tolerance=tolerance).verdict == "unfair"


def test_a_gap_in_an_amount_stands_at_its_cutoff():
    frame = people()
    for penalty, verdict in ((0, "undecided"), (8, "unfair")):
        frame["t"] = (frame.age + 2 * frame.noise - penalty * (frame.g == "b")).round()
        assert tndpq.verify(frame, **ASKED, given="band", tolerance=0.03).verdict == verdict


@pytest.mark.parametrize(
    "let", ["band = job in (j3, j4)", "band = year of day", "band = bins day at 2020-03-01"]
)
def test_any_let_that_merges_values_is_undone(let):
    for penalty, verdict in ((0, "undecided"), (0.6, "unfair")):
        frame = people(penalty)
        frame["job"] = "j" + ((frame.age + 5) // 10).astype(int).astype(str)
        frame["day"] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.age * 3, "D")).dt.floor("s")
        assert tndpq.verify(frame, **ASKED | {"let": let}, given="band").verdict == verdict


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("cohort", None),
        ("cohort", ["under 25", "25 to 44", "45+"]),
        ("age_group", ["young", "middle", "old"]),
        ("AgeBucket", [0, 1, 2]),
    ],
)
def test_bins_that_came_with_the_table_are_undone_by_the_column_beside_them(name, labels, tmp_path):
    def banded(frame):
        return frame.assign(**{name: pd.cut(frame.age, [0, 25, 45, 99], right=False, labels=labels)})

    asked, proof = {"target": "t", "protected": "g", "given": name}, tmp_path / "c.tndpq"
    banded(people()).to_csv(tmp_path / "t.csv", index=False)
    blind = tndpq.verify(tmp_path / "t.csv", **asked, certificate=proof)
    assert blind.verdict == "undecided" and "--given age" in blind.headline
    assert tndpq.check(proof).verdict == "undecided"
    assert tndpq.metrics(banded(people()), **asked, require="independence").verdict == "undecided"
    assert tndpq.verify(banded(people(0.6)), **asked).verdict == "unfair"


def test_codes_that_run_in_order_are_no_raw_column():
    frame = people().assign(zip=lambda rows: (rows.age * 1000).round(), state=lambda rows: rows.age // 20)
    assert (
        tndpq.verify(frame.drop(columns="age"), target="t", protected="g", given="state").verdict == "unfair"
    )


def test_bins_that_came_without_their_column_keep_their_caveat():
    frame = people().assign(band=lambda rows: pd.cut(rows.age, [0, 25, 45, 99]).astype(str))
    result = tndpq.verify(frame.drop(columns="age"), target="t", protected="g", given="band")
    assert result.verdict == "unfair" and "bins of band may be the cause" in result.headline


def test_banded_sufficiency_of_a_calibrated_score_does_not_fail():
    random = np.random.default_rng(0)
    b = random.random(6000) < 0.5
    score = random.normal(0, 1 + 2 * b).round(5)  # In the outer bands, one group lies further out.
    steep = 0.2 + 0.75 / (1 + np.exp(9 - 3 * abs(score)))
    for penalty, verdict in ((0, "undecided"), (0.3, "fails")):
        frame = pd.DataFrame({"g": b, "s": score, "y": random.random(6000) < steep * (1 - penalty * b)})
        criteria = tndpq.metrics(frame, score="s", outcome="y", protected="g").to_dict()["criteria"]
        named = {each["name"]: each for each in criteria}
        assert named["banded_score_sufficiency"]["verdict"] == verdict
        assert kinds(named["banded_score_sufficiency"]) == ([] if penalty else ["bins"])
        assert named["banded_score_independence"]["verdict"] == "fails"


def test_metrics_adjusts_what_is_given_but_not_its_own_flag():
    frame = people().assign(y=lambda rows: rows.noise < rows.age / 70)
    assert tndpq.metrics(frame, **ASKED, given="band", require="independence").verdict == "undecided"
    asked = {"let": "flag = age >= 35", "target": "flag", "outcome": "y", "protected": "g"}
    assert tndpq.metrics(frame, **asked, require="sufficiency").verdict == "fails"


def heaped(heap, rows=150_000):
    """Incomes all differ, but for a `heap` of people at 50 exactly, most of whom are in group a."""
    random = np.random.default_rng(0)
    income, b = random.uniform(0, 100, rows), random.random(rows) < 0.5
    income[:heap], b[:heap] = 50, random.random(heap) < 0.1
    return pd.DataFrame({"income": income, "g": np.where(b, "b", "a"), "t": income > 50})


def test_a_blind_cutoff_at_a_heap_of_a_continuous_column_is_not_unfair():
    asked = {**ASKED, "let": "band = bins income at 30, 70"}
    assert kinds(tndpq.verify(heaped(12_000), **asked, given="band").to_dict()["findings"][0]) == ["bins"]


def test_a_gap_within_a_small_heap_stands():
    frame = heaped(1_000)
    frame.loc[(frame.income == 50) & (frame.g == "b"), "t"] = True
    # Elsewhere the groups differ in income alone, which the wide band hides.
    frame.loc[frame.income.between(50.5, 60), "g"] = "a"
    asked = {**ASKED, "let": "band = bins income at 30, 70", "tolerance": 0.1}
    assert tndpq.verify(frame, **asked, given="band").verdict == "unfair"
