"""Takes a model apart into its transformers and its last estimator, and hands each to its reader."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tndpq import limits
from tndpq.models.asking.answers import Model
from tndpq.models.loading.structure import library_of, stages
from tndpq.models.translations.coding import Coding, codings
from tndpq.models.translations.parsed_estimator import ParsedEstimator
from tndpq.models.translations.readers.classes import class_of, require_unpatched
from tndpq.models.translations.readers.lightgbm import read_lightgbm
from tndpq.models.translations.readers.scikit import read_estimator
from tndpq.models.translations.readers.transformers import Block, transformed
from tndpq.models.translations.readers.xgboost import read_xgboost
from tndpq.models.translations.transforms import FeatureTransform, Untranslatable


def read(model: Model, names: Sequence[str] | None) -> tuple[ParsedEstimator, list[Coding]]:
    if model.kind == "onnx":
        raise Untranslatable("tndpq does not read inside an ONNX graph")
    if model.kind == "function":
        raise Untranslatable("it is a function, which can only be asked")
    require_unpatched(model.fitted)
    transformers, last = stages(model.fitted)
    class_of(last)
    width = len(model.names) if model.names else model.width
    if not width:
        raise Untranslatable("it is not fitted, or does not say how many inputs it takes")
    if width > limits.COLUMNS:
        raise Untranslatable(f"it has more than the limit of {limits.COLUMNS:,} inputs")
    names = names or model.names or [f"x{place}" for place in range(width)]
    if len(names) != width:
        raise Untranslatable(f"it takes {width} inputs, and {len(names)} are named")
    block = Block([FeatureTransform(source) for source in range(width)])
    for transformer in transformers:
        block = transformed(transformer, block)
    anatomy = _last(last, block)
    anatomy = replace(anatomy, classes=model.class_names or anatomy.classes)
    return anatomy, codings(names, [*anatomy.lanes, *block.dropped])


def _last(estimator: Any, block: Block) -> ParsedEstimator:
    match library_of(estimator):
        case "xgboost":
            return read_xgboost(estimator, block)
        case "lightgbm":
            return read_lightgbm(estimator, block.lanes)
    return read_estimator(estimator, block.lanes)
