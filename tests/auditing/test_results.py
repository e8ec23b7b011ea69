"""The typed result of `verify`, as its public wrappers and its reports give it."""

import json
import pickle

import pandas as pd

import tndpq
from tndpq.auditing import pictures

RARE = pd.DataFrame([("a", 1, 4), ("a", 0, 99_996), ("b", 1, 45), ("b", 0, 99_955)], columns=["g", "t", "n"])
ASKED = {"target": "t", "protected": "g", "weight": "n"}


def test_a_rare_event_never_reads_as_none():
    said = repr(tndpq.verify(RARE, **ASKED))
    assert "0.045% (45 of 100,000)" in said and "0.004% (4 of 100,000)" in said
    assert "0.041 points" in said and "0.0%" not in said


def test_a_public_finding_holds_plain_json():
    result = tndpq.verify(RARE, **ASKED)
    (finding,) = result.findings
    assert isinstance(finding, tndpq.Finding) and finding.protected == ["g"] and finding.given == []
    assert finding.witness["higher"] == {"group": {"g": "b"}, "k": 45, "n": 100_000, "rate": 0.00045}
    assert type(finding.witness["higher"]["n"]) is int and finding.cells == [finding.witness]
    assert [finding.to_dict()] == json.loads(json.dumps(result.to_dict()))["findings"]
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_changing_what_a_result_hands_out_leaves_it_as_it_was():
    result = tndpq.verify(RARE, **ASKED)
    before = json.dumps(result.to_dict())
    result.findings[0].witness["higher"]["group"].clear()
    result.to_dict()["findings"][0]["cells"].clear()
    result.notes.append("mine")
    assert json.dumps(result.to_dict()) == before


def test_pictures_are_counted_only_for_a_report(monkeypatch, tmp_path):
    counted, count = [], pictures._group_rates
    monkeypatch.setattr(pictures, "_group_rates", lambda audit: counted.append(audit) or count(audit))
    tndpq.verify(RARE, certificate=tmp_path / "c.tndpq", **ASKED)
    assert not counted
    tndpq.verify(RARE, report=tmp_path / "r.html", **ASKED)
    assert len(counted) == 1
