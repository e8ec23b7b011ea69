"""Writing a bundle."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files as package_files
from pathlib import Path

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import read_bytes
from tndpq.syntax import printer
from tndpq.syntax.parser import parse_all
from tndpq.syntax.statements import NAMES_A_FILE

PAGE, CERTIFICATE, RECOUNT, RECHECK = "report.html", "certificate.tndpq", "table.tndpq", "recheck.py"

_README = """\
This is the bundle of an audit by tndpq. Open report.html for its findings.

Each file that ends in .tndpq is a certificate: a proof, in plain text, from the counts or the model
beside it. There are two ways to check them.

    tndpq check BUNDLE.zip      checks every step, and gives the verdict with --expect fair
    python -I -S recheck.py     needs only Python; run it beside the unpacked files

recheck.py is a program. Read it before you run it, or take it from your own copy of tndpq.

A check shows that the stated theorems follow from these counts or this model. A theorem may say
"unfair". No check shows that the counts are true to the people concerned, and none reads the page.
"""


def second_checker() -> bytes:
    return (package_files("tndpq.bundles") / RECHECK).read_bytes()


def enclosed_name(file: Path) -> str:
    """Return the name in a bundle of a file that the audit read."""
    return "inputs/" + "".join(char if char.isalnum() or char in "._-" else "_" for char in file.name)


def enclosed(file: Path) -> bytes:
    """Return the content of a file that the audit read."""
    if len(content := read_bytes(file, limits.BUNDLE_BYTES)) > limits.BUNDLE_BYTES:
        raise too_large(f"`{file}`")
    return content


def too_large(what: str) -> TndpqError:
    return TndpqError("limit", f"{what} is larger than a bundle's limit of {limits.BUNDLE_BYTES >> 20} MiB")


def self_contained(files: Mapping[Path, str | bytes], folder: Path) -> dict[str, str | bytes]:
    """Return a certificate's files, which were made for this folder, and any other that they name."""
    members = {path.relative_to(folder).as_posix(): content for path, content in files.items()}
    for name, content in list(members.items()):
        if not name.endswith(".tndpq"):
            continue
        text = content if isinstance(content, str) else content.decode()
        for line in parse_all(text, name)[0]:
            if (
                isinstance(named := line.statement, NAMES_A_FILE)
                and line.source
                and named.path not in members
            ):
                moved = replace(named, path=enclosed_name(Path(named.path)))
                members[moved.path] = enclosed(folder.resolve() / named.path)
                text = text.replace(f"\n{line.source.text}", f"\n{printer.statement(moved)}", 1)
                members[name] = text
    return members


def with_checker(members: Mapping[str, str | bytes]) -> dict[str, str | bytes]:
    """Return these files, the second checker, and a note on how to check them."""
    return {**members, "README.txt": _README}


def packed(members: Mapping[str, str | bytes]) -> bytes:
    """Return the zip of these files. It holds no date, so the same audit gives the same bytes."""
    contents = {
        name: content.encode(errors="backslashreplace") if isinstance(content, str) else content
        for name, content in members.items()
    }
    if sum(map(len, contents.values())) > limits.BUNDLE_BYTES:
        raise too_large("what the audit would bundle")
    if len(contents) > limits.BUNDLE_FILES:
        raise TndpqError("limit", f"the bundle would pass the limit of {limits.BUNDLE_FILES:,} files")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
