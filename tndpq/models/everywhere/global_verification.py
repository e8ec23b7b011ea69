"""A readable model made ready for the kernel, and searched for each set of protected variables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pandas

from tndpq.auditing.request import Request
from tndpq.auditing.subsets import subsets
from tndpq.errors import TndpqError
from tndpq.kernel.model.plain import Entry, Leaf, NumberTerm, PlainModel, Point
from tndpq.kernel.values import Value
from tndpq.models.asking.twins import Twins
from tndpq.models.cases import Cases
from tndpq.models.everywhere.domain import asked_lines, narrowed, protected_lines
from tndpq.models.everywhere.dummies import require_reference, with_absent_groups
from tndpq.models.everywhere.proving import GapVerdict, PlainAuditor
from tndpq.models.everywhere.recoding import Recoding, key_of, recoded
from tndpq.models.loading.missing import InputNumbers, require_known_missing
from tndpq.models.loading.model import Model
from tndpq.models.preparation.coding import dummy_value, looks_like_code
from tndpq.models.preparation.inputs import identifier
from tndpq.models.provenance.input_encoding import handed
from tndpq.models.provenance.lines import Binding
from tndpq.models.translations import Opaque, Translation, translate
from tndpq.prover.everywhere.results import WorstPair
from tndpq.syntax.statements import Handed
from tndpq.table_spec import TableSpec, columns_read, conjuncts
from tndpq.text import name_listing, suggest

_COMPARED = 20_000
"""Rows and twins on which a translation is held against the model."""


@dataclass(frozen=True)
class GlobalVerification:
    """`narrowing` has what is left out of "every input"."""

    reading: Translation
    recoding: Recoding
    auditor: PlainAuditor
    binding: Binding
    searched: dict[tuple[str, ...], GapVerdict]
    narrowing: Sequence[str]

    def entries(self, twins: Twins, name: str) -> list[Entry]:
        return _entries(self.reading, self.recoding, twins, name)

    def originals(self, pair: WorstPair) -> list[Point]:
        """The two twins, as the model itself takes them."""
        return [self.recoding.original(pair.higher), self.recoding.original(pair.lower)]


def _entries(reading: Translation, recoding: Recoding, twins: Twins, name: str) -> list[Entry]:
    """A column's distinct cells, as the plain model has them."""
    column = twins.columns[name]
    if name in reading.names and all(name != by for by, _ in recoding.codes.values()):
        return [reading.entry(name, cell) for cell in column.items]
    return [*map(key_of, column.names)]


def survey_with_table(model: Model, cases: Cases, spec: TableSpec) -> GlobalVerification | Opaque:
    twins, request = cases.twins, cases.request
    lines = list(_table_lines(twins))
    if isinstance(reading := translate(model, _names(lines)), Opaque):
        return reading
    if twins.roles.derived:
        return Opaque(f"its input `{twins.roles.derived[0].name}` is a `let` of a protected variable")
    sample = twins.sample(_COMPARED)
    frame = twins.frame(twins.cells(sample))
    if isinstance(frame, pandas.DataFrame) and (odd := reading.compare(frame, ())):
        return odd
    try:
        lines = with_absent_groups(reading, lines, request.tolerance)
        recoding = recoded(reading, lines)
        entries = {
            name: _entries(reading, recoding, twins, name)
            for name in twins.columns
            if name in (*recoding.plain.named, *request.protected)
        }
        auditor, narrowing = _auditor(model, reading, recoding, spec, request, entries)
    except TndpqError as problem:
        if request.everywhere:
            raise
        return Opaque(problem.diagnostic.message)

    def point(stratum: int, group: int) -> Point:
        codes = dict(zip(request.protected, np.unravel_index(group, twins.sizes), strict=True))
        codes |= {name: held[stratum] for name, held in twins.held.items()}
        return {name: own[codes[name]] for name, own in entries.items()}

    leads = {
        case.question.protected: (point(pair.stratum, pair.own), point(pair.stratum, pair.twin))
        for case in cases.all
        for pair in case.pairs[: reading.gives_answers]
    }
    survey = GlobalVerification(reading, recoding, auditor, _binding(model, lines), {}, narrowing)
    return _searched(survey, request, leads)


