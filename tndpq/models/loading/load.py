"""From a file, an estimator or a function to a `Model`. Nothing is ever unpickled."""

import hashlib
import io
import json
import os
import pickletools
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import read_bytes
from tndpq.models.loading import catboost
from tndpq.models.loading.boosters import BoosterPipeline, load_booster, with_typed_boosters
from tndpq.models.loading.model import Model, Reply, not_fitted
from tndpq.models.loading.optbinning import listed_categories, scorecard_model
from tndpq.models.loading.statsmodels import statsmodels_model
from tndpq.models.loading.structure import innermost, is_a, is_sklearn, library_of, parts, stages
from tndpq.models.loading.torch import is_module, torch_model
from tndpq.plain.reading import FORMAT, parse_model

GivenModel: TypeAlias = Any
"""A path, an estimator of any library, or a function."""

# Pickle's own marks, then those of the formats that joblib compresses one with.
_PICKLES = (b"\x80", b"ZF", b"\x78", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x5d\x00\x00", b"\x04\x22\x4d\x18")
_CONVERT = (
    "if you trust it, load it yourself in Python and save it with `skops.io.dump(model, 'model.skops')`, "
    "or export it to ONNX with skl2onnx"
)


def load_model(given: GivenModel, trust: Sequence[str] = ()) -> Model:
    """Return the model. `trust` names the types in a skops file that the user vouches for."""
    if isinstance(given, Model):
        return given
    if isinstance(given, str | os.PathLike):
        path = Path(given)
        content = read_bytes(path, limits.MODEL_BYTES)
        model = (
            _plain_model(content, str(given)) if _is_plain_file(content) else _foreign(path, content, trust)
        )
        return replace(model, sha256=hashlib.sha256(content).hexdigest())
    if isinstance(given, type):
        raise TndpqError("model", f"`{given.__name__}` is a class, not a model", "give a fitted instance")
    if _is_estimator(given):
        return _estimator_model(given)
    if is_module(given):
        return torch_model(given)
    if callable(given):
        return _function_model(given)
    advice = "give a fitted estimator, a function of a frame, or the path of a model's file"
    raise TndpqError("model", f"an object of type `{type(given).__name__}` is not a model", advice)


def _foreign(path: Path, content: bytes, trust: Sequence[str]) -> Model:
    """Return the model in another library's file, whose format is told by its content."""
    _require_small(path, len(content))
    members = _zip_members(content)
    if any(name.endswith("/data.pkl") for name in members):
        message = f"`{path}` looks like a PyTorch file, which is a pickle, and loading one can run any code"
        advice = "if you trust it, load it in Python and pass the module as `model`, or export it to ONNX"
        raise TndpqError("model", message, advice)
    if _is_pickle(content) or any(name.endswith(".pkl") for name in members):
        message = f"`{path}` looks like a pickle or joblib file, and loading one can run any code"
        raise TndpqError("model", message, _CONVERT)
    _require_small(path, sum(members.values()))
    if "schema.json" in members:
        from tndpq.models.loading.skops import load_skops

        if isinstance(loaded := load_skops(path, content, trust), type) or not _is_estimator(loaded):
            message = f"`{path}` holds a `{type(loaded).__name__}`, which cannot predict"
            raise TndpqError("model", message, "save the fitted estimator or pipeline itself")
        return replace(_estimator_model(loaded), name=str(path), kind="skops")
    if content.startswith(b"\x08"):  # An ONNX file opens with its version, the first field.
        from tndpq.models.loading.onnx import onnx_model

        return onnx_model(path, content)
    if model := _booster_model(path, content):
        return model
    # It may be text as an editor saves it.
    text = content.decode(json.detect_encoding(content), "replace")
    if model := _booster_model(path, text.lstrip().encode()):
        return model
    message = (
        f"`{path}` is neither a skops nor an ONNX file, nor one that XGBoost, LightGBM or CatBoost loads"
    )
    advice = (
        "save the model with `skops.io.dump`, export it to ONNX, or use a booster's `save_model` "
        "(for XGBoost, as .json or .ubj), not `dump_model`, and leave no text before the model"
    )
    raise TndpqError("model", message, advice)


def _booster_model(path: Path, content: bytes) -> Model | None:
    if catboost.recognises(content):
        model = _estimator_model(catboost.load_catboost(path, content))
        return replace(model, name=str(path), kind="catboost")
    if not (loaded := load_booster(path, content)):
        return None
    library, booster = loaded
    model = _estimator_model(booster)
    numbered = model.unnamed_classes or getattr(booster, "n_classes_", 0)
    return replace(model, name=str(path), kind=library, unnamed_classes=numbered)


def _require_small(path: Path, size: int) -> None:
    if size > limits.MODEL_BYTES:
        message = f"`{path}` holds more than the limit of {limits.MODEL_BYTES >> 20:,} MiB"
        raise TndpqError("limit", message, "load it in Python, and pass it as `model`")


def _zip_members(content: bytes) -> dict[str, int]:
    """Return the unpacked size of each file in a zip archive, or nothing if this is none."""
    if not content.startswith(b"PK"):
        return {}
    try:
        return {info.filename: info.file_size for info in zipfile.ZipFile(io.BytesIO(content)).infolist()}
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return {}


def _is_pickle(content: bytes) -> bool:
    """Return whether this is a pickle. An early protocol has no mark, so its opcodes are listed, not run."""
    if content.startswith(_PICKLES):
        return True
    try:
        return not content.startswith(b"PK") and sum(1 for _ in pickletools.genops(content)) > 1
    except ValueError:
        return content.startswith((b"ccopy_reg\n", b"ccopyreg\n"))  # joblib puts raw arrays among them.


def _is_estimator(given: Any) -> bool:
    return hasattr(given, "predict") or hasattr(given, "predict_proba")


def _estimator_model(estimator: Any) -> Model:
    if is_a(estimator, library="statsmodels"):
        return statsmodels_model(estimator)
    if is_a(estimator, "Scorecard", library="optbinning"):
        return scorecard_model(estimator, in_points=False)
    inner = innermost(estimator)
    names = _input_names(estimator) or _input_names(inner)
    width = None if names else getattr(estimator, "n_features_in_", getattr(inner, "n_features_in_", None))
    regressor = is_a(_end_step(estimator, -1), "RegressorMixin")
    if catboost.is_catboost(inner):
        width = None if names else len(inner.feature_names_ or ())
    if catboost.is_catboost(last := stages(estimator)[1]):
        if not last.is_fitted():
            raise not_fitted()
        regressor = not hasattr(last, "predict_proba")
    booster = BoosterPipeline(estimator) if library_of(stages(estimator)[1]) else None
    typed = estimator if booster else with_typed_boosters(estimator)
    takes_array = width and (not booster or booster.transformers)

    def call(method: str, frame: Any) -> Any:
        rows = frame.to_numpy(copy=True) if takes_array else frame.copy()  # A step may change them in place.
        return booster.call(method, rows) if booster else getattr(typed, method)(rows)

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
    if is_a(first := _end_step(inner, 0), "BinningProcess", library="optbinning") and first._is_fitted:
        model = model.with_categories(listed_categories(first))
    if not booster and library_of(stages(inner)[1]) and typed is not estimator:
        return BoosterPipeline(inner).described(model)
    return booster.described(model) if booster else model


def _function_model(function: Any) -> Model:
    """Return a function as a model. A method, as in `model=pipeline.predict`, is known by its owner."""
    owner = getattr(function, "__self__", None)
    name = getattr(function, "__name__", type(function).__name__)
    if (
        name == "score"
        and is_a(owner, "Scorecard", library="optbinning")
        and getattr(owner, name) == function
    ):
        return scorecard_model(owner, in_points=True)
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
    if is_a(first := _end_step(estimator, 0), "BinningProcess", library="optbinning"):
        names = first.variable_names
    elif catboost.is_catboost(first):
        names = catboost.input_names(first)
    return None if names is None else tuple(map(str, names))


def _end_step(estimator: Any, place: int) -> Any:
    """Return a pipeline's first or last step."""
    if is_sklearn(estimator, "FrozenEstimator"):
        return _end_step(estimator.estimator, place)
    if is_sklearn(estimator, "Pipeline") and estimator.steps:
        return _end_step(estimator.steps[place][1], place)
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


def _is_plain_file(content: bytes) -> bool:
    text = content.decode(json.detect_encoding(content), "replace") if b"{" in content[:200] else ""
    return re.search(rf'"format"\s*:\s*"{FORMAT}"', text) is not None


def _plain_model(content: bytes, name: str) -> Model:
    from tndpq.models.translations.coding import encoded_rows, plain_codings
    from tndpq.models.translations.scoring import Scorer

    plain = parse_model(content, name)
    codings = plain_codings(plain)
    try:
        scorer = Scorer([plain], codings)
        scorer.scores(np.zeros((0, len(codings))))
    except OverflowError:
        message = f"`{name}` holds a number too large for floating point"
        raise TndpqError("model", message, "only a proof file can use it, with a `model` line") from None

    def predict(frame: Any, _: bool) -> Reply:
        for place, coding in enumerate(codings):
            for cell in frame.iloc[:, place].drop_duplicates().tolist():
                if not plain.accepts(coding.name, coding.entry(cell)):
                    message = f"the model has no answer where `{coding.name}` is {cell!r}"
                    raise TndpqError("model", message, "leave those rows out with --where")
        output = scorer.outputs(encoded_rows(codings, frame))
        if plain.classes is None:
            return Reply(output, numbers=True)
        labels = np.array(plain.classes, object)[(output > float(plain.cutoff)).astype(int)]
        return Reply(np.column_stack([1 - output, output]), labels, plain.classes)

    listed = {coding.name: coding.levels for coding in codings if coding.levels is not None}
    categories = frozenset(value for values in listed.values() for value in values)
    return Model(
        name, "plain", predict, tuple(plain.named), fitted=plain, categories=categories, listed=listed
    )
