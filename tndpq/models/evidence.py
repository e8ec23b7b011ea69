"""What the verdicts on twins rest on: a translation if that settles them, and else the model's answers."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod
from typing import Any

from tndpq import limits
from tndpq.auditing.request import Request
from tndpq.errors import TndpqError
from tndpq.messages.models import narrowing_words
from tndpq.models.answer_table import AnswerTable
from tndpq.models.asking.queries import ask_twins
from tndpq.models.asking.synthetic_inputs import with_synthetic_inputs
from tndpq.models.comparisons import QueriedModel
from tndpq.models.everywhere.generated_rows import query_boundaries
from tndpq.models.everywhere.global_verification import GlobalVerification, search_boundaries, verify_globally
from tndpq.models.loading.model import Model
from tndpq.models.preparation.categories import (
    KnownCategories,
    UnseenCategories,
    absent_values,
    probe_categories,
    unlisted,
)
from tndpq.models.preparation.cells import FEW_VALUES, is_number, value_of
from tndpq.models.translations import Untranslatable
from tndpq.models.translations.translation import NotCheap, Unprovable, class_boundaries
from tndpq.table_spec import TableSpec


@dataclass(frozen=True)
class Evidence:
    """A model is `queried` if there is a table, and `searched` unless it is `opaque`.

    The `proof` has the decisions: those of the search, or those on the table of answers.
    """

    model: Model
    request: Request
    queried: QueriedModel | None
    searched: GlobalVerification | None
    proof: GlobalVerification | AnswerTable
    categories: KnownCategories
    opaque: str | None = None
    generated: bool = False
    """Whether there is no table, and the rows that were queried are nobody's."""

    @property
    def people(self) -> QueriedModel | None:
        """The answers for a table's rows, if there is a table."""
        return None if self.generated else self.queried

    @property
    def proved(self) -> bool:
        """Whether the verdicts are about every input."""
        return self.proof is self.searched

    @property
    def scope(self) -> str:
        """What a `fair` covers, in words."""
        if not isinstance(self.proof, GlobalVerification):
            return "on the rows tried"
        narrowing = narrowing_words(self.proof.narrowing)
        return f"for every input with {narrowing}" if narrowing else "for every input"


def gather_evidence(queried: QueriedModel, spec: TableSpec) -> Evidence:
    """Translate and search the model. Where that settles too little, query it further."""
    model, request, searched, opaque = queried.prepared.model, queried.request, None, None
    _require_fitting_tolerance(request, numbers=queried.answers.kind == "numbers")
    guides: Iterable[GlobalVerification] = ()
    try:
        with suppress(NotCheap):
            searched = verify_globally(model, queried, spec, request)
    except Untranslatable as problem:
        opaque = problem.reason
        if isinstance(problem, Unprovable) and (request.everywhere or not request.tolerance):
            guides = search_boundaries(problem.boundaries, queried, spec)
    if searched and _settles(searched, queried):
        categories = KnownCategories(list(_unseen_by(searched, queried)))
        return Evidence(model, request, queried, searched, searched, categories)
    return _of_answers(queried, searched, opaque, guides)


def evidence_without_table(model: Model, spec: TableSpec, request: Request) -> Evidence:
    """Return the proof about every input or, where only its answers can show `unfair`, the answers."""
    try:
        searched = verify_globally(model, None, spec, request)
    except Untranslatable as problem:
        boundaries = problem.boundaries if isinstance(problem, Unprovable) else None
        if boundaries and (queried := query_boundaries(model, boundaries, spec, request)):
            _require_fitting_tolerance(request, numbers=False)
            return replace(_of_answers(queried, None, problem.reason), generated=True)
        message = f"the model is opaque, because {problem.reason}; it can only be tried on rows"
        raise TndpqError("usage", message, "give a table") from None
    _require_fitting_tolerance(request, numbers=searched.plain.classes is None)
    if (check := searched.translation.check) and check.parsed.classes and _is_open(searched, request):
        boundaries = class_boundaries(model, check.parsed, check.codings)
        if queried := query_boundaries(model, boundaries, spec, request):
            answered = _of_answers(queried, searched, None)
            if any(decision.verdict == "unfair" for decision in answered.proof.decisions.values()):
                return replace(answered, generated=True)
    return Evidence(model, request, None, searched, searched, KnownCategories([]))


def _is_open(searched: GlobalVerification, request: Request) -> bool:
    """Return whether some twins may differ in their scores, and the search cannot show that answers do."""
    return not searched.translation.gives_answers and any(
        not search.bounded and (request.tolerance or not searched.answers_apart(search))
        for search in searched.searches.values()
    )


def _of_answers(
    queried: QueriedModel,
    searched: GlobalVerification | None,
    opaque: str | None,
    guides: Iterable[GlobalVerification] = (),
) -> Evidence:
    """Return the table of its answers, with further groups and inputs if the rows leave a question open.

    The worst inputs of the search, or else of the `guides`, are among those.
    """
    model, request = queried.prepared.model, queried.request
    if request.tolerance and queried.answers.kind == "numbers":
        message = (
            "--tolerance can bound this model's numbers only if they can be read from it, and they cannot"
        )
        raise TndpqError("usage", message, "leave it out, or audit a function that returns the decision")
    if queried.twins.sampled and not queried.all_differ:  # Only every row's twins could show `fair`.
        queried.prepared.twins.require_few()
    categories = _categories(queried, searched)
    if not queried.all_differ:
        queried = _with_absent_groups(queried, categories)
    # A search that bounds the answers has already looked everywhere. One of scores shows where to look.
    if not (queried.all_differ or (searched and searched.translation.gives_answers)):
        seeds = [seed for own in ([searched] if searched else guides) for seed in _worst_inputs(own)]
        wider = with_synthetic_inputs(queried, categories.others, seeds)
        queried = wider if _is_comparable(wider) else queried
    return Evidence(model, request, queried, searched, AnswerTable(queried), categories, opaque)


