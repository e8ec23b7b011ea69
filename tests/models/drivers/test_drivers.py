"""What drives a gap, through `audit`."""

from itertools import permutations, product

import numpy as np
import pandas
import pytest

import tndpq

ROWS = 3_000


@pytest.fixture
def gap(tmp_path):
    file = tmp_path / "audit.toml"
    file.write_text('target = "ok"\nprotected = "sex"\n[require]\nindependence = 0.05')

    def first_gap(data, model, **keys):
        result = tndpq.audit(file, data=data, model=model, **keys)
        assert result.drivers == result.gaps[0]["drivers"]
        return result.gaps[0]

    return first_gap


def people(seed=0):
    draw = np.random.default_rng(seed)
    male = draw.random(ROWS) < 0.6
    columns = {name: draw.normal(size=ROWS).round(1) + 0 for name in ("a", "b", "c")}
    return draw, male, pandas.DataFrame({"sex": np.where(male, "m", "f"), **columns})


def logistic(scores):
    return 1 / (1 + np.exp(-np.asarray(scores, float)))


def parts_of(gap):
    return {name: part for driver in gap["drivers"] for name, part in driver["parts"].items()}


def test_a_sum_gives_each_term_its_difference_in_means(gap):
    draw, male, rows = people()
    rows = rows.assign(a=rows["a"] + male, b=rows["b"] - 0.5 * male, n=draw.integers(1, 4, ROWS))
    slopes = {"a": 0.06, "b": 0.03, "c": 0.02}

    def model(frame):
        return 0.5 + sum(slope * frame[name] for name, slope in slopes.items())

    found = gap(rows, model, inputs=list(slopes), weight="n", where="c > -1")
    kept = rows[rows["c"] > -1]
    means = {
        sex: own.apply(np.average, weights=kept["n"][own.index])
        for sex, own in kept[[*slopes]].groupby(kept["sex"])
    }
    expected = {name: slope * (means["m"][name] - means["f"][name]) for name, slope in slopes.items()}
    assert parts_of(found) == pytest.approx(expected, abs=0.001)
    assert found["gap"] == pytest.approx(sum(expected.values()), abs=1e-9)
    assert sum(driver["part"] for driver in found["drivers"]) == pytest.approx(found["gap"], abs=1e-12)
    shares = [driver["share"] for driver in found["drivers"]]
    assert sum(shares) == pytest.approx(1) and shares == sorted(shares, reverse=True) and shares[-1] < 0


def test_interactions_get_the_shapley_values_of_the_definition(gap):
    draw, male, rows = people()
    names = ["a", "b", "c"]
    rows[names] = (draw.random((ROWS, 3)) < np.where(male[:, None], [0.7, 0.6, 0.5], [0.4, 0.4, 0.3])).astype(
        int
    )

    def chance(a, b, c):
        return 0.1 + 0.6 * a * b + 0.2 * np.maximum(a, c)

    shares = {
        sex: own.value_counts(normalize=True).to_dict() for sex, own in rows[names].groupby(rows["sex"])
    }

    def mean(from_men):
        return sum(
            p * q * chance(*(man[at] if at in from_men else woman[at] for at in range(3)))
            for (man, p), (woman, q) in product(shares["m"].items(), shares["f"].items())
        )

    def shapley(at):
        before = [order[: order.index(at)] for order in permutations(range(3))]
        return np.mean([mean({*some, at}) - mean(some) for some in before])

    found = gap(rows, lambda frame: chance(*(frame[name] for name in names)), inputs=names)
    assert parts_of(found) == pytest.approx({name: shapley(at) for at, name in enumerate(names)}, abs=0.005)


@pytest.mark.parametrize("stored", ["text", "codes", "amount"])
def test_a_planted_proxy_comes_first(gap, stored):
    draw, male, rows = people()
    # The codes of men's areas and of women's are interleaved, so their order tells nothing.
    leaning = np.where(draw.random(ROWS) < 0.9, male, ~male)
    area = 1000 + 2 * draw.integers(40, size=ROWS) + leaning
    rows["area"] = {"text": [f"z{n}" for n in area], "codes": area, "amount": leaning + draw.random(ROWS)}[
        stored
    ]

    def model(frame):
        own = frame["area"]
        side = own >= 1 if stored == "amount" else own.astype(str).str[-1].astype(int) % 2
        return logistic(1.2 * side + 2 * frame["a"] + frame["b"])

    found = gap(rows, model)
    first = found["drivers"][0]
    assert first["inputs"] == ["area"] and first["share"] == pytest.approx(1, abs=0.2)
    assert first["auc"] == pytest.approx(0.9, abs=0.03) == found["auc"] and found["auc_of_rest"] < 0.56


