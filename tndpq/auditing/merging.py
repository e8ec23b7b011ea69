"""Whether an `unfair` among people alike in a `let` or in bands survives adjusting for the raw columns.

People who share a band of age still differ in age, so a blind cutoff inside the band gives a true gap.

The `unfair` stands if one of three tests shows it with the raw columns:

- the adjusted test, with them as controls, at the finding's level;
- the same question given them, at half that level. It is not made of a very large sample in which 99% of a
  raw column's rows differ and no value is common.
- the adjusted test of two groups, in each of the three clearest strata and in all, which finds ratios and
  gaps that cancel between bins. A quarter of the level is shared among all that could be picked.

A ratio counts as below r if the adjusted gap exceeds 1 - r times the higher rate. An exact table meets the
same tests: one pair of cells that are alike in the raw columns is enough, and the regressions take its rows
for a sample.
"""

import shlex
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, cast

from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import Adjusted, ByRatio, FairnessClaim, Judgment, Searched
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.step import Theorem
from tndpq.kernel.table.adjustment import AdjustedGap, CellRole, Control, PosedSample, Sample
from tndpq.kernel.table.cutoffs import Cumulative
from tndpq.kernel.table.rules.search import Candidates
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import Key, Value
from tndpq.messages.reservations import Explanation, explained
from tndpq.prose import Prose, prose
from tndpq.prover.contrasts import Contrast, ranked, rough_limits
from tndpq.prover.decider import Decider, passes_on
from tndpq.prover.decision import Decision
from tndpq.syntax import printer
from tndpq.table_spec import Period, atoms, needs_dates, orders, share_a_column, source_columns
from tndpq.tables import CountedTable
from tndpq.tables.counts.bands import raw_column
from tndpq.text import listing

_CLEAREST = 3
_NO, _YES = Value("0"), Value("1")


class MergedValues(Reservation):
    """An `unfair` given these `variables` is not shown once their raw `columns` are adjusted for."""

    kind = "bins"
    variables: Names
    columns: Names
    exact: bool


@explained.register
def _merged_values(merged: MergedValues) -> Explanation:
    names, columns = listing(merged.variables), listing(merged.columns)
    raw = shlex.quote(",".join(map(printer.name, merged.columns)))
    flags = f"--given {raw}" + ("" if merged.exact else f" or --adjust {raw}")
    ask = Prose(
        f"Ask with {flags} instead.",
        f"Hold {columns} equal instead.",
    )
    return Explanation(
        f"Groups differ among people alike in {names}, but those still differ in {columns}, and the gap is "
        "not shown once that is adjusted for.",
        prose(ask, f" If only {names} may count, audit a table that has no {columns}."),
    )


