from pathlib import Path

import click

from tndpq.api.proofs import check_file
from tndpq.checker.file_summary import FileSummary
from tndpq.checker.results import CheckedFile, CheckedStep
from tndpq.cli.options import data_option
from tndpq.cli.output import show, show_notes
from tndpq.errors import TndpqError
from tndpq.file_changes import refuse_overwrite, write_whole
from tndpq.report.latex.document import latex_lines
from tndpq.report.latex.fragment import fragment_lines
from tndpq.report.text.diagnostics import diagnostic
from tndpq.report.text.file_summary import gaps, open_lines, tests_text
from tndpq.report.text.tree import forest_lines
from tndpq.text import printable, suggest


@click.command("export")
@click.argument("file", type=Path)
@click.argument("steps", nargs=-1, metavar="[STEP]...")
@click.option(
    "--format",
    "form",
    type=click.Choice(["tree", "latex"]),
    help="A tree for the terminal, or a document for pdflatex.  [default: latex if OUT ends in .tex]",
)
@click.option(
    "--fragment", is_flag=True, help="LaTeX to put in a paper: the graph, and a line for each step."
)
@click.option("-o", "--output", type=Path, metavar="OUT", help="Write to this file.")
@data_option
def command(
    file: Path,
    steps: tuple[str, ...],
    form: str | None,
    fragment: bool,
    output: Path | None,
    data: Path | None,
) -> int:
    """Show derivations as trees, or as LaTeX: the theorems, or the STEPs named.

    Exits as `check` does. A file with a rejected step is not exported, and holes are marked.
    """
    if fragment and form == "tree":
        raise TndpqError("usage", "a fragment is LaTeX, not a tree", "leave out `--format tree`")
    if file.suffix.lower() == ".zip":
        advice = "unpack it with `python -m zipfile -e BUNDLE.zip FOLDER`, and export its certificate.tndpq"
        raise TndpqError("usage", f"`{file}` is a bundle, not a proof file", advice)
    if output and output.suffix.lower() in (".docx", ".html", ".pdf", ".png", ".svg"):
        advice = "name a .tex file and run pdflatex on it, or a .txt file for the tree"
        raise TndpqError("usage", f"`export` writes text or LaTeX, not {output.suffix}", advice)
    refuse_overwrite(filter(None, [output]), [file])
    result = check_file(file, data)
    show_notes(result.notes)
    if result.errors:
        for error in result.errors:
            show([*diagnostic(error), ""], err=True)
        show([f"{file} does not check, so nothing was exported"], err=True)
        return result.exit_code
    chosen = _chosen_steps(result, steps)
    remarks = _file_remarks(*result.summaries)
    if fragment:
        lines = list(fragment_lines(chosen, remarks))
    elif form == "latex" or (form is None and output is not None and output.suffix == ".tex"):
        lines = list(latex_lines(chosen, file.name, remarks))
    else:
        lines = list(forest_lines(chosen))
        lines += ["", *map(printable, remarks)] if remarks else []
    text = "\n".join(lines)
    if output:
        write_whole({output: text + "\n"}, [file, *result.inputs, *filter(None, [data])])
        show_notes([f"wrote {output}"])
    else:
        show(text.split("\n"))
    if result.exit_code:
        show_notes([f"{file} is incomplete: a hole remains"])
    return result.exit_code


def _file_remarks(summary: FileSummary) -> list[str]:
    """Return what stands beside derivations that are shown apart from their file."""
    within = 0 < summary.tests.made <= summary.tests.over
    return [*open_lines(summary), *([tests_text(summary.tests)] if within else []), *gaps(summary)]


def _chosen_steps(result: CheckedFile, names: tuple[str, ...]) -> list[CheckedStep]:
    """The named steps; or else the theorems; or else the steps that no other cites."""
    steps = {step.name: step for step in result.steps}
    for name in names:
        if name not in steps:
            raise TndpqError("usage", f"there is no step `{name}`", suggest(name, steps, "steps"))
    if names:
        return [steps[name] for name in dict.fromkeys(names)]
    cited = {premise for step in result.steps if step.theorem for premise in step.theorem.premises}
    theorems = [step for step in result.steps if step.step.theorem]
    return theorems or [step for step in result.steps if step.theorem not in cited]
