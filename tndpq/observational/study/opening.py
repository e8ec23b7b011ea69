"""From a request and a table to the variables that the criteria speak of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from tndpq.auditing.adjusted.adjusting import require_adjustable
from tndpq.auditing.labels import shared_values
from tndpq.auditing.membership.roles import (
    observed,
    require_groups_not_probabilities,
    require_membership_roles,
)
from tndpq.auditing.options import TableOptions
from tndpq.auditing.order import ordered_among
from tndpq.errors import TndpqError
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.values import MISSING, Value
from tndpq.messages.reservations import waivers
from tndpq.observational.study import sides
from tndpq.observational.study.extended import Extension
from tndpq.observational.study.request import MetricsRequest, Role, with_colon_note
from tndpq.observational.study.scale import Scale, read_scale
from tndpq.observational.study.sides import TRUE, Sides
from tndpq.progress import working
from tndpq.subsets import subsets
from tndpq.syntax.statements import Waive
from tndpq.table_spec import Bins, Comparison, Where, conjuncts
from tndpq.tables import CountedTable, Counts, open_table
from tndpq.tables.counts.matches import require_matches
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.opening import drawn_in_slices, table_over
from tndpq.tables.read.cells import as_number

MOST_SCORE_STRATA = 1_000
"""Sufficiency compares people of equal score, or of equal band if the score has more values than this."""


@dataclass(frozen=True)
class Score:
    """A score's variables. The one that is `compared`, and the one `held` equal, are each it or its bands."""

    scale: Scale
    of_all: Scale
    """The scores of the rows without a target too. The median and the scoring rates are of these."""
    compared: str
    held: str
    known: Context
    cutoffs: Mapping[Value, str]
    """The variable that is true from each band on."""
    better_half: Context | None
    """For the slices of a score alone: that it lies on the favourable side of its median."""


@dataclass(frozen=True)
class Study:
    """The variables of `metrics`. Without a `flag`, the target is a set of classes.

    `known` is the context of rows with an outcome.
    """

    request: MetricsRequest
    base: CountedTable
    """The table as the user declared it, without the `let`s that `table` adds."""
    table: CountedTable
    target: str
    flag: Sides | None
    favours_positive: bool
    outcome: Sides | None
    known: Context
    score: Score | None
    unplaced: tuple[str, ...]
    """The target's further columns, if rows were filtered out uncounted for being empty there."""

    @property
    def subsets(self) -> list[tuple[str, ...]]:
        return list(subsets(self.request.protected, 1))

    def is_observed(self, protected: Sequence[str]) -> bool:
        """Return whether each row's group is known, and not only its probability."""
        return self.table.memberships.isdisjoint(protected)

    @cached_property
    def ordered(self) -> frozenset[str]:
        """Those of the target and the score that are numbers in order."""
        names = [self.target, *([self.score.compared] if self.score else [])]
        return (
            frozenset()
            if self.request.adjust or self.table.memberships
            else ordered_among(self.table, names, self.request.codes)
        )

    @cached_property
    def shared(self) -> frozenset[Value]:
        return shared_values(self.table, self.request.protected)

    @property
    def by_probability(self) -> bool:
        """Whether the table holds the probability of the flag, and not the flag."""
        return self.target == self.table.probability_variable


@working("Reading the table")
def open_study(data: object, request: MetricsRequest, options: TableOptions) -> Study:
    """Count the table once, over every column that the request names."""
    roles = [role for role in (request.target, request.outcome) if role]
    role_variables = [name for role in roles for name in role.variables]
    others = [*request.protected, *request.given, *filter(None, [request.score, request.by])]
    require_adjustable(request.adjust, [*role_variables, *others], options.exact)
    try:
        extension = _open(data, request, options)
    except TndpqError as problem:
        events = [(kind, role.variable) for role in roles if role.event for kind in ("target", "variable")]
        if problem.code == "unknown-column" and problem.about in events:
            raise with_colon_note(problem) from None
        raise
    require_groups_not_probabilities(extension.base, request.protected)
    require_matches(extension.base, role_variables)
    return _study(extension, request, options)


def _complete(target: Role) -> list[Where]:
    """Return the filters for the further columns of an event. Only the first can be the table's target."""
    return [Where(Comparison(name, "!=", MISSING)) for name in target.variables[1:]]


def _open(data: object, request: MetricsRequest, options: TableOptions) -> Extension:
    target, scores = request.target, () if request.score is None else (request.score,)
    spec = options.spec(target.variable, *_complete(target), Waive(tuple(waivers(request.allow_untested))))
    table = drawn_in_slices(
        open_table(data, replace(spec, scores=scores, controls=request.adjust)), request.by
    )
    require_membership_roles(table, request)
    table.bind(request.adjust)
    others = [
        *observed(table, request.protected),
        *request.given,
        *request.outcomes,
        *scores,
    ]
    if request.by and request.by != table.sliced_by:
        others.append(request.by)
    if (probability := table.probability_variable) is not None and (
        probability != target.variable or probability in others
    ):
        message = f"`{probability}` has a probability column, so it can only be the target"
        raise TndpqError("usage", message, "to study a column of probabilities as a score, give --score")
    others += (line.column for line in spec.memberships)
    return Extension(table, list(dict.fromkeys([*others, *target.variables, *table.spec.ranges])))


