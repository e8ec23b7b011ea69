"""`remedy`, from end to end.

1. Read the rows to fit on and the rows to prove on (`samples.py`), which must differ (`overlap.py`).
2. Fix a path from the first alone: a method gives the ways to change (`methods/`), and `path.py` the steps.
3. Sweep it on the second, build the first step that is reached, and put that to the kernel (`search.py`).
4. If the model read the group, prove that its saved file no longer does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, floor, log10
from pathlib import Path
from typing import Any, cast

from tndpq.auditing.basis import Basis, basis, exact_basis
from tndpq.auditing.certificate import certificate_files
from tndpq.auditing.options import TableOptions
from tndpq.errors import TndpqError
from tndpq.models.certificate import Files, GroupsProof
from tndpq.models.loading.load import load_model
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.observational.study.request import MetricsRequest
from tndpq.progress import working
from tndpq.repairs import words
from tndpq.repairs.blindness import BlindnessProof, prove_blind
from tndpq.repairs.claims import criteria_claims, required_claims
from tndpq.repairs.comparisons import Claim, Comparisons, require_few
from tndpq.repairs.costs import Costs
from tndpq.repairs.methods.cutoffs import Cutoffs
from tndpq.repairs.methods.leaves import Leaves
from tndpq.repairs.methods.method import Method, Repair
from tndpq.repairs.methods.twins import Twins
from tndpq.repairs.overlap import require_disjoint
from tndpq.repairs.path import fit_path
from tndpq.repairs.request import RemedyRequest
from tndpq.repairs.results import CriterionChange, FrontierPoint, Remedy, Shortfall
from tndpq.repairs.samples import Classifier, Sample, read_sample, split, thinned
from tndpq.repairs.search import choose
from tndpq.requirements.requirement import TWINS, Requirement
from tndpq.syntax import printer
from tndpq.table_spec import READ_OPTIONS, Comparison, source_columns
from tndpq.text import group_words, plain, unused

_BLANKS = "rows with an empty decision, outcome or filter count at their worst, however many rows there are"


@dataclass(frozen=True)
class Subject:
    """What the audit's file says: the table, its variables, what is required, and any `model`.

    With `everywhere`, a proof about the twins of the table's rows alone will not do.
    """

    data: Any
    request: MetricsRequest
    options: TableOptions
    requirements: Sequence[Requirement]
    model: Any = None
    inputs: tuple[str, ...] | None = None
    trust: Sequence[str] = ()
    everywhere: bool = False
    max_queries: int | None = None
    notes: Sequence[str] = ()

    def classifier(self, asked: RemedyRequest) -> Classifier:
        spec, target, score = self.options.spec(None), self.request.target.variable, self.request.score
        defined = next((let.definition for let in spec.lets if let.name == target), None)
        compares = isinstance(defined, Comparison) and defined.operator in ("<", "<=", ">", ">=")
        rule = cast(Comparison, defined) if compares else None
        score = score or (rule.column if rule else None)
        if self.model is None:
            if score is None:
                raise TndpqError("usage", "a cutoff needs a score", 'name its column, as in score = "risk"')
            return Classifier(None, None, score, None)
        if defined and not (rule and rule.column == score and rule.value.number is not None):
            advice = f'write it as in let = "{printer.name(target)} = score >= 0.6", with score = "score"'
            raise TndpqError("usage", f"`{target}` must be one cutoff on the model's probability", advice)
        model = load_model(self.model, self.trust).with_class_names(
            () if rule else spec.ranges.get(target, ())
        )
        if asked.method == "cutoffs" and score is None:
            score = unused(f"{target}_probability", lambda name: name in (model.names or ()))
        return Classifier(model, self.inputs, score if rule or asked.method == "cutoffs" else None, rule)


class Repairer:
    """One search. `repair` is the classifier to hand over, if there is no `shortfall`."""

    @working("Repairing")
    def __init__(self, subject: Subject, asked: RemedyRequest) -> None:
        asked.require_possible(subject.requirements, subject.model is not None)
        self._subject, self._asked, self._classifier = subject, asked, subject.classifier(asked)
        options, alpha = subject.options, subject.options.level()
        whole = self._read(subject.data, options)
        self._claims = required_claims(whole.study, subject.requirements)
        self._by_chance = bool(self._claims) and not options.exact
        self._split = self._by_chance and asked.fit is None
        self._fitting, self._proving = self._samples(whole)

        compared = Comparisons.of(list(self._claims), fitting := thinned(self._fitting))
        self._method = self._method_for(fitting, compared)
        scale = self._proving.weights.sum() / fitting.weights.sum() if self._by_chance else None
        path = fit_path(*self._method.fitting_terms(), compared, scale)
        left_out = self._fitting if self._split else None
        self._choice = choice = choose(self._method, path, self._claims, self._proving, left_out, alpha)

        self._costs, self._favoured = Costs(self._proving), choice.decisions[choice.step]
        self._twins = self._audit_twins()
        self.shortfall = self._shortfall(None if options.exact else alpha)
        self.repair: Repair | None = None if self.shortfall else choice.repair
        if choice.attempt and self.shortfall == "constant":
            auditor = choice.attempt.auditor
            auditor.withdraw([own for own in auditor.theorems.values() if own.judgment in self._claims])

    def _read(self, data: Any, options: TableOptions) -> Sample:
        request = replace(self._subject.request, score=None, ratio=None, required=())
        out = self._asked.out
        as_table = self._asked.method == "cutoffs" and (out is None or out.suffix.lower() == ".csv")
        return read_sample(data, request, options, self._classifier, with_twins=not as_table)

    def _samples(self, whole: Sample) -> tuple[Sample, Sample]:
        subject, fit = self._subject, self._asked.fit
        if fit is None and not self._split:
            return whole, whole
        if fit is None:
            keys, cells = whole.cells(sorted({name for claim in self._claims for name in claim.variables}))
            require_few(len(keys))
            return split(whole, cells)
        options = subject.options
        if not _alike_files(fit, subject.data):  # How to read one kind of table says nothing of another.
            unset: Any = dict.fromkeys((*READ_OPTIONS, "query"))
            options = replace(options, **unset)
        fitting = self._read(fit, options)
        if self._claims and (unseen := [key for key in fitting.groups[0] if key not in whole.groups[0]]):
            group = group_words(dict(zip(subject.request.protected, map(str, unseen[0]), strict=True)))
            message = f"only the rows to fit on have {group}, so nothing could be proved of that group"
            raise TndpqError("data", message, "add its rows to the table, or leave it out with `where`")
        if self._by_chance:
            used = [*subject.request.protected, *subject.request.outcomes, *subject.request.given]
            used += whole.prepared.twins.roles.inputs if whole.prepared else [str(self._classifier.score)]
            spec = whole.study.table.spec
            require_disjoint(
                fitting, whole, [column for name in used for column in source_columns(spec, name)]
            )
        return fitting, whole

    def _method_for(self, fitting: Sample, compared: Comparisons) -> Method:
        method, out = self._asked.method, self._asked.out
        if method == "cutoffs":
            return Cutoffs(self._classifier, fitting, self._proving, out)
        if method == "leaves" and self._claims:
            return Leaves(self._classifier, fitting, out, compared)
        return Twins(self._classifier, fitting, out)

    def _audit_twins(self) -> BlindnessProof | None:
        """Return the proof that the saved model treats twins alike, if it read the group or that is asked."""
        subject, repair, method = self._subject, self._choice.repair, self._method
        required = self._asked.method == "twins" or any(own.name == TWINS for own in subject.requirements)
        if repair and repair.model and isinstance(method, Twins) and (required or method.protected):
            label = self._classifier.score or subject.request.target.variable
            model = repair.model.with_class_names(subject.options.spec(None).ranges.get(label, ()))
            prepared = cast(PreparedInputs, self._proving.prepared)
            return prove_blind(model, label, prepared, subject.inputs, subject.everywhere)
        return None

    def _shortfall(self, alpha: Fraction | None) -> Shortfall | None:
        choice = self._choice
        if not choice.reached and not (choice.attempt and choice.attempt.reasons):
            return "more-rows" if choice.times_needed else "out-of-reach"
        if choice.reached and not self._costs.beats_constant(self._favoured, alpha):
            return "constant"
        proved = all(choice.attempt.proved.values()) if choice.attempt else True
        return None if choice.repair and proved and self._twins_verdict in (None, "fair") else "reserved"

    @property
    def _twins_verdict(self) -> str | None:
        return self._twins.result.verdict if self._twins else None

    def _change(self, name: str, claim: Claim) -> CriterionChange:
        original, repaired = (
            self._costs.measure(claim, own) for own in (self._proving.favoured, self._favoured)
        )
        return CriterionChange(name, original, repaired)

    def _requirements(self) -> Iterator[CriterionChange]:
        attempt, by = self._choice.attempt, self._subject.request.by
        for claim, name in self._claims.items():
            proved = bool(attempt and attempt.proved[claim])
            yield replace(
                self._change(name, claim),
                limit=float(getattr(claim, "ratio", claim.tolerance)),
                verdict="fair" if proved else "undecided",
                judgment=printer.judgment(claim),
                by=by if by in claim.given else None,
            )
        required = next((own for own in self._subject.requirements if own.name == TWINS), None)
        if self._twins or required:
            verdict = "fair" if self._twins_verdict == "fair" else "undecided"
            limit = float(required.tolerance or 0) if required else 0.0
            yield CriterionChange(TWINS, None, 0.0 if verdict == "fair" else None, limit, verdict)

    def _other_criteria(self) -> Iterator[CriterionChange]:
        for name, claim in criteria_claims(self._proving.study).items():
            if name not in (*self._claims.values(), "separation"):
                yield self._change(name, claim)
        if self._costs.has_outcome:
            gaps = map(self._costs.predictive_gap, (self._proving.favoured, self._favoured))
            yield CriterionChange("predictive_parity", next(gaps), next(gaps))

    def _frontier(self) -> Iterator[FrontierPoint]:
        costs, claim = self._costs, next(iter(self._claims), None)
        for step, favoured in self._choice.decisions.items():
            accuracy = costs.accuracy(favoured) if costs.has_outcome else None
            changed = 1 - (costs.agreement(favoured).repaired or 0)
            measure = costs.measure(claim, favoured) if claim else None
            yield FrontierPoint(step, measure, accuracy, changed, step in self._choice.reached)

    def _basis(self, certificate: Path | None) -> Basis:
        whole, attempt = self._proving, self._choice.attempt
        source = whole.prepared.source if whole.prepared else whole.study.base
        if attempt:
            rested = basis(attempt.auditor, "remedy", None, certificate)
        else:
            rested = exact_basis("remedy", source, source.rows, source.spec, None, certificate)
        return replace(rested, data=source.name, sha256=source.sha256)

    def result(self, certificate: Path | None, repeat: str | None) -> Remedy:
        """`repeat` is the command that repeats the run, if one can."""
        choice, costs, proving, asked = self._choice, self._costs, self._proving, self._asked
        rows, rested = float(proving.weights.sum()), self._basis(certificate)
        prepared = proving.prepared
        notes = [*self._method.notes, *([_BLANKS] if choice.has_blanks else ()), *proving.study.base.notes]
        notes += self._subject.notes
        saved = self.repair.model if self.repair else None
        if saved and saved.kind == "skops" and asked.out and asked.out.suffix != ".skops":
            notes.append(f"{asked.out} is a skops file despite its name, so load it with skops.io.load")
        result = Remedy(
            verdict="undecided" if self.shortfall else "fair",
            headline="",
            method=asked.method,
            out=str(asked.out) if asked.out and self.repair else None,
            target=proving.study.request.target.variable,
            favourable=proving.flag.label(proving.study.favours_positive),
            protected=proving.study.request.protected,
            fitting_rows=plain(Fraction(self._fitting.weights.sum())),
            proving_rows=plain(Fraction(rows)),
            split=self._split,
            step=choice.step,
            shortfall=self.shortfall,
            rows_needed=_rounded_up(rows * choice.times_needed) if choice.times_needed else None,
            requirements=list(self._requirements()),
            other_criteria=list(self._other_criteria()),
            accuracy=costs.accuracies(self._favoured),
            auc=costs.aucs(self._method.original_scores(proving), choice.scores),
            agreement=costs.agreement(self._favoured),
            groups=costs.groups(self._favoured),
            frontier=list(self._frontier()),
            cutoffs=self.repair.cutoffs if self.repair else [],
            added_inputs=self.repair.added if self.repair else [],
            every_input=bool(self._twins and self._twins.every_input),
            caveats=[],
            advice="",
            notes=[*dict.fromkeys(map(str, notes))],
            basis=rested if certificate else replace(rested, recheck=repeat),
        )
        reasons = [*(choice.attempt.reasons if choice.attempt else ())]
        if self._twins and self._twins_verdict != "fair":
            reasons.append(self._twins.result.headline)
        ranges = proving.study.table.spec.ranges
        numbered = bool(self.repair and self.repair.model and self.repair.model.unnamed_classes)
        renamed = numbered and prepared is not None and not prepared.model.unnamed_classes
        return words.worded(result, reasons, self._by_chance, renamed and result.target not in ranges)

    def certificate(self, path: Path) -> Files:
        """Return the files: the twins' proof, which then names that of whole groups, or either alone."""
        if not self._twins:
            return self._groups_certificate(path)
        groups = GroupsProof(self._groups_certificate) if self._choice.attempt else None
        if groups and not set(self._twins.result.protected) <= set(self._subject.request.protected):
            # Twins differ in the columns behind a `let`, and a `groups` line must protect the same ones.
            beside = self._twins.audit.certificate(path.with_name(f"{path.stem}.twins.tndpq"), [], None)
            return {**beside, **self._groups_certificate(path)}
        return self._twins.audit.certificate(path, [], groups)

    def _groups_certificate(self, path: Path) -> Files:
        attempt, proving, repair = self._choice.attempt, self._proving, self.repair
        assert attempt
        favourable = proving.flag.label(proving.study.favours_positive)
        remarks = [f"Each step is one classifier of the path, and is true where it gives {favourable}."]
        if repair and repair.model and repair.model.sha256:
            remarks.append(repair.model.citation)
        remarks += (words.cutoff_remark(cutoff) for cutoff in (repair.cutoffs if repair else ()))
        kept = {step.claim for step in attempt.auditor.steps.values()}
        left_open = [
            (claim, f"Not shown: {name}") for claim, name in self._claims.items() if claim not in kept
        ]
        return certificate_files(attempt.auditor, path, remarks, left_open)


def _alike_files(one: Any, other: Any) -> bool:
    files = isinstance(one, str | Path) and isinstance(other, str | Path)
    return files and Path(one).suffix == Path(other).suffix


def _rounded_up(rows: float) -> int:
    """Return it to two digits."""
    unit = 10 ** max(0, floor(log10(rows)) - 1)
    return int(ceil(rows / unit) * unit)
