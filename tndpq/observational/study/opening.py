"""From a request and a table to the variables that the criteria speak of."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from tndpq.auditing.adjusted.adjusting import require_adjustable
from tndpq.auditing.labels import shared_values
from tndpq.auditing.options import TableOptions
from tndpq.auditing.order import ordered_among
from tndpq.auditing.subsets import subsets
from tndpq.errors import TndpqError
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.values import MISSING, Value
from tndpq.observational.study import sides
from tndpq.observational.study.extended import CountedColumns, ExtendedTable
from tndpq.observational.study.request import MetricsRequest, Role, with_colon_note
from tndpq.observational.study.scale import MOST_SCORE_STRATA, Scale, read_scale
from tndpq.observational.study.sides import TRUE, Sides
from tndpq.progress import working
from tndpq.table_spec import And, Bins, Comparison, Where
from tndpq.tables import CountedTable, open_table
from tndpq.tables.counts.matches import require_matches
from tndpq.tables.opening import drawn_in_slices, table_over
from tndpq.tables.read.cells import as_number


@dataclass(frozen=True)
class Score:
    """A score's variables. `compared` and `held` equal are each the score or its bands."""

    scale: Scale
    of_all: Scale
    """The scores of the rows without a target too. The median and the scoring rates are of these."""
    compared: str
    held: str
    known: Context
    cutoffs: Mapping[Value, str] = field(default_factory=dict)
    """The variable that is true from each band on."""
    better_half: Context | None = None
    """For the slices of a score alone: that it lies on the favourable side of its median."""


@dataclass(frozen=True)
class Study:
    """The variables of `metrics`. Without a `flag`, the target is a set of classes.

    `known` is the context of rows with an outcome.
    """

    request: MetricsRequest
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
        return subsets(self.request.protected)[1:]

    @cached_property
    def ordered(self) -> frozenset[str]:
        """Those of the target and the score that are numbers in order."""
        names = [self.target, *([self.score.compared] if self.score else [])]
        return frozenset() if self.request.adjust else ordered_among(self.table, names, self.request.codes)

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
    roles = (request.target, request.outcome)
    taken = [*request.protected, *request.given, *(name for role in roles if role for name in role.variables)]
    require_adjustable(request.adjust, [*taken, request.score or "", request.by or ""], options.exact)
    try:
        return _study(data, request, options)
    except TndpqError as problem:
        events = [role for role in (request.target, request.outcome) if role and role.event]
        if problem.code == "unknown-column" and any(
            problem.about == (kind, role.variable) for role in events for kind in ("target", "variable")
        ):
            raise with_colon_note(problem) from None
        raise


def _study(data: object, request: MetricsRequest, options: TableOptions) -> Study:
    target, role = request.target, request.outcome
    complete = [Where(Comparison(name, "!=", MISSING)) for name in target.variables[1:]]
    scores = () if request.score is None else (request.score,)
    spec = options.spec(target.variable, *complete)
    table = open_table(data, replace(spec, scores=scores, controls=tuple(request.adjust)))
    table = drawn_in_slices(table, request.by)
    table.bind(request.adjust)
    others = [*request.protected, *request.given, *(role.variables if role else ())]
    others += [name for name in (request.score, request.by) if name not in (None, table.sliced_by) and name]
    if (chance := table.probability_variable) is not None and (chance != target.variable or chance in others):
        message = f"`{chance}` has a probability column, so it can only be the target"
        raise TndpqError("usage", message, "to study a column of probabilities as a score, give --score")
    read = (*(() if request.score_alone else target.variables), *table.spec.ranges)
    shared = request.score is not None and (others.count(request.score) > 1 or request.score in read)
    variables = list(dict.fromkeys([*others, *target.variables, *table.spec.ranges]))
    cells = CountedColumns(table, variables)
    require_matches(table, [*target.variables, *(role.variables if role else ())])
    for variable, value in request.baseline.items():
        sides.require_value(table, variable, value, "baseline")

    flag = None if request.score_alone else _flag(cells, request)
    favourable = request.favourable
    favours_positive = favourable is None or flag is None or sides.is_positive(table, flag, favourable)
    if request.score_alone and favourable is not None:
        favours_positive = sides.higher_is_better(favourable)
    outcome = _sides(cells, role, "outcome") if role else None
    if role and not outcome:
        raise sides.no_positive(table, role)
    known = _known(cells, outcome.variable) if outcome else EVERYONE
    score = None
    if request.score is not None:
        scale = read_scale(cells, request.score, request.protected, outcome, flag)
        half = _better_half(cells, scale, favours_positive) if request.score_alone and request.by else None
        merged = len(scale.values) > MOST_SCORE_STRATA and not shared
        score = replace(_score(cells, scale, merged, outcome is not None), better_half=half)
        if not request.score_alone and (table.rows.without_target or complete):
            score = replace(score, of_all=_all_scores(table, request, options) or scale)
    if flag:
        sides.require_named_sides(table, flag.written, "target" if target.event else "favourable")
    if outcome:
        sides.require_named_sides(table, outcome.written, "outcome")
    name = flag.variable if flag else target.variable
    if score and request.score_alone:
        name = score.compared
    whole = ExtendedTable(cells, name) if cells.lets else table
    conditions = [where.condition for where in options.spec(target.variable).wheres]
    chosen = [
        part
        for condition in conditions
        for part in (condition.parts if isinstance(condition, And) else [condition])
    ]
    unplaced = tuple(
        column
        for column, where in zip(target.variables[1:], complete, strict=True)
        if where.condition not in chosen and MISSING in table.found(column)
    )
    return Study(request, whole, name, flag, favours_positive, outcome, known, score, unplaced)