def _require_fitting_tolerance(request: Request, numbers: bool) -> None:
    if request.tolerance and numbers and not request.everywhere:
        message = "on rows, --tolerance bounds probabilities, and this model returns other numbers"
        advice = "add --everywhere to bound those, or audit a function that returns the decision"
        raise TndpqError("usage", message, advice)
    if request.tolerance > 1 and not numbers:
        raise TndpqError(
            "usage", "a classifier's --tolerance is a number from 0 to 1", "write one such as 0.05"
        )


def _settles(searched: GlobalVerification, queried: QueriedModel) -> bool:
    """Return whether the search answers the question that was asked, so that no counts are needed."""
    request = queried.request
    differing = (part for part, comparison in queried.comparisons.items() if comparison.pairs)
    if not request.tolerance and any(searched.decisions[part].verdict == "undecided" for part in differing):
        return False  # A row shows a gap that no step on the plain model can state, as at the empty text.
    beyond_rows = request.everywhere or not request.tolerance or queried.twins.sampled
    if searched.translation.gives_answers and beyond_rows:
        return True
    return all(search.by_row or search.bounded for search in searched.searches.values())


def _categories(queried: QueriedModel, searched: GlobalVerification | None) -> KnownCategories:
    """Return which cells the model knows. It is probed only if some `fair` could depend on that."""
    prepared = queried.prepared
    if searched and (searched.translation.gives_answers or queried.all_differ):
        return KnownCategories(list(_unseen_by(searched, queried)))
    if queried.all_differ:
        return KnownCategories(unlisted(prepared) if prepared.model.kind != "function" else [])
    return probe_categories(prepared, queried.request.protected)


def _unseen_by(searched: GlobalVerification, queried: QueriedModel) -> Iterator[UnseenCategories]:
    """Yield the table's cells that a translation takes for "any other"."""
    translation, columns = searched.translation, queried.twins.columns
    for name, listed in translation.plain.listed.items():
        if listed and name in columns and name not in translation.partial:
            entries = {translation.entry(name, cell): cell for cell in columns[name].items}
            if cells := [
                cell for entry, cell in entries.items() if entry is not None and entry not in listed
            ]:
                yield UnseenCategories(name, cells, sorted(listed, key=lambda text: (text in entries, text)))


def _with_absent_groups(queried: QueriedModel, categories: KnownCategories) -> QueriedModel:
    """Add twins in the groups that no row has. `categories` is told of those that they cannot be put in."""
    prepared, tolerance = queried.prepared, queried.request.tolerance
    for name in queried.request.protected:
        twins, (absent, but_missing) = queried.twins, absent_values(prepared, name, tolerance)
        # A number that the model answers otherwise for is no sign of another coding if it makes a twin.
        beyond = not tolerance and len(twins.columns[name]) > FEW_VALUES
        categories.unseen = [unseen for unseen in categories.unseen if not _makes_twins(unseen, name, beyond)]
        if any(unseen.input == name for unseen in categories.unseen):
            continue  # Its own groups must first be spelt right.
        categories.always_filled += [name] * but_missing
        if not absent:
            continue
        categories.untried[name] = tuple(str(value_of(cell)) for cell in absent)
        if name in twins.roles.coded.values():  # No row says what its codes would hold.
            continue
        # Each library has its own error for a cell that a type cannot hold.
        with suppress(TndpqError, TypeError, ValueError, OverflowError):
            twins = twins.extended({name: twins.columns[name].extended(absent)})
            if twins.strata * prod(twins.sizes) > limits.CELLS:
                continue
            wider = replace(queried, twins=twins, answers=ask_twins(prepared.model, twins))
            if _is_comparable(wider):
                queried = wider
                del categories.untried[name]
    return queried


def _makes_twins(unseen: UnseenCategories, name: str, beyond: bool) -> bool:
    """Return whether the model only sets apart numbers among the rows' own, or `beyond` if those count."""
    cells, instead = unseen.cells, unseen.instead
    if unseen.input != name or unseen.certain or not all(map(is_number, (*cells, *instead))):
        return False
    return beyond or any(min(cells) < number < max(cells) for number in instead)


def _is_comparable(queried: QueriedModel) -> bool:
    """Further answers may turn labels into numbers, which no tolerance on rows can bound."""
    return not queried.request.tolerance or queried.answers.kind != "numbers"


def _worst_inputs(searched: GlobalVerification) -> Iterator[dict[str, Any]]:
    """Yield the model's own cells for each input at which the search found the widest gap."""
    for search in searched.searches.values():
        if search.witness:
            frame = searched.translation.frame(searched.originals(search.witness))
            yield {name: frame.iloc[:, at].tolist()[0] for at, name in enumerate(searched.translation.names)}
