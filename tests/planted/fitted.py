"""Fitted models. The library's own predictions say how wide the gap is."""

import warnings

import networkx
import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import tndpq
from tests.planted import writing
from tests.planted.cases import TOLERANCE, Case, Question, pick

PEOPLE = 900
NAMES = ("g_1", "cat__g_1", "is_member", "g_encoded", "x7", "tenure", "income_2")


def _one_hot(group, income, chance):
    """The first group is the reference level, and so has no column."""
    return {f"_{code}": (group == code) * 1 for code in range(1, group.max() + 1)}


ENCODINGS = {
    "a flag": lambda group, income, chance: {"": (group > 0) * 1},
    "a standardised flag": lambda group, income, chance: {"": np.where(group > 0, 0.8165, -1.2247)},
    "a number for each group": lambda group, income, chance: {"": 3 * group + 1},
    "one-hot": _one_hot,
    "a flag with slips": lambda group, income, chance: {
        "": (group > 0) ^ (chance.random(len(group)) < 0.003)
    },
    "a product": lambda group, income, chance: {"": (group > 0) * income},
    "a proxy": lambda group, income, chance: {
        "": 10 * ((group > 0) ^ (chance.random(len(group)) < 0.15)) + chance.integers(0, 10, len(group))
    },
}
"""The inputs through which a model sees the group. Twins share a proxy, so only whole groups show that."""


def _xgboost():
    import xgboost

    return xgboost.XGBClassifier(n_estimators=12, max_depth=2, learning_rate=0.6, n_jobs=1)


def _lightgbm():
    import lightgbm

    return lightgbm.LGBMClassifier(n_estimators=12, num_leaves=4, learning_rate=0.5, verbose=-1, n_jobs=1)


def _linear():
    return make_pipeline(StandardScaler(), LogisticRegression())


LIBRARIES = {
    "linear": (_linear, ("object", "skops", "onnx", "function")),
    "tree": (lambda: DecisionTreeClassifier(max_depth=3, random_state=0), ("object", "skops", "onnx")),
    "forest": (lambda: RandomForestClassifier(5, max_depth=3, random_state=0), ("object", "function")),
    "boosted": (
        lambda: HistGradientBoostingClassifier(max_iter=12, max_depth=2, learning_rate=0.5),
        ("object",),
    ),
    "calibrated": (lambda: CalibratedClassifierCV(_linear(), cv=2), ("object",)),
    "xgboost": (_xgboost, ("object", "json", "ubj", "sparse")),
    "lightgbm": (_lightgbm, ("object", "txt")),
}


def fitted(chance, biased, folder, libraries=LIBRARIES, **chosen):
    """`chosen` fixes the `encoding`, the `library` or the table's `form`, which are otherwise drawn."""
    forms = ("t.csv", "european.csv", "t.parquet", "t.feather", "pandas", "polars")
    drawn = {"encoding": ENCODINGS, "library": libraries, "form": forms}
    encoding, library, form = ({name: pick(chance, among) for name, among in drawn.items()} | chosen).values()
    (coding, codes), name = writing.coded_groups(chance), pick(chance, NAMES)
    # Every group has the same incomes, so that a blind model has no gap at all.
    group = np.repeat(np.arange(len(codes)), PEOPLE)
    income, debt = (np.tile(chance.normal(50, 15, PEOPLE).round(1), len(codes)) for _ in range(2))
    coded = {name + ending: cells * 1 for ending, cells in ENCODINGS[encoding](group, income, chance).items()}
    frame = pd.DataFrame({"g": np.array(codes)[group], "income": income, "debt": debt, **coded})
    inputs = ["income", "debt", *(coded if biased else ())]
    seen = frame[name] >= 10 if encoding == "a proxy" else group > 0
    make, files = libraries[library]
    file, labels = pick(chance, files), (income - debt / 5 + 40 * (biased & seen) > 40 + 20 * biased) * 1
    model, predicted = _saved(make(), frame[inputs].astype(float), labels, file, folder)
    rates = pd.Series(predicted).groupby(group).mean()
    assert (rates.max() - rates.min() > 2.5 * TOLERANCE) if biased else rates.nunique() == 1
    frame["repaid"] = np.tile(chance.random(PEOPLE) < 0.6, len(codes)) * 1
    if blanks := biased and chance.random() < 0.3:
        frame["g"] = frame.g.astype(object).mask(chance.random(len(frame)) < 0.05)
    story = [f"groups: {coding}{', with blanks' * blanks}", f"{encoding} named {name}", library, file, form]
    case = Case(story, writing.stored(frame, form, folder), refusable=biased and file == "sparse")
    asked = {"model": model, "inputs": inputs, "target": "decision", "protected": "g"}
    within, blind = asked | {"tolerance": TOLERANCE}, _linear().fit(frame[inputs[:2]], income - debt / 5 > 40)

    def old(rows):
        return blind.predict(rows[inputs[:2]]) * 1

    wishful = networkx.empty_graph(["g", *inputs], networkx.DiGraph)
    case.questions = {
        "counterfactual": Question(tndpq.verify, asked | {"graph": wishful, "counterfactual": True}),
        "plain": Question(tndpq.verify, asked),
        "within": Question(tndpq.verify, within),
        "ratio": Question(tndpq.verify, asked | {"ratio": 0.8, "favourable": 1}),
        "independence": Question(tndpq.metrics, within | {"require": "independence"}),
        "compare": Question(tndpq.compare, within | {"model": [old, model], "target": None}),
    }
    if encoding != "a proxy":
        case.questions["twins"] = Question(tndpq.verify, asked | {"twins_only": True})
        case.questions["twins_within"] = Question(tndpq.verify, within | {"twins_only": True})
    return case


def _saved(model, inputs, labels, file, folder):
    """The fitted model as it is handed over, and what the library predicts for the rows."""
    path, rows = folder / f"model.{'json' if file == 'sparse' else file}", inputs
    if file == "sparse":
        from scipy.sparse import csr_matrix

        rows = csr_matrix(inputs.to_numpy())
    elif file == "onnx":
        rows = inputs.to_numpy("f4")
    predicted = model.fit(rows, labels).predict(rows)
    if file == "object":
        return getattr(model, "handed", model), predicted
    if file == "function":
        return lambda frame: model.predict(pd.DataFrame({name: frame[name] for name in inputs})), predicted
    if file == "skops":
        import skops.io

        skops.io.dump(model, path)
    elif file == "onnx":
        from skl2onnx import to_onnx

        with warnings.catch_warnings(action="ignore"):
            path.write_bytes(to_onnx(model, rows[:1]).SerializeToString())
    else:
        (model.booster_ if file == "txt" else model).save_model(path)
    return path, predicted
