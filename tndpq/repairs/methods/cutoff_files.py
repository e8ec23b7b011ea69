"""Cutoffs as a small table, or built into a model's own file."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas
from scipy.special import logit

from tndpq.errors import TndpqError, missing_extra
from tndpq.kernel.model.plain import PlainModel
from tndpq.kernel.values import Key, Value
from tndpq.models.loading.model import Model
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.repairs.editing.editable import Extensible
from tndpq.repairs.editing.files import SavedModel, editable, is_native, saved
from tndpq.repairs.editing.trees import separating
from tndpq.repairs.methods.method import stated_cutoff
from tndpq.repairs.methods.twins import group_features, spread_rows
from tndpq.repairs.results import Cutoff
from tndpq.repairs.samples import Classifier, Sample
from tndpq.text import unused

_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_SLOPE = 4.0
"""The logistic's slope is a quarter, so near a cutoff the new probability moves as the old one does."""


def cutoff_table(protected: Sequence[str], keys: Sequence[Key], cutoffs: Sequence[Cutoff]) -> bytes:
    """Return a CSV with a line for each group. Text that a spreadsheet would run gets an apostrophe."""

    def cell(value: Value) -> str:
        return "'" * (value.number is None and value.spelling.startswith(_FORMULA)) + value.spelling

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    added = [unused(name, protected.__contains__) for name in ("favourable_if", "cutoff")]
    writer.writerow([*(cell(Value(name)) for name in protected), *added])
    writer.writerows(
        [*map(cell, key), own.favourable_if, own.cutoff] for key, own in zip(keys, cutoffs, strict=True)
    )
    return text.getvalue().encode()


def _only_a_table(why: str) -> TndpqError:
    advice = "end --out in .csv, for a table of cutoffs on its probability"
    return TndpqError("model", f"the cutoffs cannot be built into the model: {why}", advice)


def model_with_cutoffs(
    classifier: Classifier, cutoffs: Mapping[Key, float], samples: Sequence[Sample], out: Path | None
) -> tuple[SavedModel, list[str], Callable[[Sample], Any]]:
    """Return the model that applies them, the inputs that it has gained, and what makes its frame."""
    model, sample = cast(Model, classifier.model), samples[0]
    protected, inputs = (
        sample.study.request.protected,
        cast(PreparedInputs, sample.prepared).twins.roles.inputs,
    )
    if model.kind in ("onnx", "function") or not 0 < stated_cutoff(classifier) < 1:
        raise _only_a_table("it is no classifier of XGBoost, LightGBM or scikit-learn")
    if isinstance(model.fitted, PlainModel) and model.fitted.network:
        raise _only_a_table("it is a network")
    # One row of each group shows what the model is handed for it.
    members = [own.take(np.unique(own.groups[1], return_index=True)[1]) for own in samples]
    moves = [cutoffs[key] for own in members for key in own.groups[0]]
    cells = {
        name: _cells({key[at] for key in cutoffs}) for at, name in enumerate(protected) if name not in inputs
    }

    def frame(rows: Sample) -> Any:
        whole = rows.frame()
        for name, own in cells.items():
            values, codes = rows.column(name).factorized()
            whole[name] = pandas.Series([own[value] for value in values]).take(codes).to_numpy()
        return whole

    if is_native(model, out):
        parts = cast(Extensible, editable(model, spread_rows(sample, 500).frame()))
        points = np.concatenate([parts.features(own.frame()) for own in members])
        columns = _group_columns(parts, samples)
        if len(np.unique(np.nan_to_num(points[:, columns], nan=np.inf), axis=0)) == len(cutoffs):
            cells.clear()
        elif not cells or model.names is None:
            raise _only_a_table("its inputs do not tell the groups apart, and it cannot be given another")
        examples = pandas.concat(map(frame, members), ignore_index=True)
        estimator = _with_tree(
            parts, points, columns, examples[list(cells)], moves, stated_cutoff(classifier)
        )
    else:
        examples = pandas.concat(map(frame, members), ignore_index=True)
        headings = dict(zip(inputs, model.names or (), strict=False))
        groups = [headings.get(name, name) for name in protected]
        estimator = _with_last_step(model, examples, groups, moves, stated_cutoff(classifier))
    file = saved(estimator, model, out)

    def named(rows: Sample) -> Any:
        return frame(rows).set_axis(file.model.names, axis=1) if file.model.names else frame(rows)

    return file, list(cells), named


