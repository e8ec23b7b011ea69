"""Small random models of every kind that is translated. Each is fitted on `table(seed)`."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, linear_model, svm, tree
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)

from tndpq.kernel.model.link import output
from tndpq.models import translations
from tndpq.models.loading.load import load_model
from tndpq.models.loading.model import Model
from tndpq.models.translations import Untranslatable

TEXTS, NUMBERS = ["sex", "job"], ["age", "debt"]
AGES, DEBTS = [20.0, 31.0, 45.0, 50.0, 64.0], [-1.0, 0.0, 0.1, 0.15, 2.7]


def table(seed, rows=160):
    """The inputs, and targets of two classes, of three, and of positive numbers."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], rows),
            "job": rng.choice(["cook", "Cook", "pilot", "vet", "7"], rows, p=[0.3, 0.3, 0.3, 0.05, 0.05]),
            "age": rng.choice(AGES, rows),
            "debt": rng.choice(DEBTS, rows),
        }
    )
    frame.loc[rng.random(rows) < 0.15, "debt"] = np.nan
    frame.loc[rng.random(rows) < 0.1, "job"] = np.nan
    codes = [pd.factorize(frame[name], use_na_sentinel=False)[0] for name in frame]
    score = sum(rng.normal(size=(2, 7))[codes[0], each] for each in codes) + rng.normal(0, 0.3, rows)
    ranks = score.argsort().argsort() / rows
    return frame, {
        "two": (ranks > 0.55).astype(int),
        "three": (ranks * 3).astype(int),
        "number": np.exp(score / 3),
    }


def columns(text, number, **settings):
    return ColumnTransformer([("text", text, TEXTS), ("number", number, NUMBERS)], **settings)


def filled(*steps, **settings):
    return make_pipeline(SimpleImputer(**settings), *steps)


def hot(**settings):
    return OneHotEncoder(**{"handle_unknown": "ignore", **settings})


def ordinal(unknown=-1, missing=-2):
    return OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=unknown, encoded_missing_value=missing
    )


def passing(text, **settings):
    return make_column_transformer((text, TEXTS), remainder="passthrough", **settings)


# These leave no missing value.
FULL = {
    "one-hot": lambda: columns(hot(), filled(StandardScaler(), add_indicator=True)),
    "strict": lambda: columns(
        filled(OneHotEncoder(drop="first"), strategy="most_frequent"), filled(MinMaxScaler())
    ),
    "infrequent": lambda: columns(
        hot(handle_unknown="infrequent_if_exist", min_frequency=15, drop="if_binary"),
        filled(RobustScaler(), strategy="median"),
    ),
    "ordinal": lambda: make_pipeline(passing(ordinal()), filled(MaxAbsScaler()), SelectKBest(k=3)),
    "constant": lambda: columns(
        filled(hot(sparse_output=False), strategy="constant", fill_value="none"),
        filled(SimpleImputer(missing_values=-1, add_indicator=True), strategy="constant"),
        transformer_weights={"number": 0.3},
    ).set_output(transform="pandas"),
    "sparse": lambda: make_pipeline(
        columns(hot(), filled(), sparse_threshold=1), StandardScaler(with_mean=False)
    ),
    "twice": lambda: make_column_transformer(
        (hot(), ["sex", "age"]),
        (make_union(filled(StandardScaler()), MissingIndicator()), NUMBERS),
        ("drop", ["job"]),
    ),
    "coded numbers": lambda: make_column_transformer((hot(), ["sex", "debt"]), (ordinal(), ["age"])),
}
GAPPY = {
    "passthrough": lambda: passing(hot(), sparse_threshold=0),
    "scaled": lambda: columns(
        ordinal(np.nan, np.nan), make_pipeline(StandardScaler(), MinMaxScaler(clip=True))
    ),
}
SPARSE_GAPPY = {"sparse gaps": lambda: columns(hot(), "passthrough", sparse_threshold=1)}

