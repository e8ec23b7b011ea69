"""XGBoost and LightGBM as a `Model`: their own files, their Boosters and their estimators."""

import importlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from scipy.special import softmax

from tndpq.errors import TndpqError
from tndpq.models.asking.answers import Model, Reply, reason
from tndpq.models.loading.categories import restored
from tndpq.models.loading.lightgbm import LightgbmParts, lightgbm_parts, lightgbm_text, parse_lightgbm
from tndpq.models.loading.shapes import DamagedModel
from tndpq.models.loading.structure import library_of, stages
from tndpq.models.loading.xgboost import (
    XgboostParts,
    missing_marker,
    parse_xgboost,
    require_no_newer,
    xgboost_parts,
)
from tndpq.text import name_listing

_TITLES = {"xgboost": "XGBoost", "lightgbm": "LightGBM"}
_SOURCE_PLACE = re.compile(r"^\[[0-9:]+\] \S+: | at \S+, line [0-9]+ \.$")
"""The time, and the place in their own source, that the libraries put in a complaint."""
_PACKAGES = {"xgboost": "xgboost-cpu (or xgboost)", "lightgbm": "lightgbm"}


def load_booster(path: Path, content: bytes, library: str) -> Any:
    """The file is checked before its library is handed it."""
    try:
        module = importlib.import_module(library)
    except ImportError:
        message = f"`{path}` is a model of {_TITLES[library]}, which is not installed"
        raise TndpqError("missing-extra", message, f"pip install {_PACKAGES[library]}") from None
    if library == "xgboost":
        require_no_newer(path, content)
    with _refusing_damage(path):
        if library == "lightgbm":
            parse_lightgbm(text := lightgbm_text(content))
        else:
            wrapper = parse_xgboost(content).wrapper
    try:
        if library == "lightgbm":
            return module.Booster(model_str=text)
        # An estimator stops at its best iteration, and a Booster does not, so each is loaded as it was saved.
        kind = {"classifier": "XGBClassifier", "regressor": "XGBRegressor", "ranker": "XGBRanker"}
        loaded = getattr(module, kind.get(wrapper or "", "Booster"))()
        loaded.load_model(bytearray(content))
        return loaded
    except Exception as problem:
        title, said = _TITLES[library], _SOURCE_PLACE.sub("", str(problem).partition("\n")[0][:300])
        message = f"`{path}` is damaged, or is of a version that this {title} cannot load"
        notes = (f"{title} says: {said.strip(' :')}",)
        raise TndpqError("model", message, "save it again with `save_model`", notes=notes) from None


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
        return
    except DamagedModel as problem:
        fault = f"holds {problem}"
    except json.JSONDecodeError as problem:
        fault = (
            f"holds broken JSON, or other text after it: see line {problem.lineno}, column {problem.colno}"
        )
    except UnicodeDecodeError:
        fault = "holds text that is not UTF-8"
    except KeyError as problem:
        fault = f"lacks `{problem.args[0]}`"
    except Exception:
        fault = "holds a number or another value that cannot be read"
    raise TndpqError("model", f"`{path}` {fault}", "the file is damaged; save it again with `save_model`")


