import gzip
import json
import shutil
import sqlite3
import stat
import tempfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import tndpq
from tndpq import limits

EXAMPLES = Path(__file__).parents[2] / "examples"
LOANS, MODEL = EXAMPLES / "loans-synthetic.csv", EXAMPLES / "loans.model.json"
ASKED = ("--target", "approved", "--protected", "gender")
PROOF = 'data "t.csv" exact\ntarget t\nprotected g\n1. unfair g by test\n'
TABLE = "g,t\nf,y\nm,n\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """Work in an empty folder, and leave nothing in the temporary one."""
    (scratch := tmp_path / "scratch").mkdir()
    (folder := tmp_path / "work").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.chdir(folder)
    yield
    assert list(scratch.rglob("*.tndpq")) == []


@pytest.fixture
def no_charts(monkeypatch):
    """Drawing takes most of a small audit's time."""
    monkeypatch.setattr("tndpq.report.html.page.render", lambda document, cover: "page")


def zipped(files, name="b.zip", **options):
    with zipfile.ZipFile(name, "w", **options) as archive:
        for member, content in files.items():
            archive.writestr(member, content)
    return name


def members(name):
    with zipfile.ZipFile(name) as archive:
        return {member: archive.read(member) for member in archive.namelist()}


def said(ran):
    return " ".join((ran.out + ran.err).split())


def test_a_bundle_checks_elsewhere_without_its_table(cli):
    shutil.copy(LOANS, "loans.csv")
    ran = cli(
        "verify",
        "loans.csv",
        *ASKED,
        "--where",
        "age > 30",
        "--bundle",
        "b.zip",
        "--title",
        "Q3",
        "--verbose",
    )
    inside = members("b.zip")
    assert ran.status == 1 and all(name in ran.out for name in ["b.zip", *inside])
    assert "holds no individual's row" in said(ran)
    assert b"check</span> <span>b.zip" in inside["report.html"] and b"Q3" in inside["report.html"]
    rows = pd.read_csv(LOANS).query("age > 30").value_counts(["gender", "approved"]).sort_index()
    assert inside["certificate.counts.csv"].decode() == rows.rename("n").to_csv(lineterminator="\n")

    Path("loans.csv").unlink()
    Path("away").mkdir()
    shutil.move("b.zip", "away/Renamed.ZIP")
    checked = cli("check", "away/Renamed.ZIP", "--expect", "fair")
    assert checked.status == 1 and "away/Renamed.ZIP/certificate.tndpq: valid" in checked.out
    assert "where age > 30" in checked.out and "scratch" not in said(checked)
    result = tndpq.check("away/Renamed.ZIP")
    assert (result.ok, result.verdict) == (True, "unfair")
    assert result.to_dict() == cli("check", "away/Renamed.ZIP", "--json").json
    assert "scratch" not in json.dumps(result.to_dict()) + repr(result)


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("verify", ("--tolerance", "0.2")),
        ("verify", ("--model", MODEL, "--tolerance", "0.2")),
        ("metrics", ("--favourable", "yes", "--require", "impact_ratio")),
        ("compare", ("--target", "repaid", "--tolerance", "0.2")),
    ],
)
def test_each_command_bundles_a_passing_audit(command, flags, cli, no_charts):
    assert cli(command, LOANS, *ASKED, *flags, "--bundle", "b.zip").status == 0
    expect = () if command == "compare" else ("--expect", "fair")
    model = ("--model", MODEL) if "--model" in flags else ()
    assert cli("check", "b.zip", *expect, *model).status == 0
    first = Path("b.zip").read_bytes()
    cli(command, LOANS, *ASKED, *flags, "--bundle", "b.zip")
    assert Path("b.zip").read_bytes() == first


def test_the_table_is_bundled_only_when_asked(cli, no_charts):
    ran = cli("verify", LOANS, *ASKED, "--bundle", "b.zip", "--bundle-table", "--json")
    inside = members("b.zip")
    assert inside["inputs/loans-synthetic.csv"] == LOANS.read_bytes()
    assert ran.json["individuals_in"] == [
        {"file": "b.zip/inputs/loans-synthetic.csv", "why": "the whole table"}
    ]
    assert "Wrote b.zip" in ran.err
    assert [file["unfair"][:1] for file in cli("check", "b.zip", "--json").json["files"]] == [["gender"]] * 2
    zipped(inside | {"inputs/loans-synthetic.csv": LOANS.read_bytes().replace(b"yes", b"no", 1)})
    assert cli("check", "b.zip").status == 2
    with pytest.raises(tndpq.TndpqError, match="one file"):
        tndpq.verify(
            pd.read_csv(LOANS), target="approved", protected="gender", bundle="c.zip", bundle_table=1
        )


