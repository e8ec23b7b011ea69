"""The output of `tndpq metrics`, made from its `--json` object: the findings first, then the figures."""

import textwrap
from collections.abc import Iterator, Sequence

from tndpq.report import metrics_text_parts as parts
from tndpq.report.metrics_text_parts import Block, Json, Table, count, crossed, figure, place, shown_p
from tndpq.report.terminal import table
from tndpq.text import counted, listing

__all__ = ["Table", "metrics_blocks", "metrics_lines"]

WIDTH = 100
_GROUPS_WITH_INTERVALS = 6
_VERDICTS = ("fails", "undecided", "holds")
_HEADS = {"base": "base", "selection": "selected", "fpr": "FPR", "fnr": "FNR", "ppv": "PPV", "npv": "NPV"}


def metrics_lines(result: Json) -> Iterator[str]:
    for block in metrics_blocks(result):
        if isinstance(block, Table):
            yield from table(block.rows, block.left)
        else:
            yield from textwrap.wrap(
                block, WIDTH, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False,
                replace_whitespace=False, expand_tabs=False,
            ) or [""]  # fmt: skip


def metrics_blocks(result: Json) -> Iterator[Block]:
    """Sentences and tables. An empty sentence parts the sections."""
    flag, score = result["positive"], result["score"]
    distances = not flag or result["reference"] or result["every_subset"] or not result["outcome"]
    sections: list[Iterator[Block] | None] = [
        _findings(result),
        _rates(result) if flag else None,
        _conflicts(result),
        parts.score_blocks(result) if score else None,
        parts.impact_blocks(result["impact"], f"with {result['favourable']}") if result["impact"] else None,
        _score_impact(score) if score and score["impact"] else None,
        parts.strata_blocks(result) if result["disparity"] else None,
        parts.distribution_blocks(result) if not flag or result["reference"] else None,
        parts.distance_blocks(result) if distances else None,
        _basis(result),
    ]
    against = f" against {result['outcome']}" if result["outcome"] else ""
    given = f", given {', '.join(result['given'])}" if result["given"] else ""
    lead = f"Target {flag or result['target']}{against}, by {', '.join(result['protected'])}{given}"
    yield f"{lead}. {result['basis']['rows_in_words']}."
    for section in sections:
        if blocks := list(section or ()):
            yield from ("", *blocks)


def _findings(result: Json) -> Iterator[Block]:
    criteria, several = result["criteria"], len(result["protected"]) > 1
    if several and len(criteria) > 9:
        yield from _findings_in_brief(criteria)
    else:
        rows = [
            [each["verdict"].upper(), *[crossed(each)] * several, each["title"], _evidence(each)]
            for each in criteria
        ]
        yield Table(rows, left=4, headed=False)
    cutoffs = result["score"]["cutoffs"] if result["score"] else []
    for name in result["protected"]:
        own = [each for each in cutoffs if each["protected"] == [name]]
        for verdict in _VERDICTS:
            at = [f"{each['cutoff']:g}" for each in own if each["verdict"] == verdict]
            span = (
                f"every cutoff{' tried' * result['score']['banded']} from {at[0]} to {at[-1]}" if at else ""
            )
            where = span if len(at) == len(own) > 1 else f"cutoff{'s' * (len(at) > 1)} {listing(at, 20)}"
            yield from [f"{verdict.upper():9}  {f'{name}: ' * several}separation at {where}"] * bool(at)


def _findings_in_brief(criteria: Sequence[Json]) -> Iterator[Block]:
    """For each subset, its criteria by verdict, and the clearest gap among those that fail."""
    for name in dict.fromkeys(map(crossed, criteria)):
        for verdict in _VERDICTS:
            alike = [each for each in criteria if (crossed(each), each["verdict"]) == (name, verdict)]
            if alike:
                evidence = (
                    f" ({shown_p(_p(alike[0]))})" if len(alike) == 1 and _p(alike[0]) is not None else ""
                )
                yield f"{verdict.upper():9}  {name}: {', '.join(each['title'] for each in alike)}{evidence}"
            if verdict == "fails" and (gaps := [gap for each in alike for gap in each["gaps"]]):
                yield f"{'':11}{_gap(_clearest(gaps))}"


def _clearest(gaps: Sequence[Json]) -> Json:
    return min(gaps, key=lambda gap: (gap["p_value"] or 0, -gap["difference"]))


def _gap(gap: Json) -> str:
    higher, lower = (f"{gap[end]['value']:.3f} {gap[end]['label']}" for end in ("higher", "lower"))
    return f"{_HEADS[gap['rate']]} {higher} vs {lower}" + f" in {place(gap['stratum'])}" * bool(
        gap["stratum"]
    )


def _p(criterion: Json) -> float | None:
    """Fisher's where the gap is the only one that could be named, and else the stratified test's."""
    gap = _clearest(criterion["gaps"]) if criterion["gaps"] else None
    fisher = gap["p_value"] if gap and gap["pairs"] == 1 else None
    p: float | None = criterion["p_value"] if fisher is None else fisher
    return p


def _evidence(criterion: Json) -> str:
    gaps, p = criterion["gaps"], _p(criterion)
    if criterion["verdict"] == "holds" or (
        criterion["verdict"] == "undecided" and criterion["p_value"] is None
    ):
        return str(criterion["reason"])
    said = [_gap(_clearest(gaps))] if gaps else ["the score in bands"] * criterion["banded"]
    return ", ".join(filter(None, [*said, shown_p(p)])) or str(criterion["reason"])


def _rates(result: Json) -> Iterator[Block]:
    outcome, subsets = result["outcome"], dict[str, list[Json]]()
    for group in result["groups"]:
        subsets.setdefault(crossed(group), []).append(group)
    shown = [group for groups in subsets.values() for group in parts.largest(groups)]
    sample = not result["basis"]["exact"]
    below = bool(outcome) and sample and len(shown) <= _GROUPS_WITH_INTERVALS
    names = list(_HEADS) if outcome else ["selection"]
    counts = ["n"] * (not below) + ["tp", "fn", "fp", "tn"] * bool(outcome)
    level = f"{1 - result['basis']['alpha']:.1%}".replace(".0%", "%") + " interval"
    heads = [name if name == "n" else name.upper() for name in counts] + [_HEADS[name] for name in names]
    beside = sample and not outcome
    rows = [[", ".join(result["protected"]), *heads, *[level] * beside]]
    for group in shown:
        rates = [group["rates"][name] for name in names]
        cells = [count(group[name]) for name in counts] + [figure(rate and rate["value"]) for rate in rates]
        if beside:
            cells.append(f"{rates[0]['low']:.3f} to {rates[0]['high']:.3f}")
        rows.append([_name(group, result), *cells])
        if below:
            rows.append([f"  {level}", *[""] * len(counts), *map(_interval, rates)])
    yield Table(rows)
    yield from parts.more(len(result["groups"]) - len(shown), "smaller group")


def _name(group: Json, result: Json) -> str:
    """A value alone, unless it would not say which variable it is of."""
    (name, *more), label = group["protected"], str(group["label"])
    unclear = group["missing"] or not label[0].isalpha() or label in ("true", "false", "yes", "no")
    return f"{name}: {label}" if unclear and not more and len(result["protected"]) > 1 else label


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
            p = f", {shown_p(gap['p_adjusted'])}" * (gap["p_adjusted"] is not None)
            differ = f"Base rates differ by {crossed(conflict)} in these rows ({rates}{p})"
            yield f"{differ}, so {'; and '.join(ends)}."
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
