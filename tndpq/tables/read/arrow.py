"""The schema that Arrow leaves in a Parquet file, for types that Parquet cannot name."""

import base64
from importlib.util import find_spec

from tndpq.errors import missing_extra

_DOUBTFUL = (b"timedelta64", b"pandas.period", b"pandas.interval")


def disguised(encoded: bytes) -> list[str]:
    """The columns of durations, periods and intervals. Other readers take them for plain numbers."""
    try:
        raw = base64.b64decode(encoded)
    except ValueError:
        return []
    # pandas names its types in text, which spares most files the import.
    named = any(kind in raw for kind in _DOUBTFUL)
    if b"pandas_version" in raw and not named:
        return []
    if not find_spec("pyarrow"):
        if named:
            raise missing_extra("formats", "reading a Parquet file with periods or durations")
        return []
    import pyarrow

    try:
        schema = pyarrow.ipc.read_schema(pyarrow.py_buffer(raw))
    except (pyarrow.ArrowException, OSError):
        return []
    return [
        field.name
        for field in schema
        if pyarrow.types.is_duration(field.type)
        or isinstance(field.type, pyarrow.BaseExtensionType)
        or b"ARROW:extension:name" in (field.metadata or {})
    ]
