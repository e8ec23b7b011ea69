"""`verify --model`: Definition 2.1 decided for every input if the model can be read, and else on rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.basis import Basis, exact_basis
from tndpq.auditing.certificate import certificate_files
from tndpq.auditing.findings import mark_gerrymandering
from tndpq.auditing.notes import invisible
from tndpq.auditing.request import Request
from tndpq.auditing.results import AskedModel, Finding
from tndpq.auditing.verify import Audit
from tndpq.errors import TndpqError
from tndpq.kernel.judgments import Claim
from tndpq.kernel.reservations import Reservation
from tndpq.models.asking.answers import Answers
from tndpq.models.asking.queries import ask_twins, row_answers
from tndpq.models.asking.synthetic_inputs import tried_ranges
from tndpq.models.asking.twins import Twins
from tndpq.models.cases import Cases
from tndpq.models.doubts import TableDoubts, of_decisions, of_names, of_proof
from tndpq.models.everywhere.domain import twin_values
from tndpq.models.everywhere.findings import by_answers, gated, proved_finding, with_bounds
from tndpq.models.everywhere.global_verification import GlobalVerification, survey_alone, survey_with_table
from tndpq.models.findings import Judge, worded
from tndpq.models.further import strangers_to, tried_further
from tndpq.models.loading.load import load_model
from tndpq.models.loading.model import Model
from tndpq.models.preparation.classes import ClassUse, require_named_classes
from tndpq.models.preparation.inputs import ColumnRoles
from tndpq.models.preparation.prepared_inputs import PreparedInputs, prepare_inputs, require_no_probabilities
from tndpq.models.preparation.review import input_review, near_codes
from tndpq.models.preparation.unseen_categories import KnownCategories
from tndpq.models.provenance.input_encoding import handed_lines
from tndpq.models.provenance.lines import AboutGroups, Binding
from tndpq.models.reservations import UnknownValues
from tndpq.models.translations import Opaque
from tndpq.models.wording import asides, coded_sentences
from tndpq.progress import working
from tndpq.table_spec import TableSpec
from tndpq.tables import RowAccount
from tndpq.text import counted, listing, unused

Certifier = Callable[[Path, Sequence[str], AboutGroups], dict[Path, str | bytes]]
"""From a path, remarks and the line about whole groups to the files of a certificate."""


@dataclass(frozen=True)
class ModelAudit:
    audit: Audit
    spec: TableSpec
    rows: RowAccount | None
    certifier: Certifier
    answered: tuple[PreparedInputs, Answers] | None = None
    """With a table: its rows, and the model's answers for them and their twins."""

    def basis(self, flags: Sequence[str] | None, certificate: Path | None) -> Basis:
        return exact_basis("verify", self.audit.individuals, self.rows, self.spec, flags, certificate)

    def certificate(
        self, path: Path, remarks: Sequence[str], groups: AboutGroups = None
    ) -> dict[Path, str | bytes]:
        return self.certifier(path, remarks, groups)


@working("Auditing the model")
def audit_model(data: Any, given: Any, spec: TableSpec, request: Request) -> ModelAudit:
    """`spec` has no target, since the model supplies it."""
    _require_meaningful(spec, request, data is not None)
    model, ranges = load_model(given, request.trust), dict(spec.ranges)
    if (names := ranges.pop(request.target, ())) and not model.unnamed_classes:
        raise TndpqError("usage", "with --model, the target's values are the model's", "drop that --values")
    model, spec = model.with_class_names(names), replace(spec, ranges=ranges)
    if data is None:
        return _without_table(model, spec, replace(request, everywhere=True))
    casting = ColumnRoles(request.target, request.protected, request.given, request.inputs)
    prepared = prepare_inputs(data, model, spec, casting)
    twins, label = prepared.twins, unused(f"{request.target}_label", prepared.source.has)
    answers = ask_twins(model, twins)
    cases = Cases(twins, answers, request, label, row_answers(model, twins, answers))
    use = ClassUse(favourable=request.favourable)
    require_named_classes(prepared, request.target, cases.answers, use)
    _require_tolerable(request, cases.answers.kind == "numbers")
    survey = survey_with_table(model, cases, spec)
    if isinstance(survey, GlobalVerification) and _is_settled(survey, cases):
        met = KnownCategories(strangers_to(prepared, survey))
        audited = _over_all_inputs(prepared, cases, met, survey, spec)
    else:
        _require_bounded_numbers(cases)
        cases, met = tried_further(
            prepared, cases, survey if isinstance(survey, GlobalVerification) else None
        )
        audited = _on_rows(prepared, cases, met, survey, spec)
    return replace(audited, answered=(replace(prepared, reservations=of_decisions(twins, met)), cases.actual))


