"""What a probe gives back. The fields are the JSON keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from tndpq.auditing.basis import Basis
from tndpq.json_fields import HIDDEN
from tndpq.kernel.gate import Verdict
from tndpq.kernel.log.plan import Entry
from tndpq.messages.reservations import ReservationReport
from tndpq.probing.gaps import GapEstimate


@dataclass(frozen=True)
class Twin:
    """One request, and what came of it if it was sent."""

    holds_a_row: ClassVar[bool] = True

    group: str
    fields: Mapping[str, Entry]
    request: Any
    answer: str | None = None
    outcome: str | None = None


@dataclass(frozen=True)
class Example:
    """The twins of one round. `person` counts the table's rows that are used, from 1."""

    round: int
    person: int
    twins: Sequence[Twin]


@dataclass(frozen=True)
class GroupAnswers:
    """How many of a group's calls had each outcome, and how many failed."""

    group: str
    outcomes: Mapping[str, int]
    failed: int


@dataclass(frozen=True, kw_only=True)
class DryRun:
    """What a probe would send. It has no verdict."""

    verdict: None = None
    headline: str
    calls: int = 0
    budget: int
    calls_per_round: int
    service: str
    variables: Sequence[str]
    examples: Sequence[Example]
    notes: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Probed:
    """`calls` are all that the log shows were sent, with `retries`, and `new_calls` those of this run.

    `lost` calls may have been under way when a run was killed, so the budget counts them too.
    """

    verdict: Verdict
    headline: str
    claim: str
    protected: str
    tolerance: float
    rms_tolerance: float | None
    calls: int
    new_calls: int
    budget: int
    failed: int
    retries: int
    lost: int
    rounds: int
    stopped: str | None
    gaps: Sequence[GapEstimate]
    groups: Sequence[GroupAnswers]
    examples: Sequence[Example]
    reservations: Sequence[ReservationReport]
    caveats: Sequence[str]
    advice: str
    notes: Sequence[str]
    service: str
    model: str | None
    seed: str
    began: str | None
    log: Path | None
    plan_sha256: str
    basis: Basis
    summary: str = field(metadata=HIDDEN)
    """The headline without its verdict."""
    leading: GapEstimate = field(metadata=HIDDEN)
    resume: str | None = field(metadata=HIDDEN)
    """The command that goes on, if more calls could decide it."""
