"""One table, saved in every format that is read, gives the same counts."""

import gzip
import io
import json
import pickle
import random
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow

import tndpq
from tests.tables.dated import SPECS, expected, random_times
from tests.tables.helpers import spelt
from tndpq.errors import TndpqError
from tndpq.table_spec import TableSpec
from tndpq.tables import open_table


def xls(frame, path):
    book = xlwt.Workbook()
    sheet, dated = book.add_sheet("rows"), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm:ss")
    for row, cells in enumerate([frame.columns, *frame.astype(object).to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            if not pd.isna(cell):
                sheet.write(row, column, cell, *[dated] * isinstance(cell, pd.Timestamp))
    book.save(path)


def ods(frame, path):
    """Through odfpy, since calamine cannot open what pandas 2.1 writes."""
    book, sheet = OpenDocumentSpreadsheet(), Table(name="rows")
    for cells in [frame.columns, *frame.astype(object).to_numpy().tolist()]:
        sheet.addElement(row := TableRow())
        for cell in cells:
            if pd.isna(cell):
                held = {}
            elif isinstance(cell, pd.Timestamp):
                held = {"valuetype": "date", "datevalue": cell.isoformat()}
            elif isinstance(cell, str):
                held = {"valuetype": "string", "stringvalue": cell}
            else:
                held = {"valuetype": "float", "value": cell}
            row.addElement(TableCell(**held))
    book.spreadsheet.addElement(sheet)
    book.save(str(path))


def zipped(frame, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/", "")
        archive.writestr("export/rows.csv", frame.to_csv(index=False))
        archive.writestr("__MACOSX/export/._rows.csv", "\0")


def parts(frame, path):
    frame.to_parquet(path, partition_cols=["g"])
    (path / "_SUCCESS").touch()
    (path / ".part.crc").write_text("x")


def workbook(engine):
    def save(frame, path):
        with path.open("wb") as file:
            frame.to_excel(file, index=False, engine=engine)

    return save


def as_json(orient, **options):
    return lambda frame, path: frame.to_json(path, orient=orient, date_format="iso", **options)


def texts(frame):
    return frame.fillna({"g": ""})


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "parts": parts,
    "feather": lambda frame, path: frame.to_feather(path),
    **{f"json {orient}": as_json(orient) for orient in ("records", "columns", "split", "table", "index")},
    "json indented": as_json("columns", indent=2),
    "json lines": as_json("records", lines=True),
    "xlsx": workbook("openpyxl"),
    "ods": ods,
    "xls": xls,
    "zip": zipped,
    "stata": lambda frame, path: texts(frame).to_stata(path, write_index=False, version=118),
    "spss": lambda frame, path: pyreadstat.write_sav(texts(frame), str(path)),
    "xport": lambda frame, path: pyreadstat.write_xport(texts(frame), str(path)),
}


def random_table(seed):
    chance = random.Random(seed)
    groups = ["a b", "c/d", "é", "[x]*", None]
    rows = [
        (chance.choice(groups), chance.randrange(2), chance.choice([0, 0.25, -3, 17.5])) for _ in range(40)
    ]
    return pd.DataFrame(rows, columns=["g", "t", "x"])


def counts(source, *names):
    found = open_table(source, TableSpec()).count(names)
    return {
        tuple(cell.spelling if cell.number is None else float(cell.number) for cell in key): n
        for key, n in found.items()
    }


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_counts_and_a_certificate(kind, tmp_path):
    (path := tmp_path / "run=1" / "table").parent.mkdir()
    frame = random_table(kind)
    WRITERS[kind](frame, path)
    assert counts(path, "g", "t", "x") == Counter(texts(frame).itertuples(index=False, name=None))
    assert not open_table(path, TableSpec()).has("run")
    if "json" not in kind or kind == "json columns":
        tndpq.verify(path, target="t", protected="g", certificate=tmp_path / "c.tndpq")
        assert tndpq.check(tmp_path / "c.tndpq").ok


DATED = {
    **WRITERS,
    "pandas's default json": lambda frame, path: frame.to_json(path),
    "csv, day first": lambda frame, path: frame.to_csv(path, index=False, date_format="%d/%m/%Y %H:%M:%S"),
    "csv, in words": lambda frame, path: frame.to_csv(path, index=False, date_format="%b %d, %Y %I:%M:%S %p"),
}


@pytest.mark.filterwarnings("ignore:.*epoch")
@pytest.mark.parametrize("kind", DATED)
def test_every_format_gives_the_same_counts_of_dates(kind, tmp_path):
    times = random_times(kind, 40)
    frame = random_table(kind).assign(d=pd.to_datetime(times))
    DATED[kind](frame, path := tmp_path / "table")
    options = {"dates": "ms"} if "default" in kind else {}
    for spec, oracle in SPECS[:2]:
        table = open_table(path, replace(spec, options=options))
        assert spelt(table.count([let.name for let in spec.lets])) == expected(times, oracle)


@pytest.mark.parametrize("kind", ["feather", "json records", "xls", "zip", "stata", "spss"])
def test_a_file_that_is_cut_off_is_refused(kind, tmp_path):
    WRITERS[kind](random_table(0), path := tmp_path / "table")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(TndpqError):
        counts(path, "g")


def test_a_changed_or_added_part_breaks_the_certificate(tmp_path):
    parts(random_table(0), folder := tmp_path / "rows")
    tndpq.verify(folder, target="t", protected="g", certificate=tmp_path / "c.tndpq")
    first = next(folder.glob("g=*"))
    first.rename(first.with_name("g=other"))
    with pytest.raises(TndpqError, match="SHA-256"):
        tndpq.check(tmp_path / "c.tndpq")
    (folder / "notes.csv").write_text("g,t\n")
    with pytest.raises(TndpqError, match=r"holds `notes\.csv`"):
        counts(folder, "g")
    (folder / "_delta_log").mkdir()
    with pytest.raises(TndpqError, match="deleted rows"):
        counts(folder, "g")


def test_periods_and_durations_read_as_in_the_frame(tmp_path):
    months = pd.period_range("2020-01", periods=2, freq="M")
    frame = pd.DataFrame({"m": months, "d": pd.to_timedelta(["1h", "2d"]), "i": pd.cut([1, 9], [0, 5, 10])})
    frame.assign(i=frame.i.astype("interval"), t=[1, 0]).to_parquet(tmp_path / "a")
    assert counts(tmp_path / "a", "m", "d", "i") == counts(frame, "m", "d", "i")
    assert ("2020-01",) in counts(tmp_path / "a", "m")
    pl.from_pandas(frame[["d"]]).write_parquet(tmp_path / "b")
    assert counts(tmp_path / "b", "d") == counts(frame, "d")


def test_value_labels_stand_for_their_codes(tmp_path):
    labels = {"sex": {1: "male", 2: "female"}}
    pyreadstat.write_sav(
        pd.DataFrame({"sex": [1, 2, 2, 9]}), str(tmp_path / "a"), variable_value_labels=labels
    )
    assert counts(tmp_path / "a", "sex") == {("male",): 1, ("female",): 2, (9.0,): 1}


def test_extra_empty_fields_get_a_note(file):
    table = open_table(file("sex,flag\nF,1\nM,0\nF,1,,,\nM,\n"), TableSpec())
    assert sum(table.count(["sex"]).values()) == 4
    assert "dropped from 1 row" in str(table.notes[0])


def two_files():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "g\n1\n")
        archive.writestr("b.csv", "g\n1\n")
    return packed.getvalue()


def array():
    np.save(saved := io.BytesIO(), np.arange(3))
    return saved.getvalue()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (two_files(), "holds `a.csv` and `b.csv`"),
        (array(), "a NumPy array"),
        (pickle.dumps({"a": 1}, 2), "a pickle"),
        (gzip.compress(b"X\n\0\0\0\3", mtime=0), "an R data file"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40), "Portable Network Graphics"),
        (json.dumps({"g": [1, 2], "t": [1]}), "differ in length"),
        (json.dumps([{"g": 1}, 2]), "not an object"),
        ('// exported\n[{"g": 1}]', "JSON after a comment"),
        ('```json\n[\n {"g": 1}\n]\n```', "a code fence"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_no_table_is_named(content, said, file):
    with pytest.raises(TndpqError, match=said):
        counts(file(content), "g")
