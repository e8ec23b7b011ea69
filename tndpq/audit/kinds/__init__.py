"""How the decision on each class of question becomes a finding, and findings a headline."""

from tndpq.audit.kinds.adjusted import AdjustedKind
from tndpq.audit.kinds.plain import Kind
from tndpq.kernel.judgments import Adjusted, Fairness, Ruling

KINDS: dict[type[Ruling], Kind] = {
    Adjusted: AdjustedKind(),
    Fairness: Kind(),
}
