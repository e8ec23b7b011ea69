"""XGBoost. It tests `<` in single precision, sends a listed category right, and misses a sparse zero."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np

from tndpq.models.loading.xgboost import (
    LOGISTIC_OBJECTIVES,
    XgboostParts,
    XgboostTree,
    missing_marker,
    xgboost_parts,
)
from tndpq.models.translations import parsed_estimator
from tndpq.models.translations import transforms as steps
from tndpq.models.translations.parsed_estimator import FeatureSum, FeatureTree, OutputLink, ParsedEstimator
from tndpq.models.translations.readers.classes import class_of
from tndpq.models.translations.readers.transformers import Block
from tndpq.models.translations.transforms import SINGLE, FeatureTransform, Untranslatable

_LOGARITHMIC = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft")
_PLAIN = (
    *("reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror", "reg:absoluteerror"),
    *("reg:quantileerror", "binary:logitraw", "rank:pairwise", "rank:ndcg", "rank:map"),
)


def read_xgboost(estimator: Any, block: Block) -> ParsedEstimator:
    wrapped = class_of(estimator) != "Booster"
    if wrapped:
        class_of(estimator.get_booster())
    parts = xgboost_parts(estimator)
    if parts.targets > 1 or parts.vector_leaves:
        raise Untranslatable("it predicts several targets at once, or has leaves with several values")
    if parts.lost:
        raise Untranslatable(parts.lost)
    classes = np.asarray(getattr(estimator, "classes_", [])).tolist() if wrapped else parts.classes
    ending, bases = _ending(parts, bool(classes))
    lanes = list(_lanes(parts, block, missing_marker(estimator, parts)))
    trees = parts.trees
    if wrapped and parts.best_iteration is not None and trees:  # A bare Booster predicts with every tree.
        trees = trees[: parts.iterations[parts.best_iteration + 1]]
    sums = []
    for group, base in enumerate(bases):
        *weights, bias = parts.weights[group :: len(bases)] or [0.0]
        sums.append(FeatureSum(base + bias, [_tree(each) for each in trees if each.group == group], weights))
    return ParsedEstimator(lanes, sums, ending, classes, single=True)


def _ending(parts: XgboostParts, classifies: bool) -> tuple[OutputLink, list[float]]:
    """The base score is stored as an answer, and is added before the link."""
    bases = np.broadcast_to(parts.base, parts.groups).tolist()
    if parts.objective in LOGISTIC_OBJECTIVES:
        return parsed_estimator.LOGISTIC if classifies else parsed_estimator.SHARE, [
            _log(base / (1 - base)) for base in bases
        ]
    if parts.objective.startswith("multi:") and classifies:
        return parsed_estimator.SOFTMAX, bases
    if parts.objective in _LOGARITHMIC and not classifies:
        return parsed_estimator.EXPONENTIAL, list(map(_log, bases))
    if parts.objective in _PLAIN and not classifies:
        return parsed_estimator.VALUE, bases
    raise Untranslatable(f"tndpq cannot read XGBoost's objective `{parts.objective}` in this kind of model")


def _log(number: float) -> float:
    """The same on every machine, as the C library's need not be."""
    return float(Decimal(number).ln())


def _lanes(parts: XgboostParts, block: Block, marker: float) -> Iterator[FeatureTransform]:
    listed: dict[int, set[int]] = {}
    for tree in parts.trees:
        for node, codes in tree.sets.items():
            listed.setdefault(int(tree.feature[node]), set()).update(codes)
    missed = [] if steps.is_nan(marker) else [steps.replace(float(np.float32(marker)), np.nan)]
    for place, lane in enumerate(block.lanes):
        lane = _without_zeros(lane) if block.sparse else lane
        if known := parts.categories.get(place):
            lane = lane.then(steps.encode(known, np.nan, by_text=True))
        if place in listed:
            yield lane.then(*missed, steps.whole_codes(listed[place], 0.0, partial=True))
        else:  # A linear booster adds nothing for a missing value.
            yield lane.then(SINGLE, *missed, *([steps.replace(np.nan, 0.0)] if parts.weights else []))


def _without_zeros(lane: FeatureTransform) -> FeatureTransform:
    """A number that becomes 0 only once it is stored, as by underflow, is still there."""
    at = len(lane.steps)
    while at and lane.steps[at - 1].role == "compute" and lane.steps[at - 1] is not steps.STORED:
        at -= 1
    if not at or lane.steps[at - 1] is not steps.STORED:
        at = len(lane.steps)
    return FeatureTransform(lane.source, (*lane.steps[:at], steps.replace(0.0, np.nan), *lane.steps[at:]))


def _tree(tree: XgboostTree) -> FeatureTree:
    listed = np.isin(np.arange(len(tree.left)), list(tree.sets))
    left, right = np.where(listed, tree.right, tree.left), np.where(listed, tree.left, tree.right)
    return FeatureTree(
        left.tolist(),
        right.tolist(),
        tree.feature.tolist(),
        np.nextafter(tree.condition, np.float32(-np.inf)).tolist(),
        (tree.default_left ^ listed).tolist(),
        (tree.condition.astype(float) * tree.weight).tolist(),
        tree.sets,
    )
