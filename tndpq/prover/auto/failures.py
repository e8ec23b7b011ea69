"""Why `by auto` found nothing: of all that the search met, what best explains it, in words."""

from contextlib import suppress
from dataclasses import replace

from tndpq import limits
from tndpq.checker.blame import place_of
from tndpq.checker.setting import Setting
from tndpq.errors import Diagnostic
from tndpq.graphs.identification import Shape
from tndpq.kernel import judgments as j
from tndpq.kernel import reasons as no
from tndpq.kernel.consistency import AgainstStep
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.listed.reasons import NoRange
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.interventions import Unsettable
from tndpq.kernel.split import Natural
from tndpq.messages.evidence import figure
from tndpq.prover.effects.doors import barrier, open_door
from tndpq.prover.effects.identification import is_identifiable
from tndpq.prover.effects.split_nodes import splits_a_node
from tndpq.prover.effects.steps import unanswerable
from tndpq.prover.facts import OutOfEffort, Share
from tndpq.prover.search import Miss, NotFound, Search
from tndpq.prover.shares import open_query, shares
from tndpq.prover.weakening import obstacle
from tndpq.syntax import printer
from tndpq.syntax.statements import Line, StepLine

_PATHS = "`tndpq graph paths` lists the paths that there are"
_WORDS = {
    "line": (
        "not-ground",
        "no `ground` line or earlier step leads to {needed}",
        "state it with `ground` or `assume`, or declare the `graph` or the `values` that would lead to it",
    ),
    "count": (
        "not-ground",
        "no `observed` line or earlier step leads to {needed}",
        "list it in an `observed` line, or add a `data` line",
    ),
    "model": (
        "not-ground",
        "no sequent gives the probability to hold this count against",
        "state the model first: `assume model. {needed}`",
    ),
    "witness": (
        "no-evidence",
        "no two ground sequents agree on the given variables and give two groups different answers",
        "a witness gives one known value to each protected and given variable, and to no other",
    ),
    "fairness": (
        "refuted",
        "the classifier shows {needed}",
        "prove that by `auto`, or correct the claim",
    ),
    "twins": ("no-evidence", "no two twins were found that get different answers", "try `fair`"),
    "effort": (
        "no-evidence",
        "the search stopped with the widest gap between {low} and {high}",
        "allow a wider gap, narrow the inputs with `where`, or give `verify --model` a higher `--effort`",
    ),
    "rule": ("no-evidence", "no rule gives this verdict here", "`tndpq explain` lists the rules"),
    "lemma": (
        "premise",
        "no `symmetry`, `subset`, `union` or `contraction` leads from the earlier steps to {needed}",
        "assume it, or declare a `graph` that gives it",
    ),
    "denial": (
        "premise",
        "no two numbers show {needed}, and its denial leads to nothing that an earlier step denies",
        "assume it, or the `dependent`, `unfair`, `positive` or two `values` that would lead to it",
    ),
    "positive": (
        "premise",
        "this would follow by `intersection`, but nothing shows `{needed}`",
        "if every combination occurs, assume that; where one variable fixes the other, it need not follow",
    ),
    "rows": (
        "not-ground",
        "the graph fixes this effect, but by way of {needed}, which no row answers",
        "every value that is set must occur beside every value of what closes the back doors",
    ),
    "unfixed": (
        "condition-2",
        "the graph does not fix this: models that give one table can give different effects",
        "no table could settle it; measure the hidden cause, or what all of the effect passes through",
    ),
    "unproved": (
        "condition-2",
        "I did not find a proof, and cannot tell whether the graph fixes this",
        "take the steps yourself, or ask without compound values, `missing` or `where`",
    ),
    "overlooked": (
        "not-ground",
        "I did not find a proof, though the graph fixes this",
        "`tndpq graph identify` shows the numbers that it needs; list them and declare their `values`,"
        " or take the steps by `exchange`, `action` and `total`",
    ),
    "door": (
        "condition-2",
        "I did not find a proof: no set of measured variables, with no `missing`, closes every back door",
        "a sequent with `do` may still give the effect, `by auto`",
    ),
    "chain": (
        "wrong-graph",
        "no chain of `->` edges has exactly these nodes, ends included",
        _PATHS,
    ),
    "path": ("wrong-graph", "no path of `->` edges has exactly these non-colliders and colliders", _PATHS),
    "descent": (
        "wrong-graph",
        "the set of the collider `{variable}` must hold it, and only nodes that its edges lead to",
        "add the nodes that are lacking, or leave out those that are not reached",
    ),
    "room": (
        "mismatch",
        "the set of `{variable}` is a union of {chains} chains, more than the rules can unite on this path",
        "prove a label for each chain",
    ),
}
_ORDER = ("limit", "refuted", "no-evidence", "mismatch", "probability", "premise")
"""Refusals that say more than that a premise was not found, the most telling first."""
_CERTAIN = ("refuted", "mismatch")
"""Reasons that are worth more than the news that the search was cut short."""


