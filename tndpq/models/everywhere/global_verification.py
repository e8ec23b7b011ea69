"""A model translated into a plain one, and searched for each set of protected variables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from typing import cast

import numpy as np

from tndpq import limits
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.request import Request
from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.judgments import FairnessClaim, Judgment
from tndpq.kernel.model.plain import Entry, Leaf, NumberTerm, PlainModel, Point
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.refusal import Refusal
from tndpq.models.asking.queries import ask
from tndpq.models.asking.twins import Twins
from tndpq.models.comparisons import QueriedModel
from tndpq.models.everywhere import without_table
from tndpq.models.everywhere.domain import domain_lines
from tndpq.models.everywhere.dummies import require_network_reference, require_reference, with_absent_groups
from tndpq.models.everywhere.ranges import network_advice, network_domain_lines
from tndpq.models.everywhere.recoding import Recoding, input_names, key_of, recoded
from tndpq.models.everywhere.rounding import in_whole_numbers, require_clear_of_rounding
from tndpq.models.loading.catboost import is_catboost
from tndpq.models.loading.model import Model
from tndpq.models.loading.structure import parts
from tndpq.models.preparation.cells import Column, LazyItems, listed
from tndpq.models.preparation.probes import alike
from tndpq.models.provenance.input_encoding import handed
from tndpq.models.translations import Translation, Untranslatable, translate
from tndpq.models.translations.network import output_size
from tndpq.numerals import significant
from tndpq.prose import Prose, option, prose, quoted
from tndpq.prover.decision import Decision
from tndpq.prover.everywhere.deciding import ModelLead, query_at, question_for
from tndpq.prover.everywhere.entries import any_entry
from tndpq.prover.everywhere.results import GapBounds, WorstPair
from tndpq.prover.everywhere.search import widest_gap
from tndpq.subsets import subsets
from tndpq.syntax.statements import Declaration, Handed, ModelLine, Protected, Target
from tndpq.table_spec import TableSpec, source_columns
from tndpq.text import capitalised, unused

_ROUNDED_UP = Context(4, ROUND_CEILING)
_SAMPLED = prose(
    "The rows have too many twins to try them all, and the tolerance is not proved for every input. Ask ",
    *(option("--everywhere"), ", or keep fewer rows with ", option("--where"), "."),
)
_COMPARED = 20_000
"""Rows and twins on which a translation is held against the model."""


@dataclass(frozen=True)
class GapSearch:
    """The search for one set of protected variables. It has no `bounds` if there are no groups to compare."""

    decision: Decision
    bounds: GapBounds | None = None
    high: Fraction | None = None
    """The upper bound, if the kernel accepted it."""
    by_row: bool = False
    """Whether a row of the table and its twin show an `unfair`."""
    advice: Sequence[str] = ()
    """What might give a theorem, if there is none."""

    @property
    def bounded(self) -> bool:
        """Whether it is proved that no gap passes the tolerance. The gate has the last word."""
        theorem = self.decision.theorem or self.decision.reserved
        return theorem is not None and cast(FairnessClaim, theorem.judgment).fair

    @property
    def witness(self) -> WorstPair | None:
        return self.bounds.witness if self.bounds else None


@dataclass(frozen=True)
class GlobalVerification:
    """A proof about the `plain` model: the translation, with coded inputs replaced by their variables."""

    translation: Translation
    recoding: Recoding
    handed: Sequence[Handed]
    entries: Mapping[str, Sequence[Entry]]
    """Each column's distinct cells, as the plain model has them."""
    declarations: Sequence[Declaration]
    narrowing: Sequence[str]
    """What the declarations leave out of "every input", in words."""
    auditor: Auditor
    searches: dict[Names, GapSearch] = field(default_factory=dict)

    @property
    def plain(self) -> PlainModel:
        return self.recoding.plain

    @property
    def inputs(self) -> list[str]:
        return self.translation.inputs_of(self.plain)

    @property
    def source(self) -> ModelSource:
        return cast(ModelSource, self.auditor.theory.source)

    @property
    def decisions(self) -> dict[Names, Decision]:
        return {part: search.decision for part, search in self.searches.items()}

    @property
    def twin_values(self) -> dict[str, list[str]]:
        """The values of each protected variable that is declared to take only some."""
        ranges, protected = self.source.ranges, self.auditor.protected
        return {name: [str(value).strip() for value in ranges[name]] for name in protected if name in ranges}

    def originals(self, pair: WorstPair) -> list[Point]:
        """Return the two twins, as the model itself takes them."""
        return [*map(self.recoding.original, pair.points)]

    def answers_apart(self, search: GapSearch) -> list[str]:
        """Return the model's own answers for the search's twins, or none if those are alike."""
        if not search.witness:
            return []
        frame = self.translation.frame(self.originals(search.witness))
        reply = ask(self.translation.model, frame, quietly=True)
        same_label = reply.labels is None or reply.labels[0] == reply.labels[1]
        answers = (reply.output if same_label else reply.labels).tolist()
        if alike(*np.split(np.array(answers), 2)):
            return []
        if isinstance(answers[0], list):
            return [f"({', '.join(significant(share, 6) for share in shares)})" for shares in answers]
        return [*map(str, answers)]

    def any_query(self) -> Judgment:
        """Return something that `ground` can answer."""
        point = {axis.name: any_entry(axis) for axis in self.source.space.axes}
        return query_at(self.source, question_for(self.source, (), Fraction(0)), point)


