"""The verdicts with which the output of `tndpq metrics` opens."""

from collections.abc import Iterator, Sequence

from tndpq.report.metrics_text_parts import HEADS, Block, Json, Table, crossed, place
from tndpq.text import listing, p_value

MARGIN = len("UNDECIDED  ")
_VERDICTS = ("fails", "undecided", "holds")
_MOST_LINES = 9


def finding_blocks(result: Json) -> Iterator[Block]:
    criteria, several = result["criteria"], len(result["protected"]) > 1
    if len(criteria) > _MOST_LINES:
        yield from _in_brief(criteria, result)
    else:
        rows = [
            [each["verdict"].upper(), *[crossed(each)] * several, each["title"], _evidence(each, result)]
            for each in criteria
        ]
        yield Table(rows, left=4, headed=False)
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


def _in_brief(criteria: Sequence[Json], result: Json) -> Iterator[str]:
    """For each subset, its criteria by verdict, with the evidence on one of them."""
    alike: dict[str, dict[str, list[Json]]] = {}
    for each in criteria:
        alike.setdefault(crossed(each), {verdict: [] for verdict in _VERDICTS})[each["verdict"]].append(each)
    for name, by_verdict in alike.items():
        for verdict, those in by_verdict.items():
            if those:
                yield _line(verdict, f"{name}: {', '.join(each['title'] for each in those)}")
            if those and those[0]["gaps"] and (verdict == "fails" or len(those) == 1):
                yield _line("", _evidence(those[0], result))


def _evidence(criterion: Json, result: Json) -> str:
    """The clearest gap. Its p is Fisher's, unless that would not be the one that the verdict turns on."""
    verdict, gaps, overall = criterion["verdict"], criterion["gaps"], criterion["p_value"]
    level = result["basis"]["alpha"] / result["basis"]["tests"]
    p_explains = overall is not None and not criterion["failed_parts"] and not result["tolerance"]
    if verdict == "holds" or (verdict == "undecided" and not p_explains):
        return str(criterion["reason"])
    if not gaps:
        return str(criterion["reason"]) if overall is None else p_value(overall)
    gap = min(gaps, key=lambda each: (each["p_value"] or 0, -each["difference"]))
    higher, lower = (f"{gap[end]['value']:.3f} ({gap[end]['label']})" for end in ("higher", "lower"))
    said = f"{HEADS[gap['rate']]} {higher} vs {lower}"
    said += f" in {place(gap['stratum'])}" if gap["stratum"] else ""
    fisher = gap["p_value"] if gap["pairs"] == 1 else None
    if fisher is not None and (fisher <= level) == (overall <= level):
        return f"{said}, {p_value(fisher)}"
    return said if overall is None else f"{said}; overall {p_value(overall)}"
