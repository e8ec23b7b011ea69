"""The findings of `verify`, and its review of the inputs, in sentences."""

from collections.abc import Iterator

from tndpq.auditing import results
from tndpq.auditing.phrases import cell_words, cutoff_words
from tndpq.auditing.results import Finding, Verification
from tndpq.numerals import amount, fixed, in_points, p_value, percent
from tndpq.prose import Caveat, Prose, prose
from tndpq.report.adjusted import adjusted_sentences, gap_sentence
from tndpq.report.document import Paragraph
from tndpq.report.verify.twins import SHARED_PROXIES, twin_sentences
from tndpq.text import counted, group_words, listing

_PROXIES_SHOWN = 6


def marks(finding: Finding, whose: str) -> str:
    """Return what stands beside a finding's name, even where there is no room for its summary."""
    applies = {
        whose: whose,
        "assumed": finding.assumed,
        "untested": finding.assumption and finding.assumption.untested,
        "adjusted": finding.rule == "adjusted",
        "on average": finding.average,
        "by ratio": finding.ratio,
        "only the unknown group": finding.only_unknown,
        "bins may be the cause": finding.binned,
    }
    return f" ({', '.join(filter(applies.get, applies))})" if any(applies.values()) else ""


def finding_sentences(finding: Finding, target: str) -> Iterator[str]:
    """Yield everything that is said of a finding after its summary."""
    if finding.gerrymandered:
        yield "Gerrymandering: this intersection is unfair although none of its parts is shown to be."
    if finding.adjusted and finding.adjusted.controls != finding.given:
        yield from adjusted_sentences(finding.adjusted)
    elif finding.membership:
        yield finding.membership.sentence()
    elif finding.search:
        yield from (_subgroup_sentence(subgroup, target) for subgroup in finding.search.subgroups)
    elif finding.individuals or finding.everywhere:
        yield from twin_sentences(finding, target)
    else:
        yield from _rate_sentences(finding, target)
    yield from finding.advice


def _rate_sentences(finding: Finding, target: str) -> Iterator[str]:
    cells, effect, cutoff = finding.cells, finding.effect, finding.cutoff
    repeats_cell = cells and effect and effect.strata == 1 and effect.low == effect.high
    if effect and finding.verdict != "fair" and not (repeats_cell or finding.adjusted):
        yield _effect_sentence(effect, target)
    widest = cell_words(cutoff, target) if cutoff else None
    yield from (f"{words}." for cell in cells if (words := cell_words(cell, target)) != widest)
    if cutoff and not any(isinstance(c, Caveat) and c.kind == "cutoff" for c in finding.caveats):
        yield f"The widest gap at any cutoff is {cutoff_words(cutoff, target)}."
    if finding.ratio and (bounds := finding.ratio.words()) and not finding.assumed:
        yield f"Allowing for chance, {bounds}."
    if finding.average:
        yield _mean_gap_sentence(finding.average, target)
    if finding.verdict == "unfair" and effect and not cells and finding.rule != "adjusted":
        yield "No one set of people who are alike is large enough to show it; all sets together do."
    if finding.given and not finding.assumed and finding.rule != "adjusted":
        yield f"Coverage: {percent(finding.coverage)} of the rows have a counterpart in another group."
    if finding.adjusted:
        yield gap_sentence(finding.adjusted.gaps[0], target)


def _effect_sentence(effect: results.AverageGap, target: str) -> str:
    size = f"{in_points(effect.gap)} points"
    if effect.low != effect.high:
        size += f" (interval {in_points(effect.low)} to {in_points(effect.high)})"
    over = f", on average over {amount(effect.strata)} sets of like people" if effect.strata > 1 else ""
    higher, lower = group_words(effect.higher), group_words(effect.lower)
    return f"The rate of {target} {effect.value} is {size} higher for {higher} than for {lower}{over}."


def _mean_gap_sentence(mean: results.MeanAbsoluteGap, target: str) -> str:
    one, other = map(group_words, mean.groups)
    gap = f"In these rows the mean absolute gap in {target} {mean.value} is {in_points(mean.gap)} points"
    bounds = "" if mean.at_least is None else f"; some such gap is at least {in_points(mean.at_least)}"
    bounds += "" if mean.at_most is None else f"; none is above {in_points(mean.at_most)}"
    return f"{gap}, between {one} and {other}{bounds}."


def _subgroup_sentence(subgroup: results.NamedSubgroup, target: str) -> str:
    test = "" if subgroup.p_value is None else f", {p_value(subgroup.p_value)}"
    where = f"Where {subgroup.where}" if subgroup.where else "In all"
    cell = f" {cell_words(subgroup.cell, target, 'with')}." if subgroup.cell else ""
    effect = f" {_effect_sentence(subgroup.effect, target)}" if subgroup.effect else ""
    return f"{where} ({counted(subgroup.rows, 'row')}{test}):{cell}{effect}"


def input_paragraphs(result: Verification) -> Iterator[Paragraph]:
    """Yield what is known of unawareness and proxies, where the classifier's inputs are known."""
    if not (review := result.review):
        return
    for awareness in review.unawareness:
        yield Paragraph(_awareness_sentence(awareness, bool(result.model)), 0, 4)
        proxies = [proxy for proxy in review.proxies if proxy.protected == awareness.protected]
        if shown := listing(
            [f"{proxy.input} {fixed(proxy.association, 2)}" for proxy in proxies], _PROXIES_SHOWN
        ):
            yield Paragraph(f"Proxies for {awareness.protected}, by association from 0 to 1: {shown}.", 2, 4)
        if (carriers := [proxy for proxy in proxies if proxy.open]) and result.declared_graph:
            yield Paragraph(prose("Open paths: ", listing([proxy.path for proxy in carriers], 3), "."), 2, 4)
        elif carriers and not result.model:
            names = listing([proxy.input for proxy in carriers], _PROXIES_SHOWN, "or")
            yield Paragraph(f"With no causal graph, a path may be open through {names}.", 2, 4)
    if result.model and review.proxies and not result.groups:
        yield Paragraph(SHARED_PROXIES, 0, 4)
    if add := review.add_to_given:
        what = Prose(f"add to --given: {','.join(add)}", f"also hold equal {listing(add, len(add))}.")
        yield Paragraph(prose("To close the open paths, ", what), 0, 4)
        if both := listing([name for name in add if name in result.protected]):
            where = Prose("under --protected.", "among the protected variables.")
            yield Paragraph(prose(f"That takes a run of its own, without {both} ", where), 2, 4)
    elif add is None and any(proxy.open for proxy in review.proxies):
        hopeless = "No more given variables would close every path; a column with empty cells blocks nothing."
        yield Paragraph(hopeless, 0, 4)


def _awareness_sentence(awareness: results.Awareness, of_model: bool) -> str:
    name, through = awareness.protected, listing(awareness.through)
    asked = awareness if isinstance(awareness, results.ModelAwareness) else None
    if asked and asked.dropped and asked.unaware:
        return f"Unaware of {name}: the model is handed it, and drops it unread."
    if awareness.unaware and of_model:
        return f"Unaware of {name}: the model is not handed it."
    if asked and not asked.affects:
        return f"Not shown to be unaware of {name}: the model is handed {through}."
    if awareness.unaware:
        return f"Unaware of {name}: it is not among the inputs. That alone is not individual fairness."
    return f"Not unaware of {name}: the classifier reads {through}."
