"""Both checkers make a remedy's sweeps again, and agree on edits of them."""

import re
import subprocess
import sys
import zipfile

import pytest

import tndpq
from tests.bundles.random_audits import written
from tests.planted.test_remedies import FITTED, counts
from tests.repairs.lenders import audit_file


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("remedy")
    more = 'score = "score"\nweight = "n"\nindependent = true'
    file = audit_file(folder, "impact_ratio = 0.8\nseparation = 0.2", '["sex", "race"]', more)
    return written(tndpq.remedy, file, {"data": counts(FITTED), "method": "cutoffs"}, folder)


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("by sweeps", "by sweeps", 0),
        (r"sweep (step_0), (.*) lowering", r"sweep \2, \1 lowering", 1),
        (r"sweep (.*), (step_\d+) lowering", r"sweep \2, \1 lowering", 1),
        ("lowering true", "lowering false", 1),
        (', "repaired approved is 1",', ",", 1),
    ],
)
def test_the_two_checkers_agree(old, new, status, files, tmp_path):
    text, edits = re.subn(old, new, files["certificate.tndpq"])
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        for name, content in (files | {"certificate.tndpq": text}).items():
            archive.writestr(name, content)
            (tmp_path / name).write_text(content, encoding="utf-8")
    ran = subprocess.run(
        [sys.executable, "-I", "-S", "recheck.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert edits and ran.returncode == status, ran.stdout
    assert tndpq.check(tmp_path / "b.zip", expect="fair").ok == (status == 0)