FEW = {"n_estimators": 4, "random_state": 0}
HIST = {"max_iter": 4, "min_samples_leaf": 4, "max_leaf_nodes": 8}
XGB = {**FEW, "max_depth": 4, "n_jobs": 1, "min_child_weight": 0.1}
LGB = {**FEW, "num_leaves": 8, "n_jobs": 1, "verbose": -1, "min_child_samples": 3, "min_data_per_group": 2}
LGB |= {"cat_smooth": 0.1}

# By name: the estimator, its target, and the transformers that it is tried behind.
ANY, DENSE = FULL | GAPPY, {name: each for name, each in (FULL | GAPPY).items() if name != "sparse"}
LAST = {
    "tree": (tree.DecisionTreeClassifier(random_state=0), "two", ANY),
    "tree of numbers": (tree.DecisionTreeRegressor(max_depth=6, random_state=0), "number", ANY),
    "extra tree": (tree.ExtraTreeClassifier(max_depth=6, random_state=0), "three", FULL),
    "forest": (ensemble.RandomForestClassifier(**FEW, max_depth=5, class_weight="balanced"), "two", ANY),
    "forest of three": (ensemble.RandomForestClassifier(**FEW, max_depth=3), "three", ANY),
    "extra trees": (ensemble.ExtraTreesRegressor(**FEW, max_depth=4), "number", ANY),
    "boosting": (ensemble.GradientBoostingClassifier(**FEW), "two", FULL),
    "exponential": (ensemble.GradientBoostingClassifier(**FEW, loss="exponential", init="zero"), "two", FULL),
    "boosting of three": (ensemble.GradientBoostingClassifier(**FEW), "three", FULL),
    "huber": (ensemble.GradientBoostingRegressor(**FEW, loss="huber"), "number", FULL),
    "histogram": (ensemble.HistGradientBoostingClassifier(**HIST), "two", DENSE),
    "logistic": (linear_model.LogisticRegression(), "two", FULL),
    "ridge": (linear_model.Ridge(), "number", FULL),
    "lasso": (linear_model.Lasso(0.01), "number", FULL),
    "poisson": (linear_model.PoissonRegressor(), "number", FULL),
    "margin": (svm.LinearSVC(random_state=0), "two", FULL),
    "ridge of two": (linear_model.RidgeClassifier(), "two", FULL),
    "descent": (linear_model.SGDClassifier(loss="modified_huber", random_state=0), "two", FULL),
    "xgboost": (xgboost.XGBClassifier(**XGB), "two", ANY | SPARSE_GAPPY),
    "xgboost marker": (xgboost.XGBRegressor(**XGB, missing=-1.0), "number", FULL),
    "xgboost linear": (xgboost.XGBClassifier(**FEW, booster="gblinear", n_jobs=1), "two", FULL),
    "lightgbm": (lightgbm.LGBMClassifier(**LGB), "two", ANY | SPARSE_GAPPY),
    "lightgbm zeros": (lightgbm.LGBMRegressor(**LGB, zero_as_missing=True), "number", ANY),
}
CAT = {**XGB, "enable_categorical": True}
BAGS = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
# These take a frame with category types.
NATIVE = {
    "histogram": (ensemble.HistGradientBoostingClassifier(**HIST, categorical_features=TEXTS), "two"),
    "histogram of three": (
        ensemble.HistGradientBoostingClassifier(**HIST, categorical_features=TEXTS),
        "three",
    ),
    "histogram gamma": (
        ensemble.HistGradientBoostingRegressor(**HIST, loss="gamma", categorical_features=[*TEXTS, "age"]),
        "number",
    ),
    "xgboost": (xgboost.XGBClassifier(**CAT, max_cat_to_onehot=1, base_score=0.3), "two"),
    "xgboost dart": (xgboost.XGBClassifier(**CAT, booster="dart", rate_drop=0.5), "two"),
    "xgboost forest": (xgboost.XGBRFRegressor(**CAT), "number"),
    "xgboost of three": (xgboost.XGBClassifier(**CAT), "three"),
    "xgboost softmax": (xgboost.XGBClassifier(**CAT, objective="multi:softmax"), "three"),
    "xgboost poisson": (xgboost.XGBRegressor(**CAT, objective="count:poisson"), "number"),
    "xgboost share": (xgboost.XGBRegressor(**CAT, objective="reg:logistic"), "two"),
    "xgboost raw": (xgboost.XGBRegressor(**CAT, objective="binary:logitraw"), "two"),
    "lightgbm": (lightgbm.LGBMClassifier(**LGB, sigmoid=0.7, max_cat_to_onehot=1), "two"),
    "lightgbm dart": (
        lightgbm.LGBMClassifier(**LGB, boosting_type="dart", drop_rate=0.6, skip_drop=0),
        "two",
    ),
    "lightgbm forest": (lightgbm.LGBMClassifier(**LGB, **BAGS), "two"),
    "lightgbm no gaps": (lightgbm.LGBMRegressor(**LGB, use_missing=False), "number"),
    "lightgbm zeros": (lightgbm.LGBMClassifier(**LGB, zero_as_missing=True), "two"),
    "lightgbm of three": (lightgbm.LGBMClassifier(**LGB), "three"),
    "lightgbm one against all": (lightgbm.LGBMClassifier(**LGB, objective="multiclassova"), "three"),
    "lightgbm tweedie": (lightgbm.LGBMRegressor(**LGB, objective="tweedie"), "number"),
    "lightgbm root": (lightgbm.LGBMRegressor(**LGB, reg_sqrt=True), "number"),
}


