"""The output of `tndpq metrics`: the findings first, then the figures."""

from collections.abc import Iterable, Iterator

from tndpq.numerals import UNDEFINED, fixed, p_value, proportion, proportions_apart, rough_amount, significant
from tndpq.observational.impossibilities import OF_A_SCORE
from tndpq.observational.measures.rates import Group, Rate, RateName
from tndpq.observational.results import Metrics, Part
from tndpq.report.criteria import lacking_sentences
from tndpq.report.sentences import interval_words
from tndpq.report.text.blocks import MOST_ROWS, Block, TextTable, more, verdict_line
from tndpq.report.text.metrics import parts
from tndpq.report.text.metrics.findings import HEADS, finding_blocks
from tndpq.report.text.slices import slice_blocks
from tndpq.text import counted

_GROUPS_WITH_INTERVALS = 6
_ROWS_FOR_SEVERAL = 8


def metrics_blocks(result: Metrics) -> Iterator[Block]:
    """Sentences and tables. An empty sentence parts the sections."""
    against = f" against {result.outcome}" if result.outcome else ""
    given = f", given {', '.join(result.given)}" if result.given else ""
    given += f", adjusting for {', '.join(result.adjust)}" if result.adjust else ""
    role = "Scores in" if result.score and result.score.alone else "Target"
    lead = f"{role} {result.positive or result.target}{against}, by {', '.join(result.protected)}{given}"
    yield f"{lead}. {result.basis.rows_in_words}."
    if result.basis.where:
        yield f"Filters: {'; '.join(result.basis.where)}."
    yield from lacking_sentences(result)
    yield from (f"note: {note}" for note in result.notes)
    for section in _sections(result):
        if blocks := list(section):
            yield from ("", *blocks)


def _sections(result: Metrics) -> Iterator[Iterable[Block]]:
    score = result.score
    yield finding_blocks(result)
    if result.by and result.slices and result.slices_summary:
        yield [*slice_blocks(result.by, result.slices, result.controls), result.slices_summary]
    if result.positive:
        yield _rates(result)
    yield _conflicts(result.singles[0])  # Of the first variable alone, so that the output stays short.
    if score:
        yield parts.score_blocks(result, score)
    if result.impact_given:
        yield parts.impact_given_blocks(result)
    if result.impact:
        yield parts.impact_blocks(result.impact, f"with {result.favourable}", result.given)
    if score and score.impact:
        what = f"with {score.name} {score.side} its median of {significant(score.median, 6)}"
        what += "" if score.favourable else " (as if higher were better)"
        yield parts.impact_blocks(score.impact, what, result.given)
    if result.disparity:
        yield parts.strata_blocks(result)
    if not (result.positive or (score and score.alone)) or result.reference:
        yield parts.distribution_blocks(result)
    if result.of_distributions:
        yield parts.distance_blocks(result, MOST_ROWS)
    elif not (result.outcome or score or result.favourable or result.given):
        yield parts.distance_blocks(result, 3)
    if result.risk:
        yield parts.risk_blocks(result.risk)
    yield _basis(result)
    if result.required:
        yield [verdict_line(result.required.verdict, result.required.summary)]


def _rates(result: Metrics) -> Iterator[Block]:
    outcome, shown, sample = result.outcome, _fitting(result), not result.basis.exact
    names: list[RateName] = list(HEADS) if outcome else ["selection"]
    level = interval_words(result.basis.alpha)
    heads = [*(("TP", "FN", "FP", "TN") if outcome else ("n",)), *map(HEADS.__getitem__, names)]
    if sample and not outcome:
        heads.append(level)
    rows = [["group" if result.protected[1:] else result.protected[0], *heads]]
    values = [[rate.value for group in shown if (rate := group.rates[name])] for name in names]
    digits = [dict(zip(column, proportions_apart(*column), strict=True)) for column in values]
    for group in shown:
        counts = (group.tp, group.fn, group.fp, group.tn) if outcome else (group.n,)
        rates = [group.rates[name] for name in names]
        cells = [rough_amount(count or 0) for count in counts]
        cells += [words[rate.value] if rate else UNDEFINED for words, rate in zip(digits, rates, strict=True)]
        if sample and not outcome and (rate := rates[0]):
            cells.append(f"{proportion(rate.low)} to {proportion(rate.high)}")
        rows.append([group.who.label, *cells])
        if sample and outcome and len(shown) <= _GROUPS_WITH_INTERVALS:
            rows.append([f"  {level}", *("" for _ in counts), *map(_interval, rates)])
    yield TextTable(rows)
    yield from more(len(result.groups) - len(shown), "more group")


