"""Verdicts and dependences from numbers: those that can be derived for each cell, and `observed` counts."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from typing import cast

from tndpq.kernel import reasons as no
from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.evidence import Scope, Tally, widest_pair
from tndpq.kernel.judgments import (
    Dependence,
    Fairness,
    Frequency,
    Independence,
    Positive,
    Sequent,
)
from tndpq.kernel.rules.conditions import parts_of
from tndpq.kernel.rules.independence import comparisons
from tndpq.kernel.step import Theorem
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.prover.queries import answers
from tndpq.prover.search import Miss, Proposal, Search
from tndpq.prover.totals import known_values

_CONTEXTS = 8
"""So many contexts of earlier facts are tried for one in which a combination has a chance."""


def has_numbers(search: Search) -> bool:
    """Return whether deriving numbers could show what the classifier's own answers do not."""
    if search.theory.model or not any(search.shapes(Sequent)):
        return False
    return not search.data or search.supposing or not search.reads_classifier


def _values(search: Search, name: str) -> list[Value]:
    if search.data and search.data.tells(name):
        return list(search.data.possible(name))
    return list(dict.fromkeys(value for held in known_values(search, name) for value in sorted(held.members)))


def _keys(search: Search, names: Names) -> Iterator[Key]:
    return product(*(_values(search, name) for name in names))


def _strata(search: Search, scope: Scope) -> Iterator[Key]:
    for key in _keys(search, scope.given):
        search.spend()
        if scope.has_stratum(stratum := scope.stratum(key)) and _may_occur(search, stratum):
            yield key


def _may_occur(search: Search, context: Context) -> bool:
    lines, data = search.theory.lines, search.data
    if data and data.exact and context and all(map(data.tells, context.variables)):
        return bool((tally := data.tally(EVERYONE, context)) and tally.total)
    return not (lines and lines.impossible(context))


def _number(search: Search, context: Context, event: Context) -> Theorem | None:
    """Return an exact theorem about the event, in a context that is not known to be impossible."""
    if not _may_occur(search, context):
        return None
    theorems = islice(answers(search, Sequent(context, event, None)), 2)
    return next((theorem for theorem in theorems if not theorem.estimated), None)


def _p(theorem: Theorem) -> Fraction:
    return cast(Sequent, theorem.judgment).p


def _pairs(search: Search, scope: Scope, coarse: bool = False) -> Iterator[tuple[Theorem, Theorem]]:
    """Yield the highest number and the lowest, for each stratum and value.

    With `coarse`, any set of people that the groups' variables pick out may be compared.
    """
    (about,) = scope.about
    groups = [
        Context.of(scope.groups, key) for key in _keys(search, scope.groups) if coarse or MISSING not in key
    ]
    wider = [Context.one(name, held) for name in scope.groups for held in known_values(search, name)]
    wider = [group for group in dict.fromkeys((*wider, EVERYONE)) if coarse and group not in groups]
    events = [Context.of([about], [value]) for value in _values(search, about) if coarse or value != MISSING]
    if len(search.theory.ranges.get(about, ())) == len(events) == 2:  # One mirrors the other.
        events = events[:1]
    for key, event in ((key, event) for key in _strata(search, scope) for event in events):
        numbers = [_number(search, scope.stratum(key).join(group), event) for group in groups]
        if None in numbers or not numbers[1:]:  # Else the wider sets are only mixtures of these.
            numbers += (_number(search, scope.stratum(key).join(group), event) for group in wider)
        known = sorted(filter(None, numbers), key=_p)
        if known[1:] and (coarse or MISSING not in key):
            yield known[-1], known[0]


def _witnesses(search: Search, claim: Fairness) -> Iterator[Proposal]:
    """Yield derivations of an `unfair`. If no gap is wide enough, note the widest among the misses."""
    widest = None
    for pair in _pairs(search, search.theory.scope(claim)):
        high, low = map(_p, pair)
        if high - low > claim.tolerance:
            yield Proposal(claim, "witness", pair)
        elif widest is None or high - low > widest[0]:
            widest = high - low, pair
    if widest:
        search.reasons.append(Miss(no.SmallGap(widest[0], claim.tolerance), claim, "witness", widest[1]))


def _distributions(search: Search, scope: Scope) -> tuple[Theorem, ...]:
    """Return theorems that give every cell's whole distribution, or none if some cell has too few."""
    (about,), theorems = scope.about, list[Theorem]()
    if not (search.data or search.theory.ranges.keys() >= {*scope.groups, *scope.given}):
        return ()
    values, spare = _values(search, about), about in search.theory.ranges
    for key, group in (
        (key, group) for key in _strata(search, scope) for group in _keys(search, scope.groups)
    ):
        known = list[Theorem]()
        for value in values:
            known += filter(None, [_number(search, scope.cell(key, group), Context.of([about], [value]))])
            if known and (sum(map(_p, known)) == 1 or (spare and len(known) == len(values) - 1)):
                break
        else:
            return ()
        theorems += known
    return tuple(theorems)


