from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tndpq.api.commands import Call, Command, F
from tndpq.auditing.options import TableOptions
from tndpq.checker.graph_sources import load_graph
from tndpq.cli.answers import show_answer
from tndpq.cli.audits import Sectioned, parameters
from tndpq.cli.output import json_option, show_notes, verbose_option
from tndpq.file_changes import refuse_overwrite, write_whole
from tndpq.graph_tools.queries import ask, find_paths, find_separators, nodes_listed
from tndpq.graph_tools.roles import marked_graph, proof_in
from tndpq.report.text.graph import (
    closure_lines,
    effect_lines,
    independences_lines,
    paths_lines,
    separators_lines,
)

_file = click.argument("file", type=Path)
_given = click.option("--given", multiple=True, metavar="X,Y", help="Variables whose values are known.")


def _limit(default: int, things: str) -> Callable[[F], F]:
    most, help = click.IntRange(1, 10**6), f"The most {things} to list."
    return click.option("--limit", type=most, default=default, show_default=True, metavar="N", help=help)


@click.group("graph")
def command() -> None:
    """Ask about a causal graph, test it against data, or draw it.

    FILE is DOT, dagitty, GML, GraphML, or a proof file with `graph` lines.
    """


@command.command()
@_file
@click.argument("a")
@click.argument("b")
@_given
@_limit(20, "paths")
@json_option
def paths(file: Path, a: str, b: str, given: tuple[str, ...], limit: int, as_json: bool) -> None:
    """List the paths between A and B, open ones first."""
    graph = load_graph(file)
    answer = find_paths(graph, ask(graph, a, b, nodes_listed(graph, given)), limit, proof_in(file).lines)
    show_answer(answer, paths_lines(answer), as_json)


@command.command()
@_file
@click.argument("a")
@click.argument("b")
@_given
@_limit(10, "sets")
@json_option
def separators(file: Path, a: str, b: str, given: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find the smallest sets that block every path from A to B.

    They hold observed variables only, and are on top of those given.
    """
    graph = load_graph(file)
    answer = find_separators(graph, ask(graph, a, b, nodes_listed(graph, given)), limit, proof_in(file).lines)
    show_answer(answer, separators_lines(answer), as_json)


@command.command()
@_file
@click.argument("cause")
@click.argument("effect")
@_given
@_limit(10, "adjustment sets")
@click.option("--latex", is_flag=True, help="Write the formula in LaTeX.")
@json_option
def identify(
    file: Path, cause: str, effect: str, given: tuple[str, ...], limit: int, latex: bool, as_json: bool
) -> int:
    """Give the formula for the effect of CAUSE on EFFECT.

    Each may be several variables, with commas between. Exits 3 if the graph does not fix the effect.
    """
    from tndpq.graph_tools.effects import identify_effect
    from tndpq.graph_tools.formulas import Notation
    from tndpq.report.latex.notation import effect_notation

    graph = load_graph(file)
    variables = (nodes_listed(graph, flags) for flags in ([cause], [effect], given))
    notation = effect_notation() if latex else Notation()
    answer = identify_effect(graph, *variables, notation=notation, limit=limit, lines=proof_in(file).lines)
    show_answer(answer, effect_lines(answer), as_json)
    return 0 if answer.identified else 3


@command.command()
@_file
@json_option
def closure(file: Path, as_json: bool) -> None:
    """Print every causal label of a small graph, as a proof."""
    from tndpq.graph_tools.closure import find_closure

    graph = load_graph(file)
    answer = find_closure(graph)
    show_answer(answer, closure_lines(graph, answer), as_json)


_TABLE = Command("independences", TableOptions, without=["looks", "membership"])
_DATA = click.Option(["--data"], metavar="TABLE", help="Test them against this table; - is standard input.")


@command.command(cls=Sectioned, params=[_DATA, *parameters(_TABLE)])
@_file
@_limit(1000, "independences")
@verbose_option
@json_option
def independences(
    file: Path, data: str | None, limit: int, verbose: bool, as_json: bool, **flags: Any
) -> int:
    """List and test the independences that it implies.

    A proof file with a `data` line is tested against that table. Exits 1 if the data refute one.
    """
    from tndpq.graph_tools.evidence import examine_file

    answer = examine_file(file, data, Call(_TABLE, flags).read(TableOptions), limit)
    show_notes(answer.trial.notes if answer.trial and (verbose or as_json) else ())
    show_answer(answer, independences_lines(answer, verbose), as_json)
    return 1 if answer.trial and answer.trial.refuted else 0


@command.command()
@_file
@click.option("-o", "--output", type=Path, required=True, metavar="OUT.svg", help="Where to write it.")
@click.option("--protected", multiple=True, metavar="A,B", help="The protected variables.")
@click.option("--target", metavar="T", help="The target.")
@_given
def draw(
    file: Path, output: Path, protected: tuple[str, ...], target: str | None, given: tuple[str, ...]
) -> None:
    """Draw the graph as SVG, with its roles and an open path.

    The path is a shortest one from a protected variable to the target. A proof file's own `protected`
    and `target` lines are the defaults.
    """
    from tndpq.report import drawing

    refuse_overwrite([output], [file])
    marked = marked_graph(file, protected, target, given)
    picture = drawing.draw(marked.graph, marked.protected, marked.target, marked.given, marked.open_path)
    write_whole({output: picture}, marked.files)
    show_notes([f"wrote {output}"])
