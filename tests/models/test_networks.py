"""Networks through `verify`. scikit-learn and ONNX Runtime themselves say how wide each gap is."""

import hashlib
import json
import re
import warnings
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, OrdinalEncoder, StandardScaler

import tndpq

VALUES = {"sex": ["f", "m"], "race": ["a", "b", "c"], "age": [*range(20, 29)], "debt": [0, 1, 2, 3, np.nan]}
EVERYONE = pd.DataFrame(product(*VALUES.values()), columns=list(VALUES))
ROWS = pd.concat([EVERYONE.sample(60, random_state=0), EVERYONE.iloc[[0, -2, -1]]])
ASKED = {"target": "y", "twins_only": True, "everywhere": True}


def fitted(last, seed=0, rows=EVERYONE, steps=None, classes=2):
    """A pipeline whose weights are drawn at random."""
    chance = np.random.default_rng(seed)
    steps = steps or [
        make_column_transformer(
            (OneHotEncoder(drop="first" if seed % 2 else None), ["sex"]),
            (OrdinalEncoder() if seed % 3 == 2 else OneHotEncoder(), ["race"]),
            (MinMaxScaler() if seed % 2 else StandardScaler(), ["age"]),
            (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), ["debt"]),
        )
    ]
    with warnings.catch_warnings(action="ignore"):
        model = make_pipeline(*steps, last.set_params(max_iter=1)).fit(rows, np.arange(len(rows)) % classes)
    for weights in (*last.coefs_, *last.intercepts_):
        weights[...] = chance.normal(0, 0.7, weights.shape)
    return model


def widest(answers, protected):
    grid = np.reshape(answers, [*map(len, VALUES.values())])
    return np.ptp(grid, axis=tuple(list(VALUES).index(name) for name in protected)).max()


def bounds_of(result):
    return {tuple(own["protected"]): own["everywhere"] for own in result.to_dict()["findings"]}


@pytest.mark.parametrize("seed", range(6))
def test_the_bounds_enclose_the_gap_that_the_library_gives(seed, tmp_path):
    kind = MLPRegressor if seed == 3 else MLPClassifier
    last = kind(hidden_layer_sizes=[(5,), (4, 3), (3, 3, 3)][seed % 3])
    model, protected = (
        fitted(last, seed),
        [["sex"], ["race", "sex"], ["race"], ["age"], ["debt"], ["sex"]][seed],
    )
    answers = model.predict(EVERYONE) if seed == 3 else model.predict_proba(EVERYONE)[:, 1]
    tolerance, proof = round(1.05 * widest(answers, protected) + 0.003, 3), tmp_path / "c.tndpq"
    result = tndpq.verify(
        ROWS, model=model, protected=protected, tolerance=tolerance, certificate=proof, **ASKED
    )
    assert result.verdict == "fair" and "age a whole number from 20 to 28" in result.headline
    for part, bounds in bounds_of(result).items():
        assert bounds["low"] > 0.001
        assert bounds["low"] - 1e-9 <= widest(answers, part) <= bounds["high"] <= 1.04 * bounds["low"] + 0.003
    assert tndpq.check(proof, model=model).ok


def test_a_changed_weight_multiplier_or_claim_fails_check(tmp_path):
    model, proof = fitted(MLPClassifier((6, 4)), 1), tmp_path / "c.tndpq"
    gap = widest(model.predict_proba(EVERYONE)[:, 1], ["sex"])
    tolerance = round(1.03 * gap + 0.002, 4)
    assert tndpq.verify(ROWS, model=model, protected="sex", tolerance=tolerance, certificate=proof, **ASKED)
    # With no hash left to notice a change, only the kernel can.
    text = re.sub(r' sha256 "\w+"|origin .*\n|waive .*\n', "", proof.read_text())
    plain, splits = tmp_path / "c.model.json", tmp_path / "c.1.splits"
    assert hashlib.sha256(splits.read_bytes()).hexdigest() in proof.read_text()

    def errors(path, content):
        proof.write_text(text)
        before = path.read_text()
        path.write_text(content)
        found = [error["code"] for error in tndpq.check(proof).errors]
        path.write_text(before)
        return found

    steeper = json.loads(plain.read_text())
    steeper["network"][0]["weights"][0][0] += 9
    other = re.sub(r"(?m)^(line:\d+,\d+),[-\d]+", rf"\1,{2**42}", splits.read_text(), count=1)
    assert errors(proof, text) == []
    assert errors(plain, json.dumps(steeper)) == errors(splits, other) == ["no-evidence"]
    assert errors(proof, text.replace(f"within {tolerance}", f"within {0.99 * gap:.6f}")) == ["no-evidence"]
    model[-1].coefs_[0][0, 0] += 1e-6
    assert not tndpq.check(proof, model=model).ok


