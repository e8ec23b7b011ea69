"""Counts written as a CSV file that reads back exactly, whatever its names and values hold."""

import hashlib
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, compress
from math import isnan
from typing import Any, NamedTuple
from urllib.parse import quote

from tndpq.errors import TndpqError
from tndpq.kernel.adjustment import Control, Sample
from tndpq.kernel.trusted import Cell, Unsettled, Weight
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.table_spec import Comparison, ProbabilityColumn, TableSpec, Where
from tndpq.tables.counts.columns.counts import Coded, ColumnCounts
from tndpq.tables.counts.names import folded
from tndpq.tables.counts.spellings import hidden_name, texts_apart
from tndpq.tables.read.cells import Numbered, as_number
from tndpq.text import unused

# What starts a formula, in a cell or after another locale's separator, and what reading would trim.
_UNSAFE = re.compile(r'[%";]|^[\s=+@＝＋－＠-]|\s\Z|(?<=,)[\s=+@-]')
_AT_ONCE = 50_000
_KEPT = "yes"
_Writer = Callable[..., str]


class CountsToWrite(NamedTuple):
    """`counts` are over the variables and then the `hidden` ones, which keep merged spellings apart.

    The `blanks`, which have no target, and the `unsettled` rows bear on what may be called fair.
    A `sample` of the same variables adds its controls to each row that has a target.
    """

    hidden: Sequence[str]
    counts: Mapping[tuple[Cell, ...], Weight]
    blanks: Mapping[Key, Weight]
    unsettled: Unsettled
    sample: Sample | None


def write_counts(
    variables: Sequence[str],
    whole: CountsToWrite,
    sliced: CountsToWrite | None,
    spec: TableSpec,
    values: Sequence[Value],
) -> tuple[bytes, TableSpec]:
    """The rows that `unit` drew within slices have a weight column of their own.

    Unsettled rows stay so under a new `where`: its column is empty in those dropped, and spelt another way
    in those kept.
    """
    chance = spec.probabilities[0].variable if spec.probabilities else None
    controls = list(whole.sample.controls if whole.sample else ())
    taken = [*variables, *controls]
    lines = tuple(
        ProbabilityColumn(chance, value, _new_column(f"p_{value.spelling}", taken))
        for value in values
        if chance is not None and value
    )
    draws = [whole, sliced] if sliced else [whole]
    marked = [_new_column("kept", taken)] if any(any(each.unsettled[:2]) for each in draws) else []
    weights = [_new_column(name, taken) for name in ("n", "n_in_slice")[: len(draws)]]
    shares = [line.column for line in lines]
    header = [heading for name in variables for heading in (shares if name == chance else [name])]
    numbered = set[int]()

    def spelling(name: str, value: Value, text: str | None = None) -> str:
        """A value's number follows a semicolon. Every other semicolon is escaped."""
        cell = _cell(value.spelling if text is None else text)
        if not isinstance(value, Numbered):
            return cell
        numbered.add(header.index(name) + 1)
        after = f";{as_number(value)}"
        return f'{cell[:-1]}{after}"' if cell.endswith('"') else cell + after

    writers: dict[str, _Writer] = {name: partial(spelling, name) for name in variables}
    if chance in writers:
        writers[chance] = partial(_chances, values=values)
    parts: Iterable[Sequence[str]]
    if isinstance(whole.counts, ColumnCounts) and not (
        whole.hidden or whole.blanks or controls or marked or sliced
    ):
        parts = _rows_of_columns(whole.counts, [*writers.values()])
    else:
        parts = [_rows(writers, each, bool(marked)) for each in draws]
        if sliced:
            cut = (row.rpartition(",") for row in parts[1])
            parts = [[f"{row},0" for row in parts[0]], [f"{cells},0,{n}" for cells, _, n in cut]]
    file = io.BytesIO()
    for rows in chain([[",".join(map(_escape, [*header, *controls, *marked, *weights]))]], parts):
        file.write("\n".join([*rows, ""]).encode())
    content, order = file.getvalue(), " ".join(map(str, sorted(numbered)))
    return content, TableSpec(
        exact=spec.exact,
        sha256=hashlib.sha256(content).hexdigest(),
        options={"escape": "percent"} | ({"order": order} if order else {}),
        target=spec.target,
        looks=spec.looks,
        waived=spec.waived,
        weight=weights[0],
        by=spec.by if sliced else None,
        slice_weight=weights[1] if sliced else None,
        wheres=tuple(Where(Comparison(name, "=", Value(_KEPT))) for name in marked),
        probabilities=lines,
        ranges=dict(spec.ranges),
        distinct=tuple(name for name in spec.distinct if name in taken),
    )


