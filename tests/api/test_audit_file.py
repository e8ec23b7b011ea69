from fractions import Fraction

import pytest

from tndpq import TndpqError
from tndpq.api.audit_file import OPTIONS, read_audit_file
from tndpq.api.metrics import METRICS
from tndpq.api.verify import VERIFY
from tndpq.requirements import Requirement

FILE = """
data = "rows.csv"
model = "models/m.json"
report = "out.html"
protected = ["sex", "race"]
missing = [-9]

[require]
impact_ratio = 0.8
separation = 1e-5
twins = "1/20"
"""


def read(folder, text, encoding="utf-8"):
    (folder / "audit.toml").write_text(text, encoding=encoding)
    return read_audit_file(folder / "audit.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_paths_start_from_the_folder_and_numbers_are_exact(tmp_path, encoding):
    file = read(tmp_path, FILE, encoding)
    assert file.data == tmp_path / "rows.csv"
    assert file.keywords == {
        "model": tmp_path / "models" / "m.json",
        "report": tmp_path / "out.html",
        "protected": ["sex", "race"],
        "missing": ["-9"],
    }
    assert file.requirements == (
        Requirement("impact_ratio", ratio=Fraction(4, 5)),
        Requirement("separation", Fraction(1, 100_000)),
        Requirement("twins", Fraction(1, 20)),
    )


def test_every_keyword_of_verify_and_metrics_is_a_key():
    assert {*OPTIONS, "require"} == {*VERIFY.signature.parameters, *METRICS.signature.parameters}


def test_a_url_is_no_path(tmp_path):
    assert read(tmp_path, 'data = "postgresql:///loans"').data == "postgresql:///loans"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('protectd = "sex"', "did you mean `protected`"),
        ("[requires]\ntwins = 0", "did you mean `require`"),
        ("[require]\nseperation = 0.1", "did you mean `separation`"),
        ("[require]\nalpha = 0.01", "move it above"),
        ("twins = 0.01", "move it below"),
        ('require = ["independence"]', "must be a table"),
        ("[require]\nimpact_ratio = 80", "between 0 and 1"),
        ("[require]\nseparation = 1", "widest gap"),
        ("[require]\nseparation = -0.1", "widest gap"),
        ("[require]\nseparation = nan", "widest gap"),
        ("[require]\ntwins = true", "widest gap"),
        ('target = ["a", "b"]', "not a list"),
        ("[where]\nage = 3", "takes no table"),
        ("model = 3", "path of one file"),
        ("data = rows.csv", "not valid TOML"),
    ],
)
def test_a_slip_is_named(tmp_path, text, said):
    with pytest.raises(TndpqError) as raised:
        read(tmp_path, text)
    assert said in f"{raised.value.diagnostic.message} {raised.value.diagnostic.help}"
