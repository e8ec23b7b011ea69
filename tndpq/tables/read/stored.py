"""A table's bytes: hashed, unpacked, and watched for changes."""

import hashlib
import os
import re
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import discard, new_folder, reason_of, require_file
from tndpq.progress import working

CHUNK = 2**20
_HASH_AGAIN_BYTES = 16 * 2**20


def first_line(problem: BaseException) -> str:
    """Return the start of a library's message."""
    return str(problem).strip().partition("\n")[0][:200] or type(problem).__name__


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _parts(folder: Path) -> list[str]:
    from tndpq.tables.read.packed import parquet_parts

    return parquet_parts(folder)


class Stored:
    """A regular file, a folder of Parquet `parts`, or standard input when `path` is None.

    `content` is what to parse.
    """

    def __init__(self, path: Path | None, name: str) -> None:
        self.path, self.name = path, name
        self.label = f"`{name}`" if path else name
        with self.guarded():
            self.parts = _parts(path) if path and os.path.isdir(path) else []
            if path is None:
                from tndpq.tables.read.packed import spool

                spool(path := self.folder / "input")
            elif not self.parts:
                require_file(path)
            self._file = self.content = path.absolute()
            self._stamp = self._stat()
            self._digest: str | None = None
            self._hashing = threading.Thread(target=self._hash, daemon=True)
            self._hashing.start()

    @property
    def sha256(self) -> str:
        with working(f"hashing {self.name}"):
            self._hashing.join()
        if self._digest is None:
            with self.guarded():
                self._digest = self._hash_now()
        return self._digest

    @cached_property
    def folder(self) -> Path:
        """A private folder for copies, which is removed with the table."""
        weakref.finalize(self, discard, folder := new_folder())
        return folder

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except OSError as problem:
            reason = reason_of(problem)
            is_full = re.search("space|quota", reason)
            advice = "free some space in the temporary folder, or set TMPDIR" if is_full else ""
            raise TndpqError("file", f"cannot read {self.label}: {reason}", advice) from None

    def damaged(self, problem: Exception) -> TndpqError:
        """Return the error for content that a library has refused."""
        message = f"cannot read {self.label}: {first_line(problem)}"
        return TndpqError("data", message, "is it damaged or cut off?")

    def start(self, size: int) -> bytes:
        with self.content.open("rb") as file:
            return file.read(size)

    def end(self, size: int) -> bytes:
        with self.content.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            return file.read()

    def unpack(self) -> None:
        if self.parts or not (start := self.start(4)).startswith((b"\x1f\x8b", b"PK\x03\x04")):
            return
        from tndpq.tables.read.packed import unpack

        most = max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * self._stamp[0])
        with working(f"unpacking {self.name}"):
            self.content = unpack(self._file, start, self.label, self.folder / "unpacked", most)

    def require_unchanged(self) -> None:
        """Refuse a file that changed while it was read.

        Time stamps are coarse, so a file small enough to be read within one tick is hashed again.
        """
        digest = self.sha256
        try:
            small = self._stamp[0] <= _HASH_AGAIN_BYTES
            same = self._stat() == self._stamp and (not small or self._hash_now() == digest)
        except OSError:
            same = False
        if not same:
            message = f"{self.label} changed while it was being read"
            raise TndpqError("data-changed", message, "run again when nothing is writing to it")

    def _stat(self) -> tuple[int, ...]:
        files = [self._file / part for part in _parts(self._file)] if self.parts else [self._file]
        statuses = list(map(os.stat, files))
        marks = (
            mark for status in statuses for mark in (status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
        )
        return sum(status.st_size for status in statuses), *marks

    def _hash(self) -> None:
        with suppress(OSError):  # `sha256` tries again, and reports.
            self._digest = self._hash_now()

    def _hash_now(self) -> str:
        """Return the SHA-256. A folder's is that of the lines that `sha256sum` prints for its parts."""
        if not self.parts:
            return _digest(self._file)
        listed = "".join(f"{_digest(self._file / part)}  {part}\n" for part in self.parts)
        return hashlib.sha256(os.fsencode(listed)).hexdigest()
