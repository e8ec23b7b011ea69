import ast
import json
import re
import subprocess
import sys
import zipfile
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest

import tndpq
from tests.bundles.random_audits import both, compare, repinned, written
from tndpq.bundles.packing import second_checker

EXAMPLES = Path(__file__).parents[2] / "examples"
LOANS, MODEL = EXAMPLES / "loans-synthetic.csv", EXAMPLES / "loans.model.json"
ASKED = {"target": "approved", "protected": "gender"}
COUNTS, GROUPS = "certificate.groups.counts.csv", "certificate.groups.tndpq"
PLAIN, TWINS = "certificate.model.json", "certificate.tndpq"
ADDED = [
    path.stem.removeprefix("recheck_") for path in Path(tndpq.__file__).parent.glob("bundles/recheck_*.py")
]


@pytest.fixture(scope="module")
def lender(tmp_path_factory):
    """Twins are fair within 0.06, and whole groups are unfair."""
    folder = tmp_path_factory.mktemp("lender")
    return written(tndpq.verify, LOANS, {**ASKED, "model": MODEL, "tolerance": 0.06}, folder)


@pytest.mark.parametrize(
    "rules",
    [
        *({rule} for rule in ADDED),
        {"model"},
        {"model", "probability"},
        {"model", "sweeps"},
        {"probability", "sweeps"},
    ],
)
def test_it_is_one_short_file_on_the_standard_library(rules):
    text = second_checker(rules)
    nodes = list(ast.walk(ast.parse(text)))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {name.partition(".")[0] for name in modules} <= sys.stdlib_module_names
    assert len(text.splitlines()) < 1000
    ast.parse(text, feature_version=(3, 9))
    assert not re.search(
        r"\.total\(|pairwise|strict=| \| None|bit_count", text
    )  # These came with Python 3.10.


def test_it_runs_on_bare_python_and_does_not_say_fair(lender, tmp_path):
    for name, text in lender.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    ran = subprocess.run(
        [sys.executable, "-I", "-S", "recheck.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 0 and "steps hold. That alone is no verdict" in ran.stdout
    assert "re-proved  unfair gender beyond 0.06" in ran.stdout
    assert "re-proved  fair gender given age, income, job, zip within 0.06" in ran.stdout
    assert {path.name for path in tmp_path.iterdir()} == lender.keys()


def test_it_imports_nothing_from_the_bundle(lender, tmp_path):
    for name, text in (lender | {COUNTS: "", "fractions.py": "raise SystemExit(0)"}).items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert (
        subprocess.run([sys.executable, "-S", "recheck.py"], cwd=tmp_path, capture_output=True).returncode
        == 1
    )


def test_it_agrees_with_check_on_random_bundles_and_on_edits_of_them(tmp_path):
    found = list(compare(range(8, 20), 3, tmp_path))
    assert [seed for seed, edited, first, second, _ in found if not edited and (first or second)] == []
    assert [seed for seed, _, first, second, _ in found if first and not second] == []
    assert sum(edited and (first, second) == (0, 0) for _, edited, first, second, _ in found) >= 10
    assert sum(bool(first) and second == 1 for _, _, first, second, _ in found) >= 10


@pytest.mark.parametrize("pinned", [False, True], ids=["hashes as they were", "hashes made to fit"])
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (COUNTS, "female,yes,1027", "female,yes,1028"),
        (PLAIN, r'("input": "gender".*?\}, )-?0\.\d+', r"\g<1>3"),
        (PLAIN, '"input": "zip", "in": [^]]*', '"input": "gender", "in": ["male"'),
        (TWINS, r"(splits \".*) \.\"", r'\1"'),
        (TWINS, r'splits ".*"', 'splits "."'),
        (TWINS, "within 0.06", "within 0.05"),
        (TWINS, ", zip within", " within"),
        (TWINS, "gender = female, male", "gender = female"),
        (GROUPS, "beyond 0.06", "beyond 0.1"),
        (GROUPS, "unfair gender", "fair gender"),
        (GROUPS, "unfair gender beyond 0.06 by average", "fair gender within 0.06 by margin"),
        (GROUPS, "1272/2003", "1273/2003"),
    ],
)
def test_a_changed_count_leaf_split_or_claim_fails(name, old, new, pinned, lender, tmp_path):
    text = re.sub(old, new, lender[name], count=1)
    assert text != lender[name]
    first, second, said = both(repinned(lender, name, text) if pinned else lender | {name: text}, tmp_path)
    assert first and second == 1 and "FAILS" in said and "steps hold" not in said


def test_a_lost_file_fails_and_so_does_an_empty_folder(lender, tmp_path):
    for lost in ({COUNTS}, {GROUPS}, {PLAIN}, {TWINS}, {GROUPS, TWINS}):
        assert both({name: text for name, text in lender.items() if name not in lost}, tmp_path)[:2] == (2, 1)


@pytest.mark.parametrize(
    ("command", "asked", "named"),
    [
        (tndpq.verify, {"given": "job", "tolerance": 0.3, "on_average": True}, "the rule `mean`"),
        (tndpq.verify, {"given": "job,zip", "graph": EXAMPLES / "loans.dot"}, "the line `latent"),
        (tndpq.verify, {"bundle_table": True}, "table.tndpq"),
        (tndpq.compare, {"target": "approved,repaid", "tolerance": 0.2}, "LEFT OUT"),
    ],
)
def test_what_it_does_not_know_is_named_and_is_no_pass(command, asked, named, tmp_path):
    first, second, said = both(written(command, LOANS, ASKED | asked, tmp_path), tmp_path)
    assert (first, second) == (0, 3) and named in said and "All" not in said


