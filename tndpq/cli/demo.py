import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from tndpq.api.check import check
from tndpq.api.verify import verify
from tndpq.cli.output import show
from tndpq.file_changes import refuse_overwrite
from tndpq.files import bundled
from tndpq.report.text.terminal import wrapped


@click.command("demo")
@click.option("--report", type=Path, metavar="OUT.html", help="Also write the COMPAS metrics as a page.")
@click.option("--model-report", type=Path, metavar="OUT.html", help="Also write the model's audit as a page.")
def command(report: Path | None, model_report: Path | None) -> int:
    """Audit a model's groups and twins, check a proof, and audit the bundled COMPAS counts."""
    refuse_overwrite(filter(None, (model_report, report)), _bundled_files())
    show(["1. Auditing 40 boosted trees, fitted on synthetic loans: whole groups, and all twins.", ""])
    proved = _prove_a_model(model_report)

    show(["", "2. Checking a proof of the paper's loan example.", ""])
    proof = check(bundled("proofs") / "loan.tndpq")
    show(str(proof).splitlines())

    show(["", "3. Auditing the COMPAS risk score, from counts of ProPublica's data.", ""])
    counts = bundled("examples") / "compas-counts.csv"
    asked: dict[str, Any] = {"let": "flag = decile_score >= 5", "weight": "n", "protected": "race,sex"}
    audit = partial(verify, counts, target="flag", given="two_year_recid", **asked)
    show(audit()._terminal_lines())  # With no certificate, whose path would be gone before it is read.
    with tempfile.TemporaryDirectory() as folder:
        audit(certificate=(certificate := Path(folder) / "compas.tndpq"))
        recheck = check(certificate)
    show(["", "4. Recounting that audit's certificate from the data.", ""])
    show(f"{step['status']}: {step['judgment']}" for step in recheck.steps if step["theorem"])

    if report:
        from tndpq.api.metrics import metrics

        metrics(counts, target="flag", outcome="two_year_recid", score="decile_score", report=report, **asked)
        show(["", f"5. Wrote the observational metrics to {report}."])
    return 0 if proved and proof and recheck else 1


def _bundled_files() -> list[Path]:
    return [path for name in ("examples", "proofs") for path in bundled(name).iterdir() if path.is_file()]


def _prove_a_model(report: Path | None) -> bool:
    if not find_spec("pandas") and not report:
        show(["That needs the `models` extra. Here is the check of a smaller proof of that kind.", ""])
        proof = check(bundled("proofs") / "lender.tndpq")
        show(str(proof).splitlines())
        return proof.ok
    examples = bundled("examples")
    model = examples / "loans.model.json"
    asked: dict[str, Any] = {"model": model, "target": "approved", "protected": "gender"}
    with tempfile.TemporaryDirectory() as folder:
        certificate = Path(folder) / "loans.tndpq"
        audit = verify(examples / "loans-synthetic.csv", report=report, **asked)
        (finding,) = audit.findings
        show(wrapped(audit.headline))
        show(line for region in finding.where or () for line in wrapped(region["rule"], "  Where: ", "    "))
        show(["", "Are twins within 6 points, at least? No table is needed for that.", ""])
        show(wrapped(verify(tolerance="0.06", certificate=certificate, **asked).headline))
        proof = check(certificate, model=model, expect="fair")
    show(["", "The kernel replays that certificate, which holds the model and nobody's row:", ""])
    show(f"{step['status']}: {step['judgment']} by {step['rule']}" for step in proof.steps)
    show(["", f"Wrote the worst pair and the bounds to {report}."] if report else [])
    return proof.ok
