"""The second question of `verify --model`: whether whole groups fare differently under its decisions.

Labels are compared by their shares. A model with only probabilities is compared by its likeliest class and by
its mean probabilities, which share α. Mean probabilities also count where one label goes to all rows but 2%
and fewer than 10. Numbers are compared at every cutoff, or with a tolerance by their means. A protected
number of more than 10 values is cut into three to five bands. Values that the model may not know leave the
question undecided if over 1% of the rows have one.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from math import ceil
from pathlib import Path
from typing import Any, cast

import numpy as np

from tndpq.auditing.advice import quantile_cuts
from tndpq.auditing.basis import basis
from tndpq.auditing.caveats import narrowings
from tndpq.auditing.certificate import certificate_files
from tndpq.auditing.headlines import alike_in, leading, together
from tndpq.auditing.membership.roles import require_no_fractions
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding, GroupComparison
from tndpq.auditing.verify import Audit, audit_table
from tndpq.checker.groups import BANDS
from tndpq.errors import Diagnostic, TndpqError
from tndpq.kernel.gate import Screening, gate
from tndpq.kernel.judgments import FairnessClaim
from tndpq.kernel.table.guards.screening import WIDE, screen
from tndpq.kernel.table.reservations import GapShown, GroupsLeftOpen
from tndpq.kernel.values import Value
from tndpq.messages.reservations import reports
from tndpq.models.asking.answers import WHOLE
from tndpq.models.certificate import GroupsProof
from tndpq.models.comparisons import QueriedModel, number_value
from tndpq.models.decisions import decision_table, label_texts, numeral, texts
from tndpq.models.preparation.categories import KnownCategories
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.preparation.rows import Rows
from tndpq.numerals import significant
from tndpq.progress import working
from tndpq.prose import Prose, prose
from tndpq.table_spec import Bins, Let, ProbabilityColumn, TableSpec, columns_read
from tndpq.tables import Counts, open_table
from tndpq.text import group_words, unused

_FEW_GROUPS, _MOST_GROUPS, _ROWS_TO_A_GROUP = 10, 200, 10
_ROWS_TO_A_BAND, _FEWEST_BANDS, _MOST_BANDS = 250, 3, 5
_RARE_ROWS, _RARE_SHARE = 10, 0.02
"""A label that all rows have but fewer than both of these leaves a test of labels little to find."""
_ODD_ROWS = 0.01
"""So few rows with a value that training never met cannot close a gap between groups."""
_MOST_NUMBERS = 10_000


@dataclass(frozen=True)
class _Outcome:
    """One way to compare the model's answers: the columns to add, and what makes a target of them."""

    columns: Mapping[str, Any]
    tolerance: Fraction
    probabilities: tuple[ProbabilityColumn, ...] = ()
    ranges: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)
    caveats: Sequence[str] = ()
    scale: Fraction | None = None
    """If a regression's numbers are put on a scale from 0 to 1, its width in their own units."""


@dataclass(frozen=True)
class GroupAudit:
    """The audit of a model's decisions. Its `screening` is of the questions that no theorem settles."""

    audit: Audit
    scale: Fraction | None
    screening: Screening | None = None

    @property
    def unfair(self) -> bool:
        return leading(self.audit.every_finding).verdict == "unfair"

    @property
    def passed(self) -> bool:
        answers = [f.verdict for f in self.audit.every_finding if f.verdict != "undecided" or f.reservations]
        return gate([*answers, *filter(None, [self.screening])], self.audit.auditor.waived) == "fair"

    def result(self) -> GroupComparison:
        audit, request, screening = self.audit, self.audit.request, self.screening
        compared = audit.result(basis(audit.auditor, "verify", None, None))
        if self.scale:
            most = significant(request.tolerance * self.scale, 12)
            headline = prose(f"{compared.verdict.capitalize()}: ", leading(self.audit.every_finding).summary)
            measure = f"gap in the mean of more than {most}"
            compared = replace(compared, headline=headline, measure=measure, tolerance=float(most))
        caveats = compared.caveats
        reservations = [report for finding in audit.every_finding for report in finding.reservations]
        if screening and self.passed:  # An undecided audit's caveats would read as if it had not passed.
            narrowed = narrowings(audit.auditor, request.protected, request.given)
            caveats = [*narrowed, *audit.asides]
        # A reservation that keeps a theorem from counting makes the screening's beside the point.
        if screening and all(reservation.waived for reservation in reservations):
            reservations += reports(screening.reservations, audit.auditor.waived)
        room = float(screening.room) if screening else None
        return GroupComparison(
            compared, self.passed, room, [*dict.fromkeys(reservations)], caveats, bool(self.scale)
        )

    def proof(self, main: Path) -> GroupsProof:
        """Return the proof that the `main` certificate names."""
        audit, within = self.audit, None
        remarks = [f"Whole groups under the decisions of the model in {main.name}.", *audit.asides]
        if self.screening and self.passed:
            within = min(Fraction(ceil(100 * self.screening.room), 100), max(WIDE, audit.request.tolerance))
        return GroupsProof(
            lambda path: certificate_files(audit.auditor, path, remarks, audit.open_questions()), within
        )


