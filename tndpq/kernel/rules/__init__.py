"""Every rule, under its name. A rule's docstring is its entry in `tndpq explain`."""

from collections.abc import Callable

from tndpq.kernel.judgments import Counterfactual, Excess, Fairness, Independence, Intervened, Judgment
from tndpq.kernel.rules import (
    causal_fairness,
    compound,
    fairness,
    independence,
    interventions,
    labels,
    leaves,
    model,
    moves,
    statistical,
)
from tndpq.kernel.step import Step
from tndpq.kernel.table.rules import adjusted, classifier_comparison, measures, search
from tndpq.kernel.theory import Theory

RULES: dict[str, Callable[[Step, Theory], Judgment]] = {
    "ground": leaves.ground,
    "observation": leaves.observation,
    "assume": leaves.assume,
    "sorry": leaves.sorry,
    "edge": labels.edge,
    "reflexive": labels.reflexive,
    "transitive": labels.transitive,
    "descent": labels.descent,
    "chain": labels.chain,
    "fork": labels.fork,
    "collider": labels.collider,
    "transitivity": labels.transitivity,
    "weakening": moves.weakening,
    "strengthening": moves.strengthening,
    "separation": fairness.separation,
    "exhaustion": fairness.exhaustion,
    "margin": fairness.margin,
    "witness": fairness.witness,
    "test": fairness.test,
    "ranks": fairness.ranks,
    "average": fairness.average,
    "subset": fairness.subset,
    "widening": classifier_comparison.widening,
    "containment": classifier_comparison.containment,
    "matching": classifier_comparison.matching,
    "transfer": classifier_comparison.transfer,
    "splits": model.splits,
    "adjusted": adjusted.adjusted,
    "cutoffs": measures.cutoffs,
    "mean": measures.mean,
    "ratio": measures.ratio,
    "search": search.search,
    "negation": compound.negation,
    "sum": compound.sum_,
    "difference": compound.difference,
    "product": compound.product,
    "quotient": compound.quotient,
    "abstraction": compound.abstraction,
    "application": compound.application,
    "total": compound.total_,
    "symmetry": independence.symmetry,
    "union": independence.union,
    "definition": independence.definition,
    "exchange": interventions.exchange,
    "action": interventions.action,
    "counterfactual": causal_fairness.counterfactual,
    "update": statistical.update,
    "expectation": statistical.expectation,
    "trust": statistical.trust,
    "untrust": statistical.untrust,
    "excess": statistical.excess,
    "interval": statistical.interval,
    "contraction": statistical.contraction,
    "posterior": statistical.posterior,
}

VARIANTS: dict[tuple[str, type], Callable[[Step, Theory], Judgment]] = {
    ("assume", Independence): independence.assume,
    ("assume", Fairness): independence.assume_verdict,
    ("assume", Intervened): causal_fairness.assume,
    ("assume", Counterfactual): causal_fairness.assume,
    ("separation", Independence): independence.separation,
    ("exhaustion", Independence): independence.exhaustion,
    ("subset", Independence): independence.subset,
    ("contraction", Independence): independence.contraction,
    ("contraction", Fairness): independence.contraction,
    ("excess", Excess): compound.excess,
    ("exchange", Intervened): causal_fairness.exchange,
    ("action", Intervened): causal_fairness.action,
    ("action", Counterfactual): causal_fairness.action,
}
"""What a rule's name stands for when the claim is of this class. Each docstring adds to the rule's entry."""

UNDER_DO = frozenset(
    (
        *("assume", "sorry", "weakening", "strengthening", "exchange", "action", "total", "excess"),
        *("negation", "sum", "difference", "product", "quotient", "abstraction", "application"),
    )
)
"""The rules that know `do`. No other is shown one, so none can take it for an observation."""


def derive(rule: str, step: Step, theory: Theory) -> Judgment:
    """What the rule concludes, in its form for the step's class of claim. It raises if it refuses."""
    return VARIANTS.get((rule, type(step.claim)), RULES[rule])(step, theory)
