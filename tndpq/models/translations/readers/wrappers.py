"""scikit-learn's calibrated classifiers and its thresholds, each around a model that is read on its own."""

from collections.abc import Callable
from dataclasses import replace
from math import inf, nextafter
from typing import Any

import numpy as np
from scipy.special import expit

from tndpq import limits
from tndpq.kernel.model.calibration import Isotonic, Sigmoid
from tndpq.models.translations import parsed_estimator as links
from tndpq.models.translations.coding import decimal
from tndpq.models.translations.parsed_estimator import ParsedEstimator
from tndpq.models.translations.readers.classes import class_of, unknown
from tndpq.models.translations.transforms import Untranslatable

Inner = Callable[[Any], ParsedEstimator]
"""Reads a model that is handed what the wrapper is."""


def read_calibrated(estimator: Any, inner: Inner) -> ParsedEstimator:
    if len(estimator.calibrated_classifiers_) > limits.MODEL_FOLDS:
        raise Untranslatable(f"it averages more than the limit of {limits.MODEL_FOLDS} folds")
    first, *others = folds = [_fold(fold, inner) for fold in estimator.calibrated_classifiers_]
    if not others and len(estimator.classes_) == 2:
        return first
    return ParsedEstimator(
        [feature for fold in folds for feature in fold.features],
        (),
        links.VOTES,
        first.classes if len(estimator.classes_) == 2 else estimator.classes_.tolist(),
        single=any(fold.single for fold in folds),
        dropped=[feature for fold in folds for feature in fold.dropped],
        folds=folds,
    )


def _fold(fold: Any, inner: Inner) -> ParsedEstimator:
    """Return a model with its calibrator, which takes the `decision_function` if there is one."""
    class_of(fold)
    parsed = inner(fold.estimator)
    if len(fold.classes) > 2:  # No proof is about these, so the scores before the calibration will do.
        return parsed
    if parsed.folds or parsed.calibration:
        raise Untranslatable("it calibrates a model that is already calibrated")
    (score,), (calibrator,) = parsed.scores, fold.calibrators
    kind = class_of(calibrator)
    if by_margin := hasattr(fold.estimator, "decision_function"):
        score = score.scaled(_margin(parsed))
    link = links.VOTES if by_margin else parsed.link
    parsed = replace(parsed, scores=[score], link=link, margin=None, unchecked_margin=None, cutoff=None)
    if kind == "IsotonicRegression":
        knots, values = calibrator.X_thresholds_.tolist(), calibrator.y_thresholds_.clip(0, 1)
        if len(knots) > limits.MODEL_KNOTS:
            raise Untranslatable(f"its calibration has more than the limit of {limits.MODEL_KNOTS:,} points")
        rising = np.maximum.accumulate(values).tolist()  # Only rounding lets them fall.
        return replace(parsed, calibration=Isotonic(tuple(map(decimal, knots)), tuple(map(decimal, rising))))
    if kind == "_SigmoidCalibration":
        return _with_sigmoid(parsed, -float(calibrator.a_), -float(calibrator.b_))
    if kind == "_TemperatureScaling" and by_margin:
        return _with_sigmoid(parsed, 2 * float(calibrator.beta_), 0.0)
    if kind == "_TemperatureScaling":
        raise Untranslatable("it scales by a temperature the logarithms of probabilities")
    raise unknown(calibrator)


def _with_sigmoid(parsed: ParsedEstimator, slope: float, intercept: float) -> ParsedEstimator:
    (score,) = parsed.scores
    if parsed.link.plain == "identity" or not slope:
        return replace(parsed, scores=[score.scaled(slope, intercept)], link=links.LOGISTIC)
    if slope < 0:  # The logistic of minus a score is 1 less that of the score.
        score, slope, intercept = score.scaled(-1.0), -slope, intercept + slope
    return replace(parsed, scores=[score], calibration=Sigmoid(decimal(slope), decimal(intercept)))


def _margin(parsed: ParsedEstimator) -> float:
    if (margin := parsed.margin or parsed.unchecked_margin) is None:
        raise Untranslatable("it wraps a `decision_function` that tndpq cannot read")
    return margin


def read_threshold(estimator: Any, inner: Inner) -> ParsedEstimator:
    """Read a model that gives its positive label from a threshold up, and leaves its probabilities alone."""
    wrapped = getattr(estimator, "estimator_", estimator.estimator)
    parsed, tuned = inner(wrapped), hasattr(estimator, "best_threshold_")
    method = estimator.response_method
    by_margin = method == "decision_function" or (method == "auto" and not hasattr(wrapped, "predict_proba"))
    threshold = estimator.best_threshold_ if tuned else estimator.threshold
    threshold = (0.0 if by_margin else 0.5) if threshold == "auto" else float(threshold)
    positive = estimator._curve_scorer._get_pos_label() if tuned else estimator.pos_label
    if positive is None or positive == estimator.classes_[1]:
        cutoff = nextafter(threshold, -inf)
    else:
        cutoff = -threshold if by_margin else 1 - threshold
    if by_margin:
        cutoff /= _margin(parsed)
        cutoff = float(expit(cutoff)) if parsed.link.gives == "probability" else cutoff
    elif parsed.link.gives != "probability":
        raise Untranslatable("it puts a threshold on probabilities that tndpq cannot read")
    return replace(parsed, cutoff=cutoff)


WRAPPERS = {
    "CalibratedClassifierCV": read_calibrated,
    "FixedThresholdClassifier": read_threshold,
    "TunedThresholdClassifierCV": read_threshold,
}
