"""A proof file with each `auto` spelled out, and every other byte as it was."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tndpq.checker.files import check_text
from tndpq.checker.model_sources import stating
from tndpq.checker.results import CheckedFile, CheckedStep
from tndpq.files import decode, encoding_of, read_bytes
from tndpq.prover.auto.replay import Auto
from tndpq.syntax import printer
from tndpq.syntax.parser import parse_text
from tndpq.syntax.spans import tokens
from tndpq.syntax.statements import files_named

_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Spelled:
    """Where the result is `invalid`, or an `auto` failed, that text is unchanged."""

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
        """The names that would mean another file in a copy written there."""
        real = os.path.realpath
        return [name for name in self.named if real(output.parent / name) != real(self.path.parent / name)]


def spell_out(path: Path, data: Path | None = None, output: Path | None = None) -> Spelled:
    """With an `output`, a long tree of splits goes in a file beside it."""
    raw = read_bytes(path)
    plain = decode(raw, str(path))
    result = check_text(plain, str(path), path.parent, data, summon=Auto)
    if result.invalid:
        return Spelled(raw, result, path, ())
    # These keep the mark and the byte order.
    encoding = encoding_of(raw, ("utf_8", "utf_16_le", "utf_16_be"))
    text = raw.decode(encoding)
    ends = list(_LINE_END.finditer(text))
    starts = [int(text.startswith("\ufeff")), *(end.end() for end in ends)]
    pieces, copied, beside = [], 0, dict[Path, bytes]()
    for checked in result.steps:
        if checked.expansion and (source := checked.source) and source.file == str(path):
            first, last = source.line - 1, source.line - 1 + source.text.count("\n")
            start, stop = starts[first], ends[last].start() if last < len(ends) else len(text)
            line_end = ends[min(first, len(ends) - 1)][0] if ends else "\n"
            *helpers, own = checked.expansion
            if output and checked.theorem and checked.theorem.splits:
                name = f"{output.stem}.{len(beside) + 1}.splits"
                said, files = stating(checked.theorem.splits, output.with_name(name))
                checked = replace(checked, expansion=(*helpers, replace(own, splits=said)))
                beside |= files
            pieces += [text[copied:start], explicit(text[start:stop], checked, line_end)]
            copied = stop
    named = files_named(parse_text(plain, str(path))[0])
    return Spelled("".join((*pieces, text[copied:])).encode(encoding), result, path, named, beside)


def explicit(statement: str, checked: CheckedStep, line_end: str) -> str:
    """The helper steps, then the statement with its rule and premises in place of `auto` and its hints."""
    *helpers, last = checked.expansion
    # A lone carriage return ends a comment too. This stand-in keeps every offset.
    auto, *hints = tokens(statement.replace("\r", "\n"))[-max(1, 2 * len(checked.step.premises)) :]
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
