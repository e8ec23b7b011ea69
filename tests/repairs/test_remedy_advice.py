"""What an audit and its remedy say of untidy applicants, and whether their next steps can be followed."""

import pytest

import tndpq
from tests.repairs.lenders import INPUTS, applicants, audit_file, lender
from tndpq.report.document import Detail

ROWS = applicants(1800, 2)


@pytest.fixture
def model():
    return lender("logistic", tuple(INPUTS))


def said(result):
    return " ".join(repr(result).split())


def test_a_repair_says_which_rows_it_leaves_out_and_what_its_file_is(model, tmp_path):
    file = audit_file(tmp_path, "impact_ratio = 0.7", more='where = "income > -2"')
    page, out = tmp_path / "page.html", tmp_path / "model.joblib"
    proof = tmp_path / "proof.tndpq"
    result = tndpq.remedy(file, data=ROWS, model=model, out=out, report=page, certificate=proof)
    counts = f"{result.to_dict()['fitting_rows']} fitted on; {(ROWS.income <= -2).sum()} filtered out"
    assert counts in said(result) and "is a skops file" in said(result)
    assert f"{counts}; where income &gt; -2</p>" in page.read_text().partition("</header>")[0]
    assert "repaired approved is 1" in said(checked := tndpq.check(proof, expect="fair")) and checked.ok


def test_a_model_is_no_page_and_a_short_table_keeps_what_got_worse(model, tmp_path):
    file = audit_file(tmp_path, "impact_ratio = 0.7")
    result = tndpq.remedy(file, data=ROWS, model=model, out=tmp_path / "model.skops")
    assert result and "read the page" not in said(result) and "despite" not in said(result)
    worst = max(result.to_dict()["other_criteria"], key=lambda own: own["repaired"] - own["original"])
    rows = result._document(Detail(4, short=True)).sections[0].blocks[0].table.rows
    assert worst["name"] == "predictive_parity" and rows[-1][0] == "gap in precision"


def test_a_failed_repair_names_a_tiny_group(model, tmp_path):
    rows = ROWS.assign(race=ROWS.race.mask(ROWS.index < 12, "w"))
    file = audit_file(tmp_path, "impact_ratio = 0.8\ntwins = 0.05", '["sex", "race"]')
    result = tndpq.remedy(file, data=rows, model=model)
    assert not result and "w) has only" in said(result) and "cutoffs" not in said(result)
    assert "no number of rows" not in said(result)


def test_an_audit_speaks_only_of_what_it_did(model, tmp_path):
    ROWS.assign(sex=ROWS.sex.mask(ROWS.index < 9, "F ")).to_csv(data := tmp_path / "rows.csv", index=False)
    file = audit_file(tmp_path, "twins = 0.05", '["sex", "race"]')
    text = said(tndpq.audit(file, data=data, model=model))
    assert "count as one value" in text and "kept apart" not in text and "is handed" not in text
    assert "for each, such as sex" in text
    assert "tndpq audit" not in text  # The file names neither this table nor this model.
    listed = tndpq.verify(data, model=model, target="approved", protected="sex").text(verbose=True)
    assert "(2)" in listed and "kept apart" in listed


@pytest.mark.parametrize("table", [ROWS, "rows.XLSX"], ids=["frame", "file"])
def test_a_table_is_not_taken_for_an_audits_file(table):
    with pytest.raises(tndpq.TndpqError, match=r"(?s)is a table.*tndpq init"):
        tndpq.audit(table)


def test_init_writes_nothing_for_a_model_that_is_not_there(cli, tmp_path):
    ROWS[:50].to_csv(data := tmp_path / "rows.csv", index=False)
    result = cli("init", data, "--model", tmp_path / "absent.skops", "--out", tmp_path / "a.toml")
    assert result.status == 2 and not (tmp_path / "a.toml").exists()
