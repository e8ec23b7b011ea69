"""`verify`: a verdict for each subset of the protected variables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from tndpq import limits
from tndpq.audit.advice import let_flag, quantile_cuts
from tndpq.audit.auditor import Auditor
from tndpq.audit.basis import Basis
from tndpq.audit.findings import mark_gerrymandering, table_finding
from tndpq.audit.results import AskedModel, InputReview, SubsetFinding, Verification
from tndpq.audit.subsets import require_few_subsets, subsets
from tndpq.errors import TndpqError
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Fairness, Sequent
from tndpq.kernel.values import MISSING
from tndpq.progress import working
from tndpq.prover.contrasts import ENOUGH_ROWS, telling_values
from tndpq.recipe import Bins, Let, columns_read, source_columns
from tndpq.syntax import printer
from tndpq.tables import CountedTable
from tndpq.text import listing, name_listing, plain

_FEW_VALUES = 10


@dataclass(frozen=True)
class Request:
    target: str
    protected: tuple[str, ...]
    given: tuple[str, ...] = ()
    inputs: tuple[str, ...] | None = None
    graph: Graph | None = None
    tolerance: Fraction = Fraction(0)
    alpha: Fraction = Fraction(1, 20)
    every_subset: bool = False
    trust: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.protected:
            raise TndpqError("usage", "no variable is protected", "name one or more: --protected sex,race")
        if self.inputs == ():
            advice = "list every column that the classifier reads"
            raise TndpqError("usage", "--inputs names no column", advice)
        if self.target in (*self.protected, *self.given, *(self.inputs or ())):
            raise TndpqError("usage", f"`{self.target}` is the target, and can have no other role")
        if both := [f"`{name}`" for name in self.protected if name in self.given]:
            advice = "to hold one fixed, give it in a run that does not list it under --protected"
            raise TndpqError("usage", f"{listing(both)} cannot be both protected and given", advice)
        require_few_subsets(self.protected, self.given, self.every_subset)

    def questions(self) -> list[Fairness]:
        givens = subsets(self.given) if self.every_subset else [self.given]
        parts = [part for part in subsets(self.protected) if part]
        return [Fairness(True, part, given, self.tolerance) for given in givens for part in parts]


@dataclass(frozen=True)
class Audit:
    """With a model, the auditor's table holds its answers about `individuals`.

    `remarks` go in a certificate.
    """

    request: Request
    auditor: Auditor
    findings: list[SubsetFinding]
    notes: list[str]
    review: InputReview | None = None
    model: AskedModel | None = None
    individuals: CountedTable | None = None
    remarks: Sequence[str] = ()

    def open_questions(self) -> list[tuple[Fairness, str]]:
        """What a certificate must not pass over: each finding that no theorem settles."""
        return [
            (Fairness(True, each.protected, each.given, self.request.tolerance), each.summary)
            for each in self.findings
            if each.verdict == "undecided" or each.judgment is None
        ]

    def result(self, basis: Basis) -> Verification:
        request, verdicts = self.request, {finding.verdict for finding in self.findings}
        return Verification(
            verdict="unfair" if "unfair" in verdicts else "undecided" if "undecided" in verdicts else "fair",
            rows=plain(basis.rows.used),
            target=request.target,
            protected=request.protected,
            given=request.given,
            tolerance=float(request.tolerance),
            every_subset=request.every_subset,
            findings=self.findings,
            review=self.review,
            model=self.model,
            notes=self.notes,
            basis=basis,
        )


@working("Auditing")
def audit_table(table: CountedTable, request: Request) -> Audit:
    graph, notes, review = request.graph, list[str](), None
    if table.chance_variable not in (None, request.target):
        advice = f"write --probability '{request.target}: VALUE = COLUMN'"
        message = f"the probabilities are of `{table.chance_variable}`, which is not the target"
        raise TndpqError("usage", message, advice)
    table.bind(request.inputs or ())
    table.use([*request.protected, *request.given])
    _require_categories(table, request.target)
    if request.inputs is not None:
        from tndpq.audit import unawareness

        others = request.protected + request.given
        graph, notes = unawareness.classifier_graph(graph, table, request.inputs, others)
    questions = request.questions()
    auditor = start(table, request, questions, graph)
    decided = zip(questions, auditor.decide(questions), strict=True)
    found = mark_gerrymandering([table_finding(auditor, asked, decision) for asked, decision in decided])
    if caution := _scattered(table, request):
        notes.append(caution)
        said = f"Caution: {caution}."
        found = [
            each if each.verdict == "unfair" else replace(each, advice=[said, *each.advice]) for each in found
        ]
    if request.inputs is not None and (whole := auditor.theory.graph):
        review = unawareness.review(whole, table, request.protected, request.inputs, request.given)
    notes = [*map(str, table.notes), *notes, *_cautions(auditor, request)]
    return Audit(request, auditor, found, notes, review)


def start(
    table: CountedTable, request: Request, questions: Sequence[Fairness], graph: Graph | None
) -> Auditor:
    """An auditor whose first step is the target's overall rate, so that any certificate has a step."""
    auditor = Auditor(table, request.protected, request.alpha, questions, graph)
    value = next(value for value in telling_values(auditor.data, request.target) if value != MISSING)
    auditor.accept(Sequent(EVERYONE, Context.of([request.target], [value]), None), "ground")
    return auditor


