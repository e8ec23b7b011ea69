"""What stands in for a table when a model is audited alone: the names of its inputs, and the user's flags."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from tndpq.auditing.request import Request
from tndpq.errors import TndpqError
from tndpq.kernel.model.plain import Entry, PlainModel
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.values import Value
from tndpq.models.everywhere.recoding import Recoding
from tndpq.models.loading.missing import InputNumbers, require_known_missing
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import identifier
from tndpq.models.preparation.coding import dummy_value, looks_like_code
from tndpq.syntax.statements import Handed
from tndpq.table_spec import TableSpec, columns_read
from tndpq.text import name_listing, suggest


def named_lines(model: Model, spec: TableSpec, request: Request) -> list[Handed]:
    """Return a line for each input. Only its name can show that it codes a protected variable."""
    spelt = {identifier(name): name for name in (*request.protected, *spec.ranges)}
    names = [
        name if name in spelt.values() else spelt.get(identifier(name), name)
        for name in _names(model, request.inputs)
    ]
    return [
        _line(heading, name, spec, request) for heading, name in zip(model.names or names, names, strict=True)
    ]


def _names(model: Model, listed: Sequence[str] | None) -> Sequence[str]:
    """Return the model's own names for its inputs, unless `--inputs` gives every one of them a new name."""
    names = model.names or listed or ()
    if model.names and listed and set(listed) != set(model.names):
        if len(listed) != len(model.names) or set(listed) & set(model.names):
            message = f"the model says that it takes {name_listing(model.names)}"
            raise TndpqError("model", message, "leave out --inputs")
        names = listed
    if model.width and len(names) != model.width:
        advice = "list them all with --inputs, in the order that it was trained on"
        raise TndpqError("model", f"the model takes {model.width} columns, and does not name them", advice)
    return names


def _line(heading: str, name: str, spec: TableSpec, request: Request) -> Handed:
    for variable in request.protected if name not in (*request.given, *request.protected) else ():
        values = spec.ranges.get(variable, ())
        if (raised := dummy_value(name, variable, values)) is not None:
            return Handed(
                heading, "whole", variable, tuple((value, str(int(value == raised))) for value in values)
            )
        if looks_like_code(name, variable, values):
            advice = (
                f"give a table, or list the values as in the inputs' names: --values '{variable} = …'; "
                f"if it codes nothing, hold it fixed with --given {name}"
            )
            raise TndpqError("usage", f"the model's input `{name}` seems to code `{variable}`", advice)
    return Handed(heading, "given", name)


def narrowed(spec: TableSpec) -> list[str]:
    """Return the variables that `--where` and `--values` name."""
    return [*(name for where in spec.wheres for name in columns_read(where.condition)), *spec.ranges]


def require_inputs(
    model: Model, plain: PlainModel, names: Sequence[str], spec: TableSpec, request: Request
) -> None:
    """Raise unless each variable in a flag is an input, and one whose categories are beyond doubt."""
    filtered = (name for where in spec.wheres for name in columns_read(where.condition))
    for name in (*filtered, *request.given, *(name for name in spec.ranges if name not in request.protected)):
        if name not in plain.named:
            message = f"the model has no input `{name}`, and there is no table"
            raise TndpqError("unknown-column", message, suggest(name, names, "inputs"))
    for place, other, categories in model.guessed:
        doubtful = [names[place], names[other]]
        # Text categories cannot be named of the wrong column without an error, but numbers can.
        numeric = any(Value(str(category)).number is not None for category in categories)
        if numeric and set(narrowed(spec)) & set(doubtful):
            message = (
                f"the model does not say which of {name_listing(doubtful)} a list of its categories is of"
            )
            raise TndpqError("model", message, "give a table, or leave them out of --where and --values")


def require_missing_known(
    model: Model, names: Sequence[str], recoding: Recoding, source: ModelSource, spec: TableSpec
) -> None:
    """Raise if a number that the user's lines leave to an input may have meant "missing" in training."""

    def numbers(name: str) -> InputNumbers:
        # A proof that covers a missing value covers any marker.
        entries: Sequence[Entry] = [Fraction(0), None]
        if name in recoding.codes:
            entries = list(recoding.codes[name][1].values())
        elif name in narrowed(spec) and name in source.space.place:
            axis = source.space.axes[source.space.place[name]]
            entries = [*entries, *(source.entry(name, value) for value in source.ranges.get(name, ()))]
            entries = [entry for entry in entries if axis.numeric and axis.holding([entry]) & axis.domain]
        cells = [float(entry) if isinstance(entry, Fraction) else np.nan for entry in entries]
        return InputNumbers(name, np.array(cells, float), by_row=False)

    require_known_missing(model, lambda: [*map(numbers, names)])
