"""Where each rule is, as `module:function`. A rule's docstring is its entry in `tndpq explain`.

Rules load on first use, so that a proof trusts only those that it cites.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import cast

from tndpq.kernel.judgments import (
    Counterfactual,
    Excess,
    Fairness,
    Independence,
    Intervened,
    Judgment,
    Prediction,
)
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.theory import Theory

Rule = Callable[[Step, Theory], Judgment]

RULES: dict[str, str] = {
    "ground": "rules.leaves:ground",
    "observation": "rules.leaves:observation",
    "assume": "rules.leaves:assume",
    "sorry": "rules.leaves:sorry",
    "edge": "rules.labels:edge",
    "reflexive": "rules.labels:reflexive",
    "transitive": "rules.labels:transitive",
    "descent": "rules.labels:descent",
    "chain": "rules.labels:chain",
    "fork": "rules.labels:fork",
    "collider": "rules.labels:collider",
    "transitivity": "rules.labels:transitivity",
    "weakening": "rules.moves:weakening",
    "strengthening": "rules.moves:strengthening",
    "separation": "rules.fairness:separation",
    "exhaustion": "rules.fairness:exhaustion",
    "margin": "table.rules.measures:margin",
    "witness": "rules.witness:witness",
    "test": "table.rules.dependence:test",
    "ranks": "table.rules.dependence:ranks",
    "average": "table.rules.measures:average",
    "subset": "rules.fairness:subset",
    "widening": "table.rules.classifier_comparison:widening",
    "containment": "table.rules.classifier_comparison:containment",
    "matching": "table.rules.classifier_comparison:matching",
    "transfer": "table.rules.classifier_comparison:transfer",
    "splits": "model.rules:splits",
    "adjusted": "table.rules.adjusted:adjusted",
    "cutoffs": "table.rules.measures:cutoffs",
    "mean": "table.rules.measures:mean",
    "ratio": "table.rules.measures:ratio",
    "search": "table.rules.search:search",
    "negation": "rules.compound:negation",
    "sum": "rules.compound:sum_",
    "difference": "rules.compound:difference",
    "product": "rules.compound:product",
    "quotient": "rules.compound:quotient",
    "abstraction": "rules.compound:abstraction",
    "application": "rules.compound:application",
    "total": "rules.compound:total_",
    "symmetry": "rules.independence:symmetry",
    "union": "rules.independence:union",
    "definition": "rules.independence:definition",
    "exchange": "rules.interventions:exchange",
    "action": "rules.interventions:action",
    "counterfactual": "rules.causal_fairness:counterfactual",
    "update": "rules.statistical:update",
    "expectation": "rules.statistical:expectation",
    "trust": "rules.statistical:trust",
    "untrust": "rules.statistical:untrust",
    "excess": "rules.statistical:excess",
    "interval": "rules.statistical:interval",
    "contraction": "rules.statistical:contraction",
    "posterior": "rules.statistical:posterior",
}

VARIANTS: dict[tuple[str, type | str], str] = {
    ("ground", "model"): "model.rules:ground",
    ("ground", Prediction): "model.rules:ground",
    ("witness", "model"): "model.rules:witness",
    ("assume", Independence): "rules.independence:assume",
    ("assume", Fairness): "rules.independence:assume_verdict",
    ("assume", Intervened): "rules.causal_fairness:assume",
    ("assume", Counterfactual): "rules.causal_fairness:assume",
    ("separation", Independence): "rules.independence:separation",
    ("exhaustion", Independence): "rules.independence:exhaustion",
    ("subset", Independence): "rules.independence:subset",
    ("contraction", Independence): "rules.independence:contraction",
    ("contraction", Fairness): "rules.independence:contraction",
    ("excess", Excess): "rules.compound:excess",
    ("exchange", Intervened): "rules.causal_fairness:exchange",
    ("action", Intervened): "rules.causal_fairness:action",
    ("action", Counterfactual): "rules.causal_fairness:action",
}
"""A rule's form for this class of claim, or this kind of source. Its docstring adds to the rule's entry."""

UNDER_DO = frozenset(
    (
        *("assume", "sorry", "weakening", "strengthening", "exchange", "action", "total", "excess"),
        *("negation", "sum", "difference", "product", "quotient", "abstraction", "application"),
    )
)
"""The rules that know `do`. No other is shown one, so none can take it for an observation."""


@cache
def load(address: str) -> Rule:
    module, _, function = address.partition(":")
    return cast(Rule, getattr(import_module(f"tndpq.kernel.{module}"), function))


def derive(rule: str, step: Step, theory: Theory) -> Judgment:
    """Return what the rule concludes, in its form for this claim and source. Raises `Refusal`."""
    variant = VARIANTS.get((rule, type(step.claim))) or VARIANTS.get((rule, theory.source.kind))
    return load(variant or RULES[rule])(step, theory)


def reapplied(theorem: Theorem, claim: Judgment, theory: Theory) -> Step:
    """Return the step that applies a theorem's rule once more, to another claim or at another level."""
    step = Step(theorem.name, claim, theorem.premises, splits=theorem.splits)
    derive(theorem.rule, step, theory)
    return step