def test_inputs_that_stand_in_for_each_other_are_joined_but_not_with_the_group(gap):
    draw, male, rows = people()
    job = np.where(draw.random(ROWS) < 0.5, 2 * male, draw.integers(3, size=ROWS))
    rows = rows.assign(a=rows["a"] + male, **{f"job_{n}": (job == n).astype(int) for n in range(3)})
    rows["grade"] = pandas.cut(rows["a"], [-9, -0.5, 0.5, 1.5, 9], labels=[*"wxyz"]).astype(str)

    def model(frame):
        jobs = 0.1 * frame["job_0"] + 0.2 * frame["job_1"] + 0.6 * frame["job_2"]
        return logistic(
            frame["a"] / 2 + (frame["grade"] > "x") + jobs + frame["b"] + 0.3 * (frame["sex"] == "m")
        )

    drivers = gap(rows, model)["drivers"]
    clusters = [(set(driver["inputs"]), driver["protected"]) for driver in drivers]
    assert clusters[0] == ({"a", "grade"}, False)
    assert ({"job_0", "job_1", "job_2"}, False) in clusters and ({"sex"}, True) in clusters


def test_a_gap_within_chance_is_not_split(gap):
    found = gap(people()[2], lambda frame: logistic(frame["c"]), inputs="c")
    assert found["drivers"] == [] and found["auc"] < 0.55


def test_decisions_are_split_where_the_mean_scores_hide_their_gap(gap):
    _, male, rows = people()
    rows["a"] = np.where(male, 0.55, np.where(np.arange(ROWS) % 4, 0.45, 0.95))
    found = gap(rows, lambda frame: frame["a"] + frame["b"] / 1000, inputs="a,b")
    assert (found["unit"], found["higher"]["label"], found["drivers"][0]["inputs"]) == (
        "decision",
        "m",
        ["a"],
    )
    assert found["gap"] == pytest.approx(1 - (rows["a"][~male] > 0.5).mean())


def test_the_verdict_stands_if_the_model_refuses_mixed_rows(tmp_path):
    _, male, rows = people()
    rows = rows.assign(a=rows["a"] + male).assign(b=lambda frame: 2 * frame["a"])

    def model(frame):
        assert (frame["b"] == 2 * frame["a"]).all()
        return logistic(frame["a"])

    (file := tmp_path / "audit.toml").write_text('target = "ok"\nprotected = "sex"\ninputs = "a,b"')
    result = tndpq.audit(file, data=rows, model=model, require={"independence": 0.05})
    assert (result.verdict, result.drivers) == ("unfair", []) and "not split" in result.notes[0]


def test_on_adult_relationship_and_marital_status_are_joined(gap, public_data):
    import lightgbm

    adult = pandas.read_csv(public_data / "adult.csv", skipinitialspace=True, nrows=10_000)
    inputs = adult.drop(columns=["sex", "race", "income", "fnlwgt"])
    inputs = inputs.astype(dict.fromkeys(inputs.select_dtypes(exclude="number"), "category"))
    model = lightgbm.LGBMClassifier(n_estimators=20, num_leaves=15, verbose=-1).fit(
        inputs, adult["income"] == ">50K"
    )
    found = gap(inputs.assign(sex=adult["sex"]), model)
    first = found["drivers"][0]
    assert set(first["inputs"]) == {"relationship", "marital-status"} and 0.5 < first["share"] < 0.7
    assert found["auc"] == pytest.approx(0.93, abs=0.02)
    scores = pandas.Series(model.predict_proba(inputs)[:, 1]).groupby(adult["sex"]).mean()
    assert sum(parts_of(found).values()) == pytest.approx(scores["Male"] - scores["Female"], abs=1e-9)
