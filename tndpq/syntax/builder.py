"""Builds statements as Lark reduces them: one method for each rule of the grammar."""

import unicodedata
from collections.abc import Callable, Set
from contextvars import ContextVar
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, cast, get_args

from lark import Token, Transformer

from tndpq import limits
from tndpq import table_spec as spec
from tndpq.kernel import judgments as j
from tndpq.kernel.context import Context
from tndpq.kernel.reservations import Waiver
from tndpq.kernel.values import MISSING, Imposed, Value, Values, Verbatim
from tndpq.syntax import statements as s
from tndpq.syntax.versions import FORMAT_VERSION
from tndpq.syntax.words import NUMBER, Slip, decimal, unquoted, whole
from tndpq.text import suggest

Parts = list[Any]
_ASSUMABLE = (j.Sequent, j.Conditional, j.Interval, j.Labelled, j.Relation, j.Positive, j.FairnessClaim)
_OPERATORS: dict[str, Any] = {"≠": "!=", "≤": "<=", "≥": ">="}


@dataclass
class Naming:
    """The state of one parse. In every rule, a value belongs to the last name before it."""

    distinct: Set[str]
    last: str | None = None


NAMING: ContextVar[Naming] = ContextVar("naming")


class _Relation(NamedTuple):
    edges: tuple[tuple[str, str], ...]
    confounded: tuple[tuple[str, str], ...]
    arrow: Token


class _Implication(NamedTuple):
    condition: Context
    event: Context


class _BySplits(NamedTuple):
    splits: s.SplitsText | s.SplitsFile


class _Nested(NamedTuple):
    condition: spec.Definition
    depth: int = 0


@lru_cache(maxsize=65_536)
def _value(token: str) -> Value:
    text = unquoted(token)
    if NUMBER.fullmatch(token):
        decimal(token)
    return Value(text)


def _name(token: str) -> str:
    return unicodedata.normalize("NFC", unquoted(token))


def _relations(parts: Parts) -> tuple[tuple[tuple[str, str], ...], tuple[tuple[str, str], ...]]:
    relations = [part for part in parts if isinstance(part, _Relation)]
    edges = tuple(edge for relation in relations for edge in relation.edges)
    return edges, tuple(pair for relation in relations for pair in relation.confounded)


def _context(left: Parts | None) -> Context:
    for part in left or ():
        if isinstance(part, _Relation):
            raise Slip(part.arrow, "only a sequent carries causal relations", "move them to a `graph` line")
    return Context(left or ())


def _ruling(
    verdict: str, scope: Parts, tolerance: Fraction | None = None
) -> tuple[bool, tuple[str, ...], tuple[str, ...], Fraction, str | None, Context]:
    protected, on, given, among = scope
    return verdict == "fair", protected, given or (), tolerance or Fraction(0), on, _context(among)


def _labelled(left: Parts | None, kind: Any, *rest: object) -> j.Claim:
    context = Context(part for part in left or () if not isinstance(part, _Relation))
    sequent: j.Sequent = kind(context, *rest)
    return j.Labelled(*_relations(left), sequent) if left and len(left) > len(context) else sequent


def _deeper(condition: spec.Condition, parts: list[_Nested]) -> _Nested:
    depth = 1 + max(part.depth for part in parts)
    if depth > limits.NESTING:
        raise Slip("", f"this condition passes the limit of {limits.NESTING} levels of nesting", code="limit")
    return _Nested(condition, depth)


def _pin(option: Token | None, setting: Token) -> str | None:
    if option is not None and option != "sha256":
        raise Slip(option, f"there is no option `{option}` here", 'the only one is `sha256 "…"`')
    return None if option is None else unquoted(setting)


def _by_splits(rule: Token, splits: s.SplitsText | s.SplitsFile) -> _BySplits:
    if rule != "splits":
        raise Slip(rule, "only the rule `splits` takes a string", "cite a step by its name, without quotes")
    return _BySplits(splits)


def _made_by(make: Callable[..., object]) -> Callable[[object, Parts], object]:
    """Return the method for a rule whose parts are just `make`'s arguments."""
    return lambda _, parts: make(*parts)


