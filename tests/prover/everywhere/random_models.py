"""Small plain models, and their widest gap by trying every input that can matter."""

import math
import random
from fractions import Fraction as F
from itertools import product

from tndpq.kernel.model import plain

NUMBERS = [F(n, 2) for n in range(-1, 8)]
"""Thresholds are 0 to 3, so these lie on and around each."""
TEXTS = ("a", "A", " a")


def random_model(seed: int, link: str) -> plain.PlainModel:
    draw = random.Random(seed)

    def coin():
        return draw.random() < 0.5

    def number():
        return F(draw.randint(-12, 12), draw.choice([1, 3, 8]))

    inputs = [plain.NumberInput(name, coin()) for name in ("age", "pay")]
    inputs += [
        plain.CategoryInput(name, TEXTS[: draw.randint(2, 3)], coin(), coin()) for name in ("sex", "job")
    ]

    def grow(nodes, depth):
        at, known = len(nodes), draw.choice(inputs)
        nodes.append(plain.Leaf(number()))
        if depth and draw.random() < 0.85:
            ways = coin(), grow(nodes, depth - 1), grow(nodes, depth - 1)
            if isinstance(known, plain.NumberInput):
                like_missing = (F(1), F(1)) if draw.random() < 0.2 else None
                nodes[at] = plain.NumberSplit(known.name, F(draw.randint(0, 3)), coin(), *ways, like_missing)
            else:
                left = frozenset(value for value in known.values if coin())
                nodes[at] = plain.CategorySplit(known.name, left, coin(), *ways)
        return at

    trees = [[] for _ in range(draw.randint(0, 6))]
    for nodes in trees:
        grow(nodes, 3)
    terms = [
        plain.CategoryTerm(known.name, {value: number() for value in known.values[1:]}, number(), number())
        for known in inputs[2:]
        if draw.random() < 0.3
    ]
    classes = ("no", "yes") if link == "logistic" else None
    trees = tuple(map(tuple, trees))
    return plain.PlainModel(
        tuple(inputs), trees, tuple(terms), number() * 2, draw.randint(1, 3), link, classes
    )


def enumerated(model, protected, keep=lambda point: True):
    """The widest gap in the score, exactly, and in the output."""
    entries = {
        known.name: [*(NUMBERS if isinstance(known, plain.NumberInput) else known.values)]
        + ["zzz"] * getattr(known, "other", False)
        + [None] * known.missing
        for known in model.inputs
    }
    strata = {}
    for row in product(*entries.values()):
        if keep(point := dict(zip(entries, row, strict=True))):
            shared = tuple(entry for name, entry in point.items() if name not in protected)
            strata.setdefault(shared, []).append(model.score(point))
    link = (lambda score: 1 / (1 + math.exp(-score))) if model.link == "logistic" else float
    ends = [(max(scores), min(scores)) for scores in strata.values()]
    return max(high - low for high, low in ends), max(link(high) - link(low) for high, low in ends)
