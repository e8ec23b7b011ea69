"""Published figures, and those recounted from the public tables."""

import runpy
from pathlib import Path

import pytest
from pytest import approx

BLACK, WHITE = "African-American", "Caucasian"
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def scored(compas):
    return compas(score="decile_score")


@pytest.mark.parametrize(
    ("race", "counts", "rates", "top", "means"),
    [
        (BLACK, [1369, 532, 805, 990], [0.588, 0.448, 0.280, 0.630, 0.650], 0.471, [4.396, 6.287]),
        (WHITE, [505, 461, 349, 1139], [0.348, 0.235, 0.477, 0.591, 0.712], 0.323, [3.032, 4.818]),
    ],
)
def test_the_compas_table(scored, race, counts, rates, top, means):
    group = scored.group(race)
    assert scored["rows"] == 6150
    assert [group[name] for name in ("tp", "fn", "fp", "tn")] == counts
    assert [
        round(group["rates"][name]["value"], 3) for name in ("selection", "fpr", "fnr", "ppv", "npv")
    ] == rates
    (own,) = [each for each in scored["score"]["groups"] if each["label"] == race]
    assert round(sum(point["share_of_flagged"] for point in own["calibration"][7:]), 3) == top
    assert [round(own[name], 3) for name in ("mean_negative", "mean_positive")] == means


def test_the_fpr_ratio_splits_into_three_factors(scored):
    (conflict,) = scored["conflicts"]
    ratio = conflict["fpr_ratio"]
    assert [round(ratio[name], 3) for name in ("product", "base_odds", "ppv_odds", "tpr")] == [
        1.912,
        1.631,
        0.851,
        1.378,
    ]
    assert (ratio["higher"]["label"], ratio["lower"]["label"]) == (BLACK, WHITE)
    for each in conflict["identity"]:
        assert each["product"] == scored.group(each["label"])["rates"]["fpr"]["value"]
    assert [each["applies"] for each in conflict["impossibilities"]] == [True] * 4


def test_fishers_p(scored):
    p = {gap["rate"]: gap["p_value"] for each in scored["criteria"] for gap in each["gaps"]}
    assert (f"{p['fpr']:.0e}", f"{p['npv']:.2g}", f"{p['ppv']:.3g}") == ("5e-38", "0.00026", "0.0508")


@pytest.mark.parametrize("protected", ["race", "race,sex"])
@pytest.mark.parametrize("score", [None, "decile_score"])
def test_the_compas_verdicts(compas, protected, score):
    result = compas(protected=protected, score=score)
    names = ("independence", "separation", "sufficiency", "predictive_parity")
    assert [result.verdicts("race")[name] for name in names] == ["fails", "fails", "fails", "undecided"]
    if score:
        cutoffs = [each for each in result["score"]["cutoffs"] if each["protected"] == ["race"]]
        assert {each["cutoff"]: each["verdict"] for each in cutoffs} == dict.fromkeys(range(2, 11), "fails")


def test_cutoffs_six_and_four(scored):
    (nearest,) = scored["score"]["nearest_cutoffs"]
    found = [
        (each["label"], each["cutoff"], round(each["fpr"], 3), round(each["fnr"], 3))
        for each in nearest["groups"]
    ]
    assert found == [(BLACK, 6, 0.343, 0.372), (WHITE, 4, 0.350, 0.360)]


def test_propublicas_filter(measure, public_data):
    result = measure(
        public_data / "compas.csv",
        where="days_b_screening_arrest >= -30 and days_b_screening_arrest <= 30",
        target="score_text: High + Medium",
        protected="race",
        outcome="two_year_recid",
    )
    assert result["rows"] == 6172
    fprs = [result.group(race)["rates"]["fpr"] for race in (BLACK, WHITE)]
    assert [(rate["k"], rate["n"]) for rate in fprs] == [(641, 1514), (282, 1281)]


def test_impact_ratios_with_and_without_small_cells(measure, public_data):
    result = measure(
        public_data / "compas.csv",
        let="flag = decile_score >= 5",
        target="flag",
        protected="race,sex",
        favourable=False,
    )
    audit = result["impact"][-1]
    cells = {each["label"]: each for each in audit["categories"]}
    assert (result["rows"], len(cells), sum(each["small"] for each in cells.values())) == (7214, 12, 6)
    assert cells[audit["highest"]["label"]]["rate"]["n"] == 2
    assert round(cells["Caucasian, Male"]["impact"]["ratio"], 3) == 0.666
    assert round(cells["Caucasian, Male"]["impact_without_small"]["ratio"], 3) == 0.853
    assert round(cells["African-American, Male"]["impact_without_small"]["ratio"], 3) == 0.508
    assert all(each["impact_without_small"] is None for each in cells.values() if each["small"])


@pytest.mark.parametrize(
    "roles", [{"target": "Admit: Admitted"}, {"target": "Admit", "favourable": "Admitted"}]
)
def test_berkeley(measure, public_data, roles):
    result = measure(public_data / "berkeley.csv", weight="Freq", protected="Gender", given="Dept", **roles)
    women = result["disparity"][0]["groups"][0]
    assert (women["label"], round(women["overall"], 4), round(women["conditional"], 4)) == (
        "Female",
        0.1438,
        -0.0193,
    )
    assert [each["stratum"]["Dept"] for each in result["strata"]] == list("ABCDEF")
    assert result.criterion("independence")["gaps"][0]["stratum"] == {"Dept": "A"}


def test_credit_distances(measure, public_data):
    result = measure(public_data / "credit-default-predictions.csv", target="predictions", protected="x2_sex")
    rates = [result.group(sex)["rates"]["selection"] for sex in "12"]
    assert [(rate["k"], rate["n"]) for rate in rates] == [(449, 3552), (551, 5448)]
    (pair,) = result["distances"][0]["pairs"]
    assert (pair["total_variation"], pair["jensen_shannon"]) == approx((0.025270, 0.001144), abs=5e-7)


def test_the_screening_test(cli):
    solutions = cli("tradeoff", "--prevalence", "2%,10%", "--tpr", "0.9", "--fpr", "0.1", "--json").json[
        "solutions"
    ]
    assert [each["result"]["exact"] for each in solutions] == ["9/58", "1/2"]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("compas_dispute.py", ["1.912 = 1.631 × 0.851 × 1.378", "decile 6"]),
        ("screening.py", ["9/58", "separation: holds"]),
    ],
)
def test_the_examples(capsys, script, said):
    runpy.run_path(str(EXAMPLES / script))
    out = capsys.readouterr().out
    assert [each for each in said if each not in out] == []