def verify_globally(
    model: Model, queried: QueriedModel | None, spec: TableSpec, request: Request
) -> GlobalVerification:
    """Return the proof, with a search for each subset. Raise `Untranslatable` if the model is opaque."""
    twins = queried.twins if queried else None
    lines = list(_table_lines(twins)) if twins else without_table.named_lines(model, spec, request)
    decided = queried is not None and request.effort is None and not request.everywhere and queried.all_differ
    translation = translate(model, input_names(lines), _texts(model, twins, spec), cheaply=decided)
    # If a flag named the input that picks a class, the proof would leave the other classes out.
    flagged = (request.target, *request.protected, *request.given, *without_table.narrowed(spec))
    named = {*flagged, *(column for name in flagged for column in source_columns(spec, name))}
    translation = replace(translation, selector=unused(translation.selector, named.__contains__))
    return search_translation(translation, lines, queried, spec, request)


def search_boundaries(
    boundaries: Iterable[Translation], queried: QueriedModel, spec: TableSpec
) -> Iterator[GlobalVerification]:
    """Yield the search of each of a model's class boundaries. None is a proof about the model."""
    lines = list(_table_lines(queried.twins))
    for boundary in boundaries:
        with suppress(Untranslatable):
            yield search_translation(boundary, lines, queried, spec, queried.request)


def search_translation(
    translation: Translation,
    lines: Sequence[Handed],
    queried: QueriedModel | None,
    spec: TableSpec,
    request: Request,
) -> GlobalVerification:
    """Return the proof about this translation, whose inputs the `lines` name."""
    model, twins = translation.model, queried.twins if queried else None
    if twins and twins.roles.derived:
        name = twins.roles.derived[0].name
        raise Untranslatable("its input `{name}` is a `let` of a protected variable", name=name)
    if twins:
        translation.compare(twins.frame(twins.sample(_COMPARED)))
    try:
        proof = _declare(model, translation, lines, twins, spec, request)
    except TndpqError as problem:
        if request.everywhere:
            raise
        raise Untranslatable("{why}", why=problem.diagnostic.message) from problem
    # A gap between scores is none between answers, so of those only "no gap" is asked.
    tolerance = request.tolerance if translation.gives_answers else Fraction(0)
    noise = translation.noise * _size(translation.plain) if translation.gives_answers else Fraction(0)
    for part in filter(None, subsets(request.protected)):
        row = _row_witness(proof, queried, part) if queried and translation.gives_answers else None
        effort = _effort(request, translation.plain, bool(queried and queried.comparisons[part].pairs))
        on_rows = bool(queried and queried.twins.sampled and request.tolerance and not request.everywhere)
        needed = not row and (on_rows or request.everywhere or not tolerance)
        search = proof.searches[part] = _search(proof, part, tolerance, noise, effort, row, on_rows, needed)
        if row and search.bounded:
            raise Untranslatable("the table has rows beyond the inputs that its translation covers")
        if search.witness:
            translation.compare(witnesses=proof.originals(search.witness))
        require_clear_of_rounding(translation, proof.source, part, search.bounds, tolerance, proof.originals)
        if search.bounded and proof.plain.network and not twins:
            require_network_reference(translation, lines, proof.source, part, tolerance)
    return proof


