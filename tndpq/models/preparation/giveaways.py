"""Inputs that twins share, and that give their group away. The rows decide; a name can only add to them.

Such an input is a function of the group that cannot follow it (`log_age`); settles the variable but for a few
percent of the rows, alone (a birth year) or with others (two years whose difference is the age); has a common
value that only one group has, or is constant in one group; is its product with another column; is free text;
or is named after the variable and goes with it. The search reads up to 20,000 rows. Without a table, any
numeric input whose name starts as the protected one's does is in doubt.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
import pandas

from tndpq import limits
from tndpq.models.preparation.cells import first_places, joint_codes, stem_of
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
from tndpq.tables.engines.raw import Key

_ROWS, _MANY_TEXTS, _FACTORS = 20_000, 50, 100
_NAMED_ASSOCIATION = 0.3
"""An input that is named after the variable, such as `age_of_car`, is in doubt only if it goes with it."""
_WORD = re.compile(r"[^\W\d_]{2,}")

Sign = Literal["function", "determines", "one group", "together", "product", "free text", "name", "sibling"]


class Giveaway(NamedTuple):
    """An input that shows a protected variable, alone or with `others`, and does not change with it."""

    input: str
    protected: str
    sign: Sign
    others: tuple[str, ...] = ()


def giveaways(
    prepared: PreparedInputs, given: Sequence[str], is_read: Callable[[str], bool]
) -> list[Giveaway]:
    """Return those of every protected variable. `is_read` may be slow, so it is asked only about suspects."""
    rows, roles, is_read = prepared.twins.rows, prepared.twins.roles, cache(is_read)
    held = [name for name in roles.held if name not in roles.dropped]
    held = [name for name in held if name in roles.inputs or name not in given]
    sample = _sample(rows, [*roles.protected, *held])
    variates = {
        name: Variate.of(rows.columns[name].merged, rows.codes[name][sample])
        for name in (*roles.protected, *held)
    }
    texts = [name for name in held if _is_free_text(prepared, name)]
    numeric = cache(partial(_numeric_columns, prepared, sample))

    def of_variable(name: str) -> Iterator[Giveaway]:
        known = variates[name].codes >= 0
        own, *others = (variates[other][known] for other in sorted(roles.protected, key=name.__ne__))
        columns, weights = {column: variates[column][known] for column in held}, rows.sizes[sample][known]
        for column in (*texts, *(column for column in held if column not in texts)):
            sign = "free text" if column in texts else _sign(columns[column], own, others, weights)
            if sign := sign or _sign_in_name(rows, column, name, columns[column], own):
                del columns[column]
                if column not in given and is_read(column):
                    yield Giveaway(column, name, sign)
        together = list(_together(columns, name, own, given, is_read))
        yield from together
        named = {*given, *(giveaway.input for giveaway in together)}
        factors = cache(lambda: {other: factor[known] for other, factor in numeric().items()})
        for column in (column for column in columns if column not in named):
            factor = _factor(columns[column], own, looks_like_code(column, name, ()), factors)
            if factor is not None and is_read(column):
                yield Giveaway(column, name, "product", (factor,))

    varying = [name for name in roles.protected if np.count_nonzero(variates[name].counts) > 1]
    # Only its name made such a dummy follow, and no row shows it at 1.
    idle = [column for column in roles.coded if len(rows.columns[column]) < 2]
    return [
        *chain.from_iterable(map(of_variable, varying)),
        *(Giveaway(column, roles.coded[column], "name") for column in idle if is_read(column)),
    ]


def _sample(rows: Rows, names: Sequence[str]) -> np.ndarray:
    """Return rows in random order. A table that repeats every row is taken to have each fewer times."""
    patterns = joint_codes([rows.codes[name] for name in names], len(rows.weights))
    counts, order = np.bincount(patterns), np.argsort(patterns, kind="stable")
    copy = np.arange(len(order)) - (counts.cumsum() - counts)[patterns[order]]
    kept = order[copy % counts.min() == 0] if len(counts) > _MANY_TEXTS else order
    return np.random.default_rng(0).permutation(kept)[:_ROWS]


def _sign(column: Variate, own: Variate, others: Sequence[Variate], weights: np.ndarray) -> Sign | None:
    """Return how a column gives its `own` variable away, alone or with the `others` that are protected."""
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
    groups, filled = joint_codes([variate.codes + 1 for variate in by], len(column.codes)), column.codes >= 0
    firsts = first_places(groups)
    # In a table too small for any test, an exact function still counts.
    if 2 * len(firsts) <= len(groups) and (column.codes[firsts][groups] == column.codes).all():
        return True
    return settles(by, column) or (
        not filled.all() and settles([variate[filled] for variate in by], column[filled])
    )


def _sign_in_name(rows: Rows, column: str, name: str, variate: Variate, own: Variate) -> Sign | None:
    values = rows.columns[name].merged
    if is_named_as_dummy(rows, column, name):
        return "name"
    if (stem := stem_of(name)) and column.startswith(stem):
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
    """Yield the most telling of each set of inputs that settles the variable, until the rest do not."""
    while settling := settling_together(columns, own):
        if all(map(is_read, settling)):
            if settling[0] not in given:
                yield Giveaway(
                    settling[0], name, "together" if settling[1:] else "determines", tuple(settling[1:])
                )
            columns = {other: column for other, column in columns.items() if other != settling[0]}
        else:
            columns = {other: columns[other] for other in columns if other not in settling or is_read(other)}


def _factor(
    column: Variate, own: Variate, named: bool, factors: Callable[[], Mapping[str, Variate]]
) -> str | None:
    """Return the table's column, input or not, whose product with the protected variable this one is."""
    # Where the other column is the product, that one goes more closely with the variable. A product with
    # a sign goes with it no more than its factor does, and only being `named` after it tells the two apart.
    if not column.is_amount or (strength := _closeness(column, own) + named) <= 0.1:
        return None
    fitting = ((name, factor) for name, factor in factors().items() if is_product(column, factor, own))
    return next((name for name, factor in fitting if _closeness(factor, own) < strength), None)


