"""Small random models of the kinds that wrap, bin or come from another library, on `zoo.table(seed)`.

Each maker takes a seed and a folder, and returns the model as it is handed over, the inputs that it was
fitted on, and the library's own answer for a frame: a number, or the probability of the second class.
"""

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble, linear_model, preprocessing, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline

from tests.models.translations import zoo

LABELS = np.array(["no", "yes"])


def logistic():
    return make_pipeline(zoo.FULL["one-hot"](), linear_model.LogisticRegression())


def forest(first=None):
    trees = ensemble.RandomForestClassifier(**zoo.FEW, max_depth=4)
    return make_pipeline(zoo.GAPPY["passthrough"]() if first is None else first, trees)


def boosted(first):
    return make_pipeline(first, ensemble.GradientBoostingClassifier(**zoo.FEW, learning_rate=0.5))


def scorecard(binner):
    return make_pipeline(zoo.columns(zoo.hot(), zoo.filled(binner)), linear_model.LogisticRegression())


def curved(step):
    return make_column_transformer((zoo.hot(), zoo.TEXTS), (step, ["age"]), (zoo.filled(), ["debt"]))


def function(ufunc):
    return preprocessing.FunctionTransformer(ufunc)


def scikit(make, categories=False):
    def build(seed, folder):
        frame, targets = zoo.table(seed)
        typed = zoo.typed(frame)
        model = make(typed if categories else frame, LABELS[targets["two"]] if seed % 2 else targets["two"])
        kinds = (typed if categories else frame[[]]).dtypes.to_dict()
        return model, frame, lambda rows: model.predict_proba(rows.astype(kinds))[:, 1]

    return build


def fitted(make, categories=False):
    return scikit(lambda rows, labels: make().fit(rows, labels), categories)


def calibrated(make, method, categories=False, **settings):
    def fit(rows, labels):
        labels = labels if labels.dtype.kind == "i" else (labels == "yes") * 1  # XGBoost takes no text.
        return CalibratedClassifierCV(make(), method=method, cv=2, **settings).fit(rows, labels)

    return scikit(fit, categories)


def _frozen(rows, labels):
    model = FrozenEstimator(forest().fit(rows[:80], labels[:80]))
    return CalibratedClassifierCV(model, method="isotonic").fit(rows[80:], labels[80:])


def _fixed(rows, labels):
    model = FrozenEstimator(logistic().fit(rows, labels))
    return FixedThresholdClassifier(
        model, threshold=0.7, pos_label=min(labels), response_method="decision_function"
    )


def catboost(kind="CatBoostClassifier", file=None, **settings):
    def build(seed, folder):
        import catboost

        frame, targets = zoo.table(seed)
        frame, classifies = frame.fillna({"job": "none"}), kind == "CatBoostClassifier"
        quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
        model = getattr(catboost, kind)(
            5, 0.5, 3, cat_features=zoo.TEXTS, one_hot_max_size=9, **quiet, **settings
        )
        model.fit(frame, LABELS[targets["two"]] if classifies else targets["number"])
        if file:
            model.save_model(str(folder / "model"), file)
        answer = (lambda rows: model.predict_proba(rows)[:, 1]) if classifies else model.predict
        return folder / "model" if file else model, frame, answer

    return build


def statsmodels(fit, target, answer=lambda results, rows: results.predict(rows), numeric=False):
    def build(seed, folder):
        import statsmodels.api as sm

        frame, targets = zoo.table(seed)
        frame, targets = frame.fillna({"job": "none", "debt": 0}), targets | {"text": LABELS[targets["two"]]}
        frame["job"] = frame.job.replace({"vet": "cook", "7": "pilot"})  # A rare one may settle the target.
        frame = frame.assign(sex=frame.sex == "m", job=frame.job == "cook") * 1.0 if numeric else frame
        results = fit(sm, frame, targets[target])
        return results, frame, lambda rows: np.asarray(answer(results, rows))

    return build


def onnx(make, target="two", whole=False, **options):
    def build(seed, folder):
        import onnxruntime
        from skl2onnx import to_onnx

        frame, targets = zoo.table(seed)
        frame = frame.fillna({"job": ""})
        kinds = {"sex": object, "job": object, "age": "i8" if whole else "f4", "debt": "f4"}
        model = make().fit(frame.astype(kinds), targets[target])
        graph = to_onnx(model, frame[:1].astype(kinds), options=options or None).SerializeToString()
        (folder / "model.onnx").write_bytes(graph)
        session = onnxruntime.InferenceSession(graph)

        def answer(rows):
            output = session.run(None, {name: rows[[name]].to_numpy(kind) for name, kind in kinds.items()})[
                -1
            ]
            return np.array([row[1] for row in output]) if isinstance(output, list) else output[:, -1]

        return folder / "model.onnx", frame, answer

    return build


def exported(last, text=zoo.hot):
    scaled = (preprocessing.StandardScaler(), ["age"]), (zoo.filled(preprocessing.MinMaxScaler()), ["debt"])
    return lambda: make_pipeline(make_column_transformer((text(), zoo.TEXTS), *scaled), last)


def optbinning(form, **settings):
    def build(seed, folder):
        library = pytest.importorskip("optbinning")
        frame, targets = zoo.table(seed, 400)
        process = library.BinningProcess(
            list(frame),
            categorical_variables=zoo.TEXTS,
            binning_fit_params={"debt": {"special_codes": [-1.0]}},
        )
        if form == "pipeline":
            model = make_pipeline(process, linear_model.LogisticRegression()).fit(frame, targets["two"])
        else:
            scale = {"pdo": 20, "odds": 50, "scorecard_points": 600}
            model = library.Scorecard(
                process, linear_model.LogisticRegression(), "pdo_odds", scale, **settings
            )
            model.fit(frame, targets["two"], metric_special="empirical", metric_missing="empirical")
        if form == "points":
            return model.score, frame, model.score
        return model, frame, lambda rows: model.predict_proba(rows)[:, 1]

    return build


