"""LightGBM's trees, read from its text and written back."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tndpq.models.loading import lightgbm as loading
from tndpq.models.loading.boosters import BoosterPipeline
from tndpq.models.loading.structure import native_booster, stages
from tndpq.models.loading.trees import Tree
from tndpq.repairs.editing.editable import Extensible, dense, not_editable
from tndpq.repairs.editing.trees import Node, Split, bitset, laid_out, linked

_CATEGORY, _MISSING_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8
"""The bits of a split's `decision_type`."""
_ZERO = (-1.0000000180025095e-35, 1.0000000180025095e-35)
_END = "\nend of trees\n"


@dataclass(frozen=True, kw_only=True)
class EditableLightgbm(Extensible):
    """`head` and `tail` are the text before and after the trees. `sigmoid` turns a leaf into log-odds."""

    original: Any
    pipeline: BoosterPipeline
    head: str
    tail: str
    sigmoid: float

    @classmethod
    def of(cls, original: Any) -> Self:
        last = stages(original)[1]
        parsed = loading.parsed(last)
        if parsed.objective != "binary" or parsed.averaged or parsed.unreadable:
            raise not_editable(
                "a LightGBM model that is no boosted classifier of two classes with plain leaves"
            )
        body, _, tail = native_booster(last).model_to_string().partition(_END)
        head, scaled = body.partition("\nTree=")[0], (tree.scaled(parsed.sigmoid) for tree in parsed.trees)
        return cls(
            trees=[*map(_read, scaled, parsed.blocks)],
            constrained=bool(re.search(r"(?m)^monotone_constraints=.*1", head)),
            original=original,
            pipeline=BoosterPipeline(original),
            head=re.sub(r"(?m)^tree_sizes=.*\n", "", head),
            tail=re.sub(r"(?s)feature_importances:\n.*?\n(?=\n|parameters:)", "", tail, count=1),
            sigmoid=parsed.sigmoid,
        )

    def features(self, frame: Any) -> Any:
        return dense(self.pipeline.prepared(frame))

    def is_category(self, column: int) -> bool:
        return self._field("feature_infos").split(" ")[column][0] not in "[n"

    def _field(self, key: str) -> str:
        return self.head.partition(f"\n{key}=")[2].partition("\n")[0]

    def with_input(self, name: str, categories: Sequence[str] | None) -> Self:
        place = int(self._field("max_feature_idx")) + 1
        seen = "[0:1]" if categories is None else ":".join(map(str, range(-1, len(categories))))
        head = self.head.replace(f"\nmax_feature_idx={place - 1}\n", f"\nmax_feature_idx={place}\n")
        more = {"feature_names": name.replace(" ", "_"), "feature_infos": seen, "monotone_constraints": "0"}
        for key, word in more.items():
            head = head.replace(f"\n{key}={self._field(key)}\n", f"\n{key}={self._field(key)} {word}\n")
        if categories is None:
            return replace(self, head=head)
        tail, _, stored = self.tail.partition("\npandas_categorical:")
        lists = [*(json.loads(stored or "null") or []), list(categories)]
        declared = re.compile(r"(?m)^\[categorical_feature: ([0-9,]*)\]$")
        tail = declared.sub(lambda old: f"[categorical_feature: {old[1]}{',' * bool(old[1])}{place}]", tail)
        return replace(self, head=head, tail=f"{tail}\npandas_categorical:{json.dumps(lists)}\n")

    def estimator(self) -> Any:
        import lightgbm

        blocks = (f"Tree={place}\n{_written(tree, self.sigmoid)}\n" for place, tree in enumerate(self.trees))
        booster = lightgbm.Booster(model_str="\n".join([self.head, *blocks]) + _END + self.tail)
        if self.pipeline.bare and not self.pipeline.transformers:
            return booster
        last = stages(whole := deepcopy(self.original))[1]
        last._Booster, last._best_iteration = booster, 0
        last._n_features = last._n_features_in = booster.num_feature()
        return whole


def _read(tree: Tree, block: Mapping[str, str]) -> Node:
    gains = [*map(float, block.get("split_gain", "").split())]
    counts, weights = (  # The leaves follow the splits.
        [0.0] * len(tree.splits) + [*map(float, block.get(key, "").split() or ["1"])]
        for key in ("leaf_count", "leaf_weight")
    )
    return linked(tree, counts, weights, gains, _on_column)


def _on_column(split: Split) -> Split:
    """Return a split on one of a column's `VARIANTS` as one on the column itself."""
    column, variant = divmod(split.column, loading.VARIANTS)
    # Where nothing is taken as missing, NaN is read as 0.
    missing_left = split.missing_left if variant else split.threshold >= 0
    return replace(
        split, column=column, missing_left=missing_left, as_missing=_ZERO if variant == 1 else None
    )


def _written(tree: Node, sigmoid: float) -> str:
    layout = laid_out(tree)
    splits = {place: node for place, node in enumerate(layout.nodes) if isinstance(node, Split)}
    ends = [place for place in range(len(layout.nodes)) if place not in splits]
    numbers = {place: own for own, place in enumerate(splits)} | {
        place: ~own for own, place in enumerate(ends)
    }
    sets = {place: bitset(split.listed) for place, split in splits.items() if split.listed is not None}
    set_numbers = {place: own for own, place in enumerate(sets)}
    fields: dict[str, Iterable[float]] = {
        "num_leaves": [len(ends)],
        "num_cat": [len(sets)],
        "split_feature": (split.column for split in splits.values()),
        "split_gain": (split.gain for split in splits.values()),
        "threshold": (set_numbers.get(place, split.threshold) for place, split in splits.items()),
        "decision_type": map(_decision_type, splits.values()),
        "left_child": (numbers[layout.left[place]] for place in splits),
        "right_child": (numbers[layout.right[place]] for place in splits),
    }
    for kind, places in (("leaf", ends), ("internal", list(splits))):
        totals = [layout.totals[place] for place in places]
        fields[f"{kind}_value"] = [total.value / sigmoid for total in totals]
        fields[f"{kind}_weight"] = [total.weight for total in totals]
        fields[f"{kind}_count"] = [round(total.count) for total in totals]
    if sets:
        fields["cat_boundaries"] = np.cumsum([0, *map(len, sets.values())]).tolist()
        fields["cat_threshold"] = (word for words in sets.values() for word in words)
    fields |= {"is_linear": [0], "shrinkage": [1]}
    return "".join(f"{key}={' '.join(map(repr, values))}\n" for key, values in fields.items())


def _decision_type(split: Split) -> int:
    if split.listed is not None:
        return _CATEGORY | _NAN_IS_MISSING
    return (_ZERO_IS_MISSING if split.as_missing else _NAN_IS_MISSING) | _MISSING_LEFT * split.missing_left
