"""Asks a model again for every answer that a certificate's counts hold."""

from collections.abc import Iterator, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from tndpq import limits
from tndpq.checker.origins import Provenance
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models import answers
from tndpq.models.answers import Model, Reply
from tndpq.models.binding.handing import column_for
from tndpq.models.cells import distinct, named, value_of
from tndpq.models.queries import BATCH, ask, joined
from tndpq.models.rows import native_frame
from tndpq.numerals import power_of_ten
from tndpq.progress import working
from tndpq.recipe import Let, columns_read
from tndpq.syntax.parser import parse_flag
from tndpq.syntax.statements import Origin
from tndpq.tables import CountedTable
from tndpq.tables.counts import conditions
from tndpq.text import counted


class Disagreement(Exception):
    """The model is not the one that the certificate is about. Its text says how that shows."""


def replayed(model: Model, said: Provenance, origin: Origin, table: CountedTable) -> str:
    """What was confirmed."""
    target, label = str(table.recipe.target), origin.option("labels")
    lets = [parse_flag("let", line[4:]) for line in said.applied if line.startswith("let ")]
    derived = {let.name: let for let in lets if not table.has(let.name)}
    inputs = list(dict.fromkeys(_sources([each.variable for each in said.handed], derived)))
    if not inputs or {target, label} & set(inputs):
        raise Disagreement("the certificate does not say what the model was handed")
    variables = [*inputs, target, *filter(None, [label])]
    cells: dict[str, Any] = dict(zip(variables, zip(*table.count(variables), strict=True), strict=True))
    for name in dict.fromkeys(_sources([each.variable for each in said.handed], derived, lets=True)):
        values = {
            each: [_unnamed(value) for value in cells[each]]
            for each in columns_read(derived[name].definition)
        }
        cells[name] = conditions.derive(derived[name], values)
    reply, noise = _asked(model, said, origin, cells), _noise(origin)
    if table.chance_variable == target:
        wrong = _other_chances(reply, cells[target], table.chance_values, noise)
    elif reply.output.dtype.kind == "f" and reply.output.ndim == 1 and reply.labels is None:
        wrong = _other_numbers(reply.output, cells[target], noise)
    else:
        wrong = _other_labels(reply.output if reply.labels is None else reply.labels, cells[target])
    if label:
        wrong |= True if reply.labels is None else _other_labels(reply.labels, cells[label])
    if wrong.any():
        first = ", ".join(f"{name} {cells[name][int(wrong.argmax())]}" for name in inputs)
        raise Disagreement(
            f"it answers otherwise for {wrong.sum():,} of the {len(wrong):,} recorded inputs, such as {first}"
        )
    within = f", to within {power_of_ten(noise)}" if noise else ""
    return f"{model.name} gives the {counted(len(wrong), 'recorded answer')}{within}"


def _unnamed(value: Value) -> Value:
    return Value("") if value == "(empty)" else value


def _sources(
    names: Sequence[str], derived: dict[str, Let], lets: bool = False, depth: int = 0
) -> Iterator[str]:
    """The counted variables that these come from, or else the `lets` between, each after those it reads."""
    if depth > limits.NESTING:
        raise Disagreement("the certificate's `let` lines read one another without end")
    for name in names:
        if name in derived:
            yield from dict.fromkeys(
                _sources(columns_read(derived[name].definition), derived, lets, depth + 1)
            )
        if (name in derived) == lets:
            yield name


def _noise(origin: Origin) -> float:
    number = Value(origin.option("noise") or "0").number
    if number is None or not 0 <= number <= 0.01:
        raise Disagreement("the noise that the certificate allows is not from 0 to 0.01")
    return float(number)


def _asked(model: Model, said: Provenance, origin: Origin, cells: dict[str, Any]) -> Reply:
    headings: list[Any] = [each.input for each in said.handed]
    if (model.names or tuple(headings)) != tuple(headings) or (model.width or len(headings)) != len(headings):
        raise Disagreement("it takes other inputs than those that the certificate lists")
    libraries = {"polars": nw.Implementation.POLARS, "pyarrow": nw.Implementation.PYARROW}
    backend = nw.Implementation.PANDAS
    if model.kind == "function":
        backend = libraries.get(origin.option("frame") or "", backend)
    count, batches = len(cells[said.handed[0].variable]), []
    with working("Asking the model again", count) as task:
        for start in range(0, count, BATCH):
            columns = [
                column_for(each, cells[each.variable][start : start + BATCH], backend) for each in said.handed
            ]
            try:
                batches.append(
                    ask(
                        model,
                        native_frame(dict(zip(headings, columns, strict=True)), backend),
                        len(columns[0]),
                        quietly=True,
                    )
                )
            except TndpqError as problem:
                raise Disagreement(f"on the recorded inputs, {problem.diagnostic.message}") from None
            task.done += len(columns[0])
    return joined(batches)


def _other_chances(reply: Reply, recorded: Sequence[Any], values: Sequence[Value], noise: float) -> Any:
    if reply.output.dtype.kind not in "fiub":
        return np.ones(len(recorded), bool)
    shares = reply.output.astype(float)
    shares = np.column_stack([1 - shares, shares]) if shares.ndim == 1 else shares
    shares = shares / shares.sum(axis=1, keepdims=True)
    fitting = reply.classes is not None and len(reply.classes) == shares.shape[1]
    classes = named(np.asarray(reply.classes).tolist() if fitting else list(range(shares.shape[1])))
    parts, listed = np.array(recorded, float), [place for place, value in enumerate(values) if value]
    if len(classes) != max(len(listed), min(len(classes), 2)) or not {values[at] for at in listed} <= set(
        classes
    ):
        return np.ones(len(recorded), bool)
    given = shares[:, [classes.index(values[at]) for at in listed]]
    slack = noise + len(classes) / answers.WHOLE
    return ~(abs(given - (parts / parts.sum(axis=1, keepdims=True))[:, listed]) <= slack).all(axis=1)


def _other_numbers(output: Any, recorded: Sequence[Value], noise: float) -> Any:
    numbers = np.array([np.nan if each.number is None else float(each.number) for each in recorded])
    # Answers within the noise of each other were recorded as one, so either may lie that far off.
    return ~(abs(output - numbers.astype(output.dtype)) <= 2 * noise * np.maximum(abs(output), 1))


def _other_labels(labels: Any, recorded: Sequence[Value]) -> Any:
    """Labels that are spelt alike were numbered, so the two must also part the rows in the same way."""
    if labels.ndim > 1:
        return np.ones(len(recorded), bool)
    wrong, seen = [], dict[Value, int]()
    codes = dict[int, Value]()
    for code, label, value in zip(distinct(labels)[0].tolist(), labels.tolist(), recorded, strict=True):
        spelt = value == (value_of(label) or "(empty)") or value.spelling.startswith(f"{label!r} (")
        wrong.append(
            not spelt or seen.setdefault(value, code) != code or codes.setdefault(code, value) != value
        )
    return np.array(wrong)
