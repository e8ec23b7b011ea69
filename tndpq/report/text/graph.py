"""Answers about a graph, as lines for a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tndpq.graph_tools.queries import LabelledPath, PathsAnswer, Question, SeparatorsAnswer
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Cause
from tndpq.numerals import amount, p_value
from tndpq.report.text.terminal import table
from tndpq.syntax.printer import judgment, name, names, nodes, relations
from tndpq.text import counted, listing

if TYPE_CHECKING:
    from tndpq.graph_tools.evidence import Examined, IndependencesAnswer

_ORDER = ("refuted", "not refuted", "holds", "untested")


def graph_lines(graph: Graph) -> list[str]:
    """The graph itself: each cause with its effects, then hidden causes, lone nodes and latent ones."""
    edges = len(graph.edges) + len(graph.confounded)
    lines = [f"{counted(len(graph.nodes), 'node')}, {counted(edges, 'edge')}"]
    lines += [f"  {name(cause)} -> {names(effects)}" for cause, effects in graph.children.items() if effects]
    lines += [f"  {relation}" for relation in relations((), graph.confounded)]
    joined = {node for pair in (*graph.edges, *graph.confounded) for node in pair}
    for title, members in (("no edges", graph.nodes - joined), ("latent", graph.latent)):
        lines += [f"  {title}: {names(sorted(members))}"] if members else []
    return lines


def paths_lines(answer: PathsAnswer) -> list[str]:
    question, found = answer.question, answer.listing
    ends = f"{name(question.source)} and {name(question.target)}"
    if answer.separated:
        why = "every path is blocked" if answer.paths or found.capped else "no path joins them"
        lines = [f"{ends} are separated{_given(question)}: {why}."]
    else:
        direct = any(isinstance(path.label, Cause) for path in answer.paths)
        why = "an edge joins them (Condition 1)" if direct else "a path is open (Condition 2)"
        lines = [f"{ends} are not separated{_given(question)}: {why}."]
    for path in answer.paths:
        lines += ["", f"  {'open   ' if path.marked.is_open else 'blocked'}  {path.marked.trail.text(name)}"]
        label = [] if isinstance(path.label, Cause) else [judgment(path.label)]
        lines += [" " * 11 + line for line in (*label, *_reasons(path, question))]
    if found.capped:
        more = "the search stopped at its limit, so there may be more" if found.gave_up else "there are more"
        lines += [
            "",
            f"The list is capped at {counted(len(answer.paths), 'path')}: {more}. The verdict covers all.",
        ]
    return lines


def _given(question: Question) -> str:
    known = question.atomic | question.compound
    return f" given {nodes(known)}" if known else ""


def _reasons(path: LabelledPath, question: Question) -> list[str]:
    """What blocks a path, or what keeps it open against first appearances."""
    marked = path.marked
    if not marked.is_open:
        return [
            *_each(marked.given_blockers, "{} is given", "{} are given"),
            *_each(
                marked.collider_blockers,
                "the collider {} is not given, nor is any descendant",
                "the colliders {} are not given, nor is any descendant",
            ),
        ]
    vague = [node for node, collider in marked.trail.inner() if not collider and node in question.compound]
    return [
        *(
            f"the collider {name(collider)} "
            + ("is given" if opener == collider else f"has the given descendant {name(opener)}")
            for collider, opener in path.opened_by.items()
        ),
        *_each(
            vague,
            "{} has a compound value, which blocks nothing",
            "{} have compound values, which block nothing",
        ),
    ]


def _each(variables: Sequence[str], one: str, several: str) -> list[str]:
    wording = one if len(variables) == 1 else several
    return [wording.format(listing([name(variable) for variable in variables]))] if variables else []


def separators_lines(answer: SeparatorsAnswer) -> list[str]:
    question, sets = answer.question, answer.found.sets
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
    which = (
        "The smallest set that separates"
        if len(sets) == 1 and not answer.found.capped
        else "The smallest sets that separate"
    )
    added = f", on top of{_given(question).removeprefix(' given')}" if _given(question) else ""
    lines = [f"{which} {ends}{added} ({counted(len(sets[0]), 'variable')}):"]
    lines += [f"  {nodes(members)}" for members in sets]
    if answer.found.capped:
        lines.append(f"The list is capped at {counted(len(sets), 'set')}: there may be more of this size.")
    return lines


def independences_lines(evidence: "IndependencesAnswer") -> list[str]:
    findings = evidence.findings
    if not findings and not evidence.capped:
        lines = ["Nothing testable: the graph implies no independence among its observed variables."]
    elif evidence.table is None:
        lines = [f"The graph implies {counted(len(findings), 'independence')} among its observed variables:"]
        lines += [f"  {_statement(finding)}" for finding in findings]
    else:
        worst_first = sorted(findings, key=lambda found: (_ORDER.index(found.status), found.p_value or 0))
        rows = [(f"  {finding.status}", _statement(finding), _detail(finding)) for finding in worst_first]
        lines = [_summary(evidence, evidence.table.recipe.exact), *table(rows, left=3)]
    if evidence.capped:
        lines.append(f"The list is capped at {len(findings):,}: the graph may imply more.")
    if evidence.table:
        lines.append(evidence.table.rows.sentence() + ".")
    return lines


def _summary(evidence: "IndependencesAnswer", exact: bool) -> str:
    refuted = len(evidence.with_status("refuted"))
    tested = len(evidence.findings) - len(evidence.with_status("untested"))
    if not tested:
        return "Nothing testable: these rows bear on none of the independences listed."
    how = (
        "compared exactly"
        if exact
        else f"tested at α = {float(evidence.alpha or 0):g} with Holm's correction"
    )
    count = f"{refuted or 'none'} of {counted(tested, 'independence')} {how}"
    if refuted:
        return f"The data refute the graph: {count} {'fails' if refuted == 1 else 'fail'}."
    return f"The data do not refute the graph, which does not prove it: {count} fails."


def _statement(finding: "Examined") -> str:
    said = finding.independence
    others = name(said.others[0]) if len(said.others) == 1 else nodes(said.others)
    return f"{name(said.variable)} _||_ {others}" + (f" given {names(said.given)}" if said.given else "")


def _detail(finding: "Examined") -> str:
    parts = [finding.remark]
    if finding.adjusted is not None:
        parts.append(f"adjusted {p_value(finding.adjusted)}")
    if finding.compared:
        parts.append(f"{counted(finding.compared, 'row')} compared")
    if finding.hidden:
        parts.append(f"{amount(finding.hidden)} left out for a missing value")
    return "; ".join(filter(None, parts))
