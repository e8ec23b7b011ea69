"""Groups that are known only by probability, against a linear programme and NumPy's own fit."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import tndpq
from tndpq.errors import TndpqError
from tndpq.files import bundled

EXAMPLE = bundled("examples") / "loans-membership.csv"
ASKED = {"target": "approved", "protected": "race", "membership": "race: black = p_black", "weight": "n"}
FOUR_FIFTHS = {"ratio": 0.8, "favourable": "yes"}


def extreme_rate(rows, p, inside, sign):
    """Charnes and Cooper's programme: any members within each tenth of p, as many as it expects."""
    band = np.where(p == 0, -1, np.floor(p * 10 + 1e-9))
    n, size = rows.n.to_numpy(), len(rows)
    equal = [[*(band == b) * 1.0, -(n * p)[band == b].sum()] for b in set(band)] + [[*inside * 1.0, 0]]
    cost = [*(sign * (inside & (rows.approved == "yes"))), 0]
    limits = np.column_stack([np.eye(size), -n])
    return sign * linprog(cost, limits, np.zeros(size), equal, [0] * (len(equal) - 1) + [1]).fun


@pytest.mark.parametrize("seed", range(4))
def test_both_ranges_are_what_they_say(seed):
    chance = np.random.default_rng(seed)
    shares = chance.dirichlet([0.1] * 3, 120).round(3)
    rows = pd.DataFrame({"a": shares[:, 0], "b": np.minimum(shares[:, 1], 1 - shares[:, 0]).round(3)})
    rows["n"], rows["job"] = chance.integers(1, 9, 120) / 8, chance.choice(["x", "y"], 120)
    rows["approved"] = chance.choice(["yes", "no"], 120)
    asked = ASKED | {"membership": ["race: a = a", "race: b = b"], "given": ["job"] * (seed % 2)}
    ranges = tndpq.verify(rows, **asked, **FOUR_FIFTHS, exact=True).findings[0].membership
    inside = ((rows.job == ranges["stratum"]["job"]) if seed % 2 else rows.n > 0).to_numpy()
    by_group = {"a": rows.a, "b": rows.b, "other": (1 - rows.a - rows.b).round(3)}
    assert [group["label"] for group in ranges["groups"]] == [*by_group]
    for group in ranges["groups"]:
        p, own = by_group[group["label"]].to_numpy(), rows[inside]
        ends = [extreme_rate(rows, p, inside, sign) for sign in (1, -1)]
        assert [group["frechet"]["least"], group["frechet"]["most"]] == pytest.approx(ends, abs=1e-6)
        yes = (own.approved == "yes") * 1.0
        estimates = (
            np.average(yes, weights=own.n * p[inside]),
            np.polyfit(p[inside], yes, 1, w=own.n**0.5).sum(),
        )
        assert (group["weighted"], group["linear"]) == pytest.approx(estimates)
        assert [group["narrower"]["low"], group["narrower"]["high"]] == pytest.approx(sorted(estimates))


def test_certain_probabilities_give_the_verdicts_of_known_groups():
    rows = pd.DataFrame({"p_black": [1, 1, 0, 0], "approved": ["yes", "no"] * 2, "n": [40, 60, 50, 50]})
    for ratio, verdict in ((0.8, "fair"), (0.81, "unfair")):
        finding = tndpq.verify(rows, **ASKED, ratio=ratio, favourable="yes", exact=True).findings[0]
        assert (finding.verdict, finding.rule, finding.assumed) == (verdict, "frechet", False)


def test_a_certificate_is_counted_again(tmp_path):
    path = tmp_path / "c.tndpq"
    result = tndpq.verify(pd.read_csv(EXAMPLE), **ASKED, **FOUR_FIFTHS, certificate=path)
    assert result.verdict == "unfair" and not result.assumed and "calibrated" in result.headline
    assert tndpq.check(path).to_dict()["ok"]
    text = path.read_text()
    for old, new in (
        ("unfair race", "fair race"),
        ("ratio 0.8", "ratio 0.6"),
        ("black = p_black", "black = n"),
    ):
        path.write_text(text.replace(old, new))
        try:
            assert not tndpq.check(path).to_dict()["ok"]
        except TndpqError as problem:
            assert problem.code == "probability"


