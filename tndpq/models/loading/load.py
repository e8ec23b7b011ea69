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

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import read_bytes
from tndpq.models.loading.boosters import load_booster
from tndpq.models.loading.estimators import estimator_model, function_model, is_estimator
from tndpq.models.loading.model import Model
from tndpq.models.loading.plain import is_plain_file, plain_model

GivenModel: TypeAlias = Any
"""A path, an estimator of any library, or a function."""

# Pickle's own marks, then those of the formats that joblib compresses one with.
_PICKLES = (b"\x80", b"ZF", b"\x78", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x5d\x00\x00", b"\x04\x22\x4d\x18")
_BOOSTER = re.compile(rb'\{\s*"learner"|\btree\s+version=')
_CONVERT = (
    "if you trust it, load it yourself in Python and save it with `skops.io.dump(model, 'model.skops')`, "
    "or export it to ONNX with skl2onnx"
)


def load_model(given: GivenModel, trust: Sequence[str] = ()) -> Model:
    """Return the model. `trust` names the types in a skops file that the user vouches for."""
    if isinstance(given, str | os.PathLike):
        path = Path(given)
        content = read_bytes(path, limits.MODEL_BYTES)
        model = plain_model(content, str(given)) if is_plain_file(content) else _foreign(path, content, trust)
        return replace(model, sha256=hashlib.sha256(content).hexdigest())
    if isinstance(given, type):
        raise TndpqError("model", f"`{given.__name__}` is a class, not a model", "give a fitted instance")
    if is_estimator(given):
        return estimator_model(given)
    if callable(given):
        return function_model(given)
    advice = "give a fitted estimator, a function of a frame, or the path of a model's file"
    raise TndpqError("model", f"an object of type `{type(given).__name__}` is not a model", advice)


def _foreign(path: Path, content: bytes, trust: Sequence[str]) -> Model:
    """Return the model in another library's file, whose format is told by its content."""
    _require_small(path, len(content))
    members = _zip_members(content)
    if _is_pickle(content) or any(name.endswith(".pkl") for name in members):
        message = f"`{path}` looks like a pickle or joblib file, and loading one can run any code"
        raise TndpqError("model", message, _CONVERT)
    _require_small(path, sum(members.values()))
    if "schema.json" in members:
        from tndpq.models.loading.skops import skops_model

        return skops_model(path, content, trust)
    if content.startswith(b"\x08"):  # An ONNX file opens with its version, the first field.
        from tndpq.models.loading.onnx import onnx_model

        return onnx_model(path, content)
    return _booster_model(path, content)


def _booster_model(path: Path, content: bytes) -> Model:
    if not (loaded := load_booster(path, content)):  # It may be text as an editor saves it.
        text = content.decode(json.detect_encoding(content), "replace")
        loaded = load_booster(path, content := text.lstrip().encode())
    if loaded:
        library, booster = loaded
        model = estimator_model(booster)
        numbered = model.unnamed_classes or getattr(booster, "n_classes_", 0)
        return replace(model, name=str(path), kind=library, unnamed_classes=numbered)
    if (start := _BOOSTER.search(content)) and start.start():
        message = f"`{path}` has other text before the model, such as a comment or a code fence"
        raise TndpqError("model", message, "leave only the model in the file")
    message = f"`{path}` is neither a skops nor an ONNX file, nor one that XGBoost or LightGBM loads"
    advice = (
        "save the model with `skops.io.dump`, export it to ONNX, or use a booster's `save_model` "
        "(for XGBoost, with a name that ends in .json or .ubj); `dump_model` leaves too much out"
    )
    raise TndpqError("model", message, advice)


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
