import tempfile
from importlib.util import find_spec
from pathlib import Path

import click

from tndpq.api.audit import audit
from tndpq.api.check import check
from tndpq.api.remedy import remedy
from tndpq.cli.output import show
from tndpq.file_changes import refuse_overwrite
from tndpq.files import bundled
from tndpq.report.text.terminal import wrapped

_STORY = (
    "A lender's model never reads gender. Is it fair to women? The lender has written down what it requires."
    " The applicants are synthetic."
)
_SEQUEL = "The lender looks for the least change that meets its requirements, and audits that."
_WITHOUT_MODELS = (
    "Are a lender's recorded decisions fair to women? The applicants are synthetic. With the `models` extra,"
    " this demo audits the lender's model, and says what drives its gap."
)


@click.command("demo")
@click.option("--report", type=Path, metavar="OUT.html", help="Also write the audit as a page.")
@click.option("--bundle", type=Path, metavar="OUT.zip", help="Also write a bundle, and check it.")
def command(report: Path | None, bundle: Path | None) -> int:
    """Audit a lender that never reads gender: its gap, what drives it, and its repair."""
    examples, has_models = bundled("examples"), bool(find_spec("pandas"))
    refuse_overwrite(filter(None, (report, bundle)), examples.iterdir())
    file = examples / ("audit.toml" if has_models else "recorded.toml")
    file = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    show([*wrapped(_STORY if has_models else _WITHOUT_MODELS), ""])
    show(f"    {line}".rstrip() for line in file.read_text(encoding="utf-8").splitlines()[1:])

    show(["", f"$ tndpq audit {file}", ""])
    show(audit(file, report=report, bundle=bundle)._terminal_lines())
    if bundle:
        checked = check(bundle, model=examples / "lender.model.json" if has_models else None)
        outcome = f"it is valid, and proves the verdict {checked.verdict}" if checked else "it is rejected"
        show(["", *wrapped(f"A reviewer needs only the bundle. Checked just now, {outcome}.")])
        if not checked:
            return 1
    return 0 if not has_models or _repaired(file) else 1


def _repaired(file: Path) -> bool:
    """Repair the lender, and return whether it then passes the same audit. The demo leaves no file behind."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "repaired.model.json")
        show(["", *wrapped(_SEQUEL), "", f"$ tndpq remedy {file} --out {out}", ""])
        show((repaired := remedy(file, out=out))._terminal_lines())
        if not repaired:
            return False
        show(["", f"$ tndpq audit {file} --model {out}", ""])
        show(wrapped((audited := audit(file, model=out)).headline))
        return bool(audited)
