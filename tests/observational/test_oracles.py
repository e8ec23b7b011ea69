"""Rates, tests and distances against independent libraries."""

from fractions import Fraction
from itertools import product

import numpy
import pandas
import pytest
from pytest import approx
from scipy import stats as scipy_stats
from scipy.spatial.distance import jensenshannon

from tndpq import stats
from tndpq.auditing.rates import Rate, ratio_limits
from tndpq.kernel.trusted import Tally


@pytest.mark.parametrize(
    ("file", "column", "cutoff", "outcome", "protected"),
    [
        ("law-school.csv", "LSAT", 35, "first_pf", ["race", "sex"]),
        ("boston-mortgages.csv", "obrat", 36, "reject", ["black", "male"]),
        (
            "credit-default-predictions.csv",
            "predictions",
            1,
            "y_default_payment_next_month",
            ["x2_sex", "x4_marriage"],
        ),
    ],
)
def test_rates_equal_fairlearns(measure, public_data, file, column, cutoff, outcome, protected):
    from fairlearn import metrics as fair
    from sklearn.metrics import precision_score

    frame = pandas.read_csv(public_data / file)
    result = measure(
        public_data / file,
        let=f"high = {column} >= {cutoff}",
        target="high",
        outcome=outcome,
        protected=protected,
    )
    groups = frame[protected].convert_dtypes().astype("string").fillna("missing").astype(object)
    theirs = {
        "selection": fair.selection_rate,
        "tpr": fair.true_positive_rate,
        "fnr": fair.false_negative_rate,
        "fpr": fair.false_positive_rate,
        "tnr": fair.true_negative_rate,
        "ppv": lambda y, flag: precision_score(y, flag, zero_division=0),
    }
    compared = 0
    for subset in (protected[:1], protected[1:], protected):
        by_group = fair.MetricFrame(
            metrics=theirs | {"n": fair.count},
            y_true=frame[outcome].astype(int),
            y_pred=(frame[column] >= cutoff).astype(int),
            sensitive_features=groups[subset],
        ).by_group.dropna(subset="n")
        for key, row in by_group.iterrows():
            wanted = dict(zip(subset, key if len(subset) > 1 else [key], strict=True))
            (ours,) = [each for each in result["groups"] if each["group"] == wanted]
            assert ours["n"] == row["n"]
            for name in theirs:  # They give 0 for 0 of 0.
                assert (ours["rates"][name] or {"value": 0})["value"] == approx(row[name], abs=1e-12)
            compared += 1
    assert compared == len(result["groups"])


def test_intervals_tests_and_holm(counted):
    counts = {"a": (60, 200), "b": (45, 100), "c": (9, 50), "d": (31, 90)}
    result = counted(
        *[cell for g, (k, n) in counts.items() for cell in ((g, 1, k), (g, 0, n - k))], alpha=0.1
    )
    for group, (k, n) in counts.items():
        rate = result.group(group)["rates"]["selection"]
        assert (rate["low"], rate["high"]) == approx(tuple(scipy_stats.binomtest(k, n).proportion_ci(0.9)))
    compared = [each["rates"]["selection"] for each in result["comparisons"][0]["groups"]]
    b, c, d = (scipy_stats.fisher_exact([[k, n - k], [60, 140]])[1] for k, n in list(counts.values())[1:])
    assert [each["p_value"] for each in compared] == approx([b, c, d])
    assert [each["p_adjusted"] for each in compared] == approx([3 * b, 2 * c, d])


