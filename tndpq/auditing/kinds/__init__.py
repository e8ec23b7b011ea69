"""How the decision on each class of question becomes a finding, and findings a headline."""

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.kinds.adjusted import AdjustedKind
from tndpq.auditing.kinds.average import AverageKind
from tndpq.auditing.kinds.counterfactual import CounterfactualKind
from tndpq.auditing.kinds.plain import Kind
from tndpq.auditing.kinds.ratio import RatioKind
from tndpq.auditing.kinds.subgroups import SearchKind
from tndpq.auditing.request import Request
from tndpq.kernel import judgments as j

_KINDS: dict[type[j.FairnessClaim], type[Kind]] = {
    j.Fairness: Kind,
    j.AtCutoffs: Kind,
    j.Adjusted: AdjustedKind,
    j.Counterfactual: CounterfactualKind,
    j.OnAverage: AverageKind,
    j.ByRatio: RatioKind,
    j.Searched: SearchKind,
}


def kind_of(auditor: Auditor, request: Request) -> Kind:
    """All the questions of one request are of one class."""
    return _KINDS[type(request.question((), ()))](auditor, request)
