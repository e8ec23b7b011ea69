"""An audit's steps as a proof file, which `tndpq check` recounts from the data."""

import os
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

from tndpq.auditing.auditor import Auditor, question_declarations
from tndpq.auditing.individuals import holding, in_counts
from tndpq.checker.origins import COUNTED_AFTER
from tndpq.checker.spec_lines import spec_statements
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Claim, FairnessClaim, counted_variables
from tndpq.kernel.names import Internal
from tndpq.kernel.rules.causal_fairness import given_ancestors
from tndpq.kernel.rules.interventions import given_parents, promised
from tndpq.syntax import printer
from tndpq.syntax.statements import (
    Alpha,
    Declaration,
    OpenLine,
    StepLine,
    UnitLine,
    Version,
)
from tndpq.syntax.versions import lowest_version
from tndpq.tables.counts.writing import write_counts
from tndpq.text import printable

Files = dict[Path, str | bytes]
_FROM_COUNTS = ContextVar("from_counts", default=False)


@contextmanager
def from_counts() -> Iterator[None]:
    """Within this, a certificate rests on counts that are written beside it, even if its table is a file."""
    token = _FROM_COUNTS.set(True)
    try:
        yield
    finally:
        _FROM_COUNTS.reset(token)


def counts_path(certificate: Path) -> Path:
    """Return where the counts go when the table is not a file that could be read again."""
    return certificate.with_name(certificate.stem + ".counts.csv")


def seen_from(folder: Path, file: Path) -> Path:
    """Return the file's path, relative if the two share a folder and so may be moved together."""
    folder, file = folder.resolve(), file.parent.resolve() / file.name
    return Path(os.path.relpath(file, folder)) if folder.parts[:2] == file.parts[:2] else file


def _comments(lines: Sequence[str]) -> list[str]:
    return [f"# {printable(line)}".rstrip() for line in lines]


def _tested_beside(auditor: Auditor) -> Iterator[str]:
    """Yield the parents that `action` tests the graph on, though its claim does not name them."""
    for step in auditor.steps.values():
        if step.rule == "action" and isinstance(claim := step.claim, FairnessClaim):
            for name in (*claim.protected, auditor.theory.about(claim)):
                yield from given_parents(auditor.theory, (name,), ()).given
            for name in claim.protected:
                scope = given_parents(auditor.theory, (name,), (auditor.theory.about(claim),))
                if not promised(auditor.theory, scope):
                    yield from given_ancestors(auditor.theory, scope).given


def _without_definitions(bound: Graph, declared: Graph, uncounted: Set[str]) -> Graph:
    """Return the graph with what `let` lines imply. A column that links two nodes stays, as latent."""
    unnamed = [node for node in bound.nodes if node not in declared.nodes and not isinstance(node, Internal)]
    linking = {
        node
        for node in unnamed
        if sum(not isinstance(other, Internal) for other in bound.children[node] + bound.parents[node]) > 1
    }
    kept = {*declared.nodes, *linking}
    edges, confounded = (
        [pair for pair in pairs if kept >= {*pair}] for pairs in (bound.edges, bound.confounded)
    )
    return Graph(edges, confounded, declared.nodes, declared.latent.union(uncounted, linking))


def certificate_files(
    auditor: Auditor,
    path: Path,
    remarks: Sequence[str] = (),
    undecided: Sequence[tuple[Claim, str]] = (),
    origin: Callable[[str | None], Sequence[Declaration]] | None = None,
) -> Files:
    """Return the files to write, the certificate last. The auditor must have accepted at least one step.

    `undecided` has each question that is left open, with a comment on it. `origin` gives the lines that
    name a model, from the hash of its answers.
    """
    table, theory, graph = auditor.table, auditor.theory, auditor.graph
    files = Files()
    about = ["A certificate. `tndpq check` recounts each step from the data."]
    about.append(f"{table.name}: {table.rows.sentence()}.")
    ordered = auditor.ordered
    if table.path and not _FROM_COUNTS.get():
        spec = replace(table.spec, sha256=table.sha256, options=table.pins)
        source = spec_statements(seen_from(path.parent, table.path).as_posix(), spec)
    else:
        claims = [*(step.claim for step in auditor.steps.values()), *(claim for claim, _ in undecided)]
        stepped = (variable for claim in claims for variable in counted_variables(claim))
        variables = list(dict.fromkeys([*auditor.protected, *stepped, *_tested_beside(auditor)]))
        variables += [name for name in theory.sweep.path if name not in variables] if theory.sweep else []
        controls = {name: None for claim in claims for name in claim.variables if name not in variables}
        counts, spec = write_counts(table, variables, list(controls))
        files[counts_path(path)] = holding(counts, in_counts(counts, spec, table.spec.weight is not None))
        source = spec_statements(counts_path(path).name, spec)
        ordered &= {*variables, theory.target}
        query = table.scanner and table.scanner.source.query
        applied = [f"query {query}"] if query else []
        applied += [printer.statement(let) for let in table.spec.lets if let not in spec.lets]
        applied += map(printer.statement, table.spec.wheres)
        applied += (
            [] if table.spec.unit is None else [printer.statement(UnitLine(table.spec.unit, table.spec.by))]
        )
        after = f" {COUNTED_AFTER}" if applied else ""
        about.append(f"Its counts stand in for its rows.{after}")
        about += [f"  {line}" for line in applied]
        if whole := theory.graph:  # The counts have no column for a node that no step mentions.
            uncounted = whole.nodes - {*variables, theory.target, *spec.ranges}
            graph = _without_definitions(auditor.bound_graph or whole, whole, uncounted)
    declarations = [*source, *(origin(spec.sha256) if origin else ())]
    declarations += question_declarations(
        auditor.protected, ordered, Alpha(theory.alpha, theory.family), graph
    )
    declarations += [theory.sweep] if theory.sweep else []
    steps = [*auditor.steps.values()]
    text = certificate_text(about, declarations, steps, undecided, remarks)
    lone = any(tally.n == 1 for name in auditor.steps for tally in auditor.theorems[name].evidence.tallies)
    return files | {path: holding(text, "a step is about one person" if lone else "")}


def certificate_text(
    about: Sequence[str],
    declarations: Sequence[Declaration],
    taken: Sequence[StepLine],
    undecided: Sequence[tuple[Claim, str]],
    remarks: Sequence[str],
) -> str:
    questions = {OpenLine(claim): comment for claim, comment in undecided}
    version = Version(lowest_version([*declarations, *taken, *questions]))
    declared = [printer.statement(line) for line in (version, *declarations)]
    steps = [printer.statement(step) for step in taken]
    left = [
        line
        for question, why in questions.items()
        for line in (*_comments([why]), printer.statement(question))
    ]
    parts = [_comments(about), declared, steps, left, _comments(remarks)]
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"