@working("Comparing whole groups")
def audit_groups(
    queried: QueriedModel, categories: KnownCategories, spec: TableSpec, request: Request
) -> GroupAudit | Diagnostic:
    """Return the audit, or why there is none. The first way to compare speaks, unless another is unfair."""
    prepared, unknown = queried.prepared, _unknown_values(queried.prepared.twins.rows, categories)
    twins = prepared.twins
    for name in request.protected:  # One that the model is handed is an attribute, such as a scaled age.
        if name not in (*twins.roles.inputs, *spec.distinct):
            require_no_fractions(name, twins.rows.values[name])
    request = replace(request, target=_target_name(prepared, spec, request.target))
    outcomes, groupings = list(_outcomes(queried, request, spec.exact)), _groupings(prepared, request)
    request = replace(request, audits=len(outcomes) * len(groupings))  # All of them share α.

    def audited(outcome: _Outcome, bands: Mapping[str, Let]) -> GroupAudit:
        table = decision_table(prepared, outcome.columns, "the model's decisions", unknown)
        return _audit(table, outcome, bands, spec, request)

    try:
        audits = (audited(outcome, bands) for outcome in outcomes for bands in groupings)
        first = next(audits)
        if unfair := first if first.unfair else next((audit for audit in audits if audit.unfair), None):
            return unfair
        if not (first.scale and first.screening):
            return first
        # An outlier stretches the scale of the means, until any gap on it looks narrow. Ranks have no scale.
        ranked = audited(_Outcome({request.target: _numbers(queried, spec.exact)}, Fraction(0)), groupings[0])
    except TndpqError as problem:
        if problem.diagnostic.code in ("weight", "limit"):  # The twins' verdict stands all the same.
            return problem.diagnostic
        raise
    if ranked.passed:
        return ranked
    blocks = ranked.screening.reservations if ranked.screening else (GapShown(request.protected),)
    return replace(first, screening=replace(first.screening, reservations=blocks or (GroupsLeftOpen(),)))


def _audit(
    table: Any, outcome: _Outcome, bands: Mapping[str, Let], spec: TableSpec, request: Request
) -> GroupAudit:
    spec = replace(
        spec,
        target=request.target,
        lets=(*spec.lets, *bands.values()),
        probabilities=outcome.probabilities,
        ranges={**spec.ranges, **outcome.ranges},
    )
    request = replace(
        request,
        protected=tuple(bands[name].name if name in bands else name for name in request.protected),
        codes=tuple(name for name in request.codes if name not in request.protected),
        tolerance=outcome.tolerance,
    )
    audit = audit_table(open_table(table, spec), request)

    def reworded(findings: Sequence[Finding]) -> list[Finding]:
        return [_reworded(finding, request, outcome.scale) for finding in findings]

    slices = audit.slices and [replace(part, findings=reworded(part.findings)) for part in audit.slices]
    banded = (
        prose(
            f"{name} is compared in bands; ",
            Prose(f"--codes {name} keeps", "a further audit can keep"),
            " its values apart.",
        )
        for name in bands
    )
    asides = [*audit.asides, *outcome.caveats, *banded]
    groups = GroupAudit(
        replace(audit, findings=reworded(audit.findings), slices=slices, asides=asides), outcome.scale
    )
    if groups.unfair or not (left := audit.open_questions()):
        return groups
    theory = audit.auditor.theory
    return replace(groups, screening=screen([cast(FairnessClaim, theory.normal(q)) for q, _ in left], theory))


def _reworded(finding: Finding, request: Request, scale: Fraction | None) -> Finding:
    """Return it without the advice to bring a graph or the model, and with any gap in the model's units."""
    if finding.reservations:
        return finding
    if scale is None:
        return replace(finding, advice=[])
    how = {"unfair": "differs by more than", "fair": "differs by at most", "undecided": "may differ by over"}
    summary = (
        f"The mean of {request.target} {how[finding.verdict]} {significant(request.tolerance * scale, 12)}"
    )
    summary += f" with {together(finding.protected)}{alike_in(finding.given)}."
    if gap := finding.effect:
        size, low, high = (significant(share * scale, 6) for share in (gap.gap, gap.low, gap.high))
        summary += f" Between {group_words(gap.higher)} and {group_words(gap.lower)}, the gap is {size}"
        summary += "." if low == high else f" (interval {low} to {high})."
    finding = replace(
        finding, witness=None, effect=None, rates=None, cutoff=None, average=None, adjusted=None
    )
    return replace(finding, summary=summary, advice=[], caveats=[], cells=[])


def _unknown_values(rows: Rows, categories: KnownCategories) -> list[str]:
    """Return the sentences on cells that the model may not know, if enough rows have one to matter."""
    marked = np.zeros(len(rows.weights), bool)
    for unseen in (unseen for unseen in categories.unseen if unseen.input in rows.codes):
        cells, unknown = rows.columns[unseen.input].items, set(unseen.cells)
        marked |= np.array([isinstance(cell, Hashable) and cell in unknown for cell in cells])[
            rows.codes[unseen.input]
        ]
    return [unseen.sentence() for unseen in categories.unseen] if rows.share(marked) > _ODD_ROWS else []


