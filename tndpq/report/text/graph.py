"""Answers about a graph, as lines for a terminal."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

from tndpq.graph_tools.queries import LabelledPath, PathsAnswer, Question, SeparatorsAnswer
from tndpq.graphs.independences import Testable
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Cause
from tndpq.numerals import amount, p_value, significant
from tndpq.report.text.columns import table
from tndpq.report.text.frame import Frame
from tndpq.report.text.terminal import folded
from tndpq.syntax.printer import name, names, nodes, relations
from tndpq.text import counted, listing

if TYPE_CHECKING:
    from tndpq.graph_tools.closure import Closure
    from tndpq.graph_tools.effects import EffectAnswer
    from tndpq.graph_tools.evidence import IndependencesAnswer, IndependenceTest, TableTrial

_ORDER = ("refuted", "not refuted", "holds", "untested")


def graph_lines(graph: Graph) -> list[str]:
    """Return the graph: each cause with its effects, then hidden causes, lone nodes and latent ones."""
    edges = len(graph.edges) + len(graph.confounded)
    lines = [f"{counted(len(graph.nodes), 'node')}, {counted(edges, 'edge')}"]
    lines += [f"  {name(cause)} -> {names(effects)}" for cause, effects in graph.children.items() if effects]
    lines += [f"  {relation}" for relation in relations((), graph.confounded)]
    for title, members in (("no edges", sorted(_alone(graph))), ("latent", sorted(graph.latent))):
        if members:
            lines.append(f"  {title}: {names(members)}")
    return lines


def _alone(graph: Graph) -> list[str]:
    joined = {node for pair in (*graph.edges, *graph.confounded) for node in pair}
    return [node for node in graph.nodes if node not in joined]


def closure_lines(graph: Graph, closure: "Closure") -> Iterator[str]:
    """Yield a proof file. A path's arrows follow it as a comment, since its label orders no nodes."""
    yield "tndpq 1"
    if graph.confounded:
        yield "# No rule labels a path through `<->`, though Weakening heeds such paths too."
    for part in (*relations(graph.edges, graph.confounded), *map(name, _alone(graph))):
        yield f"graph {part}"
    if graph.latent:
        yield f"latent {names(sorted(graph.latent))}"
    yield ""
    for step in closure.steps:
        line = f"{step.name}. {step.judgment} by {step.rule} {', '.join(step.premises)}".rstrip()
        yield f"{line}  # {step.trail.text(name)}" if step.trail else line


def paths_lines(answer: PathsAnswer) -> list[str]:
    question = answer.question
    ends = f"{name(question.source)} and {name(question.target)}"
    if answer.separated:
        why = "every path is blocked" if answer.paths or answer.capped else "no path joins them"
        lines = [f"{ends} are separated{_given(question)}: {why}."]
    else:
        direct = any(isinstance(path.judgment, Cause) for path in answer.paths)
        why = "an edge joins them (Condition 1)" if direct else "a path is open (Condition 2)"
        lines = [f"{ends} are not separated{_given(question)}: {why}."]
    for path in answer.paths:
        lines += ["", f"  {'open   ' if path.open else 'blocked'}  {path.trail.text(name)}"]
        if not isinstance(path.judgment, Cause):
            lines += [" " * 11 + line for line in (path.label, *_reasons(path))]
    if answer.capped:
        more = "the search stopped at its limit, so there may be more" if answer.gave_up else "there are more"
        shown = counted(len(answer.paths), "path")
        lines += ["", f"The list is capped at {shown}: {more}. The verdict covers all."]
    return lines


def _given(question: Question, lead: str = " given") -> str:
    known = (*question.given, *question.selected)
    return f"{lead} {nodes(known)}" if known else ""


def _reasons(path: LabelledPath) -> Iterator[str]:
    """Yield what blocks a path, or what keeps it open against first appearances."""
    if given := list(map(name, path.blocked_by.given)):
        yield f"{listing(given)} {'is' if len(given) == 1 else 'are'} given"
    if closed := list(map(name, path.blocked_by.colliders)):
        subject = f"collider {closed[0]} is" if len(closed) == 1 else f"colliders {listing(closed)} are"
        yield f"the {subject} not given, nor is any descendant"
    if path.open:
        for collider, opener in path.opened_by.items():
            how = "is given" if opener == collider else f"has the given descendant {name(opener)}"
            yield f"the collider {name(collider)} {how}"


def separators_lines(answer: SeparatorsAnswer) -> list[str]:
    question, sets = answer.question, answer.separators
    ends = f"{name(question.source)} from {name(question.target)}"
    if not sets:
        lines = [f"No set of observed variables separates {ends}{_given(question)}."]
        if answer.obstacle and len(answer.obstacle.nodes) == 2:
            lines.append(f"Nothing can block the edge {answer.obstacle.text(name)}.")
        elif answer.obstacle:
            lines.append(f"This path stays open, or blocking it opens another: {answer.obstacle.text(name)}")
        return lines
    if sets == ((),):
        return [f"The empty set separates {ends}{_given(question)}: nothing need be added."]
    which = "set that separates" if len(sets) == 1 and not answer.capped else "sets that separate"
    added = _given(question, ", on top of")
    lines = [f"The smallest {which} {ends}{added} ({counted(len(sets[0]), 'variable')}):"]
    lines += [f"  {nodes(members)}" for members in sets]
    if answer.capped:
        lines.append(f"The list is capped at {counted(len(sets), 'set')}: there may be more of this size.")
    return lines


