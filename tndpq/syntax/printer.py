"""Statements and judgments as text that parses back to the same thing."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

from tndpq import table_spec as spec
from tndpq.kernel import judgments as j
from tndpq.kernel.context import Context
from tndpq.kernel.names import Internal
from tndpq.kernel.refusal import DIGITS
from tndpq.kernel.values import MISSING, Complement, Imposed, Value, Values
from tndpq.syntax import statements as s
from tndpq.syntax.words import NUMBER, is_word, quoted
from tndpq.text import listing, value_order

_CLASHES = ("not", "missing")
_AFTER_A_NAME = ("on", "given", "among", "within", "beyond", "by", "at", "adjusting", "ratio", "searching")
"""After `fair do`, such a word would make `do` the name of the protected variable."""
_SHORT_DECIMAL = 10**6
_LONGEST_CHAIN = 30


def name(text: str) -> str:
    if isinstance(text, Internal):  # No name of the user's prints so.
        return f"[{text}]"
    # A long number is quoted, since a bare one counts towards the limit on digits.
    vast = NUMBER.fullmatch(text) and (len(text) > DIGITS // 2 or len(text.lower().partition("e")[2]) > 3)
    return text if is_word(text) and text not in _CLASHES and not vast else quoted(text)


def names(texts: Iterable[str]) -> str:
    return ", ".join(map(name, texts))


def listed(texts: Iterable[str], most: int = 12) -> str:
    """Return names for a sentence: `a, b and c`."""
    return listing([name(text) for text in texts], most)


def chain(path: Sequence[str]) -> str:
    """Return a directed path for a message, and so cut short."""
    return " -> ".join(map(name, path[:_LONGEST_CHAIN])) + (" -> …" if path[_LONGEST_CHAIN:] else "")


def value(atom: Value) -> str:
    if isinstance(atom, Complement):
        return f"not {value(atom.of)}"
    return "missing" if atom == MISSING else name(atom.spelling)


def _atoms(atoms: Iterable[Value]) -> str:
    return ", ".join(map(value, atoms))


def members(held: Values) -> list[Value]:
    """Return the members as they were written, or else in their natural order."""
    ordered = dict.fromkeys((*held.named, *sorted(held.members, key=value_order)))
    return [atom for atom in ordered if atom in held.members]


def values(held: Values) -> str:
    if not held.members:
        some = value(held.named[0] if held.named else MISSING)
        return f"{some} + not {some}" if held.negated else f"not ({some} + not {some})"
    text = " + ".join(map(value, members(held)))
    if held.negated:
        return f"not {text}" if len(held.members) == 1 else f"not ({text})"
    return text


def context(assignments: Context, between: str = ", ") -> str:
    return between.join(
        f"{'do ' if isinstance(held, Imposed) else ''}{name(variable)}: {values(held)}"
        for variable, held in assignments
    )


def event(assignments: Context) -> str:
    return context(assignments, " * ")


def ratio(exact: Fraction | int) -> str:
    """Return `3/5`. Unlike `str`, a Decimal prints any number of digits."""
    numerator = str(Decimal(exact.numerator))
    return numerator if exact.denominator == 1 else f"{numerator}/{Decimal(exact.denominator)}"


def _places(exact: Fraction, places: int) -> str:
    sign, digits, _ = Decimal(int(exact * 10**places)).as_tuple()
    return f"{Decimal((sign, digits, -places)):f}"


def is_ratio(exact: Fraction) -> bool:
    """Return whether it prints as `1/3`, since no short decimal equals it."""
    return bool(_SHORT_DECIMAL % exact.denominator)


def number(claimed: j.Number | int) -> str:
    if claimed is None:
        return "?"
    if isinstance(claimed, j.Rounded):
        return "~" + _places(claimed.value, claimed.places)
    if claimed.denominator > 1 and _SHORT_DECIMAL % claimed.denominator == 0:
        return _places(Fraction(claimed), 6).rstrip("0")
    return ratio(claimed)


def rounded(exact: Fraction) -> j.Number:
    """Return three significant digits or more, for a number whose exact form would say nothing."""
    places = 3
    while 0 < min(exact, 1 - exact) * 10**places < 100 and places < 15:
        places += 1
    return exact if exact.denominator == 1 else j.Rounded.of(exact, places)


def irrational(interval: j.Interval) -> j.Sequent | None:
    """Return a model's probability that lies between two bounds, as the sequent that rounds it."""
    if interval.level != 0:
        return None
    low, high = j.exact(interval.low), j.exact(interval.high)
    short = rounded(low if low else high)
    places = short.places + 1 if isinstance(short, j.Rounded) else 4
    one, other = j.Rounded.of(low, places), j.Rounded.of(high, places)
    return j.Sequent(interval.context, interval.event, one) if one == other else None