def _texts(model: Model, twins: Twins | None, spec: TableSpec) -> set[str]:
    """Return the texts that may be categories of a model which keeps only their hashes."""
    if not any(map(is_catboost, parts(model.fitted))):
        return set()
    cells = (cell for column in (twins.columns.values() if twins else ()) for cell in column.items)
    declared = (value.written for values in spec.ranges.values() for value in values)
    return {*declared, *(str(cell) for cell in cells if isinstance(cell, str | int))}


def _effort(request: Request, plain: PlainModel, shown_unfair: bool) -> int | None:
    """Return how many boxes to split. Each takes time in proportion to the model's size."""
    if request.effort is not None or plain.network:  # A network's search counts its own work.
        return request.effort
    nodes = sum(len(tree) for part in plain.members for tree in part.trees)
    return min(limits.EFFORT, limits.CHEAP_WORK // (nodes + 1)) if shown_unfair else limits.EFFORT


def _table_lines(twins: Twins) -> Iterator[Handed]:
    """Yield a line for each input. One that codes a protected variable lists its cell for every value."""
    roles = twins.roles
    for name, heading in zip(roles.inputs, map(str, twins.rows.headings), strict=True):
        coded = name in twins.columns and roles.coded.get(name, name) in roles.coded.values()
        yield handed(heading, twins, name, every=True) if coded else Handed(heading, "given", name)


def _declare(
    model: Model,
    translation: Translation,
    lines: Sequence[Handed],
    twins: Twins | None,
    spec: TableSpec,
    request: Request,
) -> GlobalVerification:
    """Return a proof with no steps yet, whose declarations say which inputs "every input" is."""
    lines = with_absent_groups(translation, lines, request.tolerance) if twins else lines
    recoding = recoded(translation, lines)
    plain, coded = recoding.plain, {by for by, _ in recoding.codes.values()}
    if not twins:
        require_reference(translation, lines, request.tolerance)
        without_table.require_inputs(model, plain, translation.names, spec, request)
    if request.target in plain.named:
        message = prose(quoted(request.target), " is the target, but the model is handed it")
        raise TndpqError("usage", message, "give the model's answer a new name: --target prediction")

    def entries_of(name: str, column: Column) -> Sequence[Entry]:
        return LazyItems(
            len(column), lambda some: [translation.entry(name, cell) for cell in listed(column.cells[some])]
        )

    entries: dict[str, Sequence[Entry]] = {
        name: entries_of(name, column)
        if name in translation.names and name not in coded
        else [*map(key_of, column.names)]
        for name, column in (twins.columns.items() if twins else ())
        if name in (*plain.named, *request.protected)
    }
    narrowed = network_domain_lines if plain.network else domain_lines
    domain, narrowing = narrowed(plain, spec, request, entries, coded, translation)
    declarations = [*domain, Target(request.target), Protected(request.protected)]
    auditor = Auditor([ModelLine(model.name), *declarations], model=plain)
    proof = GlobalVerification(translation, recoding, lines, entries, declarations, narrowing, auditor)
    if not twins:
        without_table.require_missing_known(model, translation.names, recoding, proof.source, spec)
    return proof


def _row_witness(proof: GlobalVerification, queried: QueriedModel, part: Names) -> tuple[Point, Point] | None:
    """Return the row and the twin whose answers differ most, if any differ by too much."""
    twins, pairs = queried.twins, queried.comparisons[part].pairs

    def point(group: int) -> Point:
        codes = twins.group_codes(group) | {name: held[pairs[0].stratum] for name, held in twins.held.items()}
        return {name: entries[int(codes[name])] for name, entries in proof.entries.items()}

    return (point(pairs[0].own), point(pairs[0].twin)) if pairs else None


def _search(
    proof: GlobalVerification,
    part: Names,
    tolerance: Fraction,
    noise: Fraction,
    effort: int | None,
    row: tuple[Point, Point] | None,
    on_rows: bool,
    needed: bool,
) -> GapSearch:
    """Search and decide. A `row` and its twin make a better witness than any other pair, so they go first.

    If the question is `on_rows`, no other pair is a witness. A bound is `needed` if the rows cannot decide.
    """
    auditor, source = proof.auditor, proof.source
    question = question_for(source, part, tolerance)
    try:
        source.require_groups(auditor.theory.scope(question))
    except Refusal as refusal:
        return GapSearch(
            Decision(question),
            advice=[prose(capitalised(auditor.explain(refusal, question, "splits").message), ".")],
        )
    bounds = in_whole_numbers(
        proof.translation, source, widest_gap(source, part, effort, tolerance, needed=needed)
    )
    if not (row or bounds.within(tolerance)) and bounds.low <= tolerance + noise:
        # The library itself could not show so small an excess.
        question = question_for(source, part, tolerance + noise)

    def decide(lead: ModelLead) -> Decision:
        return auditor.decide([question], leads={question: lead})[0]

    decision = decide(ModelLead(row, None))
    if not (by_row := decision.verdict == "unfair"):
        twins = bounds.witness.points if bounds.witness and bounds.low > question.tolerance else None
        twins = None if on_rows else twins
        decision = decide(ModelLead(twins, bounds.splits if bounds.within(question.tolerance) else None))
    high = bounds.high if GapSearch(decision).bounded or _state_bound(auditor, source, part, bounds) else None
    advice = (
        [] if decision.theorem or decision.reserved else [_SAMPLED if on_rows else _advice(bounds, effort)]
    )
    if advice and source.plain.network and not on_rows:
        advice = [network_advice(bounds) or advice[0]]
    return GapSearch(decision, bounds, high, by_row, advice)


def _state_bound(auditor: Auditor, source: ModelSource, part: Names, bounds: GapBounds) -> bool:
    """Add a step that says how large the gap can be, and return whether that bound holds."""
    if bounds.high is None or (source.plain.classes and bounds.high >= 1):
        return bounds.high is not None
    most = Fraction(_ROUNDED_UP.divide(bounds.high.numerator, bounds.high.denominator))
    try:
        auditor.accept(cast(Judgment, question_for(source, part, most)), "splits", splits=bounds.splits)
    except TndpqError:
        return False
    return True


def _advice(bounds: GapBounds, effort: int | None) -> str:
    if bounds.splits is None:
        return "The model is too large for a proof, and no pair of twins that would decide it was found."
    if bounds.finished:
        return "The tolerance lies between the widest gap found and the bound. Choose one outside them."
    effort = bounds.boxes if effort is None else effort
    stopped = Prose(f"--effort {effort}", f"{effort:,} splits")
    return prose(
        "The search stopped at ", stopped, ". More may decide it, or narrow it with ", option("--where"), "."
    )


def _size(plain: PlainModel) -> Fraction:
    """Return the power of ten above a regression's numbers, up to 1. Its noise is in proportion to that."""
    if plain.classes:
        return Fraction(1)
    numbers = [plain.base, *(node.value for tree in plain.trees for node in tree if isinstance(node, Leaf))]
    for term in plain.terms:
        numbers += [term.coefficient] if isinstance(term, NumberTerm) else term.table.values()
    largest, size = output_size(plain.network) if plain.network else max(map(abs, numbers)), Fraction(1)
    while 0 < largest < size / 10:
        size /= 10
    return size
