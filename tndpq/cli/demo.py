from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import click

from tndpq.api.audit import audit
from tndpq.api.check import check
from tndpq.api.remedy import remedy
from tndpq.cli.output import show, verbose_option
from tndpq.file_changes import refuse_overwrite, temporary_folder
from tndpq.files import bundled
from tndpq.report.document import Block, Command, Detail, Document, Section
from tndpq.report.text.screen import screen
from tndpq.report.text.terminal import wrapped

_STORY = (
    "A lender's model never reads gender. Is it fair to women? The lender has written down what it requires."
    " The applicants are synthetic."
)
_IN_SHORT = "This lender's model never reads gender. The applicants are synthetic."
_SEQUEL = "The lender looks for the least change that meets its requirements, and audits that."
_WITHOUT_MODELS = (
    "Are a lender's recorded decisions fair to women? The applicants are synthetic. With the `models` extra,"
    " this demo audits the lender's model, and says what drives its gap."
)


@click.command("demo")
@click.option("--report", type=Path, metavar="OUT.html", help="Also write the audit as a page.")
@click.option("--bundle", type=Path, metavar="OUT.zip", help="Also write a bundle, and check it.")
@verbose_option
def command(report: Path | None, bundle: Path | None, verbose: bool) -> int:
    """Audit a lender that never reads gender: its gap, what drives it, and its repair."""
    examples, has_models = bundled("examples"), bool(find_spec("pandas"))
    refuse_overwrite(filter(None, (report, bundle)), examples.iterdir())
    file = examples / ("audit.toml" if has_models else "recorded.toml")
    file = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    audited, passed = audit(file, report=report, bundle=bundle), True
    told = [*wrapped(_STORY if has_models else _WITHOUT_MODELS), ""]
    told += (f"    {line}".rstrip() for line in file.read_text(encoding="utf-8").splitlines()[1:])
    told += ["", f"$ tndpq audit {file}", "", *audited._terminal_lines(verbose=True)]
    sequel = list[Block]()
    if bundle:
        passed = (checked := check(bundle, model=examples / "lender.model.json" if has_models else None)).ok
        outcome = f"it is valid, and proves the verdict {checked.verdict}" if passed else "it is rejected"
        sequel.append(reviewed := f"A reviewer needs only the bundle. Checked just now, {outcome}.")
        told += ["", *wrapped(reviewed)]
    if has_models and passed:
        with temporary_folder() as folder:  # The demo leaves no file behind.
            repaired = remedy(file, out=(out := Path(folder, "repaired.model.json")))
            told += ["", *wrapped(_SEQUEL), "", f"$ tndpq remedy {file} --out {out}", ""]
            told += repaired._terminal_lines(verbose=True)
            if passed := bool(repaired):
                passed = bool(again := audit(file, model=out))
                told += ["", f"$ tndpq audit {file} --model {out}", "", *wrapped(again.headline)]
            sequel.append(repaired.headline + " It passes the same audit." * passed)

    def story(detail: Detail) -> Document:
        document = audited._document(detail)
        gist = document.gist()
        caveats = [_IN_SHORT if has_models else _WITHOUT_MODELS, *gist.caveats]
        step = Command("To audit a table of your own:", "tndpq init TABLE.csv")
        return replace(
            document,
            sections=[*document.sections, Section("", sequel)],
            gist=lambda: replace(gist, caveats=caveats, step=step),
        )

    show(told if verbose else screen(story, audited._written))
    return 0 if passed else 1
