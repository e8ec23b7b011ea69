"""Random causal networks with exact joint distributions, to hold the kernel's theorems against."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import prod

from tndpq import stats
from tndpq.kernel.context import Context
from tndpq.kernel.graph import Graph
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules import RULES, load
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import Unsettled
from tndpq.kernel.values import Value, Values
from tndpq.tables import CountedTable

RANGE = tuple(map(Value, "xyz"))


def theory_of(graph=None, source=None, ranges=None, **roles):
    ranges = ranges or {}
    return Theory(source or Listed(ranges, stats), stats, ranges, graph, **roles)


def attempt(proof, claim, rule, premises=(), splits=None):
    """The theorem, or None."""
    try:
        return proof.accept("s", claim, rule, premises, splits=splits)
    except Refusal:
        return None


def conclude(proof, rule, premises, hint=None):
    """Whatever the rule makes of these premises, claimed and accepted; or None."""
    try:
        derived = load(RULES[rule])(Step("s", hint, tuple(premises)), proof.theory)
    except Refusal:
        return None
    return attempt(proof, derived, rule, premises)


def random_graph(rng, names, density=0.4, confounding=0.12):
    pairs = list(combinations(rng.sample(list(names), len(names)), 2))
    edges = [pair for pair in pairs if rng.random() < density]
    return Graph(edges, [pair for pair in pairs if rng.random() < confounding][:2], names)


def random_values(rng):
    one, other = rng.sample(RANGE, 2)
    return rng.choice([*[Values.of(one)] * 3, Values.of(one, other), ~Values.of(one)])


def random_assignments(rng, names):
    return Context((name, random_values(rng)) for name in sorted(names))


@dataclass
class World:
    """Whole weights for each combination of values. It is also a `Table`."""

    names: str
    weights: dict
    probability_variable = None
    outputs = frozenset()
    reservations = ()
    undrawn, memberships = None, ()
    probability_values = ()

    def has(self, variable):
        return variable in self.names

    stratified = CountedTable.stratified

    def unanswered(self, variables):
        return {}

    def unsettled(self, variables):
        return Unsettled({}, {})

    def as_written(self, variable):
        return None

    def found(self, variable):
        return set(RANGE)

    def __post_init__(self):
        self.count = cache(self._count)

    def _count(self, variables):
        counts = Counter()
        for row, weight in self.weights.items():
            counts[tuple(row[self.names.index(name)] for name in variables)] += weight
        return counts

    def mass(self, assignments):
        cells = self.count(tuple(name for name, _ in assignments))
        allowed = ([value for value in RANGE if value in values] for _, values in assignments)
        return sum(cells[cell] for cell in product(*allowed))

    def chance(self, context, event):
        """None where the context is impossible."""
        whole = self.mass(context)
        return Fraction(self.mass(context + event), whole) if whole else None


def random_world(rng, graph, zeros=0.2):
    """A distribution that factorises over the graph, with some impossible combinations."""
    names, tables = "".join(graph.nodes), {}

    def twelfths(key):
        if key not in tables:
            cuts = sorted(
                rng.choices(range(13), k=2) if rng.random() < zeros else rng.sample(range(1, 12), 2)
            )
            tables[key] = (
                [0, 0, 12] if rng.random() < zeros / 2 else [cuts[0], cuts[1] - cuts[0], 12 - cuts[1]]
            )
            rng.shuffle(tables[key])
        return tables[key]

    weights = Counter()
    for hidden, row in product(
        product((0, 1), repeat=len(graph.confounded)), product(RANGE, repeat=len(names))
    ):
        value = dict(zip(names, row, strict=True))
        weights[row] += prod(
            twelfths(
                (
                    name,
                    *(value[parent] for parent in graph.parents[name]),
                    *(bit for bit, pair in zip(hidden, graph.confounded, strict=True) if name in pair),
                )
            )[RANGE.index(value[name])]
            for name in names
        )
    return World(names, +weights)
