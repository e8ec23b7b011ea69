"""The second checker on a probe's bundle."""

import hashlib
import random
import re
import subprocess
import sys
import zipfile

import pandas
import pytest

import tndpq
from tests.probing.service import forged, records


def unpacked(folder, gap, **keys):
    chance = random.Random(1)

    def score(row):
        if chance.random() < 0.01:
            raise TimeoutError
        return row["x"] / 50 + gap * (row["sex"] == "m") + chance.gauss(0, 0.05)

    plan = {
        "people": pandas.DataFrame({"x": range(50)}),
        "protected": "sex",
        "budget": 3000,
        "tolerance": 0.15,
    }
    plan["groups"] = {group: {"name": [group + letter for letter in "abc"]} for group in "fmx"}
    plan["outcomes"] = {"high": {"at_least": 0.5}, "low": {"below": 0.5}}
    result = tndpq.probe(plan | keys, score, bundle=folder / "b.zip")
    with zipfile.ZipFile(folder / "b.zip") as bundle:
        bundle.extractall(folder)
    return result


def rechecked(folder):
    return subprocess.run([sys.executable, "-I", "-S", folder / "recheck.py"], capture_output=True, text=True)


def rewritten(folder, lines):
    """Return the checker's exit code on a log of these records, with every hash made to fit."""
    (folder / "certificate.answers.jsonl").write_bytes(content := forged(lines).encode())
    proof = folder / "certificate.tndpq"
    pinned = re.sub("[0-9a-f]{64}", hashlib.sha256(content).hexdigest(), proof.read_text())
    proof.write_text(re.sub(".* by observation\n", "", pinned))
    return rechecked(folder).returncode


@pytest.mark.parametrize(
    ("gap", "keys", "verdict"),
    [(0, {}, "fair"), (0.4, {"on_average": True}, "unfair"), (0, {"budget": 30}, "undecided")],
)
def test_both_checkers_decide_at_the_same_round(gap, keys, verdict, tmp_path):
    assert unpacked(tmp_path, gap, **keys).verdict == verdict
    ran = rechecked(tmp_path)
    assert ran.returncode == 0 and f"1 {verdict}" in ran.stdout and "a forged log" in ran.stdout
    if verdict != "undecided":
        lines = records(tmp_path / "certificate.answers.jsonl")
        assert rewritten(tmp_path, lines) == 0
        assert rewritten(tmp_path, lines[:-2]) == 1
        assert rewritten(tmp_path, [line for line in lines if line.get("round") != 2]) == 1
        assert rewritten(tmp_path, [lines[0] | {"seed": "1"}, *lines[1:]]) == 1
        assert rewritten(tmp_path, [lines[0] | {"alpha": "1/10"}, *lines[1:]]) == 1
