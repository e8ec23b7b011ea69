"""Files as editors save them work, and common slips get a message that says what to write."""

import os
import subprocess
import sys
import unicodedata

import pytest

from tndpq.errors import TndpqError
from tndpq.repl.entries import read_entry
from tndpq.syntax.parser import parse_text
from tndpq.syntax.statements import Passage

PROOF = """# Età
graph Età -> Loan, Età -> MS
ground Età: 27 |~ Loan: sì @ 0.6
1. Età: 27 |~ Loan: sì @ 0.6 by ground
theorem t. Età: 27, MS: m |~ Loan: sì @ 0.6
    # a comment inside
    by weakening 1
"""
SAVED = {
    "byte-order mark": PROOF.encode("utf-8-sig"),
    "UTF-16": PROOF.encode("utf-16"),
    "CRLF": PROOF.replace("\n", "\r\n").encode(),
    "CR": PROOF.replace("\n", "\r").encode(),
    "tabs": PROOF.replace("    ", "\t").replace(" by", "\tby").encode(),
    "no final newline": PROOF.rstrip().encode(),
    "some accents decomposed": PROOF.replace(
        "Età: 27 |~ Loan: sì", unicodedata.normalize("NFD", "Età: 27 |~ Loan: sì"), 1
    ).encode(),
    "non-breaking spaces": PROOF.replace(" ", "\u00a0").encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_saved_forms_check(how, tmp_path, cli):
    (tmp_path / "p.tndpq").write_bytes(SAVED[how])
    ran = cli("check", "--json", tmp_path / "p.tndpq")
    assert ran.status == 0
    assert [(step["line"], step["probability"]) for step in ran.json["steps"]] == [(4, "3/5"), (5, "3/5")]


@pytest.mark.parametrize(
    ("text", "column", "advice"),
    [
        ("1. a: 1 |- t: y @ 0.6 by ground", 19, "write `|~`"),
        ("ground a: 1 |- t: y @ 0.6", 13, "write `|~`"),
        ("1. a: 1 |~ t: y @ 3 of 5 by observation", 21, "write `|-`"),
        ("1. a = 1 |~ t: y @ 0.6 by ground", 6, "`a: 1`"),
        ("1. a: 1 |~ t: y @ 0.6 ground", 23, "`by ground`"),
        ("1. a: 1 |~ t: y @ 0.6", 1, "`by RULE`"),
        ("1. a: 1 |~ t: y @ 0.6 byground", 23, "`by"),
        ("1. a: “b c” |~ t: y @ 0.6 by ground", 7, "straight double quotes"),
        ("where a = 'b'", 11, "straight double quotes"),
        ("1. race: African-American |~ t: y @ ? by ground", 17, "quote"),
        ("1. a: not |~ t: y @ ? by ground", 11, 'quote it: "not"'),
        ("1. a: 1 |~ t: y @ 0,6 by ground", 20, "decimal point"),
        ("1. a: 1 t: y @ 0.6 by ground", 9, "`|~`"),
        ("1. fair a givn b by separation", 11, "`given`"),
        ("1. |~ a: 1 => b: 1 => c: 1 @ 1 by sorry", 20, "does not nest"),
        ("1. counterfactually fair a given b by auto", 28, "takes no `given`"),
        ("1. fair a given b on r by auto", 19, "the order is"),
        ("protectd Gen", 1, "`protected`"),
        ("a: 1 |~ t: y @ 0.6 by ground", 1, "starts with its name"),
        ("by ground", 1, "indent"),
        ("// why", 1, "starts with `#`"),
        ("1. a _||_ b by auto", 6, "`independent a of b"),
        ("theorem t: fair a by auto", 9, "full stop after"),
        ("observed |- t: y @ 1,364 of 1731", 21, "without commas"),
        ("observed |- t: y @ 364 of 1,731", 28, "without commas"),
        ("graph a <- b", 9, "cause first"),
        ("where a == 1", 10, "single `=`"),
        ("values a: x, y", 9, "`=`"),
        ("data loans.csv", 6, "quote the name"),
        ('data "C:\\data\\x.csv"', 6, "backslash"),
        ('data "x.csv" sepparator ";"', 14, "`separator`"),
        ("target a\u200b", 8, "remove it"),
        ("1. age > 30 |~ t: y @ ? by ground", 8, "let older = age > 30"),
        ("1. |~ t: y @ > 0.5 by ground", 14, "not a bound"),
        ("1. forall x. a: x |~ t: y @ ? by ground", 11, "no quantifiers"),
        ("1. do(a = 1) |~ t: y @ ? by ground", 6, "`do"),
        ("1. P(t = y) by ground", 5, "as the sequent"),
        ("1. a: * |~ t: y @ ? by ground", 7, "no wildcard"),
        ("1. a: 1 * b: 2 |~ t: y @ ? by ground", 9, "put `,` between"),
        ("1. |~ t: y @ 0.5 * 0.2 by product 1, 2", 18, "no arithmetic"),
        ("1. |~ t: y & u: n @ ? by ground", 12, "join events with `*`"),
        ("1. a: x or y |~ t: y @ ? by ground", 9, "join values with `+`"),
        ("1. a: ? |~ t: y @ ? by ground", 7, "asks the REPL"),
        ("import lemmas.tndpq", 8, "quote the name"),
        ("let b = bins age at 45, 25", 9, "bins age at 25, 45"),
    ],
)
def test_a_slip_says_what_to_write(text, column, advice):
    _, (error,) = parse_text(text, "f")
    assert (error.code, error.place.column) == ("syntax", column)
    assert advice in error.help


def test_every_bad_statement_is_reported():
    _, errors = parse_text("target\ntarget t\n1. x\n  y\n", "f")
    assert [error.place.line for error in errors] == [1, 4]


def test_a_cache_that_others_can_write_is_not_used(tmp_path):
    def cached_after_a_check(mode):
        folder = tmp_path / oct(mode) / "tndpq"
        folder.mkdir(parents=True)
        folder.chmod(mode)
        code = "from tndpq.syntax.parser import parse_flag; parse_flag('target', 't')"
        subprocess.run(
            [sys.executable, "-c", code], env=os.environ | {"XDG_CACHE_HOME": str(folder.parent)}, check=True
        )
        return bool(list(folder.iterdir()))

    assert cached_after_a_check(0o700)
    assert not cached_after_a_check(0o777)


@pytest.mark.parametrize(("number", "advice"), [("0.078", "write `~0.078`"), ("0.079", "write that")])
def test_a_rounded_number_without_its_tilde(number, advice, cli, tmp_path):
    (tmp_path / "p.tndpq").write_text(f"ground |~ a: y @ 25/322\n1. |~ a: y @ {number} by ground")
    assert advice in cli("check", tmp_path / "p.tndpq").out


def test_the_repl_asks_for_the_full_stop_after_a_name():
    with pytest.raises(TndpqError, match=r"`theorem gap\.`"):
        read_entry(Passage("", 1, "theorem gap unfair sex"), "1")
