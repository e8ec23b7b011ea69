import pandas
import pytest

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.loading.load import load_model
from tndpq.models.preparation.inputs import Roles
from tndpq.models.preparation.rows import read_rows
from tndpq.table_spec import Bins, Comparison, Let, Membership, TableSpec, Where
from tndpq.tables import Column, open_table
from tndpq.tables.counts import continuous, scanning
from tndpq.tables.model_rows import scan_rows

_BESIDE_NUMBERS = Column.beside_numbers


def values(*texts):
    return tuple(Value(str(text)) for text in texts)


def compare(column, operator, value):
    return Comparison(column, operator, Value(str(value)))


def let(name, *comparison):
    return Let(name, compare(*comparison))


def where(*comparison):
    return Where(compare(*comparison))


def among(column, *texts):
    return Membership(column, values(*texts))


def bins(name, column, *cuts):
    return Let(name, Bins(column, values(*cuts)))


def spelt(counts):
    """Counts keyed by their spellings, joined with `|`."""
    return {"|".join(str(getattr(v, "spelling", v)) for v in cell): n for cell, n in counts.items()}


def counts(source, *variables, **spec):
    return spelt(open_table(source, TableSpec(**spec)).count(variables))


def refusal(source, *variables, **spec):
    with pytest.raises(TndpqError) as caught:
        counts(source, *variables, **spec)
    return caught.value


def raw_rows(table, columns):
    """The rows that a model would be handed, and their weights."""
    roles = Roles(tuple(columns), (), tuple(columns), (), frozenset(), (), {})
    rows = read_rows(None, table, roles, load_model(len))
    cells = {name: rows.columns[name].cells.to_numpy()[rows.codes[name]] for name in columns}
    return pandas.DataFrame(cells), rows.weights.tolist()


def row_values(table, variables):
    _, scan = scan_rows(table, variables)
    return {name: scan.values[name].cells(scan.kept) for name in variables}


def take_as_continuous(monkeypatch, fewest):
    """Keep the numbers of a column with so many values in arrays. Return a list that notes each time."""
    used = []

    def noted(self, numbers, is_number):
        used.append(len(numbers))
        return _BESIDE_NUMBERS(self, numbers, is_number)

    monkeypatch.setattr(scanning, "CONTINUOUS", {1_000: fewest})
    monkeypatch.setattr(continuous, "_NUMBERS_A_TEXT", 0)
    monkeypatch.setattr(Column, "beside_numbers", noted)
    return used
