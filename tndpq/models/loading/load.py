"""From a file, an estimator or a function to a `Model`. Nothing is ever unpickled."""

import hashlib
import io
import os
import pickletools
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import encoding_of, read_bytes
from tndpq.models.asking.answers import Model, Reply
from tndpq.models.loading.boosters import Boosting, load_booster
from tndpq.models.loading.lightgbm import is_lightgbm
from tndpq.models.loading.skops import load_skops
from tndpq.models.loading.structure import is_plain, library_of, parts, stages
from tndpq.models.loading.xgboost import is_xgboost

# Pickle's own marks, then those of the formats that joblib compresses one with.
_PICKLES = (b"\x80", b"ZF", b"\x78", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x5d\x00\x00", b"\x04\x22\x4d\x18")
_BOOSTER = re.compile(rb'\{\s*"learner"|\btree\s+version=')
_ENCODERS = "sklearn.preprocessing"
_CONVERT = (
    "if you trust it, load it yourself in Python and save it with `skops.io.dump(model, 'model.skops')`, "
    "or export it to ONNX with skl2onnx"
)


def load_model(given: Any, trust: Sequence[str] = ()) -> Model:
    if isinstance(given, str | os.PathLike):
        return _from_file(Path(given), trust)
    if isinstance(given, type):
        raise TndpqError("model", f"`{given.__name__}` is a class, not a model", "give a fitted instance")
    if _is_estimator(given):
        return replace(_estimator(given), fitted=given)
    if callable(given):
        return replace(_function(given), fitted=given)
    advice = "give a fitted estimator, a function of a frame, or the path of a model's file"
    raise TndpqError("model", f"an object of type `{type(given).__name__}` is not a model", advice)


def _from_file(path: Path, trust: Sequence[str]) -> Model:
    content = read_bytes(path, limits.MODEL_BYTES)
    if len(content) > limits.MODEL_BYTES:
        raise _too_large(path)
    members = _members(content)
    if content.startswith(_PICKLES) or any(name.endswith(".pkl") for name in members) or _parses(content):
        message = f"`{path}` looks like a pickle or joblib file, and loading one can run any code"
        raise TndpqError("model", message, _CONVERT)
    if sum(members.values()) > limits.MODEL_BYTES:
        raise _too_large(path)
    if "schema.json" in members:
        model = _skops(path, content, trust)
    elif content.startswith(b"\x08"):  # An ONNX file opens with its version, the first field.
        from tndpq.models.loading.onnx import onnx_model

        model = onnx_model(path, content)
    else:
        model = _booster(path, content)
    return replace(model, name=str(path), sha256=hashlib.sha256(content).hexdigest())


def _booster(path: Path, content: bytes) -> Model:
    if not is_xgboost(content) and not is_lightgbm(content):  # It may be text as an editor saves it.
        text = content.decode(encoding_of(content[:4096]), "replace")
        content = text.removeprefix("\ufeff").lstrip().encode()
    if not is_xgboost(content) and not is_lightgbm(content):
        if (start := _BOOSTER.search(content)) and start.start():
            message = f"`{path}` has other text before the model, such as a comment or a code fence"
            raise TndpqError("model", message, "leave only the model in the file")
        message = f"`{path}` is neither a skops nor an ONNX file, nor one that XGBoost or LightGBM loads"
        advice = (
            "save the model with `skops.io.dump`, export it to ONNX, or use a booster's `save_model` "
            "(for XGBoost, with a name that ends in .json or .ubj); `dump_model` leaves too much out"
        )
        raise TndpqError("model", message, advice)
    library: Literal["xgboost", "lightgbm"] = "xgboost" if is_xgboost(content) else "lightgbm"
    loaded = load_booster(path, content, library)
    model = replace(_estimator(loaded), kind=library, fitted=loaded)
    return replace(model, unnamed_classes=model.unnamed_classes or getattr(loaded, "n_classes_", 0))


def _too_large(path: Path) -> TndpqError:
    message = f"`{path}` holds more than the limit of {limits.MODEL_BYTES >> 20:,} MiB"
    return TndpqError("limit", message, "load it in Python, and pass it as `model`")


def _members(content: bytes) -> dict[str, int]:
    """The unpacked size of each file in a zip archive."""
    if not content.startswith(b"PK"):
        return {}
    try:
        return {each.filename: each.file_size for each in zipfile.ZipFile(io.BytesIO(content)).infolist()}
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return {}


def _parses(content: bytes) -> bool:
    """Whether this is a pickle of an early protocol, which has no mark. Its opcodes are only listed."""
    if content.startswith(b"PK"):
        return False
    try:
        return sum(1 for _ in pickletools.genops(content)) > 1
    except ValueError:
        return content.startswith((b"ccopy_reg\n", b"ccopyreg\n"))  # joblib puts raw arrays among them.


def _skops(path: Path, content: bytes, trust: Sequence[str]) -> Model:
    loaded = load_skops(path, content, trust)
    if isinstance(loaded, type) or not _is_estimator(loaded):
        message = f"`{path}` holds a `{type(loaded).__name__}`, which cannot predict"
        raise TndpqError("model", message, "save the fitted estimator or pipeline itself")
    return replace(_estimator(loaded), kind="skops", fitted=loaded)


def _is_estimator(given: Any) -> bool:
    return hasattr(given, "predict") or hasattr(given, "predict_proba")


def _names(estimator: Any) -> tuple[str, ...] | None:
    names = getattr(estimator, "feature_names_in_", None)
    return None if names is None else tuple(map(str, names))


def _estimator(estimator: Any) -> Model:
    names = _names(estimator)
    width = None if names else getattr(estimator, "n_features_in_", None)
    regressor = any(kind.__name__ == "RegressorMixin" for kind in type(_end(estimator, -1)).__mro__)
    boosting = _boosting(estimator)

    def ask(frame: Any, labelled: bool = True) -> Reply:
        def run(method: str) -> Any:  # A step may change its rows in place, so each call gets its own.
            if boosting and boosting.by_itself:
                return boosting.call(method, frame.copy())
            rows = frame.to_numpy(copy=True) if width else frame.copy()
            return boosting.call(method, rows) if boosting else getattr(estimator, method)(rows)

        if boosting and boosting.bare:
            return boosting.reply(run("predict"))
        if not hasattr(estimator, "predict_proba"):
            return Reply(run("predict"), numbers=regressor)
        labels = run("predict") if labelled and hasattr(estimator, "predict") else None
        return Reply(run("predict_proba"), labels, getattr(estimator, "classes_", None))

    name = type(estimator).__name__
    dropped, encoded = _routes(estimator, names or ())
    model = Model(name, "estimator", ask, names, width, dropped, encoded, _categories(estimator))
    model = replace(model, ask_probabilities=lambda frame: ask(frame, labelled=False))
    return boosting.described(model) if boosting else model


def _boosting(estimator: Any) -> Boosting | None:
    return Boosting(estimator) if library_of(stages(estimator)[1]) else None


def _function(function: Any) -> Model:
    owner = getattr(function, "__self__", None)  # As in `model=pipeline.predict`.
    name = getattr(function, "__name__", type(function).__name__)
    classes = getattr(owner, "classes_", None) if name == "predict_proba" else None
    model = Model(name, "function", lambda frame: Reply(function(frame), None, classes), _names(owner))
    if name in ("predict", "predict_proba") and library_of(owner) and getattr(owner, name, None) == function:
        boosting = Boosting(owner)
        return boosting.described(
            replace(model, ask=lambda frame: Reply(boosting.call(name, frame), None, classes))
        )
    if model.names and name in ("predict", "predict_proba", "decision_function"):
        return replace(model, encoded=_routes(owner, model.names)[1], categories=_categories(owner))
    return model


def _end(estimator: Any, place: int) -> Any:
    """A pipeline's first or last step."""
    while is_plain(estimator, "Pipeline") and estimator.steps:
        estimator = estimator.steps[place][1]
    return estimator


def _routes(estimator: Any, names: tuple[str, ...]) -> tuple[frozenset[str], frozenset[str]]:
    """The columns that a pipeline's first step passes to no later one, and those that it encodes."""
    first = _end(estimator, 0)
    if not is_plain(first, "ColumnTransformer") or not names:
        return frozenset(), frozenset(names if hasattr(first, "categories_") else ())
    import pandas
    from sklearn.utils import _safe_indexing  # Documented, for all its underscore.

    header, dropped, encoded = pandas.DataFrame([names], columns=names), set(names), set[str]()
    for _, step, columns in first.transformers_:
        if step != "drop":
            taken = set(_safe_indexing(header, columns, axis=1).to_numpy().ravel())
            dropped -= taken
            encoded |= taken if _categories(step) else set()
    return frozenset(dropped), frozenset(encoded)


def _categories(estimator: Any) -> frozenset[object]:
    """Every category that some encoder within the estimator was fitted on."""
    encoders = (part for part in parts(estimator) if type(part).__module__.startswith(_ENCODERS))
    columns = (column for part in encoders for column in getattr(part, "categories_", ()))
    return frozenset(value for column in columns for value in column)
