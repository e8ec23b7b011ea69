"""A proof file with each `auto` spelled out, and every other byte as it was."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tndpq.checker.files import check_text
from tndpq.checker.model_sources import stating
from tndpq.checker.results import CheckedFile, CheckedStep
from tndpq.files import decode, read_bytes
from tndpq.prover.auto.replay import Auto
from tndpq.syntax import printer
from tndpq.syntax.parser import parse_text
from tndpq.syntax.spans import tokens
from tndpq.syntax.statements import DataLine, Line, Passage, Version, files_named
from tndpq.syntax.versions import lowest_version

_LINE_END = re.compile(r"\r\n?|\n")
_Changes = dict[Passage, Callable[[str], str]]
"""Each is given its statement as the file has it, with whatever line ends."""


@dataclass(frozen=True)
class ExplicitProof:
    """A proof with explicit steps. Where the result is `invalid`, or an `auto` failed, it is unchanged."""

    content: bytes
    result: CheckedFile
    path: Path
    named: tuple[str, ...]
    """The files that it reads, as the proof names them."""
    beside: Mapping[Path, bytes] = field(default_factory=dict)

    @property
    def inputs(self) -> list[Path]:
        return [self.path, *self.result.inputs]

    def lost_from(self, output: Path) -> list[str]:
        """Return the names that would mean another file in a copy written there."""
        real = os.path.realpath
        return [name for name in self.named if real(output.parent / name) != real(self.path.parent / name)]


def spell_out(path: Path, data: Path | None = None, output: Path | None = None) -> ExplicitProof:
    """Return the proof with explicit steps. With an `output`, a long tree of splits goes beside it."""
    raw, file = read_bytes(path), str(path)
    decoded = decode(raw, file)
    result = check_text(decoded, file, path.parent, data, summon=Auto)
    if result.invalid:
        return ExplicitProof(raw, result, path, ())
    lines = parse_text(decoded, file)[0]
    expanded = [step for step in result.steps if step.expansion and step.source and step.source.file == file]
    later = [step for step in expanded if outgrown(lines, step)]
    changes: _Changes = {
        source: partial(raised, steps=later) for step in later for source in outgrown(lines, step)
    }
    if later and needs_own_version(lines, later):
        why = f"its steps need `tndpq {needed_version(later)}`, under which this file would not say the same"
        notes = [f"step {step.name} stays `by auto`: {why}" for step in later]
        result, changes = replace(result, notes=result.notes + notes), {}
        expanded = [step for step in expanded if not outgrown(lines, step)]
    # A codec that is chosen without the byte-order mark keeps that mark, and the order.
    encoding = json.detect_encoding(re.sub(b"^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)", b"", raw))
    text = raw.decode(encoding)
    line_end = first[0] if (first := _LINE_END.search(text)) else "\n"
    beside: dict[Path, bytes] = {}
    for checked in expanded:
        if output and checked.theorem and checked.theorem.splits:
            name = f"{output.stem}.{len(beside) + 1}.splits"
            stated, files = stating(checked.theorem.splits, output.with_name(name))
            *helpers, own = checked.expansion
            checked = replace(checked, expansion=(*helpers, replace(own, splits=stated)))
            beside |= files
        if checked.source:
            changes[checked.source] = partial(explicit, checked, line_end=line_end)
    return ExplicitProof(_rewritten(text, changes).encode(encoding), result, path, files_named(lines), beside)


def _rewritten(text: str, changes: _Changes) -> str:
    ends = list(_LINE_END.finditer(text))
    starts = [int(text.startswith("\ufeff")), *(end.end() for end in ends)]
    pieces, copied = [], 0
    for source in sorted(changes, key=lambda source: source.line):
        first, last = source.lines[0] - 1, source.lines[-1] - 1
        start, stop = starts[first], ends[last].start() if last < len(ends) else len(text)
        pieces += [text[copied:start], changes[source](text[start:stop])]
        copied = stop
    return "".join((*pieces, text[copied:]))


def outgrown(lines: Iterable[Line], checked: CheckedStep) -> list[Passage]:
    """Return the `tndpq` lines that are too low for the steps that were found."""
    if (needed := lowest_version(checked.expansion)) == 1:
        return []
    return [
        line.source
        for line in lines
        if isinstance(line.statement, Version) and line.statement.number < needed and line.source
    ]


def needs_own_version(lines: Sequence[Line], steps: Iterable[CheckedStep]) -> bool:
    """Return whether the file might say something else in the version that these steps need.

    From version 2 a quoted date matches other rows, and version 3 has its own way to read a table.
    """
    statements = [line.statement for line in lines]
    if needed_version(steps) > 2 and any(isinstance(statement, DataLine) for statement in statements):
        return True
    return Version(1) in statements and lowest_version(statements) > 1


def needed_version(steps: Iterable[CheckedStep]) -> int:
    return lowest_version(line for checked in steps for line in checked.expansion)


def raised(version_line: str, steps: Iterable[CheckedStep]) -> str:
    """Return a `tndpq` line with the version that allows what was found for these steps."""
    number = _words(version_line)[-1]
    return f"{version_line[: number.start()]}{needed_version(steps)}{version_line[number.end() :]}"


def _words(statement: str) -> list[re.Match[str]]:
    # A lone carriage return ends a comment too. This stand-in keeps every offset.
    return tokens(statement.replace("\r", "\n"))


def explicit(checked: CheckedStep, statement: str, line_end: str) -> str:
    """Return the helper steps, then the statement with its rule and premises in place of `auto`."""
    *helpers, last = checked.expansion
    auto, *hints = _words(statement)[-max(1, 2 * len(checked.step.premises)) :]
    pieces = [statement[: auto.start()], printer.justification(last)]
    copied = auto.end()
    for hint in hints:
        between = statement[copied : hint.start()]
        pieces.append(between if between.strip() else "")
        copied = hint.end()
    own = "".join((*pieces, statement[copied:]))
    if not helpers:
        return own
    # A file's first statement may be indented, but after a helper it would be a continuation.
    return line_end.join((*map(printer.statement, helpers), own.lstrip()))
