"""Which tables look like repeated people or survey weights, and which do not."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tndpq

ASKED = {"target": "t", "protected": "g"}


def doubted(data, **more):
    """The reasons why a clear gap gives no verdict."""
    result = tndpq.verify(data, **ASKED | more)
    reasons = [
        each["reason"] for found in result.findings for each in found.reservations if not each["waived"]
    ]
    assert result.verdict == ("undecided" if reasons else "unfair")
    return " ".join(reasons)


def people(name="ref", many=400, each=8, ordered=False):
    random = np.random.default_rng(0)
    person = np.tile(np.arange(many), each)
    g = (np.arange(many) < many / 2 if ordered else random.random(many) < 0.5)[person]
    t = random.random(len(person)) < 0.3 * g + 0.7 * random.random(many)[person]
    return pd.DataFrame({name: person + 1000, "g": g.astype(int), "t": t.astype(int)})


def ordinary(rows=6000):
    random = np.random.default_rng(0)
    g, age = random.integers(0, 2, rows), random.integers(18, 90, rows)
    t = random.random(rows) < 0.1 + 0.2 * g + age / 150
    return pd.DataFrame({"g": g, "age": age, "t": t.astype(int)}), random


@pytest.mark.parametrize(
    "shape", [{}, {"each": 2}, {"many": 60, "each": 40}, {"ordered": True}, {"many": 30_000, "each": 2}]
)
def test_an_id_under_any_name(shape):
    assert doubted(people(**shape)).startswith("ref looks like a repeated id")


def test_an_id_in_any_format(tmp_path):
    frame = people().assign(ref=lambda rows: "k" + rows.ref.astype(str), tags=lambda rows: [[1]] * len(rows))
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    arrow = pa.Table.from_pandas(frame)
    frames = arrow, pl.from_arrow(arrow), pl.from_arrow(arrow).lazy(), frame.set_index("ref")
    for data in (*frames, *tmp_path.iterdir()):
        assert "3,200 rows have 400 values" in doubted(data)


def test_an_id_with_a_few_slips_and_columns_that_follow_it():
    frame = people().assign(pay=lambda rows: rows.ref // 2 * 2 + rows.g)
    frame.loc[::150, "g"] ^= 1
    assert doubted(frame).startswith("ref ")
    assert not doubted(frame, unit="ref") and not doubted(frame, independent=True)


def test_a_second_id_beside_the_unit():
    frame = people("home").assign(member=lambda rows: rows.home * 10 + rows.index // 800)
    assert doubted(frame, unit="member").startswith("home looks like a repeated id: 1,600 rows")
    assert not doubted(frame, unit="home")


def test_columns_that_are_no_people():
    frame, random = ordinary()
    frame["zip_id"] = random.integers(0, 100, len(frame)) * 2 + (frame.g ^ (random.random(len(frame)) < 0.15))
    frame["branch_id"] = random.integers(0, 40, len(frame))
    frame["team"] = random.integers(0, 10, len(frame)) * 2 + frame.g
    frame["cell"] = frame.g.astype(str) + "_" + frame.age.astype(str)
    frame["weeks_pregnant"] = frame.g * random.integers(1, 200, len(frame))
    frame["old"], frame["id"] = frame.age > 60, frame.index
    frame["born"] = pd.Timestamp("2000-01-01") - pd.to_timedelta(frame.age * 365 + frame.index % 9, "D")
    assert not doubted(frame, protected="g,old")
    assert not doubted(frame, protected="band", let="band = bins age at 40")


@pytest.mark.parametrize("name", ["w", "factor", "n"])
@pytest.mark.parametrize("lines", [300, 30_000])
def test_survey_weights_under_any_name(name, lines):
    frame, random = ordinary(lines)
    assert "survey weights" in doubted(frame.assign(**{name: random.integers(20, 300, lines)}), weight=name)


def test_light_weights_of_single_people():
    frame, random = ordinary(150)
    frame = frame.assign(serial=frame.index, k=random.integers(1, 9, 150))
    assert "survey weights" in doubted(frame, weight="k")


@pytest.mark.parametrize("rows", [400, 200_000])
@pytest.mark.parametrize("name", ["applicants", "n"])
def test_a_table_of_counts_is_no_survey(rows, name):
    assert not doubted(ordinary(rows)[0].value_counts().rename(name).reset_index(), weight=name)


def test_metrics_says_it_once_and_the_graph_is_not_refuted(tmp_path, cli):
    people().to_csv(table := tmp_path / "t.csv", index=False)
    (graph := tmp_path / "g.dot").write_text("digraph { g; t }")
    for flags, advised in (([], 1), (["--independent"], 0)):
        said = cli("metrics", table, "--target", "t", "--protected", "g", *flags)
        text = " ".join((said.out + said.err).split())
        assert (text.count("looks like a repeated id"), text.count("--unit")) == (1, advised)
        assert cli("graph", "independences", graph, "--data", table, *flags).status == 1 + advised


def test_a_models_decisions_on_repeated_people():
    def by_group(rows):
        return (rows["x"] > 1) * 1

    frame = people().drop(columns="t").assign(x=lambda rows: rows.g * 1.5)
    asked = {"protected": "g", "inputs": "x"}
    assert "repeated id" in tndpq.metrics(frame, target="t", model=by_group, **asked).to_dict()["cautions"][0]
    models = [lambda rows: (rows["x"] > 9) * 1, by_group]
    assert "repeated id" in tndpq.compare(frame, target="a,b", model=models, **asked).headline


def test_blanks_in_the_group_do_not_hide_an_id():
    table = people()
    table["g"] = table.g.mask(np.random.default_rng(1).random(len(table)) < 0.2)
    assert "ref" in doubted(table)
