"""From a model's answers for the rows to two groups' gap, and what drives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from tndpq import limits
from tndpq.auditing.labels import shared_values
from tndpq.auditing.rates import Named
from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.models.asking.answers import WHOLE, Answers
from tndpq.models.drivers.association import Sampled, auc, clusters_of
from tndpq.models.drivers.results import NOTABLE, Driver, Gap, GroupMean, Unit
from tndpq.models.drivers.shapley import Score, shapley_parts, spread_sample
from tndpq.models.preparation.cells import first_places, joint_codes
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.progress import working
from tndpq.table_spec import share_a_column
from tndpq.tables import CountedTable
from tndpq.tables.counts.arrays import Array
from tndpq.tables.model_rows import scan_rows
from tndpq.text import listing, value_order

_QUERIES, _FEWEST_PAIRS, _MOST_PAIRS, _PAIRS_TO_A_ROW = 150_000, 1_000, 20_000, 10
_SAMPLED_CELLS, _FEWEST_SAMPLED, _MOST_SAMPLED = 300_000, 250, 8_000
_WITH_AUC, _NOISE = 4, 1e-9
_SIZEABLE_ROWS, _SIZEABLE_SHARE = 30, 0.02
_BEYOND_CHANCE = 2
"""A gap of fewer standard errors is not split: its shares would be those of noise."""


@dataclass(frozen=True)
class Answered:
    """A model's `answers` for the rows, under the name `target`. `wanted` are the favourable classes.

    Unless its `labels_decide`, the decision is a cutoff of its score that the model does not know.
    """

    prepared: PreparedInputs
    answers: Answers
    target: str
    wanted: Sequence[Value]
    labels_decide: bool


@dataclass(frozen=True)
class _Group:
    """`rows` are places among those that the model answered for."""

    who: Named
    rows: Array
    weights: Array

    def mean(self, scores: Array) -> float:
        return float(np.average(scores[self.rows], weights=self.weights))

    def variance_of_mean(self, scores: Array) -> float:
        squares = (scores[self.rows] - self.mean(scores)) ** 2
        return float(np.average(squares, weights=self.weights) / self.weights.sum())


@dataclass(frozen=True)
class _Measure:
    of: str
    unit: Unit
    score: Score


@working("Finding what drives the gap")
def gap_of(answered: Answered, table: CountedTable, protected: Names, cited: Sequence[Key]) -> Gap | None:
    """Return the gap between the two `cited` groups of the table, or else the widest between sizeable ones.

    None if there are not two known groups.
    """
    groups = _groups(answered.prepared, table, protected, cited)
    if len(groups) < 2:
        return None
    measure = _measure(answered, groups, table.spec.exact)
    scores = measure.score(answered.answers)
    lower, *_, higher = sorted(groups, key=lambda group: group.mean(scores))
    ends = [
        GroupMean(group.who.group, group.who.label, float(group.weights.sum()), group.mean(scores))
        for group in (higher, lower)
    ]
    gap, own = ends[0].mean - ends[1].mean, _protected_inputs(answered.prepared, protected)
    inputs, marked = _sample(answered.prepared, higher, lower)
    others = {name: sampled for name, sampled in inputs.items() if name not in own}
    parts, drivers = dict[str, float](), list[Driver]()
    if _is_clear(higher, lower, scores, table.spec.exact):
        clusters = [*clusters_of(others), *filter(None, [own])]
        parts = _parts(answered.prepared, measure.score, scores, (higher, lower), clusters)
        drivers = _drivers(parts, clusters, gap, others, marked)
    if parts and answered.prepared.model.names is None:  # A function may be handed columns that it ignores.
        others = {name: sampled for name, sampled in others.items() if parts[name]}
    rest = None
    if drivers and not drivers[0].protected:
        rest = auc([sampled for name, sampled in others.items() if name not in drivers[0].inputs], marked)
    # By chance a fit on all the inputs may do worse than one on some, which it could have copied.
    aucs = [auc(list(others.values()), marked), rest, *(driver.auc for driver in drivers)]
    together = max(filter(None, aucs), default=None)
    return Gap(protected, measure.of, measure.unit, ends[0], ends[1], gap, together, rest, drivers)


def _groups(
    prepared: PreparedInputs, table: CountedTable, protected: Names, cited: Sequence[Key]
) -> list[_Group]:
    """Return the groups to choose from, in the rows that the table keeps."""
    scan, asked = scan_rows(table, protected)[1], prepared.twins.rows.places
    places = np.flatnonzero(scan.occurs)
    kept = scan.kept & np.isin(places, asked)
    rows, weights = np.searchsorted(asked, places[kept]), scan.weights.take(kept).floats()
    columns = [scan.values[name].take(kept) for name in protected]
    group_of = joint_codes([column.codes for column in columns], len(rows))
    firsts, sizes = first_places(group_of), np.bincount(group_of, weights)
    keys: list[Key] = list(zip(*(column.cells(firsts) for column in columns), strict=True))
    known = [code for code in np.argsort(-sizes, kind="stable").tolist() if MISSING not in keys[code]]
    chosen = [code for code in known if keys[code] in cited]
    if len(chosen) < 2:
        fewest = max(_SIZEABLE_ROWS, _SIZEABLE_SHARE * sizes.sum())
        chosen = [*known[:2], *(code for code in known[2:] if sizes[code] >= fewest)]
    shared = shared_values(table, protected)
    return [
        _Group(Named.of(protected, keys[code], shared), rows[group_of == code], weights[group_of == code])
        for code in chosen
    ]


def _measure(answered: Answered, groups: Sequence[_Group], exact: bool) -> _Measure:
    """Return the model's score. Where the groups' mean scores hide a gap in its decisions, return those."""
    answers, target = answered.answers, answered.target
    if answers.kind == "numbers":
        return _Measure(f"the mean of {target}", "number", lambda some: some.scores[:, 0].astype(float))

    def width(measure: _Measure) -> float:
        scores = measure.score(answers)
        return float(np.ptp([group.mean(scores) for group in groups]))

    measure = _probability if answers.kind == "probabilities" else _decision
    classes = answers.classes or sorted(answers.label_values, key=value_order)
    wanted = [value for value in classes if value in answered.wanted] or classes[-1:]
    if not answered.wanted and len(classes) > 2:
        wanted = [max(classes[: limits.TARGET_VALUES], key=lambda value: width(measure(target, [value])))]
    if not answered.labels_decide:
        return _Measure(f"the mean of {target}", "probability", measure(target, wanted).score)
    usual, decided = measure(target, wanted), _decision(target, wanted)
    scores, decisions = usual.score(answers), decided.score(answers)
    lower, *_, higher = sorted(groups, key=lambda group: group.mean(decisions))
    hidden = higher.mean(scores) - lower.mean(scores) < width(decided) / 10
    return decided if hidden and _is_clear(higher, lower, decisions, exact) else usual


def _probability(target: str, wanted: Sequence[Value]) -> _Measure:
    def score(answers: Answers) -> Array:
        chosen = [value in wanted for value in answers.classes]
        return np.asarray(answers.scores[:, chosen].sum(axis=1) / WHOLE)

    return _Measure(f"the mean probability that {target} is {listing(wanted, 4, 'or')}", "probability", score)


def _decision(target: str, wanted: Sequence[Value]) -> _Measure:
    def score(answers: Answers) -> Array:
        return np.asarray(
            np.array([value in wanted for value in answers.label_values], float)[answers.labels]
        )

    return _Measure(f"how often {target} is {listing(wanted, 4, 'or')}", "decision", score)


def _is_clear(higher: _Group, lower: _Group, scores: Array, exact: bool) -> bool:
    error = 0 if exact else sqrt(higher.variance_of_mean(scores) + lower.variance_of_mean(scores))
    return higher.mean(scores) - lower.mean(scores) > max(_BEYOND_CHANCE * error, _NOISE * abs(scores).max())


def _protected_inputs(prepared: PreparedInputs, protected: Names) -> list[str]:
    """Return the inputs that are these variables, or are made from them, or code them."""
    roles, spec = prepared.twins.roles, prepared.source.spec
    return [
        name
        for name in roles.read
        if any(name in roles.carriers(own) or share_a_column(spec, own, name) for own in protected)
    ]


def _sample(prepared: PreparedInputs, higher: _Group, lower: _Group) -> tuple[dict[str, Sampled], Array]:
    """Return the inputs of some people of each group, in a random order, and which are of the higher."""
    read, random = prepared.twins.roles.read, np.random.default_rng(0)
    if len(read) > limits.DRIVER_INPUTS:
        raise TndpqError("limit", f"the model has more than the limit of {limits.DRIVER_INPUTS} inputs")

    def people(group: _Group) -> Array:
        reached = np.cumsum(np.ceil(group.weights))
        most = min(_MOST_SAMPLED, _SAMPLED_CELLS // max(len(read), 1)) // 2
        if reached[-1] > len(group.rows):  # A row that is drawn twice would seem to predict itself.
            most = min(most, max(len(group.rows) // 3, _FEWEST_SAMPLED))
        drawn = random.choice(int(reached[-1]), min(int(reached[-1]), most), replace=False)
        return np.asarray(group.rows[np.searchsorted(reached, drawn, "right")])

    first, second = people(higher), people(lower)
    order = random.permutation(len(first) + len(second))
    cells = prepared.twins.row_cells(np.concatenate([first, second])[order])
    return {name: Sampled.of(cells[name]) for name in read}, order < len(first)


def _parts(
    prepared: PreparedInputs,
    score: Score,
    scores: Array,
    groups: tuple[_Group, _Group],
    clusters: Sequence[Sequence[str]],
) -> dict[str, float]:
    """Return each input's part. The little by which the sample misses the gap is spread by their sizes."""
    most = max(_FEWEST_PAIRS, _QUERIES // sum(map(len, clusters)))
    size = min(most, _MOST_PAIRS, max(_FEWEST_PAIRS, _PAIRS_TO_A_ROW * max(len(own.rows) for own in groups)))
    higher, lower = (own.rows[spread_sample(scores[own.rows], own.weights, size)] for own in groups)
    lower = np.random.default_rng(1).permutation(lower)
    parts = shapley_parts(prepared, score, (higher, lower), scores[lower], clusters)
    noise = _NOISE * max(map(abs, parts.values()))
    parts = {name: part if abs(part) > noise else 0.0 for name, part in parts.items()}
    missed = groups[0].mean(scores) - groups[1].mean(scores) - sum(parts.values())
    if not (total := sum(map(abs, parts.values()))):
        raise TndpqError("model", "the gap lies in too few rows for a sample to show its parts")
    return {name: part + missed * abs(part) / total for name, part in parts.items()}


def _drivers(
    parts: Mapping[str, float],
    clusters: Sequence[Sequence[str]],
    gap: float,
    unprotected: Mapping[str, Sampled],
    marked: Array,
) -> list[Driver]:
    """Return the clusters, the largest share first, without the inputs that never moved the score."""
    moving = ([name for name in cluster if parts[name]] for cluster in clusters)
    totals = {
        tuple(sorted(own, key=lambda name: -parts[name])): sum(map(parts.__getitem__, own)) for own in moving
    }
    ranked = sorted(filter(None, totals), key=lambda inputs: -totals[inputs])
    notable = (inputs for inputs in ranked if abs(totals[inputs]) >= NOTABLE * gap)
    largest = sorted(notable, key=lambda inputs: -abs(totals[inputs]))[:_WITH_AUC]

    def driver(inputs: tuple[str, ...]) -> Driver:
        part, protected = totals[inputs], inputs[0] not in unprotected
        told = (
            auc([unprotected[name] for name in inputs], marked)
            if inputs in largest and not protected
            else None
        )
        return Driver(inputs, part / gap, part, {name: parts[name] for name in inputs}, protected, told)

    return list(map(driver, ranked))
