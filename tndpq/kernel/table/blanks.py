"""What a table's shares could be, had every group, stratum and outcome been recorded.

Who lacks a value may depend on anything, and no graph says on what. So a number that is read as an effect
must hold however the empty cells are filled.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import chain, combinations
from typing import cast

from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Scope, widest_pair
from tndpq.kernel.reasons import BlankShare
from tndpq.kernel.refusal import require
from tndpq.kernel.table.fillings import Completions, Filled
from tndpq.kernel.table.gap_reasons import TooManyPairs
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import FINE, PAIRS, Pattern, Strata
from tndpq.kernel.trusted import Tally, Weight
from tndpq.kernel.values import MISSING, Key, Value, Values

_BLANK = Values.of(MISSING)


def blank_variables(data: Data, scope: Scope) -> Names:
    """Return the scope's variables that have an empty cell, and those whose lack left some row out."""
    names = dict.fromkeys((*scope.groups, *scope.given, *scope.among.variables, *scope.about))
    gappy = [name for name in names if data.tells(name) and data.hides(name)]
    if any(data.table.unanswered(()).values()):
        gappy += sorted(data.table.outputs & names.keys() or data.table.outputs)
    if (unsettled := data.table.unsettled(())).dropped:
        gappy += unsettled.empty or unsettled.merged
    return tuple(dict.fromkeys(gappy))


class _Fillings:
    """The rows of a scope, with those that could be among them. A cell's key is its stratum and its group."""

    def __init__(self, data: Data, scope: Scope, left_out: Names = ()) -> None:
        """Rows that lack a variable of `left_out` are not among them."""
        self._width = len(scope.given) + len(scope.groups)
        names = tuple(dict.fromkeys((*scope.given, *scope.groups, *scope.among.variables)))
        among = Context((name, held if name in left_out else held | _BLANK) for name, held in scope.among)
        self.rows = data.strata(Scope((), scope.about, names, among))
        self._unanswered: dict[Key, Weight] = {}
        asked = [name for name in names if name not in data.table.outputs]
        dropped = cast(Mapping[Key, Weight], data.table.unsettled(asked).dropped)
        for key, weight in chain(data.table.unanswered(asked).items(), dropped.items()):
            row = dict.fromkeys(names, MISSING) | dict(zip(asked, key, strict=True))
            if all(row[name] in values for name, values in among):
                cell = tuple(row.values())
                self._unanswered[cell] = self._unanswered.get(cell, 0) + weight

    def of_value(self, view: Strata, value: Value) -> dict[Key, Filled]:
        """Return each cell's worst cases in one value. `view` is `rows`, perhaps read in order."""
        blank = (
            {} if view.by_probability else {key: view.outcomes(key, ()).get(MISSING, 0) for key in view.keys}
        )
        return self.cells({key: view.tally(key, (), value) for key in view.keys}, blank)

    def cells(self, tallies: Mapping[Key, Tally], blank: Mapping[Key, Weight]) -> dict[Key, Filled]:
        """Return the worst cases of each cell that surely has a row. `blank` counts unknown outcomes."""
        sure: dict[Key, Filled] = {}
        misses, hits = defaultdict[Pattern, Weight](int), defaultdict[Pattern, Weight](int)

        def doubt(key: Key, could_miss: Weight, could_hit: Weight) -> None:
            pattern = tuple(None if value == MISSING else value for value in key[: self._width])
            misses[pattern] += could_miss
            hits[pattern] += could_hit

        for key, weight in self._unanswered.items():
            doubt(key, weight, weight)
        for key, tally in tallies.items():
            unknown, cell = blank.get(key, 0), key[: self._width]
            if MISSING not in key:
                own = Filled(tally, tally.joined(Tally(0, unknown)))
                sure[cell] = own.joined(sure[cell]) if cell in sure else own
            elif tally.squares is None:
                doubt(key, tally.n - tally.total, tally.total + unknown)
            else:  # Any of these chances may lie above the cell's mean, or below it.
                doubt(key, tally.n, tally.n)
        completions = Completions(sure)
        for pattern in misses:
            for cell in completions.of(pattern):
                sure[cell] = sure[cell].widened(misses[pattern], hits[pattern])
        return sure


def _compared(cells: Mapping[Key, Filled], scope: Scope) -> list[dict[Key, Filled]]:
    """Return the strata that hold two known groups."""
    strata: dict[Key, dict[Key, Filled]] = {}
    for key in sorted(cells):
        strata.setdefault(key[: len(scope.given)], {})[key[len(scope.given) :]] = cells[key]
    return [groups for groups in strata.values() if len(groups) > 1]


