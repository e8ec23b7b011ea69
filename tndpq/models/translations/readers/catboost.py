"""CatBoost's trees, on numbers and on the categories that it splits one at a time."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from tndpq import limits
from tndpq.models.loading.catboost import described, loss_of, splits_of
from tndpq.models.loading.trees import Tree
from tndpq.models.translations import parsed_estimator as links
from tndpq.models.translations import transforms as steps
from tndpq.models.translations.folding import too_large
from tndpq.models.translations.parsed_estimator import Link, ParsedEstimator, Score
from tndpq.models.translations.readers.classes import class_of
from tndpq.models.translations.readers.scikit import SEVERAL_TARGETS
from tndpq.models.translations.readers.transformers import Block
from tndpq.models.translations.transforms import SINGLE, Untranslatable

_STATISTICS = (
    "CatBoost reads {names} through statistics that it keeps only by hashes of the categories; "
    "fitted with a `one_hot_max_size` of at least their number, it would be readable"
)
_LOST = "CatBoost keeps only hashes of `{name}`'s categories, and one fits no value that the audit has met"
_SMALL_CODES = tuple(map(str, range(-1, 256)))


def read_catboost(estimator: Any, block: Block, texts: Collection[str]) -> ParsedEstimator:
    """`texts` may be among its categories. It is read only if they account for all that its splits name."""
    if estimator.get_text_feature_indices() or estimator.get_embedding_feature_indices():
        raise Untranslatable("it has text or embedding features")
    if estimator.get_tree_leaf_counts().sum() > limits.MODEL_NODES // 2:
        raise too_large()
    description = described(estimator, {*texts, *_SMALL_CODES})
    info = description["features_info"]
    categories, numbers = info.get("categorical_features", []), info.get("float_features", [])
    if any(split["split_type"] == "OnlineCtr" for split in splits_of(description)):
        used = {part.get("cat_feature_index") for ctr in info["ctrs"] for part in ctr["elements"]}
        names = (
            f"`{own.get('feature_id') or own['flat_feature_index']}`"
            for at, own in enumerate(categories)
            if at in used
        )
        raise Untranslatable(_STATISTICS, names=", ".join(names))
    hashes = {str(entry["value"]): entry["hash"] for entry in info.get("cat_features_hash", ())}
    features, codes = [feature.then(SINGLE) for feature in block.features], []
    for own in categories:
        place, wanted = own["flat_feature_index"], {value % 2**32 for value in own.get("values") or ()}
        levels = sorted(text for text, hashed in hashes.items() if hashed in wanted)
        if wanted - set(map(hashes.get, levels)):
            raise Untranslatable(_LOST, name=own.get("feature_id") or place)
        if block.features[place].has("compute"):
            raise Untranslatable("it takes for categories the numbers that an earlier step works out")
        features[place] = block.features[place].then(steps.encode(levels, -1, by_text=True, partial=True))
        codes.append([hashes[text] for text in levels])
    nested = [*map(_nested, description.get("oblivious_trees", ())), *description.get("trees", ())]
    scale, bases = description["scale_and_bias"]
    scores = [
        Score(base, [_tree(root, column, numbers, categories, codes).scaled(scale) for root in nested])
        for column, base in enumerate(bases)
    ]
    classes = np.asarray(estimator.classes_).tolist() if class_of(estimator) == "CatBoostClassifier" else []
    link = _link(estimator, loss_of(description), len(scores))
    cutoff = estimator.get_probability_threshold() if link is links.LOGISTIC else None
    return ParsedEstimator(
        features, scores, link, classes or [0, 1] * (link is links.LOGISTIC), cutoff=cutoff
    )


def _link(estimator: Any, loss: str, width: int) -> Link:
    kind = class_of(estimator)
    if kind == "CatBoostClassifier" and width == 1:
        return links.LOGISTIC
    if kind == "CatBoostClassifier" and loss in ("MultiClass", "MultiClassOneVsAll"):
        return links.SOFTMAX if loss == "MultiClass" else links.ONE_VS_REST
    if width > 1:
        raise Untranslatable(SEVERAL_TARGETS)
    return (
        links.EXPONENTIAL if kind == "CatBoostRegressor" and loss in ("Poisson", "Tweedie") else links.VALUE
    )


def _nested(tree: Mapping[str, Any]) -> dict[str, Any]:
    """Return a symmetric tree in the form of any other. Its first split gives a leaf's lowest bit."""
    splits = tree["splits"] or []
    nodes = [{"value": leaf} for leaf in np.reshape(tree["leaf_values"], (2 ** len(splits), -1)).tolist()]
    for split in splits:
        pairs = zip(nodes[::2], nodes[1::2], strict=True)
        nodes = [{"split": split, "left": left, "right": right} for left, right in pairs]
    return nodes[0]


def _tree(
    root: Mapping[str, Any],
    column: int,
    numbers: Sequence[Any],
    categories: Sequence[Any],
    codes: Sequence[Any],
) -> Tree:
    """CatBoost goes right if a number exceeds the border, or if a category's hash is the one named."""
    nodes, rows, sets = [root], list[Any](), {}
    for place, node in enumerate(nodes):
        if not (split := node.get("split")):
            value = node["value"]
            rows.append((-1, -1, 0, 0.0, False, value[column] if isinstance(value, list) else value))
            continue
        left, right = len(nodes), len(nodes) + 1
        nodes += node["left"], node["right"]
        if split["split_type"] == "FloatFeature":
            own = numbers[split["float_feature_index"]]
            missing_left = not (own["has_nans"] and own["nan_value_treatment"] == "AsTrue")
            rows.append((left, right, own["flat_feature_index"], split["border"], missing_left, 0.0))
        else:
            at, named = split["cat_feature_index"], split["value"] % 2**32
            sets[place] = frozenset(code for code, hashed in enumerate(codes[at]) if hashed == named)
            rows.append((right, left, categories[at]["flat_feature_index"], 0.0, False, 0.0))
    lefts, rights, features, thresholds, missing, values = zip(*rows, strict=True)
    return Tree(lefts, rights, features, thresholds, missing, values, sets)
