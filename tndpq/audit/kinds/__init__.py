"""How the decision on each class of question becomes a finding, and findings a headline."""

from tndpq.audit.kinds.adjusted import AdjustedKind
from tndpq.audit.kinds.counterfactual import CounterfactualKind
from tndpq.audit.kinds.measures import AverageKind, RatioKind
from tndpq.audit.kinds.plain import Kind
from tndpq.audit.kinds.subgroups import SearchKind
from tndpq.kernel.judgments import (
    Adjusted,
    AtCutoffs,
    ByRatio,
    Counterfactual,
    Fairness,
    OnAverage,
    Ruling,
    Searched,
)

KINDS: dict[type[Ruling], Kind] = {
    Counterfactual: CounterfactualKind(),
    Adjusted: AdjustedKind(),
    Fairness: Kind(),
    AtCutoffs: Kind(),
    OnAverage: AverageKind(),
    ByRatio: RatioKind(),
    Searched: SearchKind(),
}
