"""No tree of splits proves a bound below the gap that enumeration finds, whatever hints it holds."""

import json
import math
import os
import random
from contextlib import nullcontext
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import expit

import tndpq
from tndpq.kernel.model.network.hexagons import DIRECTIONS, GRID, Hexagon
from tndpq.kernel.model.network.layers import Layer, Network
from tndpq.kernel.model.network.replay import replay_network
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Hint
from tndpq.kernel.values import MISSING, Value
from tndpq.plain.reading import parse_model
from tndpq.plain.writing import model_bytes
from tndpq.prover.everywhere.search import widest_gap

VALUES = {"x": [-2, -1, 0, 1, 2, 3], "w": [0, 1, 4, None], "job": ["a", "b", "c"], "s": [0, 1, 2]}


def document(seed):
    chance = np.random.default_rng(seed)
    sizes = [6, *chance.integers(2, 6, 1 + seed % 3).tolist(), 1]
    return {
        "format": "tndpq model",
        "version": 1,
        **({"link": "logistic", "classes": ["no", "yes"]} if seed % 4 else {"link": "identity"}),
        "inputs": [
            *({"name": name, "missing": name == "w"} for name in ("x", "w", "s")),
            {"name": "job", "values": VALUES["job"], "other": False, "missing": False},
        ],
        "terms": [
            {"input": "x", "coefficient": 0.5},
            {"input": "w", "coefficient": "1/3", "missing": 0.4},
            {"input": "w", "coefficient": 0, "missing": 1},
            {"input": "job", "table": {"a": 1}},
            {"input": "job", "table": {"b": 1}},
            {"input": "s", "coefficient": 0.3},
        ],
        "network": [
            {
                "weights": chance.normal(size=(units, reads)).round(3).tolist(),
                "biases": chance.normal(size=units).round(3).tolist(),
            }
            for reads, units in pairwise(sizes)
        ],
    }


def enumerated(model, protected):
    rows = [
        [x / 2, 0.4 if w is None else w / 3, w is None, job == "a", job == "b", 0.3 * s]
        for x, w, job, s in product(*VALUES.values())
    ]
    values = np.array(rows, float)
    for depth, layer in enumerate(model["network"]):
        values = (np.maximum(values, 0) if depth else values) @ np.transpose(layer["weights"]) + layer[
            "biases"
        ]
    outputs = (expit(values) if "classes" in model else values).reshape([*map(len, VALUES.values())])
    return np.ptp(outputs, axis=tuple(list(VALUES).index(name) for name in protected)).max()


def source_of(model):
    ranges = {
        name: tuple(MISSING if v is None else Value(str(v)) for v in own) for name, own in VALUES.items()
    }
    return ModelSource(parse_model(json.dumps(model).encode(), "m.json"), "y", ranges)


