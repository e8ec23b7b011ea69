"""Results as frames, in whichever library the user has."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from tndpq.errors import TndpqError
from tndpq.text import listing

_BACKENDS = ("pandas", "polars", "pyarrow")


def frame_of(columns: Mapping[str, list[Any]], backend: str | None) -> Any:
    import narwhals

    installed: list[Any] = [name for name in _BACKENDS if backend in (None, name) and find_spec(name)]
    if not installed:
        wanted = f"`{backend}`, which is not available" if backend else "a frame library"
        raise TndpqError("usage", f"a frame needs {wanted}", f"install and name one of {listing(_BACKENDS)}")
    return narwhals.from_dict(dict(columns), backend=installed[0]).to_native()
