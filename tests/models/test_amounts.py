"""A continuous input stays in floats. That must change no result."""

import numpy as np
import pandas
import pytest
from sklearn.tree import DecisionTreeClassifier

import tndpq
from tndpq.models.preparation.cells import Amounts
from tndpq.tables.counts import scanning


@pytest.mark.parametrize("stored", ["csv", "frame", "stray text"])
def test_floats_give_what_texts_give(stored, tmp_path, monkeypatch):
    draw = np.random.default_rng(0)
    rows = pandas.DataFrame(
        {"sex": draw.integers(2, size=400), "x": draw.normal(size=400), "y": draw.random(400)}
    )
    rows.loc[:4, "x"] = [np.nan, 0.0, 1e-7, 3.0, np.nan]
    model = DecisionTreeClassifier(max_depth=3, random_state=0).fit(rows, rows["x"] + rows["sex"] > rows["y"])
    data = rows if stored == "frame" else tmp_path / "rows.csv"
    rows.to_csv(tmp_path / "rows.csv", index=False, na_rep="n.a." if stored == "stray text" else "")
    made, of = [], Amounts.of
    monkeypatch.setattr(Amounts, "of", lambda *parts: made.append(1) or of(*parts))

    def audited(fewest):
        monkeypatch.setattr(scanning, "CONTINUOUS", {1_000: fewest})
        asked = {"target": "ok", "protected": "sex", "where": "y < 0.9", "missing": "n.a."}
        return tndpq.verify(data, model=model, **asked).to_dict()

    as_texts = audited(10_000)
    assert not made and audited(100) == as_texts and made and as_texts["verdict"] == "unfair"
