"""Turns a refusal of the kernel into a diagnostic, with the actual values and a way forward."""

from collections.abc import Sequence, Set
from dataclasses import replace
from fractions import Fraction

from tndpq.errors import Diagnostic
from tndpq.kernel import judgments as j
from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Evidence, Gap, Scope
from tndpq.kernel.graph import Graph
from tndpq.kernel.model import reasons as model
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules import RULES
from tndpq.kernel.sources.source import Source
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Values
from tndpq.messages.evidence import evidence_text, figure, tally
from tndpq.messages.interventions import open_under_do, shared_causes, trail_under_do
from tndpq.messages.paths import MOST_NOTES, open_trail, why_open
from tndpq.messages.wording import WORDS, Words
from tndpq.numerals import amount, p_value, significant
from tndpq.syntax import printer
from tndpq.syntax.spans import locate
from tndpq.syntax.statements import Line, StepLine
from tndpq.text import counted, did_you_mean, listing, name_listing, nearest, shortened, suggest, value_order

_KINDS: dict[type, str] = {
    j.Sequent: "a sequent, `σ |~ e @ p`",
    j.Conditional: "a sequent with `=>`",
    j.Interval: "an interval, `σ |~ e @ [low, high]`",
    j.Cause: "an edge, `i -> j`",
    j.Mediate: "a mediate cause, `i ->* j via {…}`",
    j.Path: "a path, `i <> j`",
    j.Fairness: "a plain `fair` or `unfair`",
    j.Change: "`worse` or `no worse`",
    j.Copy: "`copy new of old`",
    j.Independence: "an independence, `independent T of A given X`",
    j.Intervened: "`fair do` or `unfair do`",
    j.Counterfactual: "`counterfactually fair` or `counterfactually unfair`",
    j.Excess: "a comparison, `excess σ1 vs σ2 |~ e`",
    j.Adjusted: "`unfair … adjusting …`",
    j.AtCutoffs: "`fair … at every cutoff` or `unfair … at some cutoff`",
    j.OnAverage: "`fair` or `unfair … on average`",
    j.ByRatio: "`fair` or `unfair … ratio r for v`",
    j.Searched: "`unfair … searching Z`",
    j.Frequency: "a frequency, `σ |- e @ k of n`",
    j.Expectation: "an expectation, `expect σ |- e @ m of n`",
    j.Versus: "a comparison, `σ1 vs σ2 |- e`",
    j.Posterior: "a posterior",
}
_DEPENDENT = (no.DependentLines, no.DependentTable, no.DependentSample)
_ADVISED_NODES = 3_000
_LONGEST = 600


def diagnose(
    refusal: Refusal,
    line: Line,
    theory: Theory,
    *,
    columns: Sequence[str] = (),
    premises: Sequence[Theorem] = (),
    flags: bool = False,
) -> Diagnostic:
    """With `flags`, advice is for someone who wrote a command, not a proof."""
    words, step = WORDS[type(refusal)], line.statement if isinstance(line.statement, StepLine) else None
    facts: dict[str, object] = {"alpha": theory.alpha, "rule": step and step.rule, **vars(refusal)}
    advice, notes = _advice(refusal, theory, columns), list[str]()
    match refusal:
        case no.Connected():
            refusal = no.Connected(
                refusal.added, refusal.right, refusal.atomic, (*refusal.compound, *theory.selected)
            )
            (facts["variable"], facts["other"]), notes = _open_path(theory.bound_graph, refusal)
            notes += shared_causes(open_trail(theory.bound_graph, refusal).nodes, theory)
            how = "adding to --given" if flags else "a single known value for"
            advice = _blocking(theory.bound_graph, refusal, how)
        case no.OpenUnderDo():
            facts["variable"], facts["fault"], notes, advice = open_under_do(refusal)
            notes += shared_causes(trail_under_do(refusal).nodes, theory)
        case no.CarriesEffect(path=path) | no.Descends(path=path) | no.Unsettable(path=path):
            facts["path"] = printer.chain(path)
            notes += shared_causes(path, theory)
        case no.OtherGraph(edges=edges, confounded=confounded):
            notes.append(f"they differ in {listing(printer.relations(sorted(edges), sorted(confounded)))}")
        case no.OtherConclusion(derived=j.Interval(level=0) | j.Prediction()):
            words = words._replace(help="state it rounded, as `~0.73`, or leave it to the kernel with `?`")
        case no.OtherConclusion(derived=derived) if step:
            if said := _wrong_number(theory.normal(step.claim), derived):
                words = Words("number", said, "write that, or `?` to leave it to the kernel", words.note)
        case no.WideGap(scope=scope, gap=gap) | no.DependentTable(scope=scope, gap=gap):
            facts |= scope._asdict() | {"gap": _gap(gap, scope, theory.source)}
            if not theory.source.tabular:
                words = words._replace(help="prove `unfair` by `witness`")
        case no.DependentSample(scope=scope):
            facts |= scope._asdict()
        case no.PremiseCount(wanted=wanted):
            facts["wanted"] = counted(wanted, "premise")
    if step and step.rule == "assume" and isinstance(refusal, _DEPENDENT):
        advice = "correct the hypothesis, or give more variables"
    shown = {key: _shown(fact) for key, fact in facts.items() if key not in ("known", "scope")}
    if words.note:
        notes.append(words.note.format_map(shown))
    if refusal.code == "premise" and not isinstance(refusal, no.PremiseKind):
        notes += [f"step {premise.name} is {_shown(premise.judgment)}" for premise in premises[:4]]
    code = refusal.code
    if step and code == "unknown-value" and step.rule in ("ground", "observation"):
        code = "not-ground"
    elif not step and code == "refuted":
        code = "incoherent"
    detail = facts.get("index" if words.part == "premise" else "variable")
    place = locate(line.source, words.part, detail) if line.source else None
    advice = advice or words.help.format_map(shown)
    return Diagnostic(code, words.message.format_map(shown), advice, tuple(notes), place)


