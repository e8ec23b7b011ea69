"""The verdicts with which the output of `tndpq metrics` opens."""

from collections.abc import Iterator, Sequence

from tndpq.numerals import p_value, proportion, significant
from tndpq.observational.results import Metrics, Part
from tndpq.observational.verdicts import WORST_FIRST, Decided
from tndpq.report.sentences import crossed
from tndpq.report.text.metrics.blocks import HEADS, MARGIN, Block, TextTable, VerdictLine, more, place
from tndpq.text import listing

_MOST_LINES, _MOST_SUBSETS = 3, 7


def finding_blocks(result: Metrics) -> Iterator[Block]:
    several = len(result.protected) > 1
    if several and len(result.criteria) > _MOST_LINES:
        yield from _grids(result.criteria)
        yield from _clearest(result.criteria)
    else:
        rows = []
        for each in result.criteria:
            subset = [crossed(each.protected)] if several else []
            rows.append([each.ruling.verdict.upper(), *subset, each.title, _evidence(each)])
        yield TextTable(rows, left=4, headed=False)
    if result.score:
        for part in result.singles:
            yield from _at_cutoffs(part, f"{part.by}: " if several else "", result.score.banded)


def _line(verdict: str, text: str) -> VerdictLine:
    return VerdictLine(f"{verdict.upper():{MARGIN}}{text}")


def _at_cutoffs(part: Part, lead: str, banded: bool) -> Iterator[str]:
    for verdict in WORST_FIRST:
        at = [significant(cutoff, 6) for cutoff in part.cutoffs_where(verdict)]
        if len(at) == len(part.cutoffs) > 1:
            every = "every cutoff tried" if banded else "every cutoff"
            yield _line(verdict, f"{lead}separation at {every} from {at[0]} to {at[-1]}")
        elif at:
            yield _line(verdict, f"{lead}separation at {'cutoffs' if at[1:] else 'cutoff'} {listing(at, 20)}")


def _grids(criteria: Sequence[Decided]) -> Iterator[Block]:
    """A row for each subset and a column for each criterion: those of the target, then of the score."""
    for about in dict.fromkeys(each.of for each in criteria):
        rows: dict[str, dict[str, str]] = {}
        for each in (each for each in criteria if each.of == about):
            verdict = "FAILS" if each.ruling.verdict == "fails" else each.ruling.verdict
            rows.setdefault(crossed(each.protected), {})[each.title] = verdict
        titles = list(next(iter(rows.values())))
        shown = [[name, *verdicts.values()] for name, verdicts in rows.items()][:_MOST_SUBSETS]
        yield TextTable([["", *titles], *shown], left=len(titles) + 1)
        failing = sum("FAILS" in verdicts.values() for verdicts in list(rows.values())[_MOST_SUBSETS:])
        for line in more(len(rows) - len(shown), "more row"):
            yield f"{line} A criterion fails in {failing} of them."


def _clearest(criteria: Sequence[Decided]) -> Iterator[str]:
    """The evidence for one failure of each subset that has no smaller subset failing."""
    shown: list[set[str]] = []
    for each in criteria:
        if each.ruling.verdict == "fails" and not any(part <= set(each.protected) for part in shown):
            shown.append(set(each.protected))
            yield _line("fails", f"{crossed(each.protected)}, {each.title}: {_evidence(each)}")


def _evidence(criterion: Decided) -> str:
    gap, overall = criterion.clearest, criterion.ruling.p_value
    if not criterion.measured:
        return criterion.reason
    if gap is None:
        return criterion.reason if overall is None else p_value(overall)
    higher, lower = (f"{proportion(end.rate.value)} ({end.who.label})" for end in (gap.higher, gap.lower))
    said = f"{HEADS[gap.rate]} {higher} vs {lower}" + (f" in {place(gap.stratum)}" if gap.stratum else "")
    if criterion.pair_p is not None:
        return f"{said}, {p_value(criterion.pair_p)}"
    return said if overall is None else f"{said}; overall {p_value(overall)}"
