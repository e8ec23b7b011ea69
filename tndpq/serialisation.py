"""Typed results as JSON. Only `api/` and `cli/` call `as_json`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from fractions import Fraction
from functools import cached_property
from operator import attrgetter
from pathlib import PurePath
from typing import Any, TypeVar

T = TypeVar("T")


class LazyList(Sequence[T]):
    """A list that is worked out when it is first read. `make` must read no file and refuse nothing."""

    def __init__(self, make: Callable[[], Iterable[T]]) -> None:
        self._make = make

    @cached_property
    def _items(self) -> list[T]:
        return list(self._make())

    def __getitem__(self, at: Any) -> Any:
        return self._items[at]

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __reduce__(self) -> tuple[type, tuple[list[T]]]:
        return list, (self._items,)


def as_json(result: object, paths: Mapping[str, str] | None = None) -> Any:
    """Return a result as JSON's types. A dataclass's fields are its keys, so their names are promises."""
    if is_dataclass(result) and paths:
        return {key: as_json(attrgetter(path)(result)) for key, path in paths.items()}
    if is_dataclass(result):
        keys: dict[str, Any] = {}
        for field in fields(result):
            way, value = field.metadata.get("json", True), getattr(result, field.name)
            if way == "inline":
                keys |= as_json(value) or {}
            elif way is True or (way and value is not None):
                keys[field.name] = as_json(value, field.metadata.get("keys"))
        return keys
    match result:
        case str() | PurePath():
            return str(result)
        case Fraction():
            return float(result)
        case Mapping():
            return {str(key): as_json(value) for key, value in result.items()}
        case list() | tuple() | LazyList():
            return [as_json(item, paths) for item in result]
    return result