def _pinned(make: Callable[[str, str | None], object]) -> Callable[[object, Parts], object]:
    """Return the method for a line that names a file, and may pin it."""
    return lambda _, parts: make(unquoted(parts[0]), _pin(*parts[1:]))


class Builder(Transformer[Token, Any]):
    protected = _made_by(s.Protected)
    target = _made_by(s.Target)
    range = _made_by(s.Range)
    latent = _made_by(s.Latent)
    ground = _made_by(s.Ground)
    observed = _made_by(s.ObservedLine)
    weight = _made_by(s.WeightLine)
    probability = _made_by(spec.ProbabilityColumn)
    membership_column = _made_by(spec.MembershipColumn)
    missing = _made_by(s.MissingLine)
    question = _made_by(s.OpenLine)
    distinct = _made_by(s.DistinctLine)
    unit = _made_by(s.UnitLine)
    ordered = _made_by(s.OrderedLine)
    sweep = _made_by(lambda path, value, *order: s.Sweep(path, value, order))
    mediate = _made_by(j.Mediate)
    implication = _made_by(_Implication)
    single = _made_by(Values.of)
    imported = _pinned(s.Import)
    model = _pinned(s.ModelLine)
    log = _pinned(s.LogLine)

    def version(self, parts: Parts) -> s.Version:
        number = whole(parts[0])
        if not 1 <= number <= FORMAT_VERSION:
            known = f"1 to {FORMAT_VERSION}"
            message = f"this file is in format version {parts[0]}, and this tndpq reads {known}"
            raise Slip(parts[0], message, "install a later tndpq" if number else "", "version")
        return s.Version(number)

    def groups(self, parts: Parts) -> s.GroupsLine:
        return s.GroupsLine(unquoted(parts[0]), str(_pin(*parts[1:3])), parts[3])

    def graph(self, parts: Parts) -> s.GraphLine:
        return s.GraphLine(*_relations(parts), tuple(part for part in parts if isinstance(part, str)))

    def graph_from(self, parts: Parts) -> s.GraphFrom:
        return s.GraphFrom(unquoted(parts[1]))

    def data(self, parts: Parts) -> s.DataLine:
        options: dict[str, str] = {}
        for option, *setting in parts[1:]:
            known = ("exact", "sha256", *spec.DATA_OPTIONS)
            if option not in known:
                raise Slip(option, f"`data` has no option `{option}`", suggest(option, known, "options"))
            if option in options:
                raise Slip(option, f"`{option}` is given twice", "keep one")
            options[str(option)] = unquoted(setting[0]) if setting else ""
        exact, sha256 = options.pop("exact", None) is not None, options.pop("sha256", None)
        return s.DataLine(unquoted(parts[0]), exact, sha256, tuple(options.items()))

    def between_twins(self, parts: Parts) -> j.BetweenTwins:
        return j.BetweenTwins(*_ruling(*parts[:3]), rms=next(iter(parts[3].children), None))

    def origin(self, parts: Parts) -> s.Origin:
        options: dict[str, str] = {}
        for option, setting in zip(parts[1::2], parts[2::2], strict=True):
            if option not in s.ORIGIN_OPTIONS or option in options:
                advice = suggest(option, s.ORIGIN_OPTIONS, "options")
                raise Slip(option, f"`origin` has no option `{option}`, or it is given twice", advice)
            options[str(option)] = unquoted(setting)
        return s.Origin(unquoted(parts[0]), tuple(options.items()))

    def handed(self, parts: Parts) -> s.Handed:
        name, kind, _, variable, cells = parts
        return s.Handed(name, str(kind), name if variable is None else variable, cells or ())

    def cells(self, parts: Parts) -> tuple[tuple[Value, str], ...]:
        return tuple(zip(parts[::2], map(unquoted, parts[1::2]), strict=True))

    def splits_text(self, parts: Parts) -> _BySplits:
        return _by_splits(parts[0], s.SplitsText(unquoted(parts[1])))

    def splits_file(self, parts: Parts) -> _BySplits:
        rule, word, path, *pin = parts
        splits = _by_splits(rule, s.SplitsFile(unquoted(path), _pin(*pin)))
        if word != "from":
            raise Slip(word, "a file of splits follows `from`", 'write `by splits from "FILE"`')
        return splits

    def value_fairness(self, parts: Parts) -> j.ValueFairness | j.Fairness:
        kind = j.ValueFairness if parts[2] else j.Fairness
        return kind(*_ruling(*parts))

    def prediction(self, parts: Parts) -> j.Prediction:
        return j.Prediction(_context(parts[0]), parts[1], parts[3])

    def let(self, parts: Parts) -> spec.Let:
        return spec.Let(parts[0], parts[1].condition)

    def where(self, parts: Parts) -> spec.Where:
        return spec.Where(parts[0].condition)

    def alpha(self, parts: Parts) -> s.Alpha:
        return s.Alpha(parts[0], 1 if parts[1] is None else whole(parts[1]))

    def looks(self, parts: Parts) -> s.Looks:
        return s.Looks(whole(parts[0]))

    def waive(self, parts: Parts) -> s.Waive:
        for word in parts:
            if word not in get_args(Waiver):
                advice = f"write one of {', '.join(get_args(Waiver))}"
                raise Slip(word, f"`{word}` is no reservation that can be waived", advice)
        return s.Waive(tuple(cast(Waiver, str(word)) for word in parts))

    def bins(self, parts: Parts) -> _Nested:
        keyword, column, cuts = parts
        if not (bins := spec.Bins(column, cuts)).rises:
            message = "bins are cut at numbers, in rising order, or else at dates"
            raise Slip(keyword, message, "write `bins age at 25, 45` or `bins d at 2024-01-01, 2024-07-01`")
        return _Nested(bins)

    def period(self, parts: Parts) -> _Nested:
        from tndpq.dates import UNITS

        unit, column = parts
        if unit not in UNITS:
            raise Slip(unit, f"a date has no `{unit}`", suggest(unit, UNITS, "periods"))
        return _Nested(spec.Period(column, unit))

    def either(self, parts: Parts) -> _Nested:
        return _deeper(spec.Or(tuple(part.condition for part in parts)), parts)

    def both(self, parts: Parts) -> _Nested:
        return _deeper(spec.And(tuple(part.condition for part in parts)), parts)

    def opposite(self, parts: Parts) -> _Nested:
        return _deeper(spec.Not(parts[0].condition), parts)

    def comparison(self, parts: Parts) -> _Nested:
        return _Nested(spec.Comparison(parts[0], _OPERATORS.get(parts[1], str(parts[1])), parts[2]))

    def membership(self, parts: Parts) -> _Nested:
        return _Nested(spec.Membership(*parts))

    def exclusion(self, parts: Parts) -> _Nested:
        return _Nested(spec.Not(spec.Membership(*parts)), 1)

    def step(self, parts: Parts) -> s.StepLine:
        theorem, label, (claim, justification) = parts
        if justification is None:
            raise Slip(label, "this step names no rule", "end it with `by RULE`, or `by auto`")
        if isinstance(justification, _BySplits):
            return s.StepLine(
                _name(label[:-1]), claim, "splits", (), theorem is not None, justification.splits
            )
        return s.StepLine(_name(label[:-1]), claim, justification[0], justification[1:], theorem is not None)

    def assumption(self, parts: Parts) -> s.StepLine:
        if not issubclass(type(parts[1]), _ASSUMABLE):
            message = "only a sequent, an independence, a dependence, `positive` or a verdict can be assumed"
            raise Slip(parts[0], message, "prove it, or leave a hole with `by sorry`")
        return s.StepLine(_name(parts[0][:-1]), parts[1], "assume")

    def supposition(self, parts: Parts) -> s.StepLine:
        return s.StepLine(_name(parts[0][:-1]), parts[1], "suppose")

    def justification(self, parts: Parts) -> tuple[str, ...]:
        return tuple(map(_name, parts))

    def cause(self, parts: Parts) -> j.Cause:
        edges, confounded, arrow = parts[0]
        if confounded or len(edges) != 1:
            raise Slip(arrow, "a step states one `->` edge", "write a step for each edge")
        return j.Cause(*edges[0])

    def path(self, parts: Parts) -> j.Path:
        start, end, via, colliders = parts
        return j.Path((start, end), via or frozenset(), colliders or frozenset())

    def fairness(self, parts: Parts) -> j.Fairness:
        return j.Fairness(*_ruling(*parts))

    def change(self, parts: Parts) -> j.Change:
        *words, (protected, new, given, among), old, tolerance, cutoffs = parts
        if new is None:
            raise Slip(words[-1], "the new classifier is not named", "write `worse sex on NEW than OLD`")
        worse, allowed = len(words) == 1, tolerance or Fraction(0)
        return j.Change(
            worse, protected, old, new, given or (), allowed, _context(among), cutoffs is not None
        )

    def ratio_change(self, parts: Parts) -> j.Change:
        if not parts[-2]:
            raise Slip(parts[0], "a ratio must be above 0", "write `ratio 0.8` for the four-fifths rule")
        change = self.change([*parts[:-2], None])
        return replace(change, ratio=parts[-2], favourable=Value(parts[-1].spelling))

    def narrower(self, parts: Parts) -> j.Narrower:
        word, scope, old, gaps, cutoffs = parts
        return j.Narrower(self.change([word, word, scope, old, None, cutoffs]), whole(gaps))

    def at_least(self, parts: Parts) -> object:
        return parts[0]

    def copy(self, parts: Parts) -> j.Copy:
        _, new, old, given, among, chosen, tolerance = parts
        return j.Copy(old, new, given or (), tolerance or Fraction(0), _context(among), tuple(chosen or ()))

    def adjusted(self, parts: Parts) -> j.Adjusted:
        verdict, scope, controls, tolerance = parts
        return j.Adjusted(*_ruling(verdict, scope, tolerance), adjusting=controls)

    def at_cutoffs(self, parts: Parts) -> j.AtCutoffs:
        return j.AtCutoffs(*_ruling(*parts))

    def on_average(self, parts: Parts) -> j.OnAverage:
        return j.OnAverage(*_ruling(*parts[:3]), cutoffs=parts[3] is not None)

    def by_ratio(self, parts: Parts) -> j.ByRatio:
        return j.ByRatio(*_ruling(*parts[:2]), ratio=parts[2], favourable=Value(parts[3].spelling))

    def searched(self, parts: Parts) -> j.Searched:
        return j.Searched(*_ruling(*parts[:3]), searching=parts[3], subgroup=parts[4] or ())

    def trait(self, parts: Parts) -> j.Trait:
        return j.Trait(parts[0], _OPERATORS.get(parts[1], str(parts[1])), parts[2])

    def expectation(self, parts: Parts) -> j.Expectation:
        _, (context, event), expected, runs = parts
        return j.Expectation(context, event, expected, whole(runs))

    def trust(self, parts: Parts) -> j.Trust:
        verdict, (context, event), probability = parts
        return j.Trust(verdict == "trust", context, event, probability)

    def versus(self, parts: Parts) -> j.Versus:
        return j.Versus(parts[0].value, _context(parts[1]), _context(parts[2]), parts[3])

    def excess(self, parts: Parts) -> j.Excess:
        return j.Excess(_context(parts[1]), _context(parts[2]), parts[3])

    def independence(self, parts: Parts) -> j.Relation:
        return (j.Dependence if parts[0] == "dependent" else j.Independence)(
            parts[1], parts[2], parts[3] or ()
        )

    def positive(self, parts: Parts) -> j.Positive:
        return j.Positive(parts[1])

    def intervened(self, parts: Parts) -> j.Intervened:
        verdict, _, scope, tolerance = parts
        return j.Intervened(*_ruling(verdict, scope, tolerance))

    def counterfactual(self, parts: Parts) -> j.Counterfactual:
        return j.Counterfactual(parts[1] == "fair", parts[2], on=parts[3])

    def imposed(self, parts: Parts) -> tuple[str, Values]:
        variable, values = parts[1]
        return variable, Imposed(values.members, values.negated, values.named)

    def posterior(self, parts: Parts) -> j.Posterior:
        keyword, (context, event), hypothesis, *beliefs, probability = parts
        if len({weight is None for _, weight in beliefs}) > 1:
            raise Slip(keyword, "only some rates of this prior have weights", "weigh all of them, or none")
        even = Fraction(1, len(beliefs))
        prior = tuple((rate, even if weight is None else weight) for rate, weight in beliefs)
        return j.Posterior(context, event, hypothesis, prior, probability)

    def sequent(self, parts: Parts) -> j.Claim:
        left, right, probability = parts
        if isinstance(right, _Implication):
            return _labelled(left, j.Conditional, *right, probability)
        return _labelled(left, j.Sequent, right, probability)

    def interval(self, parts: Parts) -> j.Claim:
        return _labelled(parts[0], j.Interval, *parts[1:])

    def frequency(self, parts: Parts) -> j.Frequency:
        (context, event), hits, runs = parts
        return j.Frequency(context, event, hits, runs)

    def uncounted(self, parts: Parts) -> j.Frequency:
        return self.frequency([parts[0], None, None])

    def runs(self, parts: Parts) -> tuple[Context, Context]:
        return _context(parts[0]), parts[1]

    def relation(self, parts: Parts) -> _Relation:
        links = list(zip(parts[::2], parts[1::2], parts[2::2], strict=False))
        edges = tuple((one, other) for one, arrow, other in links if arrow.type == "CAUSES")
        confounded = tuple((one, other) for one, arrow, other in links if arrow.type != "CAUSES")
        return _Relation(edges, confounded, parts[1])

    def nodes(self, parts: Parts) -> frozenset[str]:
        return frozenset(parts[0] or ())

    def colliders(self, parts: Parts) -> frozenset[tuple[str, frozenset[str]]]:
        return frozenset(zip(parts[::2], parts[1::2], strict=True))

    def event(self, parts: Parts) -> Context:
        return Context(pair for factor in parts for pair in factor)

    def union(self, parts: Parts) -> Values:
        listed = {value for part in parts if not part.negated for value in part.members}
        named = tuple({value.written: value for part in parts for value in part.named}.values())
        if excluded := [part.members for part in parts if part.negated]:
            return Values(frozenset.intersection(*excluded) - listed, True, named)
        return Values(frozenset(listed), False, named)

    def complement(self, parts: list[Values]) -> Values:
        return ~parts[0]

    def atom(self, parts: Parts) -> Value:
        value = MISSING if parts[0].type == "MISSING" else _value(parts[0].value)
        if parts[0].type == "DATE":
            from tndpq.dates import BareDate, span_of

            if span_of(value.spelling) is None:
                raise Slip(parts[0], f"the calendar has no `{value}`", "write year-month-day, or quote it")
            value = BareDate(value.spelling)
        naming = NAMING.get(None)
        return Verbatim(value.spelling) if naming and naming.last in naming.distinct else value

    def name(self, parts: Parts) -> str:
        name = _name(parts[0])
        if naming := NAMING.get(None):
            naming.last = name
        return name

    def exact(self, parts: Parts) -> Fraction:
        number = Fraction(decimal(parts[0]))
        return number / 100 if parts[1] else number

    def ratio(self, parts: Parts) -> Fraction:
        if not decimal(parts[1]):
            raise Slip(parts[1], "a fraction cannot have the denominator 0")
        return Fraction(decimal(parts[0])) / Fraction(decimal(parts[1]))

    def rounded(self, parts: Parts) -> j.Rounded:
        places = -int(decimal(parts[0]).as_tuple().exponent) + (2 if parts[1] else 0)
        return j.Rounded(self.exact(parts), max(places, 0))

    def whole(self, parts: Parts) -> int:
        if NUMBER.fullmatch(parts[0]) and "." in parts[0] and 0 < decimal(parts[0]) < 1:
            message = f"`{parts[0]}` is not a count"
            raise Slip(parts[0], message, "`|-` is for counts; for a probability write `|~`")
        return whole(parts[0])

    def unknown(self, parts: Parts) -> None:
        return None

    def _as_tuple(self, parts: Parts) -> tuple[Any, ...]:
        return tuple(parts)

    names = atoms = left = lone = assignment = belief = scope = subgroup = data_option = inference = _as_tuple