def effect_lines(answer: "EffectAnswer") -> list[str]:
    effect = f"the effect of {_listed(answer.cause)} on {_listed(answer.effect)}"
    effect += f", given {_listed(answer.given)}" if answer.given else ""
    if hedge := answer.obstacle:
        return [
            f"The graph does not fix {effect}: two models can give one table and different effects.",
            f"Hidden causes join {_listed(hedge.nodes)}, and the effect passes among them (a hedge):",
            f"  hidden causes: {listing([*relations((), hedge.confounded), *map(name, hedge.latent)])}",
            f"  effects:       {listing(list(relations(hedge.edges, ())))}",
            "Record a hidden cause, or a variable that all of one of these effects passes through.",
        ]
    lines = [f"The graph fixes {effect}:", "", f"  {answer.formula}", ""]
    if answer.free:
        lines.append(f"Any value of {_listed(answer.free)} gives the same number.")
    sets = answer.adjustment_sets
    if not sets:
        lines.append("There is no adjustment set: holding variables fixed does not give this effect.")
    elif sets == ((),):
        lines.append("The smallest adjustment set is empty: nothing more need be held fixed.")
    else:
        which = "set" if len(sets) == 1 and not answer.capped else "sets"
        lines.append(f"The smallest adjustment {which} ({counted(len(sets[0]), 'variable')}):")
        lines += [f"  {nodes(members)}" for members in sets]
    if answer.capped:
        lines.append(f"The list is capped at {counted(len(sets), 'set')}: there may be more of this size.")
    if answer.before_where:
        lines.append(
            "It needs all rows: among those that `where` picks it may fail. `by auto` allows for that."
        )
    return [*lines, "This holds if the graph is right, and each context in the formula can occur."]


def _listed(variables: tuple[str, ...]) -> str:
    return listing(list(map(name, variables)))


def independences_lines(answer: "IndependencesAnswer", verbose: bool) -> list[str]:
    """Return the list, or its test against a table: unless `verbose`, on one screen."""
    listed, trial = answer.independences, answer.trial
    results = [(entry.result, entry.independence) for entry in listed if entry.result]
    results.sort(key=lambda pair: (_ORDER.index(pair[0].status), pair[0].p_value or 0))
    rows = [
        (f"  {result.status}", _statement(independence), _detail(result)) for result, independence in results
    ]
    closing = [f"The list is capped at {amount(len(listed))}: the graph may imply more."] * answer.capped
    closing += [f"{trial.rows_in_words}."] if trial else []
    nothing = "Nothing testable: the graph implies no independence among its observed variables."
    if trial is None:
        implied = f"The graph implies {counted(len(listed), 'independence')} among its observed variables:"
        return [
            implied if listed or answer.capped else nothing,
            *(f"  {_statement(entry.independence)}" for entry in listed),
            *closing,
        ]
    summary = _summary(trial) if listed or answer.capped else nothing
    if verbose:
        return [summary, *table(rows, left=3), *closing]

    def worst(most: int) -> list[str]:
        left = Counter(result.status for result, _ in results[most:])
        kinds = ", ".join(f"{count:,} {status}" for status, count in left.items())
        shown = [line for row in table(rows[:most], left=3) for line in folded(row, rest=" " * 15)]
        return [*shown, *([f"… and {left.total():,} more ({kinds}), which --verbose shows."] if left else [])]

    step = "Next: have someone who knows the field check the graph, since no table can prove it."
    if trial.refuted:
        step = "Next: add an edge or a hidden cause between the variables of the first line, and test again."
    frame = Frame(
        verdict=folded(summary),
        notes=[f"Note: {note}" for note in trial.notes],
        closing=[*map(folded, closing)],
        ending=[[step]],
    )
    return frame.filled(worst(frame.rows(worst)))


def _summary(trial: "TableTrial") -> str:
    if not trial.tested:
        return "Nothing testable: these rows bear on none of the independences listed."
    how = "compared exactly"
    if trial.alpha:
        how = f"tested at α = {significant(Fraction(trial.alpha), 6)} with Holm's correction"
    count = f"{trial.refuted or 'none'} of {counted(trial.tested, 'independence')} {how}"
    if trial.refuted:
        return f"The data refute the graph: {count} {'fails' if trial.refuted == 1 else 'fail'}."
    return f"The data do not refute the graph, which does not prove it: {count} fails."


def _statement(independence: Testable) -> str:
    others = name(independence.of[0]) if len(independence.of) == 1 else nodes(independence.of)
    return f"{name(independence.variable)} _||_ {others}" + (
        f" given {names(independence.given)}" if independence.given else ""
    )


def _detail(result: "IndependenceTest") -> str:
    parts = [result.remark]
    if result.adjusted_p_value is not None:
        parts.append(f"adjusted {p_value(result.adjusted_p_value)}")
    if result.rows_compared:
        parts.append(f"{counted(result.rows_compared, 'row')} compared")
    if result.rows_missing:
        parts.append(f"{amount(result.rows_missing)} left out for a missing value")
    return "; ".join(filter(None, parts))
