"""`probe`, and its result."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from tndpq.api.commands import Call, Command
from tndpq.api.outputs import Outputs
from tndpq.api.shown import AuditResult
from tndpq.errors import TndpqError
from tndpq.file_changes import refuse_overwrite
from tndpq.kernel.gate import Verdict
from tndpq.probing.findings import dry_run, probed
from tndpq.probing.journal import open_journal
from tndpq.probing.results import DryRun, Probed
from tndpq.probing.run import Service, make_calls
from tndpq.probing.settings import ProbeOptions, read_settings
from tndpq.probing.twins import Twins
from tndpq.probing.verdict import LogVerdict
from tndpq.report.document import Detail, Document
from tndpq.report.probe.document import dry_run_document, probe_document
from tndpq.serialisation import as_json

__all__ = ["ProbeResult", "probe"]

_COLUMNS = ("outcome", "group", "against", "gap", "low", "high", "rms", "rms_low", "rms_high")


class ProbeResult(AuditResult):
    """The verdict on a live classifier's twins. A dry run has none. Its frame has a row for each gap."""

    _result: Probed | DryRun

    def __init__(self, result: Probed | DryRun) -> None:
        super().__init__(result)
        self.verdict: Verdict | None = result.verdict
        self.headline, self.calls = result.headline, result.calls
        self.gaps: list[dict[str, Any]] = as_json(result.gaps) if isinstance(result, Probed) else []
        self.examples: list[dict[str, Any]] = as_json(result.examples)

    def __bool__(self) -> bool:
        """Only `fair` is true, so `assert probe(…)` cannot pass by accident."""
        return self.verdict == "fair"

    def _columns(self) -> dict[str, list[Any]]:
        return {column: [gap[column] for gap in self.gaps] for column in _COLUMNS}

    def _document(self, detail: Detail) -> Document:
        if isinstance(self._result, DryRun):
            return dry_run_document(self._result, detail)
        return probe_document(self._result, detail)


PROBE = Command("probe", ProbeOptions, Outputs)


@PROBE.lists_keywords
def probe(
    plan: Any,
    function: Callable[[Any], Any] | None = None,
    *,
    people: Any = None,
    **keywords: Any,
) -> ProbeResult:
    """Ask a live classifier about twins until it is shown fair or unfair, or the budget is spent.

    `plan` is the path of a TOML file, or a dict with its keys. A `function` takes the place of the URL: it
    gets each request's body, and returns the answer. Nothing shows whether a function has changed, so its
    log is taken up again only with `resume=True`, as is any log that has passed. `people` is a path or a
    frame, in place of the plan's. The other keywords are the flags of `tndpq probe`.
    Bad input raises `TndpqError`.
    """
    call = Call(PROBE, keywords)
    options = call.read(ProbeOptions)
    settings = read_settings(plan, options, people)
    outputs = call.read(Outputs, sources=[settings.people, plan, settings.log])
    service = Service(settings, function)
    twins = Twins(settings, service.name)
    if options.dry_run:
        return ProbeResult(dry_run(twins, service.variables))
    refuse_overwrite(filter(None, [settings.log]), filter(None, [twins.people.table.path]))
    with open_journal(settings.log, twins.header, twins.plan) as journal:
        if function is not None and not journal.answered:  # Such as one that had a bug at first.
            journal.clear()
        elif function is not None and not options.resume:
            message = f"`{settings.log}` has answers already, and they may be another function's"
            raise TndpqError("log", message, "pass resume=True if it is the same one, or else a new `log`")
        elif not options.resume and journal.ended and LogVerdict(journal.source).verdict == "fair":
            message = f"`{settings.log}` passed a probe begun on {journal.began}"
            advice = "name a new --log to audit it as it is now, or add --resume to see that verdict again"
            raise TndpqError("log", f"{message}, and the service may have changed since", advice)
        stop = make_calls(twins, service, journal)
        contents = journal.contents() if outputs.certificate or outputs.bundle else b""
    command = None
    if function is None and people is None and not isinstance(plan, Mapping):
        overridden = {"--log": options.log, "--seed": options.seed}.items()
        command = [
            "tndpq",
            "probe",
            str(plan),
            *(f"{flag}={text}" for flag, text in overridden if text is not None),
        ]
    decided = LogVerdict(journal.source)
    result = probed(twins, journal, decided, stop, command, outputs.certificate)
    proof = partial(decided.certificate, log=settings.log, contents=contents)
    outputs.write(partial(probe_document, result), proof)
    return ProbeResult(result)
