"""The schema that Arrow leaves in a Parquet file, for types that Parquet cannot name."""

import base64
import re
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

from tndpq.errors import missing_extra

_DOUBTFUL = (b"timedelta64", b"pandas.period", b"pandas.interval")


@lru_cache(maxsize=8)
def disguised(encoded: bytes) -> list[str]:
    """Return the columns of durations, periods and intervals, which other readers take for numbers."""
    raw = _decoded(encoded)
    # pandas names its types in text, which spares most files the import.
    named = any(kind in raw for kind in _DOUBTFUL)
    if b"pandas_version" in raw and not named:
        return []
    if not find_spec("pyarrow"):
        if named:
            raise missing_extra("formats", "reading a Parquet file with periods or durations")
        return []
    import pyarrow

    return [
        field.name
        for field in _fields(raw)
        if pyarrow.types.is_duration(field.type)
        or isinstance(field.type, pyarrow.BaseExtensionType)
        or b"ARROW:extension:name" in (field.metadata or {})
    ]


@lru_cache(maxsize=8)
def zoned(encoded: bytes) -> list[str]:
    """Return the columns of times in a zone other than UTC. Parquet itself keeps only the instants."""
    raw = _decoded(encoded)
    if find_spec("pyarrow"):
        return [field.name for field in _fields(raw) if re.search(r"tz=(?!UTC\]|\+00:00\])", str(field.type))]
    if b"UTC\0" not in raw or re.search(rb"\0[A-Z][A-Za-z]+/[A-Z]|\0[+-][0-9]{2}:[0-9]{2}\0", raw):
        raise missing_extra("formats", "reading the time zone of a Parquet file")
    return []


@lru_cache(maxsize=8)
def ordered(encoded: bytes) -> list[str]:
    """Return the columns of ordered categories."""
    raw = _decoded(encoded)
    named = b'"ordered": true' in raw or b"_PL_ENUM" in raw
    if b"pandas_version" in raw and not named:
        return []
    if named and not find_spec("pyarrow"):
        raise missing_extra("formats", "reading the order of a Parquet file's categories")
    fields = _fields(raw) if find_spec("pyarrow") else []
    return [
        field.name
        for field in fields
        if getattr(field.type, "ordered", False) or b"_PL_ENUM_VALUES2" in (field.metadata or {})
    ]


def _decoded(encoded: bytes) -> bytes:
    try:
        return base64.b64decode(encoded)
    except ValueError:
        return b""


def _fields(raw: bytes) -> list[Any]:
    import pyarrow

    try:
        return list(pyarrow.ipc.read_schema(pyarrow.py_buffer(raw)))
    except (pyarrow.ArrowException, OSError):
        return []
