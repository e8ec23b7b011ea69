"""XGBoost's and LightGBM's models: the features that their trees read, and their links."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np

from tndpq.models.loading import lightgbm, xgboost
from tndpq.models.loading.parsed_booster import ParsedBooster
from tndpq.models.loading.structure import native_booster
from tndpq.models.loading.trees import codes_in_splits
from tndpq.models.translations import parsed_estimator as links
from tndpq.models.translations import transforms as steps
from tndpq.models.translations.parsed_estimator import Link, ParsedEstimator, Score
from tndpq.models.translations.readers.classes import class_of
from tndpq.models.translations.readers.transformers import Block
from tndpq.models.translations.transforms import SINGLE, Feature, Step, Untranslatable

_XGBOOST_LOGARITHMIC = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft")
_XGBOOST_IDENTITY = (
    *("reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror", "reg:absoluteerror"),
    *("reg:quantileerror", "binary:logitraw", "rank:pairwise", "rank:ndcg", "rank:map"),
)
_LIGHTGBM_IDENTITY = (
    *("regression", "regression_l1", "huber", "fair", "quantile", "mape"),
    *("lambdarank", "rank_xendcg", "custom"),
)
_OBJECTIVE = "tndpq cannot read {library}'s objective `{name}` in this kind of model"
_TINY = float(np.float32(1e-35))
_FLUSH = Step("compute", lambda cells: np.where(abs(cells) <= _TINY, 0.0, cells))


def _classes(estimator: Any, parsed: ParsedBooster) -> list[Any]:
    """Return its classes, or raise `Untranslatable` if its trees cannot be read."""
    if why := parsed.unreadable or parsed.lost:
        raise Untranslatable("{why}", why=why)
    bare = class_of(estimator) == "Booster"
    return list(parsed.classes if bare else np.asarray(getattr(estimator, "classes_", [])).tolist())


def read_xgboost(estimator: Any, block: Block) -> ParsedEstimator:
    wrapped = class_of(estimator) != class_of(native_booster(estimator))
    parsed = xgboost.parsed(estimator)
    classes = _classes(estimator, parsed)
    link, bases = _xgboost_link(parsed, bool(classes))
    trees = list(zip(parsed.trees, parsed.group_of_tree, strict=True))
    if wrapped and parsed.best_iteration is not None and trees:  # A bare Booster predicts with every tree.
        trees = trees[: parsed.iterations[parsed.best_iteration + 1]]
    scores = []
    for group, base in enumerate(bases):
        *weights, bias = parsed.weights[group :: len(bases)] or [0.0]
        scores.append(Score(base + bias, [tree for tree, own in trees if own == group], weights))
    features = list(_xgboost_features(parsed, block, parsed.missing_marker(estimator)))
    return ParsedEstimator(features, scores, link, classes, single=True)


def _xgboost_link(parsed: xgboost.ParsedXgboost, classifies: bool) -> tuple[Link, list[float]]:
    """Return the link, and each score's base, which is stored as an answer and added before the link."""
    bases = np.broadcast_to(parsed.base, parsed.groups).tolist()
    if parsed.objective in ("binary:logistic", "reg:logistic"):
        return links.LOGISTIC if classifies else links.SHARE, [_log(base / (1 - base)) for base in bases]
    if parsed.objective.startswith("multi:") and classifies:
        return links.SOFTMAX, bases
    if parsed.objective in _XGBOOST_LOGARITHMIC and not classifies:
        return links.EXPONENTIAL, list(map(_log, bases))
    if parsed.objective in _XGBOOST_IDENTITY and not classifies:
        return links.VALUE, bases
    raise Untranslatable(_OBJECTIVE, library="XGBoost", name=parsed.objective)


def _log(number: float) -> float:
    """Return a logarithm that is the same on every machine, as the C library's need not be."""
    return float(Decimal(number).ln())


