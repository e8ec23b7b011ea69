"""The output of `tndpq metrics`, made from its `--json` object: the findings first, then the figures."""

import textwrap
from collections.abc import Iterator
from fractions import Fraction

from tndpq.kernel.trusted import rejects
from tndpq.numerals import p_value
from tndpq.report.text.metrics import parts
from tndpq.report.text.metrics.findings import MARGIN, finding_blocks
from tndpq.report.text.metrics.parts import HEADS, Block, Json, TextTable, count, crossed, figure
from tndpq.report.text.terminal import table, width
from tndpq.text import counted, printable

__all__ = ["TextTable", "metrics_blocks", "metrics_lines"]

WIDTH = 100
_GROUPS_WITH_INTERVALS = 6
_NARROWEST_TEXT = 16
_ROWS_FOR_SEVERAL = 8


def metrics_lines(result: Json) -> Iterator[str]:
    for block in metrics_blocks(result):
        if isinstance(block, TextTable):
            yield from _table_lines(block)
        else:
            hanging = " " * (MARGIN if block.startswith(("FAILS", "HOLDS", "UNDECIDED", " ")) else 2)
            wrapper = textwrap.TextWrapper(WIDTH, "", hanging, break_on_hyphens=False, break_long_words=False)
            yield from wrapper.wrap(printable(block)) or [""]


def _table_lines(block: TextTable) -> list[str]:
    """Where it is too wide, its widest column of text runs on in further lines."""
    lines = table(block.rows, block.left)
    if (excess := max(map(width, lines)) - WIDTH) <= 0:
        return lines
    widest, at = max(
        (width(printable(cell)), at) for row in block.rows for at, cell in enumerate(row[: block.left])
    )
    room = max(widest - excess, _NARROWEST_TEXT)
    wrapper = textwrap.TextWrapper(room, "", "  ", break_on_hyphens=False, break_long_words=False)
    rows: list[list[str]] = []
    for row in block.rows:
        first, *rest = wrapper.wrap(printable(row[at])) or [""]
        rows.append([*row[:at], first, *row[at + 1 :]])
        rows += ([*[""] * at, part, *[""] * (len(row) - at - 1)] for part in rest)
    return table(rows, block.left)


def metrics_blocks(result: Json) -> Iterator[Block]:
    """Sentences and tables. An empty sentence parts the sections."""
    flag, score = result["positive"], result["score"]
    bare = not (result["outcome"] or score or result["favourable"] or result["given"])
    asked = not flag or result["reference"] or result["every_subset"]
    sections: list[Iterator[Block] | None] = [
        finding_blocks(result),
        _rates(result) if flag else None,
        _conflicts(result),
        parts.score_blocks(result) if score else None,
        parts.impact_blocks(result["impact"], f"with {result['favourable']}") if result["impact"] else None,
        _score_impact(score) if score and score["impact"] else None,
        parts.strata_blocks(result) if result["disparity"] else None,
        parts.distribution_blocks(result) if not flag or result["reference"] else None,
        parts.distance_blocks(result, parts.MOST_ROWS if asked else 3) if bare or asked else None,
        _basis(result),
    ]
    against = f" against {result['outcome']}" if result["outcome"] else ""
    given = f", given {', '.join(result['given'])}" if result["given"] else ""
    lead = f"Target {flag or result['target']}{against}, by {', '.join(result['protected'])}{given}"
    yield f"{lead}. {result['basis']['rows_in_words']}."
    for section in sections:
        if blocks := list(section or ()):
            yield from ("", *blocks)


def _rates(result: Json) -> Iterator[Block]:
    outcome, shown = result["outcome"], _fitting(result)
    sample = not result["basis"]["exact"]
    below = bool(outcome) and sample and len(shown) <= _GROUPS_WITH_INTERVALS
    names = list(HEADS) if outcome else ["selection"]
    counts = ["tp", "fn", "fp", "tn"] if outcome else ["n"]
    level = f"{1 - result['basis']['alpha']:.1%}".replace(".0%", "%") + " interval"
    heads = [name if name == "n" else name.upper() for name in counts] + [HEADS[name] for name in names]
    beside = sample and not outcome
    rows = [["group" if result["protected"][1:] else result["protected"][0], *heads, *[level] * beside]]
    for group in shown:
        rates = [group["rates"][name] for name in names]
        cells = [count(group[name]) for name in counts] + [figure(rate and rate["value"]) for rate in rates]
        if beside:
            cells.append(f"{rates[0]['low']:.3f} to {rates[0]['high']:.3f}")
        rows.append([group["label"], *cells])
        if below:
            rows.append([f"  {level}", *[""] * len(counts), *map(_interval, rates)])
    yield TextTable(rows)
    yield from parts.more(len(result["groups"]) - len(shown), "more group")


