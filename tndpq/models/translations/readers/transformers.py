"""scikit-learn's transformers, as steps on features."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse, special

from tndpq.models.translations import transforms as steps
from tndpq.models.translations.readers.classes import class_of, unknown
from tndpq.models.translations.readers.optbinning import binned_features
from tndpq.models.translations.transforms import Feature, Step, Untranslatable


@dataclass(frozen=True)
class Block:
    """The columns between two steps. It matters whether they are `sparse`: XGBoost then misses zeros.

    `dropped` features came this far and no further. They still say what their inputs must hold.
    """

    features: Sequence[Feature]
    sparse: bool = False
    dropped: Sequence[Feature] = ()


def transformed(transformer: Any, block: Block) -> Block:
    """Return the columns that a transformer makes of these."""
    if transformer is None or transformer == "passthrough":
        return block
    after = _through(transformer, Block(block.features, block.sparse))
    kept = {feature.source for feature in after.features}
    dropped = [feature for feature in block.features if feature.steps and feature.source not in kept]
    return Block(after.features, after.sparse, [*block.dropped, *after.dropped, *dropped])


def _through(transformer: Any, block: Block) -> Block:
    name = class_of(transformer)
    if name in _SCALERS:
        scaling = (_SCALERS[name](transformer, place, block.sparse) for place in range(len(block.features)))
        return Block(
            [feature.then(*own) for feature, own in zip(block.features, scaling, strict=True)], block.sparse
        )
    if name == "BinningProcess":
        return Block(binned_features(transformer, block.features))
    if name not in _READERS:
        raise unknown(transformer)
    return _READERS[name](transformer, block)


def _pipeline(pipeline: Any, block: Block) -> Block:
    for _, step in pipeline.steps:
        block = transformed(step, block)
    return block


def _stacked(union: Any, blocks: Mapping[str, Block], is_sparse: bool) -> Block:
    features = []
    for name, block in blocks.items():
        weight = (union.transformer_weights or {}).get(name)
        last = [] if weight is None else [steps.times(float(weight))]
        last += [steps.STORED] if is_sparse and not block.sparse else []
        features += [feature.then(*last) for feature in block.features]
    return Block(features, is_sparse, [feature for block in blocks.values() for feature in block.dropped])


def _columns(union: Any, block: Block) -> Block:
    blocks = {}
    for name, step, _ in union.transformers_:
        taken = [block.features[place] for place in union._transformer_to_input_indices[name]]
        if step != "drop" and taken:
            blocks[name] = transformed(step, Block(taken, block.sparse))
    return _stacked(union, blocks, bool(union.sparse_output_))


def _union(union: Any, block: Block) -> Block:
    blocks = {name: transformed(step, block) for name, step in union.transformer_list if step != "drop"}
    return _stacked(union, blocks, any(part.sparse for part in blocks.values()))


def _function(transformer: Any, block: Block) -> Block:
    from sklearn.utils import check_array

    function = transformer.func
    if isinstance(function, np.ufunc) and function in _CURVES and not transformer.kw_args:
        step = steps.curve(function, _CURVES[function])
        return Block([feature.then(step) for feature in block.features], block.sparse)
    checks = type(function) is partial and function.func is check_array  # As inside the histogram booster.
    if function is not None and not (checks and function.keywords.get("dtype") == [np.float64]):
        called = getattr(function, "__name__", type(function).__name__)
        raise Untranslatable("a `FunctionTransformer` in it calls `{f}`, which tndpq cannot read", f=called)
    return block


def _selector(selector: Any, block: Block) -> Block:
    return Block([block.features[place] for place in selector.get_support(indices=True)], block.sparse)


def _standard(scaler: Any, place: int, is_sparse: bool) -> Iterator[Step]:
    if scaler.with_mean:
        yield steps.plus(-float(scaler.mean_[place]))
    if scaler.with_std:
        yield _divided(scaler.scale_[place], is_sparse)


def _robust(scaler: Any, place: int, is_sparse: bool) -> Iterator[Step]:
    if scaler.with_centering and not is_sparse:
        yield steps.plus(-float(scaler.center_[place]))
    if scaler.with_scaling:
        yield _divided(scaler.scale_[place], is_sparse)


def _max_abs(scaler: Any, place: int, is_sparse: bool) -> Iterator[Step]:
    yield _divided(scaler.scale_[place], is_sparse)
    if getattr(scaler, "clip", False):
        yield steps.clip(-1.0, 1.0)


def _min_max(scaler: Any, place: int, is_sparse: bool) -> Iterator[Step]:
    yield steps.times(float(scaler.scale_[place]))
    yield steps.plus(float(scaler.min_[place]))
    if scaler.clip:
        yield steps.clip(*scaler.feature_range)


def _binarizer(binarizer: Any, place: int, is_sparse: bool) -> Iterator[Step]:
    yield steps.bins(np.array([binarizer.threshold], float), np.arange(2.0), "left")


def _quantiles(scaler: Any, place: int, is_sparse: bool) -> Iterator[Step]:
    if is_sparse:
        raise Untranslatable("it takes the quantiles of a sparse matrix, which keeps its zeros")
    yield steps.curve(lambda cells: scaler._transform_col(cells.copy(), scaler.quantiles_[:, place], False))


def _power(scaler: Any, place: int, is_sparse: bool) -> Iterator[Step]:
    from scipy.stats import yeojohnson

    power = scaler.lambdas_[place]
    if scaler.method == "box-cox":
        yield steps.curve(lambda cells: special.boxcox(np.where(cells > 0, cells, np.nan), power), 0.0)
    else:
        yield steps.curve(lambda cells: yeojohnson(cells, power))
    if scaler.standardize:
        yield from _standard(scaler._scaler, place, is_sparse)


def _divided(scale: Any, is_sparse: bool) -> Step:
    """Return the step that divides. A sparse matrix is multiplied by the inverse, which rounds otherwise."""
    return steps.times(float(1 / scale)) if is_sparse else steps.over(float(scale))


def _imputer(imputer: Any, block: Block) -> Block:
    features = []
    kind = getattr(imputer, "_fill_dtype", imputer.statistics_.dtype)
    for place, feature in enumerate(block.features):
        fill = imputer.statistics_[place : place + 1]
        if imputer.keep_empty_features or not steps.is_nan(fill[0]):  # An empty column is dropped.
            features.append(
                feature.then(steps.replace(imputer.missing_values, fill.astype(kind).tolist()[0]))
            )
    if imputer.add_indicator:
        features += transformed(imputer.indicator_, block).features
    return Block(features, block.sparse)


def _indicator(indicator: Any, block: Block) -> Block:
    flag = steps.flag(indicator.missing_values)
    is_sparse = block.sparse if indicator.sparse == "auto" else indicator.sparse
    return Block([block.features[place].then(flag) for place in indicator.features_], is_sparse)


def _encoded(encoder: Any) -> Any:
    """Return the encoder's output: a row for each place among the categories, then one for an unknown value.

    So what it drops, groups as infrequent or ignores is never worked out a second time.
    """
    longest = max(map(len, encoder.categories_))
    cells = np.empty((longest + 1, len(encoder.categories_)), object)
    for place, known in enumerate(encoder.categories_):
        cells[:, place] = known[0]
        cells[: len(known), place] = known
        if encoder.handle_unknown != "error":
            cells[len(known), place] = "?" * (1 + max(len(str(cell)) for cell in known))
    output = encoder.transform(cells)
    return output if sparse.issparse(output) else np.asarray(output)


def _looked_up(encoder: Any, block: Block) -> Iterator[tuple[Feature, int]]:
    for feature, known in zip(block.features, encoder.categories_, strict=True):
        yield feature.then(steps.encode(known.tolist(), len(known))), len(known) + 1


def _ordinal(encoder: Any, block: Block) -> Block:
    columns = zip(_looked_up(encoder, block), _encoded(encoder).astype(float).T, strict=True)
    return Block([feature.then(steps.pick(column[:size])) for (feature, size), column in columns])


def _one_hot(encoder: Any, block: Block) -> Block:
    output, features = sparse.csc_array(_encoded(encoder).astype(float)), list[Feature]()
    dropped = []
    for (feature, size), width in zip(_looked_up(encoder, block), encoder._n_features_outs, strict=True):
        dropped += [] if width else [feature]
        for column in range(len(features), len(features) + width):
            hot = output.indices[output.indptr[column] : output.indptr[column + 1]]
            features.append(feature.then(steps.among(hot[hot < size])))
    return Block(features, encoder.sparse_output, dropped)


def _target(encoder: Any, block: Block) -> Block:
    """With several classes, each column has an encoding for every class."""
    means = np.atleast_1d(encoder.target_mean_).tolist()
    columns = [(feature, mean) for feature, _ in _looked_up(encoder, block) for mean in means]
    pairs = zip(columns, encoder.encodings_, strict=True)
    return Block([feature.then(steps.pick(np.append(known, mean))) for (feature, mean), known in pairs])


def _discretiser(binner: Any, block: Block) -> Block:
    features = list[Feature]()
    for feature, edges in zip(block.features, binner.bin_edges_, strict=True):
        feature = feature.then(steps.SINGLE) if binner.dtype == np.float32 else feature
        count = len(edges) - 1
        columns = [np.arange(float(count))] if binner.encode == "ordinal" else np.eye(count)
        features += [feature.then(steps.bins(edges[1:-1].astype(float), column)) for column in columns]
    return Block(features, binner.encode == "onehot")


_CURVES: dict[Any, float | None] = {
    **dict.fromkeys((np.log, np.log2, np.log10, np.sqrt), 0.0),
    np.log1p: -1.0,
    **dict.fromkeys((np.cbrt, np.arcsinh, np.arctan, np.tanh, special.expit)),
}
"""The functions that never fall, each with the number below which it is not defined."""
_SCALERS: dict[str, Callable[[Any, int, bool], Iterator[Step]]] = {
    "StandardScaler": _standard,
    "RobustScaler": _robust,
    "MaxAbsScaler": _max_abs,
    "MinMaxScaler": _min_max,
    "Binarizer": _binarizer,
    "QuantileTransformer": _quantiles,
    "PowerTransformer": _power,
}
_SELECTORS = ("VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFromModel", "RFE", "RFECV")
_READERS: dict[str, Callable[[Any, Block], Block]] = {
    "Pipeline": _pipeline,
    "ColumnTransformer": _columns,
    "FeatureUnion": _union,
    "FunctionTransformer": _function,
    "SimpleImputer": _imputer,
    "MissingIndicator": _indicator,
    "OrdinalEncoder": _ordinal,
    "OneHotEncoder": _one_hot,
    "TargetEncoder": _target,
    "KBinsDiscretizer": _discretiser,
    "FrozenEstimator": lambda frozen, block: transformed(frozen.estimator, block),
    **dict.fromkeys(_SELECTORS, _selector),
}