def typed(frame):
    return frame.astype(dict.fromkeys(TEXTS, "category"))


def piped(name, before, seed):
    last, target, firsts = LAST[name]
    frame, targets = table(seed)
    first = firsts[before]()
    if name == "histogram":
        first.set_params(**{key: 0 for key in first.get_params() if key.endswith("sparse_threshold")})
    return make_pipeline(first, clone(last)).fit(frame, targets[target]), frame


def native(name, seed):
    last, target = NATIVE[name]
    frame, targets = table(seed)
    return clone(last).fit(typed(frame), targets[target]), frame


def passed_on(name, seed):
    """The categories pass through a pipeline, to be split by the booster itself."""
    last, target = NATIVE[name]
    frame, targets = table(seed)
    first = make_column_transformer(
        (StandardScaler(), NUMBERS), remainder="passthrough", verbose_feature_names_out=False
    )
    return make_pipeline(first.set_output(transform="pandas"), clone(last)).fit(
        typed(frame), targets[target]
    ), frame


def searched(seed):
    frame, targets = table(seed)
    pipeline = make_pipeline(
        FULL["one-hot"](), make_pipeline("passthrough", linear_model.LogisticRegression())
    )
    grid = {"pipeline__logisticregression__C": [0.1, 1]}
    search = GridSearchCV(pipeline, grid, cv=StratifiedKFold(2), scoring="roc_auc")
    return search.fit(frame, np.array(["no", "yes"])[targets["two"]]), frame


def translated(model, names=None):
    """The translation of anything that can be loaded."""
    return translations.translate(model if isinstance(model, Model) else load_model(model), names)


def why_opaque(model, rows=None, witnesses=()):
    with pytest.raises(Untranslatable) as raised:
        translated(model).compare(rows, witnesses)
    return raised.value.reason


def exact_outputs(found, frame):
    """By the kernel's own arithmetic."""
    columns = [
        [found.entry(name, cell) for cell in frame.iloc[:, at].tolist()]
        for at, name in enumerate(found.names)
    ]
    points = [dict(zip(found.names, row, strict=True)) for row in zip(*columns, strict=True)]
    return np.array(
        [[float(output(each, each.score(point))[0]) for each in found.plains] for point in points]
    )


def assert_same(found, frame, answers):
    assert exact_outputs(found, frame).ravel() == pytest.approx(
        np.ravel(answers), float(found.noise) * 5, float(found.noise)
    )
