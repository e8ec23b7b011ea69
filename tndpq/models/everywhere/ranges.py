"""Which inputs "every input" is for a network: a bound on one needs both ends of each number.

Whole numbers stay whole if their range holds at most 128. A protected number with at most 50 values in the
table takes just those.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from math import ceil, floor

from tndpq.auditing.request import Request
from tndpq.checker.model_sources import narrowings_of
from tndpq.kernel.model.plain import CategoryTerm, Entry, LinearTerm, NumberTerm, PlainModel
from tndpq.kernel.values import MISSING
from tndpq.models.everywhere.domain import domain_lines, set_words
from tndpq.models.translations import Translation
from tndpq.prose import Prose, option, prose
from tndpq.prover.everywhere.entries import value_of
from tndpq.prover.everywhere.results import GapBounds
from tndpq.syntax import printer
from tndpq.syntax.statements import Range
from tndpq.table_spec import Comparison, Or, TableSpec, Where
from tndpq.text import counted, listing

_CODES = 50
"""A protected number with at most so many values takes only those."""
_WHOLE = 128
"""A column of whole numbers takes only whole numbers, if at most so many lie in its range."""
_NAMED = 4
"""The inputs that a verdict names for one range."""


def network_domain_lines(
    plain: PlainModel,
    spec: TableSpec,
    request: Request,
    seen: Mapping[str, Sequence[Entry]],
    coded: Collection[str],
    translation: Translation,
) -> tuple[list[Range | Where], list[str]]:
    """Return `domain_lines`, with the table's range for each end that the user has left open."""
    terms = defaultdict[str, list[LinearTerm]](list)
    for term in (term for term in plain.terms if term.input in plain.read):
        terms[term.input].append(term)
    cells = {
        name: sorted({entry for entry in seen.get(name, ()) if isinstance(entry, Fraction)})
        for name in plain.named
        if name not in spec.ranges
        and any(isinstance(term, NumberTerm) and term.coefficient for term in terms.get(name, ()))
    }
    # A protected number of which the table has one value is left open, so that twins can differ in it.
    cells = {name: own for name, own in cells.items() if len(own) > (name in request.protected)}
    told_apart = replace(plain, network=None, terms=tuple(map(_combined, terms.values())))
    lines, narrowing = domain_lines(told_apart, spec, request, seen, coded, translation, cells)
    if plain.read.isdisjoint(request.protected):
        return lines, narrowing
    asked = [own for line in lines if isinstance(line, Where) for own in narrowings_of(line.condition)]
    by_words = defaultdict[str, list[str]](list)
    for name, numbers in cells.items():
        own = [(relation, values) for variable, relation, values in asked if variable == name]
        ends = [(relation[0], values[0].number) for relation, values in own if not relation.endswith("in")]
        low = max((Fraction(end) for side, end in ends if side == ">" and end is not None), default=None)
        high = min((Fraction(end) for side, end in ends if side == "<" and end is not None), default=None)
        if any(relation == "in" for relation, _ in own) or None not in (low, high):
            continue
        missing = plain.named[name].missing and all(
            MISSING in values[1:] and way[0] in "<>" for way, values in own
        )
        if protected := name in request.protected:  # It is missing only if rows are, or a feature flags that.
            flags = (isinstance(term, NumberTerm) and not term.coefficient for term in terms[name])
            missing = missing and (None in seen[name] or any(flags))
        added, words = _range(name, numbers, low, high, missing, protected)
        lines += added
        by_words[words + " or missing" * missing].append(printer.name(name))
    phrases = (
        f"{listing(names, _NAMED)} {'each ' * bool(names[1:])}{words}" for words, names in by_words.items()
    )
    return lines, [*narrowing, *phrases]


def _combined(terms: Sequence[LinearTerm]) -> LinearTerm:
    """Return one term that tells apart the same values of an input as its features do."""
    if isinstance(first := terms[0], NumberTerm):
        return next((term for term in terms if isinstance(term, NumberTerm) and term.coefficient), first)
    tables = [term for term in terms if isinstance(term, CategoryTerm)]
    features = defaultdict[str, list[object]](list)
    codes: dict[tuple[object, ...], Fraction] = {(): Fraction(0)}
    for place, term in enumerate(tables):
        for text, value in term.table.items():
            features[text] += [(place, value)] if value else []

    def code(values: Iterator[object] | list[object]) -> Fraction:
        return codes.setdefault(tuple(values), Fraction(len(codes)))

    other = code((place, term.other) for place, term in enumerate(tables) if term.other)
    missing = code((place, term.missing) for place, term in enumerate(tables) if term.missing)
    return CategoryTerm(first.input, {text: code(own) for text, own in features.items()}, other, missing)


def _range(
    name: str,
    cells: list[Fraction],
    low: Fraction | None,
    high: Fraction | None,
    missing: bool,
    protected: bool,
) -> tuple[list[Range | Where], str]:
    """Return the lines that give an input the ends that it lacks, and their words."""
    least = _short(cells[0], ROUND_FLOOR) if low is None else low
    greatest = _short(cells[-1], ROUND_CEILING) if high is None else high
    span = f"from {printer.value(value_of(least))} to {printer.value(value_of(greatest))}"
    if protected and len(cells) <= _CODES and (len(cells) <= _NAMED or not _fill_range(cells)):
        listed, words = cells, set_words([printer.value(value_of(cell)) for cell in cells], False)
    elif all(cell.denominator == 1 for cell in cells) and greatest - least < _WHOLE:
        listed = [*map(Fraction, range(ceil(least), floor(greatest) + 1))]
        words = f"a whole number {span}" if listed[2:] else " or ".join(map(str, listed))
    else:
        bounds = [Comparison(name, ">=", value_of(least))] if low is None else []
        bounds += [Comparison(name, "<=", value_of(greatest))] if high is None else []
        blank = Comparison(name, "=", MISSING)
        return [Where(Or((bound, blank)) if missing else bound) for bound in bounds], span
    return [Range(name, (*map(value_of, listed), *[MISSING] * missing))], words


def _fill_range(cells: list[Fraction]) -> bool:
    """Return whether they are all the whole numbers from the first to the last."""
    return all(cell.denominator == 1 for cell in cells) and cells[-1] - cells[0] == len(cells) - 1


def _short(end: Fraction, rounding: str) -> Fraction:
    """Return an end of a range, rounded outwards if it has all the digits of a computed float."""
    if Context(12).divide(end.numerator, end.denominator) == end:
        return end
    return Fraction(Context(6, rounding).divide(end.numerator, end.denominator))


def network_advice(bounds: GapBounds) -> str | None:
    """Return what might decide a question that the search left open, unless it is as for trees."""
    if names := [printer.name(name) for name in bounds.unbounded]:
        flag = Prose(f"--where '{names[0]} >= LOW and {names[0]} <= HIGH'", "a condition")
        lack = f"A bound on a network needs both ends of {listing(names, 6)}. Give a table, or for each "
        return prose(lack, flag, ".")
    if bounds.splits is None or bounds.finished:
        return None
    more = Prose(f"--effort {max(4 * bounds.boxes, 1_000)}", "More splits")
    stopped = f"The search stopped at {counted(bounds.boxes, 'split')}. "
    return prose(stopped, more, " may decide it, or narrow the ranges with ", option("--where"), ".")