def test_ranges_come_from_the_table_or_from_where():
    rows = pd.DataFrame({"sex": [0, 1] * 20, "pay": np.linspace(10.5, 50, 40)})
    model = fitted(MLPClassifier((2,)), rows=rows, steps=["passthrough"])[-1]
    # Only above a pay of 59 does sex count.
    model.coefs_ = [np.array([[1, 0], [1, 0.01]]), np.ones((2, 1))]
    model.intercepts_ = [np.array([-60.0, 0]), np.zeros(1)]
    asked = {"model": model, "protected": "sex", "tolerance": 0.01} | ASKED
    assert (
        "for every input with sex in (0, 1) and pay from 10.5 to 50" in tndpq.verify(rows, **asked).headline
    )
    assert tndpq.verify(rows, where="pay <= 70", **asked).verdict == "unfair"
    assert tndpq.verify(rows.assign(pay=-rows.pay), **asked).verdict == "undecided"  # Every unit is off.
    asked["values"] = "sex = 0, 1"
    assert (
        "with sex in (0, 1) and pay >= 0 and pay <= 59"
        in tndpq.verify(where="pay >= 0 and pay <= 59", **asked).headline
    )
    assert tndpq.verify(**asked).verdict == "unfair"
    open_ended = tndpq.verify(where="pay <= 59", **asked)
    assert open_ended.verdict == "undecided" and "needs both ends of pay" in " ".join(
        repr(open_ended).split()
    )


def test_a_network_that_is_not_handed_the_group_needs_no_range():
    steps = [make_column_transformer((StandardScaler(), ["age"]), (OneHotEncoder(), ["race"]))]
    result = tndpq.verify(ROWS, model=fitted(MLPClassifier((40, 40)), steps=steps), protected="sex", **ASKED)
    assert result.headline.startswith("Fair between twins for every input:")


def test_one_hot_columns_move_together():
    rows = pd.get_dummies(EVERYONE.fillna(1), columns=["race", "sex"], drop_first=True, dtype=int)
    model = fitted(MLPClassifier((5,)), 4, rows, [StandardScaler()])
    table, gap = rows.assign(race=EVERYONE.race), widest(model.predict_proba(rows)[:, 1], ["race"])
    (bounds,) = bounds_of(tndpq.verify(table, model=model, protected="race", **ASKED)).values()
    assert bounds["low"] - 1e-9 <= gap <= bounds["high"] <= 1.04 * gap + 0.003
    # Only the group with no dummy of its own fares otherwise, and no row is in it.
    model[-1].coefs_[0][2:4] = model[0].scale_[2:4, None] * 2
    others = table[table.race != "a"]
    assert tndpq.verify(others, model=model, protected="race", tolerance=0.01, **ASKED).verdict == "undecided"


def by_hand(kind, rows, *layers, dtype=float):
    """A perceptron with these weights, by unit, and biases."""
    last = kind(hidden_layer_sizes=[len(biases) for _, biases in layers[:-1]])
    model = fitted(last, rows=rows.astype(dtype), steps=["passthrough"])[-1]
    model.coefs_ = [np.array(weights, dtype).T for weights, _ in layers]
    model.intercepts_ = [np.array(biases, dtype) for _, biases in layers]
    return model


def test_a_reference_level_that_nobody_lists_is_noticed():
    rows = pd.DataFrame({"race_b": [0, 1] * 20, "race_c": [1, 0] * 20, "pay": np.linspace(0, 3, 40)})
    # Only the group with no dummy fares otherwise, and only above a pay of 4.
    model = by_hand(MLPClassifier, rows, ([[-9, -9, 1], [0, 0, 1]], [-4, 0]), ([[-3, 0.1]], [0]))
    asked, ends = {"model": model, "protected": "race", "tolerance": 0.05} | ASKED, "pay >= 0 and pay <= 8"
    with pytest.raises(tndpq.TndpqError, match="reference level"):
        tndpq.verify(values="race = b, c", where=ends, **asked)
    assert tndpq.verify(values="race = a, b, c", where=ends, **asked).verdict == "unfair"
    assert tndpq.verify(values="race = b, c", where=f"{ends} and race in (b, c)", **asked).verdict == "fair"
    assert tndpq.verify(values="race = b, c", where="pay >= 0 and pay <= 4", **asked).verdict == "fair"
    table = rows.assign(race=["c", "b"] * 20)
    assert tndpq.verify(table, where=ends, **asked).verdict == "undecided"
    assert tndpq.verify(table, **asked).verdict == "fair"


