"""`verify`: a verdict for each subset of the protected variables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from tndpq import limits
from tndpq.auditing.adjusted.adjusting import require_adjustable
from tndpq.auditing.auditor import Auditor, Terms
from tndpq.auditing.basis import Basis
from tndpq.auditing.findings import open_questions
from tndpq.auditing.headlines import assumed_by, leading, overall_caveats
from tndpq.auditing.kinds import assess, kind_of, questions_of
from tndpq.auditing.membership.roles import (
    observed,
    require_groups_not_probabilities,
    require_membership_roles,
)
from tndpq.auditing.notes import table_notes
from tndpq.auditing.order import ordered_among
from tndpq.auditing.request import Request
from tndpq.auditing.results import AskedModel, Finding, InputReview, SlicedFindings, Verification
from tndpq.auditing.slices.findings import slice_caveats, sliced_findings
from tndpq.auditing.slices.slicing import Slicing
from tndpq.checker.graph_sources import respelt
from tndpq.errors import TndpqError
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Claim, FairnessClaim
from tndpq.messages.all_rows import all_rows_notes
from tndpq.messages.reservations import reservation_caveats
from tndpq.messages.table_notes import dependence_notes
from tndpq.progress import working
from tndpq.prose import joined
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

    @property
    def every_finding(self) -> list[Finding]:
        return [*self.findings, *(finding for part in self.slices or () for finding in part.findings)]

    def open_questions(self) -> list[tuple[Claim, str]]:
        return open_questions(self.every_finding)

    def result(self, basis: Basis) -> Verification:
        request, whole = self.request, leading(self.findings).verdict
        verdict = leading(self.every_finding).verdict
        alike = [finding for finding in self.every_finding if finding.verdict == verdict]
        kind, assuming = kind_of(request), assumed_by(alike)
        caveats = overall_caveats(verdict, self.findings) if verdict == whole else []
        if self.slices:
            caveats = slice_caveats(self.auditor, request, self.slices, (whole, caveats), verdict)
        caveats = [*reservation_caveats(finding.reservations for finding in alike), *caveats, *self.asides]
        return Verification(
            verdict=verdict,
            assumed=assuming is not None,
            assuming=assuming,
            headline=joined([kind.headline(request, verdict, alike), *caveats]),
            caveats=caveats,
            rows=plain(basis.rows.used),
            target=request.target,
            protected=request.protected,
            given=request.given,
            tolerance=float(request.tolerance),
            measure=kind.measure(request),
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
    """Count the table, ask a question of each subset and slice, and return the findings on the decisions."""
    table, request = _counted(table, request)
    graph, notes, review = request.graph and respelt(request.graph, table.spelling), list[str](), None
    if request.inputs is not None:
        from tndpq.auditing import unawareness

        others = (*request.protected, *request.given, *filter(None, [request.by]))
        graph, notes = unawareness.classifier_graph(graph, table, request.inputs, others)

    questions = questions_of(request)
    slicing = None if request.by is None else Slicing(table, request.by, request.protected, len(questions))
    sliced = slicing.questions(questions) if slicing else {}
    every = [*questions, *chain.from_iterable(sliced.values())]
    auditor = _start(table, request, list(filter(slicing.is_decidable, every)) if slicing else every, graph)
    assessments = assess(auditor, every, slicing)
    findings = [assessments[question].finding for question in questions]
    in_slices = {value: [assessments[question].finding for question in own] for value, own in sliced.items()}

    if request.inputs is not None and (whole := auditor.bound_graph):
        selected = set(auditor.theory.selected) & whole.nodes
        review = unawareness.review(whole, table, request.protected, request.inputs, request.given, selected)
        if request.counterfactual:  # To hold a proxy fixed does not undo its effect.
            review = replace(review, add_to_given=[])
    undrawn, asides = list(all_rows_notes(table, request.protected, [request.target])), list[str]()
    if all(finding.verdict == "fair" for finding in findings):  # Under `unit`, that is said of people.
        undrawn, asides = [], [f"{capitalised(note)}." for note in undrawn]
    notes = [*undrawn, *table_notes(auditor, request), *notes]
    if not any(finding.reservations for finding in findings):
        notes = [*dependence_notes(table, request.protected, [*request.given, *request.adjust]), *notes]
    slices = sliced_findings(auditor, request, slicing, in_slices) if slicing else None
    return Audit(request, auditor, findings, notes, review, slices=slices, asides=asides)


def _counted(table: CountedTable, request: Request) -> tuple[CountedTable, Request]:
    """Return the table, counted in one pass, and the request with what the table tells of the target."""
    if table.probability_variable not in (None, request.target):
        advice = f"write --probability '{request.target}: VALUE = COLUMN'"
        message = f"the probabilities are of `{table.probability_variable}`, which is not the target"
        raise TndpqError("usage", message, advice)
    require_adjustable(request.adjust, request.variables, table.spec.exact)
    require_membership_roles(table, request)
    table, protected = drawn_in_slices(table, request.by), observed(table, request.protected)
    table.bind([*(request.inputs or ()), *request.adjust])
    table.use([*protected, *request.given, *request.search, *filter(None, [request.by])])
    require_groups_not_probabilities(table, protected)
    require_matches(table, [request.target])
    by_value = [*request.codes, *([request.target] if request.ratio or table.memberships else [])]
    in_order = [request.target, *request.search]
    ordered = frozenset[str]() if request.adjust else ordered_among(table, in_order, by_value)
    if not (request.adjust or request.target in ordered):  # These compare many numbers by rank.
        _require_categories(table, request.target)
    return table, replace(request, ordered=ordered, by_probability=table.probability_variable is not None)


def _start(
    table: CountedTable, request: Request, questions: Sequence[FairnessClaim], graph: Graph | None
) -> Auditor:
    """Return an auditor whose first step is the target's overall rate."""
    terms = Terms(
        held={*request.given, *request.adjust, *filter(None, [request.by])},
        compared=[request.target],
        codes=request.codes,
        inputs=() if request.asked_model else request.inputs or (),
        declared_graph=request.graph is not None,
    )
    protected, alpha, ordered = request.protected, request.alpha, request.ordered
    auditor = Auditor.of_table(
        table, protected, alpha, questions, graph=graph, ordered=ordered, audits=request.audits, terms=terms
    )
    auditor.count_overall_rate(request.target)
    return auditor


def _require_categories(table: CountedTable, target: str) -> None:
    """Refuse scores read as labels: every row would be a class of its own, and hide any gap."""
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
