"""The report of `verify`: its words."""

from collections import Counter
from collections.abc import Iterator

from tndpq.audit.basis import Basis
from tndpq.audit.verify import Audit
from tndpq.report.html import basis
from tndpq.report.html.basis import Json
from tndpq.report.html.content import Card, Figure, Page, PageTable, Section, Verdicts
from tndpq.report.html.verify import figures as verify_figures
from tndpq.report.text import verify as verify_text
from tndpq.text import counted, listing

_FULL_FINDINGS = 15
_LISTED_FINDINGS = 500
_WORST_FIRST = ("unfair", "undecided", "fair")
_MODEL_MEANINGS = (
    (
        "unfair",
        "Changing only protected variables changes the model's answer for some row. That does not say why,"
        " that it was intended, or that it is unlawful.",
    ),
    ("undecided", "The model's answers settle it neither way. Undecided is not fair."),
    (
        "fair",
        "On every row tried, changing only those variables leaves the answer as it was, within any tolerance."
        " That says nothing of other rows, or of how whole groups fare.",
    ),
)
_FROM_ANSWERS = (
    "A certificate shows that the verdicts follow from its answers, not that the model gave them. "
)


def content(result: Json, audit: Audit, rests_on: Basis) -> Page:
    findings, target, model = result["findings"], result["target"], result.get("model")
    many = len(findings) > _FULL_FINDINGS
    ordered = sorted(findings, key=lambda each: _WORST_FIRST.index(each["verdict"])) if many else findings
    note = f"These are the first {_FULL_FINDINGS}, the worst first. The others are listed further down."
    sections = list(verify_figures.sections(result, audit))
    if inputs := [sentence.strip() for sentence in verify_text.input_sentences(result)]:
        sections.insert(0, Section("What the classifier reads", inputs))
    if many:
        sections.append(_listed(ordered, result))
    return Page(
        title=f"Fairness report: {target}",
        subtitle=f"{result['basis']['data']}: {result['basis']['rows_in_words']}",
        verdict=result["verdict"],
        headline=_headline(result),
        lead=[_tally(findings), verify_text.comparison_sentence(result)],
        verdicts=Verdicts("Findings", list(_cards(ordered[:_FULL_FINDINGS], result)), note * many),
        meanings=_MODEL_MEANINGS if model else basis.meanings(rests_on, result["tolerance"], _WORST_FIRST),
        cautions=[*_cautions(result), basis.NO_OPINION],
        basis=[*_question(result), *basis.facts(rests_on, result["notes"], model=bool(model))],
        command=result["basis"]["recheck"],
        recheck=_FROM_ANSWERS * bool(model and result["basis"]["certificate"]) + basis.recheck(rests_on),
        sections=sections,
    )


def _title(finding: Json, result: Json) -> str:
    given = f" given {listing(finding['given']) or 'nothing'}" if result["every_subset"] else ""
    return verify_text.title(finding) + given


def _headline(result: Json) -> str:
    verdict, target = result["verdict"], result["target"]
    found = [each for each in result["findings"] if each["verdict"] == verdict]
    who = listing(list(dict.fromkeys(map(verify_text.title, found))), 4)
    if verdict == "unfair":
        return f"Unfair: {target} {'changes with' if 'model' in result else 'differs by'} {who}."
    if verdict == "undecided":
        return f"Undecided: the evidence shows neither fairness nor unfairness by {who}."
    within = f" by more than {basis.points(result['tolerance'])}" if result["tolerance"] else ""
    among = f", among people alike in {listing(result['given'])}" if result["given"] else ""
    if "model" in result:
        return (
            f"Fair on the rows tried: {target} does not change{within} with {listing(result['protected'])}."
        )
    assumed = ", if the causal graph is right" * any(each["rule"] == "separation" for each in found)
    return f"Fair{assumed}: {target} does not differ{within} with {listing(result['protected'])}{among}."


def _tally(findings: list[Json]) -> str:
    found = Counter(each["verdict"] for each in findings)
    parts = [f"{found[verdict]:,} {verdict}" for verdict in _WORST_FIRST if found[verdict]]
    caution = " Undecided does not mean fair." * bool(found["undecided"])
    return f"{counted(len(findings), 'finding')}: {listing(parts)}.{caution}"


def _cards(findings: list[Json], result: Json) -> Iterator[Card]:
    told = set[str]()
    for finding in findings:
        said = [each for each in verify_text.finding_sentences(finding, result["target"]) if each not in told]
        told.update(finding["advice"])
        yield Card(finding["verdict"], _title(finding, result), finding["summary"], said)


def _cautions(result: Json) -> Iterator[str]:
    if "model" in result:
        yield "A model learns from recorded outcomes, which may be only a proxy for what matters."
        return
    yield (
        f"The target, {result['target']}, is taken as it was recorded. A recorded outcome may be only a proxy"
        " for what matters, as an arrest is for an offence."
    )
    if any(finding["p_value"] is not None for finding in result["findings"]):
        yield "p is how often chance alone would give so large a gap; 3e-06 is 3 in a million."
    if result["given"]:
        yield f"A stratum is a set of people with the same {listing(result['given'])}."


def _question(result: Json) -> Iterator[tuple[str, list[str]]]:
    given = f", given {listing(result['given'], 100)}" if result["given"] else ""
    within = f" by more than {basis.points(result['tolerance'])}" if result["tolerance"] else ""
    yield "Question", [f"Does {result['target']} differ{within} with {listing(result['protected'])}{given}?"]
    if model := result.get("model"):
        yield (
            "Model",
            [f"{model['name']} ({model['kind']})", *[f"SHA-256 {model['sha256']}"] * bool(model["sha256"])],
        )
    if "inputs" in result:
        yield "Inputs", [f"The classifier is taken to read only {listing(result['inputs'], 100)}."]


def _listed(findings: list[Json], result: Json) -> Section:
    rows = [[_title(each, result), each["verdict"], each["summary"]] for each in findings[:_LISTED_FINDINGS]]
    cut = f"Only the first {_LISTED_FINDINGS} are listed; --json has all." * (len(findings) > len(rows))
    table = PageTable(["Protected", "Verdict", "Why"], rows, labels=3)
    return Section("List of findings", figures=[Figure(_tally(findings), cut, table)])