def _study(extension: Extension, request: MetricsRequest, options: TableOptions) -> Study:
    base, target, favourable = extension.base, request.target, request.favourable
    for variable, value in request.baseline.items():
        sides.require_value(base, variable, value, "baseline")
    flag = None if request.score_alone else _flag(extension, request)
    favours_positive = favourable is None or flag is None or sides.is_positive(base, flag, favourable)
    if request.score_alone and favourable is not None:
        favours_positive = sides.higher_is_better(favourable)
    outcome, known = None, EVERYONE
    if request.outcome:
        if (outcome := _sides(extension, request.outcome, "outcome")) is None:
            raise sides.no_positive(base, request.outcome)
        known = _known(extension, outcome.variable, extension.counts())
    score = None
    if request.score is not None:
        counted_flag = None if base.probability_variable else flag
        scale = read_scale(extension.counts(), request.score, request.protected, outcome, counted_flag)
        score = _score(extension, request, scale, favours_positive)
        if not request.score_alone and (base.rows.without_target or _complete(target)):
            score = replace(score, of_all=_all_scores(base, request.score, request.protected, options))
    if flag:
        sides.require_named_sides(base, flag.written, "target" if target.event else "favourable")
    if outcome:
        sides.require_named_sides(base, outcome.written, "outcome")
    name = declared = flag.variable if flag else target.variable
    if score and request.score_alone:
        name = score.compared
        # The kernel lets a blank fall in any stratum of the score only if that is the declared target.
        declared = score.held if base.rows.without_target else name
    table = extension.table(declared)
    unplaced = _unplaced(base, target, options)
    return Study(request, base, table, name, flag, favours_positive, outcome, known, score, unplaced)


def _unplaced(table: CountedTable, target: Role, options: TableOptions) -> tuple[str, ...]:
    """Return the target's further columns that have empty cells, unless the user's filters drop those."""
    filters = conjuncts(options.spec(None).wheres)
    unfiltered = (name for name in target.variables[1:] if Comparison(name, "!=", MISSING) not in filters)
    return tuple(name for name in unfiltered if MISSING in table.found(name))


def _all_scores(table: CountedTable, score: str, protected: Sequence[str], options: TableOptions) -> Scale:
    """Return the scale of all rows, counting the source again with the score as its target."""
    ranges = {
        name: values for name, values in table.spec.ranges.items() if name != table.probability_variable
    }
    spec = replace(table.spec, target=score, probabilities=(), ranges=ranges)
    spec = replace(spec, wheres=options.spec(None).wheres)  # Only the user's own.
    scanner = cast(Scanner, table.scanner)
    scored = table_over(scanner.source, spec, scanner.marks)
    return read_scale(scored.count([*protected, score]), score, protected)


def _sides(extension: Extension, role: Role, name: str) -> Sides | None:
    if role.event:
        return sides.event_sides(extension, role, name)
    return sides.plain_sides(extension.base, role.variable)


def _flag(extension: Extension, request: MetricsRequest) -> Sides | None:
    role, table = request.target, extension.base
    if flag := _sides(extension, role, "flag"):
        return flag
    # Error rates depend on which side is positive. Nothing else does.
    if request.outcome is None and request.favourable is not None:
        event = Context.of([role.variable], [request.favourable])
        return sides.event_sides(extension, Role("favourable", role.variable, event), "favourable")
    binned = any(let.name == role.variable and isinstance(let.definition, Bins) for let in table.spec.lets)
    asked = request.reference is not None or request.every_subset or request.risk or binned
    if request.outcome is None and sides.are_classes(table, role.variable, 1 if asked else 3):
        return None
    raise sides.no_positive(table, role)


def _known(extension: Extension, variable: str, counts: Counts) -> Context:
    """Return the context that leaves out a variable's empty cells, so that they form no stratum."""
    if not counts.column(variable).blank.any():
        return EVERYONE
    return Context.of([extension.let(f"has_{variable}", Comparison(variable, "!=", MISSING))], [TRUE])


def _score(extension: Extension, request: MetricsRequest, scale: Scale, higher_is_better: bool) -> Score:
    """Define the score's bands, its cutoffs and its better half, as far as the request needs them."""
    name, cuts = scale.variable, tuple(scale.steps[step] for step in scale.bands[1:])
    better_half = None
    if request.score_alone and request.by:
        lower, upper = map(as_number, scale.middle)
        side = "above" if higher_is_better else "below"
        test = Comparison(name, ">", lower) if higher_is_better else Comparison(name, "<", upper)
        better_half = Context.of([extension.let(f"{name}_{side}_median", test)], [TRUE])
    # A nearly constant score has a single band, but `bins` needs a cut.
    edges = tuple(dict.fromkeys(map(as_number, cuts or scale.steps[:1])))
    compared = extension.let(f"{name}_band", Bins(name, edges)) if scale.banded else name
    known = _known(extension, name, extension.base.count(extension.variables))
    cutoffs = {
        cut: extension.let(f"{name}_from_{as_number(cut)}", Comparison(name, ">=", as_number(cut)))
        for cut in cuts
        if request.outcome
    }
    listed = name in extension.base.spec.ranges or (
        name in request.target.variables and not request.score_alone
    )
    held = compared if scale.distinct > MOST_SCORE_STRATA and not listed else name
    return Score(scale, scale, compared, held, known, cutoffs, better_half)
