"""A frozen dataclass that is cheap to define."""

from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, ClassVar, NoReturn, dataclass_transform


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Record:
    """Each subclass is a frozen dataclass, without `default_factory` or `__post_init__`.

    `@dataclass(frozen=True)` compiles six methods for each class on every run, which for the judgments and
    statements took a quarter of a small `check`. Records share these.
    """

    __match_args__: ClassVar[tuple[str, ...]]
    _defaults: ClassVar[dict[str, object]]
    _compared: ClassVar["attrgetter[Any]"]

    def __init_subclass__(cls) -> None:
        dataclass(cls, init=False, eq=False, repr=False)
        own = fields(cls)  # type: ignore[arg-type]
        cls._defaults = {one.name: one.default for one in own if one.default is not MISSING}
        cls._compared = attrgetter("__class__.__name__", *(one.name for one in own if one.compare))

    def __init__(self, *values: object, **named: object) -> None:
        names, state = self.__match_args__, self.__dict__
        state.update(self._defaults)
        state.update(zip(names, values, strict=False), **named)
        if not len(values) + len(named) <= len(state) == len(names):
            raise TypeError(f"{type(self).__name__} has the fields {', '.join(names)}")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._compared(self) == self._compared(other)

    def __hash__(self) -> int:
        return hash(self._compared(self))

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in self.__match_args__)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise FrozenInstanceError(name)
