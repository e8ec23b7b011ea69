"""Counts written as a CSV file that reads back exactly, whatever its names and values hold."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote

from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Cell, Weight
from tndpq.kernel.values import Key, Value
from tndpq.recipe import ProbabilityColumn, Recipe
from tndpq.tables.counts.names import folded
from tndpq.text import unused

# What starts a formula, in a cell or after another locale's separator, and what reading would trim.
_UNSAFE = re.compile(r'[%";]|^[\s=+@＝＋－＠-]|\s\Z|(?<=,)[\s=+@-]')


def write_counts(
    variables: Sequence[str],
    counts: Mapping[tuple[Cell, ...], Weight],
    blanks: Mapping[Key, Weight],
    recipe: Recipe,
    values: Sequence[Value],
) -> tuple[bytes, Recipe]:
    """`blanks` are the rows without a target. They stay, since they bear on what may be called fair."""
    chance = recipe.probabilities[0].variable if recipe.probabilities else None
    taken = list(variables)
    lines = tuple(
        ProbabilityColumn(chance, value, _new_column(f"p_{value.spelling}", taken))
        for value in values
        if chance is not None and value
    )
    weight = _new_column("n", taken)
    header, columns = [], []
    for name, cells in zip(variables, zip(*counts, *blanks, strict=True), strict=True):
        if name == chance:
            header += [line.column for line in lines]
            written = {
                cell: _chances(cell, values) if cell else "," * (len(lines) - 1) for cell in set(cells)
            }
        else:
            header.append(name)
            written = {cell: _value(cell) for cell in set(cells)}
        columns.append(map(written.__getitem__, cells))
    weights = map(str, [*counts.values(), *blanks.values()])
    rows = sorted(map(",".join, zip(*columns, weights, strict=True)))
    content = "\n".join([",".join(map(_escape, [*header, weight])), *rows, ""]).encode()
    return content, Recipe(
        exact=recipe.exact,
        sha256=hashlib.sha256(content).hexdigest(),
        options={"escape": "percent"},
        target=recipe.target,
        weight=weight,
        probabilities=lines,
        ranges=dict(recipe.ranges),
    )


def _new_column(name: str, taken: list[str]) -> str:
    taken.append(unused(name, lambda free: folded(free) in map(folded, taken)))
    return taken[-1]


def _value(value: Value) -> str:
    plain = value.number is not None and value.spelling[0] != "+"
    return value.spelling if plain else _escape(value.spelling)


def _escape(text: str) -> str:
    text = _UNSAFE.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), text)
    if not text.isprintable():
        text = "".join(char if char.isprintable() else quote(char, errors="surrogatepass") for char in text)
    return f'"{text}"' if "," in text else text


def _chances(chances: Sequence[int], values: Iterable[Value]) -> str:
    whole = sum(chances)
    places = len(str(whole)) - 1
    if whole != 10**places:
        raise TndpqError("probability", f"probabilities out of {whole} cannot be written as decimals")
    parts = (divmod(part, whole) for part, value in zip(chances, values, strict=True) if value)
    return ",".join(f"{units}.{rest:0{places}}" if places else str(units) for units, rest in parts)
