"""JSON Lines, as records of text. Numbers keep their digits, and an absent key is an empty cell."""

import json
from collections.abc import Iterator

from tndpq.errors import TndpqError
from tndpq.tables.read.cells import number_text, text_of
from tndpq.tables.read.delimited import lines
from tndpq.tables.read.layout import Record, require_width
from tndpq.tables.read.stored import Stored


def json_records(stored: Stored, encoding: str) -> Iterator[Record]:
    """First the header, which is every key that any line has."""
    keys: dict[str, object] = {}
    for _, row in _objects(stored, encoding):
        keys.update(row)
        require_width(len(keys), stored.label)
    if not keys:
        message = f"{stored.label} is empty"
        raise TndpqError("data", message, "each line needs an object with a key for each column")
    yield Record(0, list(keys))
    for line, row in _objects(stored, encoding):
        yield Record(line, [cell if type(cell) is str else _text(cell) for cell in map(row.get, keys)])


def _text(cell: object) -> str:
    nested = isinstance(cell, list | dict)
    return json.dumps(cell, ensure_ascii=False, sort_keys=True) if nested else text_of(cell)


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    row = dict(pairs)
    for key, cell in pairs if len(row) < len(pairs) else ():
        if row[key] != cell:
            raise ValueError(f"the key `{key}` has two values")
    return row


def _objects(stored: Stored, encoding: str) -> Iterator[tuple[int, dict[str, object]]]:
    decode = json.JSONDecoder(parse_float=number_text, parse_int=str, object_pairs_hook=_object).decode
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
