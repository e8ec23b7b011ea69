"""Inputs that twins share, and that give their group away. The rows decide; a name can only add to them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import cast

import numpy as np
import pandas

from tndpq.models.asking.twins import first_places, joint_codes
from tndpq.models.preparation.coding import is_named_as_dummy, looks_like_code, raised_flags
from tndpq.models.preparation.dependence import (
    Variate,
    association,
    is_product,
    marks_a_group,
    settles,
    settling_together,
)
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.preparation.rows import Rows
from tndpq.models.reservations import Giveaway, Sign
from tndpq.tables.counts.scanning import Scanner

_ROWS, _MANY_TEXTS, _FACTORS = 20_000, 50, 100
_NAMED_ASSOCIATION = 0.3
"""An input that is named after the variable, such as `age_of_car`, is in doubt only if it goes with it."""
_WORD = re.compile(r"[^\W\d_]{2,}")


def giveaways(
    prepared: PreparedInputs, given: Sequence[str], is_read: Callable[[str], bool]
) -> list[Giveaway]:
    """Of every protected variable. `is_read` may be slow, so it is asked only about suspects."""
    rows, roles, is_read = prepared.twins.rows, prepared.twins.roles, cache(is_read)
    held = [name for name in roles.held if name not in roles.dropped]
    held = [name for name in held if name in roles.inputs or name not in given]
    sample = _sample(rows, [*roles.protected, *held])
    variates = {
        name: Variate.of(rows.columns[name].merged, rows.codes[name][sample])
        for name in (*roles.protected, *held)
    }
    texts = [name for name in held if _is_free_text(prepared, name)]
    found, numeric = [], cache(partial(_numeric_columns, prepared, sample))

    def factors(known: np.ndarray) -> dict[str, Variate]:
        return {name: column[known] for name, column in numeric().items()}

    for name in filter(lambda name: np.count_nonzero(variates[name].counts) > 1, roles.protected):
        known = variates[name].codes >= 0
        own, *others = (variates[each][known] for each in sorted(roles.protected, key=name.__ne__))
        columns, weights = {each: variates[each][known] for each in held}, rows.sizes[sample][known]
        signs: dict[str, Sign] = dict.fromkeys(texts, "free text")
        for column in (each for each in held if each not in texts):
            sign = _sign(columns[column], own, others, weights)
            sign = sign or _sign_in_name(rows, column, name, columns[column], own)
            signs |= {column: sign} if sign else {}
        alone = [Giveaway(each, name, sign) for each, sign in signs.items()]
        found += [each for each in alone if each.input not in given and is_read(each.input)]
        rest = {each: column for each, column in columns.items() if each not in signs}
        found += _together(rest, name, own, given, is_read)
        named = {*given, *(each.input for each in found if each.protected == name)}
        rest = {each: column for each, column in rest.items() if each not in named}
        found += _products(rest, name, own, partial(factors, known), is_read)
    # Only its name made such a dummy follow, and no row shows it at 1.
    idle = [Giveaway(each, by, "name") for each, by in roles.coded.items() if len(rows.columns[each]) < 2]
    return [*found, *(each for each in idle if is_read(each.input))]


def _sample(rows: Rows, names: Sequence[str]) -> np.ndarray:
    """Rows in random order. Of a table that repeats every row, as if it had each fewer times."""
    patterns = joint_codes([rows.codes[name] for name in names], len(rows.weights))
    counts, order = np.bincount(patterns), np.argsort(patterns, kind="stable")
    copy = np.arange(len(order)) - (counts.cumsum() - counts)[patterns[order]]
    kept = order[copy % counts.min() == 0] if len(counts) > _MANY_TEXTS else order
    return np.random.default_rng(0).permutation(kept)[:_ROWS]


def _sign(column: Variate, own: Variate, others: Sequence[Variate], weights: np.ndarray) -> Sign | None:
    """`others` are the other protected variables, with which an input may code this one."""
    filled = column.codes >= 0
    if len(np.unique(column.codes)) < 2:
        return None
    if marks_a_group(column, own, weights):
        return "one group"
    if _is_function([own], column):
        return "function"
    if others and _is_function([own, *others], column) and not _is_function(others, column):
        return "function"
    if own.is_amount:  # Its product with a flag is a function of it wherever the flag is raised.
        raised = filled & (column.codes != column.counts.argmax())
        if column[raised].is_amount and settles([own[raised]], column[raised]):
            return "function"
    by, what = [column[filled]], own[filled]
    settled = settles(by, what) or (column.numbers is None and settles(by, what, tied=True))
    return "determines" if settled else None


def _is_function(by: Sequence[Variate], column: Variate) -> bool:
    groups, filled = joint_codes([each.codes + 1 for each in by], len(column.codes)), column.codes >= 0
    firsts = first_places(groups)
    # In a table too small for any test, an exact function still counts.
    if 2 * len(firsts) <= len(groups) and (column.codes[firsts][groups] == column.codes).all():
        return True
    return settles(by, column) or (
        not filled.all() and settles([each[filled] for each in by], column[filled])
    )


def _sign_in_name(rows: Rows, column: str, name: str, variate: Variate, own: Variate) -> Sign | None:
    values = rows.columns[name].merged
    if is_named_as_dummy(rows, column, name):
        return "name"
    if (stem := re.match(r".+?[_=.:]", name)) and column.startswith(stem[0]):
        first, second = raised_flags(rows, column), raised_flags(rows, name)
        if first is not None and second is not None and not (first & second).any():
            return "sibling"
    named = looks_like_code(column, name, values)
    return "name" if named and association(variate, own) >= _NAMED_ASSOCIATION else None


def _together(
    columns: Mapping[str, Variate],
    name: str,
    own: Variate,
    given: Sequence[str],
    is_read: Callable[[str], bool],
) -> Iterator[Giveaway]:
    """The most telling of each set of inputs that settles the variable, until the rest do not."""
    while found := settling_together(columns, own):
        if all(map(is_read, found)):
            if found[0] not in given:
                yield Giveaway(found[0], name, "together" if found[1:] else "determines", tuple(found[1:]))
            columns = {each: column for each, column in columns.items() if each != found[0]}
        else:
            columns = {each: column for each, column in columns.items() if each not in found or is_read(each)}


def _products(
    columns: Mapping[str, Variate],
    name: str,
    own: Variate,
    factors: Callable[[], Mapping[str, Variate]],
    is_read: Callable[[str], bool],
) -> Iterator[Giveaway]:
    """Products of the variable with a column of the table, which need not be an input."""
    for each, column in columns.items():
        # Where the other column is the product, that one goes more closely with the variable. A product with
        # a sign goes with it no more than its factor does, and only a name tells the two apart.
        if column.is_amount and (strength := _closeness(column, own) + looks_like_code(each, name, ())) > 0.1:
            fitting = (other for other, factor in factors().items() if is_product(column, factor, own))
            other = next((other for other in fitting if _closeness(factors()[other], own) < strength), None)
            if other is not None and is_read(each):
                yield Giveaway(each, name, "product", (other,))


def _closeness(column: Variate, own: Variate) -> float:
    """In level or in spread. A product of centred factors goes with each of them only in spread."""
    spread = abs(column.features()[:, 0])
    return max(
        association(each, own) for each in (column, Variate(pandas.factorize(spread, sort=True)[0], spread))
    )


def _numeric_columns(prepared: PreparedInputs, sample: np.ndarray) -> dict[str, Variate]:
    """The table's columns of plain numbers, in these of the rows used."""
    source, found = cast(Scanner, prepared.source.scanner).source, {}
    places = np.asarray(prepared.twins.rows.places)[sample].tolist()
    names = source.header[:_FACTORS]
    for name, texts in zip(names, source.texts(list(range(len(names)))), strict=True):
        numbers = np.array(pandas.to_numeric([texts[place] for place in places], errors="coerce"), float)
        numbers[~(abs(numbers) < 1e100)] = np.nan
        if np.isnan(numbers).mean() < 0.5:
            found[name] = Variate(pandas.factorize(numbers, sort=True)[0], numbers)
    return found


def _is_free_text(prepared: PreparedInputs, name: str) -> bool:
    """Whether its cells are words that seldom repeat, or many phrases, and no encoder's categories."""
    rows = prepared.twins.rows
    counts = np.bincount(rows.codes[name]).tolist()
    texts = {cell: n for cell, n in zip(rows.columns[name].items, counts, strict=True) if _is_worded(cell)}
    if len(texts) < 2 or 2 * len(texts.keys() & set(prepared.known.own.get(name, ()))) > len(texts):
        return False
    words = float(np.mean([len(_WORD.findall(text)) for text in list(texts)[:_ROWS]]))
    unrepeated = 2 * sum(n == 1 for n in texts.values()) > sum(texts.values())
    return (unrepeated and (words >= 3 or len(texts) >= 20)) or (len(texts) > _MANY_TEXTS and words >= 4)


def _is_worded(cell: object) -> bool:
    return isinstance(cell, str) and bool(_WORD.search(cell))
