"""Sequents with `do`: Pearl's three rules, each decided by the graph's reachability."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Literal, cast

from tndpq.kernel.context import Context, Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.evidence import Scope
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Sequent
from tndpq.kernel.reasons import BlankShare
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.positivity import require_telling
from tndpq.kernel.rules.structural import (
    Connected,
    OtherMove,
    carried_over,
    moved,
    record_scrutiny,
    require_nodes,
    require_unrefuted,
)
from tndpq.kernel.split import (
    Natural,
    is_split,
    node_of,
    renamed,
    with_copies,
    with_nodes_split,
    without_copies,
)
from tndpq.kernel.step import Step, Theorem, lineage
from tndpq.kernel.surgery import directed_path, operated, switch
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Values

Move = Literal["weakening", "exchange", "action"]


class OpenUnderDo(Refusal, code="condition-2", at="variable"):
    message = "{fault}"
    move: Move
    moved: Names
    graph: Graph
    """With the surgery done. For `exchange` and `action`, the path starts from a switch."""
    open: Connected


class Unsettable(Refusal, code="wrong-graph", at="variable"):
    message = "`{variable}` cannot be set apart from the columns that its `let` reads"
    note = "the graph has {path}, which passes `{variable}` by"
    help = "set the column itself, or draw its effects and write each `where` from `{variable}`"
    variable: str
    path: Names


def _world(theory: Theory, imposed: Names, switched: Names, named: Names) -> Graph:
    """Return the graph of a world, with each node split whose observed copy is among the `named`."""
    if split := {str(name) for name in named if isinstance(name, Natural)}:
        return operated(with_nodes_split(theory.bound_graph, split), set(imposed), switched)
    return theory.world(frozenset(imposed), switched)


def require_settable(theory: Theory, imposed: Names, others: Names) -> None:
    """Refuse to set a `let` if what it reads, which must change too, has its own way to the `others`."""
    for variable in filter(theory.defined.__contains__, imposed):
        read = [name for name in reachable(theory.defined, [variable]) if name not in imposed]
        path = directed_path(theory.bound_graph, read, map(node_of, others), set(imposed))
        require(not path, Unsettable(variable, path))


def require_same_selection(
    theory: Theory, imposed: Names, right: Names, atomic: Names = (), compound: Names = ()
) -> None:
    """Refuse to set a `let` if what it reads reaches a selection that tells something of the `right`."""
    if theory.defined.keys().isdisjoint(imposed):
        return
    world = _world(theory, imposed, (), (*right, *atomic, *compound))
    effects = reachable(world.children, reachable(theory.defined, imposed).keys() - {*imposed})
    reached = [name for name in theory.selected if name in effects]
    for name in reached:
        opening = {*compound, *theory.selected} - {name}
        if not world.separated({name}, set(right), {*imposed, *atomic}, opening):
            require_settable(theory, imposed, (name,))


def require_recorded(theory: Theory, theorem: Theorem) -> None:
    """Refuse an observed share that empty cells could move, before it is read as a cause's effect."""
    sequent = cast(Sequent, theorem.judgment)
    if theory.lines and (gappy := theory.lines.blank_variables(sequent.variables)):
        raise BlankShare(gappy, Fraction(0), Fraction(1))
    if (data := theory.rows) is None:
        return
    from tndpq.kernel.table.blanks import require_settled

    context, event = sequent.context, sequent.event
    require_settled(data, context, event, theory.alpha)
    if not (data.exact and data.answers(context, event) and data.tally(context, event)):
        # These rows did not give the number, so those that did must be asked.
        for cited in lineage(theorem.premises):
            if cited.basis.answered and isinstance(share := cited.judgment, Sequent):
                require_settled(data, share.context, share.event, theory.alpha)


def obstacle(
    theory: Theory, move: Move, moving: Names, right: Names, imposed: Names, atomic: Names, compound: Names
) -> OpenUnderDo | None:
    """Return why the graph does not admit this move, among variables that are set or known."""
    world = partial(_world, theory, named=(*moving, *right, *atomic, *compound))
    return obstacle_in(world, move, moving, right, imposed, atomic, (*compound, *theory.selected))


def obstacle_in(
    world: Callable[[Names, Names], Graph],
    move: Move,
    moving: Names,
    right: Names,
    imposed: Names,
    atomic: Names,
    compound: Names,
) -> OpenUnderDo | None:
    """Return the same with no theory. `world` gives the graph with some nodes set, and others switched."""
    switched = () if move == "weakening" else moving
    graph = world(imposed, switched)
    sources = set[str](map(switch, switched)) or set(moving)
    blocking = {*imposed, *atomic, *(moving if move == "exchange" else ())}
    opening = set(compound)
    if graph.separated(sources, set(right), blocking, opening):
        return None
    known = Connected(tuple(sorted(sources)), right, tuple(sorted(blocking)), tuple(sorted(opening)))
    return OpenUnderDo(move, moving, graph, known)


def promised(theory: Theory, scope: Scope) -> bool:
    """Return whether the graph gives this independence of what is observed, and it can be tested."""
    source, known = theory.source, (*scope.given, *scope.among.variables)
    askable = not any(map(source.lacks, scope.about)) and all(map(source.tells, (*scope.groups, *known)))
    return askable and theory.separated(scope.groups, scope.about, *theory.known(scope))


