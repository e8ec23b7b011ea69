"""Which values count as positive and negative, and which rows the median is of."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import tndpq


def rows(**columns):
    """Each column goes through its values in turn, alike in both groups."""
    return pd.DataFrame({"g": ["a"] * 60 + ["b"] * 60} | {k: (v * 120)[:120] for k, v in columns.items()})


@pytest.fixture
def asks(tmp_path):
    """Each way to name `high` as the positive value of the column t."""
    (graph := tmp_path / "g.dot").write_text("digraph { g -> t }")
    return [
        (tndpq.metrics, {"target": "t", "favourable": "high"}),
        (tndpq.metrics, {"target": "t: high"}),
        (tndpq.metrics, {"target": "f", "outcome": "t: high"}),
        (tndpq.verify, {"target": "t", "favourable": "high", "ratio": 0.8}),
        (tndpq.compare, {"target": "u,t", "favourable": "high"}),
        (tndpq.compare, {"target": "f,e", "outcome": "t: high"}),
        (tndpq.causes, {"target": "t", "favourable": "high", "graph": graph}),
    ]


@pytest.mark.parametrize("third", ["NA", "high."])
def test_a_third_value_is_named_with_the_ways_forward(asks, third):
    table = rows(t=["high", "low", third], u=["high", "low"], f=[0, 1], e=[0, 0, 1, 1])
    for command, flags in asks:
        with pytest.raises(tndpq.TndpqError, match=f"`{third}`") as raised:
            command(table, protected="g", **flags)
        assert raised.value.code == "no-positive" and "--missing" in str(raised.value)
        for way in ({"missing": third}, {"values": f't = high, low, "{third}"'}):
            assert command(table, protected="g", **flags, **way).to_dict()["rows"] >= 80


@pytest.mark.parametrize("third", ["NA", "?", "yes.", "Y"])
def test_a_let_or_a_not_passes_over_no_stray_value(third):
    table = rows(t=["yes", "no", third], f=[0, 1])
    made = {"let": "h = t = yes", "protected": "g"}
    for command, flags in [
        (tndpq.verify, {"target": "h"}),
        (tndpq.metrics, {"target": "h"}),
        (tndpq.metrics, {"target": "f", "outcome": "h"}),
        (tndpq.metrics, {"target": "t: not yes"}),
        (tndpq.compare, {"target": "e,h", "let": ["h = t = yes", "e = f = 1"]}),
    ]:
        with pytest.raises(tndpq.TndpqError, match=re.escape(f"`{third}`")):
            command(table, **made | flags)
        for way in (
            {"missing": f'"{third}"'},
            {"values": f't = yes, no, "{third}"'},
            {"where": "t in (yes, no)"},
        ):
            assert command(table, **made | flags | way).to_dict()["rows"] >= 80
    both = ["a = t = yes", f'b = t = "{third}"', "h = a = true or b = true"]
    assert tndpq.verify(table, let=both, target="h", protected="g", exact=True)


def test_a_let_may_pass_over_other_classes():
    assert tndpq.verify(
        rows(t=["A", "A-", "A+", "B"]), let="h = t = A", target="h", protected="g", exact=True
    )


@pytest.mark.parametrize("criterion", ["sufficiency", "predictive_parity"])
def test_a_constant_target_meets_no_criterion_about_the_outcome(criterion, tmp_path):
    asked = {"target": "t", "outcome": "y", "protected": "g", "exact": True, "require": criterion}
    result = tndpq.metrics(rows(t=[1], y=[0, 1]), **asked, certificate=tmp_path / "c.tndpq")
    assert result.verdict == tndpq.check(tmp_path / "c.tndpq").verdict == "undecided"
    accepted = rows(t=[1, 1, 0], y=[0, 1, None])
    assert tndpq.metrics(accepted, **asked, where="y != missing").verdict == "holds"


@pytest.mark.parametrize("target", ["t", "t: not low", "t: high + middle", "s: 3 + 4"])
def test_classes_can_still_be_audited(target):
    table = rows(t=["high", "low", "middle"], s=[1, 2, 3, 4])
    assert tndpq.metrics(table, target=target, protected="g", exact=True, require="independence")


@pytest.mark.parametrize(
    ("codes", "where"), [([1, 2], None), ([1, -1], None), ([1, "open"], None), ([1, 2], "y = 1")]
)
def test_one_is_positive_only_beside_zero(codes, where):
    table = rows(y=list(map(str, codes)), f=[0, 0, 1, 1], e=[0, 1, 1])
    for command, target in ((tndpq.metrics, "f"), (tndpq.compare, "f,e")):
        with pytest.raises(tndpq.TndpqError, match="not plain"):
            command(table, target=target, outcome="y", protected="g", where=where)
    assert tndpq.metrics(table, target="f", outcome="y: 1", protected="g").to_dict()["outcome"] == "y: 1"


@pytest.mark.parametrize("value", ["yes", "1"])
@pytest.mark.parametrize("command", [tndpq.verify, tndpq.metrics])
def test_what_a_probability_leaves_is_not_called_missing(command, value, tmp_path):
    table = pd.DataFrame({"g": ["a", "b"], "p": [0.99, 0.96]})
    asked = {
        "probability": f"t: {value} = p",
        "exact": True,
        "tolerance": 0.05,
        "report": tmp_path / "r.html",
    }
    result = command(table, target="t", protected="g", **asked)
    assert f"not {value}" in json.dumps(result.to_dict())
    for text in (str(result), json.dumps(result.to_dict()), (tmp_path / "r.html").read_text()):
        assert "is missing" not in text and ': "missing"' not in text and ": missing" not in text


@pytest.mark.parametrize("size", [40, 3000])
@pytest.mark.parametrize("target", ["t", "t: 1 * u: 1"])
def test_scoring_rates_are_of_every_scored_row(size, target):
    rng = np.random.default_rng(size)
    table = pd.DataFrame({"g": rng.choice(["a", "b"], size), "s": rng.permutation(size), "t": 1, "u": 1})
    table["t"] = rng.integers(2, size=size)
    blank = "u" if "u" in target else "t"
    table[blank] = table[blank].where((table.s > size / 2) | (table.g == "a"))
    score = tndpq.metrics(table, target=target, favourable="true", score="s", protected="g").to_dict()[
        "score"
    ]
    assert score["median"] == table.s.median()
    rates = {each["group"]["g"]: each["rate"]["value"] for each in score["impact"][0]["categories"]}
    assert rates == pytest.approx((table.s > table.s.median()).groupby(table.g).mean().to_dict())
