"""statsmodels's linear and generalised linear models, fitted on columns or by a formula."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas

from tndpq.models.loading.statsmodels import (
    Factor,
    classes_of,
    constant_place,
    formula_terms,
    own_functions,
    wrapped_column,
)
from tndpq.models.translations import parsed_estimator as links
from tndpq.models.translations import transforms as steps
from tndpq.models.translations.parsed_estimator import Link, ParsedEstimator, Score
from tndpq.models.translations.readers.classes import class_of, unknown
from tndpq.models.translations.readers.transformers import Block
from tndpq.models.translations.transforms import Feature, Untranslatable

_LINEAR = ("OLS", "WLS", "GLS", "RLM", "QuantReg")
_LOGARITHMIC = ("Poisson", "NegativeBinomial")
_LINES = ("center", "standardize", "scale")
"""A formula's functions that only shift and stretch a number."""


def read_statsmodels(results: Any, block: Block) -> ParsedEstimator:
    model, within = results.model, getattr(results, "_results", results)
    class_of(within)
    # statsmodels itself replaces other methods of an instance, which only serve to fit it.
    if any(
        {"predict", "cdf", "_transform_predict_exog"} & vars(part).keys() for part in (results, within, model)
    ):
        raise Untranslatable("it has had its `predict`, or a part of that, replaced")
    classes, first = classes_of(model)
    link = _link(model, bool(classes), first)
    terms, scores = formula_terms(model), list[Score]()
    if terms is not None and (own := own_functions(model) & {*_LINES, "C", "Q"}):
        template = "its formula's `{name}` is not the library's function of that name"
        raise Untranslatable(template, name=min(own))
    # A multinomial model has a column of weights for each class but the first, whose score is 0.
    columns = np.atleast_2d(np.asarray(results.params, float).T)
    columns = np.vstack([0 * columns[0], columns]) if link is links.SOFTMAX else columns
    for weights in columns.tolist():
        if terms is None:
            base = 0.0 if (place := constant_place(model)) is None else weights.pop(place)
            features, score = block.features, Score(base, (), weights[: len(block.features)])
        else:
            features, score = _formula(within, terms, weights, block.features)
        scores.append(score.scaled(-1.0) if first and link is links.LOGISTIC else score)
    return ParsedEstimator(features, scores, link, classes, refuses_nan=True)


def _link(model: Any, classifies: bool, first: bool) -> Link:
    kind = class_of(model)
    function = class_of(model.family.link) if kind in ("GLM", "GEE") else None
    if kind == "MNLogit" and model.J > 2:
        return links.SOFTMAX
    if kind == "Logit" or function in ("Logit", "logit"):
        return links.LOGISTIC if classifies else links.SHARE
    if not classifies and (kind in _LINEAR or function in ("Identity", "identity")):
        return links.VALUE
    if kind in _LOGARITHMIC:
        return links.EXPONENTIAL
    if not function and kind != "Probit":
        raise unknown(model)
    inverse: Callable[[Any], Any] = model.family.link.inverse if function else model.cdf
    if not classifies:
        return Link("score", "identity", inverse)
    return Link(
        "score", "identity", lambda scores: links.both_classes(inverse(scores))[:, :: -1 if first else 1]
    )


def _formula(
    results: Any, terms: Sequence[tuple[list[Factor], slice]], weights: list[float], inputs: Sequence[Feature]
) -> tuple[list[Feature], Score]:
    """Return a feature for each number and level, and their score, by the formula's own design matrix."""
    factors = [_only_factor(own) for own, _ in terms if own]
    usual: dict[str, Any] = {factor.columns[0]: 0.0 for factor in factors}
    usual |= {factor.columns[0]: factor.levels[0] for factor in factors if factor.levels}
    raw = dict(zip(usual, inputs, strict=True))

    def added(place: slice, name: str, cells: Sequence[Any]) -> Any:
        design, _ = results._transform_predict_exog(pandas.DataFrame(usual | {name: cells}))
        return np.asarray(design, float)[:, place] @ weights[place]

    base, features, slopes = 0.0, [], []
    for own, place in terms:
        if not own:
            base += sum(weights[place])
            continue
        (name,), levels = own[0].columns, own[0].levels
        if levels is None:
            at_zero, at_far = added(place, name, [0.0, 2.0**20]).tolist()
            base += at_zero
            features.append(raw[name])
            slopes.append((at_far - at_zero) / 2**20)
        else:
            # An unknown value sets no column.
            coded = raw[name].then(steps.encode(levels, len(levels)))
            features += [coded.then(steps.among([at])) for at in range(len(levels))]
            slopes += added(place, name, list(levels)).tolist()
    return features, Score(base, (), slopes)


def _only_factor(factors: Sequence[Factor]) -> Factor:
    term = ":".join(factor.code for factor in factors)
    if len(factors) > 1:
        raise Untranslatable("its formula has the interaction `{term}`", term=term)
    if not wrapped_column(factors[0], *(_LINES if factors[0].levels is None else ["C"])):
        raise Untranslatable("its formula's term `{term}` is not simply a column", term=term)
    return factors[0]