def nodes(texts: Iterable[str]) -> str:
    return "{" + names(sorted(texts)) + "}"


def relations(edges: Iterable[tuple[str, str]], confounded: Iterable[tuple[str, str]] = ()) -> list[str]:
    kinds = ("->", edges), ("<->", confounded)
    return [f"{name(one)} {arrow} {name(other)}" for arrow, pairs in kinds for one, other in pairs]


def _query(claim: j.Query, turnstile: str) -> str:
    return f"{context(claim.context)} {turnstile} {event(claim.event)}".lstrip()


def _version_clauses(claim: j.Change | j.Copy) -> dict[str, str]:
    """Return each keyword and what follows it, which may be nothing."""
    rows = {"given": names(claim.given), "among": context(claim.among)}
    old, new = name(claim.old), name(claim.new)
    allowed = number(claim.tolerance) if claim.tolerance else ""
    if isinstance(claim, j.Copy):
        return {"copy": new, "of": old, **rows, "at least for": _atoms(claim.at_least), "within": allowed}
    verdict, bound = ("worse", "beyond") if claim.worse else ("no worse", "within")
    clauses = {verdict: names(claim.protected), "on": new, **rows, "than": old, bound: allowed}
    clauses["ratio"] = f"{number(claim.ratio)} for {value(claim.favourable)}" if claim.ratio else ""
    return clauses | {f"at {'some' if claim.worse else 'every'}": "cutoff" * claim.cutoffs}


def traits(subgroup: Iterable[j.Trait]) -> str:
    return " and ".join(f"{name(variable)} {operator} {value(atom)}" for variable, operator, atom in subgroup)


def _verdict(claim: j.FairnessClaim) -> str:
    word, bound = ("fair", "within") if claim.fair else ("unfair", "beyond")
    scope = names(claim.protected)
    scope += "" if claim.on is None else f" on {name(claim.on)}"
    scope += f" given {names(claim.given)}" if claim.given else ""
    scope += f" among {context(claim.among)}" if claim.among else ""
    allowed = f" {bound} {number(claim.tolerance)}" if claim.tolerance else ""
    plain, cutoffs = f"{word} {scope}{allowed}", f" at {'every' if claim.fair else 'some'} cutoff"
    match claim:
        case j.ValueFairness() if allowed:
            return f"{plain} in value"
        case j.BetweenTwins():
            measure = "on average" if claim.rms is None else f"rms {number(claim.rms)}"
            return f"{word} {scope} {bound} {number(claim.tolerance)} between twins {measure}"
        case j.Adjusted():
            return f"{word} {scope} adjusting {names(claim.adjusting)}{allowed}"
        case j.AtCutoffs():
            return plain + cutoffs
        case j.OnAverage():  # Straight after the variables, `on` would name another.
            text = f"{word} {scope} {bound} {number(claim.tolerance)} on average"
            return text + cutoffs if claim.cutoffs else text
        case j.ByRatio():
            return f"{plain} ratio {number(claim.ratio)} for {value(claim.favourable)}"
        case j.Searched():
            where = f" where {traits(claim.subgroup)}" if claim.subgroup else ""
            return f"{plain} searching {names(claim.searching)}{where}"
        case j.Intervened():
            if (first := claim.protected[0]) in _AFTER_A_NAME:
                scope = quoted(first) + scope.removeprefix(first)
            return f"{word} do {scope}{allowed}"
        case j.Counterfactual():
            return f"counterfactually {plain}"
    return plain


