"""A proof loads, and so trusts, only its own kind of source and the rules that it cites."""

import subprocess
import sys
from pathlib import Path

import pytest

import tndpq
from tndpq.api.proofs import check_text
from tndpq.files import bundled

LOADED = "import sys; from tndpq.cli import run; assert not run(['check', sys.argv[1]]); print(*sys.modules)"
NEVER = ("auditing", "checker.migrations", "checker.salvage", "messages.refusals", "syntax.slips", "prover")
MODEL = """{"format": "tndpq model", "version": 1, "link": "identity",
"inputs": [{"name": "x", "missing": false}, {"name": "z", "missing": false}],
"terms": [{"input": "z", "coefficient": 1, "missing": 0}]}"""


@pytest.mark.parametrize(
    ("text", "unneeded"),
    [
        (
            'model "m.json"\ntarget t\nprotected x\n1. fair x given z by splits',
            ("tables", "kernel.table", "kernel.listed", "kernel.rules.structural"),
        ),
        (
            'data "t.csv" exact\ntarget t\nprotected g\n1. unfair g by test',
            ("plain", "kernel.model", "kernel.listed", "kernel.rules.interventions"),
        ),
        ("ground |~ t: y @ 0.5\n1. |~ t: y @ ? by ground", ("tables", "kernel.table", "kernel.model")),
    ],
)
def test_a_check_loads_no_other_source(text, unneeded, tmp_path):
    (tmp_path / "m.json").write_text(MODEL)
    (tmp_path / "t.csv").write_text("g,t\nf,y\nm,n\n")
    (tmp_path / "p.tndpq").write_text(text)
    ran = subprocess.run([sys.executable, "-c", LOADED, tmp_path / "p.tndpq"], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert {f"tndpq.{name}" for name in (*NEVER, *unneeded)}.isdisjoint(ran.stdout.split())


@pytest.mark.parametrize(
    ("audit", "budget"),
    [
        ("{examples}/loans-synthetic.csv --target approved --protected ethnicity --given job", 13_000),
        ("--model {examples}/loans.model.json --target approved --protected gender --tolerance 0.06", 9_000),
    ],
    ids=["table", "model"],
)
def test_a_certificate_trusts_few_lines(audit, budget, cli, tmp_path):
    certificate, package = tmp_path / "audit.tndpq", Path(tndpq.__file__).parent
    arguments = (word.format(examples=bundled("examples")) for word in audit.split())
    cli("verify", *arguments, "--certificate", str(certificate))
    script = LOADED.replace(
        "*sys.modules", "*(getattr(m, '__file__', '') for m in sys.modules.values()), sep='\\n'"
    )
    ran = subprocess.run([sys.executable, "-c", script, certificate], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    loaded = [Path(line) for line in ran.stdout.splitlines() if line.startswith(str(package))]
    assert budget / 2 < sum(path.read_bytes().count(b"\n") for path in loaded) <= budget


def test_a_long_chain_rests_on_every_step_and_copies_none():
    lines = ["graph a -> t, b", "ground a: 1 |~ t: y @ 0.6", "0. a: 1 |~ t: y @ 0.6 by ground"]
    for step in range(1, 40, 2):
        lines.append(f"{step}. a: 1, b: v{step} |~ t: y @ 0.6 by weakening {step - 1}")
        lines.append(f"{step + 1}. a: 1 |~ t: y @ 0.6 by strengthening {step}")
    theorems = [step.theorem for step in check_text("\n".join(lines)).steps]
    assert max(len(theorem.own) for theorem in theorems) <= 2
    assert sum(support.kind == "positivity" for support in theorems[-1].rests_on) == 20
