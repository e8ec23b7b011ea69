"""Spark gives what DuckDB gives, on a cluster of two workers on this machine."""

import csv
import datetime
import os
import random
import re
import sys
from pathlib import Path

import pytest

import tndpq
from tests.tables.dated import SPECS, expected, random_times
from tests.tables.helpers import among, bins, let, spelt, take_as_continuous, values, where
from tndpq import limits
from tndpq.kernel.values import Value
from tndpq.table_spec import ProbabilityColumn, TableSpec, Where
from tndpq.tables import open_table

pytestmark = pytest.mark.spark

SCHEMA = (
    "race string, sex string, score float, age string, paid boolean, day date, `a.b` double, id long, n int"
)


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_WORKER_DIR", str(tmp_path_factory.mktemp("workers")))
        patch.setenv("SPARK_SCALA_VERSION", os.environ.get("SPARK_SCALA_VERSION", "2.13"))
        session = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.sql.shuffle.partitions", "2")
            .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
            .getOrCreate()
        )
        yield session
        session.stop()


@pytest.fixture(scope="module")
def both(spark, tmp_path_factory):
    """The same rows as a Spark frame and as a CSV file."""
    rng, rows = random.Random(1), [(None,) * 9]
    for number in range(3000):
        race = rng.choice(["Black", "black", " BLACK ", "White", "Métis", "Me\u0301tis", None])
        score = rng.choice([round(rng.random() * (0.8 if race == "White" else 1), 4)] * 8 + [0.7, None])
        age = rng.choice([str(rng.randrange(16, 70))] * 8 + ["25.0", "NA", None])
        day = rng.choice([datetime.date(2024, 1, 1), None])
        chance = rng.choice([0.25, 0.1, float("nan"), None])
        paid = rng.choice([True, True, False, None])
        rows.append((race, rng.choice("fFm"), score, age, paid, day, chance, number, rng.randrange(5)))
    frame = spark.createDataFrame(rows, SCHEMA).repartition(4).cache()
    path = tmp_path_factory.mktemp("spark") / "rows.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([frame.columns, *rows])
    return frame, path


FLAG = (let("flag", "score", ">=", "0.7"), bins("band", "age", 25, 45))


@pytest.mark.parametrize(
    ("spec", "variables"),
    [
        (TableSpec(), ["race", "sex", "paid", "day", "a.b"]),
        (TableSpec(), ["score"]),
        (TableSpec(), []),
        (TableSpec(wheres=(where("day", ">=", "2024-01-01"),)), ["sex"]),
        (TableSpec(weight="n", target="flag", lets=FLAG), ["race", "band", "flag"]),
        (TableSpec(weight="n", lets=FLAG, wheres=(Where(among("race", "black", "métis")),)), ["sex", "flag"]),
        (TableSpec(missing=values("m", 30), wheres=(where("age", "<", 40),)), ["sex"]),
        (TableSpec(target="t", probabilities=(ProbabilityColumn("t", Value("yes"), "a.b"),)), ["race", "t"]),
    ],
)
def test_counts_equal_duckdbs(both, spec, variables):
    cluster, file = (open_table(source, spec) for source in both)
    assert spelt(cluster.count(variables)) == spelt(file.count(variables))
    assert cluster.rows == file.rows


def test_only_counts_come_back(both, monkeypatch):
    """With room for 200 cells of 3,000 rows, the cluster must both reduce and filter."""
    spec = TableSpec(lets=FLAG, wheres=(where("age", "=", 30), where("sex", "=", "f")))
    counted = open_table(both[1], spec).count(["id", "flag"])
    monkeypatch.setattr(limits, "CELLS", 200)
    assert open_table(both[0], spec).count(["id", "flag"]) == counted


