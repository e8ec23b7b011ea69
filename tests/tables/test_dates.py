"""Dates in conditions, bins and periods."""

from dataclasses import replace
from datetime import UTC
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tndpq
from tests.tables.dated import SPECS, expected, random_times, spec
from tests.tables.helpers import spelt, values
from tndpq import limits
from tndpq.checker.model_sources import narrowings_of
from tndpq.errors import TndpqError
from tndpq.tables import open_table

TIMES = "g,t,d\na,1,2024-01-01 00:00:00\nb,0,2024-01-01 09:30:00\na,0,2024-01-02 10:00:00\nb,1,2024-01-01\n"


def column(file, *cells):
    return file("t,d\n" + "".join(f'1,"{cell}"\n' for cell in cells))


def days(source, **more):
    return spelt(open_table(source, spec("x = day of d", **more)).count(["x"]))


def saved(frame, path, how):
    getattr(frame, how)(path, index=False)
    return path


SOURCES = {
    "pandas": lambda frame, path: frame,
    "polars": lambda frame, path: pl.from_pandas(frame),
    "arrow": lambda frame, path: pa.table(frame),
    "csv": lambda frame, path: saved(frame, path, "to_csv"),
    "parquet": lambda frame, path: saved(frame, path, "to_parquet"),
}


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("zone", [None, "America/New_York", "text"])
def test_every_engine_agrees_with_the_calendar_in_fewer_cells_than_times(kind, zone, tmp_path, monkeypatch):
    times = random_times(kind, 600, days=1)
    cells = pd.Series(pd.to_datetime(times))
    if zone == "text":
        there = ZoneInfo("Asia/Kathmandu")
        cells = [time and time.replace(tzinfo=UTC).astimezone(there).isoformat() for time in times]
    elif zone:
        cells = cells.dt.tz_localize("UTC").dt.tz_convert(zone)
    source = SOURCES[kind](pd.DataFrame({"t": 1, "d": cells}), tmp_path / "table")
    for (asked, oracle), room in zip(SPECS, (200, 600, 200), strict=True):
        monkeypatch.setattr(limits, "CELLS", room)
        found = open_table(source, replace(asked, options={"zones": "utc"})).count(
            [let.name for let in asked.lets]
        )
        assert spelt(found) == expected(times, oracle)


@pytest.mark.parametrize(
    "layout", ["%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%a, %d %b %Y %H:%M:%S GMT", "%B %d %Y %H:%M:%S"]
)
def test_a_cut_within_a_day_holds_in_every_spelling(layout, file):
    times, (asked, oracle) = random_times(layout, 200, days=3), SPECS[1]
    source = column(file, *(time.strftime(layout) if time else "" for time in times))
    assert spelt(open_table(source, asked).count(["b", "same", "after"])) == expected(times, oracle)


def test_usual_spellings(file):
    cells = [
        "2024-03-04",
        "2024-03-04T23:59:59.999999999Z",
        "2024-03-04T01:00+02:00",
        "2024/3/4",
        "4 Mar 2024",
    ]
    cells += ["March 4th, 2024 12:05 AM", "04MAR2024", "2024-03-04 22:00:00-0500", " 2024-03-04 9:30 "]
    assert days(column(file, *cells, "NaT", "")) == {"2024-03-04": 9, "": 2}


@pytest.mark.parametrize(
    ("cells", "style", "said"),
    [
        (["03/04/2024"], "mdy", "--dates dmy"),
        (["4.3.2024 10:00"], "dmy", "--dates dmy"),
        (["4-Mar-24"], "dmy", "--dates dmy"),
        (["1709510400000"], "ms", "milliseconds since 1970"),
        (["20240304"], "ymd", "`ymd` 20240601"),
    ],
)
def test_what_reads_two_ways_names_the_option(cells, style, said, file):
    with pytest.raises(TndpqError) as caught:
        days(column(file, *cells))
    assert said in caught.value.diagnostic.help
    assert days(column(file, *cells), options={"dates": style}) == {"2024-03-04": 1}


def test_a_spreadsheets_count_of_days_is_not_sent_to_1970(file):
    with pytest.raises(TndpqError) as caught:
        days(column(file, "45352"))
    assert "spreadsheet" in caught.value.diagnostic.help and "--dates" not in caught.value.diagnostic.help


@pytest.mark.parametrize("cell", ["soon", "2024-02-30", "2024-01-01 25:00", "2024-01-01 13:00 PM", "12"])
@pytest.mark.parametrize("test", ["d = 2024-01-01", "d != 2024-01", "d < 2025-01-01"])
def test_a_cell_that_is_no_date_is_named(cell, test, file):
    with pytest.raises(TndpqError, match=cell):
        open_table(column(file, "2024-01-01", cell), spec(where=[test])).count([])


