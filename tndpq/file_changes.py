"""Changes to files: telling that one has changed, and writing them whole or not at all."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import STANDARD_INPUT, TEMPORARY, discard, new_folder, reason_of


@contextmanager
def temporary_folder() -> Iterator[Path]:
    folder = new_folder()
    try:
        yield folder
    finally:
        discard(folder)


def in_a_table(name: str) -> bool:
    """Return whether a name in a folder is part of its table.

    As in Spark and Arrow, one that starts with `.` or `_` is not, unless it is a partition's.
    """
    return not name.startswith(".") and (not name.startswith("_") or "=" in name)


def file_state(path: Path) -> tuple[int, ...] | None:
    """Return a stamp that changes when the file, or a part of the folder, is written to or replaced."""
    marks = [
        mark
        for part in _with_parts(path)
        if (status := _status(part)) and not stat.S_ISDIR(status.st_mode)
        for mark in (hash(part), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    ]
    return tuple(marks) or None


def refuse_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that cannot be written, or that is an input, another output or a part of a folder."""
    if not (outputs := list(outputs)):
        return
    taken = [part for path in inputs for part in _with_parts(path)]
    for output in outputs:
        final = Path(os.path.realpath(output))
        for other in taken:
            if _same_file(final, other):
                name = "the file on standard input" if str(other) in STANDARD_INPUT else f"`{other}`"
                raise TndpqError("file", f"writing `{output}` would overwrite {name}", "choose another name")
        for folder in filter(os.path.isdir, taken):
            if any(in_a_table(place.name) and _same_file(place.parent, folder) for place in (output, final)):
                message = f"writing `{output}` would add a part to the table in `{folder}`"
                raise TndpqError("file", message, "write it outside that folder")
        taken.append(output)
        with _draft(output):
            pass


@contextmanager
def _draft(path: Path) -> Iterator[tuple[Path, Path]]:
    """Yield an empty file beside the real place of this path, and that place. The file is then removed."""
    final = Path(os.path.realpath(path))
    TEMPORARY.add(draft := final.parent / f".tndpq-{os.urandom(8).hex()}.part")
    try:
        if final.exists() and not final.is_file():
            raise TndpqError("file", f"cannot write `{path}`: it is not a regular file")
        if not final.parent.exists():
            folder = final.parent if path.is_symlink() else path.parent
            raise TndpqError("file", f"cannot write `{path}`: there is no folder `{folder}`")
        draft.touch(exist_ok=False)
        yield draft, final
    except (OSError, ValueError) as problem:
        raise TndpqError("file", f"cannot write `{path}`: {reason_of(problem)}") from None
    finally:
        discard(draft)


def write_whole(contents: Mapping[Path, str | bytes], inputs: Iterable[Path] = ()) -> None:
    """Write all of these files beside their places, and only then move them in."""
    refuse_overwrite(contents, inputs)
    with ExitStack() as stack:
        moves = []
        for path, content in contents.items():
            draft, final = stack.enter_context(_draft(path))
            with draft.open("wb") as file:
                if final.exists():
                    os.chmod(draft, stat.S_IMODE(final.stat().st_mode))
                file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            moves.append((draft, final))
        for draft, final in moves:
            draft.replace(final)


def _with_parts(path: Path) -> list[Path]:
    """Return a path and, if it is a folder, the folders and files that a table would be read from."""

    def walk() -> Iterator[Path]:
        for root, folders, files in os.walk(path, followlinks=True):
            folders[:] = sorted(filter(in_a_table, folders))
            yield from (Path(root, name) for name in (*folders, *sorted(filter(in_a_table, files))))

    return [path, *islice(walk(), 3 * limits.PARQUET_PARTS)] if os.path.isdir(path) else [path]


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except (OSError, ValueError):
        return None


def _same_file(path: Path, other: Path) -> bool:
    one, two = _status(path), _status(other)
    if str(other) in STANDARD_INPUT:
        with suppress(AttributeError, OSError, ValueError):  # It may be closed, or no file at all.
            if one and os.path.samestat(one, os.fstat(sys.stdin.fileno())):
                return True
    return os.path.samestat(one, two) if one and two else os.path.realpath(path) == os.path.realpath(other)
