"""`import`: several files as one development, under one theory.

No theorem is carried over. An imported file's steps are checked again under the declarations of all
the files, so each holds in the very theory that cites it, and all share one α.
"""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tndpq import limits
from tndpq.checker.blame import placed
from tndpq.checker.declarations import version_fault
from tndpq.checker.inputs import Development
from tndpq.checker.migrations import bound_to_version_1
from tndpq.errors import TndpqError
from tndpq.files import decode, read_bytes, read_text, require_hash
from tndpq.syntax import statements as s
from tndpq.syntax.parser import distinct_in, parse_all, respelt
from tndpq.syntax.statements import Broken, Line

Parse = Callable[[str, str], tuple[list[Line], list[Broken]]]


@dataclass
class _Imported:
    route: Path
    """From the first file's folder."""
    lines: list[Line]
    broken: list[Broken]
    theorems: set[str]
    """Its own, and those that it imports."""
    shares: "_Shares"


@dataclass
class _Shares:
    """The N of each file's `alpha … over N`, for one file and all that it imports.

    A file's N takes in the tests of what it imports. Where neither of two imports the other, both count.
    """

    stated: dict[str, int] = field(default_factory=dict)
    within: set[str] = field(default_factory=set)
    """The files whose N is a part of another's."""

    @property
    def total(self) -> int:
        return sum(tests for file, tests in self.stated.items() if file not in self.within)

    def join(self, imported: "_Shares") -> None:
        self.stated |= imported.stated
        self.within |= imported.within

    def state(self, file: str, lines: Sequence[Line]) -> None:
        """Record this file's N, once its imports have joined."""
        own = max((line.statement.family for line in lines if isinstance(line.statement, s.Alpha)), default=1)
        if own >= max(self.total, 2):
            self.within |= self.stated.keys()
            self.stated[file] = own


def developed(lines: list[Line], file: str, folder: Path, parse: Parse = parse_all) -> Development:
    """Return these statements of `file`, after all that they import."""
    if not any(type(line.statement) is s.Import for line in lines):
        return Development(lines)
    walk = _Walk(folder, parse)
    _, shares = walk.follow(lines, Path(), {os.path.realpath(folder / Path(file).name): file})
    files = list(walk.done.values())
    distinct = distinct_in([*(line for imported in files for line in imported.lines), *lines])
    whole = walk.whole
    for imported in files:
        whole.lines += _carried(imported, distinct, whole.broken)
    whole.lines += (respelt(line, distinct) for line in lines)
    whole.lines = _merged(whole.lines, folder, whole.texts, shares.total)
    return whole


def read_development(path: Path) -> Development:
    """Return a file's statements and those that it imports. Raises the first fault."""
    lines, broken = parse_all(read_text(path), str(path))
    whole = developed(lines, str(path), path.parent)
    if faults := broken + whole.broken:
        raise TndpqError.of(faults[0].error)
    return whole


