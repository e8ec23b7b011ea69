"""What a reader must know before taking a failing criterion at its word."""

from tndpq.audit.auditor import Auditor
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Fairness
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Values
from tndpq.observational.study.opening import Study
from tndpq.recipe import Bins, Comparison, atoms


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