@pytest.mark.parametrize(("tolerance", "verdict"), [(0.2, "unfair"), (0.32, "fair")])
def test_the_narrower_range_is_assumed_and_untested(tolerance, verdict, cli, tmp_path):
    path = tmp_path / "c.tndpq"
    held = tndpq.verify(EXAMPLE, **ASKED, tolerance=tolerance, certificate=path)
    assert held.verdict == "undecided" and held.findings[0].reservations[0]["kind"] == "untested"
    assert cli("check", path, "--expect", "fair").status == 3
    assert cli("check", path, "--expect", "fair", "--allow-untested").status == (verdict == "unfair")
    waived = tndpq.verify(EXAMPLE, **ASKED, tolerance=tolerance, allow_untested=True)
    assert (waived.verdict, waived.assumed, waived.findings[0].rule) == (verdict, True, "covariance")
    asked = ASKED | {"tolerance": tolerance, "require": "independence"}
    assert tndpq.metrics(EXAMPLE, **asked).verdict == "undecided"
    assert tndpq.metrics(EXAMPLE, **asked, allow_untested=True).verdict == {"fair": "holds"}.get(
        verdict, "fails"
    )


def test_beside_a_known_variable_in_an_audit_file(cli, tmp_path):
    rows = pd.read_csv(EXAMPLE)
    parts = [rows.assign(sex=sex, repaid=repaid) for sex in "fm" for repaid in ("yes", "no")]
    pd.concat(parts).assign(race="not this column").to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "a.toml").write_text(
        'data = "t.csv"\ntarget = "approved"\nfavourable = "yes"\nweight = "n"\noutcome = "repaid"\n'
        'protected = ["race", "sex"]\nmembership = ["race: black = p_black"]\nindependent = true\n'
        "[require]\nimpact_ratio = 0.8\nseparation = 0.04\n"
    )
    ran = cli("audit", tmp_path / "a.toml", "--json", "--certificate", tmp_path / "a.tndpq")
    verdicts = {(own["name"], *own["protected"]): own["verdict"] for own in ran.json["requirements"]}
    assert {key for key in verdicts if verdicts[key] == "fair"} == {
        ("impact_ratio", "sex"),
        ("separation", "sex"),
    }
    assert verdicts["impact_ratio", "race", "sex"] == verdicts["separation", "race"] == "unfair"
    assert cli("check", tmp_path / "a.tndpq", "--expect", "fair").status == 1
    shown = tndpq.metrics(tmp_path / "t.csv", **ASKED | {"protected": "race,sex"}, independent=True)
    assert "Fréchet" in repr(shown) and {"black", "f"} <= set(shown.to_frame("pandas").group)


def test_a_remainder_is_a_group_unless_rounding_explains_it():
    rows = pd.DataFrame({"a": [0.33, 0.9], "b": [0.66, 0.1], "approved": ["yes", "no"], "n": 9})
    asked = ASKED | {"membership": ["race: a = a", "race: b = b"]}
    for b, groups in ((0.66, "a b"), (0.6, "a b other"), (0.662, "a b other"), (None, "a b missing")):
        ranges = tndpq.verify(rows.assign(b=[b, 0.1]), **asked).findings[0].membership
        assert [own["group"]["race"] for own in ranges["groups"]] == groups.split()


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"membership": None, "protected": "p_black"}, "--membership"),
        ({"membership": None, "protected": "sex", "weight": "p_black"}, "--membership"),
        ({"membership": "p_black"}, "a variable, a group and a column"),
        ({"membership": "race: black = sex"}, "not a probability"),
        ({"membership": "race: black = large"}, "not a probability"),
        ({"membership": ["race: a = p_black", "race: b = copy"]}, "sum to 1.98"),
        ({"protected": "sex"}, "not in --protected"),
        ({"where": "race = black"}, "known only by probability"),
        ({"adjust": "large"}, "needs each row's group"),
    ],
)
def test_bad_input_names_its_cause(keywords, words):
    rows = pd.read_csv(EXAMPLE).assign(sex="f", large=40, copy=lambda own: own.p_black)
    for command in (tndpq.verify, tndpq.metrics):
        with pytest.raises(TndpqError) as raised:
            command(rows, **ASKED | keywords)
        assert words in str(raised.value) and "--exact" not in str(raised.value)
