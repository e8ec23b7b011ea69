"""The registry of the kinds of verdict: how each is asked for, decided on a table, and assessed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tndpq.auditing.assessment import Assessment
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.kinds.adjusted import AdjustedAssessment
from tndpq.auditing.kinds.average import AverageAssessment
from tndpq.auditing.kinds.counterfactual import CounterfactualAssessment
from tndpq.auditing.kinds.gap import GapAssessment
from tndpq.auditing.kinds.membership import MembershipAssessment
from tndpq.auditing.kinds.ratio import RatioAssessment
from tndpq.auditing.kinds.subgroups import SearchAssessment
from tndpq.auditing.request import Request
from tndpq.auditing.slices.slicing import Slicing
from tndpq.kernel import judgments as j
from tndpq.prover.decision import Decision
from tndpq.subsets import subsets

KINDS: dict[type[j.FairnessClaim], type[Assessment]] = {
    j.Counterfactual: CounterfactualAssessment,
    j.Adjusted: AdjustedAssessment,
    j.Searched: SearchAssessment,
    j.ByRatio: RatioAssessment,
    j.OnAverage: AverageAssessment,
    j.AtCutoffs: GapAssessment,
    j.Fairness: GapAssessment,
}
"""A request is of the first kind that it asks for."""


def kind_of(request: Request) -> type[Assessment]:
    return next(kind for kind in KINDS.values() if kind.ask(request, (), ()))


def questions_of(request: Request) -> list[j.FairnessClaim]:
    """Return a question for each non-empty subset of the protected variables, the smallest first."""
    kind, givens = kind_of(request), subsets(request.given) if request.every_subset else [request.given]
    asked = (kind.ask(request, part, given) for given in givens for part in subsets(request.protected, 1))
    return list(filter(None, asked))


def assess(
    auditor: Auditor,
    questions: Sequence[j.FairnessClaim],
    slicing: Slicing | None = None,
    titles: Mapping[j.FairnessClaim, str] | None = None,
) -> dict[j.FairnessClaim, Assessment]:
    """Decide the questions, of all rows or of one slice each, and return their assessments."""
    titles = titles or {}
    whole = [question for question in questions if not slicing or slicing.slice_of(question) is None]
    decisions: dict[j.FairnessClaim, Decision] = dict(zip(whole, auditor.decide(whole, titles), strict=True))
    if slicing:
        decisions |= slicing.decide(
            auditor, [question for question in questions if question not in decisions], titles
        )
    assessments: dict[j.FairnessClaim, Assessment] = {}
    related: dict[j.FairnessClaim, list[Assessment]] = {}
    for asked, decision in decisions.items():
        earlier, variables = related.setdefault(replace(asked, protected=()), []), set(asked.protected)
        parts = [part for part in earlier if variables.issuperset(part.asked.protected)]
        value = slicing.slice_of(asked) if slicing else None
        lack = slicing.lack_words(asked.protected, value) if slicing and value is not None else ""
        kind = MembershipAssessment if auditor.table.memberships & {*asked.protected} else KINDS[type(asked)]
        assessments[asked] = kind(auditor, asked, decision, parts, lack)
        earlier.append(assessments[asked])
    return assessments
