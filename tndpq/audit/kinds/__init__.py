"""How the decision on each class of question becomes a finding, and findings a headline."""

from tndpq.audit.kinds.plain import Kind
from tndpq.kernel.judgments import Fairness, Ruling

KINDS: dict[type[Ruling], Kind] = {
    Fairness: Kind(),
}
