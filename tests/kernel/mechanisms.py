"""Random structural models, small enough to enumerate: the oracle for `do` and for counterfactuals."""

import random
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import prod

from tndpq import stats
from tndpq.kernel.graph import Graph
from tndpq.kernel.proof import Proof
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import Unsettled
from tndpq.kernel.values import Value
from tndpq.tables import CountedTable

VALUES = [Value(str(number)) for number in range(3)]


class Mechanisms:
    """Each variable is a function of its parents, of a die of its own and of the hidden coins that it shares.

    A person is a throw of all the dice and coins. With `zeros` some dice have one face, so that some
    contexts never occur. With `selected`, the table has only the people whose last variable is not 0.
    """

    def __init__(self, seed, size=4, zeros=True, selected=False, graph=None):
        chance = self.chance = random.Random(seed)
        self.names = list(graph.nodes) if graph else [f"v{index}" for index in range(size)]
        pairs = list(combinations(self.names, 2))
        edges = [pair for pair in pairs if chance.random() < 0.5]
        self.graph = graph or Graph(edges, chance.sample(pairs, chance.choice([0, 1, 1, 2])), self.names)
        wide = chance.choice(self.names)
        self.width = {name: 3 if name == wide else 2 for name in self.names}
        faces = {name: 1 if zeros and chance.random() < 0.25 else self.width[name] for name in self.names}
        faces |= dict.fromkeys(self.graph.confounded, 2)
        weights = {die: [chance.randint(1, 7) for _ in range(count)] for die, count in faces.items()}
        throws = [dict(zip(faces, each, strict=True)) for each in product(*map(range, faces.values()))]
        self.people = [(throw, prod(weights[die][face] for die, face in throw.items())) for throw in throws]
        self._shift = cache(lambda name, inputs: chance.randrange(self.width[name]))
        self.world = cache(self._world)
        self.selector = self.names[-1] if selected else None

    def _world(self, settings=()):
        """Each person's values, where these pairs are set."""
        imposed, rows = dict(settings), []
        for throw, _ in self.people:
            row = {}
            for name in self.names:
                hidden = (throw[pair] for pair in self.graph.confounded if name in pair)
                inputs = (*(row[parent] for parent in self.graph.parents[name]), *hidden)
                own = VALUES[(self._shift(name, inputs) + throw[name]) % self.width[name]]
                row[name] = imposed.get(name, own)
            rows.append(row)
        return rows

    def kept(self, row):
        return self.selector is None or row[self.selector] != VALUES[0]

    def share(self, context, event):
        """The probability in the world of the context's `do`, or None if nobody there has the context."""
        rows = self.world(tuple((name, values.single) for name, values in context.imposed))
        return self._share(rows, rows, context.observed, event)

    def share_had(self, settings, known, event):
        """Of the people who really have `known`, the share who would have had the event."""
        return self._share(self.world(), self.world(settings), known, event)

    def _share(self, seen, outcomes, context, event):
        whole = part = 0
        for (_, weight), row, outcome in zip(self.people, seen, outcomes, strict=True):
            if self.kept(row) and all(row[name] in values for name, values in context):
                whole += weight
                part += weight * all(outcome[name] in values for name, values in event)
        return Fraction(part, whole) if whole else None

    def count(self, variables):
        counts = Counter()
        for (_, weight), row in zip(self.people, self.world(), strict=True):
            if self.kept(row):
                counts[tuple(row[name] for name in variables)] += weight
        return counts

    def independent(self, left, right, given):
        joint, strata = self.count((*given, *left, *right)), self.count(given)
        lefts, rights, at = self.count((*given, *left)), self.count((*given, *right)), len(given)
        return all(
            joint[one + other[at:]] * strata[one[:at]] == lefts[one] * rights[other]
            for one in lefts
            for other in rights
            if one[:at] == other[:at]
        )

    def keys(self, names):
        return product(*(VALUES[: self.width[name]] for name in names))

    # The rest of the kernel's `Table`.
    outputs, probability_variable, probability_values, reservations = frozenset(), None, (), ()
    undrawn = sliced_by = None
    memberships = ()

    def has(self, variable):
        return variable in self.names

    def found(self, variable):
        return set(VALUES[: self.width[variable]])

    stratified = CountedTable.stratified

    def unanswered(self, variables):
        return {}

    def unsettled(self, variables):
        return Unsettled({}, {})

    def as_written(self, variable):
        return None

    def proof(self, graph=True, ranges=None):
        selected = {"where": (self.selector,)} if self.selector else {}
        source, protected = Data(self, True, stats, ranges or {}), frozenset(self.names)
        return Proof(
            Theory(
                source,
                stats,
                ranges or {},
                self.graph if graph else None,
                protected=protected,
                selected=selected,
            )
        )

    def file(self, folder):
        """The lines that declare its table and its graph."""
        rows = [",".join(map(str, (*key, weight))) for key, weight in self.count(self.names).items()]
        (folder / "model.csv").write_text("\n".join([",".join([*self.names, "n"]), *rows]))
        links = [f"{one} -> {other}" for one, other in self.graph.edges]
        links += [f"{one} <-> {other}" for one, other in self.graph.confounded]
        return f'data "model.csv" exact\nweight n\ngraph {", ".join([*links, *self.names])}\n'
