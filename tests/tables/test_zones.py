"""A time keeps the day of its own zone, from every source and on every machine."""

import os
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tndpq
from tests.tables.dated import spec
from tests.tables.helpers import spelt
from tndpq.tables import open_table

# Clocks go back in Los Angeles on the 3rd.
INSTANTS = [datetime(2024, 10, 30, tzinfo=UTC) + timedelta(minutes=37 * n) for n in range(300)]
CUT = datetime(2024, 11, 1, 9, 30)
ASKED = spec(
    "day = day of d",
    "month = month of d",
    "upto = d <= 2024-10-31",
    "on = d = 2024-11-02",
    "clock = d < 2024-11-01T09:30",
    "instant = d < 2024-11-01T09:30Z",
)


def expected(times):
    def cell(time):
        tests = (
            time.month == 10,
            time.day == 2,
            time.replace(tzinfo=None) < CUT,
            time < CUT.replace(tzinfo=UTC),
        )
        return "|".join([f"{time:%Y-%m-%d|%Y-%m}", *(str(each).lower() for each in tests)])

    return Counter(map(cell, times))


def found(source):
    return spelt(open_table(source, ASKED).count([let.name for let in ASKED.lets]))


def saved(write):
    def save(frame, path):
        write(frame, path)
        return path

    return save


FILES = {
    "csv": saved(lambda frame, path: frame.to_csv(path, index=False)),
    "parquet": saved(pd.DataFrame.to_parquet),
    "parts": saved(lambda frame, path: frame.to_parquet(path, partition_cols=["g"])),
    "feather": saved(pd.DataFrame.to_feather),
}
SOURCES = {
    **FILES,
    "parquet of polars": saved(lambda frame, path: pl.from_pandas(frame).write_parquet(path)),
    "pandas": lambda frame, path: frame,
    "pandas on arrow": lambda frame, path: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda frame, path: pl.from_pandas(frame),
    "arrow": lambda frame, path: pa.table(frame),
}


def table_in(zone, unit="us"):
    times = pd.Series(INSTANTS).dt.tz_convert(zone).dt.as_unit(unit)
    return pd.DataFrame({"g": ["f", "m"] * 150, "t": [0, 1] * 150, "d": times})


@pytest.mark.parametrize(
    ("zone", "unit"), [("America/Los_Angeles", "us"), ("Asia/Kathmandu", "ns"), ("UTC", "ns")]
)
@pytest.mark.parametrize("source", SOURCES)
def test_a_zoned_column_keeps_its_days(source, zone, unit, tmp_path):
    table = SOURCES[source](table_in(zone, unit), tmp_path / "t")
    times = [each.astimezone(ZoneInfo(zone)) for each in INSTANTS]
    assert found(table) == expected(times)
    assert set(spelt(open_table(table, spec()).count(["d"]))) == set(map(str, times))


@pytest.mark.parametrize("source", ["csv", "pandas"])
def test_each_of_mixed_offsets_keeps_its_day(source, tmp_path):
    zones = [timezone(timedelta(hours=hours)) for hours in (-8, 0, 5.5, 13)]
    times = [each.astimezone(zone) for each in INSTANTS for zone in zones]
    frame = pd.DataFrame({"g": "f", "d": pd.Series(times, dtype=object)})
    assert found(SOURCES[source](frame, tmp_path / "t")) == expected(times)


@pytest.mark.parametrize("source", FILES)
def test_a_new_certificate_pins_the_zone_and_an_older_proof_keeps_utc(source, tmp_path):
    def certified(zone):
        path = FILES[source](table_in(zone), tmp_path / zone[:3])
        result = tndpq.verify(path, target="t", protected="g", where="d <= 2024-10-31", certificate=proof)
        assert tndpq.check(proof).ok
        return result.rows, proof.read_text()

    proof = tmp_path / "c.tndpq"
    in_utc, old = certified("UTC")
    assert "zones" not in old and "\ntndpq 2\n" in old
    local, new = certified("Asia/Tokyo")
    assert 'zones "own"' in new and "\ntndpq 3\n" in new and local < in_utc
    for version, rows in (("tndpq 2", in_utc), ("tndpq 3", local)):
        proof.write_text(
            f'{version}\ndata "Asi"\nwhere d <= 2024-10-31\n1. |~ t: 1 @ {rows // 2}/{rows} by ground\n'
        )
        (importer := tmp_path / "main.tndpq").write_text('import "c.tndpq"\n')
        assert tndpq.check(proof).ok and tndpq.check(importer).ok


HANDED = """
import pandas as pd, pyarrow as pa, pyarrow.parquet as pq, tndpq
def model(rows):
    seen.update(f"{name} {rows[name].iloc[0]}" for name in ("utc", "nanos", "tokyo", "listed"))
    return [0] * len(rows)
kinds = {"utc": ("us", "UTC"), "nanos": ("ns", "UTC"), "tokyo": ("us", "Asia/Tokyo")}
columns = {name: pa.array([0, 0], pa.timestamp(*kind)) for name, kind in kinds.items()}
columns["listed"] = pa.array([[0], [0]], pa.list_(pa.timestamp("us", "UTC")))
pq.write_table(pa.table({"g": ["f", "m"], **columns}), "t.parquet")
seen = set()
tndpq.verify("t.parquet", model=model, target="t", protected="g")
print(sorted(seen))
"""


def test_a_model_is_never_handed_the_zone_of_the_machine(tmp_path):
    env = {
        **os.environ,
        "TZ": "America/New_York",
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
    }
    ran = subprocess.run(
        [sys.executable, "-c", HANDED], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    for time in (
        "utc 1970-01-01 00:00:00+00:00",
        "nanos 1970-01-01 00:00:00+00:00",
        "tokyo 1970-01-01 09:00:00+09:00",
    ):
        assert time in ran.stdout, ran.stderr
    assert "1969" not in ran.stdout
