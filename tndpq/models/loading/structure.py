"""What a fitted object is made of."""

from collections.abc import Iterator
from typing import Any, Literal, get_args

Library = Literal["xgboost", "lightgbm"]
_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")


def is_sklearn(estimator: Any, *kinds: str) -> bool:
    """Return whether this is one of these classes of scikit-learn's own. A subclass might do anything."""
    return type(estimator).__name__ in kinds and type(estimator).__module__.startswith("sklearn.")


def is_a(part: Any, *kinds: str, library: str | None = None) -> bool:
    """Return whether its class, or an ancestor, has one of these names and is from this library, if given."""
    return any(
        (not kinds or kind.__name__ in kinds) and library in (None, kind.__module__.partition(".")[0])
        for kind in type(part).__mro__
    )


def library_of(estimator: Any) -> Library | None:
    """Return the booster's library that its class, or an ancestor, is from."""
    return next((library for library in get_args(Library) if is_a(estimator, library=library)), None)


def native_booster(estimator: Any) -> Any:
    """Return the Booster within an estimator of XGBoost or LightGBM. A Booster is its own."""
    if not hasattr(estimator, "get_params"):
        return estimator
    return estimator.get_booster() if library_of(estimator) == "xgboost" else estimator.booster_


def stages(estimator: Any) -> tuple[list[Any], Any]:
    """Return the transformers that a row passes through, and the estimator that then answers."""
    transformers: list[Any] = []
    while not {"predict", "predict_proba"} & set(getattr(estimator, "__dict__", ())):
        if is_sklearn(estimator, *_SEARCHES) and hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        elif is_sklearn(estimator, "FrozenEstimator"):
            estimator = estimator.estimator
        elif is_sklearn(estimator, "Pipeline") and estimator.steps:
            *before, estimator = (step for _, step in estimator.steps)
            transformers += [step for step in before if step is not None and step != "passthrough"]
        else:
            break
    return transformers, estimator


def wrapped(estimator: Any) -> list[Any]:
    """Return the models within a fitted calibrator or threshold, which are handed what it is."""
    if is_sklearn(estimator, "CalibratedClassifierCV"):
        return [fold.estimator for fold in getattr(estimator, "calibrated_classifiers_", ())]
    if is_sklearn(estimator, "FixedThresholdClassifier", "TunedThresholdClassifierCV"):
        return [getattr(estimator, "estimator_", estimator.estimator)]
    return []


def innermost(estimator: Any) -> Any:
    """Return the first model that is handed the wrapper's own inputs, or else the estimator itself."""
    transformers, last = stages(estimator)
    if transformers:
        return estimator
    return innermost(inner[0]) if (inner := wrapped(last)) else last


def parts(estimator: Any) -> Iterator[Any]:
    """Yield the estimator, and every object that it holds."""
    seen, waiting = dict[int, Any](), [estimator]
    while waiting:
        if id(part := waiting.pop()) in seen or isinstance(part, type):
            continue
        seen[id(part)] = part
        yield part
        if isinstance(part, list | tuple | set):
            waiting += part
        elif isinstance(part, dict):
            waiting += part.values()
        elif hasattr(part, "flat") and getattr(part, "dtype", None) == "object":
            waiting += part.flat
        elif type(part).__module__.startswith("sklearn.") or hasattr(part, "get_params"):
            waiting += getattr(part, "__dict__", {}).values()