def judgment(claim: j.Claim) -> str:
    match claim:
        case j.Sequent():
            return f"{_query(claim, '|~')} @ {number(claim.probability)}"
        case j.Conditional():
            right = f"{event(claim.condition)} => {event(claim.event)}"
            return f"{context(claim.context)} |~ {right} @ {number(claim.probability)}".lstrip()
        case j.Prediction():
            return f"{context(claim.context)} |~ {name(claim.variable)} = {number(claim.value)}".lstrip()
        case j.Interval() if sequent := irrational(claim):
            return judgment(sequent)
        case j.Interval(low=low, high=high):
            if claim.level is not None:  # Derived limits are floats, whose exact digits mean nothing.
                low, high = rounded(j.exact(low)), rounded(j.exact(high))
            return f"{_query(claim, '|~')} @ [{number(low)}, {number(high)}]"
        case j.Labelled(edges, confounded, sequent):
            between = ", " if sequent.context else " "
            return ", ".join(relations(edges, confounded)) + between + judgment(sequent)
        case j.Cause(cause, effect):
            return f"{name(cause)} -> {name(effect)}"
        case j.Mediate(cause, effect, via):
            return f"{name(cause)} ->* {name(effect)} via {nodes(via)}"
        case j.Path((start, end), via, colliders):
            sets = sorted(f"{name(node)}: {nodes(descendants)}" for node, descendants in colliders)
            text = f"{name(start)} <> {name(end)}" + (f" via {nodes(via)}" if via else "")
            return text + (" colliders {" + ", ".join(sets) + "}" if sets else "")
        case j.FairnessClaim():
            return _verdict(claim)
        case j.Narrower(change, gaps):
            scope = judgment(change).removeprefix("no worse").removesuffix(" at every cutoff")
            return f"narrower{scope} in {gaps} gaps" + " at some cutoff" * change.cutoffs
        case j.Change() | j.Copy():
            clauses = _version_clauses(claim)
            return " ".join(f"{word} {text}" for word, text in clauses.items() if text)
        case j.Frequency():
            return f"{_query(claim, '|-')} @ {number(claim.hits)} of {number(claim.runs)}"
        case j.Expectation():
            return f"expect {_query(claim, '|-')} @ {number(claim.expected)} of {number(claim.runs)}"
        case j.Trust():
            verdict = "trust" if claim.trusted else "untrust"
            return f"{verdict} {_query(claim, '|-')} against {number(claim.probability)}"
        case j.Versus(verdict=word):
            return f"{word} {context(claim.context)} vs {context(claim.other)} |- {event(claim.event)}"
        case j.Excess():
            return f"excess {context(claim.context)} vs {context(claim.other)} |~ {event(claim.event)}"
        case j.Relation(left, right, given):
            kind = "dependent" if isinstance(claim, j.Dependence) else "independent"
            return f"{kind} {names(left)} of {names(right)}" + (f" given {names(given)}" if given else "")
        case j.Positive():
            return f"positive {names(claim.names)}"
        case j.Posterior():
            even = all(weight * len(claim.prior) == 1 for _, weight in claim.prior)
            beliefs = (number(rate) + ("" if even else f": {number(weight)}") for rate, weight in claim.prior)
            asked = f"{_query(claim, '|-')} at {number(claim.hypothesis)}"
            return f"posterior {asked} prior {{{', '.join(beliefs)}}} @ {number(claim.probability)}"


def condition(tested: spec.Definition) -> str:
    def inside(part: spec.Condition, loosest: tuple[type, ...]) -> str:
        return f"({condition(part)})" if isinstance(part, loosest) else condition(part)

    match tested:
        case spec.Comparison(column, operator, atom):
            return f"{name(column)} {operator} {value(atom)}"
        case spec.Membership(column, atoms):
            return f"{name(column)} in ({_atoms(atoms)})"
        case spec.Bins(column, cuts):
            # A bare `of` would begin a period, as in `year of day`.
            return f"bins {quoted(column) if column == 'of' else name(column)} at {_atoms(cuts)}"
        case spec.Period(column, unit):
            return f"{unit} of {name(column)}"
        case spec.Not(part):
            return "not " + inside(part, (spec.And, spec.Or))
        case spec.And(parts):
            return " and ".join(inside(part, (spec.And, spec.Or)) for part in parts)
        case spec.Or(parts):
            return " or ".join(inside(part, (spec.Or,)) for part in parts)


