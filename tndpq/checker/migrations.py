"""What stored files of format versions 1 and 2 say in ways that no later program writes.

It is loaded only for a file that has such a thing. How those versions read a table's cells is in `TableSpec`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from tndpq.checker.blame import invalid
from tndpq.dates import BareDate
from tndpq.errors import TndpqError
from tndpq.syntax import statements as s
from tndpq.syntax.statements import Line
from tndpq.syntax.versions import lowest_version
from tndpq.table_spec import Let, Where, atoms, named, needs_dates, orders

_UNDECIDED = re.compile(r"#\s*Undecided(?::|, so not claimed:)(.*)")
_MODEL = re.compile(r"^# Model: (.+?)(?:, sha256 ([0-9a-f]{64}))? \(\w+\)\.\r?$", re.MULTILINE)


def commented_questions(text: str) -> Iterator[tuple[int, str]]:
    """Yield the line and the words of each comment that stands for an `open` line."""
    for number, row in enumerate(text.split("\n"), 1):
        if comment := _UNDECIDED.match(row.strip()):
            yield number, comment[1].strip()


def commented_origin(texts: Iterable[str]) -> s.Origin | None:
    """Return the `origin` line that a comment stands for, if one does."""
    comment = next(filter(None, map(_MODEL.search, texts)), None)
    return comment and s.Origin(comment[1], (("sha256", comment[2]),) if comment[2] else ())


def reads_as_text(statement: s.Statement) -> bool:
    """Return whether it names dates only as version 1 could: quoted, and meaning just that text."""
    if not isinstance(statement, Let | Where):
        return False
    bare = any(isinstance(value, BareDate) for atom in atoms(statement) for value in named(atom))
    return not bare and not any(orders(atom) and needs_dates(atom) for atom in atoms(statement))


def bound_to_version_1(lines: Sequence[Line]) -> TndpqError | None:
    """Return an error at a line that would mean something else in a later file that imports it."""
    if any(line.statement == s.Version(1) for line in lines):
        for line in lines:
            if lowest_version([line.statement]) > 1:
                message = "this file cannot be imported: in `tndpq 1`, a quoted date matches only that text"
                return invalid(line, message, "write `tndpq 2`, under which a day matches all its times")
    return None
