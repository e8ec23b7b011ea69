"""How the decision on each class of question becomes a finding, and findings a headline."""

from tndpq.audit.kinds.adjusted import AdjustedKind
from tndpq.audit.kinds.counterfactual import CounterfactualKind
from tndpq.audit.kinds.plain import Kind
from tndpq.kernel.judgments import Adjusted, Counterfactual, Fairness, Ruling

KINDS: dict[type[Ruling], Kind] = {
    Counterfactual: CounterfactualKind(),
    Adjusted: AdjustedKind(),
    Fairness: Kind(),
}
