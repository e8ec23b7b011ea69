"""XGBoost and LightGBM: loading their files, and calling a model that ends in one of them."""

import importlib
import re
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from tndpq.errors import TndpqError
from tndpq.models.loading import lightgbm, xgboost
from tndpq.models.loading.model import Model, Reply, reason, require_fitted
from tndpq.models.loading.parsed_booster import ParsedBooster, with_categories
from tndpq.models.loading.structure import Library, is_sklearn, library_of, stages, wrapped
from tndpq.models.loading.trees import DamagedModel
from tndpq.text import name_listing, shortened

_FORMATS: dict[Library, Any] = {"xgboost": xgboost, "lightgbm": lightgbm}
"""Each module has a `TITLE` and a `PACKAGE`, and can recognise, check and load a file, and parse a model."""
_SOURCE_PLACE = re.compile(r"^\[[0-9:]+\] \S+: | at \S+, line [0-9]+ \.$")
"""The time, and the place in their own source, that the libraries put in a complaint."""


def load_booster(path: Path, content: bytes) -> tuple[Library, Any] | None:
    """Return the library and its object, or None if this is no booster's file. The file is checked first."""
    library = next((name for name, known in _FORMATS.items() if known.recognises(content)), None)
    if library is None:
        return None
    reader, title = _FORMATS[library], _FORMATS[library].TITLE
    try:
        module = importlib.import_module(library)
    except ImportError:
        message = f"`{path}` is a model of {title}, which is not installed"
        raise TndpqError("missing-extra", message, f"pip install {reader.PACKAGE}") from None
    try:
        checked = reader.checked(path, content)
    except TndpqError:
        raise
    except Exception as problem:
        fault = problem if isinstance(problem, DamagedModel) else f"a part that cannot be read ({problem})"
        advice = "the file is damaged; save it again with `save_model`"
        raise TndpqError("model", shortened(f"`{path}` holds {fault}", 500), advice) from None
    try:
        return library, reader.load(module, checked)
    except Exception as problem:
        complaint = _SOURCE_PLACE.sub("", str(problem).partition("\n")[0][:300])
        message = f"`{path}` is damaged, or is of a version that this {title} cannot load"
        notes = (f"{title} says: {complaint.strip(' :')}",)
        raise TndpqError("model", message, "save it again with `save_model`", notes=notes) from None


class BoosterPipeline:
    """A booster after any transformers. It is handed its columns by name, and its categories as fitted."""

    def __init__(self, estimator: Any) -> None:
        self.transformers, self._booster = stages(estimator)
        self.bare = not hasattr(self._booster, "get_params")
        library = library_of(self._booster)
        assert library is not None
        try:
            parsed: ParsedBooster = _FORMATS[library].parsed(self._booster)
        except DamagedModel as problem:
            raise TndpqError("model", f"the model holds {problem}", "it is damaged; fit it again") from None
        except Exception as problem:
            require_fitted(problem)
            raise TndpqError("model", f"the model cannot be read: {reason(problem)}") from problem
        self._parsed = parsed
        if isinstance(parsed, xgboost.ParsedXgboost) and parsed.missing is not None and not self.bare:
            self._booster = copy(self._booster)
            self._booster.missing = parsed.missing_marker(self._booster)

    def described(self, model: Model) -> Model:
        """Return the model with what the booster knows of its inputs, if they reach it as they are."""
        parsed, names = self._parsed, self._parsed.names
        categories = frozenset(category for known in parsed.categories.values() for category in known)
        model = replace(model, unnamed_classes=len(parsed.classes) if self.bare else 0)
        if self.transformers:
            return replace(model, categories=model.categories | categories)
        listed = {names[place]: known for place, known in parsed.categories.items() if names}
        return replace(
            model,
            names=names,
            width=None if names else parsed.width,
            encoded=frozenset(listed),
            listed=listed,
            categories=categories,
            guessed=[(place, other, parsed.categories[place]) for place, other in parsed.rivals],
        )

    def prepared(self, rows: Any) -> Any:
        """Return the rows as the booster itself is handed them."""
        for transformer in self.transformers:
            rows = transformer.transform(rows)
        return self._typed(rows)

    def call(self, method: str, rows: Any) -> Any:
        rows = self.prepared(rows)
        return (
            self._parsed.predict(self._booster, rows) if self.bare else getattr(self._booster, method)(rows)
        )

    @property
    def has_categories(self) -> bool:
        return bool(self._parsed.categories) and not self.bare

    def as_pipeline(self) -> Any:
        from sklearn.preprocessing import FunctionTransformer

        return _pipeline(*self.transformers, FunctionTransformer(self._typed), self._booster)

    def reply(self, output: Any) -> Reply:
        """Return a bare Booster's output as a reply."""
        if not self._parsed.classes:
            return Reply(output, numbers=True)
        probabilities = np.column_stack([1 - output, output]) if output.ndim == 1 else output
        return Reply(probabilities, probabilities.argmax(axis=1), self._parsed.classes)

    def _typed(self, rows: Any) -> Any:
        parsed = self._parsed
        if not isinstance(rows, pandas.DataFrame):
            return rows.astype(float) if getattr(rows, "dtype", None) == "object" else rows
        if parsed.names and not self.transformers:
            rows = _by_name(rows, parsed.names)
        if not parsed.names and not parsed.categories and not parsed.lost:
            return with_categories(rows, {}).to_numpy(float, na_value=np.nan)
        if (typed := parsed.typed(rows)) is None:
            advice = (
                "in Python, pass a frame with the category types that it was fitted on; "
                'if XGBoost was fitted on codes, save it after `set_attr(categories="codes")` on its Booster'
            )
            raise TndpqError("model", f"the model cannot be handed its categories: {parsed.lost}", advice)
        return typed


def with_typed_boosters(estimator: Any) -> Any:
    """Return a copy of a calibrated or thresholded model, whose boosters get their categories as fitted."""
    transformers, last = stages(estimator)
    if library_of(last):
        booster = BoosterPipeline(estimator)
        return booster.as_pipeline() if booster.has_categories else estimator
    if not (inner := wrapped(last)):
        return estimator
    typed = [with_typed_boosters(model) for model in inner]
    if all(new is old for new, old in zip(typed, inner, strict=True)):
        return estimator
    last = copy(last)
    if is_sklearn(last, "CalibratedClassifierCV"):
        last.calibrated_classifiers_ = [*map(copy, last.calibrated_classifiers_)]
        for fold, model in zip(last.calibrated_classifiers_, typed, strict=True):
            fold.estimator = model
    else:
        (last.estimator_,) = typed
    return _pipeline(*transformers, last)


def _pipeline(*steps: Any) -> Any:
    from sklearn.pipeline import make_pipeline

    return make_pipeline(*steps)


def _by_name(frame: Any, names: tuple[str, ...]) -> Any:
    """Return these columns in this order. LightGBM takes them as they come, and writes a space as `_`."""
    places = {str(column).replace(" ", "_"): place for place, column in enumerate(frame.columns)}
    places |= {str(column): place for place, column in enumerate(frame.columns)}
    if absent := [name for name in names if name not in places]:
        raise TndpqError("model", f"the model reads {name_listing(absent)}, which it was not handed")
    return frame.iloc[:, [places[name] for name in names]].set_axis(names, axis=1)