def verdicts_from_numbers(search: Search, claim: Fairness) -> Iterator[Proposal]:
    """Yield derivations by `witness` or `exhaustion`, for the claim's own variables or by way of `subset`."""
    theory = search.theory
    if claim.fair:
        roles = {*claim.given, *claim.among.variables, theory.about(claim)}
        sets = [claim.protected, tuple(sorted(theory.protected - roles))]
    else:
        sets = [claim.protected, *parts_of(claim.protected)]
    for protected in dict.fromkeys(sets):
        own = replace(claim, protected=protected)
        if claim.fair:
            premises = _distributions(search, theory.scope(own))
            proposals = iter([Proposal(own, "exhaustion", premises)] if premises else [])
        else:
            proposals = _witnesses(search, own)
        yield from (one if own == claim else Proposal(claim, "subset", (one,)) for one in proposals)


def relations_from_numbers(search: Search, claim: Independence | Dependence) -> Iterator[Proposal]:
    """Yield derivations by `exhaustion` or `witness`, with the claim's sides in either order."""
    turned = replace(claim, left=claim.right, right=claim.left)
    for reading in (claim, turned):
        if isinstance(claim, Dependence):
            for name in reading.left:
                pairs = _pairs(search, Scope(reading.right, (name,), claim.given), coarse=True)
                yield from (Proposal(claim, "witness", pair) for pair in pairs if _p(pair[0]) != _p(pair[1]))
        elif all(parts := [_distributions(search, scope) for scope in comparisons(search.theory, reading)]):
            own = Proposal(reading, "exhaustion", tuple(theorem for part in parts for theorem in part))
            yield own if reading == claim else Proposal(claim, "symmetry", (own,))


def positive_from_numbers(search: Search, claim: Positive) -> Iterator[Proposal]:
    """Yield the derivation from a chance above 0 for each combination, among everyone or in some context."""
    if not search.theory.ranges.keys() >= {*claim.names}:
        return
    stated = (fact.share.context for fact in search.facts())
    apart = (context for context in stated if not (context.imposed or context.only(claim.names)))
    contexts, premises = [*islice(dict.fromkeys((EVERYONE, *apart)), _CONTEXTS)], list[Theorem]()
    for key in product(*(search.theory.ranges[name] for name in claim.names)):
        event = Context.of(claim.names, key)
        numbers = (
            _number(search, context, event) for context in contexts if _may_occur(search, context.join(event))
        )
        if not (theorem := next((number for number in numbers if number and _p(number)), None)):
            return
        premises.append(theorem)
    yield Proposal(claim, "exhaustion", tuple(premises))


def verdicts_from_counts(search: Search, claim: Fairness) -> Iterator[Proposal]:
    """Yield the steps that a sample would take, where `observed` lines count the claim's cells."""
    lines, theory = search.theory.lines, search.theory
    if not (lines and search.reads_classifier and lines.observed.frequencies):
        return
    for protected in [claim.protected, *(() if claim.fair else parts_of(claim.protected))]:
        own = replace(claim, protected=protected)
        if not lines.observed.cells(theory.scope(own)):
            continue
        proposals = iter([Proposal(own, "margin")]) if claim.fair else _unfair_by_counts(search, own)
        yield from (one if own == claim else Proposal(claim, "subset", (one,)) for one in proposals)


def _unfair_by_counts(search: Search, claim: Fairness) -> Iterator[Proposal]:
    if not claim.tolerance:
        yield Proposal(claim, "test")
    if pair := _clearest_counts(search, search.theory.scope(claim)):
        yield Proposal(claim, "witness", pair)
    if claim.tolerance:
        yield Proposal(claim, "average")


def _clearest_counts(search: Search, scope: Scope) -> tuple[Theorem, ...]:
    """Return the two counts whose confidence intervals lie furthest apart, if they can be derived."""
    theory, given = search.theory, len(scope.given)
    limits: dict[tuple[Key, Value], dict[Key, tuple[Fraction, Fraction]]] = {}
    cells = theory.lines.observed.cells(scope) if theory.lines else {}
    for key, (runs, hits) in cells.items():
        for value in sorted(hits.keys() - {MISSING}) if runs and MISSING not in key else ():
            interval = theory.statistics.interval(Tally(runs, hits[value]), theory.level / len(cells))
            limits.setdefault((key[:given], value), {})[key[given:]] = interval
    ranked = [(*widest_pair(own, surely=True), *place) for place, own in limits.items() if len(own) > 1]
    if not ranked:
        return ()
    _, higher, lower, stratum, value = max(ranked)
    event = Context.of(scope.about, [value])
    queries = (Frequency(scope.cell(stratum, group), event, None, None) for group in (higher, lower))
    counts = [count for query in queries for count in islice(answers(search, query), 1)]
    return tuple(counts) if len(counts) == 2 else ()
