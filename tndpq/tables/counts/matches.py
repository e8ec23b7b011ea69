"""A decision or an outcome may not be made by a test that matches no row, or passes over a stray value."""

import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.table_spec import Atom, Bins, Comparison, Let, Period, TableSpec, atoms, dates_named, named, orders
from tndpq.tables.counts import conditions
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.counts.table import CountedTable
from tndpq.tables.engines.raw import TooManyCells
from tndpq.tables.read.cells import NO_NUMBER, how_to_drop
from tndpq.text import name_listing, value_order

_SHOWN = 8
_SHORT = {"y": "yes", "n": "no", "t": "true", "f": "false"}
_JOINTS = re.compile(r"(?<=[^\W\d_])[ _.-]+(?=[^\W\d_])")


def require_matches(table: CountedTable, variables: Iterable[str]) -> None:
    """Refuse a test behind these variables, which are already counted, that could come out only one way."""
    if (scanner := table.scanner) is None:
        return
    for variable in variables:
        for let in (lets := scanner.names.needed([variable])[1]):
            if let.name not in scanner.tested:  # Only the rows that `where` keeps have been read for it.
                with suppress(TooManyCells):
                    scanner.scan([let.name], filtered=False)
            for atom in atoms(let):
                if cells := scanner.tested.get(let.name, {}).get(atom.column):
                    _require_match(table, let, atom, cells)
                    _require_no_stray(scanner, lets, let, atom, cells)


def _require_no_stray(
    scanner: Scanner, lets: Sequence[Let], let: Let, atom: Atom, cells: list[Value]
) -> None:
    """Refuse a stray value that none of the `lets` names, unless `where` leaves it out."""
    if isinstance(atom, Period) or orders(atom) or dates_named(atom):
        return
    column, spec = atom.column, scanner.spec
    tests = (test for other in lets for test in atoms(other) if test.column == column)
    tested = {value for test in tests for value in named(test)}
    if (error := stray_value(spec, column, tested, cells, let)) and spec.wheres:
        scan = scanner.scan([column])
        error = stray_value(
            spec, column, tested, scan.values[column].take(scan.kept).compact().values.listed, let
        )
    if error:
        raise error


def _require_match(table: CountedTable, let: Let, atom: Atom, cells: list[Value]) -> None:
    """Refuse a test that decides nothing. `cells` are the column's values, or stand-ins for them."""
    if isinstance(atom, Period):
        return
    column, as_text, only = atom.column, table.spec.dates_as_text, len([*atoms(let)]) == 1
    way = ""
    if orders(atom) or dates_named(atom):
        results = set(conditions.derive(Let(let.name, atom), {column: cells}, as_text)) - {MISSING}
        # Beside other tests, one that every row meets may be a mere check.
        if len(results) > 1 or ("true" in results and not (only and orders(atom))):
            return
        cuts = name_listing(named(atom), 3)
        fault = f"no row of `{column}` is {cuts}"
        if orders(atom):
            fault = f"all rows of `{column}` lie on one side of {cuts}"
            fault = f"all rows of `{column}` fall in one bin" if isinstance(atom, Bins) else fault
    else:
        known = {*cells, *table.spec.ranges.get(column, ())}
        if let.definition != Comparison(column, "=", MISSING):  # Elsewhere, to name it is a mere precaution.
            known.add(MISSING)
        if not (absent := [value for value in named(atom) if value not in known]):
            return
        fault = f"no row of `{column}` is {name_listing(absent, 3)}"
        way = f"; if that value is meant, declare it with --values {shlex.quote(f'{column} = …')}"
    values = sorted(table.found_unbound(column) - {MISSING}, key=value_order)
    if orders(atom) and len(values) > _SHOWN:
        held = f"runs from `{values[0]}` to `{values[-1]}`"
    else:
        held = f"holds {name_listing(values, _SHOWN)}" if values else "is empty"
    message = f"{fault}, so the test for that in `{let.name}` decides nothing"
    raise TndpqError("unknown-value", message, f"`{column}` {held}{way}", about=let)


def _bare(value: Value) -> str:
    """Return a value without the marks that carry no meaning. Those of `A-` and `>50K` do."""
    word = _JOINTS.sub("", value.strip(" .,;:!'\"`"))
    return _SHORT.get(word, word)


def stray_value(
    spec: TableSpec, column: str, named: Collection[Value], occurring: Iterable[Value], about: object = None
) -> TndpqError | None:
    """Return the error if a test for the `named` values passes over one that is not declared."""
    if column in spec.ranges:
        return None
    words = {_bare(value): value for value in named if value and value.number is None}
    for value in sorted({cell for cell in occurring if cell and cell.number is None}.difference(named)):
        if value in NO_NUMBER:
            meaning, way = "an empty cell", how_to_drop(value.spelling)
        elif _bare(value) in words and column not in spec.distinct:
            meaning, way = f"`{words[_bare(value)]}`", "if it does, name both in the test"
        else:
            continue
        declared = f"--values {shlex.quote(f'{column} = …')}"
        return TndpqError(
            "no-positive",
            f"`{column}` holds `{value}`, which may mean {meaning}, but would count as any other value",
            f"{way}; if it is a value of its own, declare them all with {declared}",
            about=about,
        )
    return None
