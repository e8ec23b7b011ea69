"""`verify --model`: Definition 2.1 decided by asking the classifier itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tndpq.audit.notes import invisible
from tndpq.audit.request import Request
from tndpq.audit.results import AskedModel, SubsetFinding
from tndpq.audit.verify import Audit
from tndpq.errors import TndpqError
from tndpq.models.answers import Reply
from tndpq.models.cases import Cases
from tndpq.models.doubts import coding_doubts, row_doubts
from tndpq.models.findings import Judge
from tndpq.models.inputs import Casting
from tndpq.models.interview import Interview, open_interview
from tndpq.models.loading.load import load_model
from tndpq.models.novel import tried_ranges, try_new_inputs
from tndpq.models.queries import answers_of, joined, replies
from tndpq.models.review import input_review, near_codes
from tndpq.models.strangers import Acquaintance, acquaintance, unlisted
from tndpq.models.wording import asides
from tndpq.progress import working
from tndpq.recipe import Recipe
from tndpq.text import listing, name_listing, unused


@working("Auditing the model")
def audit_model(data: Any, given: Any, recipe: Recipe, request: Request) -> Audit:
    """`recipe` has no target, since the model supplies it."""
    _require_meaningful(recipe, request)
    casting = Casting(request.target, request.protected, request.given, request.inputs)
    interview = open_interview(data, load_model(given, request.trust), recipe, casting)
    model, source, twins = interview.model, interview.source, interview.twins
    reply = replies(model, twins)
    cases = Cases(twins, answers_of(twins, reply), request, unused(f"{request.target}_label", source.has))
    if request.tolerance and cases.answers.kind == "numbers":
        message = "--tolerance bounds probabilities, and this model returns other numbers"
        raise TndpqError("usage", message, "leave it out, or audit a function that returns the decision")
    cases, met = _tried_further(interview, cases, reply)
    judge = Judge(interview, cases)
    found, roles, answers = judge.findings(), twins.roles, cases.answers
    review, graph_notes = input_review(interview, request, found, recipe.exact)
    asked = AskedModel(
        name=model.name,
        kind=model.kind,
        sha256=model.sha256,
        answers=answers.kind,
        noise=float(answers.noise),
        distinct_rows=twins.real,
        combinations=answers.scores.shape[1],
        queries=twins.queries,
        new_inputs=cases.twins.strata - twins.real,
        tried=tried_ranges(cases.twins),
        coded=dict(roles.coded),
        unknown={each.input: [*map(str, each.cells)] for each in met.strangers},
    )
    notes = [*interview.notes, *graph_notes, *_cautions(cases)]
    values = (str(value) for column in twins.columns.values() for value in column.names)
    notes += invisible([*request.variables, *roles.inputs, *values])
    caveats = [*asides(found, request, asked), *_caveats(interview, found, met), *near_codes(review, found)]
    request = replace(request, given=roles.held, inputs=roles.inputs or None)
    return Audit(request, judge.auditor, found, notes, review, asked, source, _remarks(judge), asides=caveats)


def _tried_further(interview: Interview, cases: Cases, reply: Reply) -> tuple[Cases, Acquaintance]:
    """Before anything is called fair: does the model know the table's values, and do new inputs agree?"""
    model, twins, request = interview.model, interview.twins, cases.request
    if all(case.pairs for case in cases.all):
        return cases, Acquaintance(unlisted(twins, interview.known.own) if model.kind != "function" else [])
    met = acquaintance(model, twins, interview.known)
    if new := try_new_inputs(model, twins, interview.source, met.others, reply):
        answers = answers_of(new.twins, joined([reply, new.reply]))
        if not (request.tolerance and answers.kind == "numbers"):
            cases = Cases(new.twins, answers, request, cases.label, new.distance)
    for place, case in enumerate(cases.all):
        part = case.question.protected
        doubts = [*row_doubts(interview, part, met.strangers), *coding_doubts(interview, part, request.given)]
        cases.all[place] = case if case.pairs else replace(case, doubts=[*case.doubts, *doubts])
    return cases, met


def _remarks(judge: Judge) -> list[str]:
    def pinned(name: str, sha256: str | None) -> str:
        return f"{name}, sha256 {sha256}" if sha256 else name

    whose = "every distinct row" if judge.complete else "only the rows that the findings show"
    return [
        f"Model: {pinned(judge.model.name, judge.model.sha256)} ({judge.model.kind}).",
        f"Individuals: {pinned(judge.source.name, judge.source.sha256)}.",
        f"The counts hold {whose}, once for each combination of the protected values.",
        "Checking shows that the theorems follow from these answers, not that the model gave them.",
    ]


def _require_meaningful(recipe: Recipe, request: Request) -> None:
    if request.every_subset:
        message = "--every-subset does not go with --model, whose answers need all of its inputs"
        raise TndpqError("usage", message, "write its predictions to a column, and audit that")
    if recipe.probabilities:
        raise TndpqError("usage", "--probability does not go with --model, which gives its own", "drop it")
    if request.target in recipe.ranges:
        raise TndpqError("usage", "with --model, the target's values are the model's", "drop that --values")


def _cautions(cases: Cases) -> Iterator[str]:
    if cases.answers.kind == "labels":
        unneeded = ", so --tolerance has nothing to allow" if cases.request.tolerance else ""
        yield f"the model gives no probabilities: only its labels are compared{unneeded}"
    if cases.labels_count and cases.request.tolerance:
        yield "the model's labels do not follow from its probabilities, so --tolerance does not excuse a flip"


def _caveats(interview: Interview, found: Sequence[SubsetFinding], met: Acquaintance) -> Iterator[str]:
    roles = interview.twins.roles
    for name in dict.fromkeys(roles.coded.values()):
        if columns := [
            each for each in roles.inputs if roles.coded.get(each) == name and each not in roles.dropped
        ]:
            verb = "codes {} and moves" if len(columns) == 1 else "code {} and move"
            yield f"{name_listing(columns, 4)} {verb.format(name)} with it; --given would hold one fixed."
    yield from (each.sentence() for each in met.strangers)
    fair = {each.protected[0] for each in found if each.verdict == "fair" and len(each.protected) == 1}
    if inert := [name for name in met.inert if name in fair]:
        yield f"No value of {listing(inert)} moved the model: it ignores it, or knows none of those tried."
