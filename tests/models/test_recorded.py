"""A certificate's answers, once somebody has changed them."""

import hashlib

import numpy as np
import pandas as pd
import pytest

import tndpq
from tndpq.checker.origins import seal

ROWS = pd.DataFrame({"sex": ["f", "m"] * 4, "age": range(30, 38)})
MODELS = {
    "chances": lambda rows: 1 / (1 + np.exp(-rows["age"] / 50)),
    "labels": lambda rows: np.where(rows["age"] > 33, "old", "young"),
    "numbers": lambda rows: rows["age"] * 1.5 + 0.25,
}


def answer_of(row, other):
    return [*row[:2], other[2], row[3]]


# Rows are in order of sex and age, so 0 and 8 are twins. Each change has whether the steps still hold.
CHANGES = {
    "one changed": (lambda rows: [answer_of(rows[0], rows[7]), *rows[1:]], False),
    "one dropped": (lambda rows: rows[1:], False),
    "one added": (lambda rows: [*rows, ["f", "99", *rows[0][2:]]], False),
    "a second answer": (lambda rows: [*rows, answer_of(rows[0], rows[7])], False),
    "twins changed": (
        lambda rows: [answer_of(row, rows[7]) if row[1] == "30" else row for row in rows],
        True,
    ),
    "twins added": (lambda rows: [*rows, *([sex, "99", *rows[0][2:]] for sex in "fm")], True),
}


@pytest.mark.parametrize("kind", MODELS)
def test_a_changed_answer_is_caught(tmp_path, kind):
    proof, counts, model = tmp_path / "a.tndpq", tmp_path / "a.counts.csv", MODELS[kind]
    asked = {"target": "t", "protected": "sex", "twins_only": True}
    assert tndpq.verify(ROWS, model=model, certificate=proof, **asked).verdict == "fair"
    assert tndpq.check(proof, model=model).ok
    text, pinned = proof.read_text(), hashlib.sha256(counts.read_bytes()).hexdigest()
    header, *rows = (line.split(",") for line in counts.read_text().splitlines())
    counts.write_text(counts.read_text() + "\n")
    with pytest.raises(tndpq.TndpqError, match="is not the table that the proof was made from"):
        tndpq.check(proof)
    for name, (change, follows) in CHANGES.items():
        counts.write_text("".join(",".join(row) + "\n" for row in [header, *change(rows)]))
        forged = hashlib.sha256(counts.read_bytes()).hexdigest()
        proof.write_text(text.replace(pinned, forged).replace(seal(None, pinned), seal(None, forged)))
        assert tndpq.check(proof).ok == follows, name
        if follows:
            assert "answers otherwise for 2 of" in repr(tndpq.check(proof, model=model)), name


@pytest.mark.parametrize(("known", "handed", "said"), [(1, str, "text"), ("1", int, "whole numbers")])
def test_a_type_that_hides_the_group_is_shown(tmp_path, known, handed, said):
    def blind(rows):
        return rows["age"] > 33

    def model(rows):
        return blind(rows) | (rows["sex"] == known)

    proof, rows = tmp_path / "a.tndpq", ROWS.assign(sex=[*map(handed, (0, 1))] * 4)
    tndpq.verify(rows, model=blind, target="t", protected="sex", certificate=proof)
    for checked in (tndpq.check(proof), tndpq.check(proof, model=model)):
        assert f"the model is handed sex as {said}" in " ".join(repr(checked).split())
