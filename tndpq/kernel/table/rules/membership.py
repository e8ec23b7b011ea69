"""Rules for a protected variable that is known only by probability."""

from dataclasses import replace
from fractions import Fraction
from typing import get_args

from tndpq.kernel.evidence import FAR, Evidence
from tndpq.kernel.judgments import ByRatio, Fairness
from tndpq.kernel.reasons import NoRows
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.conditions import compares, favoured, rows_of
from tndpq.kernel.step import Step
from tndpq.kernel.table.membership import Method, Pair, Rates, probable, widest
from tndpq.kernel.table.reasons import AbsentValue, SpellingsDiffer
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import MISSING, Value

Ranged = Fairness | ByRatio
_MOST_VALUES = 3
"""Of so few, the share of any set of values is one value's share, or what that leaves."""


class NotOneMembership(Refusal, code="premise", at="rule"):
    message = "this rule needs just one of the protected variables to have `membership` lines"
    help = "the probabilities of two variables do not give those of their combinations; ask about each alone"


class ManyResults(Refusal, code="limit"):
    message = "`{variable}` has {values} values, and groups known by probability are compared in up to 3"
    help = "make a decision of it with `let`, or ask for a ratio of one value"
    variable: str
    values: int


class RangeAcrossLine(Refusal, code="no-evidence"):
    message = "the range that the probabilities leave does not lie wholly on this side of the line"
    help = "sharper probabilities, or the groups themselves, could decide it"


def frechet(step: Step, theory: Theory) -> Ranged:
    """fair or unfair A given X, by a gap or a ratio, where one variable of A has `membership` lines.

    It assumes only that the probabilities are calibrated in the rows that `where` keeps. In each band of
    them, a group's members may be any of the rows: that gives Fréchet's bounds on its rate in each stratum.
    They are widened for chance. Rows without a target count at their worst.

    `fair` needs every two groups' ranges within the tolerance or the ratio, and rows without a probability
    are one more group. `unfair` needs the ranges of two known groups to lie beyond it.
    """
    return _decided(step, theory, "frechet")


def covariance(step: Step, theory: Theory) -> Ranged:
    """The same as `frechet`, from the narrower range between a rate's weighted and its linear estimate.

    It also assumes that the probabilities are calibrated within each stratum, and that the result goes the
    same way with a group, among people of one probability, as with the probability, inside and outside
    that group. No row can test that, so either verdict has the reservation `untested`.
    """
    claim = _decided(step, theory, "covariance")
    step.rest_on("covariance")
    return claim


def rates_of(claim: Ranged, theory: Theory, data: Data) -> Rates:
    """Return the rates that a claim compares. Refuses what the table cannot be asked."""
    scope, about = theory.scope(claim), theory.about(claim)
    require(len(variables := probable(data, scope.groups)) == 1, NotOneMembership())
    data.require_told(*(name for name in scope.variables if name not in variables))
    data.require_size()
    values = [value for value in data.possible(about) if value != MISSING]
    if isinstance(claim, ByRatio):
        values = [favoured(claim, data, about)]
    require(len(values) <= _MOST_VALUES, ManyResults(about, len(values)))
    # Of two values, one mirrors the other.
    return Rates(data, scope, values[-1:] if len(values) == 2 else values)


def bounding_pair(claim: Ranged, rates: Rates, method: Method, level: Fraction) -> Pair | None:
    """Return the two rates that come nearest to denying a `fair`, or that best show an `unfair`."""
    factor = claim.ratio if isinstance(claim, ByRatio) else Fraction(1)
    return widest(rates.ranges(method, level), factor, surely=not claim.fair)


def is_shown(claim: Ranged, pair: Pair | None) -> bool:
    return pair is not None and (pair.size <= claim.tolerance) == claim.fair


def _decided(step: Step, theory: Theory, method: Method) -> Ranged:
    step.takes(0)
    claim, data = step.claim if isinstance(step.claim, ByRatio) else step.claim_of(Fairness), rows_of(theory)
    rates = rates_of(claim, theory, data)
    require(rates.profiles, NoRows(claim.among))
    pair = bounding_pair(claim, rates, method, theory.level)
    require(is_shown(claim, pair), RangeAcrossLine())
    if pair and isinstance(claim, Fairness):
        step.evidence = Evidence(widest=pair.size) if claim.fair else Evidence(bound=pair.size)
    if claim.fair:
        _require_every_group(rates)
        _require_unmerged(claim, rates, theory.alpha / FAR)
    compares(step, theory)
    step.rest_on("strata")
    step.rest_on("calibrated", rates.variable)
    return claim


def _require_every_group(rates: Rates) -> None:
    """Refuse if a group of another protected variable is declared, or occurs, and was not compared."""
    for at, name in enumerate(rates.scope.groups):
        if name != rates.variable:
            absent = set(rates.data.possible(name)) - {rate.group[at] for rate in rates.profiles}
            require(not absent, AbsentValue(name, absent))


def is_denied(claim: Ranged, rates: Rates, level: Fraction) -> bool:
    """Return whether either range shows the opposite of a `fair`."""
    denial = replace(claim, fair=False)
    return any(is_shown(denial, bounding_pair(denial, rates, method, level)) for method in get_args(Method))


def _require_unmerged(claim: Ranged, rates: Rates, level: Fraction) -> None:
    """Refuse a `fair` whose opposite shows, far beyond chance, once spellings are kept apart."""
    for variable, apart in rates.data.respelt(rates.scope):
        values = rates.data.values(*apart.about)
        if isinstance(claim, ByRatio):
            values = [spelt for spelt in values if rates.values[0] in (spelt, Value(spelt.spelling))]
        require(not is_denied(claim, Rates(rates.data, apart, values), level), SpellingsDiffer(variable))
