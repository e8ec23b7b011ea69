"""The schema that Arrow leaves in a Parquet file, for types that Parquet cannot name."""

import base64
import re
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

from tndpq.errors import missing_extra


@lru_cache(maxsize=8)
def disguised(encoded: bytes) -> list[str]:
    """Return the columns of durations, periods and intervals, which other readers take for numbers."""
    fields = _fields_if_named(encoded, rb"timedelta64|pandas\.(period|interval)", "with periods or durations")
    return [
        field.name
        for field in fields
        if str(field.type).startswith(("duration", "extension"))
        or b"ARROW:extension:name" in (field.metadata or {})
    ]


@lru_cache(maxsize=8)
def ordered(encoded: bytes) -> list[str]:
    """Return the columns of ordered categories."""
    return [
        field.name
        for field in _fields_if_named(encoded, b'"ordered": true|_PL_ENUM', "with ordered categories")
        if getattr(field.type, "ordered", False) or b"_PL_ENUM_VALUES2" in (field.metadata or {})
    ]


@lru_cache(maxsize=8)
def zoned(encoded: bytes) -> list[str]:
    """Return the columns of times in a zone other than UTC. Parquet itself keeps only the instants."""
    raw = _decoded(encoded)
    named = b"UTC\0" not in raw or re.search(rb"\0[A-Z][A-Za-z]+/[A-Z]|\0[+-][0-9]{2}:[0-9]{2}\0", raw)
    fields = _fields(raw, bool(named), "with a time zone")
    return [field.name for field in fields if re.search(r"tz=(?!UTC\]|\+00:00\])", str(field.type))]


def _decoded(encoded: bytes) -> bytes:
    try:
        return base64.b64decode(encoded)
    except ValueError:
        return b""


def _fields_if_named(encoded: bytes, names: bytes, what: str) -> list[Any]:
    """Return the fields, unless pandas wrote none of these type names. That spares most files the import."""
    named = bool(re.search(names, raw := _decoded(encoded)))
    return _fields(raw, named, what) if named or b"pandas_version" not in raw else []


def _fields(raw: bytes, needed: bool, what: str) -> list[Any]:
    """Return the schema's fields. Without pyarrow there are none, which is an error if they are `needed`."""
    if not find_spec("pyarrow"):
        if needed:
            raise missing_extra("formats", f"reading a Parquet file {what}")
        return []
    import pyarrow

    try:
        return list(pyarrow.ipc.read_schema(pyarrow.py_buffer(raw)))
    except (pyarrow.ArrowException, OSError):
        return []