def _bins(**settings):
    return preprocessing.KBinsDiscretizer(4, **{"strategy": "uniform", **settings})


def _xgboost():
    return xgboost.XGBClassifier(**zoo.CAT)


def _lightgbm(**settings):
    return lightgbm.LGBMClassifier(**zoo.LGB, **settings)


KINDS = {
    "sigmoid folds": calibrated(logistic, "sigmoid"),
    "sigmoid of a margin": calibrated(
        lambda: make_pipeline(zoo.FULL["strict"](), svm.LinearSVC()), "sigmoid", ensemble=False
    ),
    "sigmoid of votes": calibrated(forest, "sigmoid", ensemble=False),
    "sigmoid of xgboost": calibrated(_xgboost, "sigmoid", True, ensemble=False),
    "sigmoid of lightgbm's forest": calibrated(
        lambda: _lightgbm(**zoo.BAGS), "sigmoid", True, ensemble=False
    ),
    "isotonic folds": calibrated(lambda: _lightgbm(sigmoid=0.7), "isotonic", True),
    "isotonic of xgboost": calibrated(_xgboost, "isotonic", True, ensemble=False),
    "isotonic of a line": calibrated(logistic, "isotonic", ensemble=False),
    "isotonic of a frozen forest": scikit(_frozen),
    "temperature": calibrated(logistic, "temperature", ensemble=False),
    "tuned threshold": fitted(lambda: TunedThresholdClassifierCV(_lightgbm(), cv=2), True),
    "fixed threshold": scikit(_fixed),
    "threshold on folds": fitted(
        lambda: FixedThresholdClassifier(CalibratedClassifierCV(forest(), cv=2), threshold=0.3)
    ),
    "bins": fitted(lambda: scorecard(_bins())),
    "ordinal bins": fitted(lambda: scorecard(make_pipeline(_bins(encode="ordinal"), zoo.hot()))),
    "bins before trees": fitted(lambda: boosted(curved(_bins(strategy="kmeans", encode="ordinal")))),
    "binarizer": fitted(lambda: scorecard(preprocessing.Binarizer(threshold=0.1))),
    "target encoder": fitted(
        lambda: make_pipeline(
            zoo.columns(preprocessing.TargetEncoder(), zoo.filled()), linear_model.LogisticRegression()
        )
    ),
    "logarithm": fitted(lambda: boosted(curved(function(np.log)))),
    "logarithm, NaN taken": fitted(lambda: forest(curved(function(np.log1p)))),
    "root": fitted(lambda: boosted(curved(make_pipeline(function(np.sqrt), preprocessing.StandardScaler())))),
    "quantiles": fitted(lambda: forest(curved(preprocessing.QuantileTransformer(n_quantiles=9)))),
    "box-cox": fitted(lambda: forest(curved(preprocessing.PowerTransformer("box-cox")))),
    "yeo-johnson": fitted(lambda: forest(curved(preprocessing.PowerTransformer()))),
    "optbinning scorecard": optbinning("scorecard"),
    "optbinning points": optbinning("points", rounding=True, intercept_based=True),
    "optbinning pipeline": optbinning("pipeline"),
    "catboost": catboost(nan_mode="Max"),
    "catboost depthwise": catboost("CatBoostRegressor", grow_policy="Depthwise"),
    "catboost cbm": catboost(file="cbm"),
    "catboost json": catboost("CatBoostRegressor", file="json"),
    "logit": statsmodels(
        lambda sm, rows, y: sm.Logit.from_formula(
            "y ~ sex + C(job, Sum) + standardize(age) + Q('debt')", rows.assign(y=y)
        ).fit(disp=0),
        "two",
    ),
    "binomial of text": statsmodels(
        lambda sm, rows, y: sm.GLM.from_formula(
            "y ~ sex + job + age + debt", rows.assign(y=y), family=sm.families.Binomial()
        ).fit(),
        "text",
        lambda results, rows: 1 - results.predict(rows),
    ),
    "least squares": statsmodels(
        lambda sm, rows, y: sm.OLS(y, sm.add_constant(rows)).fit(),
        "number",
        lambda results, rows: results.predict(np.column_stack([np.ones(len(rows)), rows])),
        numeric=True,
    ),
    "onnx logistic": onnx(exported(linear_model.LogisticRegression())),
    "onnx logistic of whole numbers": onnx(exported(linear_model.LogisticRegression()), whole=True),
    "onnx descent": onnx(exported(linear_model.SGDClassifier("log_loss", alpha=0.1, random_state=0))),
    "onnx ridge": onnx(
        exported(linear_model.Ridge(), lambda: zoo.filled(zoo.hot(), missing_values="", strategy="constant")),
        "number",
    ),
    "onnx forest": onnx(
        exported(ensemble.RandomForestClassifier(3, random_state=0), zoo.ordinal), whole=True
    ),
    "onnx boosting": onnx(
        exported(ensemble.GradientBoostingClassifier(**zoo.FEW), lambda: zoo.hot(min_frequency=15))
    ),
    "onnx regression trees": onnx(exported(ensemble.ExtraTreesRegressor(**zoo.FEW, max_depth=4)), "number"),
}
