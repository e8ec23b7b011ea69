"""XGBoost's trees, read from its JSON and written back."""

import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from math import log, nan
from typing import Any, Self

import numpy as np
import pandas

from tndpq.models.loading import xgboost as loading
from tndpq.models.loading.boosters import BoosterPipeline
from tndpq.models.loading.structure import native_booster, stages
from tndpq.repairs.editing.editable import Extensible, dense, not_editable
from tndpq.repairs.editing.trees import Node, Split, laid_out, linked

_NO_PARENT = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class EditableXgboost(Extensible):
    """`document` is the JSON without its trees. `missing` is the number that it takes as missing."""

    original: Any
    pipeline: BoosterPipeline
    document: Any
    missing: float
    categories: Sequence[Sequence[Any] | None]

    @classmethod
    def of(cls, original: Any) -> Self:
        last, pipeline = stages(original)[1], BoosterPipeline(original)
        parsed = loading.parsed(last)
        if parsed.objective != "binary:logistic" or parsed.unreadable or not parsed.trees:
            raise not_editable("an XGBoost model that is no classifier of two classes with trees")
        document = json.loads(native_booster(last).save_raw("json"))
        learner = document["learner"]
        booster = learner["gradient_booster"] = learner["gradient_booster"].get(
            "gbtree", learner["gradient_booster"]
        )
        stored, booster["model"]["trees"] = booster["model"]["trees"], []
        booster["model"].pop("weight_drop", None)  # The parsed leaves have those weights in them.
        if parsed.best_iteration is not None and not pipeline.bare:
            stored = stored[: parsed.iterations[parsed.best_iteration + 1]]
        for stale in ("best_iteration", "best_score"):
            learner["attributes"].pop(stale, None)
        if not pipeline.bare:
            learner["attributes"].setdefault("scikit_learn", '{"_estimator_type": "classifier"}')
        return cls(
            trees=[
                linked(tree, tree.cover, tree.cover, own["loss_changes"])
                for tree, own in zip(parsed.trees, stored, strict=False)
            ],
            base=log(parsed.base[0] / (1 - parsed.base[0])),
            constrained="1" in str(getattr(last, "monotone_constraints", None)),
            original=original,
            pipeline=pipeline,
            document=document,
            missing=parsed.missing_marker(last),
            categories=[parsed.categories.get(place) for place in range(parsed.width)],
        )

    def features(self, frame: Any) -> Any:
        features = dense(self.pipeline.prepared(frame), absent=nan).astype(np.float32)
        return np.where(features == np.float32(self.missing), nan, features.astype(float))

    def is_category(self, column: int) -> bool:
        return "c" in self.document["learner"]["feature_types"][column : column + 1]

    def with_input(self, name: str, categories: Sequence[str] | None) -> Self:
        import xgboost

        document, lists = deepcopy(self.document), [*self.categories, categories]
        learner = document["learner"]
        learner["feature_types"] = learner["feature_types"] or ["float"] * len(self.categories)
        learner["feature_types"].append("float" if categories is None else "c")
        learner["feature_names"].append(name)
        learner["learner_model_param"]["num_feature"] = str(len(lists))
        # XGBoost itself encodes the categories, as it fits one row.
        row = pandas.DataFrame(
            {
                str(place): pandas.Categorical(own[:1], own) if own else [0.0]
                for place, own in enumerate(lists)
            }
        )
        fitted = xgboost.train({}, xgboost.DMatrix(row, [0], enable_categorical=True), 1)
        if encoded := json.loads(fitted.save_raw("json"))["learner"]["gradient_booster"]["model"].get("cats"):
            learner["gradient_booster"]["model"]["cats"] = encoded
        return replace(self, document=document, categories=lists)

    def estimator(self) -> Any:
        import xgboost

        document, count = deepcopy(self.document), len(self.trees)
        document["learner"]["gradient_booster"]["model"] |= {
            "trees": [_written(tree, place, len(self.categories)) for place, tree in enumerate(self.trees)],
            "tree_info": [0] * count,
            "iteration_indptr": list(range(count + 1)),
            "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(count)},
        }
        booster = xgboost.Booster(model_file=bytearray(json.dumps(document).encode()))
        if self.pipeline.bare and not self.pipeline.transformers:
            return booster
        last = stages(whole := deepcopy(self.original))[1]
        last._Booster = booster
        last.enable_categorical = last.enable_categorical or any(self.categories)
        return whole


def _written(tree: Node, number: int, width: int) -> Any:
    """Return its JSON. XGBoost tests `<` in single precision, and sends a listed category right."""
    layout = laid_out(tree, swapped=lambda split: split.listed is not None)
    size, parents = len(layout.nodes), [_NO_PARENT]
    columns, conditions, default_left, gains = (
        [0] * size,
        [total.value for total in layout.totals],
        [0] * size,
        [0.0] * size,
    )
    sets: dict[int, list[int]] = {}
    for place, node in enumerate(layout.nodes):
        if isinstance(node, Split):
            parents += place, place
            columns[place], gains[place] = node.column, float(node.gain)
            default_left[place] = int(node.missing_left == (node.listed is None))
            if node.listed is None:
                conditions[place] = float(np.nextafter(np.float32(node.threshold), np.float32(np.inf)))
            else:
                conditions[place], sets[place] = 0.0, sorted(node.listed)
    return {
        "id": number,
        "tree_param": {
            "num_deleted": "0",
            "num_feature": str(width),
            "num_nodes": str(size),
            "size_leaf_vector": "1",
        },
        "left_children": layout.left,
        "right_children": layout.right,
        "parents": parents,
        "split_indices": columns,
        "split_conditions": list(map(float, conditions)),
        "split_type": [int(place in sets) for place in range(size)],
        "default_left": default_left,
        "loss_changes": gains,
        "base_weights": [float(total.value) for total in layout.totals],
        "sum_hessian": [float(total.weight) for total in layout.totals],
        "categories": [code for codes in sets.values() for code in codes],
        "categories_nodes": list(sets),
        "categories_segments": np.cumsum([0, *map(len, sets.values())])[:-1].tolist(),
        "categories_sizes": list(map(len, sets.values())),
    }