def mutated(splits, chance):
    splits, at = list(splits), chance.randrange(len(splits))
    if isinstance(hint := splits[at], Hint) and hint.numbers and chance.random() < 0.7:
        numbers, place = list(hint.numbers), chance.randrange(len(hint.numbers))
        numbers[place] = chance.choice([0, 1, -1, -numbers[place], numbers[place] // 2, numbers[place] + 1])
        splits[at] = Hint(hint.word, tuple(numbers))
    elif isinstance(hint, Hint) and hint.word in ("line", "gap"):
        multipliers = hint.numbers[2 * (hint.word == "line") :]
        p = chance.randrange(1, GRID // 2)
        splits[at] = chance.choice([Hint("empty", multipliers), Hint("line", (p, p + 1, *multipliers)), None])
    else:
        splits[at : at + 1] = chance.choice([[], [None], [chance.choice(splits)], [hint, hint]])
    return tuple(splits)


@pytest.mark.parametrize("seed", range(8 * int(os.environ.get("TNDPQ_SEEDS", 1))))
def test_the_bounds_are_close_around_the_gap_and_no_changed_proof_goes_below_it(seed):
    model, protected = document(seed), [("s",), ("job",), ("job", "s"), ("w",), ("s",)][seed % 5]
    source, truth, chance = source_of(model), enumerated(model, protected), random.Random(seed)
    bounds, twins, network = (
        widest_gap(source, protected, 2_000),
        source.twins(protected),
        source.plain.network,
    )
    assert bounds.low - 1e-12 <= truth <= bounds.high <= 1.031 * bounds.low + 0.0021
    assert truth - 1e-12 <= replay_network(twins, network, bounds.splits, bounds.high) <= bounds.high
    for splits in (bounds.splits, *(mutated(bounds.splits, chance) for _ in range(10))):
        with pytest.raises(Refusal):
            replay_network(twins, network, splits, Fraction(truth) - Fraction(1, 10**9))
    assert parse_model(model_bytes(source.plain), "again") == source.plain


def test_the_most_of_a_form_over_a_hexagon_is_that_of_its_points():
    """Its corners are whole numbers, so the whole points in it will do."""
    chance = random.Random(0)
    for _ in range(500):
        hexagon = Hexagon.of(tuple(chance.randint(-3, 7) for _ in DIRECTIONS))
        inside = [
            (max(z, 0), max(y, 0), z, y)
            for z, y in product(range(-7, 8), repeat=2)
            if all(a * z + b * y <= most for (a, b), most in zip(DIRECTIONS, hexagon.limits, strict=True))
        ]
        for _ in range(10):
            form = [chance.randint(-4, 4) for _ in range(4)]
            assert hexagon.most(*form) == (max(np.dot(inside, form)) if inside else None)


@pytest.mark.parametrize("p", [1, 12_345, GRID // 3, GRID // 2, GRID - 54_321, GRID - 1])
@pytest.mark.parametrize(("beyond", "accepted"), [("-1e-15", True), ("1e-24", False)])
def test_the_logarithms_of_a_tangent_err_on_the_safe_side(p, beyond, accepted):
    """The scores are those at which the tangent touches, to 60 digits, but the first is a little beyond."""
    p, q = (p, GRID - 7) if p < GRID - 7 else (GRID // 5, p)
    with localcontext(prec=60):
        low, high = (Fraction((Decimal(own) / (GRID - own)).ln()) for own in (p, q))
    steeper = max(1, Fraction(p * (GRID - p), q * (GRID - q)))
    weight = high + Fraction(beyond) * (steeper if accepted else 1) - low
    source = source_of(document(1))
    scale = weight.denominator * low.denominator
    network = Network((Layer(((0, 0, 0, int(weight * scale), 0, 0),), (int(low * scale),), scale),))
    with nullcontext() if accepted else pytest.raises(Refusal):
        replay_network(source.twins(("job",)), network, (Hint("line", (p, q)),), Fraction(1))


@pytest.mark.parametrize(("short", "accepted"), [(-1e-9, True), (1e-9, False)])
def test_a_tangent_is_held_to_its_own_gap(short, accepted):
    """With no hidden layer the scores are 1 and -0.5, and the tangent there is the only one that will do."""
    model = document(1) | {"network": [{"weights": [[0, 0, 0, 1.5, 0, 0]], "biases": [-0.5]}]}
    source, p, q = source_of(model), math.floor(expit(-0.5) * GRID), math.ceil((expit(1) - short) * GRID)
    arguments = source.twins(("job",)), source.plain.network, (Hint("line", (p, q)),), Fraction(1)
    if accepted:
        assert replay_network(*arguments) == Fraction(q - p, GRID)
    else:
        with pytest.raises(Refusal):
            replay_network(*arguments)


def test_a_proof_by_hand_covers_a_missing_value_only_if_it_says_so(tmp_path):
    """Only a missing w lets s through."""
    layers = [{"weights": [[0, 0, 1, 0, 0, 1]], "biases": [-1]}, {"weights": [[1]], "biases": [0]}]
    (tmp_path / "m.json").write_text(json.dumps(document(0) | {"network": layers}))
    head = 'model "m.json"\ntarget y\nprotected s\nvalues s = 0, 1\n'
    for blank, claim in (("", "fair s given job, w, x"), (" or w = missing", "unfair s given job, w, x")):
        (tmp_path / "p.tndpq").write_text(
            f"{head}where w >= 0{blank}\nwhere w <= 4{blank}\n1. {claim} by auto"
        )
        assert tndpq.check(tmp_path / "p.tndpq").ok


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"network": []}, "must have one unit"),
        ({"network": [{"weights": [[1, 2]], "biases": [0]}]}, "needs 6 weights"),
        ({"network": [{"weights": [[1] * 6], "biases": []}]}, "one number for each row"),
        ({"network": [{"weights": [[1] * 6] * 2, "biases": [0, 0]}]}, "must have one unit"),
        ({"network": [{"weights": [[float("nan")] * 6], "biases": [0]}]}, "finite"),
        ({"network": [{"weights": [[1] * 6], "biases": [0], "activation": "tanh"}]}, "unknown key"),
        ({"network": [{"weights": [[1]], "biases": [0]}] * 101}, "limit of 100"),
        ({"base": 1}, "no tree, base"),
        ({"calibration": {"points": [[0, 0], [1, 1]]}}, "or calibration"),
    ],
)
def test_a_damaged_network_is_refused(change, words):
    with pytest.raises(tndpq.TndpqError, match=words):
        parse_model(json.dumps(document(1) | change).encode(), "m.json")
