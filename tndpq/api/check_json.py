"""What `check` finds, as JSON."""

from typing import Any

from tndpq.checker.file_summary import FileSummary
from tndpq.checker.origins import Provenance
from tndpq.checker.results import CheckedFile, CheckedStep
from tndpq.errors import Diagnostic
from tndpq.kernel.evidence import NOTHING_MEASURED, Evidence
from tndpq.messages.reservations import reports
from tndpq.report.text.expectation import reach
from tndpq.report.text.file_summary import cautions
from tndpq.serialisation import as_json
from tndpq.syntax import printer
from tndpq.text import plain


def checked_json(checked: CheckedFile) -> dict[str, Any]:
    keys = {
        "ok": checked.ok,
        "verdict": checked.verdict,
        "open": [question for summary in checked.summaries for question in summary.open],
        "files": [_summary_json(summary) for summary in checked.summaries],
        "steps": [_step_json(step) for step in checked.steps],
        "errors": [error_json(error) for error in checked.errors],
        "notes": checked.notes,
    }
    return dict(as_json(keys))


def _summary_json(summary: FileSummary) -> dict[str, Any]:
    return {
        "file": summary.file,
        "target": summary.theory.target,
        "fair": [theorem.name for theorem in summary.fair],
        "unfair": [theorem.name for theorem in summary.unfair],
        "assumed": any(theorem.assumed for theorem in summary.fair),
        "change": summary.change,
        "without_verdict": summary.without_verdict,
        "tests": summary.tests,
        "cautions": cautions(summary),
        "reservations": reports(summary.reservations, summary.waived),
        "reach": reach(summary),
        "counted_after": summary.provenance.applied,
        "model": _model_json(summary.provenance),
        "groups": summary.groups and _groups_json(summary.groups),
    }


def _groups_json(groups: FileSummary) -> dict[str, Any]:
    room = groups.screening and float(groups.screening.room)
    return _summary_json(groups) | {"verdict": groups.outcome, "open": groups.open, "room": room}


def _model_json(provenance: Provenance) -> dict[str, Any] | None:
    if not (provenance.origin or provenance.confirmed):
        return None
    origin = provenance.origin
    return {
        "name": origin and origin.name,
        "sha256": origin and origin.option("sha256"),
        "confirmed": bool(provenance.confirmed),
    }


def error_json(error: Diagnostic) -> dict[str, Any]:
    place = {key: getattr(error.place, key, None) for key in ("file", "line", "column")}
    return place | {key: as_json(getattr(error, key)) for key in ("code", "message", "notes", "help")}


def _step_json(checked: CheckedStep) -> dict[str, Any]:
    source, theorem = checked.source, checked.theorem
    return {
        "file": source and source.file,
        "name": checked.name,
        "line": source and source.line,
        "status": checked.status,
        "probability": checked.probability,
        "rests_on": checked.rests_on,
        "judgment": printer.judgment(theorem.judgment if theorem else checked.step.claim),
        "rule": checked.step.rule,
        "theorem": checked.step.theorem,
        "assumed": bool(theorem and theorem.assumed),
        "estimated": bool(theorem and theorem.estimated),
        "qualifiers": checked.qualifiers,
        "evidence": _evidence_json(theorem.evidence if theorem else NOTHING_MEASURED),
    }


def _evidence_json(evidence: Evidence) -> dict[str, Any]:
    fields = as_json(evidence)
    tallies, intervals = fields.pop("tallies"), fields.pop("intervals")
    counts = tallies and [{"k": plain(tally.total), "n": plain(tally.n)} for tally in evidence.tallies]
    fields |= {"counts": counts, "intervals": intervals}
    return {
        key: value
        for key, value in fields.items()
        if value is not None and value is not False and value != []
    }