def _target_name(prepared: PreparedInputs, spec: TableSpec, target: str) -> str:
    """Return the target's own, unless the spec reads a column of that name, which must then stay."""
    names = prepared.scanner.names
    conditions = [*(let.definition for let in spec.lets), *(where.condition for where in spec.wheres)]
    read = [*(name for condition in conditions for name in columns_read(condition)), spec.weight, spec.unit]
    own = names.columns(target)
    if target in names.lets or (own and any(names.columns(name) == own for name in read if name)):
        return unused(f"{target}_predicted", names.has)
    return target


def _groupings(prepared: PreparedInputs, request: Request) -> list[dict[str, Let]]:
    """Return bands for the numbers of many values. Where the values repeat, they are also compared singly."""
    rows, bands, repeat = prepared.twins.rows, dict[str, Let](), True
    total = rows.account.used
    parts = min(max(int(total) // _ROWS_TO_A_BAND, _FEWEST_BANDS), _MOST_BANDS)
    for name in (name for name in request.protected if name not in request.codes):
        counts = Counts([name], [rows.values[name]], rows.weights)
        if len(counts) > _FEW_GROUPS and (cuts := quantile_cuts(counts, parts)):
            bands[name] = Let(unused(name + BANDS, prepared.source.has), Bins(name, cuts))
            repeat &= len(counts) <= min(_MOST_GROUPS, total / _ROWS_TO_A_GROUP)
    return [bands, {}] if bands and repeat else [bands]


def _outcomes(queried: QueriedModel, request: Request, exact: bool) -> Iterator[_Outcome]:
    """Labels are the decisions. Mean probabilities count too if the model has none, or hardly any but one."""
    answers, target, tolerance = queried.by_row, request.target, request.tolerance
    if answers.labels is None:
        yield (
            _scaled(queried, request)
            if tolerance
            else _Outcome({target: _numbers(queried, exact)}, tolerance)
        )
        return
    counts = np.bincount(answers.labels, queried.prepared.twins.rows.sizes)
    probabilities = answers.kind == "probabilities"
    rare = counts.sum() - counts.max()
    constant = rare < min(_RARE_ROWS, _RARE_SHARE * counts.sum())
    if rare or not probabilities:
        yield _Outcome({target: label_texts(answers)}, tolerance)
    if probabilities and (constant or not answers.own_labels):
        rows = "nearly every row" if rare else "every row"
        why = f"gives {rows} the same label" if constant else "gives no labels of its own"
        # Answers that differ by noise alone must not part the groups of an exact table.
        step = max(int(answers.noise * WHOLE), 1)
        outcome = _probabilities(
            queried, request, answers.classes, (answers.scores[:, 1:] + step // 2) // step * step
        )
        yield replace(outcome, caveats=[f"The model {why}, so its mean probabilities are compared."])


def _probabilities(queried: QueriedModel, request: Request, values: Sequence[Value], parts: Any) -> _Outcome:
    """`parts` of the `WHOLE` have a column for each value but the first, which takes what they leave."""
    target, columns, lines = request.target, {}, []
    for place, value in enumerate(values[1:]):
        name = unused(f"{target}_p{place + 1}", queried.prepared.source.has)
        columns[name] = texts(parts[:, place], lambda count: f"{count}e-12")
        lines.append(ProbabilityColumn(target, value, name))
    return _Outcome(columns, request.tolerance, tuple(lines), {target: tuple(values)})


def _numbers(queried: QueriedModel, exact: bool) -> Any:
    """Return them as texts. A sample's many are lowered to quantiles, which keeps each share above those."""
    distinct, codes = np.unique(queried.by_row.scores[:, 0], return_inverse=True)
    step = 1 if exact else ceil(len(distinct) / _MOST_NUMBERS)
    scanner = queried.prepared.scanner
    point = scanner.marks.plain(len(scanner.source.header)) == "."
    return texts(distinct[::step], (lambda n: number_value(n).spelling) if point else numeral)[codes // step]


def _scaled(queried: QueriedModel, request: Request) -> _Outcome:
    """A tolerance in a regression's own units bounds the groups' means, on a scale from 0 to 1."""
    numbers = queried.by_row.scores.astype(float)
    low, high = Fraction(numbers.min()), Fraction(numbers.max())
    span = max(high - low, 2 * request.tolerance)
    unit = Fraction(10) ** (Decimal(float(span)).adjusted() - 1)
    low = low // unit * unit
    width = next(n * unit for n in (20, 25, 50, 100, 200) if n * unit >= span + unit)
    parts = np.rint((numbers - float(low)) / float(width) * WHOLE).astype(np.int64).clip(0, WHOLE)
    caveat = (
        f"The groups' means of {request.target} are compared on a scale from {significant(low, 12)} (low) to "
        f"{significant(low + width, 12)} (high), on which one point is {significant(width / 100, 12)}."
    )
    outcome = _probabilities(queried, request, [Value("low"), Value("high")], parts)
    return replace(outcome, tolerance=request.tolerance / width, caveats=[caveat], scale=width)
