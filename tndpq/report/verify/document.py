"""The document of `verify`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tndpq.auditing.pictures import Pictures
from tndpq.auditing.results import Finding, GroupComparison, Verification
from tndpq.numerals import amount, significant
from tndpq.prose import Prose, joined, prose
from tndpq.report.document import Block, Card, Detail, Document, Figure, Paragraph, Section, Table, more
from tndpq.report.guide import closing
from tndpq.report.membership import membership_sections
from tndpq.report.slices import slice_blocks
from tndpq.report.verify.figures import picture_sections
from tndpq.report.verify.findings import finding_sentences, input_paragraphs, marks
from tndpq.report.verify.guide import WORST_FIRST, all_notes, verify_guide
from tndpq.report.verify.short import short_sections, verify_gist
from tndpq.report.verify.twins import model_sentences
from tndpq.text import counted, crossed, listing

_CARDS, _LISTED = 15, 500
_ADD_CONTROLS = Prose(
    "Add --given or --adjust to compare people who are alike.",
    "A further audit can compare people who are alike.",
)
_GROUPS_PASSED = (
    "No sample can prove that groups fare exactly alike, so a finding may stay undecided. The groups pass"
    " because no gap is shown, and a wide one is ruled out."
)


def verify_document(result: Verification, detail: Detail, pictures: Pictures | None = None) -> Document:
    """Return the document, with the `pictures` if they were counted."""
    rests_on = Paragraph(f"Rests on {'; '.join(_rests_on(result))}.")
    return Document(
        opening=[Paragraph(f"Target {result.target}: {result.basis.rows_in_words}.")],
        sections=[*short_sections(result, detail)] if detail.short else _sections(result, detail, pictures),
        closing=closing(result.basis, all_notes(result), rests_on),
        conclusion=_conclusion(result),
        gist=lambda: verify_gist(result),
        guide=lambda: verify_guide(result, pictures),
    )


def _sections(result: Verification, detail: Detail, pictures: Pictures | None) -> list[Section]:
    """With a model, twins or groups lead."""
    title = "Twins" if result.model else "Findings over all rows" if result.by else "Findings"
    sections = _findings(result, title, [_comparison(result)], "twins" if result.model else "", detail)
    sections += membership_sections((finding.membership for finding in result.findings), detail)
    figures = list(picture_sections(result, pictures)) if pictures else []
    if groups := result.groups:
        theirs, their_figures = _groups(groups, detail), []
        if pictures and pictures.groups and not groups.in_units:  # Its pictures are of shares.
            their_figures = list(picture_sections(groups.compared, pictures.groups))
        if result.groups_lead:
            sections, figures = [*theirs, *sections], [*their_figures, *figures]
        elif detail.full or groups.compared.slices or not groups.passed:
            sections, figures = [*sections, *theirs], [*figures, *their_figures]
    return [*sections, Section("What the classifier reads", [*input_paragraphs(result)]), *figures]


def _groups(groups: GroupComparison, detail: Detail) -> list[Section]:
    how = _comparison(groups.compared) if groups.compared.controls else _ADD_CONTROLS
    intro: list[str] = [prose("Whole groups are compared under the model's decisions for the rows. ", how)]
    if detail.full and groups.passed and groups.room is not None:
        intro.append(_GROUPS_PASSED)
    return _findings(groups.compared, "Whole groups", intro, "whole groups", detail, most=1)


def _findings(
    result: Verification, title: str, intro: Sequence[str], whose: str, detail: Detail, most: int = 8
) -> list[Section]:
    """Return the findings and their slices. In brief, of more than the `most` only one is explained."""
    findings, told = result.findings, set[str]()

    def name(finding: Finding) -> str:
        given = f" given {', '.join(finding.given) or 'nothing'}" if result.every_subset else ""
        return crossed(finding.protected) + given + marks(finding, whose)

    def details(finding: Finding) -> list[str]:
        """Advice that was given for an earlier finding is not repeated."""
        sentences = [
            sentence for sentence in finding_sentences(finding, result.target) if sentence not in told
        ]
        told.update(finding.advice)
        return sentences

    def card(finding: Finding) -> Card:
        return Card(finding.verdict, name(finding), finding.summary, details(finding))

    blocks: list[Block] = [*([_tally(findings)] if detail.full else []), *map(Paragraph, intro), ""]
    if len(findings) <= (_CARDS if detail.full else most):
        blocks += map(card, findings)
    elif detail.full:
        ranked = sorted(findings, key=lambda finding: WORST_FIRST.index(finding.verdict))
        rows = [[name(finding), finding.verdict, finding.summary] for finding in ranked[:_LISTED]]
        table, cut = (
            Table(["Protected", "Verdict", "Why"], rows, 3),
            more(len(ranked) - len(rows), "more finding"),
        )
        caption = f"The first {_CARDS}, the worst first, are explained above."
        blocks += [*map(card, ranked[:_CARDS]), Figure(_tally(findings), caption, table, note=cut)]
    else:
        for finding in findings:
            blocks.append(Card(finding.verdict, name(finding) + " (gerrymandering)" * finding.gerrymandered))
        worst = result.twins or result.verdict
        if first := next((finding for finding in findings if finding.verdict == worst), None):
            example = f"For example, {crossed(first.protected)} (--json has every finding in full):"
            blocks.append(Card("", example, first.summary, details(first)))
    if not (result.by and result.slices):
        return [Section(title, blocks)]
    slices = slice_blocks(result.by, result.slices, result.controls, result.basis.alpha, detail)
    return [Section(title, blocks), Section(f"By {result.by}", list(slices))]


def _tally(findings: Sequence[Finding]) -> str:
    counts = Counter[str](finding.verdict for finding in findings)
    parts = [f"{amount(counts[verdict])} {verdict}" for verdict in WORST_FIRST if counts[verdict]]
    caution = " Undecided does not mean fair." if counts["undecided"] else ""
    return f"{counted(len(findings), 'finding')}: {listing(parts)}.{caution}"


def _comparison(result: Verification) -> str:
    """Return who is compared with whom."""
    given = listing(result.given)
    if result.counterfactual:
        return (
            "Each person is compared with who they would have been with another "
            f"{' or '.join(result.protected)}, and with all that follows from that in the causal graph."
        )
    if result.model:
        return joined(model_sentences(result))
    if result.adjust:
        subsets = "each subset of " if result.every_subset else ""
        same = f" Only those with the same {subsets}{given} are compared." if given else ""
        return f"Groups are compared after adjusting for {listing(result.adjust, 100)}.{same}"
    if result.every_subset:
        return f"People are compared given each subset of {given or 'nothing'}."
    if not given and any(finding.membership for finding in result.findings):
        return "Whole groups are compared, and they are known only by probability."
    if given:
        return f"Like individuals are compared: those with the same {given}."
    return prose(
        "Whole groups are being compared, not like individuals: a gap may come from other differences"
        " between the groups. ",
        _ADD_CONTROLS,
    )


def _rests_on(result: Verification) -> Iterator[str]:
    basis, model = result.basis, result.model
    pinned = f" (sha256 {model.sha256[:12]}…)" if model and model.sha256 else ""
    if not model:
        yield f"{basis.data} as {'the whole classifier' if basis.exact else 'a sample'}"
    elif model.proved:
        yield f"{model.name}{pinned}, read as a plain model"
        yield from [f"for the shares of rows, {basis.data}"] if model.distinct_rows else []
    else:
        yield f"the answers of {model.name}{pinned}"
        yield from [f"the rows of {basis.data}"] if model.distinct_rows else []
    yield from [f"sha256 {basis.sha256[:12]}…"] if basis.sha256 else []
    yield from [*basis.let, *basis.where, *basis.probability]
    yield from [f"weight {basis.weight}"] if basis.weight else []
    yield from [f"one row drawn for each {basis.unit}"] if basis.unit else []
    if any(finding.assumed for finding in result.every_finding):
        yield from ["the causal graph"] if result.declared_graph else []
        yield from ["the assumption about the inputs"] if result.declared_inputs else []
    if result.groups:
        basis = result.groups.compared.basis
        yield f"for whole groups, the rows as {'everyone' if basis.exact else 'a sample'}"
        yield from (let for let in basis.let if let not in result.basis.let)
        yield from [f"one row drawn for each {basis.unit}"] if basis.unit else []
    if not basis.exact:
        tests = counted(basis.tests, "test")
        yield f"α = {significant(basis.alpha, 6)} for all findings together, shared by {tests}"
        yield from [f"{basis.looks} looks, which share it too"] if basis.looks else []


def _conclusion(result: Verification) -> str:
    """Return the headline, for a reader who has the question before them."""
    assuming = f", assuming that {result.assuming}" if result.assuming else ""
    scope = f" between twins {result.model.scope}" if result.model and result.verdict == "fair" else ""
    if result.groups and result.groups_lead and result.verdict == "unfair":
        scope = f" between whole groups{_sense(result.groups.compared)}"
    kind = "counterfactually " if result.counterfactual and result.verdict != "undecided" else ""
    verdict = f"Verdict: {kind}{result.verdict}{scope}{_sense(result)}{assuming}"
    return " ".join([f"{verdict}.", *result.caveats]) if result.caveats else verdict


def _sense(result: Verification) -> str:
    first = result.findings[0]
    if first.ratio:
        return f" by the ratio {significant(first.ratio.threshold, 6)}"
    return " on average" if first.average else ""
