"""The default output of `verify`: a line for each finding, and the first one explained."""

from collections.abc import Iterator
from dataclasses import replace

from tndpq.auditing.headlines import leading
from tndpq.auditing.results import Finding, Verification
from tndpq.numerals import at_most, in_points, p_value, percent, percents_apart, significant
from tndpq.report import guide
from tndpq.report.document import Card, Detail, Gist, Section, badge
from tndpq.report.figures import ratio_text
from tndpq.report.membership import membership_sections
from tndpq.report.slices import slice_blocks
from tndpq.report.verify.findings import finding_sentences, input_paragraphs, marks
from tndpq.report.verify.guide import WORST_FIRST, all_notes
from tndpq.text import crossed, group_words

_LIKE_WITH_LIKE = "Add --given or --adjust, to see whether the gap remains among people who are alike."
_UNSURE = {"undecided": " (may be chance)", "unfair": " (a rough figure)"}


def verify_gist(result: Verification) -> Gist:
    groups = result.groups
    findings = [*result.every_finding, *(groups.compared.every_finding if groups else ())]
    reservations = [own for part in (*findings, *filter(None, [groups])) for own in part.reservations]
    speaking = groups.compared if groups and result.groups_lead else result
    first = leading(speaking.every_finding)
    whole = not (speaking.model or speaking.controls or speaking.counterfactual or first.search)
    advice = [*(own.advice for own in reservations if not own.waived), *first.advice]
    if result.verdict == "unfair":
        advice = [_LIKE_WITH_LIKE] if whole and not first.membership else []
    limits = guide.limits(
        result.tolerance,
        reservations,
        assumed=any(finding.assumed for finding in findings),
        untested=any(finding.assumption and finding.assumption.untested for finding in findings),
        whole_groups_compared=whole,
        on_average=first.average,
    )
    basis = groups.compared.basis if groups else result.basis
    return Gist(
        verdict=result.verdict,
        headline=result.headline.removesuffix(" ".join(result.caveats)),
        caveats=result.caveats,
        notes=all_notes(result),
        limits=[*limits, *guide.controls(speaking.given if not speaking.model else (), speaking.adjust)],
        twins_only=bool(result.model and not groups),
        basis=replace(basis, certificate=result.basis.certificate, recheck=result.basis.recheck),
        step=guide.next_step(result.verdict, advice),
    )


def short_sections(result: Verification, detail: Detail) -> Iterator[Section]:
    parts = {"twins" if result.model else "": result}
    if (groups := result.groups) and not groups.passed:
        parts = {"whole groups": groups.compared} | parts
    ranked = [(finding, whose) for whose, part in parts.items() for finding in part.findings]
    ranked.sort(key=lambda pair: _rank(pair[0]))

    def name(finding: Finding) -> str:
        given = f" given {', '.join(finding.given) or 'nothing'}" if result.every_subset else ""
        return crossed(finding.protected) + given

    # The marks have a column of their own, so that cutting a long name never takes them.
    marked = [(marks(own, whose) + " (gerrymandering)" * own.gerrymandered).strip() for own, whose in ranked]
    rows = [
        [badge(own.verdict), name(own), *[mark] * any(marked), _evidence(own) if at < detail.rows else ""]
        for at, ((own, _), mark) in enumerate(zip(ranked, marked, strict=True))
    ]
    yield Section("", guide.worst_rows(rows, detail.rows))
    sliced = groups.compared if groups else result
    if sliced.by and sliced.slices:
        yield Section(
            "", [*slice_blocks(sliced.by, sliced.slices, sliced.controls, result.basis.alpha, detail)]
        )
    first = ranked[0][0]
    told = {*result.caveats, verify_gist(result).step}
    said = [first.summary] if first.verdict == "undecided" and not first.reservations else []
    said += (sentence for sentence in finding_sentences(first, result.target) if sentence not in told)
    settled = first.verdict == "fair" and (first.coverage == 1 or first.everywhere)
    card = Card("", f"By {name(first)}{marks(*ranked[0])}:", details=said[: detail.rows - 1])
    yield Section("", [card] if said and not settled else [], aside=True)
    yield from membership_sections((finding.membership for finding in result.findings), detail)
    yield Section("", [*input_paragraphs(result)], aside=True)


def _rank(finding: Finding) -> tuple[int, bool, int, float]:
    """Return its place: by verdict, then single variables before their intersections, then by the gap."""
    pair = finding.worst or finding.witness or finding.rates
    gap = finding.effect.gap if finding.effect else pair.gap if pair else 0
    return WORST_FIRST.index(finding.verdict), bool(finding.only_unknown), len(finding.protected), -gap


def _evidence(finding: Finding) -> str:
    """Return the figure behind a finding, in a few words."""
    twins, bounds, effect = finding.individuals, finding.everywhere, finding.effect
    if finding.assumed and finding.verdict == "fair":
        return "it follows from the assumption"
    if finding.verdict == "fair" and bounds and bounds.high is not None:
        return f"no twins differ by more than {at_most(bounds.high)}" if bounds.high else "no twins differ"
    if twins and (twins.changed or not bounds):
        return f"the answer changes for {percent(twins.changed)} of the rows"
    if bounds:
        return f"the widest gap found is {significant(bounds.low)}"
    pair = finding.witness or finding.rates
    # Among small groups the widest gap is mostly noise, and must not read as a finding.
    unsure = "" if not effect or effect.low > 0 else _UNSURE.get(finding.verdict, "")
    if effect and finding.verdict != "fair" and not (pair and (pair.proved or not pair.stratum)):
        who = (", ".join(group.values()) for group in (effect.higher, effect.lower))
        return f"{effect.value}: {in_points(effect.gap)} points more for {' than for '.join(who)}{unsure}"
    if pair and not finding.adjusted:
        higher, lower = percents_apart(pair.higher.rate.value, pair.lower.rate.value)
        rates = f"{lower} ({pair.lower.who.label}) vs {higher} ({pair.higher.who.label})"
        among = f", with {group_words(pair.stratum)}" if pair.stratum else ""
        return f"{pair.value}: {rates}{among}, ratio {ratio_text(pair.ratio)}{unsure * (not pair.proved)}"
    return "" if finding.p_value is None else p_value(finding.p_value)
