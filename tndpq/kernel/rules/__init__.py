"""Every rule, under its name. A rule's docstring is its entry in `tndpq explain`."""

from collections.abc import Callable

from tndpq.kernel.judgments import Judgment
from tndpq.kernel.rules import causal, compound, fairness, leaves, statistical, structural, versions
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory

RULES: dict[str, Callable[[Step, Theory], Judgment]] = {
    "ground": leaves.ground,
    "observation": leaves.observation,
    "assume": leaves.assume,
    "sorry": leaves.sorry,
    "edge": causal.edge,
    "reflexive": causal.reflexive,
    "transitive": causal.transitive,
    "chain": causal.chain,
    "fork": causal.fork,
    "collider": causal.collider,
    "transitivity": causal.transitivity,
    "weakening": structural.weakening,
    "strengthening": structural.strengthening,
    "separation": fairness.separation,
    "exhaustion": fairness.exhaustion,
    "witness": fairness.witness,
    "test": fairness.test,
    "average": fairness.average,
    "subset": fairness.subset,
    "widening": versions.widening,
    "containment": versions.containment,
    "matching": versions.matching,
    "transfer": versions.transfer,
    "negation": compound.negation,
    "sum": compound.sum_,
    "difference": compound.difference,
    "product": compound.product,
    "quotient": compound.quotient,
    "abstraction": compound.abstraction,
    "application": compound.application,
    "update": statistical.update,
    "expectation": statistical.expectation,
    "trust": statistical.trust,
    "untrust": statistical.untrust,
    "excess": statistical.excess,
    "interval": statistical.interval,
    "contraction": statistical.contraction,
    "posterior": statistical.posterior,
}
