"""Opening a stranger's bundle. Its files are only ever read as proofs, counts and plain models."""

import posixpath
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from shutil import copyfileobj

from tndpq import limits
from tndpq.bundles.packing import RECHECK, is_database, rules_cited, second_checker, too_large
from tndpq.errors import Place, TndpqError
from tndpq.file_changes import temporary_folder
from tndpq.files import read_bytes, read_text, reason_of, require_file
from tndpq.kernel.edges import reachable
from tndpq.syntax.parser import parse_all
from tndpq.syntax.statements import DataLine, GroupsLine, Import, Line, Statement, file_named

_LEAVES = re.compile(r"^/|^[A-Za-z]:|\\|(^|/)\.\.(/|$)")
_ENCRYPTED = 1


@dataclass(frozen=True)
class Bundle:
    """A bundle in a temporary `folder`. Checking its `certificates` checks every proof file in it."""

    folder: Path
    certificates: list[Path]
    notes: list[str]


@contextmanager
def unpacked(path: Path) -> Iterator[Bundle]:
    """Yield the bundle, and then remove its folder. Raises `TndpqError` before any step is checked."""
    require_file(path)
    if path.stat().st_size > limits.BUNDLE_BYTES:
        raise too_large(f"`{path}`")
    with temporary_folder() as folder:
        names = _extract(path, folder)
        proofs = _proofs(path, folder, names)
        checker = second_checker(rules_cited(line for lines in proofs.values() for line in lines)).encode()
        notes = [
            f"`{path}/{name}` is not the one that this tndpq writes; read it before you run it"
            for name in names
            if posixpath.basename(name) == RECHECK and read_bytes(folder / name, len(checker)) != checker
        ]
        yield Bundle(folder, [folder / name for name in _outermost(proofs)], notes)


def _extract(path: Path, folder: Path) -> list[str]:
    """Write the zip's files into the folder, and return their names."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = _entries(path, archive)
            for name, entry in entries.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                # `zipfile` reads no more than the size that was counted, and then compares the checksum.
                with archive.open(entry) as source, (folder / name).open("xb") as copy:
                    copyfileobj(source, copy)
            return list(entries)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as problem:
        message = f"`{path}` is not a whole zip file: {reason_of(problem) or 'it is cut short'}"
        raise TndpqError("file", message, "get the original bundle again") from None
    except OSError as problem:
        raise TndpqError("file", f"cannot unpack `{path}`: {reason_of(problem)}") from None


def _entries(path: Path, archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return the files by name, if every one can be unpacked safely."""
    listed = archive.infolist()
    if len(listed) > limits.BUNDLE_FILES:
        raise TndpqError("limit", f"`{path}` passes a bundle's limit of {limits.BUNDLE_FILES:,} files")
    if sum(entry.file_size for entry in listed) > limits.BUNDLE_BYTES:
        raise too_large(f"`{path}`, once unpacked,")
    entries, taken = {}, set[str]()
    for entry in listed:
        name = posixpath.normpath(entry.filename)
        folded = unicodedata.normalize("NFC", name).casefold()
        if fault := _fault(entry) or (folded in taken and "is there twice"):
            raise TndpqError("file", f"`{entry.filename}` in `{path}` {fault}", "get the original bundle")
        # The Finder adds `__MACOSX` when it packs a folder again.
        if not (entry.is_dir() or name.startswith("__MACOSX/")):
            entries[name] = entry
            taken.add(folded)
    return entries


def _fault(entry: zipfile.ZipInfo) -> str:
    if _LEAVES.search(entry.filename):
        return "has a path that leaves the zip"
    if entry.filename.count("/") > limits.NESTING:
        return f"lies more than {limits.NESTING} folders deep"
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link or a device, not a file"
    if entry.flag_bits & _ENCRYPTED:
        return "needs a password"
    # The other methods unpack a whole block at once, however large that turns out to be.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is packed by another method than deflate"
    return ""


def _proofs(path: Path, folder: Path, names: list[str]) -> dict[str, list[Line]]:
    """Return each proof file's statements. Refuses one that names a file which is not in the bundle."""
    waiting, members = [name for name in names if name.lower().endswith(".tndpq")], set(names)
    if not waiting:
        message = f"`{path}` holds no certificate, so it proves nothing"
        raise TndpqError("file", message, "write a bundle with --bundle OUT.zip")
    for name in waiting:
        if (main := name.replace(".groups.tndpq", ".tndpq")) not in members:
            message = f"`{path}` lacks `{main}`, of which `{name}` is only a part"
            raise TndpqError("file", message, "get the original bundle again")
    proofs: dict[str, list[Line]] = {}
    while waiting:
        if (name := waiting.pop()) in proofs:
            continue
        proofs[name] = []
        with suppress(TndpqError):  # The check reports a file that is not text.
            proofs[name] = parse_all(read_text(folder / name), name)[0]
        for line in proofs[name]:
            if fault := _misnamed(folder, name, line.statement, members):
                place = Place(f"{path}/{name}", line.source.line if line.source else 1)
                advice = "a bundle is checked against its own files alone; write it again with --bundle"
                raise TndpqError("file", f"`{name}` names {fault}", advice, place=place)
        waiting += _checked_with(name, proofs[name])
    return proofs


def _misnamed(folder: Path, name: str, statement: Statement, members: set[str]) -> str:
    """Return what is wrong with the file that a statement names, if anything."""
    if (named := file_named(statement)) is None:
        return ""
    if _LEAVES.search(named) or (member := _beside(name, named)) not in members:
        return f"`{named}`, which is not in the bundle"
    if isinstance(statement, DataLine):
        options = dict(statement.options)
        if is_database(folder / member, options.get("format", "csv" if "escape" in options else "")):
            return f"the database `{named}`, and no query or view in a bundle is run"
    return ""


def _beside(name: str, named: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), named))


def _checked_with(name: str, lines: list[Line]) -> list[str]:
    """Return the proof files that are checked whenever this one is."""
    statements = (line.statement for line in lines)
    return [_beside(name, named.path) for named in statements if isinstance(named, Import | GroupsLine)]


def _outermost(proofs: dict[str, list[Line]]) -> list[str]:
    """Return those that no other one checks, and those in a cycle, which would else go unchecked."""
    inner = {name: _checked_with(name, lines) for name, lines in sorted(proofs.items())}
    named = {name for names in inner.values() for name in names}
    outer = [name for name in inner if name not in named]
    reached = reachable(inner, outer)
    return [*outer, *(name for name in inner if name not in reached)]
