"""A strategy for each class of question but plain `Fairness`, which the decider knows itself."""

from typing import Any

from tndpq.kernel.judgments import Ruling
from tndpq.prover.decision import Strategy

STRATEGIES: dict[type[Ruling], Strategy[Any]] = {}
