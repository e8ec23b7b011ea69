"""scikit-learn's trees, forests, gradient boosters and linear models."""

from typing import Any

import numpy as np

from tndpq.models.loading.scikit import decision_tree, histogram_tree
from tndpq.models.loading.trees import Tree
from tndpq.models.translations import parsed_estimator as links
from tndpq.models.translations.parsed_estimator import Link, ParsedEstimator, Score
from tndpq.models.translations.readers.classes import class_of, unknown
from tndpq.models.translations.readers.transformers import Block, transformed
from tndpq.models.translations.transforms import SINGLE, Untranslatable

TREES = ("DecisionTreeClassifier", "DecisionTreeRegressor", "ExtraTreeClassifier", "ExtraTreeRegressor")
FORESTS = ("RandomForestClassifier", "RandomForestRegressor", "ExtraTreesClassifier", "ExtraTreesRegressor")
SEVERAL_TARGETS = "it predicts several targets at once"
_LINKS = {
    "IdentityLink": links.VALUE,
    "LogLink": links.EXPONENTIAL,
    "LogitLink": links.LOGISTIC,
    "HalfLogitLink": links.LOGISTIC,
    "MultinomialLogit": links.SOFTMAX,
}


def fitted_classes(estimator: Any) -> list[Any]:
    classes = np.asarray(getattr(estimator, "classes_", [])).tolist()
    if len(classes) == 1:
        raise Untranslatable("it was fitted on one class only")
    return list(classes)


def _tree(estimator: Any, column: int = 0, factor: float = 1.0) -> Tree:
    if class_of(estimator) not in TREES:
        raise unknown(estimator)
    return decision_tree(estimator.tree_, estimator.tree_.value[:, 0, column] * factor)


def read_forest(estimator: Any, block: Block) -> ParsedEstimator:
    trees, classes = getattr(estimator, "estimators_", [estimator]), fitted_classes(estimator)
    columns = [1] if len(classes) == 2 else range(len(classes) or 1)
    scores = [Score(0.0, [_tree(tree, column) for tree in trees], (), len(trees)) for column in columns]
    return ParsedEstimator(
        [feature.then(SINGLE) for feature in block.features],
        scores,
        links.VOTES if classes else links.VALUE,
        classes,
    )


def _link_name(loss: Any) -> str:
    class_of(loss)
    if class_of(loss.link) not in _LINKS:
        raise unknown(loss.link)
    return class_of(loss.link)


def read_boosting(estimator: Any, block: Block) -> ParsedEstimator:
    start, classes, link = estimator.init_, fitted_classes(estimator), _link_name(estimator._loss)
    if start != "zero" and (
        class_of(start) not in ("DummyClassifier", "DummyRegressor")
        or start.strategy in ("stratified", "uniform")
    ):
        kind = type(start).__name__
        raise Untranslatable("its boosting starts from a `{kind}`, and not from a constant", kind=kind)
    factor = 2.0 if link == "HalfLogitLink" else 1.0
    bases = estimator._raw_predict_init(np.zeros((1, len(block.features)), np.float32))[0].tolist()
    scores = [
        Score(base * factor, [_tree(tree, 0, estimator.learning_rate * factor) for tree in column])
        for base, column in zip(bases, estimator.estimators_.T, strict=True)
    ]
    margin = 1 / factor if classes else None
    return ParsedEstimator(
        [feature.then(SINGLE) for feature in block.features], scores, _LINKS[link], classes, margin
    )


def read_histogram_boosting(estimator: Any, block: Block) -> ParsedEstimator:
    """Read one through its own encoder, which puts the categories first and makes unknown ones missing."""
    features = transformed(estimator._preprocessor, Block(block.features)).features
    classes = fitted_classes(estimator)
    scores = [
        Score(base, [_predictor(iteration[column]) for iteration in estimator._predictors])
        for column, base in enumerate(estimator._baseline_prediction.ravel().tolist())
    ]
    return ParsedEstimator(
        features, scores, _LINKS[_link_name(estimator._loss)], classes, 1.0 if classes else None
    )


def _predictor(predictor: Any) -> Tree:
    class_of(predictor)
    return histogram_tree(predictor)


def read_linear(estimator: Any, block: Block) -> ParsedEstimator:
    coefficients = estimator.coef_
    weights = np.atleast_2d(coefficients.toarray() if hasattr(coefficients, "toarray") else coefficients)
    classes = fitted_classes(estimator)
    multilabel = getattr(getattr(estimator, "_label_binarizer", None), "y_type_", "").startswith("multilabel")
    if multilabel or len(weights) != (len(classes) if len(classes) > 2 else 1):
        raise Untranslatable(SEVERAL_TARGETS)
    bases = np.broadcast_to(np.ravel(estimator.intercept_), len(weights)).tolist()
    scores = [Score(base, (), row) for base, row in zip(bases, weights.tolist(), strict=True)]
    if not classes:
        loss = getattr(estimator, "_base_loss", None)
        link = links.VALUE if loss is None else _LINKS[_link_name(loss)]
        return ParsedEstimator(block.features, scores, link, refuses_nan=True)
    link = _binary_link(estimator)
    return ParsedEstimator(block.features, scores, link, classes, margin=1.0, refuses_nan=True)


def _binary_link(estimator: Any) -> Link:
    if not hasattr(estimator, "predict_proba"):
        return links.MARGIN
    if getattr(estimator, "loss", None) == "modified_huber":
        return Link("score", "identity", lambda scores: links.both_classes((np.clip(scores, -1, 1) + 1) / 2))
    return links.LOGISTIC