def _closeness(column: Variate, own: Variate) -> float:
    """Return the association in level or in spread. A product of centred factors shows only in spread."""
    spread = abs(column.features()[:, 0])
    return max(
        association(form, own) for form in (column, Variate(pandas.factorize(spread, sort=True)[0], spread))
    )


def _numeric_columns(prepared: PreparedInputs, sample: np.ndarray) -> dict[str, Variate]:
    """Return the table's columns of plain numbers, in these of the rows used."""
    source, columns = prepared.scanner.source, {}
    places, names = prepared.twins.rows.places[sample], source.header[:_FACTORS]
    amounts = prepared.amounts()
    texts, place_of = prepared.twins.rows.texts, prepared.scanner.names.columns
    raws = {place_of(name)[0]: raw.take(sample) for name, raw in texts.items()}
    if unread := [at for at in range(len(names)) if at not in amounts and at not in raws]:
        fetched = source.arrays([*map(Key, unread)], limits.ROWS_IN_MEMORY)
        raws |= {at: raw.take(places) for at, raw in zip(unread, fetched, strict=True)}
    for at, name in enumerate(names):
        if at in amounts:
            numbers = amounts[at][sample]
        else:
            raw = raws[at].compact()
            numbers = np.array(pandas.to_numeric(raw.texts, errors="coerce"), float)[raw.codes]
        numbers[~(abs(numbers) < 1e100)] = np.nan
        if np.isnan(numbers).mean() < 0.5:
            columns[name] = Variate(pandas.factorize(numbers, sort=True)[0], numbers)
    return columns


def _is_free_text(prepared: PreparedInputs, name: str) -> bool:
    """Return whether its cells are words that seldom repeat, or many phrases, and no encoder's categories."""
    rows = prepared.twins.rows
    if not rows.columns[name].texts:
        return False
    counts = np.bincount(rows.codes[name]).tolist()
    texts = {cell: n for cell, n in zip(rows.columns[name].items, counts, strict=True) if _is_worded(cell)}
    if len(texts) < 2 or 2 * len(texts.keys() & set(prepared.vocabulary.by_input.get(name, ()))) > len(texts):
        return False
    words = float(np.mean([len(_WORD.findall(text)) for text in list(texts)[:_ROWS]]))
    unrepeated = 2 * sum(n == 1 for n in texts.values()) > sum(texts.values())
    return (unrepeated and (words >= 3 or len(texts) >= 20)) or (len(texts) > _MANY_TEXTS and words >= 4)


def _is_worded(cell: object) -> bool:
    return isinstance(cell, str) and bool(_WORD.search(cell))
