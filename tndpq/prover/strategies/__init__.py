"""A strategy for each class of question but plain `Fairness`, which the decider knows itself."""

from typing import Any

from tndpq.kernel.judgments import (
    Adjusted,
    AtCutoffs,
    ByRatio,
    Counterfactual,
    FairnessClaim,
    Intervened,
    OnAverage,
    Searched,
)
from tndpq.prover.decision import Strategy
from tndpq.prover.strategies.adjusted import AdjustedStrategy
from tndpq.prover.strategies.causal import OfPeople, OfShares
from tndpq.prover.strategies.measures import ByRule, CutoffsAndValues
from tndpq.prover.strategies.subgroups import SubgroupSearch

STRATEGIES: dict[type[FairnessClaim], Strategy[Any]] = {
    Adjusted: AdjustedStrategy(),
    Intervened: OfShares(),
    Counterfactual: OfPeople(),
    AtCutoffs: CutoffsAndValues("cutoffs"),
    OnAverage: ByRule("mean"),
    ByRatio: ByRule("ratio"),
    Searched: SubgroupSearch(),
}
