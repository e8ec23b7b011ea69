"""Hands a log to the kernel, and the kernel's theorem to the gate. Its steps are the certificate."""

import hashlib
from contextlib import suppress
from pathlib import Path

from tndpq import stats
from tndpq.auditing.certificate import Files, certificate_text, seen_from
from tndpq.auditing.individuals import holding
from tndpq.kernel.context import Context
from tndpq.kernel.gate import gate
from tndpq.kernel.judgments import Claim, Frequency
from tndpq.kernel.log.source import LogSource
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Value
from tndpq.messages.logs import UNSEEN
from tndpq.messages.reservations import reports
from tndpq.syntax import statements as s
from tndpq.text import capitalised

_ABOUT = (
    "A certificate. `tndpq check` draws the rounds again from the seed, and reads the logged answers again.",
    f"It calls nobody. {capitalised(UNSEEN)}.",
)


class LogVerdict:
    """`theorem` is the `fair` or `unfair` that the bets show, if they show either."""

    def __init__(self, source: LogSource) -> None:
        self._plan = plan = source.plan
        protected = frozenset([plan.protected])
        self.theory = Theory(source, stats, {}, protected=protected, target=plan.target, alpha=plan.alpha)
        self._proof, self._steps = Proof(self.theory), list[s.StepLine]()
        first = Context.of((plan.target,), (Value(plan.outcome_names[0]),))
        for group in plan.groups:
            whose = Context.of((plan.protected,), (Value(group),))
            self._attempt(Frequency(whose, first, None, None), "observation")
        self.theorem = self._attempt(plan.claim(False), "bets") or self._attempt(plan.claim(True), "bets")
        self.verdict = gate([self.theorem], frozenset())
        self.reservations = reports(
            self.theorem.reservations if self.theorem else source.signs.values(), set()
        )

    def _attempt(self, claim: Claim, rule: str) -> Theorem | None:
        with suppress(Refusal):
            theorem = self._proof.accept(name := str(len(self._steps) + 1), claim, rule)
            self._steps.append(s.StepLine(name, theorem.judgment, rule, theorem=rule == "bets"))
            return theorem
        return None

    def certificate(self, path: Path, log: Path | None, contents: bytes) -> Files:
        """Return the files to write. A log that is in no file goes beside the certificate."""
        plan, files = self._plan, Files()
        if log is None:
            log = path.with_suffix(".answers.jsonl")
            files[log] = holding(contents, "the answers about each row, by its number")
        named = s.LogLine(seen_from(path.parent, log).as_posix(), hashlib.sha256(contents).hexdigest())
        declared: list[s.Declaration] = [
            named,
            s.Protected((plan.protected,)),
            s.Target(plan.target),
            s.Alpha(plan.alpha),
        ]
        left_open = [] if self.theorem else [(plan.claim(True), "The bets have decided nothing yet.")]
        return files | {path: certificate_text(_ABOUT, declared, self._steps, left_open, ())}
