"""Calibrated models, scorecards, CatBoost, statsmodels and ONNX's boosted trees, for `fitted`."""

import importlib.util
import warnings

import numpy as np
from sklearn import ensemble, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline

from tests.planted import fitted


class Fitting:
    """Fits by a function, which returns what is `handed` over and how to get its labels."""

    def __init__(self, fit):
        self._fit = fit

    def fit(self, rows, labels):
        with warnings.catch_warnings(action="ignore"):
            self.handed, self.predict = self._fit(rows, labels)
        return self


def _boosted():
    return ensemble.GradientBoostingClassifier(n_estimators=6, max_depth=2, learning_rate=0.8, random_state=0)


def _frozen(rows, labels):
    model = FixedThresholdClassifier(FrozenEstimator(_boosted().fit(rows, labels)), threshold=0.6)
    return model, model.predict


def _statsmodels(rows, labels):
    import statsmodels.api as sm

    results = sm.Logit(labels, sm.add_constant(rows)).fit(
        method="lbfgs", maxiter=25, disp=0, skip_hessian=True
    )
    return results, lambda rows: (results.predict(sm.add_constant(rows)).to_numpy() > 0.5) * 1


def _optbinning(rows, labels):
    from optbinning import BinningProcess, Scorecard

    noisy = labels ^ (np.random.default_rng(0).random(len(labels)) < 0.05)  # It merges a bin with one class.
    model = Scorecard(BinningProcess(list(rows)), LogisticRegression()).fit(rows, noisy)
    return model, model.predict


def _catboost():
    from catboost import CatBoostClassifier

    return CatBoostClassifier(12, 0.6, 2, verbose=0, allow_writing_files=False, thread_count=1)


def _bins():
    return preprocessing.KBinsDiscretizer(8, strategy="uniform")


def _target_encoded():
    encode = make_column_transformer((_bins(), [0, 1]), remainder=preprocessing.TargetEncoder())
    return make_pipeline(encode, LogisticRegression())


OBJECT = ("object",)
KINDS = {
    "isotonic": (lambda: CalibratedClassifierCV(_boosted(), method="isotonic", cv=2), OBJECT),
    "sigmoid": (lambda: CalibratedClassifierCV(_boosted(), cv=2, ensemble=False), ("object", "skops")),
    "tuned": (lambda: TunedThresholdClassifierCV(_boosted(), cv=2, thresholds=9), OBJECT),
    "frozen": (lambda: Fitting(_frozen), OBJECT),
    "bins": (lambda: make_pipeline(_bins(), LogisticRegression()), ("object", "skops")),
    "target encoder": (_target_encoded, OBJECT),
    "curve": (lambda: make_pipeline(preprocessing.FunctionTransformer(np.arcsinh), _boosted()), OBJECT),
    "catboost": (_catboost, ("object", "object", "cbm")),
    "statsmodels": (lambda: Fitting(_statsmodels), OBJECT),
    "onnx": (_boosted, ("onnx",)),
}
if importlib.util.find_spec("optbinning"):
    KINDS["optbinning"] = (lambda: Fitting(_optbinning), OBJECT)


def shipped(chance, biased, folder, **chosen):
    return fitted.fitted(chance, biased, folder, KINDS, **chosen)