def _xgboost_features(parsed: xgboost.ParsedXgboost, block: Block, marker: float) -> Iterator[Feature]:
    codes = codes_in_splits(parsed.trees)
    missed = [] if steps.is_nan(marker) else [steps.replace(float(np.float32(marker)), np.nan)]
    for place, feature in enumerate(block.features):
        feature = _without_zeros(feature) if block.sparse else feature
        if known := parsed.categories.get(place):
            feature = feature.then(steps.encode(known, np.nan, by_text=True))
        if place in codes:
            yield feature.then(*missed, steps.whole_codes(codes[place], 0.0, partial=True))
        else:  # A linear booster adds nothing for a missing value.
            yield feature.then(SINGLE, *missed, *([steps.replace(np.nan, 0.0)] if parsed.weights else []))


def _without_zeros(feature: Feature) -> Feature:
    """Return it with a sparse matrix's zeros missing. One that underflows to 0 once stored is still there."""
    own, at = feature.steps, len(feature.steps)
    while at and own[at - 1].role == "compute" and own[at - 1] is not steps.STORED:
        at -= 1
    if not at or own[at - 1] is not steps.STORED:
        at = len(own)
    return Feature(feature.source, (*own[:at], steps.replace(0.0, np.nan), *own[at:]))


def read_lightgbm(estimator: Any, block: Block) -> ParsedEstimator:
    wrapped = class_of(estimator) != class_of(native_booster(estimator))
    if wrapped and estimator.get_params().get("pred_early_stop"):
        raise Untranslatable("with `pred_early_stop` it leaves out trees for some rows")
    parsed = lightgbm.parsed(estimator)
    classes = _classes(estimator, parsed)
    link, factor = _lightgbm_link(parsed, bool(classes))
    scores = []
    for group in range(parsed.groups):
        trees = [tree.scaled(factor) for tree in parsed.trees[group :: parsed.groups]]
        scores.append(Score(0.0, trees, (), len(trees) if parsed.averaged and trees else 1))
    features, margin = list(_lightgbm_features(parsed, block)), scores[0].divisor / factor
    return ParsedEstimator(features, scores, link, classes, unchecked_margin=margin)


def _lightgbm_link(parsed: lightgbm.ParsedLightgbm, classifies: bool) -> tuple[Link, float]:
    """Return the link, and the factor on the scores before it."""
    name = parsed.objective
    if name in ("binary", "cross_entropy"):
        return links.LOGISTIC if classifies else links.SHARE, parsed.sigmoid
    if name == "multiclass" and classifies:
        return links.SOFTMAX, 1.0
    if name == "multiclassova" and classifies:
        return links.ONE_VS_REST, parsed.sigmoid
    if not classifies and parsed.groups == 1:
        if name in ("poisson", "gamma", "tweedie"):
            return links.EXPONENTIAL, 1.0
        if "sqrt" in parsed.settings:
            return Link("score", "identity", lambda scores: scores * abs(scores)), 1.0
        if name in _LIGHTGBM_IDENTITY:
            return links.VALUE, 1.0
    raise Untranslatable(_OBJECTIVE, library="LightGBM", name=name)


def _lightgbm_features(parsed: lightgbm.ParsedLightgbm, block: Block) -> Iterator[Feature]:
    """Yield each column once for each of `lightgbm.VARIANTS`."""
    in_splits = codes_in_splits(parsed.trees)
    for place, feature in enumerate(block.features):
        if (known := parsed.categories.get(place)) is not None:
            feature = feature.then(steps.encode(known, np.nan, by_text=True))
        split = lightgbm.VARIANTS * place + lightgbm.CATEGORY
        if place in parsed.codes or split in in_splits:
            codes = {*parsed.codes.get(place, ()), *in_splits.get(split, ())}
            yield from [feature.then(steps.whole_codes(codes, np.nextafter(-1, 0)))] * lightgbm.VARIANTS
        else:
            feature = feature.then(_FLUSH)
            yield feature.then(steps.replace(np.nan, 0.0))
            yield feature.then(steps.replace(0.0, np.nan))
            yield from (feature, feature)
