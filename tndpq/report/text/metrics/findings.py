"""The verdicts with which the output of `tndpq metrics` opens."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from tndpq.kernel.trusted import rejects
from tndpq.numerals import p_value
from tndpq.report.text.metrics.parts import HEADS, Block, Json, TextTable, crossed, more, place
from tndpq.text import listing

MARGIN = len("UNDECIDED  ")
_VERDICTS = ("fails", "undecided", "holds")
_MOST_LINES, _MOST_SUBSETS = 3, 7


def finding_blocks(result: Json) -> Iterator[Block]:
    criteria, several = result["criteria"], len(result["protected"]) > 1
    if several and len(criteria) > _MOST_LINES:
        yield from _grids(criteria)
        yield from _clearest(criteria, result)
    else:
        rows = [
            [each["verdict"].upper(), *[crossed(each)] * several, each["title"], _evidence(each, result)]
            for each in criteria
        ]
        yield TextTable(rows, left=4, headed=False)
    if score := result["score"]:
        for name in result["protected"]:
            cutoffs = [each for each in score["cutoffs"] if each["protected"] == [name]]
            yield from _at_cutoffs(cutoffs, f"{name}: " * several, score["banded"])


def _line(verdict: str, text: str) -> str:
    return f"{verdict.upper():{MARGIN}}{text}"


def _at_cutoffs(cutoffs: Sequence[Json], lead: str, banded: bool) -> Iterator[str]:
    for verdict in _VERDICTS:
        at = [f"{each['cutoff']:g}" for each in cutoffs if each["verdict"] == verdict]
        if len(at) == len(cutoffs) > 1:
            yield _line(
                verdict, f"{lead}separation at every cutoff{' tried' * banded} from {at[0]} to {at[-1]}"
            )
        elif at:
            yield _line(verdict, f"{lead}separation at cutoff{'s' * (len(at) > 1)} {listing(at, 20)}")


def _grids(criteria: Sequence[Json]) -> Iterator[Block]:
    """A row for each subset and a column for each criterion: those of the target, then of the score."""
    for about in dict.fromkeys(each["of"] for each in criteria):
        rows: dict[str, dict[str, str]] = {}
        for each in (each for each in criteria if each["of"] == about):
            verdict = "FAILS" if each["verdict"] == "fails" else each["verdict"]
            rows.setdefault(crossed(each), {})[each["title"]] = verdict
        titles = list(next(iter(rows.values())))
        shown = [[name, *verdicts.values()] for name, verdicts in rows.items()][:_MOST_SUBSETS]
        yield TextTable([["", *titles], *shown], left=len(titles) + 1)
        failing = sum("FAILS" in verdicts.values() for verdicts in list(rows.values())[_MOST_SUBSETS:])
        yield from (
            f"{line} A criterion fails in {failing} of them."
            for line in more(len(rows) - len(shown), "more row")
        )


def _clearest(criteria: Sequence[Json], result: Json) -> Iterator[str]:
    """The evidence for one failure of each subset that has no smaller subset failing."""
    shown: list[set[str]] = []
    for each in criteria:
        if each["verdict"] == "fails" and not any(part <= set(each["protected"]) for part in shown):
            shown.append(set(each["protected"]))
            yield _line("fails", f"{crossed(each)}, {each['title']}: {_evidence(each, result)}")


def _evidence(criterion: Json, result: Json) -> str:
    """The clearest gap. Its p is Fisher's, unless that would not be the one that the verdict turns on."""
    verdict, gaps, overall = criterion["verdict"], criterion["gaps"], criterion["p_value"]
    level = Fraction(result["basis"]["alpha"]) / result["basis"]["tests"]
    p_explains = overall is not None and not result["tolerance"]
    by_part = criterion["rule"] == "subset" and criterion["failed_parts"]
    if verdict == "holds" or by_part or (verdict == "undecided" and not p_explains):
        return str(criterion["reason"])
    if not gaps:
        return str(criterion["reason"]) if overall is None else p_value(overall)
    gap = min(gaps, key=lambda each: (each["p_value"] or 0, -each["difference"]))
    higher, lower = (f"{gap[end]['value']:.3f} ({gap[end]['label']})" for end in ("higher", "lower"))
    said = f"{HEADS[gap['rate']]} {higher} vs {lower}"
    said += f" in {place(gap['stratum'])}" if gap["stratum"] else ""
    fisher = gap["p_value"] if gap["pairs"] == 1 else None
    if fisher is not None and rejects(fisher, level) == rejects(overall, level):
        return f"{said}, {p_value(fisher)}"
    return said if overall is None else f"{said}; overall {p_value(overall)}"
