"""From declarations to the kernel's theory: the graph, and the listed sequents or the counted table."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tndpq import stats
from tndpq.checker.blame import at_later, invalid, placed
from tndpq.checker.declarations import Declarations
from tndpq.checker.graph_sources import declared_graph, with_lets
from tndpq.checker.inputs import AFRESH, Supplier
from tndpq.checker.model_sources import model_source
from tndpq.checker.origins import require_sealed
from tndpq.errors import Diagnostic, TndpqError
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Claim, FairnessClaim, Judgment, counted_variables
from tndpq.kernel.listed.reasons import AgainstObserved, WrongSum
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.model.plain import PlainModel
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.kernel.table.reasons import HiddenValues
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import OtherGraph, Theory, UndeclaredValue
from tndpq.kernel.values import MISSING
from tndpq.messages.evidence import supports
from tndpq.prose import reworded
from tndpq.syntax import statements as s
from tndpq.syntax.statements import Line
from tndpq.table_spec import Let, Where, columns_read
from tndpq.text import did_you_mean

if TYPE_CHECKING:
    from tndpq.tables import CountedTable


def sliced_variables(lines: Iterable[Line]) -> frozenset[tuple[str, str]]:
    """Those whose empty cells a step or an open question is about, each with a variable that it protects.

    A hypothesis asks nothing of them.
    """
    claims = (
        said.claim
        for line in lines
        if isinstance(said := line.statement, s.OpenLine)
        or (isinstance(said, s.StepLine) and said.rule != "assume")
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
        model: PlainModel | None = None,
        supplier: Supplier = AFRESH,
    ) -> None:
        self._supplier = supplier
        self.declarations = declared = Declarations(lines)
        self.table, self.folder = table, folder
        require_sealed(declared)
        graph, self._origins = declared_graph(declared.lines, folder, supplier)
        whole = graph and with_lets(graph, declared.of(Let))
        listed = Listed(declared.ranges, stats)
        self.theory = Theory(
            source=listed,
            statistics=stats,
            ranges=declared.ranges,
            graph=whole,
            implied_edges=frozenset(whole.edges - graph.edges if whole and graph else ()),
            protected=declared.protected,
            target=declared.target,
            alpha=declared.alpha.alpha,
            family=declared.alpha.family,
            looks=declared.looks,
            defined=declared.definitions(),
            selected=declared.selections(),
            sliced=sliced_variables(lines),
        )
        if declared.data is not None:
            self.theory = replace(
                self.theory, source=self._count(lines, data or folder / declared.data.path, graph)
            )
        elif data is not None:
            raise TndpqError("usage", "`--data` was given, but the proof has no `data` line")
        elif declared.model is not None:
            source = self._model(declared.model, model)
            self.theory = replace(self.theory, source=source, ranges=source.ranges)
        else:
            self._list(listed)
        for line in declared.lines:
            if isinstance(line.statement, s.OpenLine):
                self._require_named(line.statement.claim, line, lines)

    def _require_named(self, claim: Claim, line: Line, lines: Sequence[Line]) -> None:
        """A question about nothing would pass for the record of one that was asked."""
        theory, declared = self.theory, self.declarations
        known = {
            *theory.protected,
            theory.target,
            *theory.ranges,
            *(theory.graph.nodes if theory.graph else ()),
        }
        known.update(name for said in declared.of(s.Latent) for name in said.variables)
        known.update(name for said in declared.of(s.Ground) for name in said.sequent.variables)
        known.update(name for said in declared.of(s.ObservedLine) for name in said.frequency.variables)
        if listed := isinstance(theory.source, Listed):
            steps = (each.statement for each in lines if isinstance(each.statement, s.StepLine))
            known.update(name for step in steps for name in step.claim.variables)
        for name in claim.variables:
            if name not in known and (listed or theory.source.lacks(name)):
                names = [*filter(None, known), *(self.table.variables if self.table else ())]
                advice = did_you_mean(name, names) or "name a variable of this file, or remove the line"
                raise invalid(
                    line, f"this open question is about `{name}`, and there is no such variable", advice
                )

    @property
    def notes(self) -> list[str]:
        return list(map(str, self.table.notes)) if self.table else []

    def diagnose(
        self, refusal: Refusal, line: Line, premises: Sequence[Theorem] = (), flags: bool = False
    ) -> Diagnostic:
        from tndpq.messages.refusals import diagnose

        columns = self.table.variables if self.table else ()
        return diagnose(refusal, line, self.theory, columns=columns, premises=premises, flags=flags)

    def supports(self, theorem: Theorem, supposed: Mapping[str, str] | None = None) -> list[str]:
        return supports(theorem.rests_on, self.theory, self.table, supposed or {})

    def _model(self, said: s.ModelLine, plain: PlainModel | None) -> ModelSource:
        declared = self.declarations
        try:
            return model_source(declared, said, self.folder, plain)
        except Refusal as refusal:
            variable, blamed = getattr(refusal, "variable", None), declared.line_of(said) or Line(said)
            for line in declared.lines:
                match line.statement:
                    case s.Range(name) if name == variable:
                        blamed = line
                    case Where(condition) if variable in columns_read(condition):
                        blamed = line
            raise TndpqError.of(self.diagnose(refusal, blamed)) from None

    def _list(self, listed: Listed) -> None:
        said: dict[Judgment, Line] = {}
        for line in self.declarations.lines:
            try:
                match line.statement:
                    case s.Ground(claim) | s.ObservedLine(claim):
                        said.setdefault(judgment := self.theory.line(claim), line)
                        listed.add(judgment)
            except Refusal as refusal:
                problem = TndpqError.of(self.diagnose(refusal, line))
                raise at_later(problem, line, self._clashing(refusal, line)) from None
        if clash := listed.observed.clash:
            earlier, later = sorted(clash, key=list(said).index)
            raise TndpqError.of(self.diagnose(AgainstObserved(earlier), said[later]))

    def _clashing(self, refusal: Refusal, line: Line) -> Line | None:
        """The first declaration below a listed line that makes it invalid."""
        variable = refusal.variable if isinstance(refusal, UndeclaredValue) else None
        if isinstance(refusal, WrongSum) and refusal.total < 1:
            (variable,) = refusal.sequents[0].event.variables
        lines = self.declarations.lines
        for below in lines[lines.index(line) + 1 :]:
            said = below.statement
            if isinstance(said, s.Range) and said.variable == variable:
                return below
            if isinstance(said, s.GraphLine | s.GraphFrom) and isinstance(refusal, OtherGraph):
                return below
        return None

    def _count(self, lines: Sequence[Line], path: Path, graph: Graph | None) -> Data:
        declared = (said.variables for said in self.declarations.of(s.Latent))
        latent = frozenset(graph.latent if graph else ()).union(*declared)
        spec = self.declarations.spec(latent)
        try:
            table = self.table = self.table or self._supplier.table(path, spec)
        except TndpqError as problem:
            if problem.code == "file" and not os.path.lexists(path):
                ways = problem.diagnostic.help, "if the table lies elsewhere, name it with --data PATH"
                advice = reworded(ways[0], " ".join(filter(None, ways)))
                problem = TndpqError.of(replace(problem.diagnostic, help=advice))
            raise self.blamed(problem) from None
        nodes: dict[int, list[str]] = {}
        for node, line in self._origins.items():
            if node not in latent:
                nodes.setdefault(id(line), []).append(node)
        used: dict[str, None] = {}
        for line in lines:  # In order, so that of two names for one column the later is blamed.
            for node in nodes.get(id(line), ()):
                self._bind([node], line, f"if `{node}` has no column, declare it `latent`")
            if isinstance(line.statement, s.Protected | s.OrderedLine):
                self._bind([name for name in line.statement.variables if name not in latent], line)
            elif isinstance(line.statement, s.StepLine):
                claim = line.statement.claim
                fresh = self.bind_columns([name for name in claim.variables if name not in used], line)
                used |= dict.fromkeys(name for name in fresh if name in counted_variables(claim))
        try:
            table.use(list(used))
            return Data(table, spec.exact, stats, self.declarations.ranges, self.declarations.ordered)
        except TndpqError as problem:
            raise self.blamed(problem) from None
        except HiddenValues as refusal:
            ranges = {line.statement.variable: line for line in lines if isinstance(line.statement, s.Range)}
            raise TndpqError.of(self.diagnose(refusal, ranges[refusal.variable])) from None

    def bind_columns(self, names: Iterable[str], line: Line) -> list[str]:
        """Those of a step's variables that are columns. The kernel refuses the others, step by step."""
        columns = [name for name in names if self.table and self.table.has(name)]
        self._bind(columns, line)
        return columns

    def _bind(self, names: list[str], line: Line, advice: str = "") -> None:
        for name in names:
            try:
                if self.table:
                    self.table.bind([name])
            except TndpqError as problem:
                if advice and self.table and not self.table.has(name):
                    help = problem.diagnostic.help
                    message = f"the graph's node `{name}` is not a column of {self.table.name}"
                    problem = invalid(None, message, reworded(help, f"{help} ({advice})"))
                raise placed(problem, line, name) from None

    def blamed(self, problem: TndpqError) -> TndpqError:
        """An error from the table, at the declaration that it is about."""
        declared = self.declarations
        about: object = problem.about
        match about:
            case ("unit", str(name)):
                about = next(iter(self.declarations.of(s.UnitLine)), s.UnitLine(name))
            case ("target", str(name)):
                about = s.Target(name)
            case ("weight", str(name)):
                about = next(iter(self.declarations.of(s.WeightLine)), s.WeightLine(name))
            case ("distinct", str(name)):
                about = next((said for said in declared.of(s.DistinctLine) if name in said.columns), None)
            case ("values", str(name)):
                about = next((said for said in declared.of(s.Range) if said.variable == name), None)
        return placed(problem, declared.line_of(about) or declared.line_of(declared.data))