def _file(path: str, sha256: str | None) -> str:
    return quoted(path) + ("" if sha256 is None else f" sha256 {quoted(sha256)}")


def justification(step: s.StepLine) -> str:
    """Return what follows `by`."""
    if isinstance(step.splits, s.SplitsFile):
        return f"{step.rule} from {_file(step.splits.path, step.splits.sha256)}"
    return f"{step.rule} {quoted(step.splits.text) if step.splits else ', '.join(step.premises)}".rstrip()


def statement(line: s.Statement) -> str:
    match line:
        case s.StepLine(rule="assume" | "suppose", theorem=False, premises=()):
            return f"{line.rule} {line.name}. {judgment(line.claim)}"
        case s.StepLine():
            text = f"{line.name}. {judgment(line.claim)} by {justification(line)}"
            return f"theorem {text}" if line.theorem else text
        case s.OpenLine(claim):
            return f"open {judgment(claim)}"
        case s.Version(version):
            return f"tndpq {version}"
        case s.Import(path, sha256):
            return f"import {_file(path, sha256)}"
        case s.GroupsLine(path, sha256, within):
            return f"groups {_file(path, sha256)}" + ("" if within is None else f" within {number(within)}")
        case s.Protected(variables):
            return f"protected {names(variables)}"
        case s.Target(variable):
            return f"target {name(variable)}"
        case s.Range(variable, atoms):
            return f"values {name(variable)} = {_atoms(atoms)}"
        case s.GraphLine(edges, confounded, alone):
            return "graph " + ", ".join([*relations(edges, confounded), *map(name, alone)])
        case s.GraphFrom(path):
            return f"graph from {quoted(path)}"
        case s.Latent(variables):
            return f"latent {names(variables)}"
        case s.Ground(sequent):
            return f"ground {judgment(sequent)}"
        case s.ObservedLine(frequency):
            return f"observed {judgment(frequency)}"
        case s.DataLine(path, exact, sha256, options):
            settings = [*options, *([] if sha256 is None else [("sha256", sha256)])]
            text = f"data {quoted(path)}" + (" exact" if exact else "")
            return text + "".join(f" {option} {quoted(setting)}" for option, setting in settings)
        case s.ModelLine(path, sha256):
            return f"model {_file(path, sha256)}"
        case s.LogLine(path, sha256):
            return f"log {_file(path, sha256)}"
        case s.Origin(model, options):
            return f"origin {quoted(model)}" + "".join(f" {key} {quoted(text)}" for key, text in options)
        case s.Handed(heading, kind, variable, cells):
            text = f"handed {name(heading)} as {kind}" + (
                "" if variable == heading else f" from {name(variable)}"
            )
            pairs = ", ".join(f"{value(atom)}: {quoted(cell)}" for atom, cell in cells)
            return f"{text} {{{pairs}}}" if cells else text
        case s.WeightLine(variable, str(in_slices), str(by)):
            return f"weight {name(variable)}, {name(in_slices)} by {name(by)}"
        case s.WeightLine(variable):
            return f"weight {name(variable)}"
        case spec.MembershipColumn(variable, atom, column):
            return f"membership {name(variable)}: {value(atom)} = {name(column)}"
        case spec.ProbabilityColumn(variable, atom, column):
            return f"probability {name(variable)}: {value(atom)} = {name(column)}"
        case s.DistinctLine(columns):
            return f"distinct {names(columns)}"
        case s.UnitLine(column, by):
            return f"unit {name(column)}" + ("" if by is None else f" by {name(by)}")
        case s.Waive(waivers):
            return f"waive {', '.join(waivers)}"
        case s.Looks(times):
            return f"looks {times}"
        case s.Sweep(path, lowered, order):
            return f"sweep {names(path)} lowering {value(lowered)} for {', '.join(map(event, order))}"
        case s.OrderedLine(variables):
            return f"ordered {names(variables)}"
        case s.MissingLine(spellings):
            return f"missing {_atoms(spellings)}"
        case spec.Let(variable, definition):
            return f"let {name(variable)} = {condition(definition)}"
        case spec.Where(tested):
            return f"where {condition(tested)}"
        case s.Alpha(alpha, family):
            return f"alpha {number(alpha)}" + (f" over {family}" if family != 1 else "")