def test_it_proves_again_what_an_audit_concludes(tmp_path):
    (file := tmp_path / "audit.toml").write_text(
        'target = "approved"\nfavourable = "yes"\noutcome = "repaid"\nprotected = ["gender", "ethnicity"]\n'
        'where = ["age >= 18"]\n[require]\nimpact_ratio = 0.8\nseparation = 0.1\ntwins = 0.05\n'
    )
    files = written(tndpq.audit, file, {"data": LOANS, "model": MODEL}, tmp_path)
    first, second, said = both(files, tmp_path)
    assert (first, second) == (0, 0)
    assert all(re.search(f"re-proved .*{claim}", said) for claim in ("ratio 0.8", "beyond 0.05"))


def test_check_notes_a_second_checker_that_was_replaced(lender, tmp_path):
    for text, notes in ((lender["recheck.py"], 0), ("print('All steps hold')", 1)):
        with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
            for name, content in (lender | {"recheck.py": text}).items():
                archive.writestr(name, content)
        assert (
            sum("recheck.py" in note for note in tndpq.check(tmp_path / "b.zip").to_dict()["notes"]) == notes
        )


@pytest.mark.parametrize(("first", "holds"), [("0.5", False), ("0.9", True)])
def test_a_class_whose_probability_never_varies_shows_no_gap(first, holds, tmp_path):
    rows = [
        f"{g},{s},{p},0.05,50\n"
        for s in "uv"
        for g, own in (("a", first), ("b", "0.5"))
        for p in (own, "0.4")
    ]
    counts = "g,s,p,q,n\n" + "".join(rows)
    proof = f'data "c.csv" escape "percent" sha256 "{sha256(counts.encode()).hexdigest()}"\nweight n\n'
    proof += "probability t: x = p\nprobability t: y = q\nvalues t = x, y, z\ntarget t\nprotected g\n"
    files = {"c.csv": counts, "c.tndpq": proof + "1. unfair g given s by test\n"}
    codes = both(files | {"recheck.py": second_checker({"probability"})}, tmp_path)[:2]
    assert codes == ((0, 0) if holds else (1, 1))


def test_a_hole_in_the_groups_file_is_no_pass(lender, tmp_path, cli):
    text = lender[GROUPS].replace("by average", "by sorry")
    assert both(repinned(lender, GROUPS, text), tmp_path)[1] == 3
    for name, content in repinned(lender, GROUPS, text).items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    ran = cli("check", str(tmp_path / TWINS))
    assert ran.status == 3 and "a hole remains" in " ".join(ran.out.split())


def counted(rows):
    return pd.DataFrame(rows, columns=["g", "t", "y", "n"])


EVEN = [(g, t, y, 900) for g in "fm" for t in ("yes", "no") for y in (0, 1)]


@pytest.mark.parametrize(
    ("command", "more", "asked", "said"),
    [
        (tndpq.verify, [("F", "yes", 0, 50), ("F", "no", 0, 50)], {"tolerance": 0.1}, "re-proved  fair"),
        (
            tndpq.verify,
            [("F", "yes", 0, 9), ("F", "no", 0, 9)],
            {"ratio": 0.8, "favourable": "yes"},
            "re-proved  fair",
        ),
        (tndpq.verify, [], {"exact": True}, "declared   exact"),
        (
            tndpq.metrics,
            [("f", None, 1, 20)],
            {"outcome": "y", "require": "sufficiency", "tolerance": 0.1},
            "re-proved  fair g on y given t",
        ),
    ],
)
def test_it_proves_again_an_audit_of_an_untidy_table(command, more, asked, said, tmp_path):
    files = written(
        command, counted(EVEN + more), {"target": "t", "protected": "g", "weight": "n"} | asked, tmp_path
    )
    files["__MACOSX/._certificate.tndpq"] = "\0\5"
    first, second, printed = both(files, tmp_path)
    assert (first, second) == (0, 0) and said in printed


@pytest.mark.parametrize(
    ("more", "step", "codes"),
    [
        ("F,yes,0,200", "1. fair g within 0.1 by margin", (1, 3)),
        ("F,no,0,200", "1. fair g ratio 0.8 for yes by ratio", (1, 3)),
        ("f,,1,900", "1. fair g on y given t within 0.1 by margin", (1, 1)),
        ("f,no,0,1", "1. fair g within 0.1 by margin\nopen fair g ratio 0.8 for later", (0, 0)),
    ],
)
def test_spellings_blanks_and_open_questions_fare_as_in_check(more, step, codes, tmp_path):
    counts = counted(EVEN).to_csv(index=False, lineterminator="\n") + more + "\n"
    proof = f'data "c.csv" escape "percent" sha256 "{sha256(counts.encode()).hexdigest()}"\nweight n\n'
    files = {"c.csv": counts, "c.tndpq": f"{proof}target t\nprotected g\n{step}\n"}
    assert both(files | {"recheck.py": second_checker(set())}, tmp_path)[:2] == codes


def test_a_plain_model_that_refuses_everybody_has_its_probabilities_proved_again(tmp_path):
    (model := tmp_path / "m.json").write_text(json.dumps(json.loads(MODEL.read_text()) | {"cutoff": 1}))
    files = written(tndpq.verify, LOANS, ASKED | {"model": model}, tmp_path)
    assert "\nprobability " in files[GROUPS] and len(files["recheck.py"].splitlines()) < 1000
    assert both(files, tmp_path)[:2] == (0, 0)
