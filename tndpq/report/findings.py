"""The result of `verify` in sentences, which the terminal, the page and a notebook lay out."""

from collections.abc import Iterator

from tndpq.auditing import results
from tndpq.auditing.phrases import cell_words, cutoff_words
from tndpq.auditing.results import Finding, Verification
from tndpq.numerals import amount, fixed, in_points, p_value, percent, significant
from tndpq.report.adjusted import adjusted_sentences, gap_sentence
from tndpq.report.models import model_sentences, twin_sentences
from tndpq.text import counted, group_words, listing

_PROXIES_SHOWN = 6
WHOLE_GROUPS = "whole groups"


def _effect_sentence(effect: results.AverageGap, target: str) -> str:
    size = f"{in_points(effect.gap)} points"
    if effect.low != effect.high:
        size += f" (interval {in_points(effect.low)} to {in_points(effect.high)})"
    over = f", on average over {amount(effect.strata)} strata" if effect.strata > 1 else ""
    higher, lower = group_words(effect.higher), group_words(effect.lower)
    return f"The rate of {target} {effect.value} is {size} higher for {higher} than for {lower}{over}."


def _subgroup_sentences(search: results.SearchResult, target: str) -> Iterator[str]:
    for each in search.subgroups:
        test = "" if each.p_value is None else f", {p_value(each.p_value)}"
        said = [f"{f'Where {each.where}' if each.where else 'In all'} ({counted(each.rows, 'row')}{test}):"]
        said += [f"{cell_words(each.cell, target, 'with')}."] if each.cell else []
        said += [_effect_sentence(each.effect, target)] if each.effect else []
        yield " ".join(said)


def _measure_sentences(finding: Finding, target: str) -> Iterator[str]:
    if (cutoff := finding.cutoff) and not any(
        cutoff_words(cutoff, target) in each for each in finding.caveats
    ):
        yield f"The widest gap at any cutoff is {cutoff_words(cutoff, target)}."
    if finding.ratio and (bounds := finding.ratio.words()) and not finding.assumed:
        yield f"Allowing for chance, {bounds}."
    if mean := finding.average:
        one, other = map(group_words, mean.groups)
        said = f"In these rows the mean absolute gap in {target} {mean.value} is {in_points(mean.gap)} points"
        bounds = "" if mean.at_least is None else f"; some such gap is at least {in_points(mean.at_least)}"
        bounds += "" if mean.at_most is None else f"; none is above {in_points(mean.at_most)}"
        yield f"{said}, between {one} and {other}{bounds}."


def finding_sentences(finding: Finding, target: str) -> Iterator[str]:
    """Everything that is said of a finding after its summary."""
    cells, effect = finding.cells, finding.effect
    if finding.gerrymandered:
        yield "Gerrymandering: this intersection is unfair although none of its parts is shown to be."
    if finding.adjusted and finding.adjusted.controls != finding.given:
        yield from adjusted_sentences(finding.adjusted)
    elif finding.search:
        yield from _subgroup_sentences(finding.search, target)
    elif finding.individuals or finding.everywhere:
        yield from twin_sentences(finding, target)
    else:
        repeats_cell = cells and effect and effect.strata == 1 and effect.low == effect.high
        if effect and finding.verdict != "fair" and not (repeats_cell or finding.adjusted):
            yield _effect_sentence(effect, target)
        widest = cell_words(finding.cutoff, target) if finding.cutoff else None
        yield from (f"{said}." for cell in cells if (said := cell_words(cell, target)) != widest)
        yield from _measure_sentences(finding, target)
        if finding.verdict == "unfair" and effect and not cells and finding.rule != "adjusted":
            yield "No cell has enough rows to show it alone; the evidence is pooled over the strata."
        if finding.given and not finding.assumed and finding.rule != "adjusted":
            yield f"Coverage: {percent(finding.coverage)} of the rows have a counterpart in another group."
        if finding.adjusted:
            yield gap_sentence(finding.adjusted.gaps[0], target)
    yield from finding.advice


def fresh_sentences(finding: Finding, target: str, told: set[str]) -> list[str]:
    """Advice that was `told` for an earlier finding is not repeated."""
    said = [each for each in finding_sentences(finding, target) if each not in told]
    told.update(finding.advice)
    return said


def _sense(result: Verification) -> str:
    first = result.findings[0]
    if first.ratio:
        return f" by the ratio {significant(first.ratio.threshold, 6)}"
    return " on average" if first.average else ""


def verdict_sentence(result: Verification) -> str:
    """The headline, for a reader who has the question before them."""
    assuming = f", assuming that {result.assuming}" if result.assuming else ""
    scope = f" between twins {result.model.scope}" if result.model and result.verdict == "fair" else ""
    if result.groups and result.groups_lead and result.verdict == "unfair":
        scope = f" between whole groups{_sense(result.groups.compared)}"
    kind = "counterfactually " if result.counterfactual and result.verdict != "undecided" else ""
    said = f"Verdict: {kind}{result.verdict}{scope}{_sense(result)}{assuming}"
    return " ".join([f"{said}.", *result.caveats]) if result.caveats else said


def between(result: Verification) -> str:
    """The mark on its own findings, where they are not of groups."""
    return "twins" if result.model else ""


