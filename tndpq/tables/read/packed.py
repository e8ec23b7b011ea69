"""A table inside something else: a gzip file, a zip archive, or a folder of Parquet parts."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import in_a_table, read_bytes
from tndpq.text import name_listing

_OF_A_WORKBOOK = ("[Content_Types].xml", "content.xml", "xl/workbook.xml")


@contextmanager
def unpacked(file: Path, start: bytes, label: str) -> Iterator[IO[bytes] | BufferedIOBase | None]:
    """Open the table in a gzip file or a zip archive, or give None if the archive is a workbook."""
    if start.startswith(b"\x1f\x8b"):
        import gzip

        try:
            with gzip.open(file) as packed:
                yield packed
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise TndpqError("data", f"{label} is a damaged or cut-off gzip file", "copy it again") from None
    else:
        import lzma
        import zipfile

        try:
            with zipfile.ZipFile(file) as archive:
                name = _only_member(archive.namelist(), label)
                yield None if name is None else archive.open(name)
        except (EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
            message = f"{label} is a damaged or cut-off zip or xlsx file"
            raise TndpqError("data", message, "copy it again") from None
        except RuntimeError as problem:  # A password, or a method that Python lacks.
            why = "it has a password" if "password" in str(problem) else problem
            raise TndpqError("data", f"cannot unpack {label}: {why}", "unpack it first") from None


def _only_member(names: list[str], label: str) -> str | None:
    if any(name in names for name in _OF_A_WORKBOOK):
        return None
    files = [name for name in names if not re.search(r"/$|(^|/)(\.[^./]|__MACOSX/)", name)]
    if len(files) != 1:
        held = name_listing(files, 5) or "no file"
        raise TndpqError(
            "data", f"{label} is a zip archive that holds {held}", "unpack it, and name one table"
        )
    return files[0]


def partition_keys(part: str) -> list[str]:
    return sorted({folder.partition("=")[0] for folder in part.split("/")[:-1] if "=" in folder})


def parquet_parts(folder: Path) -> list[str]:
    """Return the paths of a folder's parts within it, sorted."""

    def refuse(problem: OSError) -> None:
        raise problem

    parts: list[str] = []
    for visited, (root, folders, files) in enumerate(os.walk(folder, onerror=refuse, followlinks=True)):
        if {"_delta_log", ".hoodie"} & {*folders}:
            message = f"`{folder}` is a Delta or Hudi table, whose folder keeps deleted rows too"
            raise TndpqError("data", message, "read it with its own library, and pass the frame")
        folders[:] = filter(in_a_table, folders)
        for path in (Path(root, name) for name in filter(in_a_table, files)):
            part = path.relative_to(folder).as_posix()
            if read_bytes(path, 3) != b"PAR1":
                message = f"`{folder}` is not a regular file or a folder of Parquet parts: it holds `{part}`"
                raise TndpqError("file", message, "name one table")
            if re.search(r"[*?\[\\\ud800-\udfff]", part):
                raise TndpqError("file", f"the part `{part}` has a name that reads as a pattern", "rename it")
            if parts and partition_keys(part) != partition_keys(parts[0]):
                message = f"in `{folder}`, `{parts[0]}` and `{part}` are not partitioned by the same columns"
                raise TndpqError("data", message, "name one table")
            parts.append(part)
        if max(visited, len(parts)) > limits.PARQUET_PARTS:
            message = f"`{folder}` has more parts than the limit of {limits.PARQUET_PARTS:,}"
            raise TndpqError("limit", message, "merge them")
    return sorted(parts)
