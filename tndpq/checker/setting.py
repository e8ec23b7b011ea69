"""From declarations to the kernel's theory: its graph, and its source."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tndpq import stats
from tndpq.checker.declarations import Declarations, selections
from tndpq.checker.inputs import AFRESH, Supplier
from tndpq.checker.origins import require_sealed
from tndpq.errors import Diagnostic, TndpqError
from tndpq.kernel.judgments import FairnessClaim
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.source import Source
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import MISSING
from tndpq.messages.evidence import supports
from tndpq.syntax import statements as s
from tndpq.syntax.statements import Line
from tndpq.table_spec import Let, ProbabilityColumn, Where

if TYPE_CHECKING:
    from tndpq.kernel.model.plain import PlainModel
    from tndpq.tables import CountedTable


def sliced_variables(lines: Iterable[Line]) -> frozenset[tuple[str, str]]:
    """Return each variable whose empty cells a question is about, with each variable that it protects.

    A hypothesis asks nothing of them.
    """
    claims = (
        statement.claim
        for line in lines
        if isinstance(statement := line.statement, s.OpenLine)
        or (isinstance(statement, s.StepLine) and statement.rule not in ("assume", "suppose"))
    )
    return frozenset(
        (name, group)
        for claim in claims
        if isinstance(claim, FairnessClaim)
        for name, values in claim.among
        if values.single == MISSING
        for group in claim.protected
    )


class Setting:
    """What a file's declarations amount to. Raises `TndpqError` where they are invalid.

    `data` says where the table now lies. `table` is one already opened with these declarations, and
    `model` the one that the `model` line names.
    """

    def __init__(
        self,
        lines: Sequence[Line],
        folder: Path,
        data: Path | None = None,
        table: "CountedTable | None" = None,
        model: "PlainModel | None" = None,
        supplier: Supplier = AFRESH,
    ) -> None:
        self.declarations = declared = Declarations(lines)
        self.table, self.folder = table, folder
        require_sealed(declared)
        graph, whole, nodes = None, None, dict[str, Line]()
        if any(map(declared.of, (s.GraphLine, s.GraphFrom, s.Ground))):
            from tndpq.checker.graph_sources import declared_graph, with_lets

            graph, nodes = declared_graph(declared.lines, folder, supplier)
            whole = graph and with_lets(graph, declared.of(Let))
        # A proof loads, and so trusts, only its own kind of source.
        source: Source
        ranges = declared.ranges
        if data is None and declared.of(s.LogLine):
            from tndpq.checker.log_sources import log_source

            source = log_source(declared, folder)
        elif declared.data is not None:
            from tndpq.checker.table_sources import opened, table_source

            latent = frozenset(graph.latent if graph else ()).union(declared.latent)
            self.table = table or opened(declared, data or folder / declared.data.path, latent, supplier)
            source = table_source(self.table, declared, lines, nodes, latent)
        elif data is not None:
            raise TndpqError("usage", "`--data` was given, but the proof has no `data` line")
        elif declared.model is not None:
            from tndpq.checker.model_sources import model_source

            source = model_source(declared, declared.model, folder, model, supplier)
            ranges = source.ranges
        else:
            from tndpq.kernel.listed.source import Listed

            source = Listed(ranges, stats)
        self.theory = Theory(
            source=source,
            statistics=stats,
            ranges=ranges,
            graph=whole,
            implied_edges=frozenset(whole.edges - graph.edges if whole and graph else ()),
            protected=declared.protected,
            target=declared.target,
            alpha=declared.alpha.alpha,
            family=declared.alpha.family,
            looks=declared.looks,
            defined=declared.definitions(declared.of(Let), declared.of(ProbabilityColumn)),
            selected=selections(declared.of(Where), declared.weight),
            sliced=sliced_variables(lines),
            sweep=declared.one(s.Sweep),
        )
        if self.theory.lines:
            from tndpq.checker.listed_sources import add_lines

            add_lines(self.theory.lines, declared.lines, self.theory)
        for line in declared.lines:
            if isinstance(line.statement, s.OpenLine):
                from tndpq.checker.open_lines import require_named

                require_named(line.statement.claim, line, lines, self.theory, declared, self.table)

    @property
    def notes(self) -> list[str]:
        return list(map(str, self.table.notes)) if self.table else []

    def diagnose(
        self, refusal: Refusal, line: Line, premises: Sequence[Theorem] = (), flags: bool = False
    ) -> Diagnostic:
        from tndpq.messages.refusals import diagnose

        columns = self.table.variables if self.table else ()
        return diagnose(refusal, line, self.theory, columns=columns, premises=premises, flags=flags)

    def source_words(self) -> list[str]:
        """Return what an answer of the source rests on."""
        if self.table:
            from tndpq.messages.table_notes import table_words

            return table_words(self.table, sorted(self.theory.protected))
        if self.theory.source.kind == "log":
            from tndpq.messages.logs import log_words

            return log_words(self.theory)
        if model := self.theory.model:
            from tndpq.messages.models import domain_text, model_text

            narrowed = model.declared or model.narrowings
            return [model_text(model) + (f", {domain_text(model)}" if narrowed else "")]
        return ["the listed ground sequents"]

    def supports(self, theorem: Theorem) -> list[str]:
        return supports(theorem, self.theory, self.source_words() if theorem.rests("ground") else ())
