"""Counts written as a CSV file that reads back exactly, whatever its names and values hold."""

import hashlib
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, compress
from math import isnan
from typing import Any
from urllib.parse import quote

from tndpq.errors import TndpqError
from tndpq.kernel.adjustment import Control, Sample
from tndpq.kernel.trusted import Cell, Weight
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.recipe import ProbabilityColumn, Recipe
from tndpq.tables.counts.columns.counts import Coded, ColumnCounts
from tndpq.tables.counts.names import folded
from tndpq.tables.counts.spellings import hidden_name, texts_apart
from tndpq.text import unused

# What starts a formula, in a cell or after another locale's separator, and what reading would trim.
_UNSAFE = re.compile(r'[%";]|^[\s=+@＝＋－＠-]|\s\Z|(?<=,)[\s=+@-]')
_AT_ONCE = 50_000
_Writer = Callable[[Any], str]


def write_counts(
    variables: Sequence[str],
    hidden: Sequence[str],
    counts: Mapping[tuple[Cell, ...], Weight],
    blanks: Mapping[Key, Weight],
    recipe: Recipe,
    values: Sequence[Value],
    sample: Sample | None = None,
) -> tuple[bytes, Recipe]:
    """`blanks` are the rows without a target. They stay, since they bear on what may be called fair.

    So do merged spellings: `counts` are over the variables and then the `hidden` ones.
    A `sample` of the same variables adds its controls to each row that has a target.
    """
    chance = recipe.probabilities[0].variable if recipe.probabilities else None
    controls = list(sample.controls if sample else ())
    taken = [*variables, *controls]
    lines = tuple(
        ProbabilityColumn(chance, value, _new_column(f"p_{value.spelling}", taken))
        for value in values
        if chance is not None and value
    )
    weight = _new_column("n", taken)
    shares = [line.column for line in lines]
    header = [heading for name in variables for heading in (shares if name == chance else [name])]
    writers = [partial(_chances, values=values) if name == chance else _spelling for name in variables]
    parts: Iterable[Sequence[str]]
    if isinstance(counts, ColumnCounts) and not (hidden or blanks or sample):
        parts = _rows_of_columns(counts, writers)
    else:
        parts = [_rows_of_cells(dict(zip(variables, writers, strict=True)), hidden, counts, blanks, sample)]
    file = io.BytesIO()
    for rows in chain([[",".join(map(_escape, [*header, *controls, weight]))]], parts):
        file.write("\n".join([*rows, ""]).encode())
    content = file.getvalue()
    return content, Recipe(
        exact=recipe.exact,
        sha256=hashlib.sha256(content).hexdigest(),
        options={"escape": "percent"},
        target=recipe.target,
        looks=recipe.looks,
        waived=recipe.waived,
        weight=weight,
        probabilities=lines,
        ranges=dict(recipe.ranges),
        distinct=tuple(name for name in recipe.distinct if name in taken),
    )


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
            written = {pair: _cell(text) for pair, text in texts_apart(set(cells)).items()}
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
    return Coded(texts, column.codes) if column.has_chances else Coded.of(texts, column.codes)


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


def _spelling(value: Value) -> str:
    return _cell(value.spelling)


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
