"""Classifiers that break one requirement and meet the others. Neither `audit` nor `check` may pass one."""

import numpy as np
import pandas
import pytest

import tndpq

ROWS = 6_000
DRAW = np.random.default_rng(0)
PEOPLE = pandas.DataFrame({name: DRAW.integers(2, size=ROWS) for name in ("sex", "race", "repaid")})
PEOPLE["x"] = DRAW.integers(100, size=ROWS)
PEOPLE["club"] = np.where(DRAW.random(ROWS) < 0.8, PEOPLE["sex"], 1 - PEOPLE["sex"])
LOOSE = {"impact_ratio": 0.1, "independence": 0.9, "separation": 0.9, "twins": 0.95}


def above(frame, cutoff):
    return np.where(frame["x"] >= cutoff, 0.9, 0.1)


PLANTED = {
    "a proxy": ("impact_ratio", 0.8, lambda frame: above(frame, 70 - 40 * frame["club"])),
    "an intersection": (
        "independence",
        0.15,
        lambda frame: above(frame, 35 + 30 * (frame["sex"] == frame["race"])),
    ),
    "errors that cancel": (
        "separation",
        0.15,
        lambda frame: above(frame, 35 + 30 * (frame["sex"] == frame["repaid"])),
    ),
    "twins that cancel": (
        "twins",
        0.05,
        lambda frame: above(frame, 50) + 0.08 * (frame["sex"] == frame["x"] % 2),
    ),
}


@pytest.mark.parametrize("hidden_as", PLANTED)
def test_one_broken_requirement_is_never_outvoted(hidden_as, tmp_path):
    name, limit, model = PLANTED[hidden_as]
    file, proof = tmp_path / "audit.toml", tmp_path / "proof.tndpq"
    file.write_text('target = "ok"\nfavourable = 1\noutcome = "repaid"\nprotected = ["sex", "race"]')
    result = tndpq.audit(file, data=PEOPLE, model=model, require=LOOSE | {name: limit}, certificate=proof)
    assert {own["name"] for own in result.requirements if own["verdict"] == "unfair"} == {name}
    assert result.verdict == tndpq.check(proof, expect="fair").verdict == "unfair"
