"""How the decision on each class of question becomes a finding, and findings a headline."""

from tndpq.audit.auditor import Auditor
from tndpq.audit.kinds.adjusted import AdjustedKind
from tndpq.audit.kinds.average import AverageKind
from tndpq.audit.kinds.counterfactual import CounterfactualKind
from tndpq.audit.kinds.plain import Kind
from tndpq.audit.kinds.ratio import RatioKind
from tndpq.audit.kinds.subgroups import SearchKind
from tndpq.audit.request import Request
from tndpq.kernel import judgments as j

_KINDS: dict[type[j.Ruling], type[Kind]] = {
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
