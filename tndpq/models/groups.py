"""The second question of `verify --model`: whether whole groups fare differently under its decisions."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas
from numpy.typing import NDArray

from tndpq.auditing.advice import quantile_cuts
from tndpq.auditing.basis import basis
from tndpq.auditing.caveats import narrowings
from tndpq.auditing.certificate import certificate_files
from tndpq.auditing.headlines import alike_in, leading, together
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding, GroupComparison
from tndpq.auditing.verify import Audit, audit_table
from tndpq.checker.groups import BANDS
from tndpq.errors import Diagnostic, TndpqError
from tndpq.kernel.gate import gate
from tndpq.kernel.judgments import Fairness, FairnessClaim
from tndpq.kernel.reservations import GapShown, GroupsLeftOpen
from tndpq.kernel.table.guards.screening import WIDE, Screening, screen
from tndpq.kernel.values import Value
from tndpq.messages.reservations import ReservationReport, reports
from tndpq.models.asking.answers import Answers
from tndpq.models.decisions import numerals, with_columns
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.provenance.lines import AboutGroups
from tndpq.numerals import significant
from tndpq.progress import working
from tndpq.syntax.statements import GroupsLine, OpenLine, Waive
from tndpq.table_spec import Bins, Let, ProbabilityColumn, TableSpec, columns_read
from tndpq.tables import open_table
from tndpq.tables.counts.counting import add_up
from tndpq.tables.counts.scanning import Scanner
from tndpq.text import group_words, unused

_FEW_GROUPS, _MOST_GROUPS, _ROWS_TO_A_GROUP = 10, 200, 10
_ROWS_TO_A_BAND, _FEWEST_BANDS, _MOST_BANDS = 250, 3, 5
_RARE_ROWS, _RARE_SHARE = 10, 0.02
"""A label that all rows have but fewer than both of these leaves a test of labels little to find."""
_PLACES = 12
_MOST_NUMBERS = 10_000


@dataclass(frozen=True)
class Outcome:
    """One way to compare the model's answers: the columns to add, and what makes a target of them."""

    columns: Mapping[str, NDArray[np.object_]]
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
    screening: Screening | None
    scale: Fraction | None = None

    @property
    def findings(self) -> list[Finding]:
        return [*self.audit.findings, *(found for each in self.audit.slices or () for found in each.findings)]

    @property
    def unfair(self) -> bool:
        return any(each.verdict == "unfair" for each in self.findings)

    @property
    def reservations(self) -> list[ReservationReport]:
        """One that keeps a theorem from counting makes the screening's beside the point."""
        own = [each for found in self.findings for each in found.reservations]
        if self.screening and all(each.waived for each in own):
            own += reports(self.screening.reservations, self.audit.auditor.waived)
        return list(dict.fromkeys(own))

    @property
    def passed(self) -> bool:
        answers = [each.verdict for each in self.findings if each.verdict != "undecided" or each.reservations]
        return gate([*answers, *filter(None, [self.screening])], self.audit.auditor.waived) == "fair"

    def result(self) -> GroupComparison:
        room = float(self.screening.room) if self.screening else None
        compared = self.audit.result(basis(self.audit.auditor, "verify", None, None))
        if self.scale:
            most = significant(self.audit.request.tolerance * self.scale, 12)
            headline = f"{compared.verdict.capitalize()}: {leading(self.findings).summary}"
            measure = f"gap in the mean of more than {most}"
            compared = replace(compared, headline=headline, measure=measure, tolerance=float(most))
        caveats = compared.caveats
        if self.screening and self.passed:  # An undecided audit's would read as if it had not passed.
            request = self.audit.request
            narrowed = narrowings(
                self.audit.auditor.table, [request.target], request.protected, request.given
            )
            caveats = [*narrowed, *self.audit.asides]
        return GroupComparison(compared, self.passed, room, self.reservations, caveats, bool(self.scale))

    def certificate(self, main: Path) -> tuple[dict[Path, str | bytes], GroupsLine]:
        """The files to write beside the `main` certificate, and its line that names them."""
        path, audit, within = main.with_name(f"{main.stem}.groups.tndpq"), self.audit, None
        remarks = [f"Whole groups under the decisions of the model in {main.name}.", *audit.asides]
        files = certificate_files(audit.auditor, path, remarks, audit.open_questions())
        files[path] = text = str(files[path]).encode()
        if self.screening and self.passed:
            within = min(Fraction(ceil(100 * self.screening.room), 100), max(WIDE, audit.request.tolerance))
        return files, GroupsLine(path.name, hashlib.sha256(text).hexdigest(), within)


@working("Comparing whole groups")
def audit_groups(
    prepared: PreparedInputs, answers: Answers, spec: TableSpec, request: Request
) -> GroupAudit | Diagnostic:
    """The audit, or why the rows allow none. `answers` are the twins', so the model is not asked again."""
    try:
        return _audit_groups(prepared, answers, spec, request)
    except TndpqError as problem:
        if problem.diagnostic.code in ("weight", "limit"):  # The twins' verdict stands all the same.
            return problem.diagnostic
        raise


