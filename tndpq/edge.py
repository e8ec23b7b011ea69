"""Typed results as JSON. Only `api/` and `cli/` call this."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from pathlib import PurePath
from typing import Any

HIDDEN = {"json": False}
"""`field(metadata=HIDDEN)` keeps a field out of the JSON."""

IF_SET = {"json": "if set"}
"""A field whose key is left out while it is `None`."""

INLINE = {"json": "inline"}
"""A field whose own keys stand among its owner's."""


def as_json(result: object) -> Any:
    """A dataclass's fields are its keys, in order, so renaming one breaks a promise."""
    if is_dataclass(result):
        keys: dict[str, Any] = {}
        for each in fields(result):
            way, value = each.metadata.get("json", True), getattr(result, each.name)
            if way == "inline":
                keys |= as_json(value) or {}
            elif way is True or (way and value is not None):
                keys[each.name] = as_json(value)
        return keys
    match result:
        case str() | PurePath():
            return str(result)
        case Fraction():
            return float(result)
        case Mapping():
            return {str(key): as_json(value) for key, value in result.items()}
        case list() | tuple():
            return [as_json(each) for each in result]
    return result