def test_missing_dates(file):
    source = column(file, "2024-01-01", "1900-01-01 00:00:00", "00/00/0000 00:00", "unknown")
    assert days(source, missing=values("1900-01-01", "00/00/0000 00:00", "unknown")) == {
        "2024-01-01": 1,
        "": 3,
    }


def test_what_cannot_be_told_is_refused(file):
    for cells, test, said in [
        (["13/01/2024", "01/13/2024"], "d > 2024-01-01", "has the day first"),
        (["2024-06-01"], "d != 2024", "`2024` is a number"),
        (["2024-06-01"], "d > 1/6/2024", "found `/`"),
        (["2024-06"], "d > 2024-06-15", "partly inside"),
        (["4 Mar 2024 09:30"], 'd != "4 Mar 2024"', "tested for as text"),
        (["2024-06-01"], 'd > "1/6/2024"', "is neither"),
    ]:
        with pytest.raises(TndpqError, match=said):
            open_table(column(file, *cells), spec(where=[test])).count([])


def test_a_season_is_no_month(file):
    table = open_table(column(file, "2011-12", "2012-13"), spec(where=['d = "2011-12"']))
    assert spelt(table.count(["d"])) == {"2011-12": 1}


def test_a_certificate_pins_each_order(file, tmp_path):
    source = file("g,t,d,e\na,1,13/01/2024,01/13/2024\nb,0,02/03/2024,02/03/2024\n")
    for tests, pin in [(["d > 2024-01-01"], "dmy"), (["d > 2024-01-01", "e > 2024-01-01"], "3=dmy 4=mdy")]:
        proof = tmp_path / f"{len(tests)}.tndpq"
        tndpq.verify(source, target="t", protected="g", exact=True, where=tests, certificate=proof)
        assert f'dates "{pin}"' in proof.read_text() and "tndpq 2" in proof.read_text()
        assert tndpq.check(proof).ok


def test_version_1_keeps_its_meaning_and_says_so(file, tmp_path):
    def checked(version, line, runs):
        step = f"1. |- t: 1 @ 2 of {runs} by observation" if runs else ""
        (tmp_path / "p.tndpq").write_text(
            f'tndpq {version}\ndata "{source.name}"\ntarget t\n{line}\n{step}\n'
        )
        return tndpq.check(tmp_path / "p.tndpq")

    source = file(TIMES.replace(" 00:00:00", ""))
    old = checked(1, 'where d = "2024-01-01"', 2)
    assert old.ok and "does not match `2024-01-01 09:30:00`" in str(old.to_dict())
    assert checked(2, 'where d = "2024-01-01"', 3).ok
    for line in ("where d = 2024-01-01", 'where d > "2024-01-01"', "let m = month of d"):
        with pytest.raises(TndpqError, match="needs format version 2"):
            checked(1, line, 0)


def test_rows_as_arrays_and_a_second_pass(file, monkeypatch):
    times = random_times(0, 300, days=2)[1:]
    source = file("id,t,d\n" + "".join(f"{n // 3},1,{time}\n" for n, time in enumerate(times)))
    monkeypatch.setattr(limits, "CELLS", 280)
    people = {n // 3 for n, time in enumerate(times) if time.year == 2025}
    assert open_table(source, spec(where=["d >= 2025-01-01"], unit="id")).rows.used == len(people)
    monkeypatch.setattr(limits, "CELLS", 200)
    for held in (source, pd.read_csv(source), pl.read_csv(source)):
        late = open_table(held, spec(where=["d >= 2025-01-01"])).count(["id"])
        assert sum(late.values()) == sum(time.year == 2025 for time in times)


def test_a_plain_model_refuses_dates():
    with pytest.raises(TndpqError, match="knows no dates"):
        list(narrowings_of(spec(where=["d = 2024-01-01"]).wheres[0].condition))


def test_a_model_is_handed_periods_and_asked_again(tmp_path):
    frame = pd.DataFrame({"g": list("abab"), "d": ["13/01/2023", "01/02/2024", "02/03/2024", "04/05/2025"]})

    def model(rows):
        return (rows["g"] == "a") & (rows["y"] == 2025)

    asked = {"target": "t", "protected": "g", "model": model, "inputs": ["g", "y"], "let": "y = year of d"}
    assert tndpq.verify(frame, **asked, certificate=tmp_path / "c.tndpq").verdict == "unfair"
    assert tndpq.check(tmp_path / "c.tndpq", model=model).ok
    assert tndpq.verify(frame, **asked, where="d < 2025-01-01").verdict != "unfair"