def groups_certificate(
    groups: GroupAudit | Diagnostic | None, request: Request, main: Path
) -> tuple[dict[Path, str | bytes], AboutGroups]:
    """The files to write beside the `main` certificate, and what that says of whole groups."""
    if isinstance(groups, GroupAudit):
        return groups.certificate(main)
    if groups:
        return {}, OpenLine(Fairness(True, request.protected))
    return {}, Waive(("groups",)) if "groups" in request.waived else None


def _audit_groups(
    prepared: PreparedInputs, answers: Answers, spec: TableSpec, request: Request
) -> GroupAudit:
    """The first way to compare speaks, unless another is unfair. All of them share α."""
    request = replace(request, target=_target_name(prepared, spec, request.target))
    outcomes = list(_outcomes(prepared, answers, request, spec.exact))
    groupings = _groupings(prepared, request)
    request = replace(request, audits=len(outcomes) * len(groupings))
    audits = (_audited(prepared, each, bands, spec, request) for each in outcomes for bands in groupings)
    first = next(audits)
    if first.unfair or (first := next((each for each in audits if each.unfair), first)).unfair:
        return first
    if answers.kind == "numbers" and request.tolerance and first.screening:
        # An outlier stretches the scale of the means, until any gap on it looks narrow. Ranks have no scale.
        ranked = Outcome({request.target: _numbers(prepared, answers, spec.exact)}, Fraction(0))
        second = _audited(prepared, ranked, groupings[0], spec, request)
        if second.passed:
            return second
        blocks = second.screening.reservations if second.screening else (GapShown(request.protected),)
        return replace(first, screening=replace(first.screening, reservations=blocks or (GroupsLeftOpen(),)))
    return first


def _audited(
    prepared: PreparedInputs, outcome: Outcome, bands: Mapping[str, Let], spec: TableSpec, request: Request
) -> GroupAudit:
    scanner, places = cast(Scanner, prepared.source.scanner), np.asarray(prepared.twins.rows.places)
    decided = with_columns(scanner, {name: pandas.Series(c, places) for name, c in outcome.columns.items()})
    decided.name += " with the model's decisions"
    decided.reservations = prepared.reservations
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
    audit = audit_table(open_table(decided, spec), request)
    reworded = partial(_reworded, request=request, scale=outcome.scale)
    slices = audit.slices and [
        replace(each, findings=[*map(reworded, each.findings)]) for each in audit.slices
    ]
    banded = [f"{name} is compared in bands; --codes {name} keeps its values apart." for name in bands]
    asides = [*audit.asides, *outcome.caveats, *banded]
    audit = replace(audit, findings=[*map(reworded, audit.findings)], slices=slices, asides=asides)
    found = GroupAudit(audit, None, outcome.scale)
    if found.unfair or not (left := audit.open_questions()):
        return found
    theory = audit.auditor.theory
    return replace(
        found, screening=screen([cast(FairnessClaim, theory.normal(each)) for each, _ in left], theory)
    )


def _reworded(found: Finding, request: Request, scale: Fraction | None) -> Finding:
    """Without the advice to bring a graph or the model, and with a regression's gap in its own units."""
    if found.reservations:
        return found
    if scale is None:
        return replace(found, advice=[])
    how = {"unfair": "differs by more than", "fair": "differs by at most", "undecided": "may differ by over"}
    said = f"The mean of {request.target} {how[found.verdict]} {significant(request.tolerance * scale, 12)}"
    said += f" with {together(found.protected)}{alike_in(found.given)}."
    if gap := found.effect:
        size, low, high = (significant(each * scale, 6) for each in (gap.gap, gap.low, gap.high))
        said += f" Between {group_words(gap.higher)} and {group_words(gap.lower)}, the gap is {size}"
        said += "." if low == high else f" (interval {low} to {high})."
    found = replace(found, witness=None, effect=None, rates=None, cutoff=None, average=None, adjusted=None)
    return replace(found, summary=said, advice=[], caveats=[], cells=[])


def _target_name(prepared: PreparedInputs, spec: TableSpec, target: str) -> str:
    """The target's own, unless the spec reads a column of that name, which must then stay."""
    names = cast(Scanner, prepared.source.scanner).names
    conditions = [*(let.definition for let in spec.lets), *(where.condition for where in spec.wheres)]
    read = [*(name for each in conditions for name in columns_read(each)), spec.weight, spec.unit]
    own = names.columns(target)
    if target in names.lets or (own and any(names.columns(name) == own for name in read if name)):
        return unused(f"{target}_predicted", names.has)
    return target