class Boosting:
    """A model that ends in a booster. That is handed its columns by name, and its categories as fitted."""

    def __init__(self, estimator: Any) -> None:
        self._transformers, self._last = stages(estimator)
        self.by_itself = not self._transformers
        self.bare = not hasattr(self._last, "get_params")
        read = xgboost_parts if library_of(self._last) == "xgboost" else lightgbm_parts
        try:
            self._parts: XgboostParts | LightgbmParts = read(self._last)
        except DamagedModel as problem:
            raise TndpqError("model", f"the model holds {problem}", "it is damaged; fit it again") from None
        except Exception as problem:
            if any(kind.__name__ == "NotFittedError" for kind in type(problem).__mro__):
                raise TndpqError("model", "the model is not fitted", "call its `fit` first") from problem
            raise TndpqError("model", f"the model cannot be read: {reason(problem)}") from problem
        if isinstance(self._parts, XgboostParts) and self._parts.missing is not None and not self.bare:
            self._last = copy(self._last)
            self._last.missing = missing_marker(self._last, self._parts)

    def described(self, model: Model) -> Model:
        """With what the booster itself knows of its inputs, if they reach it as they are."""
        parts = self._parts
        known = frozenset(each for own in parts.categories.values() for each in own)
        model = replace(model, unnamed_classes=len(parts.classes) if self.bare else 0)
        if self._transformers:
            return replace(model, categories=model.categories | known)
        rivals = parts.rivals if isinstance(parts, LightgbmParts) else ()
        listed = {parts.names[place]: own for place, own in parts.categories.items() if parts.names}
        return replace(
            model,
            names=parts.names,
            width=None if parts.names else parts.width,
            encoded=frozenset(listed),
            listed=listed,
            categories=known,
            guessed=[(place, other, parts.categories[place]) for place, other in rivals],
        )

    def call(self, method: str, rows: Any) -> Any:
        for transformer in self._transformers:
            rows = transformer.transform(rows)
        if self.bare and isinstance(self._parts, XgboostParts):
            return self._xgboost(self._typed(rows))
        return getattr(self._last, method)(self._typed(rows))

    def reply(self, output: Any) -> Reply:
        """From a bare Booster's `predict`, which gives probabilities or numbers."""
        classes = self._parts.classes
        if not classes:
            return Reply(output, numbers=True)
        chances = np.column_stack([1 - output, output]) if output.ndim == 1 else output
        return Reply(chances, chances.argmax(axis=1), classes)

    def _xgboost(self, rows: Any) -> Any:
        parts, module = self._parts, importlib.import_module("xgboost")
        assert isinstance(parts, XgboostParts)
        kinds = None if isinstance(rows, pandas.DataFrame) else self._last.feature_types
        missing = missing_marker(self._last, parts)
        matrix = module.DMatrix(rows, missing=missing, feature_types=kinds, enable_categorical=True)
        if parts.objective == "multi:softmax":
            return softmax(self._last.predict(matrix, output_margin=True), axis=1)
        return self._last.predict(matrix)

    def _typed(self, rows: Any) -> Any:
        parts = self._parts
        if not isinstance(rows, pandas.DataFrame):
            return rows.astype(float) if getattr(rows, "dtype", None) == "object" else rows
        if parts.names and not self._transformers:
            rows = _by_name(rows, parts.names)
        if not parts.names and not parts.categories and not parts.lost:
            return restored(rows, {}).to_numpy(float, na_value=np.nan)
        typed = [place for place, kind in enumerate(rows.dtypes) if kind == "category"]
        # LightGBM does not record which columns its lists are of, so a frame that says so is believed.
        stated = isinstance(parts, LightgbmParts) and len(typed) == len(parts.frame_categories) > 0
        if not parts.lost and not stated:
            return restored(rows, parts.categories)
        if isinstance(parts, XgboostParts):
            if set(typed).issuperset(parts.listed):
                return rows
        else:
            texts = [place for place, kind in enumerate(rows.dtypes) if kind.kind not in "fiu"]
            for places in (typed, texts):
                if len(places) == len(parts.frame_categories):
                    return restored(rows, dict(zip(places, parts.frame_categories, strict=True)))
        advice = "in Python, pass a frame with the category types that it was fitted on"
        raise TndpqError("model", f"the model cannot be handed its categories: {parts.lost}", advice)


def _by_name(frame: Any, names: tuple[str, ...]) -> Any:
    """LightGBM would take the columns as they come. It writes a space in a name as `_`."""
    places = {str(column).replace(" ", "_"): place for place, column in enumerate(frame.columns)}
    places |= {str(column): place for place, column in enumerate(frame.columns)}
    if absent := [name for name in names if name not in places]:
        raise TndpqError("model", f"the model reads {name_listing(absent)}, which it was not handed")
    return frame.iloc[:, [places[name] for name in names]].set_axis(names, axis=1)
