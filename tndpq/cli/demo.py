import tempfile
from pathlib import Path
from typing import Any

import click

from tndpq.api.check import check
from tndpq.api.verify import verify
from tndpq.cli.output import show
from tndpq.files import bundled


@click.command("demo")
@click.option("--report", type=Path, metavar="OUT.html", help="Also write the COMPAS metrics as a page.")
def command(report: Path | None) -> int:
    """Check a proof, and audit the bundled COMPAS counts."""
    show(["1. Checking a proof of the paper's loan example.", ""])
    proof = check(bundled("proofs") / "loan.tndpq")
    show(str(proof).splitlines())

    show(["", "2. Auditing the COMPAS risk score, from counts of ProPublica's data.", ""])
    counts = bundled("examples") / "compas-counts.csv"
    asked: dict[str, Any] = {"let": "flag = decile_score >= 5", "weight": "n", "protected": "race,sex"}
    with tempfile.TemporaryDirectory() as folder:
        certificate = Path(folder) / "compas.tndpq"
        audit = verify(counts, target="flag", given="two_year_recid", certificate=certificate, **asked)
        show(line for line in str(audit).splitlines() if str(certificate) not in line)
        recheck = check(certificate)
    show(["", "3. Recounting that audit's certificate from the data.", ""])
    show(f"{step['status']}: {step['judgment']}" for step in recheck.steps if step["theorem"])

    if report:
        from tndpq.api.metrics import metrics

        metrics(counts, target="flag", outcome="two_year_recid", score="decile_score", report=report, **asked)
        show(["", f"4. Wrote the observational metrics to {report}."])
    return 0 if proof and recheck else 1
