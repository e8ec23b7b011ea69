"""What a reader must know before taking a criterion's verdict at its word."""

from collections.abc import Iterator

from tndpq.audit.auditor import Auditor
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Fairness
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Values
from tndpq.observational.study.opening import Study
from tndpq.recipe import Bins, Comparison, atoms, source_columns
from tndpq.syntax import printer
from tndpq.text import listing, value_order

_MOST_GROUPS = 6


def only_unknown(auditor: Auditor, question: Fairness) -> list[str]:
    """The protected variables with empty cells, if nothing shows such a gap between the known groups."""
    data, theory = auditor.data, auditor.theory
    unknown = [name for name in question.protected if data.hides(name)]
    if not unknown:
        return []
    scope = theory.scope(question)
    known = scope.among.join(*(Context.one(name, ~Values.of(MISSING)) for name in unknown))
    strata = data.strata(scope._replace(among=known))
    # The whole of α, so that a gap that merely misses one test's share of it is not called absent.
    if not strata.pairs or (data.sampled and not rejects(strata.p_value(theory.alpha), theory.alpha)):
        return unknown
    for key in strata.keys:
        for value in strata.values(key):
            rates = [strata.tally(key, group, value).mean for group in strata.groups(key)]
            if max(rates) - min(rates) > question.tolerance:
                return []
    return unknown


def binned_controls(study: Study, question: Fairness) -> list[str]:
    """The variables held equal that were cut from numbers. People who share a bin may still differ."""
    lets = {let.name: let for let in study.table.recipe.lets}

    def cut(name: str) -> bool:
        return name in lets and any(
            isinstance(atom, Bins)
            or (isinstance(atom, Comparison) and atom.operator not in ("=", "!="))
            or cut(atom.column)
            for atom in atoms(lets[name])
        )

    # A criterion is about the flag and the outcome as they are defined, so their cuts are no fault.
    controls = {*study.request.given, study.score.held} if study.score else set(study.request.given)
    return [name for name in question.given if name in controls and cut(name)]


def narrowings(study: Study, question: Fairness) -> Iterator[str]:
    """How the user's own `given` and `where` may have made a criterion hold."""
    request, table, recipe = study.request, study.table, study.table.recipe
    compared = [*request.target.variables, *(request.outcome.variables if request.outcome else ())]

    def shared(one: str, other: str) -> bool:
        return not set(source_columns(recipe, one)).isdisjoint(source_columns(recipe, other))

    for name in request.given:
        for other in (*compared, *question.protected):
            if shared(name, other):
                yield f"{name} is given but shares a column with {other}, so it may hide a gap."
    for where in recipe.wheres:
        read = [atom.column for atom in atoms(where) if atom != Comparison(atom.column, "!=", MISSING)]
        for other in compared:
            if any(shared(name, other) for name in read):
                yield f"A filter reads the column behind {other}, so it may hide a gap."
    for name in question.protected if recipe.wheres else ():
        if gone := table.found(name) - {MISSING, *(value for (value,) in table.count([name]))}:
            groups = listing([printer.value(each) for each in sorted(gone, key=value_order)], _MOST_GROUPS)
            yield f"No row of {name} {groups} is left to compare."