@pytest.mark.parametrize("kind", ["timestamp", "timestamp_ntz", "string"])
def test_dates_are_counted_in_the_cluster(spark, kind, monkeypatch):
    """The session's zone is not UTC, and there is room for fewer cells than there are times."""
    times, zone = random_times(kind, 3000, days=2), "Z" * (kind == "timestamp")
    rows = [(1, time and time.isoformat() + zone) for time in times]
    before = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Kolkata")
    try:
        frame = spark.createDataFrame(rows, "t int, d string").selectExpr("t", f"CAST(d AS {kind}) AS d")
        for (spec, oracle), room in zip(SPECS, (600, 3000, 600), strict=True):
            monkeypatch.setattr(limits, "CELLS", room)
            found = open_table(frame, spec).count([let.name for let in spec.lets])
            assert spelt(found) == expected(times, oracle)
    finally:
        spark.conf.set("spark.sql.session.timeZone", before)


ASKED = {"target": "flag", "protected": ["race", "sex"], "weight": "n", "where": ["age >= 18"]}


def without_source(result):
    shown = result.to_dict()
    return shown["rows"], [finding | {"rests_on": None} for finding in shown["findings"]]


def test_verify_and_its_certificate(both, tmp_path):
    asked = {**ASKED, "given": ["band"], "let": ["flag = score >= 0.7", "band = bins age at 25, 45"]}
    cluster = tndpq.verify(both[0], certificate=tmp_path / "spark.tndpq", **asked)
    assert cluster.verdict == "unfair"
    assert without_source(cluster) == without_source(tndpq.verify(both[1], **asked))
    assert tndpq.check(tmp_path / "spark.tndpq").ok


def test_metrics(both):
    asked = {**ASKED, "outcome": "paid", "let": ["flag = score >= 0.7"]}
    cluster, file = (tndpq.metrics(source, **asked).to_dict() for source in both)
    assert all(cluster[key] == file[key] for key in ("rows", "groups", "criteria"))


@pytest.mark.parametrize("kind", ["double", "float"])
def test_distinct_probabilities_give_what_their_parquet_gives(spark, kind, tmp_path, monkeypatch):
    """The file's column stays in arrays, and the cluster's does not."""
    take_as_continuous(monkeypatch, 100)
    rng = random.Random(2)
    rows = [(sex, rng.choice("xy"), rng.random() ** power) for sex, power in [("f", 1.3), ("m", 1.0)] * 1000]
    frame = spark.createDataFrame([*rows, ("f", "x", None)], f"sex string, job string, p {kind}")
    frame.write.parquet(str(tmp_path / "parts"))
    asked = {"target": "t", "probability": ["t: 1 = p"], "protected": ["sex"], "given": ["job"]}
    for tolerance, verdict in ((0, "unfair"), (0.3, "fair")):
        cluster = tndpq.verify(frame, tolerance=tolerance, certificate=tmp_path / f"{verdict}.tndpq", **asked)
        file = tndpq.verify(tmp_path / "parts", tolerance=tolerance, **asked)
        assert cluster.verdict == verdict
        assert without_source(cluster) == without_source(file)
        assert tndpq.check(tmp_path / f"{verdict}.tndpq").ok


def test_the_manuals_example(spark, tmp_path, monkeypatch):
    root = Path(__file__).parents[3]
    (code,) = re.findall(r"```py\n(.*?)```", (root / "docs" / "tables.md").read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    names = {"spark": spark}
    exec(code.replace("examples/", f"{root}/examples/"), names)
    assert (names["result"].verdict, names["result"].rows) == ("unfair", 4000)
    assert tndpq.check("loans.tndpq").ok


def test_a_repeated_id_is_found(spark):
    columns = (
        "id % 300 AS ref",
        "id % 2 AS g",
        "int(id % 6 = 0) AS t",
        "array(id) AS tags",
        "now() AS seen",
    )
    result = tndpq.verify(spark.range(3000).selectExpr(*columns), target="t", protected="g")
    assert result.verdict == "undecided" and "ref looks like a repeated id" in result.headline