def _rows(writers: Mapping[str, _Writer], draw: CountsToWrite, marked: bool) -> list[str]:
    hidden, counts, blanks, (dropped, kept, *_), sample = draw
    if not marked:
        return _rows_of_cells(writers, hidden, counts, blanks, sample)

    def rows(mark: str, *others: Any) -> Iterator[str]:
        cut = (row.rpartition(",") for row in _rows_of_cells(writers, *others))
        return (f"{cells},{mark},{n}" for cells, _, n in cut)

    controls = "," * len(sample.controls if sample else ())
    found = [*rows(controls, (), {}, dropped, None)] if dropped else []
    if kept and not (hidden or sample):  # Those say nothing of which rows these are.
        counts = {cell: rest for cell, n in counts.items() if (rest := n - kept.get(cell, 0))}
        found += rows(_KEPT.upper(), (), kept, {}, None)
    return [*(rows(_KEPT, hidden, counts, blanks, sample) if counts or blanks else ()), *found]


def _rows_of_cells(
    writers: Mapping[str, _Writer],
    hidden: Sequence[str],
    counts: Mapping[tuple[Cell, ...], Weight],
    blanks: Mapping[Key, Weight],
    sample: Sample | None,
) -> list[str]:
    padded = (cell + (MISSING,) * len(hidden) for cell in blanks)
    by_column: Iterable[Sequence[Any]] = zip(*(sample.cells if sample else counts), *padded, strict=True)
    held, columns = dict(zip([*writers, *hidden], by_column, strict=True)), []
    for name, writer in writers.items():
        cells = held[name]
        if hidden_name(name) in held:
            cells = list(zip(cells, held[hidden_name(name)], strict=True))
            written = {pair: writer(pair[0], text) for pair, text in texts_apart(set(cells)).items()}
        else:
            written = {cell: writer(cell) for cell in set(cells)}
        columns.append(map(written.__getitem__, cells))
    if sample:
        return sorted(_with_controls([*map(",".join, zip(*columns, strict=True))], sample, blanks))
    weights = map(str, [*counts.values(), *blanks.values()])
    return sorted(map(",".join, zip(*columns, weights, strict=True)))


def _rows_of_columns(counts: ColumnCounts, writers: Sequence[_Writer]) -> Iterator[list[str]]:
    """The same, a part at a time. With its comma no text begins another, so rows sort as their cells do."""
    counts = counts.added()
    texts = [_written(column, writer) for column, writer in zip(counts.columns, writers, strict=True)]
    order, _ = counts.combinations(texts)
    weights = Coded([*map(str, counts.weights.distinct)], counts.weights.codes)
    for start in range(0, len(order), _AT_ONCE):
        cells = (each.cells(order[start : start + _AT_ONCE]) for each in (*texts, weights))
        yield list(map("".join, zip(*cells, strict=True)))


def _written(column: Coded, writer: _Writer) -> Coded:
    texts = [f"{writer(cell)}," for cell in column.each()]
    # Probabilities are all of one length, so their texts rise as they do.
    return Coded(texts, column.codes) if column.has_probabilities else Coded.of(texts, column.codes)


def _with_controls(cells: list[str], sample: Sample, blanks: Mapping[Key, Weight]) -> Iterator[str]:
    """`cells` are the sample's and then the blanks', as they are written."""
    for start in range(0, len(sample.cell), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        own = map(cells.__getitem__, sample.cell[part].tolist())
        controls = (_control_cells(each, sample.profile[part]) for each in sample.controls.values())
        weights = (str(int(weight)) for weight in sample.weights[part].tolist())
        yield from map(",".join, zip(own, *controls, weights, strict=True))
    for cell, weight in zip(cells[len(sample.cells) :], blanks.values(), strict=True):
        yield f"{cell}{',' * len(sample.controls)},{weight}"


def _control_cells(control: Control, profiles: Sequence[int]) -> list[str]:
    numbers = control.numbers[profiles].tolist()
    if control.labels is None:
        return ["" if isnan(number) else repr(number) for number in numbers]
    written = [_cell(label.spelling) for label in control.labels]
    return [written[int(number)] for number in numbers]


def _new_column(name: str, taken: list[str]) -> str:
    taken.append(unused(name, lambda free: folded(free) in map(folded, taken)))
    return taken[-1]


def _cell(text: str) -> str:
    plain = Value(text).number is not None and text[0] != "+" and text[-1] != " "
    return text if plain else _escape(text)


def _escape(text: str) -> str:
    text = _UNSAFE.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), text)
    if not text.isprintable():
        text = "".join(char if char.isprintable() else quote(char, errors="surrogatepass") for char in text)
    return f'"{text}"' if "," in text else text


def _chances(chances: Sequence[int], values: Sequence[Value]) -> str:
    if not chances:
        return "," * (sum(map(bool, values)) - 1)
    whole = sum(chances)
    places = len(str(whole)) - 1
    if whole != 10**places:
        raise TndpqError("probability", f"probabilities out of {whole} cannot be written as decimals")
    digits = [str(part).zfill(places + 1) for part in compress(chances, values)]
    return ",".join([f"{each[0]}.{each[1:]}" for each in digits] if places else digits)
