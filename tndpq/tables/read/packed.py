"""A table inside something else: a gzip file, a zip archive, a pipe, or a folder of Parquet parts."""

import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.file_changes import in_a_table
from tndpq.files import read_bytes
from tndpq.progress import working
from tndpq.text import name_listing

_OF_A_WORKBOOK = ("[Content_Types].xml", "content.xml", "xl/workbook.xml")


def unpack(file: Path, start: bytes, label: str, copy: Path, most: int) -> Path:
    """Return the `copy`, with the table of a gzip file or a zip archive in it. A workbook stays as it is."""
    with _unpacked(file, start, label) as packed:
        if packed is None:
            return file
        if not _copied(packed, copy, most):
            message = f"{label} unpacks to more than the limit of {most >> 20:,} MiB"
            raise TndpqError("limit", message, "if you trust it, unpack it first")
    return copy


@working("reading standard input")
def spool(copy: Path) -> None:
    """Write standard input to this file."""
    if sys.stdin is None or sys.stdin.isatty():
        raise TndpqError("file", "there is no table on standard input", "pipe one in, or name a file")
    if not _copied(getattr(sys.stdin, "buffer", sys.stdin), copy, limits.PIPED_BYTES):
        message = f"standard input is longer than the limit of {limits.PIPED_BYTES >> 30} GiB"
        raise TndpqError("limit", message, "save it to a file, and name that")


def _copied(source: Any, copy: Path, most: int) -> bool:
    """Copy a stream, and return whether it ended within so many bytes."""
    with copy.open("wb") as out:
        while out.tell() <= most and (chunk := source.read(2**20)):
            out.write(chunk.encode(errors="surrogatepass") if isinstance(chunk, str) else chunk)
        return out.tell() <= most


@contextmanager
def _unpacked(file: Path, start: bytes, label: str) -> Iterator[IO[bytes] | BufferedIOBase | None]:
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
