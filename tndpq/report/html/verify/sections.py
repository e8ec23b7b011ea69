"""The report of `verify`: its words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from tndpq.auditing.headlines import leading
from tndpq.auditing.pictures import Pictures
from tndpq.auditing.results import Finding, GroupComparison, Verification
from tndpq.numerals import amount
from tndpq.report.findings import (
    WHOLE_GROUPS,
    all_notes,
    between,
    comparison_sentence,
    fresh_sentences,
    groups_sentence,
    input_sentences,
    marks,
)
from tndpq.report.html import basis, opening, slices
from tndpq.report.html.content import Card, Figure, Page, PageTable, Section, Verdicts
from tndpq.report.html.verify import counterfactual, figures
from tndpq.text import counted, crossed, listing

_FULL_FINDINGS = 15
_LISTED_FINDINGS = 500
_WORST_FIRST = ("unfair", "undecided", "fair")
_NOT_OF_GROUPS = " That says nothing of how whole groups fare."
_GROUPS_PASSED = (
    "No sample can prove that groups fare exactly alike, so a finding may stay undecided. The groups pass"
    " because no gap is shown, and a wide one is ruled out."
)
_MODEL_MEANINGS = {
    "unfair": "Changing only protected variables changes the model's answer for some row. That does not say"
    " why, that it was intended, or that it is unlawful.",
    "undecided": "The model's answers settle it neither way. Undecided is not fair.",
    "fair": "On every row tried, changing only those variables leaves the answer as it was, within any"
    f" tolerance. Other rows are not covered.{_NOT_OF_GROUPS}",
}
_PROOF_MEANINGS = {
    "unfair": _MODEL_MEANINGS["unfair"].replace("some row", "some input"),
    "undecided": "No pair of twins shows it, and no bound rules it out. Undecided is not fair.",
    "fair": "It is proved that, whatever the other inputs, changing only those variables leaves the answer as"
    f" it was, within any tolerance.{_NOT_OF_GROUPS}",
}
_FROM_ANSWERS = "Add --model and the model's file, to confirm that the certificate is about that model. "


def content(result: Verification, pictures: Pictures) -> Page:
    findings, target, model = result.findings, result.target, result.model
    many = len(findings) > _FULL_FINDINGS
    ordered = sorted(findings, key=lambda each: _WORST_FIRST.index(each.verdict)) if many else findings
    note = f"These are the first {_FULL_FINDINGS}, the worst first. The others are listed further down."
    sections = list(figures.sections(result, pictures))
    if inputs := [sentence.strip() for sentence in input_sentences(result)]:
        sections.insert(0, Section("What the classifier reads", inputs))
    if result.by and result.slices:
        sections.insert(0, slices.section(result.by, result.slices, result.controls, result.basis.alpha))
    if many:
        sections.append(_listed(ordered, result))
    from_answers = _FROM_ANSWERS if model and result.basis.certificate else ""
    cards = list(_cards(ordered[:_FULL_FINDINGS], result, between(result)))
    intro = [_tally(findings), comparison_sentence(result)]
    title = "Twins" if model else "Findings over all rows" if result.by else "Findings"
    page = Page(
        title=f"Fairness report: {target}",
        source=result.basis,
        verdict=result.verdict,
        headline=result.headline,
        lead=[],
        verdicts=Verdicts(title, cards, note if many else "", intro=intro),
        meanings=_meanings(result),
        cautions=[*_cautions(result), basis.NO_OPINION],
        basis=[*_question(result), *basis.facts(result.basis, all_notes(result), model=bool(model))],
        recheck=f"{basis.recheck(result.basis)} {from_answers}".strip(),
        sections=sections,
        glance=figures.glance(result, pictures),
        steps=[*slices.first_step(str(result.by), result.slices or ()), *_steps(result)],
    )
    if result.groups and pictures.groups:
        return _with_groups(page, result, result.groups, pictures.groups)
    return counterfactual.reworded(page, result) if result.counterfactual else page


def _with_groups(page: Page, result: Verification, groups: GroupComparison, pictures: Pictures) -> Page:
    """The page about twins, with that about whole groups before it or behind it."""
    compared = groups.compared
    other = content(compared, pictures)
    if groups.in_units:  # Its pictures are of shares.
        other = replace(other, sections=[], glance=page.glance)
    ordered = sorted(compared.findings, key=lambda each: _WORST_FIRST.index(each.verdict))
    intro = [groups_sentence(groups), _GROUPS_PASSED if groups.passed and groups.room is not None else ""]
    cards = list(_cards(ordered[:_FULL_FINDINGS], compared, WHOLE_GROUPS))
    theirs = replace(other.verdicts, title="Whole groups", cards=cards, intro=[*filter(None, intro)])
    first, second = (theirs, page.verdicts) if result.groups_lead else (page.verdicts, theirs)
    behind = Section(second.title, [*second.intro, *filter(None, [second.note])], cards=second.cards)
    sections = [*other.sections, *page.sections] if result.groups_lead else [*page.sections, *other.sections]
    facts, of_groups = dict(page.basis), dict(other.basis)
    facts["Question"] = [
        f"Between twins: {facts['Question'][0]}",
        f"Between whole groups: {of_groups['Question'][0]}",
    ]
    facts["Level α"] = [f"For whole groups: {of_groups['Level α'][0]}", *of_groups["Level α"][1:]]
    facts |= {term: of_groups[term] for term in ("Rows", "Definitions") if term in of_groups}
    meanings = {
        verdict: f"Of twins: {said.removesuffix(_NOT_OF_GROUPS)} Of whole groups: {other.meanings[verdict]}"
        for verdict, said in page.meanings.items()
    }
    page = replace(
        page, verdicts=first, sections=[behind, *sections], basis=[*facts.items()], meanings=meanings
    )
    if not result.groups_lead:
        return page
    advice = [*dict.fromkeys(each.advice for each in groups.reservations if not each.waived)]
    steps = other.steps if result.verdict == "unfair" else opening.after_no_answer(advice)
    return replace(page, glance=other.glance, steps=steps)


def _meanings(result: Verification) -> dict[str, str]:
    if result.model:
        return _PROOF_MEANINGS if result.model.proved else _MODEL_MEANINGS
    return basis.meanings(result.basis, result.tolerance, _WORST_FIRST, result.measure)


def _steps(result: Verification) -> list[str]:
    if result.verdict == "fair":
        steps = opening.after_no_gap(result.tolerance, result.assuming)
        groups = "Audit the model's decisions too: whole groups may still fare differently."
        return [groups, *steps] if result.model and not result.groups else steps
    if result.verdict == "undecided":
        return opening.after_no_answer(
            leading(result.every_finding).advice or ["Gather rows of every group, and audit again."]
        )
    if result.model:
        return [
            "Read the example under Twins: two people who differ in nothing else get different answers.",
            "Decide, with whoever answers for the model, whether it may use what sets them apart.",
            "If it may not, train it without that, and audit it again.",
        ]
    return opening.after_a_gap(
        (*leading(result.findings).given, *(result.adjust or ())), not result.basis.exact
    )


def _title(finding: Finding, result: Verification, whose: str) -> str:
    given = f" given {listing(finding.given) or 'nothing'}" if result.every_subset else ""
    return crossed(finding.protected) + given + marks(finding, whose)


def _tally(findings: list[Finding]) -> str:
    found = Counter[str](each.verdict for each in findings)
    parts = [f"{amount(found[verdict])} {verdict}" for verdict in _WORST_FIRST if found[verdict]]
    caution = " Undecided does not mean fair." if found["undecided"] else ""
    return f"{counted(len(findings), 'finding')}: {listing(parts)}.{caution}"


def _cards(findings: list[Finding], result: Verification, whose: str) -> Iterator[Card]:
    told = set[str]()
    for finding in findings:
        said = fresh_sentences(finding, result.target, told)
        yield Card(finding.verdict, _title(finding, result, whose), finding.summary, said)


def _cautions(result: Verification) -> Iterator[str]:
    if result.model:
        yield "A model learns from recorded outcomes, which may be only a proxy for what matters."
        return
    yield (
        f"The target, {result.target}, is taken as it was recorded. A recorded outcome may be only a proxy"
        " for what matters, as an arrest is for an offence."
    )
    if any(finding.p_value is not None for finding in result.findings):
        yield "p is how often chance alone would give so large a gap; 3e-06 is 3 in a million."
    if result.given:
        yield f"A stratum is a set of people with the same {listing(result.given)}."


def _question(result: Verification) -> Iterator[tuple[str, list[str]]]:
    given = basis.given(result.given)
    given += f", adjusting for {listing(result.adjust, 100)}" if result.adjust else ""
    differ = f"show a {result.measure}" if result.measure else f"differ{basis.beyond(result.tolerance)}"
    yield "Question", [f"Does {result.target} {differ} with {listing(result.protected)}{given}?"]
    if model := result.model:
        pin = [f"SHA-256 {model.sha256}"] if model.sha256 else []
        yield "Model", [f"{model.name} ({model.kind})", *pin]
    if result.review:
        reads = "is taken to read" if result.declared_inputs or model else "reads"
        yield "Inputs", [f"The classifier {reads} only {listing(result.review.inputs, 100)}."]


def _listed(findings: list[Finding], result: Verification) -> Section:
    whose = between(result)
    rows = [[_title(each, result, whose), each.verdict, each.summary] for each in findings[:_LISTED_FINDINGS]]
    cut = f"Only the first {len(rows)} are listed; --json has all." if len(findings) > len(rows) else ""
    table = PageTable(["Protected", "Verdict", "Why"], rows, labels=3)
    return Section("List of findings", figures=[Figure(_tally(findings), cut, table)])
