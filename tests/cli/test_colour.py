import re

import click
import pytest


@pytest.fixture
def coloured(cli, monkeypatch):
    """Run a command as at a terminal, and give the words that are in colour."""
    monkeypatch.setattr(click, "style", lambda text, fg, bold: f"«{fg} {text}»")
    return lambda *arguments: re.findall("^«(.*)»", (ran := cli(*arguments)).out + ran.err, re.MULTILINE)


def test_verdicts_and_codes_are_coloured_and_users_values_are_not(coloured, tmp_path):
    (data := tmp_path / "t.csv").write_text("g,t\nFAIR,1\nHOLDS,0\nFAIR,0\nHOLDS,0\n")
    asked = data, "--target", "t", "--protected", "g", "--exact"
    assert coloured("metrics", *asked, "--require", "independence") == ["red FAILS"] * 2
    assert coloured("verify", *asked, "--certificate", proof := tmp_path / "p.tndpq") == ["red UNFAIR"] * 2
    assert coloured("verify", *asked, "--tolerance", "0.5") == ["green FAIR"] * 2
    assert coloured("check", proof, "--expect", "fair") == ["red UNFAIR"]
    assert coloured("verify", *asked, "--ratio", "2") == ["red error[usage]"]