@pytest.mark.parametrize(("n", "m"), [(5, 8), (12, 40), (50, 50)])
def test_a_ratios_interval_covers_it(n, m):
    def rate(k, n):
        return Rate(Fraction(k, n), *stats.interval(Tally(n, k), Fraction(1, 20)), k, n, Tally(n, k), True)

    limits = {(k, j): ratio_limits(rate(k, n), rate(j, m)) for k in range(n + 1) for j in range(1, m + 1)}
    for p, q in product([0.03, 0.2, 0.5, 0.8, 0.97], repeat=2):
        first, second = scipy_stats.binom.pmf(range(n + 1), n, p), scipy_stats.binom.pmf(range(m + 1), m, q)
        missed = sum(
            first[k] * second[j] for (k, j), (low, high) in limits.items() if not low <= p / q <= high
        )
        assert missed <= 0.05


@pytest.fixture(scope="module")
def people():
    draw, n = numpy.random.default_rng(1), 3000
    frame = pandas.DataFrame({"g": draw.choice(list("abc"), n), "s": draw.random(n).round(6)})
    frame["y"] = (draw.random(n) < frame.s).astype(int)
    frame["kind"] = draw.choice(["x", "y", "z"], n)
    frame["u"], frame["v"] = draw.integers(0, 2, n), draw.integers(0, 3, n)
    return frame


@pytest.mark.parametrize("places", [1, 2, 6])
def test_scores_against_pandas(measure, people, places):
    frame = people.assign(s=people.s.round(places))
    result = measure(
        frame, let="f = s >= 0.5", target="f", protected="g", outcome="y", score="s", favourable=True
    )
    score = result["score"]
    assert (score["median"], score["banded"]) == (approx(frame.s.median()), places > 1)
    for group, category in zip(score["groups"], score["impact"][0]["categories"], strict=True):
        own = frame[frame.g == group["label"]]
        assert [group["mean_negative"], group["mean_positive"]] == approx(list(own.groupby("y").s.mean()))
        assert category["rate"]["k"] == (own.s > frame.s.median()).sum()
        assert sum(point["rate"]["k"] for point in group["calibration"]) == own.y.sum()
        assert len(group["roc"]) <= 101
        for point in group["roc"][::7]:
            flagged = own.s >= point["cutoff"]
            assert [point["fpr"], point["tpr"]] == approx(list(flagged.groupby(own.y).mean()))


def test_distances_in_every_subset(measure, people):
    frame = people[~((people.g == "c") & (people.u == 1))]
    reference = {"x": 0.5, "y": 0.25, "z": 0.25}
    result = measure(frame, target="kind", protected="g", given="u,v", every_subset=True, reference=reference)
    assert len(result["distances"]) == 1 + 2 + 3 + 6
    for entry in result["distances"]:
        cell = frame.query(" and ".join(f"{k} == {v}" for k, v in entry["stratum"].items()) or "u >= 0")
        shares = pandas.crosstab(cell.g, cell.kind, normalize="index")
        for pair in entry["pairs"]:
            if set(pair["groups"]) <= set(shares.index):
                one, other = (shares.loc[name] for name in pair["groups"])
                assert pair["total_variation"] == approx((one - other).abs().sum() / 2)
                assert pair["jensen_shannon"] == approx(jensenshannon(one, other, base=2) ** 2)
            else:
                assert pair["total_variation"] is pair["jensen_shannon"] is None
        for group in entry["groups"]:
            own = group["n"] and scipy_stats.entropy(
                shares.loc[group["label"]], list(reference.values()), base=2
            )
            assert group["kl"] == (approx(own) if own else None)


def test_all_the_verdicts_together_hold_their_level(measure):
    draw, alarms = numpy.random.default_rng(2), 0
    cells = list(product("abc", "fm", (0, 1), (0, 1)))
    chances = numpy.array([0.35 if flag == y else 0.15 for *_, flag, y in cells]) / 6
    for _ in range(40):
        frame = pandas.DataFrame(cells, columns=["g", "h", "f", "y"]).assign(n=draw.multinomial(400, chances))
        result = measure(frame, weight="n", target="f", outcome="y", protected="g,h", alpha=0.2)
        alarms += any(each["verdict"] != "undecided" for each in result["criteria"])
    assert alarms <= 8
