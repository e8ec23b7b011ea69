"""The certificate of a model's audit: its proof, the lines that name the model, and the files beside it."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import cast

import numpy as np

from tndpq.auditing.certificate import certificate_files, certificate_text, counts_path
from tndpq.auditing.findings import open_questions
from tndpq.auditing.individuals import holding
from tndpq.auditing.results import Finding
from tndpq.checker.model_sources import stating
from tndpq.checker.origins import seal
from tndpq.errors import Diagnostic
from tndpq.kernel.judgments import Fairness
from tndpq.models.asking.twins import Twins
from tndpq.models.everywhere.global_verification import GlobalVerification
from tndpq.models.evidence import Evidence
from tndpq.models.preparation.rows import let_kind
from tndpq.models.provenance.input_encoding import handed
from tndpq.plain.writing import model_bytes
from tndpq.syntax import printer
from tndpq.syntax.statements import Declaration, GroupsLine, Handed, ModelLine, OpenLine, Origin, Waive

Files = dict[Path, str | bytes]


@dataclass(frozen=True)
class GroupsProof:
    """The proof about whole groups that a model's certificate names. `files` takes its path.

    If it proves no `fair` but screens the groups, their gaps are `within` so much.
    """

    files: Callable[[Path], Files]
    within: Fraction | None = None


def model_certificate(
    evidence: Evidence,
    findings: Sequence[Finding],
    groups: GroupsProof | Diagnostic | None,
    path: Path,
    remarks: Sequence[str],
) -> Files:
    """Return the files to write, the certificate last."""
    model, request, proof, queried = evidence.model, evidence.request, evidence.proof, evidence.queried
    files, groups_line, about_groups = Files(), None, list[Declaration]()
    if isinstance(groups, Diagnostic):
        about_groups.append(cast(Declaration, OpenLine(Fairness(True, request.protected))))
    elif groups:
        files = groups.files(beside := path.with_name(f"{path.stem}.groups.tndpq"))
        files[beside] = text = str(files[beside]).encode(errors="backslashreplace")
        groups_line = GroupsLine(beside.name, hashlib.sha256(text).hexdigest(), groups.within)
        about_groups.append(groups_line)
    elif "groups" in request.waived:
        about_groups.append(Waive(("groups",)))

    def origin(source: str | None, inputs: Sequence[Handed], options: Mapping[str, str]) -> list[Declaration]:
        """Return the lines that name the model. `source` is the hash of the counts or of the plain model."""
        pins = {"sha256": model.sha256} if model.sha256 else {}
        pins |= {"classes": json.dumps(model.class_names)} if model.class_names else {}
        pins |= {"points": printer.number(model.points[0])} if model.points else {}
        pins |= {**options, "seal": seal(model.sha256, source, groups_line)}
        return [Origin(model.name, tuple(pins.items())), *inputs, *about_groups]

    quoted = queried and any(step.rule == "ground" for step in proof.auditor.steps.values())
    twins = "a pair of twins, whose inputs may be a row's" if quoted else ""
    if isinstance(proof, GlobalVerification):
        # A model that names its own inputs needs no line for them.
        needed = model.names is None or any(
            line.cells or line.input != line.variable for line in proof.handed
        )
        inputs = proof.handed if needed else ()
        files |= _of_plain_model(proof, findings, path, remarks, lambda sha256: origin(sha256, inputs, {}))
        return files | {path: holding(files[path], twins)}
    assert queried
    options = {"noise": f"{float(queried.answers.noise):g}"} if queried.answers.noise else {}
    options |= {"labels": queried.label} if proof.has_labels else {}
    options |= {} if (backend := queried.twins.rows.backend).is_pandas() else {"frame": backend.value}
    table, inputs = queried.prepared.source, list(_handed_lines(queried.twins, proof.strata))
    whose = "every distinct row" if proof.complete else "only the inputs that the findings show"
    remarks = [
        "The inputs are generated, and are nobody's."
        if evidence.generated
        else f"Individuals: {table.name}{f', sha256 {table.sha256}' if table.sha256 else ''}.",
        f"The counts hold {whose}, once for each combination of the protected values.",
        "The theorems follow from these answers. `tndpq check --model` confirms that the model gives them.",
        *remarks,
    ]
    files |= certificate_files(
        proof.auditor, path, remarks, open_questions(findings), lambda sha256: origin(sha256, inputs, options)
    )
    files[counts_path(path)] = holding(files[counts_path(path)], f"the answers for twins, with {whose}")
    return files | {path: holding(files[path], twins)}


def _of_plain_model(
    proof: GlobalVerification,
    findings: Sequence[Finding],
    path: Path,
    remarks: Sequence[str],
    origin: Callable[[str], list[Declaration]],
) -> Files:
    beside, raw = path.with_name(f"{path.stem}.model.json"), model_bytes(proof.plain)
    files: Files = {beside: raw}
    sha256, steps = hashlib.sha256(raw).hexdigest(), []
    for name, step in proof.auditor.steps.items():
        if splits := proof.auditor.theorems[name].splits:
            stated, more = stating(splits, path.with_name(f"{path.stem}.{len(files)}.splits"))
            step, files = replace(step, splits=stated), {**files, **more}
        steps.append(step)
    about = "A certificate. `tndpq check` replays each step on the plain model beside it, and needs no table."
    declarations = [ModelLine(beside.name, sha256), *origin(sha256), *proof.declarations]
    return files | {path: certificate_text([about], declarations, steps, open_questions(findings), remarks)}


def _handed_lines(twins: Twins, strata: Sequence[int]) -> Iterator[Handed]:
    """Yield a line for each input, in the model's order. They name no cell that these strata lack."""
    roles = twins.roles
    for name, heading in zip(roles.inputs, map(str, twins.rows.headings), strict=True):
        if name in twins.held:
            yield handed(heading, twins, name, np.unique(twins.held[name][list(strata)]).tolist())
        elif name in twins.columns:
            yield handed(heading, twins, name)
        else:
            yield Handed(heading, let_kind(next(let for let in roles.derived if let.name == name)), name)
