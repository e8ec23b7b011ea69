"""A file's format, by its first bytes."""

import json
import re
import zipfile
from contextlib import suppress

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.tables.read.stored import Stored

_READ = {
    b"PAR1[\0-\x08\x0e-\x1f]": "parquet",
    b"ARROW1\0|FEA1\0": "feather",
    b"\xd0\xcf\x11\xe0": "xls",
    b"<stata_dta>|[\x66-\x73][\x01\x02]\x01": "stata",
    rb"\$FL[23]@": "spss",
    b"\0{12}\xc2\xea\x81\x60": "sas",
    rb"HEADER RECORD\*{7}LIB": "xport",
    b"SQLite format 3\0": "sqlite",
    b"(?s).{8}DUCK..\0{4}": "duckdb",
}
# What data scientists hand over by mistake, and a library of signatures does not know.
_OTHER_FORMATS = {
    b"%PDF-": "a PDF document",
    b"\xff\xff\xff\xff..\0\0": "an Arrow stream",
    b"\0{12}\xc2\xea\x81\x63": "a SAS catalog, which holds formats and no rows",
    b".{0,200}SPSS PORT FILE|.{456,470}SPSSPORT": "an SPSS portable file",
    b"ORC[\0-\x1f]": "an ORC file",
    b"Obj\x01": "an Avro file",
    b"\x89HDF": "an HDF5 file",
    b"\x93NUMPY": "a NumPy array",
    b"(RDX.\n)?X\n\0": "an R data file",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh[1-9]1AY": "compressed with bzip2",
    b"\x80[\x04\x05]\x95|\x80[\x02\x03][c}\\](]": "a pickle",
}
_TEXT = re.compile(rb"(?:[ -~\t]\0?){8,}[\r\n]")
_CONTROL = re.compile(b"[\0-\x08\x0e-\x19]")


def guess_format(stored: Stored) -> str:
    if stored.parts:
        return "parquet"
    start = stored.start(4096)
    for magic, kind in _READ.items():
        if re.match(magic, start):
            return kind
    if start.startswith(b"PK\x03\x04"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(stored.content) as archive:
            return "ods" if "content.xml" in archive.namelist() else "xlsx"
        return "xlsx"
    if what := _other_format(start):
        raise TndpqError("data", f"{stored.label} is {what}", "save it as CSV, Parquet, JSON or xlsx")
    if re.match(rb'\s*(```|//|/\*).*\s*(\[\s*)?\{\s*"', _ascii(start)):
        message = f"{stored.label} is JSON after a comment or a code fence, which JSON does not allow"
        raise TndpqError("data", message, "remove the lines that are not JSON")
    return _json_format(stored) if re.match(rb'\s*(\[\s*)?\{\s*["}]', _ascii(start)) else "csv"


def _ascii(start: bytes) -> bytes:
    """Return the bytes without a byte-order mark or NULs, which is enough to see JSON's punctuation."""
    return start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")


def _other_format(start: bytes) -> str | None:
    for magic, what in _OTHER_FORMATS.items():
        if re.match(magic, start, re.DOTALL):
            return what
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) or not _CONTROL.search(start):
        return None
    import puremagic

    with suppress(puremagic.PureError):
        for signature in puremagic.magic_string(start):
            # A short signature could be the start of a header, and zeros are a damaged file's.
            if len(signature.byte_match.replace(b"\0", b"")) >= 3 and not _TEXT.match(start):
                return f"a binary file: {signature.name}"
    return None


def _json_format(stored: Stored) -> str:
    """Return `json` or `jsonl`. One object whose values are all columns is a whole table."""
    start = stored.start(2 * limits.ROW_BYTES)
    text = _ascii(start).strip()
    if text.startswith(b"["):
        return "json"
    if re.search(rb"\}[ \t]*[\r\n]\s*\{", text):
        return "jsonl"
    try:
        whole = json.loads(text.decode("latin-1"))
    except (ValueError, RecursionError):
        one_line = len(start) < 2 * limits.ROW_BYTES and text.partition(b"\n")[0].rstrip().endswith(b"}")
        return "jsonl" if one_line else "json"
    return "json" if whole and all(isinstance(column, dict | list) for column in whole.values()) else "jsonl"
