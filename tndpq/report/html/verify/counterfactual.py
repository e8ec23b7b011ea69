"""What the report of `verify --counterfactual` says in its own words."""

from collections.abc import Iterator
from dataclasses import replace

from tndpq.auditing.results import Verification
from tndpq.report.html.content import Page

_MEANINGS = {
    "unfair": "If the graph is right, some people would have had other chances in another group. That does"
    " not say who, that it was intended, or that it is unlawful.",
    "undecided": "The graph and the table settle it neither way. Undecided is not fair.",
    "fair": "If the graph is right, nobody would have had other chances in another group. Whole groups may"
    " still fare differently, through a common cause.",
}
_AFTER_UNFAIR = (
    "Have someone who knows the field check the graph, above all for a common cause that it leaves out.",
    "Decide, with whoever answers for the tool, whether the path that carries the effect is justified.",
    "If not, let the tool read only what the protected variables do not cause, and audit it again.",
)


def reworded(page: Page, result: Verification) -> Page:
    groups = " or ".join(result.protected)
    question = "Question", [f"Would anyone's {result.target} have been different with another {groups}?"]
    return replace(
        page,
        title=f"Counterfactual fairness report: {result.target}",
        meanings=_MEANINGS,
        basis=[question, *(fact for fact in page.basis if fact[0] != "Question")],
        steps=list(_AFTER_UNFAIR) if result.verdict == "unfair" else page.steps,
    )


def path_sentences(result: Verification) -> Iterator[str]:
    yield "An arrow says that one variable may affect another. Only a chain of arrows can carry an effect."
    for finding in result.findings:
        if len(finding.protected) > 1 or not (route := finding.counterfactual):
            continue
        (name,) = finding.protected
        if route.path:
            yield f"From {name}, a chain leads to {result.target}: {' → '.join(route.nodes)}."
        else:
            yield f"From {name}, the graph has no chain to {result.target}."
        if route.back_door:
            yield f"Nothing that is measured closes the back door {route.back_door}."
