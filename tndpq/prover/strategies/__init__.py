"""A strategy for each class of question but plain `Fairness`, which the decider knows itself."""

from typing import Any

from tndpq.kernel.judgments import Adjusted, Counterfactual, Intervened, Ruling
from tndpq.prover.decision import Strategy
from tndpq.prover.strategies.adjusted import AdjustedStrategy
from tndpq.prover.strategies.causal import OfPeople, OfShares

STRATEGIES: dict[type[Ruling], Strategy[Any]] = {
    Adjusted: AdjustedStrategy(),
    Intervened: OfShares(),
    Counterfactual: OfPeople(),
}