class MergedControls:
    """The `let`s and bands that the user chose to hold equal, and the tests that undo them."""

    def __init__(self, table: CountedTable, theory: Theory, held: Set[str]) -> None:
        self._table, self._theory, self._held = table, theory, held
        self._lets = {let.name: let for let in table.spec.lets if let.name in held}
        self._raw_column = cache(self._find_raw_column)
        self._hardly_repeat = cache(self._find_few_ties)
        self._sample = lru_cache(maxsize=2)(self._sampled)
        self._survived: dict[FairnessClaim, bool] = {}

    def columns(self, question: FairnessClaim) -> dict[str, list[str]]:
        """Return the columns to adjust for behind each merged variable: none if it merges nothing.

        It is left out if they are not in the table, or are what the question compares. So is a slice by
        period, which says when a gap was seen and not who is alike.
        """
        spec, raw = self._table.spec, {}
        fixed = (*question.given, *(question.adjusting if isinstance(question, Adjusted) else ()))
        for name in filter(self._held.__contains__, (*fixed, *question.among.variables)):
            let = self._lets.get(name)
            if let and name not in fixed and isinstance(let.definition, Period):
                continue
            if not (sources := source_columns(spec, name) if let else self._raw_column(name)):
                continue
            loose = [column for column in sources if column not in fixed]
            compared = any(
                share_a_column(spec, column, group) or column in self._raw_column(group)
                for column in loose
                for group in question.protected
            )
            if compared or self._theory.about(question) in loose or not all(map(self._table.has, loose)):
                continue
            raw[name] = loose if loose and (not let or self._merges(name, loose)) else []
        return raw

    def _find_raw_column(self, name: str) -> Sequence[str]:
        """Return the column behind bands that came with the table, if it has one."""
        table = self._table
        is_column = all(let.name != name for let in table.spec.lets) and table.has(name)
        return list(filter(None, [raw_column(table, name)])) if is_column else []

    def _merges(self, name: str, columns: Sequence[str]) -> bool:
        if len(columns) > 1 or any(map(orders, atoms(self._lets[name]))):
            return True
        return len(self._table.count(columns)) > len(self._table.count([name]))

    def reservations(self, decision: Decision, others: Sequence[Decision]) -> Iterator[MergedValues]:
        """Yield the reservation on an `unfair`, unless it or one of the `others` behind it survives."""
        if not (self._held and decision.verdict == "unfair" and decision.theorem):
            return
        merged = {name: columns for name, columns in self.columns(decision.question).items() if columns}
        claim = replace(decision.question, fair=False)
        parts = (
            other.theorem for other in others if other.theorem and passes_on(other.theorem.judgment, claim)
        )
        if merged and not any(map(self._survives, (*parts, decision.theorem, *decision.named))):
            columns = dict.fromkeys(column for own in merged.values() for column in own)
            yield MergedValues(tuple(merged), tuple(columns), self._data.exact)

    @property
    def _data(self) -> Data:
        return cast(Data, self._theory.source)

    def _survives(self, theorem: Theorem) -> bool:
        while theorem.premises and isinstance(theorem.premises[0].judgment, FairnessClaim):
            theorem = theorem.premises[0]
        claim = cast(FairnessClaim, theorem.judgment)
        if claim not in self._survived:
            columns = tuple(sorted({column for own in self.columns(claim).values() for column in own}))
            tests = (self._over_all, self._in_exact_strata, self._where_clearest)
            self._survived[claim] = not columns or any(_shows(test, claim, columns) for test in tests)
        return self._survived[claim]

    def _scope(self, claim: FairnessClaim) -> tuple[Scope, Fraction]:
        """Return the rows that the claim is about, and the level of its test."""
        if isinstance(claim, Searched):
            return Candidates.of(self._data, claim.searching).narrowed(claim, self._theory)
        return self._theory.scope(claim), self._theory.level

    def _rows(self, scope: Scope, controls: Names) -> PosedSample:
        """Return a question's rows. One sample serves every subset of the protected variables."""
        groups = scope.groups if self._data.exact else tuple(sorted(self._theory.protected))
        start, split = len(scope.among), len(scope.among) + len(scope.given)
        places = [split + groups.index(name) for name in scope.groups]
        variables = *scope.among.variables, *scope.given, *groups, *scope.about
        sample = self._sample(variables, scope.given, controls)
        roles = [
            CellRole(cell[start:split], tuple(cell[at] for at in places), cell[-1])
            if scope.among.admits(cell)
            else None
            for cell in sample.cells
        ]
        by_probability = scope.about == (self._table.probability_variable,)
        return PosedSample(sample, roles, self._table.probability_values if by_probability else ())

    def _sampled(self, variables: Names, given: Names, controls: Names) -> Sample:
        """Return the rows, with dates in order, not as categories, and a continuous control in fine bins."""
        from tndpq.tables.counts.samples import finely_binned

        table = self._table
        if len(controls) == 1 and table.is_continuous(*controls):
            sample = finely_binned(table.count([*variables, *controls]), given)
        else:
            sample = table.sample(variables, (*given, *controls))
        every = (atom for let in self._table.spec.lets for atom in atoms(let))
        dates = {atom.column for atom in every if needs_dates(atom)}.intersection(controls)
        ordered = {name: Control(sample.controls[name].numbers) for name in dates}
        sample = sample._replace(controls={**sample.controls, **ordered})
        if self._data.exact and self._table.spec.weight:  # Such weights need not count people.
            sample = sample._replace(weights=(sample.weights > 0).astype(float))
        return sample

    def _over_all(self, claim: FairnessClaim, columns: Names) -> bool:
        """Return whether the test of `--adjust` shows it. The other two find gaps that cancel in it."""
        if isinstance(claim, ByRatio):
            return False
        scope, level = self._scope(claim)
        rows = self._rows(scope, (*(claim.adjusting if isinstance(claim, Adjusted) else ()), *columns))
        gaps = self._data.statistics.adjusted(rows, level, bool(claim.tolerance)).gaps
        return any(_exceeds(gap, claim.tolerance, level) for gap in gaps)

    def _in_exact_strata(self, claim: FairnessClaim, columns: Names) -> bool:
        """Return whether it shows among people who are exactly alike in the columns."""
        if isinstance(claim, Adjusted) or self._hardly_repeat(columns):
            return False
        own = self._data
        whole = Data(self._table, own.exact, own.statistics, own.ranges, own.ordered)
        theory = replace(self._theory, source=whole, graph=None, family=2 * self._theory.family)
        question = replace(claim, fair=True, given=(*claim.given, *columns))
        if isinstance(question, Searched):
            question = replace(question, subgroup=())
        decision = Decision(cast(FairnessClaim, theory.normal(cast(Judgment, question))))
        Decider(Proof(theory), frugal=True).seek_unfair(decision)
        return decision.theorem is not None

    def _find_few_ties(self, columns: Names) -> bool:
        """Return whether a large sample has too few rows exactly alike to show what a fit does not."""
        from tndpq.tables.counts.samples import hardly_repeats

        table = self._table
        return not self._data.exact and any(hardly_repeats(table.count([name])) for name in columns)

    def _where_clearest(self, claim: FairnessClaim, columns: Names) -> bool:
        """Return whether it shows for two groups and one event: in the clearest strata, or in all."""
        if isinstance(claim, Adjusted):
            return False
        scope, level = self._scope(claim)
        rows, views = self._rows(scope, columns), self._data.views(scope)
        if isinstance(claim, ByRatio):
            views = [(self._data.strata(scope), [favoured(claim, self._data, *scope.about)])]
        for view, values in views:
            values = values[-1:] if len(values) == 2 and not isinstance(view, Cumulative) else values
            own = level / (4 * len(views) * max(1, len(values) * view.pairs))
            clearest = [cells for cells in ranked(view, values, rough_limits(own)) if cells.known][:_CLEAREST]
            tries = [(cells, [cells.stratum]) for cells in clearest]
            tries += [(cells, list(view.compared)) for cells in clearest[:1] if len(view.compared) > 1]
            if any(self._between(claim, rows, view, *cells, own) for cells in tries):
                return True
        return False

    def _between(
        self,
        claim: FairnessClaim,
        rows: PosedSample,
        view: Strata,
        cells: Contrast,
        keys: list[Key],
        level: Fraction,
    ) -> bool:
        """Return whether the two groups of these cells differ in their event, in the strata of these keys."""
        groups, least = (cells.higher, cells.lower), claim.tolerance
        if isinstance(claim, ByRatio):  # A ratio is below r if the gap is over 1 − r of the higher rate.
            least = (1 - claim.ratio) * max(_rate(view, keys, group, cells.value) for group in groups)
        part = _narrowed(rows, {*keys}, groups, cells.value, isinstance(view, Cumulative))
        try:
            gaps = self._data.statistics.adjusted(part, level, True).gaps
        except Refusal:
            return False
        return any(_exceeds(gap, least, level) for gap in gaps)