def _names(lines: Sequence[Handed]) -> list[str]:
    """For the plain model's inputs. One that codes a variable keeps its own name until it is recoded."""
    return [each.input if each.cells else each.variable for each in lines]


def _table_lines(twins: Twins) -> Iterator[Handed]:
    roles = twins.roles
    for name, heading in zip(roles.inputs, map(str, twins.rows.headings), strict=True):
        variable = roles.coded.get(name, name)
        if name in twins.columns and variable in roles.coded.values():
            column, values = twins.columns[name], twins.columns[variable].names
            codes = twins.follows[name].tolist() if name in roles.coded else range(len(column))
            yield handed(
                heading, variable, values, [column.items[code] for code in codes], column.cells, every=True
            )
        else:
            yield Handed(heading, "given", name)


def survey_alone(model: Model, spec: TableSpec, request: Request) -> GlobalVerification:
    """With no table, only names can show which inputs code a protected variable."""
    if isinstance(reading := translate(model, _input_names(model, request.inputs)), Opaque):
        message = f"the model is opaque, because {reading.reason}; it can only be tried on rows"
        raise TndpqError("usage", message, "give a table")
    spelt = {identifier(name): name for name in (*request.protected, *spec.ranges)}
    own = [name if name in spelt.values() else spelt.get(identifier(name), name) for name in reading.names]
    lines = [
        _named_line(heading, name, spec, request)
        for heading, name in zip(model.names or own, own, strict=True)
    ]
    wanted = _names(lines)
    if wanted != list(reading.names) and isinstance(reading := translate(model, wanted), Opaque):
        raise TndpqError("model", f"the model is opaque, because {reading.reason}", "give a table")
    recoding = recoded(reading, lines)
    require_reference(reading, lines, request.tolerance)
    read = [name for each in conjuncts(spec.wheres) for name in columns_read(each)]
    for name in (*read, *request.given, *(name for name in spec.ranges if name not in request.protected)):
        if name not in recoding.plain.named:
            advice = suggest(name, recoding.plain.named, "inputs")
            raise TndpqError(
                "unknown-column", f"the model has no input `{name}`, and there is no table", advice
            )
    for place, other, known in model.guessed:
        doubtful = [wanted[place], wanted[other]]
        # Text categories cannot be named of the wrong column without an error, but numbers can.
        if {*read, *spec.ranges} & set(doubtful) and any(
            Value(str(each)).number is not None for each in known
        ):
            message = (
                f"the model does not say which of {name_listing(doubtful)} a list of its categories is of"
            )
            raise TndpqError("model", message, "give a table, or leave them out of --where and --values")
    auditor, narrowing = _auditor(model, reading, recoding, spec, request, None)
    narrowed_inputs = {*read, *spec.ranges}
    require_known_missing(
        model, lambda: [_numbers(name, recoding, auditor, name in narrowed_inputs) for name in wanted]
    )
    survey = GlobalVerification(reading, recoding, auditor, _binding(model, lines), {}, narrowing)
    if isinstance(found := _searched(survey, request, {}), Opaque):
        raise TndpqError("usage", f"the model is opaque, because {found.reason}", "give a table")
    return found


def _numbers(name: str, recoding: Recoding, auditor: PlainAuditor, narrowed: bool) -> InputNumbers:
    """What the user's lines leave of an input. A proof that covers its missing value covers any marker."""
    entries: Sequence[Entry] = [Fraction(0), None]
    if name in recoding.codes:
        entries = list(recoding.codes[name][1].values())
    elif narrowed and name in (space := auditor.source.space).place:
        axis = space.axes[space.place[name]]
        named = [auditor.source.entry(name, each) for each in auditor.source.ranges.get(name, ())]
        entries = [each for each in (*entries, *named) if axis.numeric and axis.holding([each]) & axis.domain]
    cells = [float(each) if isinstance(each, Fraction) else np.nan for each in entries]
    return InputNumbers(name, np.array(cells, float), by_row=False)


