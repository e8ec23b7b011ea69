"""The rule that pays for picking a classifier from a path of them. docs/statistics.md has the argument."""

from collections.abc import Iterator
from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.edges import reachable
from tndpq.kernel.evidence import Sweep
from tndpq.kernel.judgments import ByRatio, Fairness
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.conditions import favoured, rows_of
from tndpq.kernel.step import Basis, Step
from tndpq.kernel.table.rules.measures import margin, ratio
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import Shares
from tndpq.kernel.values import MISSING, Key


class OffThePath(Refusal, code="ill-formed"):
    message = "`{variable}` must stand once on the path of a `sweep` line"
    help = "list the classifiers that were tried, as in `sweep h0, h1, h2 lowering yes for sex: m, sex: f`"
    variable: str


class NotTwoDecisions(Refusal, code="ill-formed"):
    message = "`{variable}` is on the path, so it must give every row one of the same two decisions"
    help = "define each classifier with `let`, and name one of its values after `lowering`"
    variable: str


class PathChoosesRows(Refusal, code="ill-formed"):
    message = "`{variable}` is on the path, so it cannot also say which rows are compared"
    help = "take it out of `where`, `given` and `among`"
    variable: str


class SweepStops(Refusal, code="no-evidence"):
    message = "the sweep from the {end} of the path stops at `{variable}`, before it reaches this classifier"
    help = "claim it of a classifier that both sweeps reach, or gather more rows"
    end: str
    variable: str


def sweeps(step: Step, theory: Theory) -> Fairness | ByRatio:
    """fair A given X within ε, or ratio r for v, of a classifier picked from the `sweep` line's path.

    The line's order splits the comparisons of two groups into two sets. That an earlier group's share is
    not too far above a later one's must be shown for this classifier and every one after it. The reverse
    must be shown for it and every one before it. The bounds and conditions are those of `margin` or `ratio`.

    Each sweep errs only if it passes the first classifier on its way for which it is false. So the step
    takes two shares of α, however long the path is and however many the groups. It rests on the line
    having been fixed without these rows.
    """
    claim = step.claim if isinstance(step.claim, ByRatio) else step.claim_of(Fairness)
    require(claim.fair, no.OtherVerdict("fair"))
    about, sweep = theory.about(claim), theory.sweep
    if sweep is None or sweep.path.count(about) != 1:
        raise OffThePath(about)
    (ratio if isinstance(claim, ByRatio) else margin)(step, theory)
    _require_path(theory, claim, sweep)
    place = sweep.path.index(about)
    for end, variables in (("end", sweep.path[:place:-1]), ("start", sweep.path[:place])):
        for variable in variables:
            for cells in ranked_cells(theory, claim, sweep, variable):
                most = excess(theory, claim, cells if end == "end" else cells[::-1], theory.level)
                require(most <= 0, SweepStops(end, variable))
    step.rest_on("unseen", len(sweep.path))
    step.tests *= 2
    step.basis = Basis(for_subset=_require_bounded)
    return claim


def _require_bounded(step: Step, theory: Theory, verdict: Fairness) -> None:
    """Hold a subset of the variables to the conditions of `margin`. The order says nothing of its groups."""
    margin(Step(step.name, verdict, ()), theory)


def _require_path(theory: Theory, claim: Fairness | ByRatio, sweep: Sweep) -> None:
    """Refuse unless each classifier would meet the same tests, whichever of them were picked."""
    data = rows_of(theory)
    placing = [*claim.protected, *claim.given, *claim.among.variables]
    placing += [name for read in theory.selected.values() for name in read]
    behind = {*placing, *reachable(theory.defined, placing)}
    decisions = {*data.possible(theory.about(claim))}
    for variable in sweep.path:
        require(not data.lacks(variable), no.NoColumn(variable))
        require(variable not in behind, PathChoosesRows(variable))
        decisions.update(data.values(variable))
        two = len({*decisions, sweep.value}) <= 2 and MISSING not in decisions
        require(two and variable != data.table.probability_variable, NotTwoDecisions(variable))


def ranked_cells(
    theory: Theory, claim: Fairness | ByRatio, sweep: Sweep, variable: str
) -> Iterator[list[Shares]]:
    """Yield each stratum's groups under one classifier, in the sweep's order."""
    data, scope = rows_of(theory), theory.scope(claim)._replace(about=(variable,))
    value = favoured(claim, data, theory.about(claim)) if isinstance(claim, ByRatio) else sweep.value
    strata = data.strata(scope)
    blanks = data.blank_rows(strata)
    for key in strata.compared:
        ranked: list[tuple[int, Key]] = sorted(
            (_rank(sweep, scope.cell(key, group)), group) for group in strata.groups(key)
        )
        blank = blanks.get(key, {})
        yield [
            Shares(strata.rows(key, group), strata.hits(key, group, [value]), blank.get(group, 0))
            for _, group in ranked
        ]


def _rank(sweep: Sweep, cell: Context) -> int:
    """Return the place of the first event that the cell has. With none, it comes last."""
    held = {name: values.single for name, values in cell if values.single is not None}
    for place, event in enumerate(sweep.order):
        if all(name in held and held[name] in values for name, values in event):
            return place
    return len(sweep.order)


def excess(theory: Theory, claim: Fairness | ByRatio, cells: list[Shares], level: Fraction) -> Fraction:
    """Return how far an earlier cell's share may lie above a later one's, beyond what the claim allows."""
    factor = claim.ratio if isinstance(claim, ByRatio) else Fraction(1)
    return theory.statistics.ordered_gap(cells, factor, level) - claim.tolerance
