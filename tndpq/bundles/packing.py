"""Writing a bundle."""

import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files as package_files
from pathlib import Path

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import read_bytes
from tndpq.syntax import printer
from tndpq.syntax.parser import parse_all
from tndpq.syntax.statements import NAMES_A_FILE, Line, LogLine, ModelLine, StepLine, Sweep
from tndpq.table_spec import ProbabilityColumn

PAGE, CERTIFICATE, RECOUNT, RECHECK = "report.html", "certificate.tndpq", "table.tndpq", "recheck.py"
_OWN_IMPORT = re.compile(r"^from tndpq\S* import (\([^)]*\)|.*)\n", re.MULTILINE)
_TEST, _MODELS = (re.compile(rf"^# {n}\. .*?(?=^# {n + 1}\. )", re.MULTILINE | re.DOTALL) for n in (3, 5))
_READ_BY: dict[type, str] = {
    LogLine: "bets",
    ModelLine: "model",
    ProbabilityColumn: "probability",
    Sweep: "sweeps",
}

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


def second_checker(rules: Set[str]) -> str:
    """Return the text of recheck.py, for certificates that cite these rules.

    It must stay short enough to read. So a rule that few certificates cite has a file `recheck_RULE.py`,
    which adds to the checker's tables. Its text is put in, less its imports from tndpq, only where needed.
    It then takes the place of a section that those certificates do not need.
    """
    texts = {
        file.name: file.read_text(encoding="utf-8")
        for file in package_files("tndpq.bundles").iterdir()
        if file.name in (RECHECK, *(f"recheck_{rule}.py" for rule in rules))
    }
    checker, start, end = texts.pop(RECHECK).partition('if __name__ == "__main__":')
    if texts and "model" not in rules:
        checker = _MODELS.sub("", checker)
    elif "probability" in rules:  # A plain model's bundle has one table, and this one holds no decisions.
        checker = _TEST.sub("", checker)
    more = (_OWN_IMPORT.sub("", texts[name]) + "\n\n" for name in sorted(texts))
    return "".join([checker, *more, start, end])


def rules_cited(lines: Iterable[Line]) -> set[str]:
    """Return the rules of the steps, and the parts of the second checker that read the declarations."""
    statements = [line.statement for line in lines]
    rules = {statement.rule for statement in statements if isinstance(statement, StepLine)}
    return rules | {_READ_BY[type(statement)] for statement in statements if type(statement) in _READ_BY}


def enclosed_name(file: Path) -> str:
    """Return the name in a bundle of a file that the audit read."""
    return "inputs/" + "".join(char if char.isalnum() or char in "._-" else "_" for char in file.name)


def enclosed(file: Path) -> bytes:
    """Return the content of a file that the audit read."""
    if len(content := read_bytes(file, limits.BUNDLE_BYTES)) > limits.BUNDLE_BYTES:
        raise too_large(f"`{file}`")
    return content


def is_database(file: Path, format: str = "") -> bool:
    """Return whether a table is read by running SQL, as even a database's views are."""
    from tndpq.tables.guess.format import guess_format
    from tndpq.tables.options import DATABASES
    from tndpq.tables.read.stored import Stored

    if not format:
        with suppress(TndpqError), (stored := Stored(file, file.name)).guarded():  # Reading it will say why.
            stored.unpack()
            format = guess_format(stored)
    return format.lower() in DATABASES


def too_large(what: str) -> TndpqError:
    return TndpqError("limit", f"{what} is larger than a bundle's limit of {limits.BUNDLE_BYTES >> 20} MiB")


def self_contained(files: Mapping[Path, str | bytes], folder: Path) -> dict[str, str | bytes]:
    """Return a certificate's files, which were made for this folder, and any other that they name."""
    members = {path.relative_to(folder).as_posix(): content for path, content in files.items()}
    for name, content in list(members.items()):
        if not name.endswith(".tndpq"):
            continue
        text = content if isinstance(content, str) else content.decode()
        for line in _statements(name, text):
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
    proofs = (_statements(name, content) for name, content in members.items() if name.endswith(".tndpq"))
    rules = rules_cited(line for lines in proofs for line in lines)
    return {**members, RECHECK: second_checker(rules), "README.txt": _README}


def _statements(name: str, content: str | bytes) -> list[Line]:
    return parse_all(content if isinstance(content, str) else content.decode(), name)[0]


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
