"""From a path, standard input or a frame to a counted table."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from tndpq.errors import TndpqError
from tndpq.files import STANDARD_INPUT, require_hash
from tndpq.prose import prose, quoted
from tndpq.table_spec import Let, TableSpec, Where
from tndpq.tables.counts.names import Names
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.counts.table import CountedTable
from tndpq.tables.engines.raw import RawTable
from tndpq.tables.notes import Remark, SkippedTitles
from tndpq.tables.option_resolution import decimal_marks, open_file
from tndpq.tables.options import Options, both_forms, parse_options, require_applicable
from tndpq.tables.read.bad_cells import NAME_ENCODING
from tndpq.tables.read.cells import DecimalMarks, all_numbers, readings
from tndpq.tables.read.stored import Stored


def open_table(source: object, spec: TableSpec) -> CountedTable:
    """Read the header of a path, of standard input (the str "-") or of a frame, and check the spec."""
    options = parse_options(spec.options, spec.before_version_3)
    for statement in chain[Let | Where](spec.lets, spec.wheres):
        from tndpq.tables.counts.conditions import require_sensible

        require_sensible(statement)
    if spec.memberships:
        from tndpq.tables.counts.membership_lines import require_sensible_memberships

        require_sensible_memberships(spec)
    opened = _open(source, spec, options)
    hints = [*map(str, opened.notes), *_hints(opened)]
    return table_over(opened, spec, decimal_marks(opened, options), hints)


def table_over(
    opened: RawTable, spec: TableSpec, marks: DecimalMarks, hints: Sequence[str] = ()
) -> CountedTable:
    """Return the table of a source that is already open."""
    names = Names(opened.header, spec, f"`{opened.name}`" if opened.path else opened.name, hints)
    if spec.unit is None:
        scanner = Scanner(opened, names, spec, marks)
    else:
        from tndpq.tables.counts.units import UnitScanner

        scanner = UnitScanner(opened, names, spec, marks)
    if names.probability_variable is not None and names.columns(names.probability_variable):
        remark = prose(
            quoted(names.probability_variable),
            " stands for its probabilities, not for the column of that name",
        )
        scanner.note([Remark(remark)])
    return CountedTable(opened.name, spec, names, scanner)


def drawn_in_slices(table: CountedTable, by: str | None) -> CountedTable:
    """Under `unit`, return the table with a draw in each value of this variable. Call it before counting."""
    if by is None or table.spec.unit is None or (scanner := table.scanner) is None:
        return table
    table.bind([by])
    return table_over(scanner.source, replace(table.spec, by=by), scanner.marks)


def _hints(opened: RawTable) -> Iterator[str]:
    """Yield the options to try if a column is not found."""
    if opened.separator and (len(opened.header) == 1 or re.search("[,;\t|]", "".join(opened.header))):
        yield f"if the columns are split wrongly, give {both_forms('separator', ';')}"
    if "\ufffd" in "".join(opened.header):
        yield f"some names are not text in the encoding tried: {NAME_ENCODING}"
    doubtful = len(opened.header) == 1 or not all(opened.header[1:]) or any(map(readings, opened.header))
    below = (cells[0] for cells in opened.sample if not all_numbers(cells[:1]) and all_numbers(cells[1:]))
    titled = any(isinstance(note, SkippedTitles) for note in opened.notes)
    if opened.sample and (doubtful or any(below) or titled):
        yield f"if the column names are on another line, give its number: {both_forms('header', '2')}"
    if opened.sample and any(map(readings, opened.header)):
        yield f"if the file has no column names, give {both_forms('header', '0')}"


def _open(source: object, spec: TableSpec, options: Options) -> RawTable:
    if isinstance(source, RawTable):
        return source
    if not isinstance(source, str | os.PathLike):
        from tndpq.tables.engines.databases.opening import is_relation, open_relation
        from tndpq.tables.engines.frames.grouping import open_frame

        frame = open_relation(source) if is_relation(source) else open_frame(source)
        require_applicable(spec.options, "frame", frame.name)
        frame.in_utc = options.in_utc
        if spec.sha256 is not None:
            raise TndpqError("sha256", f"{frame.name} has no bytes to compare with `sha256`", "give the file")
        return frame
    name = os.fsdecode(source)
    if isinstance(source, str) and re.match(r"(?i)postgres(ql)?(\+\w+)?://", name):
        from tndpq.tables.engines.databases.opening import open_url

        require_applicable(spec.options, "postgresql", "the database")
        return open_url(name, spec.options.get("query"))
    if re.match(r"(?i)[a-z][a-z0-9+:]+://", name) and not os.path.exists(name):
        message = f"`{name}` is a URL, and the only one that tndpq reads is postgresql://"
        raise TndpqError("file", message, "download it first, or give the path of its file")
    # A certificate could not name any of these again. A proof's `data` line gives a Path, and never pipes.
    piped = isinstance(source, str) and source in STANDARD_INPUT
    stored = Stored(None, "standard input") if piped else Stored(Path(name), name)
    if spec.sha256 is not None:
        message = f"{stored.label} is not the table that the proof was made from"
        advice = "get the original file, or run the audit again on this one"
        require_hash(stored.content, spec.sha256, stored.sha256, message, advice)
    return open_file(stored, options, spec.options, pinned=spec.sha256 is not None)