def _fitting(result: Metrics) -> list[Group]:
    """The largest groups of each variable, and in the room that is left those of the whole intersection."""
    whole, shown = result.parts[result.protected].groups, list[Group]()
    gaps = [gap for each in result.criteria if each.verdict == "fails" for gap in each.gaps]
    named = {end.who.label for gap in gaps for end in (gap.higher, gap.lower)}
    if len(result.protected) == 1:
        return parts.fitting(whole, MOST_ROWS, named)
    # A variable with few groups leaves its room to the others.
    for done, groups in enumerate(sorted((part.groups for part in result.singles), key=len)):
        share = (_ROWS_FOR_SEVERAL - len(shown)) // (len(result.protected) - done)
        shown += parts.fitting(groups, max(2, share), named)
    shown += parts.fitting(whole, max(0, _ROWS_FOR_SEVERAL - len(shown)), named)
    return sorted(shown, key=result.groups.index)


def _interval(rate: Rate | None) -> str:
    if rate is None or rate.low is None:
        return ""
    return "–".join(fixed(end, 2).replace("0.", ".").replace("1.00", "1") for end in (rate.low, rate.high))


def _conflicts(part: Part) -> Iterator[Block]:
    if not (found := part.conflicts):
        return
    applying = [each for each in found.impossibilities if each.applies]
    ends = [each.conclusion.lower() for each in applying]
    if sum(each.name != OF_A_SCORE for each in applying) == 3:
        ends[:3] = ["at most one of independence, separation and sufficiency can hold exactly"]
    if ends and (gap := found.base_rates):
        rates = " vs ".join(proportions_apart(gap.higher.rate.value, gap.lower.rate.value))
        p = "" if gap.p_adjusted is None else f", {p_value(gap.p_adjusted)}"
        link = ", perhaps by chance. If they truly do," if found.doubtful else ", so"
        yield f"Base rates differ by {part.by} in these rows ({rates}{p}){link} {'; and '.join(ends)}."
    if ratio := found.fpr_ratio:
        factors = ratio.factors
        yield (
            f"FPR of {ratio.higher.label} over {ratio.lower.label}: {fixed(factors.product)} = "
            f"{fixed(factors.base_odds)} (base odds) × {fixed(factors.ppv_odds)} (PPV odds) × "
            f"{fixed(factors.tpr)} (TPR)."
        )


def _basis(result: Metrics) -> Iterator[Block]:
    basis = result.basis
    if result.outcome_note:
        yield result.outcome_note
    within = f"Gaps up to {significant(result.tolerance, 6)} are allowed. " if result.tolerance else ""
    if basis.exact:
        yield f"{within}The table is taken as the whole classifier, so there are no tests."
    else:
        level = f"α = {significant(basis.alpha, 6)}"
        if basis.tests > 1 or basis.looks:
            level += f" shared by {counted(basis.tests, 'test')}: {significant(result.level, 2)} each"
        level += f", for one of {basis.looks} looks" if basis.looks else ""
        yield f"{within}The rows are taken as a sample, with {level}."
    if any(each.verdict == "undecided" for each in result.criteria):
        advice = "only --tolerance or --exact can show that a criterion holds"
        yield (
            "Undecided is not a pass."
            if basis.exact or within or result.adjust
            else f"Undecided is not a pass: {advice}."
        )
    if basis.certificate:
        yield f"Check the certificate with: {basis.recheck}"