def _is_settled(survey: GlobalVerification, cases: Cases) -> bool:
    """Whether the plain model answers the question that was asked, so that no counts are needed."""
    request, searched = cases.request, survey.searched.values()
    shown = (survey.searched[case.question.protected] for case in cases.all if case.pairs)
    if not request.tolerance and any(each.decision.verdict == "undecided" for each in shown):
        return False  # A row shows a gap that no step on the plain model can state, as at the empty text.
    if survey.reading.gives_answers and (request.everywhere or not request.tolerance):
        return True
    return all(each.by_row or each.bounded for each in searched)


def _without_table(model: Model, spec: TableSpec, request: Request) -> ModelAudit:
    survey = survey_alone(model, spec, request)
    plain, scores = survey.recoding.plain, not survey.reading.gives_answers
    _require_tolerable(request, plain.classes is None)
    found = [proved_finding(survey, request, part, None, None) for part in survey.searched]
    found = [
        by_answers(model, survey, each, request) if scores and each.verdict == "unfair" else each
        for each in found
    ]
    found = [_unless(survey, each, request, of_names(plain, each.protected, request.given)) for each in found]
    survey.auditor.require_step()
    coded = {name: by for name, (by, _) in survey.recoding.codes.items() if name != by}
    answers = "probabilities" if plain.classes else "scores" if scores else "numbers"
    asked = AskedModel(
        model.name, model.kind, model.sha256, answers, float(survey.reading.noise), 0, 0, 0, coded=coded
    )
    found, request, asked = _proved(found, request, asked, survey)
    unread = [name for name in request.protected if name not in plain.named]
    caveats = [*asides(found, request, asked), *coded_sentences(coded)]
    caveats += (
        [f"The model has no input {listing(unread)}; only a table can show if another codes it."]
        if unread
        else []
    )
    notes = list(invisible([*request.variables, *plain.named]))
    request = replace(request, given=tuple(name for name in plain.named if name not in request.protected))
    audit = Audit(request, survey.auditor, found, notes, model=asked, asides=caveats)
    return ModelAudit(audit, spec, None, _proof_certifier(survey, found))


def _over_all_inputs(
    prepared: PreparedInputs, cases: Cases, met: KnownCategories, survey: GlobalVerification, spec: TableSpec
) -> ModelAudit:
    request, found, doubts = cases.request, [], TableDoubts(prepared, cases, survey)
    for case in cases.all:
        part = case.question.protected
        finding = proved_finding(survey, request, part, cases, case)
        found.append(_unless(survey, finding, request, doubts.of_inputs(part)))
    survey.auditor.require_step()
    found, request, asked = _proved(found, request, _asked(prepared, cases, met), survey)
    audit = _audit(prepared, cases, request, survey.auditor, found, asked, met, spec.exact)
    return ModelAudit(audit, spec, cases.twins.rows.account, _proof_certifier(survey, found))


def _unless(
    survey: GlobalVerification, found: Finding, request: Request, doubts: Iterator[Reservation]
) -> Finding:
    """The finding as the gate leaves it. The `doubts` are only of a `fair`."""
    if not survey.searched[found.protected].bounded:
        return found
    return gated(survey, found, [*doubts, *of_proof(survey, found, request)])