def _fitting(result: Json) -> list[Json]:
    """The largest groups of each variable, and in the room that is left those of the whole intersection."""
    protected, shown = result["protected"], list[Json]()
    gaps = [gap for each in result["criteria"] if each["verdict"] == "fails" for gap in each["gaps"]]
    named = {gap[end]["label"] for gap in gaps for end in ("higher", "lower")}

    def of(names: list[str]) -> list[Json]:
        return [group for group in result["groups"] if group["protected"] == names]

    if len(protected) == 1:
        return parts.largest(of(protected), parts.MOST_ROWS, named)
    # A variable with few groups leaves its room to the others.
    for done, groups in enumerate(sorted((of([name]) for name in protected), key=len)):
        share = (_ROWS_FOR_SEVERAL - len(shown)) // (len(protected) - done)
        shown += parts.largest(groups, max(2, share), named)
    shown += parts.largest(of(protected), max(0, _ROWS_FOR_SEVERAL - len(shown)), named)
    return sorted(shown, key=result["groups"].index)


def _interval(rate: Json | None) -> str:
    if rate is None or rate["low"] is None:
        return ""
    return "–".join(f"{rate[end]:.2f}".replace("0.", ".").replace("1.00", "1") for end in ("low", "high"))


def _conflicts(result: Json) -> Iterator[Block]:
    """Of the first protected variable, so that the output stays short."""
    for conflict in result["conflicts"][:1]:
        applying = [each for each in conflict["impossibilities"] if each["applies"]]
        pairwise = [each for each in applying if each["name"] != "calibration_balance"]
        ends = ["at most one of independence, separation and sufficiency can hold"] * (len(pairwise) == 3)
        ends += [
            each["conclusion"].lower() for each in applying if not (len(pairwise) == 3 and each in pairwise)
        ]
        if ends:
            gap = conflict["base_rates"]
            rates = f"{gap['higher']['value']:.3f} vs {gap['lower']['value']:.3f}"
            p = "" if gap["p_adjusted"] is None else f", {p_value(gap['p_adjusted'])}"
            doubt = not rejects(gap["p_adjusted"] or 0, Fraction(result["basis"]["alpha"]))
            link = ", perhaps by chance. If they truly do," if doubt else ", so"
            differ = f"Base rates differ by {crossed(conflict)} in these rows ({rates}{p})"
            yield f"{differ}{link} {'; and '.join(ends)}."
        if ratio := conflict["fpr_ratio"]:
            yield (
                f"FPR of {ratio['higher']['label']} over {ratio['lower']['label']}: {ratio['product']:.3f} = "
                f"{ratio['base_odds']:.3f} (base odds) × {ratio['ppv_odds']:.3f} (PPV odds) × "
                f"{ratio['tpr']:.3f} (TPR)."
            )


def _score_impact(score: Json) -> Iterator[Block]:
    what = f"with {score['name']} above its median of {score['median']:g} (as if higher were better)"
    return parts.impact_blocks(score["impact"], what)


def _basis(result: Json) -> Iterator[Block]:
    basis, score = result["basis"], result["score"]
    if result["without_outcome"]:
        yield f"Rows with no outcome, left out of all that needs one: {count(result['without_outcome'])}."
    if score and score["without_score"]:
        yield f"Rows with no score, left out of all that needs one: {count(score['without_score'])}."
    if result["outcome"]:
        yield result["outcome_note"]
    within = f"Gaps up to {result['tolerance']:g} are allowed. " * bool(result["tolerance"])
    if basis["exact"]:
        yield f"{within}The table is taken as the whole classifier, so there are no tests."
    else:
        tests = f"shared by {counted(basis['tests'], 'test')}: {basis['alpha'] / basis['tests']:.2g} each"
        level = f"α = {basis['alpha']:g}" + f" {tests}" * (basis["tests"] > 1)
        yield f"{within}The rows are taken as a sample, with {level}."
    if any(each["verdict"] == "undecided" for each in result["criteria"]):
        advice = (
            ""
            if basis["exact"] or within
            else ": only --tolerance or --exact can show that a criterion holds"
        )
        yield f"Undecided is not a pass{advice}."
    if basis["certificate"]:
        yield f"Check the certificate with: {basis['recheck']}"