def _outcomes(data: Data, variable: str) -> list[Value]:
    values = data.values(variable)
    return (
        values
        if variable == data.table.probability_variable
        else [value for value in values if value != MISSING]
    )


def keeps_gap(data: Data, scope: Scope, tolerance: Fraction, level: Fraction, in_order: bool = False) -> bool:
    """Return whether two known groups lie further apart than the tolerance under every filling.

    In a sample, the gap of one stratum or that averaged over them must show it.
    """
    fillings, values = _Fillings(data, scope), _outcomes(data, *scope.about)
    events = [(fillings.rows, value) for value in (values[:1] if len(values) == 2 else values)]
    if (in_order or scope.about[0] in data.ordered) and not tolerance:
        ranked = data.cumulative(fillings.rows.scope)
        events = [(ranked, cutoff) for cutoff in ranked.tried] + (events if len(values) <= FINE else [])
    require(len(events) * len(fillings.rows) <= PAIRS, TooManyPairs())
    return any(
        gap > tolerance
        for event in events
        for gap in _least_gaps(data, _compared(fillings.of_value(*event), scope), level / len(events))
    )


def _least_gaps(data: Data, strata: Sequence[Mapping[Key, Filled]], level: Fraction) -> Iterator[Fraction]:
    if data.exact:
        for groups in strata:
            limits = {group: (low.mean, high.mean) for group, (low, high) in groups.items()}
            yield widest_pair(limits, surely=True)[0]
        return
    pairs: dict[tuple[Key, Key], list[tuple[Filled, Filled]]] = {}
    for groups in strata:
        for one, other in combinations(groups, 2):
            pairs.setdefault((one, other), []).append((groups[one], groups[other]))
    alone = [[pair] for shared in pairs.values() if len(shared) > 1 for pair in shared]
    for tests in ([*pairs.values()], alone):
        for cells in tests:
            share = level / len(tests) / (2 if alone else 1)
            yield data.statistics.average_gap([(one.low, other.high) for one, other in cells], share)[1]
            yield data.statistics.average_gap([(other.low, one.high) for one, other in cells], share)[1]


def _is_evenly_blank(data: Data, scope: Scope, variable: str, alpha: Fraction) -> bool:
    """Return whether who lacks this value goes with group and outcome no more than chance allows."""
    if not all(map(data.tells, scope.about)):
        return False
    rows = data.strata(Scope((*scope.groups, *scope.about), (variable,)))
    blanks = {cell: rows.tally((), cell, MISSING) for cell in rows.groups(())}
    return data.is_evenly_blank([{cell: (n - blank, blank) for cell, (n, blank, _) in blanks.items()}], alpha)


def keeps_within(data: Data, scope: Scope, tolerance: Fraction, level: Fraction, alpha: Fraction) -> bool:
    """Return whether no filling parts two groups of a stratum by more than the tolerance.

    `among x: not missing` leaves the others out in so many words. It only has to do so evenly.
    """
    named = (name for name, held in scope.among if all((v in held) == bool(v) for v in data.values(name)))
    fillings = _Fillings(
        data, scope, tuple(name for name in named if _is_evenly_blank(data, scope, name, alpha))
    )
    for value in _outcomes(data, *scope.about):
        for groups in _compared(fillings.of_value(fillings.rows, value), scope):
            limits = {group: cell.limits(fillings.rows, level) for group, cell in groups.items()}
            if widest_pair(limits, surely=False)[0] > tolerance:
                return False
    return True


def require_settled(data: Data, context: Context, event: Context, level: Fraction) -> None:
    """Refuse a share that some filling would move; in a sample, out of its confidence interval."""
    scope = Scope((), event.variables, (), context)
    if not (data.answers(context, event) and (gappy := blank_variables(data, scope))):
        return
    if (recorded := data.tally(context, event)) is None:
        return
    fillings = _Fillings(data, scope)
    known = Context((name, ~(_BLANK if data.tells(name) else Values.of())) for name, _ in event)
    hit = Context((name, values & held) for (name, values), (_, held) in zip(event, known, strict=True))
    rows = fillings.rows
    blank = {key: rows.rows(key) - rows.share(key, (), known).total for key in rows.keys}
    cell = fillings.cells({key: rows.share(key, (), hit) for key in rows.keys}, blank).get(())
    low, high = (cell.low.mean, cell.high.mean) if cell else (Fraction(0), Fraction(1))
    least, most = data.limits(recorded, level)
    require(least <= low and high <= most, BlankShare(gappy, low, high))
