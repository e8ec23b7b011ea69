"""Made-up applicants, and lenders of every kind that `remedy` can change."""

from functools import cache

import numpy as np
import pandas as pd

INPUTS = ["income", "zip", "job", "debt"]


@cache
def applicants(rows, seed):
    """Men repay more often, and `zip` and `job` go with sex and with race. Some debts are unknown."""
    chance = np.random.default_rng(seed)
    man, north = chance.random(rows) < 0.55, chance.random(rows) < 0.6
    income, debt = chance.normal(size=(2, rows))
    zip_ = 1.3 * man + 0.8 * north + chance.normal(size=rows)
    job = np.array(["clerk", "nurse", "smith"])[
        (chance.random(rows) < 0.3 + 0.4 * man) + (chance.random(rows) < 0.4) * 1
    ]
    odds = 1.6 * income - 0.7 * debt + 0.6 * zip_ + 0.4 * (job == "smith") + 0.5 * man - 1.4
    columns = {"sex": np.where(man, "m", "f"), "race": np.where(north, "n", "s"), "income": income.round(4)}
    columns |= {
        "zip": zip_.round(4),
        "job": job,
        "debt": np.where(chance.random(rows) < 0.05, np.nan, debt.round(4)),
    }
    return pd.DataFrame(columns | {"repaid": (chance.random(rows) < 1 / (1 + np.exp(-odds))) * 1})


def typed(frame, names):
    return frame[list(names)].astype({name: "category" for name in ("sex", "race", "job") if name in names})


def _pipeline(last, names):
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    words = [name for name in names if name in ("sex", "race", "job")]
    steps = (OneHotEncoder(), words), (SimpleImputer(), ["income", "zip", "debt"])
    return make_pipeline(make_column_transformer(*steps), last)


@cache
def lender(kind, names):
    """Return a fitted model that reads these columns."""
    from lightgbm import LGBMClassifier
    from sklearn import ensemble, linear_model, svm, tree
    from xgboost import XGBClassifier

    small = {"n_estimators": 12, "learning_rate": 0.3, "max_depth": 3}
    makers = {
        "lightgbm": lambda: LGBMClassifier(**small, verbose=-1, n_jobs=1),
        "xgboost": lambda: XGBClassifier(**small, enable_categorical=True, n_jobs=1),
        "histogram": lambda: ensemble.HistGradientBoostingClassifier(
            max_iter=12, learning_rate=0.3, max_depth=3
        ),
        "logistic": lambda: _pipeline(linear_model.LogisticRegression(), names),
        "svm": lambda: _pipeline(svm.LinearSVC(), names),
        "boosting": lambda: _pipeline(ensemble.GradientBoostingClassifier(**small, random_state=0), names),
        "forest": lambda: _pipeline(ensemble.RandomForestClassifier(10, max_depth=4, random_state=0), names),
        "tree": lambda: _pipeline(tree.DecisionTreeClassifier(max_depth=6, random_state=0), names),
        "piped xgboost": lambda: _pipeline(XGBClassifier(**small, n_jobs=1), names),
    }
    past = applicants(2000, 0)
    return makers[kind]().fit(typed(past, names), past["repaid"])


def save(model, folder):
    """Return the file in which its own library saves it."""
    import skops.io

    if hasattr(model, "booster_"):
        model.booster_.save_model(path := folder / "model.txt")
    elif hasattr(model, "get_booster"):
        model.save_model(path := folder / "model.json")
    else:
        skops.io.dump(model, path := folder / "model.skops")
    return path


def predicted(path, frame):
    """Return the decisions that a file gives, with no help from tndpq."""
    import lightgbm
    import skops.io
    import xgboost

    if path.suffix == ".txt":
        booster = lightgbm.Booster(model_file=path)
        return booster.predict(typed(frame, booster.feature_name())) > 0.5
    if path.suffix == ".json":
        (model := xgboost.XGBClassifier(enable_categorical=True)).load_model(path)
    else:
        model = skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))
    return model.predict(typed(frame, list(model.feature_names_in_))) == 1


def audit_file(folder, require="impact_ratio = 0.8", protected='["sex"]', more=""):
    lines = f'target = "approved"\nfavourable = "1"\noutcome = "repaid"\nprotected = {protected}\n{more}'
    (path := folder / "audit.toml").write_text(f"{lines}\n[require]\n{require}\n")
    return path
