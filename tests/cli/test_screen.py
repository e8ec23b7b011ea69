"""The default output fits one screen, verdict first, whatever the input. So does the help, nearly."""

import re
import shlex
import shutil
from pathlib import Path
from random import Random

import pytest

import tndpq
from tndpq.cli import COMMANDS
from tndpq.report.text.terminal import width
from tndpq.report.written import WrittenFile

EXAMPLES = Path(__file__).parents[2] / "examples"
LONG = "which_of_these_groups_would_the_applicant_say_that_they_belong_to_" * 2
ORIGINS = [f"an origin that takes a good many words to describe on the form number {n}" for n in range(14)]
PLACES = [letter * 40 for letter in "東西南北"]
FOLDER = "a folder with a long name " * 4 + "!"
BY = f"--protected {LONG},place,sex,band"
WHERE = " ".join(f"--where 'pay != {n}'" for n in range(30))
PAID = f"t.csv --target paid {BY}"
MODEL = "--target approved --protected gender,zip,job --tolerance 0.06"
TRUSTING = "--tolerance 0.3 --inputs pay --given pay --allow-untested"
VERDICT = r"(UNFAIR|FAIR|UNDECIDED|FAILS|HOLDS|WORSE|NOT-WORSE|ESTIMATE|REPAIRED|DRY RUN) "
LOGIC = r"(?i)\b(sequent|strat(um|a)|witness|kernel|theorem|judgment|reservation)"
AUDITS = {
    f"verify {PAID} --given job {WHERE} --certificate '{FOLDER}/c.tndpq'": [
        "filtered out",
        "Wrote",
        "c.tndpq",
    ],
    "verify t.csv --target paid --protected sex --by job --given band": ["By job", "more"],
    f"verify t.csv --target even --protected {LONG},sex {TRUSTING}": ["assumed; untested; waived", "of 0.3"],
    f"verify loans-synthetic.csv --model loans.model.json {MODEL} --twins-only": ["twins only", "Waived"],
    f"metrics t.csv --target paid --protected {LONG},sex --outcome even --favourable 1 --tolerance 0.01": [
        "more checks",
        "tolerance of 0.01",
    ],
    f"metrics t.csv --target paid --protected {LONG} --by job --require independence": ["By job"],
    f"compare t.csv --target even,paid --protected {LONG},place,sex": ["selection rate by sex"],
    f"causes t.csv --target paid --protected {LONG},place --graph g.dot": ["more gaps", "causal graph"],
    "audit hard.toml": ["impact ratio"],
    f"remedy audit.toml --out '{FOLDER}/r.model.json'": ["assumes", "r.model.json", "no individual's row"],
    "probe probe/plan.toml --dry-run": ["Nobody was called"],
    "demo": ["Repaired", "passes the same audit"],
}