def _proved(
    found: Sequence[Finding], request: Request, asked: AskedModel, survey: GlobalVerification
) -> tuple[list[Finding], Request, AskedModel]:
    scope = "for every input" + (f" with {' and '.join(survey.narrowing)}" if survey.narrowing else "")
    found = mark_gerrymandering([worded(each, request, scope) for each in found])
    values = twin_values(survey.auditor.source.ranges, request.protected)
    return (
        found,
        replace(request, scope=scope),
        replace(asked, scope=scope, proved=True, twin_values=values, narrowing=survey.narrowing),
    )


def _proof_certifier(survey: GlobalVerification, found: Sequence[Finding]) -> Certifier:
    undecided = [
        (cast(Claim, survey.searched[each.protected].decision.question), each.summary)
        for each in found
        if each.verdict == "undecided"
    ]
    return lambda path, remarks, groups: survey.auditor.certificate(
        path, replace(survey.binding, groups=groups), remarks, undecided
    )


def _on_rows(
    prepared: PreparedInputs,
    cases: Cases,
    met: KnownCategories,
    survey: GlobalVerification | Opaque,
    spec: TableSpec,
) -> ModelAudit:
    read = survey if isinstance(survey, GlobalVerification) else None
    judge, doubts = Judge(prepared, cases), TableDoubts(prepared, cases, survey)
    found = judge.findings(lambda case: list(doubts.of_rows(case, met)))
    found = [with_bounds(read, each, prepared.twins) if read else each for each in found]
    asked = replace(_asked(prepared, cases, met), tried=tried_ranges(cases.twins))
    asked = replace(asked, twin_values=_further_values(cases.twins))
    asked = replace(asked, narrowing=read.narrowing) if read else asked
    asked = replace(asked, opaque=survey.reason) if isinstance(survey, Opaque) else asked
    audit = _audit(prepared, cases, cases.request, judge.auditor, found, asked, met, spec.exact)
    options = {"noise": f"{float(cases.answers.noise):g}"} if cases.answers.noise else {}
    options |= {"labels": cases.label} if any(case.question.on for case in cases.all) else {}
    options |= {} if (backend := cases.twins.rows.backend).is_pandas() else {"frame": backend.value}
    whose = "every distinct row" if judge.complete else "only the inputs that the findings show"
    source = prepared.source
    own = [
        f"Individuals: {source.name}{f', sha256 {source.sha256}' if source.sha256 else ''}.",
        f"The counts hold {whose}, once for each combination of the protected values.",
        "The theorems follow from these answers. `tndpq check --model` confirms that the model gives them.",
    ]
    undecided = [
        (case.question, each.summary)
        for case, each in zip(cases.all, found, strict=True)
        if not each.judgment
    ]

    def certifier(path: Path, remarks: Sequence[str], groups: AboutGroups) -> dict[Path, str | bytes]:
        binding = Binding(prepared.model, list(handed_lines(cases.twins, judge.strata)), options, groups)
        return certificate_files(judge.auditor, path, [*own, *remarks], undecided, origin=binding.lines)

    return ModelAudit(audit, spec, cases.twins.rows.account, certifier)


def _further_values(twins: Twins) -> dict[str, list[str]]:
    """The values of each protected variable whose twins take some that no row has."""
    wider = (
        name for name in twins.roles.protected if len(twins.columns[name]) > len(twins.rows.columns[name])
    )
    return {name: [*map(str, twins.columns[name].names)] for name in wider}


