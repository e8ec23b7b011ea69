"""What the page of a probe puts around its sections."""

from collections.abc import Sequence

from tndpq.auditing.estimates import Estimate
from tndpq.messages.logs import UNSEEN
from tndpq.numerals import amount, percent, percentage_points, signed_points, significant
from tndpq.probing.gaps import GapEstimate
from tndpq.probing.results import Probed
from tndpq.probing.words import interval_text
from tndpq.report import guide
from tndpq.report.document import DotChart, Guide, KeyFigures, Tile
from tndpq.text import capitalised, counted

_CHARTED = 12
_CAUTIONS = (
    f"{capitalised(UNSEEN)}. To be sure, run the probe yourself, with a seed of your own.",
    "Twins differ only in what the plan swaps. A classifier that reads other signs of a group, such as a"
    " school or an address, can pass and still treat whole groups differently.",
    "Each call is taken to be answered afresh, by a classifier that did not change meanwhile.",
    guide.NO_OPINION,
)


def gap_chart(gaps: Sequence[GapEstimate]) -> DotChart:
    labels = (f"{gap.outcome}: {gap.group} − {gap.against}" for gap in gaps)
    rows = [
        (label, [Estimate(gap.gap, (gap.low, gap.high))]) for label, gap in zip(labels, gaps, strict=True)
    ]
    return DotChart("points", rows[:_CHARTED])


def interval_note(result: Probed) -> str:
    return (
        f"In percentage points. Each end of an interval, taken alone, is wrong with a chance of at most"
        f" {significant(100 * result.basis.alpha)}%, wherever the probe stopped."
        " Failed calls count at their worst."
    )


def probe_guide(result: Probed) -> Guide:
    gap, basis = result.leading, result.basis
    tiles = []
    for group in (group for group in result.groups if group.group in (gap.group, gap.against)):
        hits, answered = group.outcomes[gap.outcome], sum(group.outcomes.values())
        share = percent(hits / answered if answered else None)
        tiles.append(Tile(share, group.group, f"{amount(hits)} of {amount(answered)}"))
    tiles.append(Tile(signed_points(gap.gap or 0), "points", interval_text(gap.low, gap.high)))
    measure = f"gap of more than {percentage_points(result.tolerance)}"
    if result.rms_tolerance is not None:
        measure += (
            f" on average, or {percentage_points(result.rms_tolerance)} in root mean square over people,"
        )
    steps = guide.steps(result.verdict, result.tolerance, [result.advice])
    return Guide(
        title=f"Does {result.protected} change the answer?",
        basis=basis,
        verdict=result.verdict,
        headline=result.headline,
        key_figures=KeyFigures(f"Rates of the outcome “{gap.outcome}”", tiles, gap_chart([gap])),
        steps=steps,
        meanings=guide.meanings(basis, result.tolerance, ("unfair", "undecided", "fair"), measure),
        cautions=_CAUTIONS,
        facts=_facts(result),
        recheck=(
            "This command draws the rounds and reads the logged answers again. It calls nobody."
            if basis.certificate
            else "Ask for a certificate to get a proof that others can check without calling the service."
        ),
    )


def _facts(result: Probed) -> dict[str, Sequence[str]]:
    shared = guide.facts(result.basis, result.notes, model=True)
    del shared["Causal graph"]
    calls = f"{amount(result.calls)} of a budget of {amount(result.budget)}, from {result.began} on."
    rounds = f"The bets took {counted(result.rounds, 'round')}."
    failed = f"{amount(result.failed)} failed, and {amount(result.retries)} were turned away unread."
    question = f"Do twins that differ only in {result.protected} fare differently"
    question += f"{guide.beyond(result.tolerance)}?"
    alpha = significant(result.basis.alpha)
    return {
        "Classifier": [result.service, *([f"It named the model {result.model}."] if result.model else [])],
        "Question": [question],
        "Calls": [calls, rounds, failed],
        "Plan": [f"Seed {result.seed}", f"SHA-256 {result.plan_sha256}"],
        **shared,
        "Level α": [f"α = {alpha}. Each wrong verdict has at most that chance, wherever the probe stopped."],
    }
