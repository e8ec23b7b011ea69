"""`metrics` as a gate, and on a tool that gives only a score."""

import numpy
import pandas
import pytest

import tndpq
from tndpq.testing import assert_criteria


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ([], 0),
        (["--require", "predictive_parity"], 3),
        (["--require", "Predictive-Parity", "--tolerance", "0.12"], 0),
        (["--require", "predictive_parity,equal_fpr", "--tolerance", "0.12"], 1),
        (["--require", "predictive_parity", "--require", "separation"], 1),
        (["--require", "predictive_parity", "--tolerance", "0.12", "--by", "sex"], 3),
        (["--require", "score_separation"], 2),
        (["--require", "seperation"], 2),
        (["--require", ""], 2),
    ],
)
def test_the_exit_code_is_that_of_the_worst_required_criterion(cli, compas_arguments, flags, status):
    ran = cli(*compas_arguments, "--protected", "race", *flags, "--json")
    assert ran.status == status
    if flags and status != 2:
        assert ran.json["required"]["verdict"] == {0: "holds", 1: "fails", 3: "undecided"}[status]


CELLS = pandas.DataFrame([("a", 1, 4), ("a", 0, 96), ("b", 1, 1), ("b", 0, 99)], columns=["g", "t", "n"])
ROLES = {"target": "t", "protected": "g", "weight": "n"}


def test_a_pass_within_a_tolerance_shows_its_ratio():
    result = assert_criteria(CELLS, require="independence", exact=True, tolerance=0.05, **ROLES)
    assert result and "a ratio of 0.250" in result.to_dict()["required"]["summary"]


def test_the_assertion_fails_unless_the_criteria_hold():
    with pytest.raises(AssertionError, match="independence fails for g"):
        assert_criteria(CELLS, require="independence", exact=True, allow_undecided=True, **ROLES)
    undecided = tndpq.metrics(CELLS, require=["independence"], **ROLES)
    with pytest.raises(AssertionError, match="is undecided"):
        assert_criteria(undecided)
    assert not assert_criteria(undecided, allow_undecided=True)
    with pytest.raises(tndpq.TndpqError, match="no criterion is required"):
        assert_criteria(CELLS, **ROLES)
    with pytest.raises(tndpq.TndpqError, match="does not decide"):
        assert_criteria(CELLS, require="separation", allow_undecided=True, **ROLES)


@pytest.mark.parametrize(("rows", "places"), [(400, 0), (1_500, 6)])
@pytest.mark.parametrize("favourable", [None, "low"])
def test_a_score_alone_has_scoring_rates_and_its_own_criteria(tmp_path, rows, places, favourable):
    chance = numpy.random.default_rng(1)
    data = pandas.DataFrame({name: chance.integers(0, 2, rows) for name in ("g", "y", "site")})
    data["s"] = (chance.normal(size=rows) + data.g).round(places).mask(data.index < 3)
    flags = {"outcome": "y", "by": "site", "favourable": favourable, "certificate": tmp_path / "c.tndpq"}
    found = tndpq.metrics(data, score="s", protected="g", **flags).to_dict()
    known = data.dropna()
    better = known.s < known.s.median() if favourable else known.s > known.s.median()
    rates = [each["rate"]["value"] for each in found["score"]["impact"][0]["categories"]]
    assert rates == pytest.approx(better.groupby(known.g).mean().tolist())
    for each in found["slices"]:
        own = better[known.site == int(each["slice"])].groupby(known.g).mean()
        assert [group["rate"] for group in each["rates"][0]["groups"]] == pytest.approx(own.tolist())
    assert (
        all(each["of"] == "score" for each in found["criteria"])
        and found["criteria"][0]["verdict"] == "fails"
    )
    assert found["groups"][0]["rates"]["fpr"] is None and found["lacking_by_group"][0]["what"] == "score"
    assert tndpq.check(tmp_path / "c.tndpq").ok


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({}, "output is not named"),
        ({"score": "t", "favourable": "7"}, "which scores people want"),
        ({"score": "t", "require": "independence"}, "does not decide"),
        ({"score": "t", "reference": "0: 1"}, "distribution of the target"),
    ],
)
def test_what_a_score_alone_cannot_answer(flags, said):
    with pytest.raises(tndpq.TndpqError, match=said):
        tndpq.metrics(CELLS, protected="g", **flags)