def failure(search: Search, claim: j.Judgment, line: Line, setting: Setting, exhausted: bool) -> Diagnostic:
    """Return the error for a failed search: `limit`, if that ran out with nothing better to say."""
    stopped = f"the search passed its limit of {limits.SEARCH:,} states"
    if exhausted and isinstance(claim, j.Sequent) and claim.imposed:
        verdict = _why_no_effect(search, claim)  # The graph may show that more effort would not have helped.
        if isinstance(verdict.refusal, NotFound) and verdict.refusal.lack == "unfixed":
            return _worded(verdict, line, setting)
    if exhausted and not any(miss.refusal.code in _CERTAIN for miss in search.misses):
        advice = "prove a step on the way first, and cite it: `by auto NAME`"
        return Diagnostic("limit", stopped, advice, (), place_of(line, "claim"))
    first, *others = _explanation(search, claim)
    diagnostic = _worded(first, line, setting)
    notes = [*_route(first), *diagnostic.notes]
    for miss in others:
        other = _worded(miss, line, setting)
        if isinstance(miss.refusal, no.NoGraph):
            notes.append("`separation` could show it from a causal graph, and none is declared")
        elif other.message != diagnostic.message and not _says_little(search, miss.refusal):
            notes.append(f"`{miss.rule}` fails too: " + "; ".join((other.message, *other.notes[:1])))
    return replace(diagnostic, notes=(*notes, stopped) if exhausted or search.cut_short else tuple(notes))


def _route(miss: Miss) -> list[str]:
    """Return notes on which step of the search was refused, where that is not the claim itself."""
    if miss.rule in ("weakening", "strengthening") and miss.premises:
        start = miss.premises[0]
        while start.rule in ("weakening", "strengthening") and not start.name:
            start = start.premises[0]
        return [f"`{miss.rule}` is refused on the way from {printer.judgment(start.judgment)}"]
    if miss.rule == "witness":
        return [f"the widest gap has {printer.judgment(premise.judgment)}" for premise in miss.premises]
    return []


def _worded(miss: Miss, line: Line, setting: Setting) -> Diagnostic:
    refusal = miss.refusal
    if not isinstance(refusal, NotFound):
        return setting.diagnose(refusal, Line(StepLine("", miss.claim, miss.rule), line.source))
    code, message, advice = _WORDS[refusal.lack]
    shown = vars(refusal) | {"needed": refusal.needed and printer.judgment(refusal.needed)}
    if refusal.low is not None:
        shown |= {
            "low": figure(refusal.low),
            "high": "no bound" if refusal.high is None else figure(refusal.high),
        }
    place = place_of(line, "variable" if refusal.variable else "claim", refusal.variable)
    notes = (f"nothing closes the back door {refusal.path}",) if refusal.path else ()
    return Diagnostic(code, message.format_map(shown), advice.format_map(shown), notes, place)