def _asked(prepared: PreparedInputs, cases: Cases, met: KnownCategories) -> AskedModel:
    model, twins = prepared.model, prepared.twins
    return AskedModel(
        name=model.name,
        kind=model.kind,
        sha256=model.sha256,
        answers=cases.answers.kind,
        noise=float(cases.answers.noise),
        distinct_rows=twins.real,
        combinations=cases.answers.scores.shape[1],
        queries=twins.queries,
        new_inputs=cases.twins.strata - twins.real,
        coded={
            name: by
            for name, by in twins.roles.coded.items()
            if name in twins.roles.inputs and name not in twins.roles.dropped
        },
        unknown={each.input: [*map(str, each.cells)] for each in met.unseen},
    )


def _audit(
    prepared: PreparedInputs,
    cases: Cases,
    request: Request,
    auditor: Auditor,
    found: list[Finding],
    asked: AskedModel,
    met: KnownCategories,
    exact: bool,
) -> Audit:
    roles = prepared.twins.roles
    review, graph_notes = input_review(prepared, request, found, exact)
    notes = [*prepared.notes, *graph_notes, *_cautions(cases)]
    values = (
        str(value)
        for column in prepared.twins.columns.values()
        for value in column.names
        if value.number is None
    )
    notes += invisible([*request.variables, *roles.inputs, *values])
    caveats = [
        *asides(found, request, asked),
        *coded_sentences(asked.coded),
    ]
    verdicts, kinds = {each.verdict for each in found}, {r.kind for each in found for r in each.reservations}
    if "unfair" in verdicts or UnknownValues.kind not in kinds:  # Else the headline has them already.
        caveats += [each.sentence() for each in met.unseen]
    if verdicts == {"fair"} and met.always_filled:
        caveats.append(
            f"That leaves out a missing {listing(met.always_filled, last='or')}, which the model tells apart."
        )
    request = replace(request, given=roles.held, inputs=roles.inputs or None)
    caveats += near_codes(review, found)
    return Audit(request, auditor, found, notes, review, asked, prepared.source, asides=caveats)


def _require_meaningful(spec: TableSpec, request: Request, tabled: bool) -> None:
    require_no_probabilities(spec)
    of_rows = {
        "let": spec.lets,
        "weight": spec.weight,
        "missing": spec.missing,
        "distinct": spec.distinct,
    }
    of_rows_too: dict[str, object] = {**of_rows, "graph": request.graph, **spec.options}
    if not tabled and (flag := next(filter(of_rows_too.get, of_rows_too), None)):
        raise TndpqError(
            "usage", f"--{flag} is about a table, and there is none", "give one, or leave it out"
        )


def _require_tolerable(request: Request, numbers: bool) -> None:
    if request.tolerance and numbers and not request.everywhere:
        message = "on rows, --tolerance bounds probabilities, and this model returns other numbers"
        advice = "add --everywhere to bound those, or audit a function that returns the decision"
        raise TndpqError("usage", message, advice)
    if request.tolerance > 1 and not numbers:
        raise TndpqError(
            "usage", "a classifier's --tolerance is a number from 0 to 1", "write one such as 0.05"
        )


def _require_bounded_numbers(cases: Cases) -> None:
    if cases.request.tolerance and cases.answers.kind == "numbers":
        message = (
            "--tolerance can bound this model's numbers only if they can be read from it, and they cannot"
        )
        raise TndpqError("usage", message, "leave it out, or audit a function that returns the decision")


def _cautions(cases: Cases) -> Iterator[str]:
    if slips := int((~cases.twins.as_given).sum()):
        yield f"in {counted(slips, 'row')} a coded input lacks its group's usual cell, which all twins get"
    for name in cases.twins.roles.protected:
        if (few := len(cases.twins.columns[name])) < (many := len(cases.twins.rows.columns[name])):
            yield f"the model is not handed {name}, so twins with {few} of its {many:,} values stand for all"
    if cases.answers.kind == "labels":
        unneeded = ", so --tolerance has nothing to allow" if cases.request.tolerance else ""
        yield f"the model gives no probabilities: only its labels are compared{unneeded}"
    if cases.labels_count and cases.request.tolerance:
        yield "the model's labels do not follow from its probabilities, so --tolerance does not excuse a flip"
