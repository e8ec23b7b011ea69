"""An estimator or a function as a `Model`."""

from dataclasses import replace
from typing import Any

import pandas

from tndpq.models.loading.boosters import BoosterPipeline
from tndpq.models.loading.model import Model, Reply
from tndpq.models.loading.structure import is_sklearn, library_of, parts, stages


def is_estimator(given: Any) -> bool:
    return hasattr(given, "predict") or hasattr(given, "predict_proba")


def estimator_model(estimator: Any) -> Model:
    names = _input_names(estimator)
    width = None if names else getattr(estimator, "n_features_in_", None)
    regressor = any(kind.__name__ == "RegressorMixin" for kind in type(_end_step(estimator, -1)).__mro__)
    booster = BoosterPipeline(estimator) if library_of(stages(estimator)[1]) else None
    takes_array = width and (not booster or booster.transformers)

    def call(method: str, frame: Any) -> Any:
        rows = frame.to_numpy(copy=True) if takes_array else frame.copy()  # A step may change them in place.
        return booster.call(method, rows) if booster else getattr(estimator, method)(rows)

    def predict(frame: Any, labelled: bool) -> Reply:
        if booster and booster.bare:
            return booster.reply(call("predict", frame))
        if not hasattr(estimator, "predict_proba"):
            return Reply(call("predict", frame), numbers=regressor)
        labels = call("predict", frame) if labelled and hasattr(estimator, "predict") else None
        return Reply(call("predict_proba", frame), labels, getattr(estimator, "classes_", None))

    dropped, encoded = _routes(estimator, names or ())
    model = Model(type(estimator).__name__, "estimator", predict, names, width, estimator)
    model = replace(model, dropped=dropped, encoded=encoded, categories=_categories(estimator))
    return booster.described(model) if booster else model


def function_model(function: Any) -> Model:
    """Return a function as a model. A method, as in `model=pipeline.predict`, is known by its owner."""
    owner = getattr(function, "__self__", None)
    name = getattr(function, "__name__", type(function).__name__)
    classes = getattr(owner, "classes_", None) if name == "predict_proba" else None
    boosts = name in ("predict", "predict_proba") and library_of(owner)
    booster = BoosterPipeline(owner) if boosts and getattr(owner, name, None) == function else None

    def predict(frame: Any, _: bool) -> Reply:
        return Reply(booster.call(name, frame) if booster else function(frame), None, classes)

    model = Model(name, "function", predict, _input_names(owner), fitted=function)
    if booster:
        return booster.described(model)
    if model.names and name in ("predict", "predict_proba", "decision_function"):
        return replace(model, encoded=_routes(owner, model.names)[1], categories=_categories(owner))
    return model


def _input_names(estimator: Any) -> tuple[str, ...] | None:
    names = getattr(estimator, "feature_names_in_", None)
    return None if names is None else tuple(map(str, names))


def _end_step(estimator: Any, place: int) -> Any:
    """Return a pipeline's first or last step."""
    while is_sklearn(estimator, "Pipeline") and estimator.steps:
        estimator = estimator.steps[place][1]
    return estimator


def _routes(estimator: Any, names: tuple[str, ...]) -> tuple[frozenset[str], frozenset[str]]:
    """Return the columns that a pipeline's first step passes to no later one, and those that it encodes."""
    first = _end_step(estimator, 0)
    if not is_sklearn(first, "ColumnTransformer") or not names:
        return frozenset(), frozenset(names if hasattr(first, "categories_") else ())
    from sklearn.utils import _safe_indexing  # Documented, for all its underscore.

    header, dropped, encoded = pandas.DataFrame([names], columns=names), set(names), set[str]()
    for _, step, columns in first.transformers_:
        if step != "drop":
            taken = set(_safe_indexing(header, columns, axis=1).to_numpy().ravel())
            dropped -= taken
            encoded |= taken if _categories(step) else set()
    return frozenset(dropped), frozenset(encoded)


def _categories(estimator: Any) -> frozenset[object]:
    """Return every category that some encoder within the estimator was fitted on."""
    encoders = (
        part for part in parts(estimator) if type(part).__module__.startswith("sklearn.preprocessing")
    )
    columns = (column for part in encoders for column in getattr(part, "categories_", ()))
    return frozenset(value for column in columns for value in column)
