"""What a whole proof file amounts to, in words."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from tndpq.checker.file_summary import FileSummary, TestCount
from tndpq.kernel.evidence import Scrutiny
from tndpq.kernel.judgments import Counterfactual, FairnessClaim
from tndpq.kernel.reservations import AlphaOverspent, Untested
from tndpq.kernel.step import Theorem
from tndpq.messages.caveats import scrutiny_text, theorem_assumption
from tndpq.messages.origins import origin_text, recodings, typings
from tndpq.messages.reservations import reports
from tndpq.numerals import in_points, significant
from tndpq.syntax import printer
from tndpq.text import counted, listing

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


def open_lines(standing: FileSummary) -> Iterator[str]:
    for each in standing.open:
        where = f"line {each.line}" + ("" if each.file == standing.file else f" of {each.file}")
        yield f"open question ({where}), undecided: {each.question}"


def file_remarks(standing: FileSummary) -> list[str]:
    """What stands beside derivations that are shown apart from their file. Each marks its own assumption."""
    within = 0 < standing.tests.made <= standing.tests.over
    return [*open_lines(standing), *([tests_text(standing.tests)] if within else []), *_gaps(standing)]


def cautions(standing: FileSummary) -> list[str]:
    """All that keeps "valid" from meaning "fair", for the headline."""
    bad = [*standing.unfair, *standing.worse]
    bad = sorted(bad, key=lambda each: not isinstance(each.judgment, Counterfactual))
    unfair = [f"proves {verdicts_text(bad, 2)}"] if bad else []
    return [*unfair, *_gaps(standing), *_assumptions(standing)]


def _gaps(standing: FileSummary) -> list[str]:
    said = []
    if standing.open:
        said.append(f"undecided: {counted(len(standing.open), 'question')} left open")
    if standing.without_verdict:
        said.append(f"no verdict on {names_text(standing.without_verdict)}")
    if standing.supposed:
        said.append(f"{counted(len(standing.supposed), 'verdict')} supposed, not proved")
    if standing.tests.made > standing.tests.over:
        said.append(tests_text(standing.tests))
    said += _reservations(standing)
    said += _provenance(standing)
    if lines := standing.invisible:
        numbers = listing([str(line) for line in lines], _MOST)
        said.append(f"invisible characters on line{'s' if lines[1:] else ''} {numbers}")
    return said


def _reservations(standing: FileSummary) -> Iterator[str]:
    told = AlphaOverspent | Untested  # The count of tests and the assumptions have their own words.
    fresh = (
        each for each in standing.reservations if each.waiver in standing.waived or not isinstance(each, told)
    )
    yield from (each.remark() for each in reports(fresh, standing.waived))
    if groups := standing.groups:
        yield f"whole groups ({groups.file}): {groups_text(groups)}"
    elif "groups" in standing.waived:
        yield "waived (--twins-only): whole groups are not compared"
    elif standing.of_twins and standing.fair:
        yield "twins only: whole groups are not compared"


def groups_text(groups: FileSummary) -> str:
    if groups.outcome == "unfair":
        return f"proves {verdicts_text(groups.unfair, 2)}"
    if groups.outcome != "fair":
        asked = {name for each in groups.open if each.claim for name in each.claim.variables}
        unasked = tuple(name for name in groups.without_verdict if name not in asked)
        return f"undecided, and not asked about {names_text(unasked)}" if unasked else "undecided"
    said = [f"proves {verdicts_text(groups.fair, 2)}"] if groups.fair else []
    if groups.screening:
        said.append(f"no gap is shown, with room for one of {in_points(groups.screening.room)} points")
    waived = [each.waiver for each in reports(groups.reservations, groups.waived) if each.waiver]
    return ", and otherwise ".join(said) + (
        f", waived ({', '.join(dict.fromkeys(waived))})" if waived else ""
    )


def _provenance(standing: FileSummary) -> Iterator[str]:
    said = standing.provenance
    if said.applied:
        yield f"counted after {listing([f'`{line}`' for line in said.applied], len(said.applied))}"
    if said.confirmed:
        yield f"confirmed: {said.confirmed}"
    elif said.origin:
        model = origin_text(said.origin)
        claim = f"{model} gave these answers" if said.table else f"the plain model is that of {model}"
        yield f"NOT confirmed: that {claim}" + (" (give --model)" if said.handed or not said.table else "")
    yield from recodings(said.handed)
    if standing.fair:
        yield from typings(list(said.telling_types(standing.theory.protected)))


def _assumptions(standing: FileSummary) -> Iterator[str]:
    """Each assumption once, with the weakest test of it."""
    tested: dict[str, list[Scrutiny]] = {}
    for theorem in standing.fair:
        if theorem.assumed and isinstance(theorem.judgment, FairnessClaim):
            found = tested.setdefault(theorem_assumption(theorem, standing.theory), [])
            found += filter(None, [theorem.evidence.scrutiny])
    for assumption, found in tested.items():
        weakest = max(found, key=lambda each: (each.untested, each.missed or 0), default=None)
        yield f"fair only if it is assumed {assumption}" + (f" ({scrutiny_text(weakest)})" if weakest else "")
    if any(theorem.assumed for theorem in standing.unfair):
        yield "the causal `unfair` holds only if the graph is right"


def verdicts_text(theorems: Sequence[Theorem], most: int = _MOST) -> str:
    return listing([*dict.fromkeys(f"`{printer.judgment(each.judgment)}`" for each in theorems)], most)
