"""The keywords that the audits share."""

import inspect
from collections.abc import Callable
from typing import Any, TypedDict, TypeVar

from tndpq.auditing.options import Quantity, TableOptions, Texts
from tndpq.errors import TndpqError

F = TypeVar("F", bound=Callable[..., Any])


class TableKeywords(TypedDict, total=False):
    """The fields of `TableOptions`, for a caller's type checker and editor."""

    let: Texts
    where: Texts
    weight: str | None
    probability: Texts
    missing: Texts
    distinct: Texts
    values: Texts
    exact: bool
    alpha: Quantity
    unit: str | None
    independent: bool
    looks: int | str | None
    format: str | None
    encoding: str | None
    separator: str | None
    decimal: str | None
    dates: str | None
    header: int | str | None
    sheet: int | str | None
    escape: str | None


def lists_table_options(function: F) -> F:
    """Spells out its `**table`, for `help` and for a notebook's completion."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    shared = inspect.signature(TableOptions).parameters.values()
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *shared])
    return function


def require_model_for(model: object, inputs: object, trust: object) -> None:
    if model is None and (inputs is not None or trust is not None):
        raise TndpqError("usage", "--inputs and --trust describe a model", "add --model, or leave them out")
