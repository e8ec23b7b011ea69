"""Asks a model again for every answer that a certificate's counts hold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import narwhals as nw
import numpy as np

from tndpq import limits
from tndpq.checker.origins import Provenance
from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.models.asking import answers
from tndpq.models.asking.queries import ask, in_batches
from tndpq.models.loading.model import Model, Reply
from tndpq.models.preparation.cells import EMPTY, distinct, first_places, joint_codes, taken, value_of
from tndpq.models.preparation.rows import native_frame
from tndpq.models.provenance.input_encoding import Disagreement, column_for, require_inputs
from tndpq.numerals import power_of_ten
from tndpq.syntax.parser import parse_flag
from tndpq.syntax.statements import Origin
from tndpq.table_spec import Let, columns_read
from tndpq.tables import Column, CountedTable
from tndpq.tables.counts import conditions
from tndpq.tables.counts.dictionaries import ProbabilityDictionary
from tndpq.text import counted


def replayed(model: Model, provenance: Provenance, origin: Origin, table: CountedTable) -> str:
    """Return what was confirmed, in words, or raise `Disagreement`."""
    target, label = str(table.spec.target), origin.option("labels")
    lets = [parse_flag("let", line[4:]) for line in provenance.applied if line.startswith("let ")]
    derived = {let.name: let for let in lets if not table.has(let.name)}
    needed = list(dict.fromkeys(_needed([line.variable for line in provenance.handed], derived)))
    inputs = [name for name in needed if name not in derived]
    if not inputs or {target, label} & set(inputs):
        raise Disagreement("the certificate does not say what the model was handed")
    variables = [*inputs, target, *filter(None, [label])]
    cells = dict(zip(variables, table.count(variables).added().columns, strict=True))
    for name in (name for name in needed if name in derived):
        read = columns_read(derived[name].definition)
        values = {
            column: [MISSING if cell == EMPTY else cell for cell in cells[column].cells()] for column in read
        }
        cells[name] = Column.of(conditions.derive(derived[name], values))
    probabilities, noise = table.probability_variable == target, _noise(origin)
    if probabilities and not label:
        model = replace(model, wants_labels=False)
    reply = _asked(model, provenance, origin, cells)
    if probabilities:
        wrong = _other_probabilities(reply, cells[target], table.probability_values, noise)
    elif reply.output.dtype.kind == "f" and reply.output.ndim == 1 and reply.labels is None:
        wrong = _other_numbers(reply.output, cells[target], noise)
    else:
        wrong = _other_labels(reply.output if reply.labels is None else reply.labels, cells[target])
    if label:
        wrong |= _other_labels(reply.labels, cells[label])
    if wrong.any():
        first = ", ".join(f"{name} {cells[name].cells(wrong.nonzero()[0][:1])[0]}" for name in inputs)
        raise Disagreement(
            f"it answers otherwise for {wrong.sum():,} of the {len(wrong):,} recorded inputs, such as {first}"
        )
    within = f", to within {power_of_ten(noise)}" if noise else ""
    return f"{model.name} gives the {counted(len(wrong), 'recorded answer')}{within}"


def _needed(names: Sequence[str], derived: Mapping[str, Let], depth: int = 0) -> Iterator[str]:
    """Yield these variables, each after all that its `let` reads."""
    if depth > limits.NESTING:
        raise Disagreement("the certificate's `let` lines read one another without end")
    for name in names:
        if name in derived:
            yield from dict.fromkeys(_needed(columns_read(derived[name].definition), derived, depth + 1))
        yield name


def _noise(origin: Origin) -> float:
    number = Value(origin.option("noise") or "0").number
    if number is None or not 0 <= number <= 0.01:
        raise Disagreement("the noise that the certificate allows is not from 0 to 0.01")
    return float(number)


def _asked(model: Model, provenance: Provenance, origin: Origin, cells: Mapping[str, Column]) -> Reply:
    require_inputs(model, provenance.handed)
    libraries = {"polars": nw.Implementation.POLARS, "pyarrow": nw.Implementation.PYARROW}
    backend = nw.Implementation.PANDAS
    if model.kind == "function":
        backend = libraries.get(origin.option("frame") or "", backend)

    def ask_rows(rows: Any) -> Reply:
        columns = {}
        for line in provenance.handed:
            values, places = cells[line.variable].take(rows).factorized()
            columns[line.input] = taken(column_for(line, values, backend), places.astype(np.intp))
        try:
            return ask(model, native_frame(columns, backend), quietly=True)
        except TndpqError as problem:
            raise Disagreement(f"on the recorded inputs, {problem.diagnostic.message}") from None

    return in_batches(len(cells[provenance.handed[0].variable]), ask_rows)


def _other_probabilities(reply: Reply, recorded: Column, values: Sequence[Value], noise: float) -> Any:
    if reply.output.dtype.kind not in "fiub":
        return np.ones(len(recorded), bool)
    shares = reply.output.astype(float)
    shares = np.column_stack([1 - shares, shares]) if shares.ndim == 1 else shares
    shares /= shares.sum(axis=1, keepdims=True)
    classes = answers.classes_of(reply, shares.shape[1])
    listed = {value: place for place, value in enumerate(values) if value}
    # Of two classes, one may go unnamed.
    if len(classes) not in (len(listed), 2) or not listed.keys() <= set(classes):
        return np.ones(len(recorded), bool)
    dictionary = cast(ProbabilityDictionary, recorded.dictionary)
    written = np.column_stack([dictionary.part(recorded.entries, at) for at in listed.values()])
    given, slack = shares[:, list(map(classes.index, listed))], noise + len(classes) / answers.WHOLE
    return ~(abs(given - written / dictionary.unit) <= slack).all(axis=1)


def _other_numbers(output: Any, recorded: Column, noise: float) -> Any:
    numbers = recorded.floats().astype(output.dtype)
    # Answers within the noise of each other were recorded as one, so either may lie that far off.
    return ~(abs(output - numbers) <= 2 * noise * np.maximum(abs(output), 1))


def _other_labels(labels: Any, recorded: Column) -> Any:
    """Labels that are spelt alike were numbered, so the two must also part the rows in the same way."""
    if labels is None or labels.ndim > 1:
        return np.ones(len(recorded), bool)
    codes = distinct(labels)[0]
    pair_of = joint_codes([codes, recorded.codes.astype(np.intp)], len(codes))
    firsts, wrong = first_places(pair_of), []
    code_of, value_for = dict[Value, int](), dict[int, Value]()
    for code, label, value in zip(
        codes[firsts].tolist(), labels[firsts].tolist(), recorded.cells(firsts), strict=True
    ):
        spelt = value == (value_of(label) or EMPTY) or value.spelling.startswith(f"{label!r} (")
        wrong.append(
            not spelt or code_of.setdefault(value, code) != code or value_for.setdefault(code, value) != value
        )
    return np.array(wrong)[pair_of]