def _cut(text: str) -> str:
    return shortened(text, _LONGEST)


def _wrong_number(claim: j.Judgment, derived: j.Judgment) -> str | None:
    """The message for a claim that is right in all but its number."""
    numbered = (j.Sequent, j.Conditional, j.Posterior)
    if not (isinstance(claim, numbered) and isinstance(derived, numbered)):
        return None
    found, said = figure(j.exact(derived.probability)), _cut(printer.number(claim.probability))
    otherwise_right = j.agrees(replace(claim, probability=None), derived)
    return f"the probability is {found}, not {said}" if otherwise_right else None


def _shown(fact: object) -> str:
    match fact:
        case None:
            return "no rows"
        case type():
            return _KINDS[fact]
        case float():
            return p_value(fact)
        case Fraction():
            return figure(fact)
        case Evidence():
            return evidence_text(fact)
        case Tally():
            return tally(fact)
        case Values():
            return _cut(printer.values(fact))
        case Context():
            return _cut(printer.context(fact)) or "the empty context"
        case list():
            return "; ".join(map(_shown, list(dict.fromkeys(fact))[:6]))
        case tuple() | Set():
            return name_listing(fact if isinstance(fact, tuple) else sorted(fact))
    return _cut(printer.judgment(fact) if isinstance(fact, j.Judgment) else str(fact))


def _gap(gap: Gap, scope: Scope, source: Source) -> object:
    """The two cells behind a gap."""
    cells = list(zip((gap.higher, gap.lower), gap.tallies, strict=True))
    if not source.tabular:
        event = Context.of(scope.about, [gap.value])
        return [j.Sequent(scope.cell(gap.stratum, group), event, share.mean) for group, share in cells[::-1]]
    one, other = (
        f"{tally(share)} for {printer.context(Context.of(scope.groups, group))}" for group, share in cells
    )
    among = f"among {printer.context(Context.of(scope.given, gap.stratum))}, " if scope.given else ""
    size = f"a gap of {'up to ' if source.sampled or any(gap.blanks) else ''}{significant(gap.size)}"
    if any(gap.blanks):
        size = (
            f"with {amount(gap.blanks[0])} and {amount(gap.blanks[1])} more rows that have no target, {size}"
        )
    return f"{among}`{scope.about[0]}: {gap.value}` has {one} and {other}: {size}"


def _advice(refusal: Refusal, theory: Theory, columns: Sequence[str]) -> str:
    match refusal:
        case no.UnknownRule(rule=rule):
            return suggest(rule, [*RULES, "auto"], "rules")
        case no.UndeclaredValue(variable=variable, value=value):
            return suggest(str(value), theory.ranges[variable], "values")
        case no.UnseenValue(value=value, known=known):
            return suggest(str(value), sorted(known, key=value_order)[:5_000], "values")
        case model.NoInput(variable=variable, inputs=inputs):
            unread = f"for a variable that it does not read, declare `values {printer.name(variable)} = …`"
            return suggest(variable, inputs, "inputs") + ("" if nearest(variable, inputs) else f"; {unread}")
        case model.NoSuchEntry(spelling=spelling, known=known) if known:
            return suggest(spelling, known[:5_000], "values")
        case no.NoColumn(variable=variable):
            return suggest(variable, columns, "columns")
        case no.Unprotected(variable=variable) if close := nearest(variable, sorted(theory.protected)):
            return f"add `protected {printer.name(variable)}`, unless you meant `{close}`"
        case no.NoNode(variable=variable) if theory.graph:
            close = did_you_mean(variable, list(theory.graph.nodes)[:_ADVISED_NODES])
            return close or "add it with all its edges, or alone if it has none"
    return ""


def _open_path(graph: Graph, open_: no.Connected) -> tuple[tuple[str, str], list[str]]:
    """The ends of an open path, and notes on why it is open."""
    trail, known = open_trail(graph, open_), _cut(printer.nodes({*open_.atomic, *open_.compound}))
    notes = [
        f"the path {_cut(trail.text(printer.name))} is open given {known}",
        *why_open(trail, open_.compound),
    ]
    return (trail.nodes[0], trail.nodes[-1]), notes[:MOST_NOTES]


def _blocking(graph: Graph, open_: no.Connected, how: str) -> str:
    from tndpq.graphs.separators import smallest_separators

    if len(graph.nodes) > _ADVISED_NODES:
        return "`tndpq graph separators` looks for variables that would block it"
    known = set(open_.atomic), set(open_.compound)
    found = smallest_separators(graph, set(open_.added), set(open_.right), *known, limit=1)
    if not found.sets:
        return "no more observed variables would block every path"
    return f"{how} {name_listing(found.sets[0])} would block every path"
