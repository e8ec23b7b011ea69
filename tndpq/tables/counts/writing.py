"""Counts written as a CSV file that reads back exactly, whatever its names and values hold.

Under `escape "percent"`, characters that a spreadsheet would take for a formula, or that would not survive in
CSV, are written as in a URL: `=1` is `%3D1`. A spelling that would not read as its value, such as `50%`, is
written as the value with escaped spaces after it. In a column that `order` lists, a semicolon and its number
follow each value: `good;4`. Unsettled rows are marked by a column `kept`.
"""

import hashlib
import heapq
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress
from math import isnan
from urllib.parse import quote

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.edges import reachable
from tndpq.kernel.table.adjustment import Control
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value
from tndpq.table_spec import Comparison, Let, ProbabilityColumn, TableSpec, Where, columns_read
from tndpq.tables.counts.columns import Column, distinct_rows
from tndpq.tables.counts.counts import Counts, too_many_cells
from tndpq.tables.counts.names import folded, hidden_name
from tndpq.tables.counts.spellings import texts_apart
from tndpq.tables.counts.table import CountedTable
from tndpq.tables.read.cells import Numbered, as_number
from tndpq.text import unused

# What starts a formula, in a cell or after another locale's separator, and what reading would trim.
_UNSAFE = re.compile(r'[%";]|^[\s=+@＝＋－＠-]|\s\Z|(?<=,)[\s=+@-]')
_AT_ONCE = 50_000
_KEPT = "yes"
_Writer = Callable[..., str]
_Lines = Iterator[tuple[str, Weight]]
"""Each line's cells, with a comma after each, and its weight, in rising order."""


def write_counts(
    table: CountedTable, variables: Sequence[str], controls: Sequence[str] = ()
) -> tuple[bytes, TableSpec]:
    """Return a CSV of the counts over these variables and the spec's own, and a spec to read it.

    Rows without a target are written too, and unsettled rows stay so under a new `where`: its column is
    empty in those dropped, and spelt another way in those kept. The rows that `unit` drew in slices have a
    weight column of their own.
    """
    variables = [name for name in variables if name not in table.memberships]
    table.use(asked := list(dict.fromkeys([*variables, *table.spec_variables])))
    lets, variables = _kept_definitions(table, asked)
    controls = [name for name in controls if name not in {*asked, *variables}]
    if controls and any(map(table.as_written, variables)):  # Only counts keep spellings apart.
        return write_counts(table, [*asked, *controls], ())
    spec, probability, values = table.spec, table.probability_variable, table.probability_values
    controls = sorted(controls)
    taken = [*variables, *controls, *(let.name for let in lets)]
    lines = tuple(
        ProbabilityColumn(probability, value, _new_column(f"p_{value.spelling}", taken))
        for value in values
        if probability is not None and value
    )
    draws = list(dict.fromkeys([table, table.draw_for(variables)]))
    sliced = len(draws) > 1
    marked = (
        [_new_column("kept", taken)] if any(any(draw.own_unsettled(variables)[:2]) for draw in draws) else []
    )
    weights = [_new_column(name, taken) for name in ("n", "n_in_slice")[: len(draws)]]
    shares = [line.column for line in lines]
    header = [heading for name in variables for heading in (shares if name == probability else [name])]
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
    if probability in writers:
        writers[probability] = partial(_probability_cells, values=values)
    file = io.BytesIO()
    file.write((",".join(map(_escape, [*header, *controls, *marked, *weights])) + "\n").encode())
    for draw, weight in zip(draws, ("{},0", "0,{}") if sliced else ("{}",), strict=True):
        for mark, parts in _parts(draw, writers, controls):
            ending = (f"{mark}," if marked else "") + weight + "\n"
            # With its comma no cell's text begins another's, so these sort as the whole lines would.
            for cells, n in heapq.merge(*parts):
                file.write((cells + ending.format(n)).encode())
    content, order = file.getvalue(), " ".join(map(str, sorted(numbered)))
    return content, TableSpec(
        exact=spec.exact,
        sha256=hashlib.sha256(content).hexdigest(),
        options={"escape": "percent"} | ({"order": order} if order else {}),
        target=spec.target,
        lets=lets,
        looks=spec.looks,
        waived=spec.waived,
        weight=weights[0],
        by=spec.by if sliced else None,
        slice_weight=weights[1] if sliced else None,
        wheres=tuple(Where(Comparison(name, "=", Value(_KEPT))) for name in marked),
        probabilities=lines,
        memberships=spec.memberships,
        ranges=dict(spec.ranges),
        distinct=tuple(name for name in spec.distinct if name in taken),
    )


