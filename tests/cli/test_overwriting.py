"""No output takes the place of an input, and a change to any input is seen."""

import os
import shutil
import sys

import pandas as pd
import pytest

from tndpq.checker.files import examined
from tndpq.editor.caching import CachingChecker
from tndpq.files import bundled

ROWS = pd.DataFrame({"g": ["f", "m"] * 20, "t": [0, 1] * 20, "u": [0, 0, 1, 1] * 10})
VERIFY = "verify --target t --protected g"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("parts/deep")
    for name in ("parts/a.parquet", "parts/deep/b.parquet", "far.parquet"):
        ROWS.to_parquet(name)
    os.symlink("../far.parquet", "parts/c.parquet")
    os.link("parts/a.parquet", "hard.html")
    os.symlink("parts/deep/b.parquet", "soft.html")
    for name in ("t.csv", "c.counts.csv"):
        ROWS.to_csv(name, index=False)
    (tmp_path / "g.dot").write_text("digraph { g -> t }")
    (tmp_path / "inner.tndpq").write_text('graph from "g.dot"\n')
    (tmp_path / "outer.tndpq").write_text('import "inner.tndpq"\n')
    (tmp_path / "p.tndpq").write_text('data "parts"\ngraph g -> t\n1. |~ t: 1 @ 0.5 by ground\n')


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        *(f"{VERIFY} parts --report {name}" for name in ("far.parquet", "hard.html", "soft.html")),
        f"{VERIFY} parts --certificate parts/deep/new.tndpq",
        f"{VERIFY} - --report c.counts.csv",
        f"{VERIFY} - --certificate c.tndpq",
        "metrics --target t --protected g parts --report parts/a.parquet",
        "compare --target t,u --protected g parts --certificate parts/a.parquet",
        "causes --target t --protected g t.csv --graph outer.tndpq --report g.dot",
        "causes --target t --protected g t.csv --graph outer.tndpq --report inner.tndpq",
        f"{VERIFY} t.csv --graph outer.tndpq --certificate inner.tndpq",
        "export p.tndpq -o parts/a.parquet",
        "prove p.tndpq -o parts/deep/b.parquet",
        "graph draw p.tndpq -o far.parquet",
        "demo --report one.zip --bundle one.zip",
    ],
)
def test_an_input_is_never_written_to(command, cli, tmp_path, monkeypatch):
    before = contents(tmp_path)
    with open("c.counts.csv") as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        ran = cli(*command.split())
    assert ran.status == 2 and ("would overwrite" in ran.err or "would add a part" in ran.err)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "command",
    [
        *(f"{VERIFY} absent.csv {flag}" for flag in ("--certificate", "--report", "--bundle")),
        "init absent.csv -o",
        "export absent.tndpq -o",
        "prove absent.tndpq -o",
        "graph draw absent.dot -o",
    ],
)
@pytest.mark.parametrize("output", ["nowhere/out.zip", "t.csv/out.zip"])
def test_an_output_is_tried_before_any_input_is_read(command, output, cli):
    assert f"cannot write `{output}`" in cli(*command.split(), output).err


def test_a_file_beside_a_certificate_is_neither_the_report_nor_the_model(cli):
    shutil.copy(bundled("examples") / "loans.model.json", "m.model.json")
    ask = ("verify", "--model", "m.model.json", "--target", "approved", "--protected", "gender")
    assert "would overwrite" in cli(*ask, "--certificate", "m.tndpq").err
    assert "would overwrite" in cli(*ask, "--certificate", "c.tndpq", "--report", "c.model.json").err


def test_a_name_that_is_no_part_may_be_written_in_the_folder(cli):
    assert cli(*VERIFY.split(), "parts", "--certificate", "parts/_c.tndpq").status == 1
    assert cli("check", "parts/_c.tndpq").status == 0


@pytest.mark.parametrize("part", ["parts/deep/b.parquet", "parts/deep/new.parquet", "far.parquet"])
def test_the_editor_and_the_repl_see_a_changed_part(part, tmp_path):
    checker, text = CachingChecker(), (tmp_path / "p.tndpq").read_text()
    assert not examined(text, "p.tndpq", tmp_path, None, checker).errors
    ROWS.assign(t=1).to_parquet(part)
    assert examined(text, "p.tndpq", tmp_path, None, checker).errors
