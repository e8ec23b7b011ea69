"""The search and the kernel's replay, against enumeration."""

import random
from fractions import Fraction as F

import pytest

from tests.prover.everywhere.random_models import enumerated, random_model
from tndpq.kernel.model import plain
from tndpq.kernel.model.reasons import BadSplit, WideBox
from tndpq.kernel.model.source import ModelSource, Narrowing
from tndpq.kernel.model.splits import replay
from tndpq.kernel.values import Value
from tndpq.prover.everywhere.search import widest_gap

PROTECTED = [("sex",), ("age",), ("job", "sex"), ("age", "sex")]
NOISE = 1e-12


@pytest.mark.parametrize("link", ["identity", "logistic"])
@pytest.mark.parametrize("seed", range(24))
def test_the_bounds_enclose_the_gap_and_meet_in_the_score(seed, link):
    model, protected = random_model(seed, link), PROTECTED[seed % 4]
    narrowed = seed % 3 == 0
    narrowings = [Narrowing("pay", ">", (Value("1"),)), Narrowing("job", "not in", (Value("A"),))]
    source = ModelSource(model, "y", {}, narrowings * narrowed)

    def kept(point):
        return not narrowed or ((point["pay"] or 0) > 1 and point["job"] not in ("A", None))

    score, gap = enumerated(model, protected, kept)
    twins = source.twins(protected)
    for effort in (0, 2, 10_000):
        found = widest_gap(source, protected, effort)
        assert found.boxes <= effort
        assert found.score_low <= score <= found.score_high
        assert found.low - NOISE <= gap <= found.high + NOISE
        assert gap - NOISE <= replay(twins, found.splits, found.high) <= found.high
    assert found.finished and found.score_low == score == found.score_high
    assert found.low >= 0.95 * found.high
    if gap > 1e-9:
        assert kept(found.witness.higher) and kept(found.witness.lower)
        with pytest.raises(WideBox):
            replay(twins, found.splits, F(gap) * F(999, 1000))
        beyond = widest_gap(source, protected, goal=F(gap) * F(999, 1000), thorough=False)
        assert beyond.low > gap * 0.999
    within = widest_gap(source, protected, goal=F(gap) * F(1001, 1000), thorough=False)
    replay(twins, within.splits, F(gap) * F(1001, 1000))


@pytest.mark.parametrize("seed", range(20))
def test_no_tree_of_splits_proves_less_than_the_gap(seed):
    draw, protected = random.Random(seed), PROTECTED[seed % 4]
    model = random_model(100 + seed, "logistic")
    twins, (_, gap) = ModelSource(model, "y", {}).twins(protected), enumerated(model, protected)

    def grown(box, depth):
        place = draw.choice(list(twins.domains))
        pieces = box.get(place, twins.domains[place])
        held = [piece for piece in range(pieces.bit_length()) if pieces >> piece & 1]
        if not depth or len(held) < 2:
            return [None]
        chosen = draw.sample(held, draw.randint(1, len(held) - 1))
        first = sum(1 << piece for piece in chosen)
        division = place % twins.count, place >= twins.count, tuple((piece, piece) for piece in chosen)
        halves = (grown({**box, place: half}, depth - 1) for half in (first, pieces ^ first))
        return [division, *(entry for half in halves for entry in half)]

    splits = tuple(grown({}, 7))
    assert replay(twins, splits, F(1)) >= gap - NOISE
    for damaged in (splits[:-1], (*splits, None), ((9, False, ((0, 0),)), None, None)):
        with pytest.raises(BadSplit):
            replay(twins, damaged, F(1))


@pytest.mark.parametrize("seed", range(12))
def test_the_search_is_the_same_every_time(seed):
    model = random_model(200 + seed, "identity")
    found, again = (widest_gap(ModelSource(model, "y", {}), ["sex"]) for _ in range(2))
    assert (found.splits, found.witness) == (again.splits, again.witness)


def linear(*narrowings):
    inputs = plain.NumberInput("pay", False), plain.CategoryInput("sex", ("f", "m"), False, False)
    terms = plain.NumberTerm("pay", F(1, 1000)), plain.CategoryTerm("sex", {"m": F(1)})
    model = plain.PlainModel(inputs, (), terms, F(-40), 1, "logistic", ("no", "yes"))
    return ModelSource(model, "y", {}, [Narrowing("pay", way, (Value(end),)) for way, end in narrowings])


@pytest.mark.parametrize(
    ("source", "protected", "gap"),
    [
        (linear(), "sex", 0.244919),  # tanh(1/4)
        (linear(("<=", "37000")), "sex", 0.071777),  # σ(-2) - σ(-3)
        (linear(), "pay", 1),
        (linear((">=", "39000"), ("<=", "41000")), "pay", 0.462117),  # σ(1) - σ(-1)
    ],
)
def test_a_linear_model(source, protected, gap):
    found = widest_gap(source, [protected])
    assert gap - 1e-3 < found.low <= found.high < gap / 0.95
    assert replay(source.twins((protected,)), found.splits, found.high) > gap - 1e-6