def _kept_definitions(table: CountedTable, variables: list[str]) -> tuple[tuple[Let, ...], list[str]]:
    """Return the `let` lines that the counts still need, and the variables to count in place of these.

    A row without a target may have any value of what is made from the target. A column could not say so.
    """
    spec = table.spec
    derived = [let for let in spec.lets if let.name in table.outputs - {spec.target}]
    if not (any(let.name in variables for let in derived) and any(table.unanswered(()).values())):
        return (), variables
    needed = reachable({let.name: columns_read(let.definition) for let in derived}, variables)
    lets = tuple(let for let in derived if let.name in needed)
    read = (column for let in lets for column in columns_read(let.definition))
    defined = {let.name for let in lets}
    table.use(counted := [name for name in dict.fromkeys([*variables, *read]) if name not in defined])
    return lets, counted


def _parts(
    draw: CountedTable, writers: Mapping[str, _Writer], controls: Sequence[str]
) -> Iterator[tuple[str, list[_Lines]]]:
    """Yield each mark of the `kept` column with its lines."""
    variables, no_controls = list(writers), "," * len(controls)
    hidden = [written for name in variables if (written := draw.as_written(name))]
    counts = draw.own_count([*variables, *hidden])
    dropped, kept = (Counts.of(variables, cells) for cells in draw.own_unsettled(variables)[:2])
    if hidden or controls:  # Those say nothing of which rows these are.
        kept = Counts.none(variables)
    elif kept:
        counts = Counts.of(variables, {cell: n - kept.get(cell, 0) for cell, n in counts.items()})
    used = iter(sorted(_sample_lines(draw, writers, controls))) if controls else _lines(counts, writers)
    yield _KEPT, [used, _lines(draw.own_unanswered(variables), writers, no_controls)]
    yield "", [_lines(dropped, writers, no_controls)]
    yield _KEPT.upper(), [_lines(kept, writers)]


def _lines(counts: Counts, writers: Mapping[str, _Writer], after: str = "") -> _Lines:
    counts = counts.added()
    if counts.size > limits.CELLS:
        raise too_many_cells(counts.variables)
    texts = [_texts(counts, name, writer) for name, writer in writers.items()]
    order = np.lexsort([np.zeros(counts.size, bool), *(column.codes for column in reversed(texts))])
    for start in range(0, counts.size, _AT_ONCE):
        part = order[start : start + _AT_ONCE]
        weights = counts.weights.tolist(part)
        cells = map(
            "".join, zip(*(column.cells(part) for column in texts), [after] * len(weights), strict=True)
        )
        yield from zip(cells, weights, strict=True)


def _texts(counts: Counts, name: str, writer: _Writer) -> Column:
    """Return a variable's column as it is written, with a comma after each cell."""
    if hidden_name(name) in counts.variables:
        distinct, places = distinct_rows({own: counts.column(own) for own in (name, hidden_name(name))})
        pairs = list(zip(*distinct.values(), strict=True))
        apart = texts_apart(pairs)
        texts = [writer(pair[0], apart[pair]) for pair in pairs]
    else:
        cells, places = counts.column(name).factorized()
        texts = list(map(writer, cells))
    return Column.of([f"{text}," for text in texts], places)


def _sample_lines(draw: CountedTable, writers: Mapping[str, _Writer], controls: Sequence[str]) -> _Lines:
    sample = draw.own_sample(list(writers), controls)
    cells = [
        ",".join(write(own) for write, own in zip(writers.values(), cell, strict=True))
        for cell in sample.cells
    ]
    for start in range(0, len(sample.cell), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        own = map(cells.__getitem__, sample.cell[part].tolist())
        numbers = (_control_cells(control, sample.profile[part]) for control in sample.controls.values())
        weights = map(int, sample.weights[part].tolist())
        yield from zip((",".join(row) + "," for row in zip(own, *numbers, strict=True)), weights, strict=True)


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


def _probability_cells(probabilities: Sequence[int], values: Sequence[Value]) -> str:
    if not probabilities:
        return "," * (sum(map(bool, values)) - 1)
    whole = sum(probabilities)
    places = len(str(whole)) - 1
    if whole != 10**places:
        raise TndpqError("probability", f"probabilities out of {whole} cannot be written as decimals")
    digits = [str(part).zfill(places + 1) for part in compress(probabilities, values)]
    return ",".join([f"{each[0]}.{each[1:]}" for each in digits] if places else digits)
