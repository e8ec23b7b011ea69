"""Takes a model apart into its transformers and its last estimator, and hands each to its reader."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from inspect import ismethod
from typing import Any

from tndpq import limits
from tndpq.models.loading.catboost import is_catboost
from tndpq.models.loading.model import Model
from tndpq.models.loading.structure import stages
from tndpq.models.translations.coding import Coding, feature_codings
from tndpq.models.translations.parsed_estimator import ParsedEstimator
from tndpq.models.translations.readers import boosters, networks, optbinning, scikit
from tndpq.models.translations.readers.catboost import read_catboost
from tndpq.models.translations.readers.classes import class_of, require_unpatched, unknown
from tndpq.models.translations.readers.statsmodels import read_statsmodels
from tndpq.models.translations.readers.transformers import Block, transformed
from tndpq.models.translations.readers.wrappers import WRAPPERS
from tndpq.models.translations.transforms import Feature, Untranslatable

Reader = Callable[[Any, Block], ParsedEstimator]

READERS: dict[str, Reader | None] = {
    **dict.fromkeys((*scikit.TREES, *scikit.FORESTS), scikit.read_forest),
    "GradientBoostingClassifier": scikit.read_boosting,
    "GradientBoostingRegressor": scikit.read_boosting,
    "HistGradientBoostingClassifier": scikit.read_histogram_boosting,
    "HistGradientBoostingRegressor": scikit.read_histogram_boosting,
    "MLPClassifier": networks.read_perceptron,
    "MLPRegressor": networks.read_perceptron,
    "LinearSVC": scikit.read_linear,
    "LinearSVR": scikit.read_linear,
    "RANSACRegressor": None,
    "SGDOneClassSVM": None,
    "sklearn.linear_model": scikit.read_linear,
    "statsmodels": read_statsmodels,
    "xgboost": boosters.read_xgboost,
    "lightgbm": boosters.read_lightgbm,
}
"""By the name of a library's own class, or else of a package that holds it. None rules a class out."""


def read(
    model: Model, names: Sequence[str] | None, texts: Collection[str]
) -> tuple[ParsedEstimator, list[Coding]]:
    """Return what the model computes, and the coding of each of its inputs."""
    if model.kind == "function":
        raise Untranslatable("it is a function, which can only be asked")
    estimator = model.fitted.__self__ if (points := ismethod(model.fitted)) else model.fitted
    width = len(model.names) if model.names else model.width
    if model.graph or model.kind == "torch":
        width = width or len(names or ())
    else:
        require_unpatched(estimator)
        class_of(stages(estimator)[1])
    if not width:
        raise Untranslatable("it is not fitted, or does not say how many inputs it takes")
    if width > limits.COLUMNS:
        raise Untranslatable(f"it has more than the limit of {limits.COLUMNS:,} inputs")
    names = names or model.names or [f"x{place}" for place in range(width)]
    if len(names) != width:
        raise Untranslatable(f"it takes {width} inputs, and {len(names)} are named")
    features = [Feature(source) for source in range(width)]
    if model.graph:
        from tndpq.models.translations.readers.onnx.model import read_onnx

        parsed = read_onnx(model, width)
    elif model.kind == "torch":
        parsed = networks.read_sequential(estimator, features)
    elif points:  # The one method that is loaded as more than a function is a scorecard's `score`.
        parsed = optbinning.read_points(estimator, features)
    else:
        parsed = _parsed(estimator, Block(features), texts)
    parsed = replace(parsed, classes=model.class_names or parsed.classes)
    return parsed, feature_codings(names, [*parsed.features, *parsed.dropped])


def _parsed(estimator: Any, block: Block, texts: Collection[str]) -> ParsedEstimator:
    transformers, last = stages(estimator)
    for transformer in transformers:
        block = transformed(transformer, block)
    if class_of(last) == "Scorecard":
        features = optbinning.scorecard_features(last, block.features)
        return _parsed(last.estimator_, Block(features, dropped=block.dropped), texts)
    if wrapper := WRAPPERS.get(class_of(last)):
        return wrapper(last, lambda inner: _parsed(inner, block, texts))
    parsed = read_catboost(last, block, texts) if is_catboost(last) else _reader_of(last)(last, block)
    return replace(parsed, dropped=block.dropped)


def _reader_of(estimator: Any) -> Reader:
    path = type(estimator).__module__.split(".")
    keys = class_of(estimator), ".".join(path[:2]), path[0]
    if not (reader := next((READERS[key] for key in keys if key in READERS), None)):
        raise unknown(estimator)
    if getattr(estimator, "n_outputs_", 1) != 1 and reader is not networks.read_perceptron:
        raise Untranslatable(scikit.SEVERAL_TARGETS)
    return reader