@pytest.fixture(scope="module")
def hard(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("hard"), Random(0)
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    (folder / FOLDER).mkdir()
    rows = [f"{LONG},place,sex,band,job,pay,paid,even"]
    for at in range(600):
        sex = chance.choice(["f", "F", "m", "M", "NA"])
        cells = [chance.choice(values) for values in (ORIGINS, PLACES, [sex], "ab", range(20), range(60))]
        paid = int(chance.random() < (0.8 if sex in "mM" else 0.3)) if at % 50 else ""
        rows.append(",".join(map(str, [*cells, paid, at % 2])))
    (folder / "t.csv").write_text("\n".join(rows), encoding="utf-8")
    (folder / "g.dot").write_text(f"digraph {{ {LONG} -> band -> paid; place -> paid }}")
    required = ("independence", "separation", "sufficiency", "predictive_parity", "equal_fpr", "equal_fnr")
    (folder / "hard.toml").write_text(
        'data = "t.csv"\ntarget = "paid"\nfavourable = "1"\noutcome = "even"\n'
        + f'protected = ["{LONG}", "sex"]\n'
        + "\n".join(["[require]", "impact_ratio = 0.8", *(f"{name} = 0.05" for name in required)])
    )
    theorems = [f"theorem t{n}. |~ {LONG}: y @ 0.5 by ground" for n in range(40)]
    (folder / "p.tndpq").write_text("\n".join([f"ground |~ {LONG}: y @ 0.5", *theorems]))
    return folder


@pytest.fixture(autouse=True)
def inside(hard, monkeypatch):
    monkeypatch.chdir(hard)


def on_one_screen(text, verdict):
    """Return the text as one line, having held it to the screen."""
    lines = text.splitlines()
    assert len(lines) <= 25 and max(map(width, lines)) <= 100, text
    assert re.match(verdict, lines[0]), text
    steps = [at for at, line in enumerate(lines) if re.match("Next|To |For a page", line)]
    assert len(steps) == 1, text
    assert all(
        line.startswith(" ") or lines[at - 1].endswith("\\") for at, line in enumerate(lines) if at > steps[0]
    )
    return " ".join(text.split())


@pytest.mark.parametrize("command", AUDITS, ids=lambda command: command.split()[0])
def test_every_audit_fits_a_screen_and_keeps_its_limits(cli, command):
    ran = cli(*shlex.split(command))
    assert ran.status != 2 and not ran.err
    text = on_one_screen(ran.out, VERDICT)
    assert [words for words in AUDITS[command] if words not in text] == [], ran.out
    assert not re.search(LOGIC, text)


@pytest.mark.parametrize(
    ("command", "verdict", "left_out"),
    [
        ("check p.tndpq", "p.tndpq: valid", "more results"),
        ("check" + " p.tndpq" * 14, "Of 14 files: 14 valid", "more files"),
        ("graph independences loans.dot --data loans-synthetic.csv", "The data do not", "more ("),
    ],
    ids=["theorems", "files", "graph"],
)
def test_every_check_fits_a_screen(cli, command, verdict, left_out):
    ran = cli(*command.split())
    assert left_out in on_one_screen(ran.out, verdict) and not ran.err
    assert len(cli(*command.split(), "--verbose").out) > len(ran.out)


def test_a_probe_of_many_groups_fits_a_screen():
    plan = {
        "protected": LONG,
        "tolerance": 0.05,
        "budget": 56,
        "groups": {origin: {"origin": origin} for origin in ORIGINS},
        "call": {"body": {"text": "{origin} {job}"}},
        "outcomes": {"yes": "yes", "no": "no"},
    }
    result = tndpq.probe(plan, lambda body: "yes" if "1" in body["text"] else "no", people="t.csv", seed="s")
    assert "twins only" in on_one_screen(str(result), VERDICT)


def test_many_notes_are_counted_and_crowd_out_no_limit():
    result = tndpq.verify("t.csv", target="even", protected="band", tolerance=0.2, where="pay > 5")
    result._noting([f"warning {n} " * 40 for n in range(40)])
    text = on_one_screen(str(result), "FAIR ")
    assert all(words in text for words in ("warning 0", "more warnings", "tolerance of 0.2", "where pay > 5"))
    assert "warning 39" in result.text(verbose=True)


def test_a_long_command_can_still_be_copied(cli):
    ran = cli(
        "verify",
        "t.csv",
        "--target",
        "even",
        "--protected",
        "band",
        "--exact",
        "--certificate",
        f"{FOLDER}/d.tndpq",
    )
    command = ran.out.partition("certificate:\n")[2].replace("\\\n", "")
    assert shlex.split(command) == ["tndpq", "check", f"{FOLDER}/d.tndpq"]


def test_check_shows_every_error(cli):
    Path("bad.tndpq").write_text("\n".join(f"{n}. |~ t: y @ 0.5 by ground" for n in range(1, 13)))
    out = cli("check", "bad.tndpq").out
    assert out.startswith("bad.tndpq: rejected") and out.count("error[") == 12


def test_the_help_has_whole_summaries_and_the_common_flags(cli):
    overview = cli("--help").out
    for name in (name for names in COMMANDS.values() for name in names):
        assert re.search(rf"^  {name} +[A-Z].*\w`?\.$", overview, re.MULTILINE)
        assert len(cli(name, "--help").out.splitlines()) <= 45
    common, every = cli("verify", "--help").out, cli("verify", "--help-all").out
    assert "--tolerance" in common and "--encoding" not in common and "--encoding" in every


def test_a_gap_that_may_be_chance_does_not_read_as_a_finding():
    asked = {"target": "approved", "protected": "gender,ethnicity", "given": "job"}
    text = str(tndpq.verify(EXAMPLES / "loans-synthetic.csv", **asked))
    assert re.search(r"UNDECIDED +gender .*than for male \(may be chance\)\n", text)
    assert text.count("may be chance") == 1 and "rough figure" not in text


def test_a_log_given_to_check_is_called_no_proof_on_one_screen(cli, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"round": 1}\n' * 50)
    lines = cli("check", tmp_path / "a.jsonl").out.splitlines()
    assert len(lines) <= 25 and lines[-1].startswith("Next: this is no proof")


def test_an_undecided_file_with_a_fair_leads_to_the_reason(cli, tmp_path):
    (tmp_path / "p.tndpq").write_text("protected a\ntarget t\ngraph a, t\n1. fair a by separation")
    out = cli("check", tmp_path / "p.tndpq").out
    assert "verdict: undecided" in out and "Next: add --expect fair" in out


@pytest.mark.parametrize("count", [14, 60])
def test_a_warning_is_whole_or_counted(count):
    result = tndpq.verify(
        EXAMPLES / "loans-synthetic.csv", target="approved", protected="gender", tolerance=0.9
    )
    notes = [f"warning {n} {'goes on ' * 12}to its end" for n in range(count)]
    result._noting(notes)
    text = on_one_screen(str(result), VERDICT)
    whole, left = sum(note in text for note in notes), re.search(r"(\d+) more warning", text)
    assert whole == text.count("Note: warning") > 9 and whole + int(left[1] if left else 0) == count


def test_a_crowded_screen_names_every_file_with_rows():
    result = tndpq.verify("loans-synthetic.csv", target="approved", protected="gender")
    result._noting([f"warning {n} " * 20 for n in range(40)])
    result._written = [WrittenFile(f"{FOLDER}/{n}.csv", f"reason {n}") for n in range(6)]
    text = on_one_screen(str(result), "UNFAIR")
    assert all(f"{n}.csv (reason {n})" in text for n in range(6))


def test_no_bad_verdict_hides_behind_other_files(cli):
    Path("two.csv").write_text("g,old,new\nf,1,0\nm,1,1\n")
    tndpq.compare("two.csv", target="old,new", protected="g", exact=True, certificate="worse.tndpq")
    start = 'data "two.csv" exact\nprotected g\ntarget '
    Path("fair.tndpq").write_text(f"{start}old\n1. fair g by exhaustion")
    Path("hole.tndpq").write_text(f"{start}new\n1. |~ new: 1 @ 0.5 by sorry")
    Path("both.tndpq").write_text(f"{start}new\n1. |~ new: 1 @ 0.5 by sorry\n2. unfair g by test")
    out = cli("check", *["fair.tndpq", "hole.tndpq"] * 7, "worse.tndpq", "both.tndpq").out
    text = on_one_screen(out, "Of 16 files: 1 incomplete and unfair, 1 valid and worse, 7 incomplete")
    assert "proves `unfair g`" in text and "worse.tndpq" in text


def test_check_asks_for_no_model_that_it_could_not_confirm(cli):
    asked = {"model": "loans.model.json", "target": "approved", "protected": "gender"}
    tndpq.metrics("loans-synthetic.csv", **asked, certificate="counts.tndpq", bundle="counts.zip")
    out = cli("check", "counts.tndpq").out
    assert "NOT confirmed" in out and "--model" not in out
    assert "nothing to confirm" in cli("check", "counts.zip", "--model", "loans.model.json").err


def test_compare_gives_no_gap_for_a_group_without_a_rate():
    Path("lacking.csv").write_text("g,old,new\n" + "f,1,0\nf,0,1\nm,,1\n" * 9)
    text = " ".join(str(tndpq.compare("lacking.csv", target="old,new", protected="g")).split())
    assert "no row of m has both decisions" in text and "went from" not in text


def test_the_step_is_about_what_is_required_and_undecided(cli):
    flags = "--target approved --outcome repaid --score score --protected gender --tolerance 0.1"
    out = cli("metrics", "loans-synthetic.csv", *flags.split(), "--require", "independence").out
    assert "Next: gather more rows" in out
