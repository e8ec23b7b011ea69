"""The audit of some requirements: questions of `metrics` at one α, and those of twins, which need none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tndpq.auditing.basis import Basis, basis
from tndpq.auditing.results import Verification
from tndpq.errors import TndpqError
from tndpq.kernel.gate import Verdict, gate
from tndpq.models.drivers.results import Gap
from tndpq.observational.analysis import Analysis
from tndpq.observational.certificate import metrics_certificate
from tndpq.observational.results import Metrics
from tndpq.prose import joined, prose
from tndpq.requirements import words
from tndpq.requirements.requirement import TWINS, Requirement
from tndpq.requirements.results import WORST_FIRST, AuditFindings, RequirementResult, TwinShares, worst
from tndpq.text import listing

if TYPE_CHECKING:
    from tndpq.requirements.classifier import AskedClassifier

Files = dict[Path, str | bytes]
_GAPS = 4


@dataclass(frozen=True)
class RequirementsAudit:
    """The `analysis` has whole groups, if the table has decisions. The `classifier` is a model, if any."""

    requirements: Sequence[Requirement]
    analysis: Analysis | None
    classifier: "AskedClassifier | None"

    def result(self, certificate: Path | None, repeat: str | None, notes: Sequence[str]) -> AuditFindings:
        """`repeat` is the command that repeats the audit, if one can."""
        analysis, asked = self.analysis, self.classifier
        metrics = analysis.result(basis(analysis.auditor, "audit", None, certificate)) if analysis else None
        twins = self._twins(certificate)
        results = [own for one in self.requirements for own in self._results(one, metrics, twins)]
        verdict, notes = gate(self._answers(twins), frozenset()), [*notes, *(asked.notes if asked else ())]
        try:
            gaps = self._gaps(results)
        except TndpqError as problem:  # The verdict stands without them.
            gaps = []
            notes.append(prose("the gap is not split among the inputs, since ", problem.diagnostic.message))
        if asked and analysis and (names := sorted(analysis.study.table.memberships)):
            notes.append(
                f"no gap by {listing(names)} is split among the inputs, since no row's group is known"
            )
        notes += metrics.notes if metrics else ()
        if twins:
            from tndpq.models.preparation.prepared_inputs import ONLY_NUMBERED

            notes += (note for note in twins.notes if getattr(note, "kind", "") != ONLY_NUMBERED)
        whole = metrics or twins
        assert whole
        lead, caveats = words.lead(verdict, results), words.caveats(verdict, results, metrics, twins)
        if verdict == "fair" and twins and asked and not asked.request.labels_decide:
            caveats.append(f"Twins are compared by {twins.target}, and not by a decision made from it.")
        rested = self._basis(whole.basis)
        return AuditFindings(
            verdict=verdict,
            headline=joined([lead, *caveats]),
            caveats=caveats,
            rows=whole.rows,
            target=whole.target,
            protected=whole.protected,
            requirements=results,
            groups=metrics.groups if metrics else [],
            drivers=gaps[0].drivers if gaps else [],
            gaps=gaps,
            twins=list(self._twin_shares()),
            notes=list(dict.fromkeys(notes)),
            basis=rested if certificate else replace(rested, recheck=repeat),
            lead=lead,
            model=self._model_facts(),
            by_cutoff=bool(
                asked and analysis and analysis.study.request.target.variable != asked.request.target
            ),
            metrics=metrics,
            of_twins=twins,
        )

    def certificate(self, path: Path, of_twins: Sequence[str]) -> Files:
        """Return the files. All the tests are in one of them, whose `alpha` line shares α among them."""
        asked, analysis = self.classifier, self.analysis
        remarks = [words.required_remark(self.requirements)]
        of_groups = [*(asked.decided.remarks if asked and asked.decided else ()), *remarks]
        if not (asked and asked.twins):
            assert analysis
            return metrics_certificate(analysis, path, of_groups)
        from tndpq.models.certificate import GroupsProof

        groups = None
        if analysis and analysis.study.request.required:
            groups = GroupsProof(lambda beside: metrics_certificate(analysis, beside, of_groups))
        return asked.twins.certificate(path, [*of_twins, *remarks], groups)

    def _twins(self, certificate: Path | None) -> Verification | None:
        if not (self.classifier and (audit := self.classifier.twins)):
            return None
        twins = audit.of_twins(None, certificate)
        assert twins.model
        if twins.tolerance >= 1 and twins.model.answers != "numbers":
            message = "no two probabilities differ by more than 1, so `twins` could not fail"
            raise TndpqError("usage", message, "write a gap such as 0.05")
        return twins

    def _answers(self, twins: Verification | None) -> Iterator[Verdict]:
        """Yield what the gate said of each part of the requirements."""
        if self.analysis and self.analysis.study.request.required:
            yield words.VERDICTS[self.analysis.verdict()]
        if twins:
            yield twins.verdict

    def _results(
        self, requirement: Requirement, metrics: Metrics | None, twins: Verification | None
    ) -> Iterator[RequirementResult]:
        if requirement.name == TWINS:
            assert twins
            yield from (words.of_twins(requirement, finding, twins) for finding in twins.findings)
            return
        assert metrics
        parts = [(None, metrics.criteria), *((part.label, part.criteria) for part in metrics.slices or ())]
        for label, criteria in parts:
            own = (criterion for criterion in criteria if criterion.name == requirement.name)
            yield from (words.of_groups(requirement, criterion, label) for criterion in own)

    def _basis(self, rested: Basis) -> Basis:
        """Return it with the user's own table, in place of that table with the model's decisions."""
        if not (self.classifier and self.classifier.decided):
            return rested
        ((prepared, _),) = self.classifier.decided.answers.values()
        tests = rested.tests if self.analysis and self.analysis.study.request.required else 0
        return replace(rested, data=prepared.source.name, sha256=prepared.source.sha256, tests=tests)

    def _model_facts(self) -> list[str]:
        if not (asked := self.classifier):
            return []
        if asked.decided:
            model = asked.decided.answers[asked.request.target][0].model
        else:
            assert asked.twins
            model = asked.twins.evidence.model
        return [f"{model.name} ({model.kind})", *([f"SHA-256 {model.sha256}"] if model.sha256 else [])]

    def _twin_shares(self) -> Iterator[TwinShares]:
        if not (self.classifier and (queried := self.classifier.queried)):
            return
        for part, comparison in queried.comparisons.items():
            roles, shares = queried.twins.roles, comparison.individuals
            handed = any(carrier in roles.read for name in part for carrier in roles.carriers(name))
            yield TwinShares(part, handed, shares.changed, shares.flipped, shares.largest)

    def _gaps(self, results: Sequence[RequirementResult]) -> list[Gap]:
        """Return the gap of each variable, and of an intersection that alone fails, the worst first."""
        if not (self.classifier and self.classifier.decided):
            return []
        from tndpq.models.drivers.gaps import Answered, gap_of

        target, study = self.classifier.request.target, self.analysis and self.analysis.study
        (prepared, answers), wanted = self.classifier.decided.answers[target], []
        if study and study.flag and study.flag.written.variables == (target,):
            side, classes = study.flag.written[0][1], answers.classes or answers.label_values
            wanted = [value for value in classes if (value in side) == study.favours_positive]
        answered = Answered(prepared, answers, target, wanted, self.classifier.request.labels_decide)
        subsets = dict.fromkeys(own.protected for own in results)
        leading = {part: worst([own for own in results if own.protected == part]) for part in subsets}
        alone = first.protected if (first := worst(results)).verdict == "unfair" else None
        parts = [part for part in subsets if not part[1:] or part == alone]
        parts = [part for part in parts if not study or study.is_observed(part)]
        parts.sort(key=lambda part: WORST_FIRST.index(leading[part].verdict))
        gaps = list[Gap]()
        for part in parts[:_GAPS]:
            rates = leading[part].cited if leading[part].verdict == "unfair" else None
            cited = [rates.higher.who.key, rates.lower.who.key] if rates else []
            gaps += filter(None, [gap_of(answered, study.base if study else prepared.source, part, cited)])
        return sorted(gaps, key=lambda gap: (WORST_FIRST.index(leading[gap.protected].verdict), -gap.gap))