@pytest.mark.parametrize("kind", [MLPClassifier, MLPRegressor])
def test_a_gap_that_only_rounding_opens_does_not_pass(kind, tmp_path):
    from onnxruntime import InferenceSession
    from skl2onnx import to_onnx

    rows, big = pd.DataFrame({"sex": [0, 1], "pay": 5.99}, dtype="f4"), 2**24
    # Exactly, sex counts only below a pay of 1. In float32, a unit above `big` takes only even numbers.
    layers = [([[0.02, 1], [1, -1]], [-5, 0]), ([[1, 0], [0, 0], [1, 0], [0, 1]], [big, big, 0, 0])]
    layers += [([[1, -1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], [0, 0, 0]), ([[2, -2, 0.05]], [0])]
    model = by_hand(kind, rows, *layers, dtype="f4")
    (path := tmp_path / "m.onnx").write_bytes(to_onnx(model, rows.to_numpy()).SerializeToString())
    assert np.ptp(InferenceSession(path).run(None, {"X": rows.to_numpy()})[0]) >= 1
    asked = {"values": "sex = 0, 1", "where": "pay >= 0 and pay <= 10", "inputs": list(rows)} | ASKED
    with pytest.raises(tndpq.TndpqError, match="sums can be so large"):
        tndpq.verify(model=path, protected="sex", tolerance=0.1, **asked)


def test_a_network_too_large_for_a_bound_gets_a_witness():
    model = fitted(MLPClassifier((1_100,)))
    model[-1].coefs_[1] /= 20
    result = tndpq.verify(model=model, target="y", protected="sex", tolerance=0.1)
    (cell,) = result.to_dict()["findings"][0]["cells"]
    known = {
        name: float(text.replace("missing", "nan")) if name in ("age", "debt") else text
        for name, text in cell["stratum"].items()
    }
    twins = pd.DataFrame([known | {"sex": sex} for sex in "fm"])[list(VALUES)]
    assert result.verdict == "unfair" and np.ptp(model.predict_proba(twins)[:, 1]) > 0.1


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: fitted(MLPClassifier((3,), activation="tanh")), "`tanh`"),
        (lambda: fitted(MLPClassifier((3,)), classes=3), "more than two classes"),
        (
            lambda: CalibratedClassifierCV(
                fitted(MLPClassifier((3,))), cv=KFold(2, shuffle=True, random_state=0)
            ),
            "calibrates a network",
        ),
    ],
)
def test_other_networks_are_opaque_and_work(make, why):
    with warnings.catch_warnings(action="ignore"):
        model = make()
        model = model if hasattr(model, "classes_") else model.fit(EVERYONE, EVERYONE.sex == "f")
    result = tndpq.verify(ROWS, model=model, target="y", protected="sex", twins_only=True)
    assert result.verdict == "unfair" and why in result.to_dict()["model"]["opaque"]


@pytest.mark.parametrize("kind", [MLPClassifier, MLPRegressor])
def test_an_onnx_network_is_bounded_and_a_damaged_one_refused(kind, tmp_path):
    import onnxruntime
    from skl2onnx import to_onnx

    rows, path = EVERYONE.fillna(4).astype({"age": "f4", "debt": "f4"}), tmp_path / "m.onnx"
    steps = [make_column_transformer((OneHotEncoder(), ["sex", "race"]), (StandardScaler(), ["age", "debt"]))]
    with warnings.catch_warnings(action="ignore"):
        model = fitted(kind(hidden_layer_sizes=(5, 4)), 1, rows, steps)
        path.write_bytes(content := to_onnx(model, rows[:1]).SerializeToString())
    answers = onnxruntime.InferenceSession(content).run(
        None, {name: rows[[name]].to_numpy() for name in rows}
    )
    gap = widest([row[1] for row in answers[1]] if kind is MLPClassifier else answers[0], ["sex"])
    asked = {"protected": "sex", "tolerance": round(1.05 * float(gap) + 0.003, 3)} | ASKED
    result = tndpq.verify(rows[::7], model=path, certificate=tmp_path / "c.tndpq", **asked)
    (bounds,) = bounds_of(result).values()
    assert gap > 0.01
    assert result.verdict == "fair" and bounds["low"] - 1e-5 <= gap <= bounds["high"] + 1e-5
    assert tndpq.check(tmp_path / "c.tndpq", model=path).ok
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(tndpq.TndpqError, match="cannot load"):
        tndpq.verify(rows, model=path, **asked)


def test_a_network_of_three_classes_gets_a_witness_with_no_table():
    model = fitted(MLPClassifier((4,)), classes=3)
    assert tndpq.verify(model=model, target="y", protected="sex", tolerance=0.05).verdict == "unfair"