def _shows(test: Callable[[FairnessClaim, Names], bool], claim: FairnessClaim, columns: Names) -> bool:
    """Return whether the test shows the gap. One that cannot be made shows nothing."""
    try:
        return test(claim, columns)
    except Refusal:
        return False
    except TndpqError as problem:
        if problem.code != "limit":
            raise
        return False


def _exceeds(gap: AdjustedGap, least: Fraction, level: Fraction) -> bool:
    return rejects(gap.p_value, level) and (gap.least > least or not least)


def _rate(strata: Strata, keys: Sequence[Key], group: Key, value: Value) -> Fraction:
    tallies = [strata.tally(key, group, value) for key in keys if group in strata.groups(key)]
    return Fraction(sum(tally.total for tally in tallies), sum(tally.n for tally in tallies))


def _narrowed(
    rows: PosedSample, keys: Set[Key], groups: Sequence[Key], value: Value, upwards: bool
) -> PosedSample:
    """Return these strata and groups with one outcome: the value, or if `upwards`, that number or more."""

    def outcome(seen: Any) -> Value | tuple[int, int]:
        if rows.probability_values:
            chance = seen[rows.probability_values.index(value)]
            return sum(seen) - chance, chance
        reached = upwards and seen.number is not None and seen.number >= value.number
        return _YES if reached or seen == value else _NO

    roles = [
        CellRole(role.stratum, role.group, outcome(role.outcome))
        if role and role.stratum in keys and role.group in groups
        else None
        for role in rows.roles
    ]
    return PosedSample(rows.sample, roles, (_NO, _YES) if rows.probability_values else ())
