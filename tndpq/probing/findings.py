"""From a log and its verdict to the result."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from tndpq import limits
from tndpq.auditing.basis import Basis, exact_basis
from tndpq.kernel.log.plan import Entry, Plan
from tndpq.kernel.log.source import Call, LogSource
from tndpq.messages.logs import NO_DIFFERENCE, UNSEEN, few_names, never_differed
from tndpq.probing import words
from tndpq.probing.gaps import GapEstimate, gap_estimates
from tndpq.probing.journal import Journal
from tndpq.probing.results import DryRun, Example, GroupAnswers, Probed, Twin
from tndpq.probing.runner import Stop
from tndpq.probing.twins import Twins
from tndpq.probing.verdict import LogVerdict
from tndpq.syntax import printer
from tndpq.text import capitalised, counted

_EXAMPLES = 3


def dry_run(twins: Twins, variables: Sequence[str]) -> DryRun:
    plan, budget, examples = twins.plan, twins.settings.budget, []
    for round in range(1, _EXAMPLES + 1):
        draw = plan.draw(round)
        sent = [_twin(twins, *twin, draw.person) for twin in zip(plan.groups, draw.fields, strict=False)]
        examples.append(Example(round, draw.person + 1, sent))
    people = counted(plan.people, "person", "people")
    headline = (
        f"Nobody was called. A run makes at most {counted(budget, 'call')} to {twins.service}, "
        f"{plan.calls} for each draw from {people}, and stops as soon as it knows."
    )
    names = few_names(plan)
    return DryRun(
        headline=headline,
        budget=budget,
        calls_per_round=plan.calls,
        service=twins.service,
        variables=variables,
        examples=examples,
        notes=[*twins.notes, *([f"a verdict would be only about {names}"] if names else [])],
    )


def _twin(twins: Twins, group: str, values: Sequence[Entry], person: int) -> Twin:
    return Twin(
        group, dict(zip(twins.plan.groups[group], values, strict=True)), twins.request(person, values)
    )


def probed(
    twins: Twins,
    journal: Journal,
    decided: LogVerdict,
    stop: Stop | None,
    command: Sequence[str] | None,
    certificate: Path | None,
) -> Probed:
    """Return the result. `command` repeats the run but for its budget, if one can."""
    source, settings, plan, verdict = journal.source, twins.settings, twins.plan, decided.verdict
    gaps = gap_estimates(source)
    leading = max(gaps, key=lambda gap: _prominence(gap, plan, verdict == "unfair"))
    spent, stopped, resume = counted(journal.calls, "call"), None, None
    if verdict == "fair":
        found, advice = (
            words.fair_text(plan),
            "Keep the log, and probe with a new one when the service changes.",
        )
    elif verdict == "unfair":
        found, advice = words.unfair_text(plan, leading), words.unfair_advice(source)
    elif decided.reservations:
        found = " ".join(report.reason for report in decided.reservations)
        advice, stopped = decided.reservations[0].advice, found if source.signs else None
    elif stop:
        stopped, advice = words.stop_words(stop)
        found = stopped
    else:
        found = f"The budget is spent, and this is no pass. So far, {words.gap_text(leading)}."
        advice = "Run it again with a larger budget: it resumes, and that costs no α."
        if settings.log is None:
            advice = "Give the plan a `log` and a larger budget, so that a run can be resumed."
        larger = min(2 * max(settings.budget, journal.calls), limits.CALLS)
        resume = shlex.join([*command, "--budget", str(larger)]) if command else None
    groups = [_answers(source, group) for group in plan.groups]
    headline = [found]
    if verdict != "undecided":
        headline += words.narrowings(plan, verdict == "fair")
    if verdict == "fair" and never_differed(source):
        headline.append(f"{capitalised(NO_DIFFERENCE)}.")
    now = f"{journal.new_calls:,} of them now" if journal.new_calls else "none was made now"
    earlier = "" if journal.new_calls == journal.calls else f", from {journal.began} on; {now}"
    headline.append(f"It took {spent}{earlier}.")
    headline += [f"{capitalised(UNSEEN)}."] if verdict != "undecided" else []
    return Probed(
        verdict=verdict,
        headline=" ".join([f"{verdict.capitalize()}.", *headline]),
        summary=" ".join(headline),
        claim=printer.judgment(plan.claim(verdict != "unfair")),
        protected=plan.protected,
        tolerance=float(plan.tolerance),
        rms_tolerance=None if plan.rms is None else float(plan.rms),
        calls=journal.calls,
        new_calls=journal.new_calls,
        budget=settings.budget,
        failed=sum(group.failed for group in groups),
        retries=journal.retries,
        lost=journal.lost,
        rounds=source.bets.rounds,
        stopped=stopped,
        gaps=gaps,
        groups=groups,
        examples=[*islice(_examples(twins, source, leading), _EXAMPLES)],
        reservations=decided.reservations,
        caveats=[*words.caveats(source)],
        advice=advice,
        notes=[*twins.notes, *_lost(journal.lost)],
        service=twins.service,
        model=source.model,
        seed=plan.seed,
        began=journal.began,
        log=settings.log,
        plan_sha256=journal.plan_sha256,
        basis=_basis(twins, command, certificate),
        leading=leading,
        resume=resume,
    )


def _prominence(gap: GapEstimate, plan: Plan, unfair: bool) -> tuple[float, float]:
    """Return a key by which the gap that shows an `unfair` comes first, and otherwise the widest."""
    beyond = max(gap.low / float(plan.tolerance), (gap.rms_low or 0) / float(plan.rms or 1))
    if unfair:
        return gap.low >= plan.tolerance - 1e-6, round(beyond, 9)
    return round(gap.gap or 0, 9), 0


def _lost(calls: int) -> Iterator[str]:
    if calls:
        yield f"a run was cut off, so the budget counts {counted(calls, 'more call')} that may have been sent"


def _answers(source: LogSource, group: str) -> GroupAnswers:
    counts = {name: source.tally[group, at] for at, name in enumerate(source.plan.outcome_names)}
    return GroupAnswers(group, counts, source.tally[group, None])


def _examples(twins: Twins, source: LogSource, gap: GapEstimate) -> Iterator[Example]:
    """Yield the first twins, of different people, whose answers differ in the way of this gap."""
    names, seen = source.plan.outcome_names, set[int]()

    def shown(call: Call, outcome: int) -> Twin:
        twin = _twin(twins, call.group, call.fields, call.person - 1)
        return replace(twin, answer=call.said if call.answer is None else call.answer, outcome=names[outcome])

    higher, lower = ([*source.plan.groups].index(group) for group in (gap.group, gap.against))
    for calls, outcomes in zip(source.rounds, source.outcomes, strict=True):
        one, other, first = outcomes[higher], outcomes[lower], calls[0]
        if one is None or other is None or first.person in seen:
            continue
        if names[one] == gap.outcome != names[other]:
            seen.add(first.person)
            yield Example(first.round, first.person, [shown(calls[higher], one), shown(calls[lower], other)])


def _basis(twins: Twins, command: Sequence[str] | None, certificate: Path | None) -> Basis:
    people = twins.people
    basis = exact_basis("probe", people.table, people.account, people.table.spec, None, certificate)
    recheck = basis.recheck or (shlex.join([*command, "--resume"]) if command else None)
    return replace(basis, exact=False, alpha=float(twins.plan.alpha), recheck=recheck)
