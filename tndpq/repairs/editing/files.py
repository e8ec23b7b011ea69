"""From a loaded model to one that can be changed, and from that to a file which is loaded again."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from scipy.special import expit

from tndpq.errors import TndpqError, missing_extra
from tndpq.file_changes import temporary_folder
from tndpq.kernel.model.plain import PlainModel
from tndpq.models.asking.queries import ask
from tndpq.models.loading.load import load_model
from tndpq.models.loading.model import Model, reason
from tndpq.models.loading.structure import library_of, native_booster, stages
from tndpq.plain.writing import model_bytes
from tndpq.repairs.editing.editable import Editable, not_editable
from tndpq.repairs.editing.lightgbm import EditableLightgbm
from tndpq.repairs.editing.plain import EditablePlain
from tndpq.repairs.editing.scikit import editable_scikit
from tndpq.repairs.editing.xgboost import EditableXgboost

_NOISE = 1e-4


@dataclass(frozen=True)
class SavedModel:
    """A file's `content`, and the `model` that was loaded from it. With no file, it is the object itself."""

    content: bytes | None
    model: Model


def editable(model: Model, frame: Any) -> Editable:
    """Return the model's trees and weights, if on these rows they add up to its own answers."""
    if model.kind in ("onnx", "function"):
        raise not_editable("a function" if model.kind == "function" else "an ONNX file")
    readers = {"lightgbm": EditableLightgbm.of, "xgboost": EditableXgboost.of, None: editable_scikit}
    try:
        if isinstance(model.fitted, PlainModel):
            parts: Editable = EditablePlain.of(model.fitted)
        else:
            parts = readers[library_of(stages(model.fitted)[1])](model.fitted)
    except RecursionError:
        raise not_editable("a model with trees so deep") from None
    reply, scores = ask(model, frame), parts.scores(parts.design(parts.features(frame)))
    if reply.output.ndim == 2:
        alike = np.allclose(reply.output[:, 1], expit(scores), atol=_NOISE)
    else:
        alike = np.array_equal(reply.output == model.fitted.classes_[1], scores > 0)
    if not alike:
        raise not_editable(f"{model.name}, whose answers are no logistic function of their sum,")
    return parts


def is_native(model: Model, out: Path | None) -> bool:
    """Return whether its repair is saved in a booster's own format or as a plain model, and not by skops."""
    if model.kind == "plain":
        return True
    transformers, last = stages(model.fitted)
    if transformers or not library_of(last) or model.kind == "skops":
        return False
    # XGBoost's file would forget which number is missing.
    forgets = not pandas.isna(getattr(last, "missing", None)) and model.kind == "estimator"
    return not forgets and not (out and out.suffix == ".skops" and hasattr(last, "get_params"))


def saved(estimator: Any, original: Model, out: Path | None) -> SavedModel:
    """Return the file for `out`, with the model as its own library loads it from that."""
    if out is None and not isinstance(estimator, PlainModel):
        return SavedModel(None, load_model(estimator))
    trust = list[str]()
    if isinstance(estimator, PlainModel):
        content = model_bytes(estimator)
    elif not is_native(original, out):
        content, trust = _dumped(estimator)
    elif library_of(last := stages(estimator)[1]) == "lightgbm":
        content = native_booster(last).model_to_string().encode()
    else:
        content = bytes(native_booster(last).save_raw("json" if out and out.suffix == ".json" else "ubj"))
    with temporary_folder() as folder:
        (file := Path(folder, "model")).write_bytes(content)
        return SavedModel(content, replace(load_model(file, trust), name=str(out or "the repaired model")))


def _dumped(estimator: Any) -> tuple[bytes, list[str]]:
    """Return its skops file, and the unusual types in that. They are those of an object already in use."""
    try:
        import skops.io
    except ImportError:
        raise missing_extra("models", "writing a skops file") from None
    try:
        content = skops.io.dumps(estimator)
    except Exception as problem:
        advice = "in Python, leave out `out` and save the result's `model` yourself"
        raise TndpqError("model", f"skops cannot save the model: {reason(problem)}", advice) from None
    return content, skops.io.get_untrusted_types(data=content)
