"""The rows that a repair is fitted on or proved on, one by one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from tndpq.auditing.options import TableOptions
from tndpq.errors import TndpqError
from tndpq.kernel.context import Context
from tndpq.kernel.values import Key
from tndpq.models.asking.queries import BATCH
from tndpq.models.decisions import ask_rows, before_answers, decisions_of
from tndpq.models.loading.model import Model
from tndpq.models.preparation.classes import ClassUse
from tndpq.models.preparation.inputs import ColumnRoles
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.observational.study.opening import Study, open_study
from tndpq.observational.study.request import MetricsRequest
from tndpq.observational.study.sides import Sides
from tndpq.table_spec import Comparison, TableSpec, columns_read, following, source_columns
from tndpq.tables import Column
from tndpq.tables.counts.arrays import Array, Mask, combinations
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.model_rows import scan_rows
from tndpq.tables.opening import table_over
from tndpq.text import key_order

FITTING_SHARE = 1 / 3
MOST_FITTING_ROWS = 100_000
_SEED = 0x6A09E667F3BCC908
"""No seed that made-up rows are likely to have. Under theirs, a draw would repeat one of their columns."""


@dataclass(frozen=True)
class Classifier:
    """What gives the decisions: a `model`, or else the table's own column. `score` names its number.

    If the target is a `let` that compares that number with another, that is the `rule`.
    """

    model: Model | None
    inputs: tuple[str, ...] | None
    score: str | None
    rule: Comparison | None


@dataclass(frozen=True)
class Sample:
    """Some of a study's rows. `rows` are their places among all that `where` keeps, which `values` has."""

    study: Study
    prepared: PreparedInputs | None
    score: str | None
    values: Mapping[str, Column]
    in_source: Array
    rows: Array
    weights: Array

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: Array | slice) -> "Sample":
        return replace(self, rows=self.rows[chosen], weights=self.weights[chosen])

    def batches(self) -> Iterator["Sample"]:
        return (self.take(slice(start, start + BATCH)) for start in range(0, len(self), BATCH))

    def column(self, name: str) -> Column:
        return self.values[name].take(self.rows)

    def has(self, context: Context) -> Mask:
        admitted = np.ones(len(self), bool)
        for name, values in context:
            cells, codes = self.column(name).factorized()
            admitted &= np.array([cell in values for cell in cells], bool)[codes]
        return admitted

    def cells(self, names: Sequence[str]) -> tuple[list[Key], Array]:
        """Return the combinations of these variables that occur, in order, and each row's among them."""
        columns = [self.column(name).factorized() for name in names]
        firsts, joint = combinations((codes for _, codes in columns), len(self))
        keys = [tuple(cells[codes[row]] for cells, codes in columns) for row in firsts]
        order = sorted(range(len(keys)), key=lambda place: key_order(keys[place]))
        return [keys[place] for place in order], np.argsort(order)[joint]

    @cached_property
    def groups(self) -> tuple[list[Key], Array]:
        return self.cells(self.study.request.protected)

    @property
    def flag(self) -> Sides:
        return cast(Sides, self.study.flag)

    @cached_property
    def favoured(self) -> Mask:
        """Whom the original gives the favourable decision, or if none is named the positive one."""
        return self.has(self.flag.event(self.study.favours_positive))

    @property
    def scanner(self) -> Scanner:
        return cast(Scanner, self.study.table.scanner)

    def codes(self) -> dict[str, Array]:
        """Return each row's code in each column that the model's inputs are made from."""
        every = cast(PreparedInputs, self.prepared).twins.rows.codes
        return {name: codes[self.rows] for name, codes in every.items()}

    def frame(self) -> Any:
        """Return the rows as the model takes them."""
        twins = cast(PreparedInputs, self.prepared).twins
        return twins.frame(twins.row_cells(self.rows))