@pytest.mark.parametrize(
    ("asked", "personal"),
    [
        ({}, set()),
        ({"given": "score"}, {"c.counts.csv", "b.zip/certificate.counts.csv"}),
        ({"adjust": "score,age"}, {"c.counts.csv", "b.zip/certificate.counts.csv"}),
        ({"weight": "score", "exact": True}, {"c.counts.csv", "b.zip/certificate.counts.csv"}),
        ({"weight": "age", "given": "age,job"}, {"c.counts.csv", "b.zip/certificate.counts.csv"}),
        ({"model": MODEL}, {"c.html", "c.tndpq", "b.zip/report.html", "b.zip/certificate.tndpq"}),
        ({"model": MODEL, "tolerance": 0.5}, {"c.html", "b.zip/report.html"}),
        (
            {"model": lambda rows: rows.age > 40, "inputs": "age,gender"},
            {"c.counts.csv", "b.zip/certificate.counts.csv"},
        ),
    ],
)
def test_files_with_individuals_rows_are_named(asked, personal, no_charts):
    outputs = {"certificate": "c.tndpq", "report": "c.html", "bundle": "b.zip"}
    result = tndpq.verify(pd.read_csv(LOANS)[:900], target="approved", protected="gender", **asked, **outputs)
    keys, text = result.to_dict(), " ".join(repr(result).split())
    assert sorted(keys["written"]) == sorted(path.name for path in Path().iterdir())
    named = {entry["file"] for entry in keys["individuals_in"]}
    assert named >= personal if "given" in asked else named == personal
    assert all(f"{entry['file']} ({entry['why']})" in text for entry in keys["individuals_in"])


def test_counts_of_people_who_have_several_rows_are_named(no_charts):
    people = pd.DataFrame({"name": range(40), "g": list("fm") * 20, "t": list("yynn") * 10})
    result = tndpq.verify(
        pd.concat([people] * 6), target="t", protected="g", given="name", exact=True, bundle="b.zip"
    )
    assert "b.zip/certificate.counts.csv" in {entry["file"] for entry in result.to_dict()["individuals_in"]}


def test_a_step_and_a_page_about_one_person_are_named(cli, no_charts):
    Path("t.csv").write_text("g,t\nf,yes\nm,no\nm,yes\n")
    flags = ("--target", "t", "--protected", "g", "--exact", "--certificate", "c.tndpq", "--report", "c.html")
    ran = cli("metrics", "t.csv", *flags, "--json")
    assert {entry["file"] for entry in ran.json["individuals_in"]} == {"c.tndpq", "c.html"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--bundle", "b.tar"), "ends in .zip"),
        (("--bundle-table",), "add --bundle"),
        (("--bundle", "b.zip", "--report", "b.zip"), "would overwrite"),
        (("--bundle", "none/b.zip", "--certificate", "c.tndpq"), "cannot write"),
    ],
)
def test_a_bundle_that_cannot_be_written_leaves_no_file(flags, message, cli, no_charts):
    ran = cli("verify", LOANS, *ASKED, *flags)
    assert ran.status == 2 and message in ran.err and list(Path().iterdir()) == []


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"../out.txt": ""}, "leaves the zip"),
        ({"a/../../out.txt": ""}, "leaves the zip"),
        ({"..\\out.txt": ""}, "leaves the zip"),
        ({"C:out.txt": ""}, "leaves the zip"),
        ({link("u.csv"): "t.csv"}, "is a link"),
        ({"T.CSV": TABLE}, "is there twice"),
        ({"t.csv/more": ""}, "cannot unpack"),
        ({"p.tndpq": PROOF.replace("t.csv", "../work/t.csv")}, "not in the bundle"),
        ({"p.tndpq": PROOF.replace("t.csv", "{here}/t.csv")}, "not in the bundle"),
        (
            {"p.tndpq": 'import "more.txt"\n', "more.txt": PROOF.replace("t.csv", "{here}/t.csv")},
            "not in the",
        ),
        ({"p.tndpq": PROOF + 'graph from "{here}/g.dot"\n'}, "not in the bundle"),
        ({"p.tndpq": PROOF + '2. fair g by splits from "{here}/t.csv"\n'}, "not in the bundle"),
        ({"a.tndpq": 'import "b.tndpq"\n', "b.tndpq": 'import "a.tndpq"\n'}, "cycle"),
    ],
)
def test_a_bundle_reads_and_writes_nothing_outside_itself(files, message, cli):
    Path("t.csv").write_text(TABLE)
    files = {name: text.replace("{here}", Path.cwd().as_posix()) for name, text in files.items()}
    ran = cli("check", zipped({"p.tndpq": PROOF, "t.csv": TABLE} | files))
    assert ran.status == 2 and message in said(ran)
    with pytest.raises(tndpq.TndpqError, match=message) as raised:
        tndpq.check("b.zip")
    assert "scratch" not in str(raised.value)