def _cells(values: set[Value]) -> dict[Value, Any]:
    """Return each value as a table's reader types it: all as numbers, or as truths, or as text."""
    known = {value for value in values if value}
    typed: dict[Value, Any] = {value: value.spelling for value in known}
    if all(value.number is not None for value in known):
        typed = {value: float(value.number or 0) for value in known}
    elif known <= {Value("true"), Value("false")}:
        typed = {value: float(value == Value("true")) for value in known}
    return {value: typed.get(value, np.nan) for value in values}


def _group_columns(parts: Extensible, samples: Sequence[Sample]) -> list[int]:
    """Return the protected features that have one value in each group."""
    columns = list(group_features(parts, samples[0])[0][0])
    for sample in samples if columns else ():
        features = np.concatenate([parts.features(batch.frame())[:, columns] for batch in sample.batches()])
        values = pandas.DataFrame(features, columns=columns).groupby(sample.groups[1]).nunique(dropna=False)
        columns = [column for column in columns if values[column].max() == 1]
    return columns


def _with_tree(
    parts: Extensible, points: Any, columns: list[int], added: Any, cutoffs: Sequence[float], old: float
) -> Any:
    """Return the booster with one more tree, which moves each group's cutoff to where the old one is."""
    for name, cells in added.items():
        categories = None if cells.dtype.kind == "f" else sorted(cells.dropna().unique())
        codes = (
            cells if categories is None else cells.map({text: code for code, text in enumerate(categories)})
        )
        parts, columns = parts.with_input(name, categories), [*columns, points.shape[1]]
        points = np.column_stack([points, codes.to_numpy(float)])
    tree = separating(
        points, (logit(old) - logit(cutoffs)).tolist(), {at: parts.is_category(at) for at in columns}
    )
    return replace(parts, trees=[*parts.trees, tree]).estimator()


def _with_last_step(
    model: Model, examples: Any, groups: Sequence[str], cutoffs: Sequence[float], old: float
) -> Any:
    """Return a pipeline of scikit-learn's own steps: the model's probability, less its group's cutoff."""
    if not find_spec("sklearn"):
        raise missing_extra("models", "building cutoffs into this model")
    from sklearn.compose import ColumnTransformer
    from sklearn.ensemble import StackingClassifier
    from sklearn.frozen import FrozenEstimator
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import Pipeline, make_pipeline
    from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures

    original = model.fitted
    if (
        model.names is None
        or len(getattr(original, "classes_", ())) != 2
        or not hasattr(original, "predict_proba")
    ):
        raise _only_a_table("it must name its inputs, and give the probabilities of two classes")
    inputs, labels = list(model.names), np.resize(original.classes_, len(examples))
    # Only a stack of one turns a classifier's probability into a column. Its own last step is never used.
    stack = StackingClassifier([("model", original)], cv="prefit", stack_method="predict_proba")
    stack.fit(examples[inputs], labels).named_estimators_ = {}  # Its type is one that skops does not trust.
    marks = make_pipeline(
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        PolynomialFeatures(len(groups), interaction_only=True, include_bias=False),
    )
    steps = [
        ("probability", FrozenEstimator(stack), inputs),
        ("group", marks, list(groups)),
    ]
    features = (columns := ColumnTransformer(steps)).fit_transform(examples)
    last = LogisticRegression().fit(features, labels)
    moves = np.linalg.lstsq(features[:, 1:], np.subtract(cutoffs, old), rcond=None)[0]
    last.coef_, last.intercept_ = _SLOPE * np.array([[1, *-moves]]), np.array([logit(old) - _SLOPE * old])
    return Pipeline([("columns", columns), ("cutoffs", last)])
