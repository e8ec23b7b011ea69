"""statsmodels: the results of a fit as a `Model`, with the columns that its formula reads."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas

from tndpq.errors import TndpqError
from tndpq.models.loading.model import Model, Reply, not_fitted
from tndpq.models.loading.structure import is_a

_LEVEL = re.compile(r".+?\[(.*)\]")


@dataclass(frozen=True)
class Factor:
    """One expression of a formula, with the columns that it reads, and its levels if it is a category."""

    code: str
    columns: tuple[str, ...]
    levels: tuple[Any, ...] | None


def formula_terms(model: Any) -> list[tuple[list[Factor], slice]] | None:
    """Return each term's factors and its columns of the design matrix, or None if there is no formula."""
    spec = getattr(model.data, "model_spec", getattr(model.data, "design_info", None))
    if spec is None or not hasattr(model, "formula"):
        return None
    known = set(map(str, model.data.frame))

    def factors(term: Any) -> Iterator[Factor]:
        for factor in term.factors:
            if hasattr(spec, "factor_infos"):  # Patsy's, and else formulaic's.
                code, levels = factor.name(), spec.factor_infos[factor].categories
            elif factor.eval_method.value != "literal":
                code, levels = factor.expr, spec.encoder_state[factor.expr][1].get("categories")
            else:
                continue
            yield Factor(code, _columns(code, known), None if levels is None else tuple(levels))

    return [(list(factors(term)), place) for term, place in spec.term_slices.items()]


def own_functions(model: Any) -> set[str]:
    """Return the names that the formula calls, but for which its author's code supplied the function."""
    spec = getattr(model.data, "model_spec", getattr(model.data, "design_info", None))
    assert spec is not None
    if not hasattr(spec, "factor_infos"):
        return set(map(str, spec.variables_by_source.get("context", ())))
    from patsy import builtins

    return {
        node.func.id
        for factor, info in spec.factor_infos.items()
        for node in ast.walk(parsed_factor(factor.name()))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        if info.state["eval_env"].namespace.get(node.func.id) is not getattr(builtins, node.func.id, None)
    }


def _columns(code: str, known: set[str]) -> tuple[str, ...]:
    """Return the columns that an expression names, bare, in backquotes, or as in `Q("a b")`."""
    if code in known:
        return (code,)
    nodes = list(ast.walk(parsed_factor(code)))
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    names = (None if id(node) in called else column_name(node) for node in nodes)
    return tuple(dict.fromkeys(name for name in names if name in known))


def parsed_factor(code: str) -> ast.expr:
    return ast.parse(re.sub("`([^`]*)`", lambda name: f"Q({name[1]!r})", code.strip()), mode="eval").body


def column_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
            return name
    return None


def constant_place(model: Any) -> int | None:
    """Return the place of the column of ones that `add_constant` made, which no table has."""
    place = model.data.const_idx
    named = place is not None and model.exog_names[place].casefold() in ("const", "intercept")
    return int(place) if named else None


def classes_of(model: Any) -> tuple[list[Any], bool]:
    """Return the classes, or none for a regression, and whether `predict` is the first one's probability."""
    if not is_a(model, "BinaryModel") and not is_a(getattr(model, "family", None), "Binomial"):
        return [], False
    if is_a(model, "MultinomialModel"):
        return list(model._ynames_map.values()), False
    names = model.endog_names
    # A formula makes two columns of a target of text, and the model then predicts the first.
    levels = [_LEVEL.fullmatch(name) for name in names] if isinstance(names, list) else []
    if len(levels) == 2 and all(levels):
        texts = [level[1] for level in levels if level]
        return [False, True] if texts == ["False", "True"] else texts, True
    return [0, 1], False


def statsmodels_model(results: Any) -> Model:
    if not hasattr(results, "params"):
        raise not_fitted("give the results that its `fit` returns")
    model = results.model
    if any(np.any(getattr(model, name, None)) for name in ("offset", "exposure")):
        message = "the model was fitted with an offset or an exposure, which `predict` would leave out"
        raise TndpqError("model", message, "pass as `model` a function of a frame that hands it those too")
    if getattr(model, "exog_names", None) is None:
        raise TndpqError("model", "the model has no inputs", "give one that was fitted on a table's columns")
    terms, constant, (classes, first) = formula_terms(model), constant_place(model), classes_of(model)
    factors = [factor for own, _ in terms or () for factor in own]
    names = tuple(dict.fromkeys(column for factor in factors for column in factor.columns))
    if terms is None:
        headings = model.exog_names[: len(model.data.xnames)]
        names = tuple(str(name) for place, name in enumerate(headings) if place != constant)

    def predict(frame: Any, _: bool) -> Reply:
        if terms is None:
            rows = frame.to_numpy(float, na_value=np.nan)
            output = results.predict(rows if constant is None else np.insert(rows, constant, 1.0, axis=1))
        else:
            output = results.predict(frame.set_axis(names, axis=1).reset_index(drop=True))
        output = np.asarray(output, float)
        if not classes:
            return Reply(output, numbers=output.ndim == 1)
        if output.ndim == 1:
            output = np.column_stack([output, 1 - output] if first else [1 - output, output])
        return Reply(output, None, classes)

    name = type(model).__name__
    if terms is None and not isinstance(model.data.orig_exog, pandas.DataFrame | pandas.Series):
        return Model(name, "estimator", predict, width=len(names), fitted=results)
    bare = (factor for factor in factors if factor.levels is not None and wrapped_column(factor, "C"))
    listed = {factor.columns[0]: factor.levels or () for factor in bare}
    return Model(name, "estimator", predict, names, fitted=results).with_categories(listed)


def wrapped_column(factor: Factor, *functions: str) -> bool:
    """Return whether the factor is one column, bare or as the first argument of one of these functions."""
    if len(factor.columns) != 1:
        return False
    if factor.code == factor.columns[0]:
        return True
    match node := parsed_factor(factor.code):
        case ast.Call(ast.Name(name), [argument, *_]) if name in functions:
            return column_name(argument) == factor.columns[0]
    return column_name(node) == factor.columns[0]
