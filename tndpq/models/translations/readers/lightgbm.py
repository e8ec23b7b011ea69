"""LightGBM. It tests `<=` in double precision, and each split has its own idea of what is missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from tndpq.models.loading.lightgbm import LightgbmParts, LightgbmTree, lightgbm_parts
from tndpq.models.translations import parsed_estimator
from tndpq.models.translations import transforms as steps
from tndpq.models.translations.parsed_estimator import FeatureSum, FeatureTree, OutputLink, ParsedEstimator
from tndpq.models.translations.readers.classes import class_of
from tndpq.models.translations.transforms import FeatureTransform, TransformStep, Untranslatable

_TINY = float(np.float32(1e-35))
_FLUSH = TransformStep("compute", lambda cells: np.where(abs(cells) <= _TINY, 0.0, cells))
_PLAIN = ("regression", "regression_l1", "huber", "fair", "quantile", "mape", "lambdarank", "rank_xendcg")
_NOTHING, _ZERO, _NAN, _CATEGORY = range(4)
"""What a split takes as missing, or that it is on a category. A feature has a lane for each."""


def read_lightgbm(estimator: Any, lanes: Sequence[FeatureTransform]) -> ParsedEstimator:
    wrapped = class_of(estimator) != "Booster"
    if wrapped:
        class_of(estimator.booster_)
        if estimator.get_params().get("pred_early_stop"):
            raise Untranslatable("with `pred_early_stop` it leaves out trees for some rows")
    parts = lightgbm_parts(estimator)
    if any(tree.linear for tree in parts.trees):
        raise Untranslatable("its trees have linear models in their leaves")
    if parts.lost:
        raise Untranslatable(parts.lost)
    classes = np.asarray(getattr(estimator, "classes_", [])).tolist() if wrapped else parts.classes
    ending, factor = _ending(parts, bool(classes))
    listed = {place: set(codes) for place, codes in parts.codes.items()}
    for tree in parts.trees:
        for node, codes in tree.sets.items():
            listed.setdefault(int(tree.feature[node]), set()).update(codes)
    variants: list[FeatureTransform] = []
    for place, lane in enumerate(lanes):
        if (known := parts.categories.get(place)) is not None:
            lane = lane.then(steps.encode(known, np.nan, by_text=True))
        if place in listed:
            variants += [lane.then(steps.whole_codes(listed[place], np.nextafter(-1, 0)))] * 4
        else:
            lane = lane.then(_FLUSH)
            variants += [lane.then(steps.replace(np.nan, 0.0)), lane.then(steps.replace(0.0, np.nan))]
            variants += [lane, lane]
    sums = []
    for group in range(parts.groups):
        trees = [_tree(each, factor) for each in parts.trees[group :: parts.groups]]
        sums.append(FeatureSum(0.0, trees, (), len(trees) if parts.averaged and trees else 1))
    return ParsedEstimator(variants, sums, ending, classes)


def _ending(parts: LightgbmParts, classifies: bool) -> tuple[OutputLink, float]:
    name, *settings = parts.objective
    slope = next((float(each[8:]) for each in settings if each.startswith("sigmoid:")), 1.0)
    if name in ("binary", "cross_entropy"):
        return parsed_estimator.LOGISTIC if classifies else parsed_estimator.SHARE, slope
    if name == "multiclass" and classifies:
        return parsed_estimator.SOFTMAX, 1.0
    if name == "multiclassova" and classifies:
        return OutputLink("score", "identity", expit), slope
    if not classifies and parts.groups == 1:
        if name in ("poisson", "gamma", "tweedie"):
            return parsed_estimator.EXPONENTIAL, 1.0
        if "sqrt" in settings:
            return OutputLink("score", "identity", lambda scores: scores * abs(scores)), 1.0
        if name in (*_PLAIN, "custom"):
            return parsed_estimator.VALUE, 1.0
    raise Untranslatable(f"tndpq cannot read LightGBM's objective `{name}` in this kind of model")


def _tree(tree: LightgbmTree, factor: float) -> FeatureTree:
    """The leaves follow the splits. A missing category always goes right."""
    splits, leaves = len(tree.left), len(tree.values)
    listed = (tree.decision & 1).astype(bool)
    left, right = (np.where(each < 0, splits + ~each, each).tolist() for each in (tree.left, tree.right))
    return FeatureTree(
        left + [-1] * leaves,
        right,
        (4 * tree.feature + np.where(listed, _CATEGORY, tree.decision >> 2 & 3)).tolist(),
        tree.threshold.tolist(),
        ((tree.decision & 2).astype(bool) & ~listed).tolist(),
        [0.0] * splits + (tree.values * factor).tolist(),
        tree.sets,
    )