def test_no_query_in_a_bundle_is_run(cli, no_charts):
    database = sqlite3.connect("t.db")
    database.execute("CREATE VIEW rows AS SELECT 'f' AS g, 'y' AS t UNION SELECT 'm', 'n'")
    database.close()
    content, flags = Path("t.db").read_bytes(), ("--target", "t", "--protected", "g", "--exact")
    for table, option in ((content, ""), (gzip.compress(content), ""), (content, ' format "SQLite"')):
        ran = cli("check", zipped({"p.tndpq": PROOF.replace(" exact", f" exact{option}"), "t.csv": table}))
        assert ran.status == 2 and "no query or view in a bundle is run" in ran.err
    assert "is a database" in cli("verify", "t.db", *flags, "--bundle", "b.zip", "--bundle-table").err
    assert cli("verify", "t.db", *flags, "--bundle", "b.zip").status == 1
    assert tndpq.check("b.zip").verdict == "unfair"


def test_broken_and_oversized_zips_are_refused(cli, monkeypatch):
    whole = Path(zipped({"p.tndpq": PROOF, "t.csv": TABLE})).read_bytes()
    for content in (b"", b"text", whole[:-30], whole.replace(b"f,y", b"f,n")):
        Path("bad.zip").write_bytes(content)
        assert "not a whole zip file" in cli("check", "bad.zip").err
    for at in range(0, len(whole), 7):
        Path("bad.zip").write_bytes(whole[:at] + b"\xff" + whole[at + 1 :])
        assert cli("check", "bad.zip").status in (0, 2)
    assert "no certificate" in cli("check", zipped({"t.csv": TABLE})).err
    assert "than deflate" in cli("check", zipped({"p.tndpq": PROOF}, compression=zipfile.ZIP_BZIP2)).err
    assert "--data has no part" in cli("check", "b.zip", "--data", LOANS).err
    monkeypatch.setattr(limits, "BUNDLE_BYTES", 2**20)
    zipped({"p.tndpq": PROOF, "t.csv": "\n" * 2**20}, compression=zipfile.ZIP_DEFLATED)
    assert "once unpacked, is larger" in cli("check", "b.zip").err
    monkeypatch.setattr(limits, "BUNDLE_FILES", 1)
    assert "limit of 1 files" in cli("check", "b.zip").err


def test_a_folder_that_was_packed_again_is_checked_whole_and_never_run(cli):
    fair = PROOF.replace("t.csv", "u.csv").replace("unfair g by test", "fair g by exhaustion")
    files = {"a.tndpq": fair, "u.csv": "g,t\nf,y\nm,y\nf,n\nm,n\n", "z.tndpq": PROOF, "t.csv": TABLE}
    files["recheck.py"] = files["sitecustomize.py"] = f"open({str(Path.cwd() / 'ran')!r}, 'w')"
    zipped({f"audit/{name}": text for name, text in files.items()} | {"__MACOSX/audit/._a.tndpq": "\0"})
    result = tndpq.check("b.zip")
    assert (result.ok, result.verdict) == (True, "unfair") and not Path("ran").exists()
    assert [file["file"] for file in result.to_dict()["files"]] == [
        "b.zip/audit/a.tndpq",
        "b.zip/audit/z.tndpq",
    ]
