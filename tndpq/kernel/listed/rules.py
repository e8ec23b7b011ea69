"""Verdicts from `observed` lines. Their counts become a sample, which the rules for a table then read."""

from dataclasses import replace
from itertools import product
from typing import cast

from tndpq.kernel import judgments as j
from tndpq.kernel import reasons as no
from tndpq.kernel.context import EVERYONE
from tndpq.kernel.evidence import Scope
from tndpq.kernel.guards import reservations_of
from tndpq.kernel.listed.reasons import UncountedGroup, UncountedValue, UnknownOutcome, UnlistedGroup
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules import derive, fairness
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import Cell
from tndpq.kernel.values import MISSING, Exact, Key, Value, Values

_REST = Exact("Any other")
"""The outcome of the runs that no line counts by name. It equals no value that a line can have."""


def sample_of(theory: Theory, scope: Scope, whole: bool = False) -> Theory:
    """Return the theory of a sample that has the runs which the lines count within this scope.

    It has all of them, so that nobody picks. Outcomes that some cell does not count are lumped together,
    unless the counts must be `whole`.
    """
    from tndpq.kernel.table.source import Data

    lines = theory.lines
    if not (lines and lines.tabulate and lines.observed.frequencies):
        raise no.NoTable()
    cells = lines.observed.cells(scope)
    if whole:
        _require_whole(lines, scope, cells)
    cells = {key: (runs, hits) for key, (runs, hits) in cells.items() if runs and hits}
    require(cells, UncountedGroup(scope.among))
    counted = set.intersection(*(set(hits) for _, hits in cells.values()))
    counts = dict[tuple[Cell, ...], int]()
    for key, (runs, hits) in cells.items():
        outcomes = {value: hits[value] for value in sorted(counted)}
        outcomes[_REST] = runs - sum(outcomes.values())
        counts |= {(*key, value): count for value, count in outcomes.items() if count}
    table = lines.tabulate((*scope.given, *scope.groups, *scope.about), counts)
    ranges = {name: theory.ranges[name] for name in scope.groups if name in theory.ranges}
    if not any(key[-1] == _REST for key in counts):
        ranges[scope.about[0]] = tuple(sorted(counted))
    return replace(theory, source=Data(table, False, theory.statistics, ranges), graph=None)


def _require_whole(lines: Listed, scope: Scope, cells: dict[Key, tuple[int, dict[Value, int]]]) -> None:
    """Refuse unless every run of every declared group, in every declared stratum, has a counted outcome."""
    lines.require_groups(scope)
    for key in lines.strata(scope):
        for group in product(*(lines.ranges[name] for name in scope.groups)):
            runs, hits = cells.get((*key, *group), (None, {}))
            require(runs == sum(hits.values()), UncountedGroup(scope.cell(key, group)))


def _not_counted(theory: Theory, scope: Scope, value: Value) -> Refusal:
    """Return why a value is no outcome of a sample that lumps some together."""
    from tndpq.kernel.table.gap_reasons import NotShown

    (about,), known = scope.about, len(scope.given)
    theory.values(about, Values.of(value))
    for key, (runs, hits) in cast(Listed, theory.lines).observed.cells(scope).items():
        if runs and value not in hits:
            return UncountedValue(about, value, scope.cell(key[:known], key[known:]))
    return NotShown()


def as_sample(step: Step, theory: Theory) -> j.Judgment:
    """Without a table it reads the `observed` lines as a sample, and adds them up over declared `values`.

    For `fair` they must count every outcome of every declared group, in every declared stratum, and
    no run may have a `missing` target.
    """
    step.premises_of(j.Frequency, len(step.premises))  # Counts may be cited, though all of them are read.
    if not isinstance(claim := step.claim, j.Fairness | j.AtCutoffs | j.OnAverage | j.ByRatio):
        claim = step.claim_of(j.Fairness)
    scope = theory.scope(claim)
    # A gap in a lump of outcomes is no gap in one value, unless it mirrors that of the only one counted.
    lumps = not claim.fair and step.rule in ("test", "ratio", "average")
    sample = sample_of(theory, scope, whole=not lumps)
    outcomes = sample.source.values(*scope.about)
    require(step.rule != "average" or _REST not in outcomes or len(outcomes) < 3, UncountedGroup(scope.among))
    if isinstance(claim, j.ByRatio) and _REST in outcomes and claim.favourable not in outcomes:
        raise _not_counted(theory, scope, claim.favourable)
    # As in a table, the runs without a target could have gone either way.
    require(not claim.fair or claim.on or MISSING not in outcomes, UnknownOutcome(*scope.about))
    on_rows = Step(step.name, replace(claim, among=EVERYONE), ())
    derived = cast(j.Fairness, derive(step.rule, on_rows, sample))
    kinds = frozenset(support.kind for support in on_rows.rests_on)
    tried = Theorem("", derived, step.rule, (), frozenset(), on_rows.evidence, False, 0, kinds=kinds)
    step.rest_on("observed")
    step.tested(theory.level)
    step.evidence = on_rows.evidence
    step.basis = on_rows.basis._replace(reservations=tuple(reservations_of(tried, sample)))
    return replace(derived, among=claim.among)


def exhaustion(step: Step, theory: Theory) -> j.Judgment:
    """Where `ground` lines lack a cell, or the premises are counts, it reads `observed` lines as a sample.

    They must count every outcome of every declared group, in every declared stratum.
    """
    if step.premises and isinstance(step.premises[0].judgment, j.Frequency):
        return as_sample(step, theory)
    try:
        return fairness.exhaustion(step, theory)
    except UnlistedGroup:
        scope = theory.scope(step.claim_of(j.Fairness))
        if step.premises or not (theory.lines and theory.lines.observed.cells(scope)):
            raise
    return as_sample(step, theory)
