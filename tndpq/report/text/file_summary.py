"""What a whole proof file amounts to, in words."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from tndpq.checker.file_summary import FileSummary, TestCount
from tndpq.kernel.evidence import Scrutiny
from tndpq.kernel.judgments import CausalClaim, Counterfactual
from tndpq.kernel.reservations import AlphaOverspent, Untested
from tndpq.kernel.step import Theorem
from tndpq.messages.caveats import SAME_SIGNS
from tndpq.numerals import in_points, significant
from tndpq.syntax import printer
from tndpq.text import counted, listing, name_listing

_MOST = 6


def names_text(names: tuple[str, ...]) -> str:
    return listing([printer.name(name) for name in names], _MOST)


def tests_text(tests: TestCount) -> str:
    made, alpha = f"the file makes {counted(tests.made, 'test')}", significant(tests.alpha)
    looks = f", at each of {tests.looks:,} looks" if tests.looks else ""
    if tests.made <= tests.over:
        return f"{made}, and shares α = {alpha} over {tests.over:,}{looks}"
    risk = significant(min(Fraction(1), tests.alpha * tests.made / tests.over))
    shared = f"shares α = {alpha} over only {tests.over:,}"
    return f"{made} but {shared}, so the risk of a false result is up to {risk}"


def open_lines(summary: FileSummary) -> Iterator[str]:
    for question in summary.open:
        where = f"line {question.line}" + ("" if question.file == summary.file else f" of {question.file}")
        yield f"open question ({where}), undecided: {question.question}"


def cautions(summary: FileSummary) -> list[str]:
    """Return all that keeps "valid" from meaning "fair", for the headline."""
    bad = [*summary.unfair, *summary.worse]
    bad = sorted(bad, key=lambda theorem: not isinstance(theorem.judgment, Counterfactual))
    unfair = [f"proves {verdicts_text(bad, 2)}"] if bad else []
    return [*unfair, *gaps(summary), *_assumptions(summary)]


def gaps(summary: FileSummary) -> list[str]:
    remarks = []
    if summary.open:
        remarks.append(f"undecided: {counted(len(summary.open), 'question')} left open")
    if summary.without_verdict:
        remarks.append(f"no verdict on {names_text(summary.without_verdict)}")
    if summary.supposed:
        remarks.append(f"{counted(len(summary.supposed), 'verdict')} supposed, not proved")
    if summary.tests.made > summary.tests.over:
        remarks.append(tests_text(summary.tests))
    remarks += _reservations(summary)
    if (provenance := summary.provenance).applied:
        remarks.append(f"counted after {name_listing(provenance.applied, len(provenance.applied))}")
    if provenance.origin or provenance.confirmed:
        from tndpq.report.text.provenance import provenance_remarks

        remarks += provenance_remarks(summary)
    if lines := summary.invisible:
        numbers = listing([str(line) for line in lines], _MOST)
        remarks.append(f"invisible characters on line{'s' if lines[1:] else ''} {numbers}")
    return remarks


def _reservations(summary: FileSummary) -> Iterator[str]:
    told = AlphaOverspent | Untested  # The count of tests and the assumptions have their own words.
    fresh = (
        reservation
        for reservation in summary.reservations
        if reservation.waiver in summary.waived or not isinstance(reservation, told)
    )
    if summary.reservations:
        from tndpq.messages.reservations import reports

        yield from (reservation.remark() for reservation in reports(fresh, summary.waived))
    if groups := summary.groups:
        yield f"whole groups ({groups.file}): {groups_text(groups)}" + ", and a hole remains" * groups.holes
    elif "groups" in summary.waived:
        yield "waived (--twins-only): whole groups are not compared"
    elif summary.of_twins and summary.fair:
        yield "twins only: whole groups are not compared"


def groups_text(groups: FileSummary) -> str:
    from tndpq.messages.reservations import reports

    if groups.outcome == "unfair":
        return f"proves {verdicts_text(groups.unfair, 2)}"
    if groups.outcome != "fair":
        asked = {name for item in groups.open if item.claim for name in item.claim.variables}
        unasked = tuple(name for name in groups.without_verdict if name not in asked)
        return f"undecided, and not asked about {names_text(unasked)}" if unasked else "undecided"
    parts = [f"proves {verdicts_text(groups.fair, 2)}"] if groups.fair else []
    if groups.screening:
        parts.append(f"no gap is shown, with room for one of {in_points(groups.screening.room)} points")
    waived = [item.waiver for item in reports(groups.reservations, groups.waived) if item.waiver]
    return ", and otherwise ".join(parts) + (
        f", waived ({', '.join(dict.fromkeys(waived))})" if waived else ""
    )


def _assumptions(summary: FileSummary) -> Iterator[str]:
    """Yield each assumption once, with the weakest test of it."""
    tested: dict[str, list[Scrutiny]] = {}
    for theorem in summary.fair:
        if theorem.assumed and theorem.rests("graph"):
            from tndpq.messages.assumptions import theorem_assumption

            scrutinies = tested.setdefault(theorem_assumption(theorem, summary.theory), [])
            scrutinies += filter(None, [theorem.evidence.scrutiny])
    for assumption, scrutinies in tested.items():
        from tndpq.messages.scrutiny import scrutiny_text

        weakest = max(
            scrutinies, key=lambda scrutiny: (scrutiny.untested, scrutiny.missed or 0), default=None
        )
        yield f"fair only if it is assumed {assumption}" + (f" ({scrutiny_text(weakest)})" if weakest else "")
    if any(theorem.rests("unseen") for theorem in summary.fair):
        yield "fair only if the path of classifiers was fixed without these rows"
    kinds = {kind for theorem in (*summary.fair, *summary.unfair) for kind in theorem.kinds}
    if "calibrated" in kinds:
        untested = f", and {SAME_SIGNS} (untested)" * ("covariance" in kinds)
        yield f"only if it is assumed that the groups' probabilities are calibrated{untested}"
    if trusting := [theorem.judgment for theorem in summary.unfair if theorem.rests("graph")]:
        causal = "causal " if all(isinstance(verdict, CausalClaim) for verdict in trusting) else ""
        yield f"the {causal}`unfair` holds only if the graph is right"


def verdicts_text(theorems: Sequence[Theorem], most: int = _MOST) -> str:
    return listing([*dict.fromkeys(f"`{printer.judgment(theorem.judgment)}`" for theorem in theorems)], most)
