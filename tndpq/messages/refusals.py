"""Turns a refusal of the kernel into a diagnostic, with the actual values and a way forward."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from tndpq.checker.blame import place_of
from tndpq.errors import Diagnostic
from tndpq.kernel import judgments as j
from tndpq.kernel.graph import Graph
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules import RULES
from tndpq.kernel.sources.data import Data, Gap, assign
from tndpq.kernel.step import Theorem
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Values
from tndpq.messages.evidence import evidence_text, figure, tally
from tndpq.messages.wording import WORDS
from tndpq.numerals import p_value
from tndpq.syntax import printer
from tndpq.syntax.statements import Line, StepLine
from tndpq.text import counted, listing, name_listing, nearest, suggest, value_order

if TYPE_CHECKING:
    from tndpq.checker.setting import Setting

_KINDS = {
    j.Sequent: "a sequent, `σ |~ e @ p`",
    j.Conditional: "a sequent with `=>`",
    j.Interval: "an interval, `σ |~ e @ [low, high]`",
    j.Cause: "an edge, `i -> j`",
    j.Mediate: "a mediate cause, `i ->* j via {…}`",
    j.Path: "a path, `i <> j`",
    j.Fairness: "`fair` or `unfair`",
    j.Frequency: "a frequency, `σ |- e @ k of n`",
    j.Expectation: "an expectation, `expect σ |- e @ m of n`",
    j.Versus: "a comparison, `σ1 vs σ2 |- e`",
    j.Posterior: "a posterior",
}
_ADVISED_NODES = 3_000
_LONGEST = 600


def diagnose(
    refusal: Refusal, line: Line, setting: "Setting", premises: Sequence[Theorem] = ()
) -> Diagnostic:
    words, theory = WORDS[refusal.reason], setting.theory
    step = line.statement if isinstance(line.statement, StepLine) else None
    facts: dict[str, Any] = {"alpha": theory.alpha, "level": theory.level, "rule": step and step.rule}
    if step and refusal.code == "no-evidence" and isinstance(claim := theory.normal(step.claim), j.Fairness):
        facts |= {"tolerance": claim.tolerance, "right": (theory.about(claim),), "within": claim.among}
        facts |= {"added": claim.protected, "given": claim.given}
    facts |= refusal.facts
    notes: list[str] = []
    if refusal.reason == "condition-2" and theory.graph:
        notes, advice = _open_path(theory.graph, facts)
    else:
        advice = _advice(refusal.reason, facts, setting, notes)
    if refusal.reason == "mismatch/conclusion" and step and (number := _wrong_number(step, facts, setting)):
        words = words._replace(
            part="number", message=number, help="write that, or `?` to leave it to the kernel"
        )
    shown = {key: _shown(key, fact, facts, setting) for key, fact in facts.items() if key != "known"}
    notes += [words.note.format_map(shown)] if words.note else []
    if refusal.code == "premise" and "found" not in facts:
        notes += [
            f"step {premise.name} is {_cut(printer.judgment(premise.judgment))}" for premise in premises[:4]
        ]
    code = refusal.code
    if step and code == "unknown-value" and step.rule in ("ground", "observation"):
        code = "not-ground"
    elif not step and code == "refuted":
        code = "incoherent"
    place = place_of(line, words.part, facts.get("index" if words.part == "premise" else "variable"))
    return Diagnostic(
        code, words.message.format_map(shown), advice or words.help.format_map(shown), tuple(notes), place
    )


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"


def _wrong_number(step: StepLine, facts: dict[str, Any], setting: "Setting") -> str | None:
    """The message for a claim that is right in all but its number."""
    claim, derived = setting.theory.normal(step.claim), facts["derived"]
    if isinstance(claim, j.Sequent | j.Conditional | j.Posterior) and j.agrees(
        replace(claim, probability=None), derived
    ):
        if isinstance(derived, j.Interval):
            return None
        return (
            f"the probability is {figure(derived.probability)}, not {_cut(printer.number(claim.probability))}"
        )
    return None


def _shown(key: str, fact: Any, facts: dict[str, Any], setting: "Setting") -> str:
    if key == "kind":
        return _KINDS[fact]
    if key in ("wanted", "p_value", "evidence"):
        return (
            counted(fact, "premise")
            if key == "wanted"
            else p_value(fact)
            if key == "p_value"
            else evidence_text(fact)
        )
    if key == "edge" and isinstance(fact, tuple):
        fact = j.Cause(*fact)
    match fact:
        case None:
            return "no rows"
        case Fraction():
            return figure(fact)
        case Tally():
            return tally(fact)
        case Gap():
            return _gap(fact, facts, setting)
        case Values():
            return _cut(printer.values(fact))
        case list():
            return "; ".join(_cut(printer.judgment(sequent)) for sequent in list(dict.fromkeys(fact))[:6])
        case tuple() if key in ("context", "stratum", "group", "within"):
            return _cut(printer.context(fact)) or "the empty context"
        case tuple() | frozenset() | set():
            return listing([f"`{item}`" for item in (fact if isinstance(fact, tuple) else sorted(fact))])
    return _cut(printer.judgment(fact) if isinstance(fact, j.Judgment) else str(fact))


def _gap(gap: Gap, facts: dict[str, Any], setting: "Setting") -> str:
    """The two cells behind a gap."""
    source = setting.theory.source
    if not isinstance(source, Data):
        return ""
    added, given, (right,) = facts["added"], facts["given"], facts["right"]
    strata = source.strata(added, (right,), given, facts["within"])
    shares = {
        group: source.share_of(strata[gap.stratum][group], right, gap.value)
        for group in (gap.higher, gap.lower)
    }
    cells = [f"{tally(share)} for {printer.context(assign(added, group))}" for group, share in shares.items()]
    among = f"among {printer.context(assign(given, gap.stratum))}, " if given else ""
    size = f"a gap of {'' if source.exact else 'up to '}{float(gap.size):.3g}"
    return f"{among}`{right}: {gap.value}` has {cells[0]} and {cells[1]}: {size}"


def _advice(reason: str, facts: dict[str, Any], setting: "Setting", notes: list[str]) -> str:
    theory, variable = setting.theory, str(facts.get("variable"))
    match reason:
        case "unknown-rule":
            return suggest(facts["rule"], [*RULES, "auto"], "rules")
        case "unknown-value/undeclared":
            return suggest(str(facts["value"]), theory.ranges[variable], "values")
        case "unknown-value/unseen":
            return suggest(str(facts["value"]), sorted(facts["known"], key=value_order)[:5_000], "values")
        case "not-ground/column" if setting.table:
            return suggest(variable, setting.table.variables, "columns")
        case "ill-formed/unprotected" if close := nearest(variable, sorted(theory.protected)):
            return f"add `protected {printer.name(variable)}`, unless you meant `{close}`"
        case "wrong-graph/node" if theory.graph:
            close = nearest(variable, list(theory.graph.nodes)[:_ADVISED_NODES])
            return (
                f"did you mean `{close}`?" if close else "add it with all its edges, or alone if it has none"
            )
        case "wrong-graph/labels":
            differing = printer.relations(sorted(facts["edges"]), sorted(facts["confounded"]))
            notes.append(f"they differ in {listing(differing)}")
    return ""


def _open_path(graph: Graph, facts: dict[str, Any]) -> tuple[list[str], str]:
    """An open path, and what would block every path. Adds the path's ends to the facts."""
    from tndpq.graphs.paths import open_path
    from tndpq.graphs.separators import smallest_separators

    atomic, compound = set(facts["atomic"]), set(facts["compound"])
    trails = (
        open_path(graph, one, other, atomic, compound) for one in facts["added"] for other in facts["right"]
    )
    trail = next(trail for trail in trails if trail)
    facts |= {"variable": trail.nodes[0], "other": trail.nodes[-1]}
    notes = [
        f"the path {_cut(trail.text(printer.name))} is open given {_cut(printer.nodes(atomic | compound))}"
    ]
    for node, collider in trail.inner():
        if collider and len(notes) < 4:
            notes.append(f"the collider `{node}` is open, since it or a descendant is known")
        elif node in compound and len(notes) < 4:
            notes.append(f"`{node}` blocks nothing, since its value is compound or may be `missing`")
    if len(graph.nodes) > _ADVISED_NODES:
        return notes, "`tndpq graph separators` looks for variables that would block it"
    found = smallest_separators(graph, set(facts["added"]), set(facts["right"]), atomic, compound, limit=1)
    if not found.sets:
        return notes, "no more observed variables would block every path"
    return (
        notes,
        f"a single known value for {name_listing(found.sets[0])} would block every path",
    )