def _cautions(auditor: Auditor, request: Request) -> Iterator[str]:
    """What may make a true verdict say less than it seems to."""
    recipe, graph = auditor.table.recipe, auditor.theory.graph
    for name in request.given:
        for other in (request.target, *request.protected):
            if set(source_columns(recipe, name)) & set(source_columns(recipe, other)):
                yield f"`{name}` is given but shares a column with `{other}`, so it may hide a gap"
    for name in (request.target, *request.protected, *request.given):
        if graph and name not in graph.nodes:
            inputs = "name what the classifier reads with --inputs"
            way = inputs if name == request.target else "add it with its edges"
            yield f"the graph says nothing of `{name}`, which is not one of its nodes; {way}"
    yield from _unanswered(auditor.table, request)


def _unanswered(table: CountedTable, request: Request) -> Iterator[str]:
    """Rows without a target can take a whole group, or a whole answer, out of the comparison."""
    if not table.rows.without_target:
        return
    if request.target != table.chance_variable and len(table.count([request.target])) == 1:
        yield (
            f"`{request.target}` has one value in the rows used; if an empty cell is a decision too, "
            f"give {let_flag(f'decided = {printer.name(request.target)} != missing')} --target decided"
        )
    filters = {name for where in table.recipe.wheres for name in columns_read(where.condition)}
    for name in (name for name in request.protected if name not in filters):
        if lost := sorted(set(table.found(name)) - {MISSING, *(value for (value,) in table.count([name]))}):
            groups, kept = name_listing(lost, 5), " kept" if filters else ""
            yield f"in `{name}`, no row{kept} of {groups} has a target, so no verdict covers them"


def _scattered(table: CountedTable, request: Request) -> str | None:
    """A caution if most rows have a rare target value: rates of single values then show no shift."""
    target, exact = request.target, table.recipe.exact
    if target == table.chance_variable or (exact and not request.tolerance):
        return None
    counts = table.count([target])
    rare = sum(n for n in counts.values() if n < ENOUGH_ROWS or n <= request.tolerance * table.rows.used)
    if len(counts) <= _FEW_VALUES or 2 * rare < table.rows.used:
        return None
    way = f"group its values, as in {let_flag(f'flag = {printer.name(target)} in (…)')} --target flag"
    if cuts := quantile_cuts(counts, 4):
        way = f"try {let_flag(printer.statement(Let('band', Bins(target, cuts))))} --target band"
        way += ", or --probability if it is one"
    return (
        f"`{target}` has {len(counts):,} values that seldom repeat, and each is compared alone, so even a "
        f"wide gap would neither refute a graph nor exceed a tolerance; {way}"
    )


def _require_categories(table: CountedTable, target: str) -> None:
    """Scores read as labels would make every row a class of its own, and hide any difference."""
    if target == table.chance_variable:
        return
    values: list[Any] = [value for (value,) in table.count([target])]
    numbers = (value.number for value in values[: limits.TARGET_VALUES])
    fractional = any(number is not None and number != number.to_integral_value() for number in numbers)
    if len(values) > (limits.SCORE_VALUES if fractional else limits.TARGET_VALUES):
        advice = (
            f"for probabilities, --probability '{target}: yes = {target}'; "
            f"for a score, --let 'flag = {target} >= CUTOFF' --target flag"
        )
        message = f"the target `{target}` has {len(values):,} values, too many to be decisions"
        raise TndpqError("limit", message, advice)