class _Walk:
    def __init__(self, folder: Path, parse: Parse) -> None:
        self._folder, self._parse, self._bytes = folder, parse, 0
        self._digests: dict[str, str] = {}
        self.done: dict[str, _Imported] = {}
        self.whole = Development([])

    def follow(self, lines: Sequence[Line], route: Path, above: dict[str, str]) -> tuple[set[str], _Shares]:
        """Read what these lines import. Returns the theorems that they can cite, and their shares of α."""
        theorems, shares = set[str](), _Shares()
        for line in lines:
            if isinstance(statement := line.statement, s.Import):
                try:
                    imported = self._read(statement, route / statement.path, above)
                except TndpqError as problem:
                    self.whole.broken.append(Broken(placed(problem, line).diagnostic, keyword="import"))
                else:
                    theorems |= imported.theorems
                    shares.join(imported.shares)
        shares.state(next(reversed(above)), lines)
        return theorems, shares

    def _read(self, statement: s.Import, route: Path, above: dict[str, str]) -> _Imported:
        if "\0" in statement.path:
            raise TndpqError("file", "a file's name cannot hold a null character")
        path = self._folder / route
        real, name = os.path.realpath(path), os.path.normpath(path)
        if os.path.realpath(name) != real:  # `link/..` is not where it seems, and would take another's name.
            name = str(path)
        if real in above:
            cycle = " -> ".join([*list(above.values())[list(above).index(real) :], name])
            advice = "move what they share into a file of its own"
            raise TndpqError("import", f"the imports form a cycle: {cycle}", advice)
        if real in self.done:
            self._require_pinned(statement, real, name)
            return self.done[real]
        if len(above) > limits.NESTING or len(self._digests) >= limits.IMPORTS:
            most = f"{limits.IMPORTS:,} files, or {limits.NESTING} inside one another"
            raise TndpqError("limit", f"the imports pass the limit of {most}")
        self.whole.paths.append(path)
        raw = read_bytes(path, max(limits.TEXT_BYTES - self._bytes, 0))
        self._bytes += len(raw)
        if self._bytes > limits.TEXT_BYTES:
            raise TndpqError("limit", f"the imports pass the limit of {limits.TEXT_BYTES >> 20} MiB in all")
        self._digests[real] = hashlib.sha256(raw).hexdigest()
        self._require_pinned(statement, real, name)
        self.whole.texts[name] = text = decode(raw, name)
        lines, broken = self._parse(text, name)
        if fault := version_fault(lines) or bound_to_version_1(lines):
            broken = [*broken, Broken(fault.diagnostic, keyword="tndpq")]
        theorems, shares = self.follow(lines, route.parent, above | {real: name})
        steps = (line.statement for line in lines if isinstance(line.statement, s.StepLine))
        theorems |= {step.name for step in steps if step.theorem}
        theorems |= {unread.step for unread in broken if unread.step and unread.keyword == "theorem"}
        self.done[real] = _Imported(route, lines, broken, theorems, shares)
        return self.done[real]

    def _require_pinned(self, statement: s.Import, real: str, name: str) -> None:
        message = f"`{name}` is not the file that this line pins"
        advice = "get the original file, or read the new one and pin that"
        require_hash(Path(real), statement.sha256, self._digests[real], message, advice)


def _carried(file: _Imported, distinct: frozenset[str], broken: list[Broken]) -> Iterator[Line]:
    """Yield a file's statements as the development holds them. Its faults join `broken`."""
    prefix = Path(os.path.normpath(file.route)).as_posix()
    own = {line.statement.name for line in file.lines if isinstance(line.statement, s.StepLine)}
    own |= {item.step for item in file.broken if item.step}

    def named(name: str) -> str:
        return f"{prefix}:{name}" if name in own and name not in file.theorems else name

    broken += (replace(item, step=item.step and named(item.step)) for item in file.broken)
    for line in file.lines:
        match statement := respelt(line, distinct).statement:
            case s.Version() | s.Import():
                continue
            case s.DataLine():
                older = any(item.statement in (s.Version(1), s.Version(2)) for item in file.lines)
                statement = replace(statement, before_version_3=older)
            case s.StepLine(name=name, premises=premises):
                statement = replace(statement, name=named(name), premises=tuple(map(named, premises)))
        yield Line(s.relocated(statement, file.route.parent), line.source)


def _merged(lines: list[Line], folder: Path, imported: dict[str, str], tests: int) -> list[Line]:
    """Return the lines with no declaration repeated across files, and α shared over all `tests`."""
    kept: list[Line] = []
    homes: dict[object, str] = {}
    for line in lines:
        statement = line.statement
        if isinstance(statement, s.Alpha) and tests:
            statement = replace(statement, family=tests)
            line = Line(statement, line.source)
        if not isinstance(statement, s.StepLine):
            if isinstance(statement, s.NAMES_A_FILE) and "\0" not in statement.path:
                statement = replace(statement, path=os.path.realpath(folder / statement.path))
            if isinstance(statement, s.Range):
                statement = replace(statement, values=tuple(sorted(set(statement.values))))
            home = line.source.file if line.source and line.source.file in imported else ""
            if homes.setdefault(statement, home) != home:
                continue
        kept.append(line)
    return kept