def marks(finding: Finding, between: str = "") -> str:
    """What stands beside a finding's name, even where there is no room for its summary."""
    said = {
        between: between,
        "assumed": finding.assumed,
        "untested": finding.assumption and finding.assumption.untested,
        "adjusted": finding.rule == "adjusted",
        "on average": finding.average,
        "by ratio": finding.ratio,
        "only the unknown group": finding.only_unknown,
        "bins may be the cause": finding.binned,
    }
    return f" ({', '.join(filter(said.get, said))})" if any(said.values()) else ""


def comparison_sentence(result: Verification) -> str:
    if result.counterfactual:
        return (
            "Each person is compared with who they would have been with another "
            f"{' or '.join(result.protected)}, and with all that follows from that in the causal graph."
        )
    if result.model:
        return " ".join(model_sentences(result))
    if result.adjust:
        each = "each subset of " if result.every_subset else ""
        same = (
            f" Only those with the same {each}{listing(result.given)} are compared." if result.given else ""
        )
        return f"Groups are compared after adjusting for {listing(result.adjust, 100)}.{same}"
    if result.every_subset:
        return f"People are compared given each subset of {listing(result.given) or 'nothing'}."
    if result.given:
        return f"Like individuals are compared: those with the same {listing(result.given)}."
    return (
        "Whole groups are being compared, not like individuals: a gap may come from other differences"
        " between the groups. Add --given or --adjust to compare people who are alike."
    )


def groups_sentence(groups: results.GroupComparison) -> str:
    """How whole groups are compared under a model's decisions."""
    compared, lead = groups.compared, "Whole groups are compared under the model's decisions for the rows."
    if compared.controls:
        return f"{lead} {comparison_sentence(compared)}"
    return f"{lead} Add --given or --adjust to compare people who are alike."


def all_notes(result: Verification) -> list[str]:
    """The result's own notes, and then those that the comparison of whole groups adds."""
    return list(dict.fromkeys([*result.notes, *(result.groups.compared.notes if result.groups else ())]))


def input_sentences(result: Verification) -> Iterator[str]:
    """Unawareness and proxies, where the classifier's inputs are known."""
    if not (review := result.review):
        return
    for each in review.unawareness:
        name = each.protected
        if isinstance(each, results.ModelAwareness) and each.dropped and each.unaware:
            yield f"Unaware of {name}: the model is handed it, and drops it unread."
        elif each.unaware and result.model:
            yield f"Unaware of {name}: the model is not handed it."
        elif isinstance(each, results.ModelAwareness) and not each.affects:
            yield f"Not shown to be unaware of {name}: the model is handed {listing(each.through)}."
        elif each.unaware:
            yield f"Unaware of {name}: it is not among the inputs. That alone is not individual fairness."
        else:
            yield f"Not unaware of {name}: the classifier reads {listing(each.through)}."
        found = [proxy for proxy in review.proxies if proxy.protected == name]
        shown = [f"{proxy.input} {fixed(proxy.association, 2)}" for proxy in found]
        if found:
            yield f"  Proxies for {name}, by association from 0 to 1: {listing(shown, _PROXIES_SHOWN)}."
        if paths := [proxy.path for proxy in found if proxy.open]:
            yield f"  Open paths: {listing(paths, 3)}."
    if result.model and review.proxies and not result.groups:
        yield "Twins share their proxies, so whole groups may fare differently where no individual does."
    if add := review.add_to_given:
        yield f"To close the open paths, add to --given: {','.join(add)}"
        if both := [name for name in add if name in result.protected]:
            yield f"  That takes a run of its own, without {listing(both)} under --protected."
    elif add is None and any(proxy.open for proxy in review.proxies):
        yield "No more given variables would close every path; a column with empty cells blocks nothing."


def basis_sentence(result: Verification) -> str:
    basis = result.basis
    parts = [f"{basis.data} " + ("as the whole classifier" if basis.exact else "as a sample")]
    if model := result.model:
        pinned = f" (sha256 {model.sha256[:12]}…)" if model.sha256 else ""
        parts = [f"the answers of {model.name}{pinned}", f"the rows of {basis.data}"]
        if model.proved:
            parts = [f"{model.name}{pinned}, read as a plain model"]
            parts += [f"for the shares of rows, {basis.data}"] if model.distinct_rows else []
    parts += [f"sha256 {basis.sha256[:12]}…"] if basis.sha256 else []
    parts += [*basis.let, *basis.where, *basis.probability]
    parts += [f"weight {basis.weight}"] if basis.weight else []
    parts += [f"one row drawn for each {basis.unit}"] if basis.unit else []
    if any(finding.assumed for finding in result.every_finding):
        parts += ["the causal graph"] if result.declared_graph else []
        parts += ["the assumption about the inputs"] if result.declared_inputs else []
    if result.groups:
        basis = result.groups.compared.basis
        parts += [f"for whole groups, the rows as {'everyone' if basis.exact else 'a sample'}"]
        parts += [each for each in basis.let if each not in result.basis.let]
        parts += [f"one row drawn for each {basis.unit}"] if basis.unit else []
    if not basis.exact:
        tests = counted(basis.tests, "test")
        parts.append(f"α = {significant(basis.alpha, 6)} for all findings together, shared by {tests}")
        parts += [f"{basis.looks} looks, which share it too"] if basis.looks else []
    return f"Rests on {'; '.join(parts)}."
