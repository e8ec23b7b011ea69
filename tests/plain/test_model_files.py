import json
from fractions import Fraction as F

import pytest
import sympy

from tndpq.errors import TndpqError
from tndpq.kernel.model import plain
from tndpq.kernel.model.link import logistic
from tndpq.plain.reading import parse_model
from tndpq.plain.writing import model_bytes

MODEL = plain.PlainModel(
    (plain.NumberInput("age"), plain.CategoryInput("sex", ("f", "m", "M"))),
    (
        (
            plain.NumberSplit("age", F(50), True, False, 1, 2, (F(0), F(0))),
            plain.Leaf(F(1, 4)),
            plain.CategorySplit("sex", frozenset("f"), True, False, 3, 4),
            plain.Leaf(F(-0.1)),
            plain.Leaf(F(7)),
        ),
    ),
    (plain.NumberTerm("age", F(1, 3), F(5)), plain.CategoryTerm("sex", {"M": F(2)}, F(3), F(4))),
    base=F(1),
    divisor=2,
    link="logistic",
    classes=("no", "yes"),
)
TEXT = model_bytes(MODEL).decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_model_comes_back_from_its_file(encoding):
    assert parse_model(json.dumps(json.loads(TEXT), indent=2).encode(encoding), "m") == MODEL


@pytest.mark.parametrize(
    ("age", "sex", "total"),
    [
        (F(48), "f", 1 + F(1, 4) + 16),
        (F(50), "f", 1 + F(-0.1) + F(50, 3)),
        (F(0), "M", 1 + 7 + 2),
        (None, "F", 1 + F(-0.1) + 5 + 3),
        (None, None, 1 + 7 + 5 + 4),
    ],
)
def test_scores(age, sex, total):
    assert MODEL.score({"age": age, "sex": sex}) == F(total) / 2


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("0.25", "NaN", r"trees\[0\]\[1\]` must be a finite number"),
        ("0.25", "-Infinity", "finite"),
        ("0.25", "1e999999999", "exponent"),
        ("0.25", "9" * 5000, "digits"),
        ("0.25", '"1/0"', "zero"),
        ("0.25", "true", "finite"),
        ("0.25", f'"1/{3**2000}"', "common denominator"),
        ("0.25", "[" * 100_000, "nested"),
        ('"left": 3', '"left": 0', "cycle"),
        ('"left": 3', '"left": 9', "no node 9"),
        ('"left": 3', '"left": 3, "left": 4', "twice"),
        ('"left": 3', '"left": 3, "lft": 4', "unknown key"),
        ('"in": ["f"]', '"in": ["x"]', "does not list"),
        ('"input": "age", "<"', '"input": "sex", "<"', "as a number"),
        ('"divisor": 2', '"divisor": 0', "divisor"),
        ('"version": 1', '"version": 2', "version 1"),
        ("]]}", "]", "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(old, new, said):
    assert old in TEXT
    with pytest.raises(TndpqError, match=said):
        parse_model(TEXT.replace(old, new).encode(), "m")


@pytest.mark.parametrize("score", [F(1, 3), F(-7, 2), F(1, 10**50), F(90), F(-999), F(-1001), F(1500)])
def test_the_logistic_is_enclosed(score):
    low, high = logistic(score)
    true = F(str((1 / (1 + sympy.exp(-sympy.Rational(score)))).evalf(800)))
    assert low < true < high and high - low < F(1, 10**35)


def test_whole_numbers_may_be_written_with_a_point():
    rewritten = json.dumps(json.loads(TEXT, parse_int=float))
    assert '"version": 1.0' in rewritten and parse_model(rewritten.encode(), "m") == MODEL
    with pytest.raises(TndpqError, match="lacks `version`"):
        parse_model(TEXT.replace('"version"', '"v"').encode(), "m")
