"""Finding files, and reading text as editors save it."""

import json
import os
import shutil
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from tndpq import limits
from tndpq.errors import Place, TndpqError
from tndpq.prose import Suggestion
from tndpq.text import nearest

TEMPORARY: set[Path] = set()
"""Copies and drafts that must not outlive the process, however it is asked to end."""
CHILDREN: set[int] = set()
"""The ids of processes that must not outlive it either."""
STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")


def discard(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
    TEMPORARY.discard(path)


def new_folder() -> Path:
    """Return a private folder among the `TEMPORARY` ones, which the caller must `discard`."""
    TEMPORARY.add(folder := Path(tempfile.mkdtemp(prefix="tndpq-")).resolve())
    return folder


def bundled(folder: str) -> Path:
    """Return the folder `grammar`, `proofs` or `examples`: in the package, or beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def private_folder(variable: str, default: str) -> Path | None:
    """Return our folder under this XDG variable, or `default` at home, if only this user can open it."""
    try:
        base = Path(os.environ.get(variable, ""))
        folder = (base if base.is_absolute() else Path.home() / default) / "tndpq"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.lstat()
    except (OSError, RuntimeError):
        return None
    mine = sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
    return folder if mine else None


def as_path(given: object, what: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise TndpqError("usage", f"{what} must be the path of a file, not a {type(given).__name__}")
    return Path(given)


def require_file(path: Path) -> None:
    """Refuse what is not a regular file: a stranger's proof may name a device or a pipe."""
    try:
        regular = stat.S_ISREG(path.stat().st_mode)
    except FileNotFoundError:
        close = nearest(path.name, os.listdir(path.parent)) if os.access(path.parent, os.R_OK) else None
        meant = str(path.with_name(close)) if close and close != path.name else ""
        advice = meant and Suggestion.of(meant, f"did you mean `{meant}`?")
        raise TndpqError("file", f"there is no file `{path}`", advice) from None
    except (OSError, ValueError) as problem:
        raise TndpqError("file", f"cannot read `{path}`: {reason_of(problem)}") from None
    if not regular:
        raise TndpqError(
            "file", f"`{path}` is not a regular file", "name a file in it" if path.is_dir() else ""
        )


def read_bytes(path: Path, most: int = limits.TEXT_BYTES) -> bytes:
    """Return up to one byte more than `most`, so that the caller can tell that the file is too large."""
    require_file(path)
    try:
        with path.open("rb") as file:
            return file.read(most + 1)
    except OSError as problem:
        raise TndpqError("file", f"cannot read `{path}`: {reason_of(problem)}") from None


def read_text(path: Path) -> str:
    """Return the text of a proof or graph file."""
    return decode(read_bytes(path), str(path))


def decode(raw: bytes, name: str) -> str:
    """Return the text of a file in UTF-8, UTF-16 or UTF-32, with line feeds for line ends."""
    if len(raw) > limits.TEXT_BYTES:
        raise TndpqError("limit", f"`{name}` is larger than the limit of {limits.TEXT_BYTES >> 20} MiB")
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as problem:
        place = Place(name, raw.count(b"\n", 0, problem.start) + 1)
        raise TndpqError("file", f"`{name}` is not UTF-8 text", "save it as UTF-8", place=place) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def require_hash(path: Path, expected: str | None, actual: str, message: str, advice: str) -> None:
    """Refuse a file whose SHA-256 is not the expected one, if one is."""
    if expected is None or expected.lower() == actual:
        return
    from tndpq.line_ends import only_line_ends

    message += ": its SHA-256 differs"
    if only_line_ends(path, expected):
        message += ", but only because its line ends were changed, as git may do"
        advice = "restore them; with git, mark the file `-text` in .gitattributes and check it out again"
    raise TndpqError("sha256", message, advice, notes=(f"expected {expected}", f"found    {actual}"))


def reason_of(problem: Exception) -> str:
    return (getattr(problem, "strerror", None) or str(problem)).lower()
