"""A certificate comes to its audit's verdict, at its audit's α, whatever was asked."""

import random

import numpy as np
import pandas as pd
import pytest

import tndpq

AS_CHECKED = {"holds": "fair", "fails": "unfair", "undecided": "undecided"}
GRAPH = "digraph { sex -> job; job -> ok; race; }"


def population(seed):
    """The gap is none, slight or wide. Some tables have empty cells, repeated people or weights."""
    chance, rng = random.Random(seed), np.random.default_rng(seed)
    n, gap = chance.choice([150, 1200, 1200]), chance.choice([0, 0, 0.08, 0.5])
    sex, job, merit = rng.integers(2, size=n), rng.integers(2, size=n), rng.random(n)
    rows = pd.DataFrame({"sex": np.array(["f", "m"])[sex], "job": np.array(["a", "b"])[job]})
    rows["race"], rows["month"] = rng.choice(["x", "y"], n), rng.choice(["jan", "feb"], n)
    rows["age"], rows["p"] = rng.integers(18, 70, n), (0.5 * merit + gap * sex).round(2)
    rows["score"] = (4 * (merit + gap * sex)).clip(0, 3.9).astype(int)
    rows["ok"], rows["old"] = 1 * (merit + gap * sex > 0.5), 1 * (merit > 0.5)
    rows["y"] = 1 * (rng.random(n) < merit + chance.choice([0, 0.4]) * sex)
    options = {}
    match chance.choice(["plain", "plain", "plain", "blanks", "ids", "counts", "absent"]):
        case "blanks":
            column = chance.choice(["ok", "y", "sex", "score", "month"])
            rows[column] = rows[column].astype(object).where(rng.random(n) > chance.choice([0.01, 0.3]))
        case "ids":
            rows = pd.concat([rows.assign(person_id=rows.index)] * 4, ignore_index=True)
            options = chance.choice([{}, {"unit": "person_id"}, {"independent": True}])
        case "counts":
            rows["n"], options = rng.integers(1, 4, n), {"weight": "n"}
        case "absent":
            rows.loc[rows.sex == "f", "month"] = "jan"
    options |= chance.choice([{}, {}, {"alpha": 0.01}, {"looks": 5}, {"where": "age > 20"}])
    return chance, rows, options | {"protected": chance.choice(["sex", "sex", "sex,race"])}


def blind(people):
    return 1 * (people.age > 40)


VERIFY = [
    {},
    {"exact": True},
    {"tolerance": 0.2},
    {"tolerance": 0.2, "given": "job"},
    {"tolerance": 0.25, "given": "job", "every_subset": True},
    {"tolerance": 0.25, "given": "job", "on_average": True},
    {"tolerance": 0.25, "by": "month"},
    {"tolerance": 0.2, "target": "score"},
    {"tolerance": 0.2, "target": "score", "codes": "score"},
    {"target": "score"},
    {"tolerance": 0.1, "target": "c", "probability": "c: yes = p"},
    {"ratio": 0.6, "favourable": 1},
    {"ratio": 0.5, "favourable": 1, "by": "month"},
    {"search": "age,job"},
    {"adjust": "age"},
    {"graph": GRAPH, "given": "job"},
    {"graph": GRAPH, "counterfactual": True},
    {"inputs": "age,job", "given": "age,job"},
    {"inputs": "age,job", "given": "age,job", "allow_untested": True},
    {"tolerance": 0.2, "let": "band = bins age at 40", "given": "band"},
    {"target": "said", "model": blind, "inputs": "age", "tolerance": 0.2},
    {"target": "said", "model": lambda people: 1 * (people.p > 0.4), "inputs": "p"},
]
METRICS = [
    {"outcome": "y"},
    {"outcome": "y", "tolerance": 0.3},
    {"outcome": "y", "tolerance": 0.2, "require": "independence"},
    {"outcome": "y", "tolerance": 0.25, "require": "separation"},
    {"outcome": "y", "tolerance": 0.3, "require": "equal_fpr,predictive_parity", "given": "job"},
    {"outcome": "y", "tolerance": 0.3, "require": "independence", "by": "month"},
    {"outcome": "y", "tolerance": 0.3, "require": "score_separation", "score": "score"},
    {"outcome": "y", "tolerance": 0.3, "require": "separation", "score": "score"},
    {"target": None, "tolerance": 0.2, "require": "banded_score_independence", "score": "p"},
    {"outcome": "y", "require": "independence", "adjust": "age"},
    {"favourable": 1, "require": "impact_ratio", "ratio": 0.6},
    {"target": "said", "model": blind, "inputs": "age", "tolerance": 0.2, "require": "independence"},
]
COMPARE = [{}, {"tolerance": 0.1}, {"tolerance": 0.1, "outcome": "y", "given": "job"}]
ASKED = [
    *((tndpq.verify, {"target": "ok"} | flags) for flags in VERIFY),
    *((tndpq.metrics, {"target": "ok"} | flags) for flags in METRICS),
    *((tndpq.compare, {"target": "old,ok"} | flags) for flags in COMPARE),
]


@pytest.mark.parametrize("seed", range(2 * len(ASKED)))
def test_a_certificate_agrees_with_its_audit(seed, tmp_path):
    (command, flags), (chance, rows, options) = ASKED[seed % len(ASKED)], population(seed)
    if "graph" in flags:
        (graph := tmp_path / "g.dot").write_text(flags["graph"])
        flags = flags | {"graph": graph}
    if "exact" in flags:
        options = {name: each for name, each in options.items() if name in ("protected", "weight", "where")}
    rows.to_csv(tmp_path / "t.csv", index=False)
    data, path = chance.choice([rows, tmp_path / "t.csv"]), tmp_path / "c.tndpq"
    audit = command(data, certificate=path, **options, **flags).to_dict()

    checked = tndpq.check(path)
    (file,), basis = checked.to_dict()["files"], audit["basis"]
    file = file["groups"] or file  # A model's twins take no test.
    assert checked.ok
    assert file["tests"]["made"] <= file["tests"]["over"]
    assert file["tests"]["alpha"] == options.get("alpha", 0.05)
    assert basis["exact"] or file["tests"]["over"] == max(1, basis["tests"])
    assert file["tests"].get("looks") == options.get("looks")
    if command is tndpq.compare:
        assert file["change"] == audit["verdict"] and checked.verdict != "fair"
    elif command is tndpq.verify:
        assert checked.verdict == audit["verdict"]
    elif "require" in flags:
        assert checked.verdict == AS_CHECKED[audit["required"]["verdict"]]
    else:
        verdicts = {each["verdict"] for each in audit["criteria"]}
        worst = next(each for each in ("fails", "undecided", "holds") if each in verdicts)
        assert checked.verdict == AS_CHECKED[worst]
    assert tndpq.check(path, expect="fair").ok == (checked.verdict == "fair")