def _input_names(model: Model, listed: Sequence[str] | None) -> Sequence[str]:
    """Its own, unless `--inputs` gives every one of them a new name."""
    names = model.names or listed or ()
    if model.names and listed and set(listed) != set(model.names):
        if len(listed) != len(model.names) or set(listed) & set(model.names):
            message = f"the model says that it takes {name_listing(model.names)}"
            raise TndpqError("model", message, "leave out --inputs")
        names = listed
    if model.width and len(names) != model.width:
        advice = "list them all with --inputs, in the order that it was trained on"
        raise TndpqError("model", f"the model takes {model.width} columns, and does not name them", advice)
    return names


def _named_line(heading: str, name: str, spec: TableSpec, request: Request) -> Handed:
    for variable in request.protected if name not in (*request.given, *request.protected) else ():
        values = spec.ranges.get(variable, ())
        if (value := dummy_value(name, variable, values)) is not None:
            return Handed(
                heading, "whole", variable, tuple((each, str(int(each == value))) for each in values)
            )
        if looks_like_code(name, variable, values):
            advice = (
                f"give a table, or list the values as in the inputs' names: --values '{variable} = …'; "
                f"if it codes nothing, hold it fixed with --given {name}"
            )
            raise TndpqError("usage", f"the model's input `{name}` seems to code `{variable}`", advice)
    return Handed(heading, "given", name)


def _binding(model: Model, lines: Sequence[Handed]) -> Binding:
    """A model that names its own inputs needs no line for them."""
    plain = model.names is not None and all(not each.cells and each.input == each.variable for each in lines)
    return Binding(model, () if plain else lines)


def _auditor(
    model: Model,
    reading: Translation,
    recoding: Recoding,
    spec: TableSpec,
    request: Request,
    seen: dict[str, list[Entry]] | None,
) -> tuple[PlainAuditor, list[str]]:
    plain = recoding.plain
    if request.target in plain.named:
        message = f"`{request.target}` is the target, but the model is handed it"
        raise TndpqError("usage", message, "give the model's answer a new name: --target prediction")
    asked, added, left_out = list(asked_lines(plain, spec, request.protected)), [], []
    for name in request.protected:
        rows = None if seen is None else seen[name]
        lines, words = protected_lines(plain, name, rows, asked, request.tolerance, name in reading.partial)
        added += lines
        left_out += words
    auditor = PlainAuditor(plain, model.name, request.target, request.protected, [*asked, *added])
    return auditor, [*narrowed(plain, asked, added, {by for by, _ in recoding.codes.values()}), *left_out]


def _size(plain: PlainModel) -> Fraction:
    """A regression's noise is in proportion to its numbers: the power of ten above them, up to 1."""
    if plain.classes:
        return Fraction(1)
    numbers = [plain.base, *(node.value for tree in plain.trees for node in tree if isinstance(node, Leaf))]
    for term in plain.terms:
        numbers += [term.coefficient] if isinstance(term, NumberTerm) else term.table.values()
    largest, size = max(map(abs, numbers)), Fraction(1)
    while 0 < largest < size / 10:
        size /= 10
    return size


def _searched(
    survey: GlobalVerification, request: Request, leads: dict[tuple[str, ...], tuple[Point, Point]]
) -> GlobalVerification | Opaque:
    """A gap between scores is none between answers, so of those only "no gap" is asked."""
    reading, searched = survey.reading, {}
    tolerance = noise = Fraction(0)
    if reading.gives_answers:
        tolerance, noise = request.tolerance, reading.noise * _size(reading.plain)
    for part in filter(None, subsets(request.protected)):
        found = searched[part] = survey.auditor.search(
            part, tolerance, noise, request.effort, leads.get(part)
        )
        if part in leads and found.bounded:
            return Opaque("the table has rows beyond the inputs that its translation covers")
        pair = found.bounds.witness if found.bounds else None
        if pair and (odd := reading.compare(None, survey.originals(pair))):
            return odd
    survey.auditor.require_step()
    return replace(survey, searched=searched)
