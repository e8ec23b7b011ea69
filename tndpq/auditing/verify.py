"""`verify`: a verdict for each subset of the protected variables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from tndpq import limits
from tndpq.auditing.adjusted.adjusting import require_adjustable
from tndpq.auditing.auditor import Auditor, Terms
from tndpq.auditing.basis import Basis
from tndpq.auditing.findings import mark_gerrymandering, with_reservations
from tndpq.auditing.headlines import assumed_by, leading, overall_caveats
from tndpq.auditing.kinds import kind_of
from tndpq.auditing.notes import table_notes
from tndpq.auditing.order import ordered_among
from tndpq.auditing.request import Request
from tndpq.auditing.results import AskedModel, Finding, InputReview, SlicedFindings, Verification
from tndpq.auditing.slices.findings import slice_caveats, sliced_findings
from tndpq.auditing.slices.slicing import Slicing, within
from tndpq.checker.graph_sources import respelt
from tndpq.errors import TndpqError
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Claim, FairnessClaim, Sequent
from tndpq.kernel.values import MISSING
from tndpq.messages.caveats import all_rows_notes, doubt_notes
from tndpq.messages.reservations import reservation_caveats
from tndpq.progress import working
from tndpq.prover.contrasts import telling_values
from tndpq.tables import CountedTable
from tndpq.tables.counts.matches import require_matches
from tndpq.tables.opening import drawn_in_slices
from tndpq.text import capitalised, plain


@dataclass(frozen=True)
class Audit:
    """With a model, the auditor's table holds its answers about `individuals`, if it has a table."""

    request: Request
    auditor: Auditor
    findings: list[Finding]
    notes: list[str]
    review: InputReview | None = None
    model: AskedModel | None = None
    individuals: CountedTable | None = None
    slices: list[SlicedFindings] | None = None
    asides: Sequence[str] = ()
    """What the headline adds to the findings' caveats."""

    def open_questions(self) -> list[tuple[Claim, str]]:
        """What a certificate must not pass over: each finding that no theorem settles."""
        request, parts = self.request, [(EVERYONE, self.findings)]
        parts += [(Context.of([str(request.by)], [each.value]), each.findings) for each in self.slices or ()]
        return [
            (cast(Claim, within(request.question(each.protected, each.given), among)), each.summary)
            for among, findings in parts
            for each in findings
            if each.judgment is None
        ]

    def result(self, basis: Basis) -> Verification:
        request, whole = self.request, leading(self.findings).verdict
        every = [*self.findings, *(found for each in self.slices or () for found in each.findings)]
        verdict = leading(every).verdict
        alike = [each for each in every if each.verdict == verdict]
        kind, assuming = kind_of(self.auditor, request), assumed_by(alike)
        lead = kind.overall(verdict, alike)
        caveats = overall_caveats(verdict, self.findings) if verdict == whole else []
        if self.slices:
            caveats = slice_caveats(self.auditor, request, self.slices, (whole, caveats), verdict)
        caveats = [*reservation_caveats(each.reservations for each in alike), *caveats, *self.asides]
        return Verification(
            verdict=verdict,
            assumed=assuming is not None,
            assuming=assuming,
            headline=" ".join([lead, *caveats]),
            caveats=caveats,
            rows=plain(basis.rows.used),
            target=request.target,
            protected=request.protected,
            given=request.given,
            tolerance=float(request.tolerance),
            measure=kind.gap(),
            every_subset=request.every_subset,
            findings=self.findings,
            review=self.review,
            model=self.model,
            notes=self.notes,
            basis=basis,
            declared_graph=request.graph is not None,
            declared_inputs=request.inputs is not None and not request.asked_model,
            counterfactual=request.counterfactual or None,
            by=request.by,
            slices=self.slices,
            adjust=request.adjust or None,
        )


@working("Auditing")
def audit_table(table: CountedTable, request: Request) -> Audit:
    graph, notes, review = request.graph, list[str](), None
    if table.probability_variable not in (None, request.target):
        advice = f"write --probability '{request.target}: VALUE = COLUMN'"
        message = f"the probabilities are of `{table.probability_variable}`, which is not the target"
        raise TndpqError("usage", message, advice)
    require_adjustable(request.adjust, request.variables, table.spec.exact)
    table = drawn_in_slices(table, request.by)
    table.bind([*(request.inputs or ()), *request.adjust])
    table.use([*request.protected, *request.given, *request.search, *filter(None, [request.by])])
    require_matches(table, [request.target])
    by_value = [*request.codes, *([request.target] if request.ratio else [])]
    in_order = [request.target, *request.search]
    ordered = frozenset[str]() if request.adjust else ordered_among(table, in_order, by_value)
    request = replace(request, ordered=ordered, by_probability=table.probability_variable is not None)
    if not (request.adjust or request.target in ordered):  # These compare many numbers by rank.
        _require_categories(table, request.target)
    graph = graph and respelt(graph, table.spelling)
    if request.inputs is not None:
        from tndpq.auditing import unawareness

        others = (*request.protected, *request.given, *filter(None, [request.by]))
        graph, notes = unawareness.classifier_graph(graph, table, request.inputs, others)
    questions = request.questions()
    slicing = None if request.by is None else Slicing(table, request.by, request.protected, len(questions))
    auditor = start(table, request, [*questions, *(slicing.asked(questions) if slicing else ())], graph)
    found: list[Finding] = []
    for asked, decision in zip(questions, auditor.decide(questions), strict=True):
        found.append(with_reservations(kind_of(auditor, request).finding(asked, decision, found)))
    if request.inputs is not None and (whole := auditor.bound_graph):
        selected = set(auditor.theory.selected) & whole.nodes
        review = unawareness.review(whole, table, request.protected, request.inputs, request.given, selected)
        if request.counterfactual:  # To hold a proxy fixed does not undo its effect.
            review = replace(review, add_to_given=[])
    notes = [*table_notes(auditor, request), *notes]
    if not any(each.reservations for each in found):
        notes = [*doubt_notes(table, request.protected, [*request.given, *request.adjust]), *notes]
    slices = sliced_findings(auditor, request, slicing) if slicing else None
    asides = []
    if all(each.verdict == "fair" for each in found):  # Under `unit`, that is said of people.
        undrawn = list(all_rows_notes(table, request.protected, [request.target]))
        asides, notes = [f"{capitalised(each)}." for each in undrawn], [n for n in notes if n not in undrawn]
    return Audit(request, auditor, mark_gerrymandering(found), notes, review, slices=slices, asides=asides)


def start(
    table: CountedTable, request: Request, questions: Sequence[FairnessClaim], graph: Graph | None
) -> Auditor:
    """An auditor whose first step is the target's overall rate, so that any certificate has a step."""
    held = {*request.given, *request.adjust, *filter(None, [request.by])}
    auditor = Auditor.of_table(
        table,
        request.protected,
        request.alpha,
        questions,
        graph=graph,
        ordered=request.ordered,
        audits=request.audits,
        terms=Terms(held),
    )
    value = next(value for value in telling_values(auditor.data, request.target) if value != MISSING)
    auditor.accept(Sequent(EVERYONE, Context.of([request.target], [value]), None), "ground")
    return auditor


def _require_categories(table: CountedTable, target: str) -> None:
    """Scores read as labels would make every row a class of its own, and hide any difference."""
    if target == table.probability_variable:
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
