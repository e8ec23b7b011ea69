"""How many queries `verify` makes of a function: what it says beforehand, and its limit."""

import re

import numpy as np
import pandas
import pytest

import tndpq

ROWS = pandas.DataFrame({"sex": ["f", "m"] * 30, "age": range(60), "job": ["cook", "clerk", "nurse"] * 20})


def audit(answer, asked, **keywords):
    def model(frame):
        asked.append(len(frame))
        return answer(frame)

    return tndpq.verify(ROWS, model=model, target="hired", protected="sex", twins_only=True, **keywords)


def by_age(frame):
    return frame["age"] > 30


def test_the_queries_are_announced_before_the_first(caplog):
    asked = []
    assert audit(lambda frame: caplog.messages and by_age(frame), asked)
    (message,) = caplog.messages
    twins, most = (int(number.replace(",", "")) for number in re.findall(r"[0-9][0-9,]*", message))
    assert twins == 120 and sum(asked) <= most


def test_no_limit_is_passed_and_none_skips_a_check():
    unlimited = []
    audit(by_age, unlimited)
    assert audit(by_age, [], max_queries=sum(unlimited))
    for limit in (119, 500, sum(unlimited) // 2, sum(unlimited) - 1):
        asked = []
        with pytest.raises(tndpq.TndpqError, match=f"the limit of {limit:,}"):
            audit(by_age, asked, max_queries=limit)
        assert sum(asked) <= limit and bool(asked) == (limit >= 120)


def test_a_gap_is_found_within_a_small_limit():
    assert (
        audit(lambda frame: by_age(frame) & (frame["sex"] == "m"), [], max_queries=1000).verdict == "unfair"
    )


def test_a_random_model_is_sent_to_probe():
    chance = np.random.default_rng(0)
    with pytest.raises(tndpq.TndpqError, match="`tndpq probe`"):
        audit(lambda frame: 0.5 + chance.normal(0, 0.005, len(frame)), [])
