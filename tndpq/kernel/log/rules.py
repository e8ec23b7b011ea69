"""Rules that read a log of answers."""

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import Evidence
from tndpq.kernel.judgments import BetweenTwins, Frequency, Judgment
from tndpq.kernel.log.source import LogSource
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.step import Basis, Step
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Value


class NoLog(Refusal, code="not-ground", at="rule"):
    message = "this needs a log of answers"
    help = "`tndpq probe` writes one, and a certificate that names it"


class OtherQuestion(Refusal, code="mismatch"):
    message = "this is not the question that the log's plan fixed before its first call"
    note = "that is {planned}, about `{target}`, with α = {level}"
    help = "another question needs another probe"
    planned: Judgment
    target: str
    level: object


class BetsNotWon(Refusal, code="no-evidence"):
    message = "the bets on the log's {rounds} whole rounds {found}"
    help = "only the verdict that they reach first can be proved; if there is none, resume the probe"
    rounds: int
    found: str


def _log(theory: Theory) -> LogSource:
    if not isinstance(theory.source, LogSource):
        raise NoLog()
    return theory.source


def bets(step: Step, theory: Theory) -> BetweenTwins:
    """fair A within ε between twins rms r, or unfair A beyond ε between twins rms r, from a `log`.

    `fair` says that for each outcome and each two groups, the mean gap between twins is within ε, and the
    root mean square of people's own gaps within r. With `on average` in place of `rms r`, it says only the
    first. `unfair` denies it. Both are about the people and the names that the log's plan draws from.

    Each round is drawn again from the seed, and each answer is read again. The verdict is the first that the
    bets reach, so it is wrong with chance at most α wherever the probe stopped. A failed call counts at its
    worst. The question and α must be the plan's. No checker can see a discarded run, or a forged log.
    """
    step.takes(0)
    claim, log = step.claim_of(BetweenTwins), _log(theory)
    plan = log.plan
    asked = claim == plan.claim(claim.fair) and (theory.target, theory.level) == (plan.target, plan.alpha)
    require(asked, OtherQuestion(plan.claim(claim.fair), plan.target, plan.alpha))
    found = {None: "decide nothing", True: "show `fair`", False: "show `unfair`"}[log.bets.fair]
    require(log.bets.fair == claim.fair, BetsNotWon(len(log.rounds), found))
    step.rest_on("ground")
    step.tested(plan.alpha)
    step.evidence = Evidence(level=plan.alpha)
    step.basis = Basis(reservations=tuple(log.reservations(claim.fair)))
    return claim


def observation(step: Step, theory: Theory) -> Frequency:
    """In a `log`, it counts the calls that were answered: σ may name groups, and e names outcomes."""
    step.takes(0)
    claim, log = step.claim_of(Frequency), _log(theory)
    plan, given, event = log.plan, dict(claim.context), dict(claim.event)
    for variable in (*(given.keys() - {plan.protected}), *(event.keys() - {plan.target})):
        raise no.NoColumn(variable)
    hits = runs = 0
    for (group, outcome), count in log.tally.items():
        if outcome is not None and (not given or Value(group) in given[plan.protected]):
            runs += count
            hits += count * (Value(plan.outcome_names[outcome]) in event[plan.target])
    step.rest_on("ground")
    return Frequency(claim.context, claim.event, hits, runs)
