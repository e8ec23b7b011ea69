"""JSON and JSON Lines, as records of text. Numbers keep their digits, and an absent key is an empty cell."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tndpq import limits
from tndpq.cell_text import number_text, text_of
from tndpq.errors import TndpqError
from tndpq.tables.read.bad_cells import NAME_ENCODING, bad_cell
from tndpq.tables.read.delimited import lines
from tndpq.tables.read.layout import Record, require_width
from tndpq.tables.read.stored import Stored

_Numbered = Iterable[tuple[int, dict[str, object]]]
_TWO_VALUES = bad_cell("data", "an object gives that key two values")


def json_records(stored: Stored, encoding: str, whole: bool) -> Iterator[Record]:
    """Yield a header of every key that any row has, and then the rows. A `whole` file is one value."""
    table = _table(stored, encoding) if whole else []

    def rows(decode: Callable[[str], Any]) -> _Numbered:
        return enumerate(table, 1) if whole else _objects(stored, encoding, decode)

    keys: dict[str, object] = {}
    for _, row in rows(_decode_for_keys):
        keys.update(row)
        require_width(len(keys), stored.label)
    if not keys:
        message = f"{stored.label} is empty"
        raise TndpqError("data", message, "each row needs an object with a key for each column")
    if re.search("[\udc80-\udcff]", "".join(keys)):  # Its rows would be empty in the column that it names.
        raise TndpqError("encoding", f"a key in {stored.label} is not {encoding} text", NAME_ENCODING)
    yield Record(0, list(keys))
    for line, row in rows(_decode):
        yield Record(line, [cell if type(cell) is str else _text(cell) for cell in map(row.get, keys)])


def _text(cell: object) -> str:
    if not isinstance(cell, list | dict):
        return text_of(cell)
    text = json.dumps(cell, ensure_ascii=False, sort_keys=True)
    return _TWO_VALUES if _TWO_VALUES in text else text


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    row = dict(pairs)
    if len(row) < len(pairs):
        for key, cell in pairs:
            if row[key] != cell:
                row[key] = _TWO_VALUES
    return row


_decode = json.JSONDecoder(
    parse_float=number_text, parse_int=str, object_pairs_hook=_object, strict=False
).decode
_decode_for_keys = json.JSONDecoder(parse_float=str, parse_int=str, strict=False).decode
"""It calls no Python function for a row or a number, and so is twice as quick."""


def _table(stored: Stored, encoding: str) -> list[dict[str, object]]:
    if stored.content.stat().st_size > limits.JSON_BYTES:
        message = f"{stored.label} is one JSON value, larger than the limit of {limits.JSON_BYTES >> 20} MiB"
        raise TndpqError("limit", message, "save it as JSON Lines, CSV or Parquet")
    try:
        rows = _rows(_decode("".join(lines(stored, encoding, longest=limits.JSON_BYTES))))
        if not all(isinstance(row, dict) for row in rows):
            raise ValueError("some row is not an object")
    except (ValueError, RecursionError) as problem:
        reason = "it is nested too deeply" if isinstance(problem, RecursionError) else problem
        advice = "write a list of objects, or what pandas's to_json writes"
        raise TndpqError("data", f"cannot read {stored.label} as a JSON table: {reason}", advice) from None
    return rows


def _rows(table: Any) -> list[Any]:
    """Return the rows of a list of objects, an object of lists, or any pandas layout that names columns."""
    match table:
        case list():
            return table
        case dict() if _TWO_VALUES in table.values():
            raise ValueError("one of its keys has two values")
        case {"schema": {"fields": list()}, "data": list() as rows}:
            return rows
        case {"columns": list() as names, "data": list() as rows} if all(type(row) is list for row in rows):
            _require_even([names, *rows])
            return [_object(list(zip(map(text_of, names), row, strict=True))) for row in rows]
        case dict() if all(type(column) is list for column in table.values()):
            first: list[Any] = next(iter(table.values()), [])
            if len(table) == 1 and all(type(row) is dict for row in first):
                return first
            _require_even(table.values())
            return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        case dict() if all(type(column) is dict for column in table.values()):
            index = {key: None for column in table.values() for key in column}
            if all(map(str.isdecimal, table)) and not all(map(str.isdecimal, index)):
                return list(table.values())  # Its own keys number the rows.
            _require_even([index, *table.values()])
            if any(_TWO_VALUES in column.values() for column in table.values()):
                raise ValueError("two of its rows have the same key")
            return [{name: column[key] for name, column in table.items()} for key in index]
    raise ValueError("it is neither a list of rows nor an object of columns")


def _require_even(parts: Iterable[Any]) -> None:
    if len(set(map(len, parts))) > 1:
        raise ValueError("its rows or columns differ in length")


def _objects(stored: Stored, encoding: str, decode: Callable[[str], Any]) -> _Numbered:
    for number, line in enumerate(lines(stored, encoding), 1):
        if not line.strip():
            continue
        try:
            row = decode(line)
            if not isinstance(row, dict):
                raise ValueError("it is a list or a single value")
        except (ValueError, RecursionError) as problem:
            reason = "it is nested too deeply" if isinstance(problem, RecursionError) else problem
            raise TndpqError(
                "data",
                f"line {number} of {stored.label} is not one JSON object: {getattr(reason, 'msg', reason)}",
                'write one object on each line, as pandas does with to_json(orient="records", lines=True)',
            ) from None
        yield number, row
