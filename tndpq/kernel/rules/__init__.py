"""Where each rule is, as `module:function`. A rule's docstring is its entry in `tndpq explain`.

Rules load on first use, so that a proof trusts only those that it cites.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import cast

from tndpq.kernel import judgments as j
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.theory import Theory

Rule = Callable[[Step, Theory], j.Judgment]

FAMILIES = [
    ("Without premises", "rules.leaves", ["ground", "observation", "assume", "sorry"]),
    ("Causal labels", "rules.labels", ["edge", "reflexive", "transitive", "descent"]),
    ("Causal labels", "rules.labels", ["chain", "fork", "collider", "transitivity"]),
    ("Weakening", "rules.moves", ["weakening", "strengthening"]),
    ("Fairness", "rules.fairness", ["separation", "exhaustion", "subset"]),
    ("Fairness", "rules.witness", ["witness"]),
    ("Fairness", "table.rules.dependence", ["test", "ranks"]),
    ("Fairness", "table.rules.measures", ["margin", "average", "cutoffs", "mean", "ratio"]),
    ("Two classifiers", "table.rules.classifier_comparison", ["widening", "containment", "narrowing"]),
    ("Two classifiers", "table.rules.classifier_comparison", ["matching", "transfer"]),
    ("Models", "model.rules", ["splits"]),
    ("Live classifiers", "log.rules", ["bets"]),
    ("Many controls", "table.rules.adjusted", ["adjusted"]),
    ("Membership", "table.rules.membership", ["frechet", "covariance"]),
    ("Subgroups", "table.rules.search", ["search"]),
    ("Remedies", "table.rules.sweeps", ["sweeps"]),
    ("Compound queries", "rules.compound", ["negation", "sum_", "difference", "product", "quotient"]),
    ("Compound queries", "rules.compound", ["abstraction", "application", "total_"]),
    ("Independence", "rules.independence", ["symmetry", "union"]),
    ("Independence", "rules.definition", ["definition"]),
    ("Independence", "rules.positive", ["intersection"]),
    ("Dependence", "rules.dependence", ["suppose", "contraposition", "two_valued"]),
    ("Interventions", "rules.interventions", ["exchange", "action"]),
    ("Causal fairness", "rules.causal_fairness", ["counterfactual"]),
    ("Counts and trust", "rules.statistical", ["update", "expectation", "trust", "untrust", "excess"]),
    ("Counts and trust", "rules.statistical", ["interval", "contraction", "posterior"]),
]
"""A heading, a module, and its rules' functions. An underscore after one is no part of the rule's name."""
RULES = {name.rstrip("_"): f"{module}:{name}" for _, module, names in FAMILIES for name in names}

VARIANTS: dict[tuple[str, type | str], str] = {
    ("ground", "model"): "model.rules:ground",
    ("ground", j.Prediction): "model.rules:ground",
    ("observation", "log"): "log.rules:observation",
    ("witness", "model"): "model.rules:witness",
    ("assume", j.Independence): "rules.independence:assume",
    ("assume", j.Fairness): "rules.independence:assume_verdict",
    ("assume", j.Intervened): "rules.causal_fairness:assume",
    ("assume", j.Counterfactual): "rules.causal_fairness:assume",
    ("separation", j.Independence): "rules.independence:separation",
    ("exhaustion", j.Independence): "rules.independence:exhaustion",
    ("subset", j.Independence): "rules.independence:subset",
    ("contraction", j.Independence): "rules.independence:contraction",
    ("contraction", j.Fairness): "rules.independence:contraction",
    ("excess", j.Excess): "rules.compound:excess",
    ("exchange", j.Intervened): "rules.causal_fairness:exchange",
    ("action", j.Intervened): "rules.causal_fairness:action",
    ("action", j.Counterfactual): "rules.causal_fairness:action",
    **{(rule, j.Dependence): f"rules.dependence:{rule}" for rule in ("assume", "witness", "test")},
    **{(rule, j.Dependence): f"rules.dependence:{rule}" for rule in ("symmetry", "subset")},
    **{(rule, j.Positive): f"rules.positive:{rule}" for rule in ("assume", "exhaustion", "subset")},
    **{(rule, "listed"): "listed.rules:as_sample" for rule in ("test", "ranks", "margin", "average")},
    **{(rule, "listed"): "listed.rules:as_sample" for rule in ("cutoffs", "mean", "ratio")},
    ("exhaustion", "listed"): "listed.rules:exhaustion",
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


def derive(rule: str, step: Step, theory: Theory) -> j.Judgment:
    """Return what the rule concludes, in its form for this claim and source. Raises `Refusal`."""
    variant = VARIANTS.get((rule, type(step.claim))) or VARIANTS.get((rule, theory.source.kind))
    step.rule = rule
    return load(variant or RULES[rule])(step, theory)


def reapplied(theorem: Theorem, claim: j.Judgment, theory: Theory) -> Step:
    """Return the step that applies a theorem's rule once more, to another claim or at another level."""
    step = Step(theorem.name, claim, theorem.premises, splits=theorem.splits)
    derive(theorem.rule, step, theory)
    return step
