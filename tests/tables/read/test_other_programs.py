"""Files as R, Spark, Stata and SAS write them."""

import json
import os
import signal
import subprocess
import sys

import pandas
import pyreadstat
import pytest

from tests.tables.helpers import counts, let, refusal
from tndpq.tables.read import workbook
from tndpq.tables.read.stored import Stored


@pytest.mark.parametrize("before", [0, 400])
@pytest.mark.parametrize(
    ("field", "text"),
    [
        (r'"say \"no\", twice"', 'say "no", twice'),
        (r'"5\""', '5"'),
        (r'"5\", wide"', '5", wide'),
        (r'"C:\"', "C:\\"),
        (r'"a\""b"', r"a\"b"),
    ],
)
def test_a_backslash_escapes_quotes_only_where_strict_csv_fails(file, before, field, text):
    path = file("note,y\n" + "x,1\n" * (before + 2) + f'{field},0\n"z",1\n{field},0\n')
    assert counts(path, "note", "y") == {"x|1": before + 2, f"{text}|0": 2, "z|1": 1}


def test_two_ways_of_escaping_in_one_file_are_refused(file):
    assert "line 3" in str(refusal(file('note,y\n"C:\\",1\n"a \\"b",0\n'), "y"))


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
def test_row_names_of_r(file, separator):
    text = '"sex"|"y"\n"1"|"F"|0\n"2"|"M"|1\n"5"|"M"|1\n'.replace("|", separator)
    assert counts(file(text), "sex", "y") == {"F|0": 1, "M|1": 2}


def test_an_id_and_a_decimal_comma_are_no_row_names(file):
    assert refusal(file('"id","sex","p"\n"1","F",0,5\n"2","M",0,7\n'), "sex").code == "ragged-row"


def test_a_carriage_return_in_the_first_row(file):
    assert counts(file(json.dumps([{"note": "a\r\nb", "g": "f"}] * 2)), "g") == {"f": 2}


def test_a_partition_key_with_a_space(tmp_path):
    frame = pandas.DataFrame({"marital status": list("aab"), "y": 1})
    frame.to_parquet(tmp_path / "t", partition_cols=["marital status"])
    assert counts(tmp_path / "t", "marital status") == {"a": 2, "b": 1}


def test_a_nested_column_with_an_empty_list_and_a_null(tmp_path):
    pandas.DataFrame({"tags": [{"a": []}, None, {"a": [1]}], "who": [1, 2, 3]}).to_parquet(tmp_path / "t")
    assert len(counts(tmp_path / "t", "tags", unit="who")) == 3


@pytest.mark.parametrize(
    ("label", "test", "older"),
    [
        ("89 or older", (">=", 40), 2),
        ("89+", (">=", 89), 1),
        ("89 or older", (">", 89), None),
        ("89 or older", (">=", 95), None),
        ("89. Refused", (">=", 40), None),
    ],
)
def test_a_top_code_is_its_number_below_it(tmp_path, label, test, older):
    path, lets = tmp_path / "t", (let("older", "age", *test),)
    pyreadstat.write_dta(
        pandas.DataFrame({"age": [20, 50, 89]}), path, variable_value_labels={"age": {89: label}}
    )
    if older:
        assert counts(path, "older", lets=lets)["true"] == older
    else:
        assert refusal(path, "older", lets=lets).code == "not-a-number"


def test_a_portable_file_and_a_catalog_are_named(file, tmp_path):
    pyreadstat.write_por(pandas.DataFrame({"G": [1.0]}), tmp_path / "t")
    assert "SPSS portable" in str(refusal(tmp_path / "t", "G"))
    assert "SAS catalog" in str(refusal(file(b"\0" * 12 + b"\xc2\xea\x81\x63" + b"\0" * 99), "G"))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
def test_a_workbook_and_a_full_temporary_folder(tmp_path):
    pandas.DataFrame({"g": [1]}).to_excel(tmp_path / "t.xlsx")
    stored = Stored(tmp_path / "t.xlsx", "t.xlsx")
    (stored.folder / "sheet").symlink_to("/dev/full")
    with pytest.raises(Exception, match="free some space"), stored.guarded():
        workbook.open_sheet(stored, "1", "")


def test_a_reader_ends_with_the_command(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = f"import time; pipe = open({str(pipe)!r}, 'w'); time.sleep(20); pipe.write('alive')"
    script = (
        "import sys, tndpq.cli as cli, tndpq.processes as p; "
        f"cli.run = lambda _: p.run_process([sys.executable, '-c', {reader!r}]); cli.main()"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as command, pipe.open() as said:
        command.send_signal(signal.SIGTERM)
        assert not said.read()


@pytest.mark.parametrize(
    "text",
    [
        '"id","sex","y"\n"1","F","0","a"\n"2","M","1","b"\n',
        '"id","sex","name"\n"1","F",Doe,Jo\n"2","M",Roe,Al\n',
        '"id" "sex" "at"\n"1" "F" 2020-01-01 10:00:00\n"2" "M" 2020-01-01 11:00:00\n',
    ],
)
def test_another_field_too_many_is_no_row_name(file, text):
    assert refusal(file(text), "sex").code == "ragged-row"


def test_an_empty_last_field_shifts_no_column(file):
    assert counts(file('"id","sex","y"\n"1","F",0,""\n"2","M",1,""\n'), "sex") == {"F": 1, "M": 1}


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("cell", ['"yes"', "NA", "-1.5e-07", "TRUE", "2020-01-01", "2020-01-01 10:00:00"])
def test_row_names_before_each_type_of_r(file, separator, cell):
    text = f'"sex"|"x"\n"1"|"F"|{cell}\n"2"|"M"|{cell}\n'.replace("|", separator)
    assert counts(file(text), "sex") == {"F": 1, "M": 1}


def test_a_real_backslash_in_a_long_row_joins_no_rows(file):
    text = 'g,n\nf,x\nm,"C:\\",{}\nm,x\nf,27"\n'
    assert counts(file(text.format("")), "g") == {"f": 2, "m": 2}
    assert refusal(file(text.format("more")), "g").code == "ragged-row"


def test_a_top_code_is_not_split_in_a_column_that_is_in_order_anyway(tmp_path):
    frame, path = pandas.DataFrame({"age": [20, 50, 89]}), tmp_path / "t"
    pyreadstat.write_dta(frame, path, variable_value_labels={"age": {89: "89 or older"}})
    for ordered in ({"options": {"order": "1"}}, {"target": "age"}):
        assert counts(path, "old", lets=(let("old", "age", ">=", 89),), **ordered)["true"] == 1
        assert refusal(path, "old", lets=(let("old", "age", ">=", 95),), **ordered).code == "not-a-number"


def test_a_top_code_gives_no_other_number_its_code(tmp_path):
    labels = {"k": {1: "0", 3: "3 or more"}}
    pyreadstat.write_dta(pandas.DataFrame({"k": [1, 3]}), tmp_path / "t", variable_value_labels=labels)
    assert refusal(tmp_path / "t", "any", lets=(let("any", "k", ">=", 1),)).code == "not-a-number"


@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_row_names_beside_an_empty_last_column_are_not_read_as_the_first(file, separator):
    text = '"g","y","note"\n' + "".join(f'"{n}","{"fm"[n % 2]}",{n % 3},\n' for n in range(1, 9))
    assert "row name" in str(refusal(file(text.replace(",", separator)), "g"))