def _groupings(prepared: PreparedInputs, request: Request) -> list[dict[str, Let]]:
    """Numbers of many values are cut into bands. Where the values repeat, they are also compared singly."""
    source, rows, bands, repeat = prepared.source, prepared.twins.rows, dict[str, Let](), True
    total = rows.account.used
    for name in request.protected:
        counts = add_up(zip(rows.values[name]), rows.weights)
        if name in request.codes or len(counts) <= _FEW_GROUPS:
            continue
        parts = min(max(int(total) // _ROWS_TO_A_BAND, _FEWEST_BANDS), _MOST_BANDS)
        if cuts := quantile_cuts(counts, parts):
            bands[name] = Let(unused(name + BANDS, source.has), Bins(name, cuts))
            repeat &= len(counts) <= min(_MOST_GROUPS, total / _ROWS_TO_A_GROUP)
    return [bands, {}] if bands and repeat else [bands]


def _outcomes(prepared: PreparedInputs, answers: Answers, request: Request, exact: bool) -> Iterator[Outcome]:
    """Labels are the decisions. Mean probabilities count too if the model has none, or hardly any but one."""
    twins, target, tolerance = prepared.twins, request.target, request.tolerance
    if answers.labels is None:
        scaled = _scaled(prepared, answers, request) if tolerance else None
        yield scaled or Outcome({target: _numbers(prepared, answers, exact)}, tolerance)
        return
    labels, chances = answers.labels, answers.kind == "probabilities"
    counts = np.bincount(labels, twins.rows.sizes)
    rare = counts.sum() - counts.max()
    constant = chances and rare < min(_RARE_ROWS, _RARE_SHARE * counts.sum())
    if rare or not chances:
        spellings = np.array([value.spelling for value in answers.label_values], object)
        yield Outcome({target: spellings[labels]}, tolerance)
    if constant or (chances and not answers.own_labels):
        rows = "nearly every row" if rare else "every row"
        why = f"gives {rows} the same label" if constant else "gives no labels of its own"
        caveat = f"The model {why}, so its mean probabilities are compared."
        # Answers that differ by noise alone must not part the groups of an exact table.
        step = max(int(answers.noise * 10**_PLACES), 1)
        parts = (answers.scores + step // 2) // step * step
        yield _chances(prepared, target, answers.classes, parts, tolerance, caveat)


def _chances(
    prepared: PreparedInputs,
    target: str,
    values: Sequence[Value],
    parts: Any,
    tolerance: Fraction,
    caveat: str,
) -> Outcome:
    """`parts` has a column for each value. The first value takes what the others leave."""
    names = [unused(f"{target}_p{place}", prepared.source.has) for place in range(1, len(values))]
    columns = {}
    for name, column in zip(names, parts.T[1:], strict=True):
        distinct, codes = np.unique(column, return_inverse=True)
        columns[name] = np.array([f"{each}e-{_PLACES}" for each in distinct.tolist()], object)[codes]
    lines = (ProbabilityColumn(target, value, name) for value, name in zip(values[1:], names, strict=True))
    return Outcome(columns, tolerance, tuple(lines), {target: tuple(values)}, [caveat])


def _own_numbers(prepared: PreparedInputs, answers: Answers) -> Any:
    return answers.scores[:, 0]


def _numbers(prepared: PreparedInputs, answers: Answers, exact: bool) -> Any:
    """As texts. A sample's many numbers are lowered to quantiles, which keeps each share above those."""
    distinct, codes = np.unique(_own_numbers(prepared, answers), return_inverse=True)
    step = 1 if exact else ceil(len(distinct) / _MOST_NUMBERS)
    distinct, codes = distinct[::step], codes // step
    scanner = cast(Scanner, prepared.source.scanner)
    if scanner.marks.plain(len(scanner.source.header)) != ".":
        return numerals(distinct)[codes]
    return np.array([str(each).removesuffix(".0") for each in distinct], object)[codes]


def _scaled(prepared: PreparedInputs, answers: Answers, request: Request) -> Outcome:
    """A tolerance in a regression's own units bounds the groups' means, on a scale from 0 to 1."""
    numbers, target = _own_numbers(prepared, answers).astype(float), request.target
    low, high = Fraction(numbers.min()), Fraction(numbers.max())
    span = max(high - low, 2 * request.tolerance)
    unit = Fraction(10) ** (Decimal(float(span)).adjusted() - 1)
    low = low // unit * unit
    width = next(n * unit for n in (20, 25, 50, 100, 200) if n * unit >= span + unit)
    parts = np.rint((numbers - float(low)) / float(width) * 10**_PLACES).astype(np.int64).clip(0, 10**_PLACES)
    caveat = (
        f"The groups' means of {target} are compared on a scale from {significant(low, 12)} (low) to "
        f"{significant(low + width, 12)} (high), on which one point is {significant(width / 100, 12)}."
    )
    both = np.column_stack([10**_PLACES - parts, parts])
    ends = [Value("low"), Value("high")]
    return replace(_chances(prepared, target, ends, both, request.tolerance / width, caveat), scale=width)