def _explanation(search: Search, claim: j.Judgment) -> list[Miss]:
    """Return the main reason, and for a verdict one more for each other rule."""
    if isinstance(claim, j.FairnessClaim):
        own = {miss.rule: miss for miss in search.misses if miss.claim == claim}
        clashes = [miss for miss in search.misses if isinstance(miss.refusal, AgainstStep)]
        return clashes[:1] or sorted(own.values(), key=lambda miss: _says_little(search, miss.refusal))
    if isinstance(claim, j.Relation | j.Positive):
        misses = (miss for miss in search.misses if not isinstance(miss.refusal, no.NoTable))
        latest = {miss.rule: miss for miss in misses}.values()
        if isinstance(claim, j.Dependence):  # That nothing was found says least.
            return sorted(latest, key=lambda miss: isinstance(miss.refusal, NotFound))[:1]
        return sorted(
            latest,
            key=lambda miss: (
                miss.refusal.code != "refuted",
                miss.rule != "contraposition",
                _lacks_declaration(miss.refusal),
            ),
        )
    if not isinstance(claim, j.Query) or (search.misses and search.theory.model):
        return search.misses[:1]
    telling = [miss for miss in search.misses if miss.refusal.code in _ORDER]
    if isinstance(claim, j.Trust):  # A model that was not the claimed one says nothing.
        telling = [miss for miss in telling if not miss.stray]
    if telling:
        return [min(telling, key=lambda miss: (miss.stray, _ORDER.index(miss.refusal.code)))]
    if search.lacking:
        return [_lack(search, search.lacking[0])]
    if isinstance(claim, j.Trust):
        model = j.Sequent(EVERYONE, claim.event, claim.probability)
        return [Miss(NotFound("model", needed=model), claim, "auto")]
    return search.misses[:1] or [_lack(search, j.Sequent(claim.context, claim.event, None))]


def _why_no_effect(search: Search, query: j.Sequent) -> Miss:
    """Return why a sequent with `do` was not derived: the graph, the classifier, or the search."""
    theory, shape, split = search.theory, Shape.of(query), splits_a_node(query)
    if refusal := unanswerable(search, query):
        return Miss(refusal, query, "auto")
    for miss in () if split else search.misses:
        if isinstance(miss.refusal, Unsettable):
            return miss
    if search.lacking_parts:
        return Miss(NotFound("rows" if search.data else "line", search.lacking_parts[0]), query, "auto")
    if split:  # A path may lead from the observed copy to the event.
        copies = tuple(name for name in query.context.variables if isinstance(name, Natural))
        refusal = barrier(theory, "weakening", copies, shape) if copies else None
        return Miss(refusal or NotFound("unproved"), query, "auto")
    right, imposed, atomic, compound = shape.in_order()
    fixed = None if compound else is_identifiable(theory, imposed, right, atomic)
    path = open_door(theory, imposed, right, atomic, compound)
    if fixed is None:
        return Miss(NotFound("unproved", path=path), query, "auto")
    return Miss(NotFound("overlooked" if fixed else "unfixed", path=path), query, "auto")


def _says_little(search: Search, refusal: Refusal) -> bool:
    """Return whether it only says that there is no graph or, beside hypotheses, no pair of lines."""
    unlisted = isinstance(refusal, NotFound) and refusal.lack == "witness" and search.supposing
    return unlisted or isinstance(refusal, no.NoGraph)


def _lacks_declaration(refusal: Refusal) -> bool:
    return isinstance(refusal, no.NoGraph | NoRange)


def _lack(search: Search, query: Share) -> Miss:
    """Return why a sequent or a count has no derivation."""
    if isinstance(query, j.Sequent) and query.imposed:
        return _why_no_effect(search, query)
    if search.data and search.misses:
        return search.misses[0]
    with suppress(OutOfEffort):
        if len(query.event) > 1:
            for at in range(len(query.event)):
                context = query.context.join(Context(query.event[:at]))
                factor = open_query(query, context, Context.one(*query.event[at]))
                if not any(shares(search, factor)):
                    return _lack(search, factor)
        if isinstance(query, j.Sequent) and (miss := obstacle(search, query)):
            return miss
    needed = open_query(query, query.context, query.event)
    return Miss(NotFound("line" if isinstance(query, j.Sequent) else "count", needed), query, "auto")
