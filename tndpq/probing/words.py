"""A probe's verdict in words: its headline, its caveats, and what to do next."""

from collections import Counter
from collections.abc import Iterator

from tndpq import limits
from tndpq.kernel.log.plan import Plan
from tndpq.kernel.log.source import LogSource
from tndpq.messages.logs import few_names
from tndpq.numerals import in_points, percent, percentage_points, signed_points
from tndpq.probing.gaps import GapEstimate
from tndpq.probing.replies import Reply
from tndpq.probing.runner import Stop
from tndpq.text import counted, listing, shortened

_RESUME = "then run the probe again: it resumes."


def interval_text(low: float, high: float) -> str:
    return f"{signed_points(low)} to {signed_points(high)}"


def gap_text(gap: GapEstimate) -> str:
    more = f"{in_points(gap.gap or 0)} points more often" if gap.gap else "as often"
    than = "than" if gap.gap else "as"
    return (
        f"{gap.group} gets `{gap.outcome}` {more} {than} {gap.against} ({interval_text(gap.low, gap.high)})"
    )


def fair_text(plan: Plan) -> str:
    twins = f"Twins who differ only in {plan.protected} ({listing([*plan.groups], 16)})"
    own = "" if plan.rms is None else f", and people's own gaps are within {percentage_points(plan.rms)}"
    own += " in root mean square" if own else ""
    return f"{twins} get each outcome at rates within {percentage_points(plan.tolerance)}{own}."


def unfair_text(plan: Plan, gap: GapEstimate) -> str:
    if gap.low >= plan.tolerance - 1e-6 or plan.rms is None or gap.rms is None or gap.rms_low is None:
        return f"Between twins, {gap_text(gap)}, beyond the tolerance of {percentage_points(plan.tolerance)}."
    return (
        f"For the same person, {gap.group} and {gap.against} get `{gap.outcome}` at rates that differ by"
        f" {in_points(gap.rms)} points in root mean square (at least {in_points(gap.rms_low)}), beyond the"
        f" {percentage_points(plan.rms)} allowed. On average, {gap_text(gap)}."
    )


def unfair_advice(source: LogSource) -> str:
    if 2 * _unread_share(source) > 1:
        return "See that [outcomes] fits the answers, since most match no one outcome; a score needs bands."
    return "Read the example twins in the page of --report, and find what drives the gap."


def failure_text(reply: Reply) -> str:
    return f"{reply.failure} ({reply.detail})" if reply.detail else str(reply.failure)


def stop_words(stop: Stop) -> tuple[str, str]:
    """Return why a run stopped early, and what to do. A reply's `detail` is left out: it may quote a key."""
    failure = stop.reply and stop.reply.failure
    match stop.kind:
        case "unreachable":
            return (
                f"The service no longer takes calls: {failure}.",
                f"See that it is up and takes the key, {_RESUME}",
            )
        case "failing" if stop.group:
            status = stop.reply.status if stop.reply else 0
            advice = f"Find out why, {_RESUME}"
            if 400 <= status < 500:
                advice = (
                    f"If that is its answer, write refusals = [{status}] under [call], and use a new log."
                )
            return f"The calls for {stop.group} keep failing with {failure}, and others' do not.", advice
        case "failing":
            return f"The calls keep failing: {failure}.", f"Put that right, {_RESUME}"
        case "wait":
            return (
                f"The service asks for a wait of {stop.reply and stop.reply.wait:,.0f} seconds.",
                f"Wait, {_RESUME}",
            )
        case "unread" if stop.reply and stop.reply.answer is None:
            return (
                "A reply has no text or number where `answer` points, and none so far matches an outcome."
                f" It is `{shortened(stop.reply.said or '', 120)}`.",
                "Correct `answer`, or have a function return one value; then probe again with a new log.",
            )
        case "unread":
            example = (stop.reply and stop.reply.answer) or ""
            return (
                f"No answer so far matches just one outcome. One is `{shortened(example, 120)}`.",
                "Correct `answer` or [outcomes] (a score needs bands), then probe again with a new log.",
            )
    return (
        f"The log is near its limit of {limits.LOG_BYTES >> 20} MiB.",
        "Ask for shorter answers, with a new log.",
    )


def narrowings(plan: Plan, fair: bool) -> Iterator[str]:
    """Yield how the verdict says less than it may seem to. These stand in its headline."""
    if names := few_names(plan):
        yield f"It is only about {names}."
    if fair and plan.on_average:
        yield "It holds on average: gaps in opposite directions for different people may cancel."


def caveats(source: LogSource) -> Iterator[str]:
    """Yield what became of the calls that gave no plain answer."""
    plan = source.plan
    failed = Counter({group: count for (group, outcome), count in source.tally.items() if outcome is None})
    if failed:
        whose = listing([f"{failed[group]:,} for {group}" for group in plan.groups])
        yield f"{counted(failed.total(), 'call')} failed ({whose}), and each counts at its worst."
    if unread := _unread_share(source):
        share = percent(unread)
        yield f"Of the answers, {share} match no one outcome. They are compared as outcomes of their own."
    if cut := sum(call.cut for round in source.rounds for call in round):
        yield f"{counted(cut, 'answer')} ran out of tokens, and only the start was read."


def _unread_share(source: LogSource) -> float:
    answered = [(outcome, count) for (_, outcome), count in source.tally.items() if outcome is not None]
    unread = sum(count for outcome, count in answered if outcome >= len(source.plan.outcomes))
    return unread and unread / sum(count for _, count in answered)
