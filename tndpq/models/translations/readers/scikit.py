"""scikit-learn's trees, forests, gradient boosters and linear models."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from tndpq.models.loading.shapes import members
from tndpq.models.translations import parsed_estimator
from tndpq.models.translations.parsed_estimator import FeatureSum, FeatureTree, OutputLink, ParsedEstimator
from tndpq.models.translations.readers.classes import class_of, unknown
from tndpq.models.translations.readers.transformers import Block, transformed
from tndpq.models.translations.transforms import SINGLE, FeatureTransform, Untranslatable

_TREES = ("DecisionTreeClassifier", "DecisionTreeRegressor", "ExtraTreeClassifier", "ExtraTreeRegressor")
_FORESTS = ("RandomForestClassifier", "RandomForestRegressor", "ExtraTreesClassifier", "ExtraTreesRegressor")
_LINKS = {
    "IdentityLink": parsed_estimator.VALUE,
    "LogLink": parsed_estimator.EXPONENTIAL,
    "LogitLink": parsed_estimator.LOGISTIC,
    "HalfLogitLink": parsed_estimator.LOGISTIC,
    "MultinomialLogit": parsed_estimator.SOFTMAX,
}


def read_estimator(estimator: Any, lanes: Sequence[FeatureTransform]) -> ParsedEstimator:
    name = class_of(estimator)
    linear = type(estimator).__module__.startswith("sklearn.linear_model.")
    if (name not in _READERS and not linear) or name in ("RANSACRegressor", "SGDOneClassSVM"):
        raise unknown(estimator)
    if getattr(estimator, "n_outputs_", 1) != 1:
        raise _several()
    reader = _READERS.get(name, _linear)
    return replace(reader(estimator, lanes), refuses_nan=reader is _linear)


def _several() -> Untranslatable:
    return Untranslatable("it predicts several targets at once")


def _classes(estimator: Any) -> list[Any]:
    classes = np.asarray(getattr(estimator, "classes_", [])).tolist()
    if len(classes) == 1:
        raise Untranslatable("it was fitted on one class only")
    return list(classes)


def _tree(estimator: Any, column: int = 0, factor: float = 1.0) -> FeatureTree:
    if class_of(estimator) not in _TREES:
        raise unknown(estimator)
    tree = estimator.tree_
    ways = tree.children_left, tree.children_right, tree.feature, tree.threshold, tree.missing_go_to_left
    left, right, lane, threshold, missing_left = (each.tolist() for each in ways)
    return FeatureTree(
        left, right, lane, threshold, missing_left, (tree.value[:, 0, column] * factor).tolist()
    )


def _forest(estimator: Any, lanes: Sequence[FeatureTransform]) -> ParsedEstimator:
    trees, classes = getattr(estimator, "estimators_", [estimator]), _classes(estimator)
    columns = [1] if len(classes) == 2 else range(len(classes) or 1)
    sums = [FeatureSum(0.0, [_tree(each, column) for each in trees], (), len(trees)) for column in columns]
    return ParsedEstimator(
        [lane.then(SINGLE) for lane in lanes],
        sums,
        parsed_estimator.VOTES if classes else parsed_estimator.VALUE,
        classes,
    )


def _link(loss: Any) -> str:
    class_of(loss)
    if class_of(loss.link) not in _LINKS:
        raise unknown(loss.link)
    return class_of(loss.link)


def _boosted(estimator: Any, lanes: Sequence[FeatureTransform]) -> ParsedEstimator:
    start, classes, link = estimator.init_, _classes(estimator), _link(estimator._loss)
    if start != "zero" and (
        class_of(start) not in ("DummyClassifier", "DummyRegressor")
        or start.strategy in ("stratified", "uniform")
    ):
        raise Untranslatable(f"its boosting starts from a `{type(start).__name__}`, and not from a constant")
    factor = 2.0 if link == "HalfLogitLink" else 1.0
    bases = estimator._raw_predict_init(np.zeros((1, len(lanes)), np.float32))[0].tolist()
    sums = [
        FeatureSum(base * factor, [_tree(each, 0, estimator.learning_rate * factor) for each in column])
        for base, column in zip(bases, estimator.estimators_.T, strict=True)
    ]
    margin = 1 / factor if classes else None
    return ParsedEstimator([lane.then(SINGLE) for lane in lanes], sums, _LINKS[link], classes, margin)


def _histogram(estimator: Any, lanes: Sequence[FeatureTransform]) -> ParsedEstimator:
    """Its own encoder puts the categories first, and makes those that it does not know missing."""
    lanes, classes = transformed(estimator._preprocessor, Block(lanes)).lanes, _classes(estimator)
    sums = [
        FeatureSum(base, [_predictor(each[column]) for each in estimator._predictors])
        for column, base in enumerate(estimator._baseline_prediction.ravel().tolist())
    ]
    return ParsedEstimator(lanes, sums, _LINKS[_link(estimator._loss)], classes, 1.0 if classes else None)


def _predictor(predictor: Any) -> FeatureTree:
    class_of(predictor)
    nodes, sets = predictor.nodes, {}
    for node in np.flatnonzero((nodes["is_categorical"] != 0) & (nodes["is_leaf"] == 0)).tolist():
        sets[node] = members(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
    left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)).tolist()
    fields = ("right", "feature_idx", "num_threshold", "missing_go_to_left", "value")
    right, lane, threshold, missing_left, value = (nodes[name].tolist() for name in fields)
    return FeatureTree(left, right, lane, threshold, missing_left, value, sets)


def _linear(estimator: Any, lanes: Sequence[FeatureTransform]) -> ParsedEstimator:
    coefficients = estimator.coef_
    weights = np.atleast_2d(coefficients.toarray() if hasattr(coefficients, "toarray") else coefficients)
    classes = _classes(estimator)
    multilabel = getattr(getattr(estimator, "_label_binarizer", None), "y_type_", "").startswith("multilabel")
    if multilabel or len(weights) != (len(classes) if len(classes) > 2 else 1):
        raise _several()
    bases = np.broadcast_to(np.ravel(estimator.intercept_), len(weights)).tolist()
    sums = [FeatureSum(base, (), row) for base, row in zip(bases, weights.tolist(), strict=True)]
    if not classes:
        loss = getattr(estimator, "_base_loss", None)
        return ParsedEstimator(lanes, sums, parsed_estimator.VALUE if loss is None else _LINKS[_link(loss)])
    return ParsedEstimator(lanes, sums, _linear_ending(estimator, len(classes) == 2), classes, 1.0)


def _linear_ending(estimator: Any, two: bool) -> OutputLink:
    if not hasattr(estimator, "predict_proba"):
        return parsed_estimator.MARGIN
    if getattr(estimator, "loss", None) == "modified_huber":
        return OutputLink("score", "identity", lambda scores: _shares((np.clip(scores, -1, 1) + 1) / 2))
    if two:
        return parsed_estimator.LOGISTIC
    kind = getattr(estimator, "multi_class", "auto")
    against_rest = class_of(estimator) == "SGDClassifier" or kind == "ovr" or estimator.solver == "liblinear"
    return (
        OutputLink("score", "identity", lambda scores: _shares(expit(scores)))
        if against_rest
        else parsed_estimator.SOFTMAX
    )


def _shares(each: Any) -> Any:
    """Each class against the rest, scaled to add up to 1."""
    if each.shape[1] == 1:
        return parsed_estimator.both_classes(each)
    each = np.where(each.sum(axis=1, keepdims=True) == 0, 1, each)
    return each / each.sum(axis=1, keepdims=True)


_READERS: dict[str, Callable[[Any, Sequence[FeatureTransform]], ParsedEstimator]] = {
    **dict.fromkeys((*_TREES, *_FORESTS), _forest),
    **dict.fromkeys(("GradientBoostingClassifier", "GradientBoostingRegressor"), _boosted),
    **dict.fromkeys(("HistGradientBoostingClassifier", "HistGradientBoostingRegressor"), _histogram),
    **dict.fromkeys(("LinearSVC", "LinearSVR"), _linear),
}
