"""The report of `verify`: its words."""

from collections import Counter
from collections.abc import Iterator

from tndpq.audit.headlines import leading
from tndpq.audit.pictures import Pictures
from tndpq.audit.results import SubsetFinding, Verification
from tndpq.numerals import amount
from tndpq.report.findings import comparison_sentence, fresh_sentences, input_sentences, marks
from tndpq.report.html import basis, opening, slices
from tndpq.report.html.content import Card, Figure, Page, PageTable, Section, Verdicts
from tndpq.report.html.verify import counterfactual, figures
from tndpq.text import counted, crossed, listing

_FULL_FINDINGS = 15
_LISTED_FINDINGS = 500
_WORST_FIRST = ("unfair", "undecided", "fair")
_MODEL_MEANINGS = {
    "unfair": "Changing only protected variables changes the model's answer for some row. That does not say"
    " why, that it was intended, or that it is unlawful.",
    "undecided": "The model's answers settle it neither way. Undecided is not fair.",
    "fair": "On every row tried, changing only those variables leaves the answer as it was, within any"
    " tolerance. That says nothing of other rows, or of how whole groups fare.",
}
_PROOF_MEANINGS = {
    "unfair": _MODEL_MEANINGS["unfair"].replace("some row", "some input"),
    "undecided": "No pair of twins shows it, and no bound rules it out. Undecided is not fair.",
    "fair": "It is proved that, whatever the other inputs, changing only those variables leaves the answer as"
    " it was, within any tolerance. That says nothing of how whole groups fare.",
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
    cards = list(_cards(ordered[:_FULL_FINDINGS], result))
    intro = [_tally(findings), comparison_sentence(result)]
    page = Page(
        title=f"Fairness report: {target}",
        source=result.basis,
        verdict=result.verdict,
        headline=result.headline,
        lead=[],
        verdicts=Verdicts(
            "Findings over all rows" if result.by else "Findings", cards, note if many else "", intro=intro
        ),
        meanings=_meanings(result),
        cautions=[*_cautions(result), basis.NO_OPINION],
        basis=[*_question(result), *basis.facts(result.basis, result.notes, model=bool(model))],
        recheck=f"{basis.recheck(result.basis)} {from_answers}".strip(),
        sections=sections,
        glance=figures.glance(result, pictures),
        steps=[*slices.first_step(str(result.by), result.slices or ()), *_steps(result)],
    )
    return counterfactual.reworded(page, result) if result.counterfactual else page


def _meanings(result: Verification) -> dict[str, str]:
    if result.model:
        return _PROOF_MEANINGS if result.model.proved else _MODEL_MEANINGS
    return basis.meanings(result.basis, result.tolerance, _WORST_FIRST, result.measure)


def _steps(result: Verification) -> list[str]:
    if result.verdict == "fair":
        steps = opening.after_no_gap(result.tolerance, result.assuming)
        groups = "Audit the model's decisions too: whole groups may still fare differently."
        return [groups, *steps] if result.model else steps
    if result.verdict == "undecided":
        return opening.after_no_answer(
            leading(result.every_finding).advice or ["Gather rows of every group, and audit again."]
        )
    if result.model:
        return [
            "Read the example under Findings: two people who differ in nothing else get different answers.",
            "Decide, with whoever answers for the model, whether it may use what sets them apart.",
            "If it may not, train it without that, and audit it again.",
        ]
    return opening.after_a_gap(
        (*leading(result.findings).given, *(result.adjust or ())), not result.basis.exact
    )


def _title(finding: SubsetFinding, result: Verification) -> str:
    given = f" given {listing(finding.given) or 'nothing'}" if result.every_subset else ""
    return crossed(finding.protected) + given + marks(finding)


def _tally(findings: list[SubsetFinding]) -> str:
    found = Counter[str](each.verdict for each in findings)
    parts = [f"{amount(found[verdict])} {verdict}" for verdict in _WORST_FIRST if found[verdict]]
    caution = " Undecided does not mean fair." if found["undecided"] else ""
    return f"{counted(len(findings), 'finding')}: {listing(parts)}.{caution}"


def _cards(findings: list[SubsetFinding], result: Verification) -> Iterator[Card]:
    told = set[str]()
    for finding in findings:
        said = fresh_sentences(finding, result.target, told)
        yield Card(finding.verdict, _title(finding, result), finding.summary, said)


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


def _listed(findings: list[SubsetFinding], result: Verification) -> Section:
    rows = [[_title(each, result), each.verdict, each.summary] for each in findings[:_LISTED_FINDINGS]]
    cut = f"Only the first {len(rows)} are listed; --json has all." if len(findings) > len(rows) else ""
    table = PageTable(["Protected", "Verdict", "Why"], rows, labels=3)
    return Section("List of findings", figures=[Figure(_tally(findings), cut, table)])