def _all_scores(table: CountedTable, request: MetricsRequest, options: TableOptions) -> Scale | None:
    """Return the scale of all rows, counting the source again with the score as its target."""
    if table.scanner is None or request.score is None:
        return None
    ranges = {
        name: values for name, values in table.spec.ranges.items() if name != table.probability_variable
    }
    spec = replace(table.spec, target=request.score, probabilities=(), ranges=ranges)
    spec = replace(spec, wheres=options.spec(None).wheres)  # Only the user's own.
    scored = table_over(table.scanner.source, spec, table.scanner.marks)
    cells = CountedColumns(scored, [*request.protected, request.score])
    return read_scale(cells, request.score, request.protected, None, None)


def _sides(cells: CountedColumns, role: Role, name: str) -> Sides | None:
    if role.event:
        return sides.event_sides(cells, role, name)
    return sides.plain_sides(cells.table, role.variable)


def _flag(cells: CountedColumns, request: MetricsRequest) -> Sides | None:
    role, table = request.target, cells.table
    if flag := _sides(cells, role, "flag"):
        return flag
    # Error rates depend on which side is positive. Nothing else does.
    if request.outcome is None and request.favourable is not None:
        event = Context.of([role.variable], [request.favourable])
        return sides.event_sides(cells, Role("favourable", role.variable, event), "favourable")
    binned = any(let.name == role.variable and isinstance(let.definition, Bins) for let in table.spec.lets)
    asked = request.reference is not None or request.every_subset or request.risk or binned
    if request.outcome is None and sides.are_classes(table, role.variable, 1 if asked else 3):
        return None
    raise sides.no_positive(table, role)


def _known(cells: CountedColumns, variable: str) -> Context:
    """Return the context that leaves out a variable's empty cells, so that they form no stratum."""
    if not cells.counts.column(variable).blank.any():
        return EVERYONE
    return Context.of([cells.let(f"has_{variable}", Comparison(variable, "!=", MISSING))], [TRUE])


def _better_half(cells: CountedColumns, scale: Scale, higher: bool) -> Context:
    """Return the favourable side of the median. Call it before scores are merged into bands."""
    up_to_median = bisect_right(scale.values, scale.median, key=lambda value: Fraction(value.number or 0))
    lower = as_number(scale.values[up_to_median - 1])
    upper = as_number(scale.steps[scale.first_from_median])
    test = Comparison(scale.variable, ">", lower) if higher else Comparison(scale.variable, "<", upper)
    return Context.of([cells.let(f"{scale.variable}_{'above' if higher else 'below'}_median", test)], [TRUE])


def _score(cells: CountedColumns, scale: Scale, merged: bool, with_cutoffs: bool) -> Score:
    name, cuts = scale.variable, tuple(scale.steps[step] for step in scale.bands[1:])
    # A nearly constant score has a single band, but `bins` needs a cut.
    edges = tuple(dict.fromkeys(map(as_number, cuts or scale.values[:1])))
    reads = {name: cells.counts.column(name).coarsened(edges)}  # One pass over the scores serves every cut.
    compared = cells.let(f"{name}_band", Bins(name, edges), reads) if scale.banded else name
    known = _known(cells, name)
    cutoffs = {
        cut: cells.let(f"{name}_from_{as_number(cut)}", Comparison(name, ">=", as_number(cut)), reads)
        for cut in cuts
        if with_cutoffs
    }
    return Score(scale, scale, compared, compared if merged else name, known, cutoffs)