def given_parents(theory: Theory, variables: Names, about: Names) -> Scope:
    """Return the scope given the variables' parents, which part them from all that they do not cause."""
    graph = theory.bound_graph
    parents = {parent for name in variables for parent in graph.parents[name]} - {*variables, *about}
    seen = (name for name in parents if not (theory.source.tabular and name in graph.latent))
    return Scope(variables, about, tuple(sorted(seen)))


def _admit(step: Step, theory: Theory, move: Move, variable: str, rest: Context, premise: Sequent) -> None:
    """Refuse a move that the graph or the source forbids. `rest` is the context without the variable."""
    right, seen = premise.event.variables, rest.observed
    require_nodes(step, theory, tuple(map(str, (variable, *rest.variables, *right))))
    imposed = rest.imposed.variables
    settings = imposed if move == "weakening" else (*imposed, variable)
    moving = (variable,) if isinstance(variable, Natural) else ()
    require_settable(theory, settings, (*right, *seen.variables, *moving))
    compound = seen.less(seen.atomic)
    require_same_selection(theory, settings, right, seen.atomic.variables, compound.variables)
    refusal = obstacle(theory, move, (variable,), right, imposed, seen.atomic.variables, compound.variables)
    if refusal:
        raise refusal
    # Who could be seen with more values could be seen without them, and with any of them set.
    claimed = step.claim_of(Sequent).context
    if not set(premise.context.observed) <= set(claimed.observed) or move == "action":
        require_telling(step, theory)
    if not premise.context.imposed:
        require_recorded(theory, step.premises[0])
    if move == "exchange":  # It says nothing of what is observed.
        return
    # The classifier knows one copy of each node.
    variable, right = str(variable), tuple(map(str, right))
    if variable in right:
        return
    rest = without_copies(rest).without((variable, *right))
    scopes = [Scope((variable,), right, rest.atomic.variables, without_copies(compound))]
    if move == "action":
        scopes.append(given_parents(theory, (variable,), right))
    for scope in dict.fromkeys(scopes):
        if promised(theory, scope):
            require_unrefuted(step, theory, scope, hidden=False)
            if theory.source.sampled:
                record_scrutiny(step, theory, scope._replace(about=right[:1]))


def move_under_do(step: Step, theory: Theory, adding: bool) -> Sequent:
    """Return the weakening or strengthening, where some variable is set."""
    (premise,) = step.premises_of(Sequent, 1)
    conclusion = carried_over(step, premise)
    variable, smaller, larger = moved(premise, conclusion, adding)
    require(
        variable not in larger.imposed.variables,
        OtherMove("a variable that is observed; `action` moves one under `do`"),
    )
    _admit(step, theory, "weakening", variable, smaller, premise)
    return conclusion


def exchange(step: Step, theory: Theory) -> Sequent:
    """From σ, z: v |~ e @ p conclude σ, do z: v |~ e @ p, and back: to see z is as good as to set it.

    Take the graph without the edges and hidden causes that enter the variables already under `do`, and
    give z a new parent. Then σ and z must block every path from that parent to e: no back door is open.
    A compound value, or `missing`, blocks nothing, and what `where` reads is known. The premise's context
    must be possible, and no filling of empty cells may move its share: in a sample, not beyond chance.

    It also turns σ, z: v into σ, z: v, do z: v, and back, whatever the back doors: setting z to the value
    that someone has changes nothing for them.
    """
    (premise,) = step.premises_of(Sequent, 1)
    conclusion = with_copies(carried_over(step, premise))  # No copy outlives its `do`.
    seen, set_ = sorted((premise.context, conclusion.context), key=lambda context: len(context.imposed))
    seen = renamed(seen, set_.imposed.variables) if is_split(set_.less(seen)) else seen
    changed = set_.less(seen)
    other = OtherMove("one value, from observed to `do` or back, and change nothing else")
    require(len(changed.imposed) == len(changed) == 1, other)
    (variable, values), rest = changed[0], set_.less(changed)
    same = (Natural(variable), Values(values.members))
    require(seen == (rest if same in rest else rest.join(Context.one(variable, same[1]))), other)
    _admit(step, theory, "exchange", variable, rest, premise)
    if not conclusion.context.imposed:
        theory.source.refute_estimate(conclusion, theory.alpha)
    return conclusion


def action(step: Step, theory: Theory) -> Sequent:
    """From σ |~ e @ p conclude σ, do z: v |~ e @ p, and back: setting z changes nothing.

    In the graph that `exchange` uses, σ must block every path from z's new parent to e. The classifier must
    not refute the graph, where that makes e independent of z given σ, or given z's parents.

    If σ or e has z too, that is its observed copy, which keeps z's causes. The set copy keeps the effects.
    """
    (cited,) = step.premises_of(Sequent, 1)
    premise, conclusion = (
        Sequent(renamed(sequent.context, step.imposed), renamed(sequent.event, step.imposed), sequent.p)
        for sequent in (cited, carried_over(step, cited))
    )
    adding = len(conclusion.context) >= len(premise.context)
    variable, smaller, larger = moved(premise, conclusion, adding)
    require(
        variable in larger.imposed.variables,
        OtherMove("a variable under `do`; `weakening` moves one that is observed"),
    )
    _admit(step, theory, "action", variable, smaller, premise)
    conclusion = with_copies(conclusion)
    if not conclusion.context.imposed:
        theory.source.refute_estimate(conclusion, theory.alpha)
    return conclusion