def read_sample(
    data: Any, request: MetricsRequest, options: TableOptions, classifier: Classifier, with_twins: bool
) -> Sample:
    """Return all the rows that have a decision. `with_twins` lets the model's protected inputs be varied."""
    spec, prepared, target = replace(options.spec(None), unit=None), None, request.target.variable
    answers = [target, *filter(None, [classifier.score if classifier.model else None])]
    _require_fixed_people(spec, request, answers)
    if classifier.model:
        label = str(classifier.score if classifier.rule else target)
        roles = ColumnRoles(label, protected_columns(spec, request) * with_twins, (), classifier.inputs)
        prepared, _ = answered = ask_rows(data, classifier.model, before_answers(spec, answers), roles)
        scores = {label: classifier.score} if classifier.score else {}
        use = ClassUse.of(request.outcome, request.favourable)
        data = decisions_of({label: answered}, scores, request.protected, use).table
    study = open_study(data, request, options)
    if study.flag is None or study.by_probability or request.target.variables[1:]:
        advice = 'name one column with two values, and the one that people want: favourable = "yes"'
        raise TndpqError("usage", f"`{request.target}` is no decision between two values", advice)
    scanner = cast(Scanner, study.table.scanner)
    undrawn = table_over(scanner.source, replace(study.table.spec, unit=None, by=None), scanner.marks)
    names = [*request.protected, *request.given, study.flag.variable, *study.known.variables]
    names += filter(
        None, [request.by, classifier.score, options.unit, study.outcome.variable if study.outcome else None]
    )
    scan = scan_rows(undrawn, list(dict.fromkeys(names)))[1]
    values = {name: column.take(scan.kept) for name, column in scan.values.items()}
    in_source, weights = np.flatnonzero(scan.occurs)[scan.kept], scan.weights.floats()[scan.kept]
    sample = Sample(study, prepared, classifier.score, values, in_source, np.arange(len(weights)), weights)
    lacking = values[study.flag.variable].blank
    if classifier.score:
        lacking = lacking | values[classifier.score].blank
    return sample.take(~lacking)


def _require_fixed_people(spec: TableSpec, request: MetricsRequest, answers: Sequence[str]) -> None:
    """Refuse a key that picks who is compared by the `answers`. It would keep to the original's."""
    keys: dict[str, Sequence[str | None]] = {
        "where": [name for where in spec.wheres for name in columns_read(where.condition)],
        "protected": request.protected,
        "given": request.given,
        "by": [request.by],
        "outcome": request.outcomes,
    }
    for key, names in keys.items():
        if not following(spec, answers).isdisjoint(names):
            message = f"`{key}` reads the classifier's answer, so each repair would be tested on other people"
            raise TndpqError("usage", message, "choose them by other columns")


def protected_columns(spec: TableSpec, request: MetricsRequest) -> tuple[str, ...]:
    """Return the columns that the protected variables are, or are defined from."""
    return tuple({column: None for name in request.protected for column in source_columns(spec, name)})


def chance_for(draw: str) -> np.random.Generator:
    """Return the random numbers for this draw of rows, which are the same on every run."""
    return np.random.default_rng([_SEED, *draw.encode()])


def split(sample: Sample, cells: Array) -> tuple[Sample, Sample]:
    """Return the rows to fit on, and the rest. The draw never changes, and keeps a person whole.

    Each of the rows' `cells` is left some of the rest. A proof would say nothing of a group that had none.
    """
    chance, spec = chance_for("split"), sample.study.table.spec
    if spec.unit is not None:
        people, whose = sample.cells([spec.unit])
        fitting = sample.weights * (chance.random(len(people)) < FITTING_SHARE)[whose]
    else:
        whose = np.arange(len(sample))
        fitting = chance.binomial(sample.weights.astype(np.int64), FITTING_SHARE).astype(float)
    emptied = (np.bincount(cells, sample.weights - fitting) == 0)[cells]
    fitting[np.isin(whose, whose[emptied])] = 0
    parts = (
        replace(sample, weights=weights).take(weights > 0) for weights in (fitting, sample.weights - fitting)
    )
    first, second = parts
    if not (len(first) and len(second)):
        raise TndpqError("no-rows", "the table has too few rows to split", "give other rows with --fit")
    return first, second


def thinned(sample: Sample) -> Sample:
    """Return at most so many rows as a fit can use. A small group keeps all of its own."""
    if len(sample) <= MOST_FITTING_ROWS:
        return sample
    keys, groups = sample.groups
    shares = np.minimum(1, MOST_FITTING_ROWS / len(keys) / np.bincount(groups))[groups]
    kept = chance_for("thinning").random(len(sample)) < shares
    return replace(sample, weights=sample.weights / shares).take(kept)
