"""Turns a refusal of the kernel into a diagnostic, with the actual values and a way forward."""

from collections.abc import Sequence, Set
from dataclasses import replace
from fractions import Fraction

from tndpq.errors import Diagnostic
from tndpq.kernel import judgments as j
from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Evidence, Gap, Scope
from tndpq.kernel.listed.reasons import DependentLines
from tndpq.kernel.model import reasons as model
from tndpq.kernel.proof import OtherConclusion, UnknownRule
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules import RULES
from tndpq.kernel.rules.causal_fairness import CarriesEffect, Descends
from tndpq.kernel.rules.interventions import OpenUnderDo, Unsettable
from tndpq.kernel.rules.structural import Connected, NoNode
from tndpq.kernel.source import Source
from tndpq.kernel.step import PremiseCount, PremiseKind, Theorem
from tndpq.kernel.table.reasons import DependentSample, DependentTable
from tndpq.kernel.theory import OtherGraph, Theory, UndeclaredValue, Unprotected
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Values
from tndpq.messages.evidence import evidence_text, figure, tally
from tndpq.messages.paths import ADVISED_NODES, LONGEST, connecting, open_under_do, shared_causes
from tndpq.numerals import amount, p_value, significant
from tndpq.prose import Prose, Suggestion, filled, prose, quoted
from tndpq.syntax import printer
from tndpq.syntax.spans import locate
from tndpq.syntax.statements import Line, StepLine
from tndpq.text import counted, did_you_mean, listing, name_listing, nearest, shortened, suggest, value_order


def diagnose(
    refusal: Refusal,
    line: Line,
    theory: Theory,
    *,
    columns: Sequence[str] = (),
    premises: Sequence[Theorem] = (),
    flags: bool = False,
) -> Diagnostic:
    """Return the refusal's words, filled with its facts. With `flags`, advice is for a command's user."""
    step = line.statement if isinstance(line.statement, StepLine) else None
    facts: dict[str, object] = {"alpha": theory.alpha, "rule": step and step.rule, **vars(refusal)}
    if isinstance(scope := facts.pop("scope", None), Scope):
        facts |= scope._asdict()
        if isinstance(gap := facts.get("gap"), Gap):
            facts["gap"] = _gap(gap, scope, theory.source)
    message, at, notes = refusal.message, refusal.at, list[str]()
    advice = _advice(refusal, step, theory, columns)
    match refusal:
        case Connected():
            facts["variable"], facts["fault"], notes, advice = connecting(refusal, theory, flags)
        case OpenUnderDo():
            facts["variable"], facts["fault"], notes, advice = open_under_do(refusal, theory)
        case CarriesEffect(path=path) | Descends(path=path) | Unsettable(path=path):
            facts["path"], notes = printer.chain(path), shared_causes(path, theory)
        case OtherGraph(edges=edges, confounded=confounded):
            notes.append(f"they differ in {listing(printer.relations(sorted(edges), sorted(confounded)))}")
        case OtherConclusion(derived=derived) if step:
            if wrong_number := _wrong_number(theory.normal(step.claim), derived):
                message, at = wrong_number, "number"
                advice = _rounding(step.claim, derived) or "write that, or `?` to leave it to the kernel"
        case PremiseCount(wanted=wanted):
            facts["wanted"] = counted(wanted, "premise")
    shown = {name: _shown(fact) for name, fact in facts.items() if name != "known"}
    if refusal.note:
        notes.append(filled(refusal.note, **shown))
    if refusal.code == "premise" and not isinstance(refusal, PremiseKind):
        notes += [f"step {premise.name} is {_shown(premise.judgment)}" for premise in premises[:4]]
    code = refusal.code
    if step and code == "unknown-value" and step.rule in ("ground", "observation"):
        code = "not-ground"
    elif not step and code == "refuted":
        code = "incoherent"
    detail = facts.get("index" if at == "premise" else "variable")
    place = locate(line.source, at, detail) if line.source else None
    advice = advice or filled(refusal.help, **shown)
    return Diagnostic(code, filled(message, **shown), advice, tuple(notes), place)


def _cut(text: str) -> str:
    return shortened(text, LONGEST)


def _wrong_number(claim: j.Judgment, derived: j.Judgment) -> str | None:
    """Return the message for a claim that is right in all but its number."""
    numbered = (j.Sequent, j.Conditional, j.Posterior)
    if not (isinstance(claim, numbered) and isinstance(derived, numbered)):
        return None
    actual, claimed = figure(j.exact(derived.probability)), _cut(printer.number(claim.probability))
    otherwise_right = j.agrees(replace(claim, probability=None), derived)
    return f"the probability is {actual}, not {claimed}" if otherwise_right else None


def _rounding(claim: j.Claim, derived: j.Judgment) -> str:
    """Return advice for a number that is claimed exactly, and is right only when rounded."""
    claimed, actual = (getattr(one, "probability", None) for one in (j.unlabelled(claim), derived))
    if isinstance(claimed, Fraction) and isinstance(actual, Fraction) and 0 < claimed < 1:
        for places in range(1, 16):
            if (rounded := j.Rounded.of(actual, places)).value == claimed:
                return f"a number is exact unless it has a `~`: write `{printer.number(rounded)}`"
    return ""


def _shown(fact: object) -> str:
    match fact:
        case None:
            return "no rows"
        case Prose():
            return fact
        case type():
            return quoted(str(fact.__doc__).partition("\n")[0])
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
    """Return the two cells behind a gap."""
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
    return prose(among, quoted(f"{scope.about[0]}: {gap.value}"), f" has {one} and {other}: {size}")


def _advice(refusal: Refusal, step: StepLine | None, theory: Theory, columns: Sequence[str]) -> str:
    """Return advice that depends on more than the refusal's own facts, if there is some."""
    match refusal:
        case DependentLines() | DependentTable() | DependentSample() if step and step.rule == "assume":
            return "correct the hypothesis, or give more variables"
        case no.WideGap() if not theory.source.tabular:
            return "prove `unfair` by `witness`"
        case OtherConclusion(derived=j.Interval(level=0) | j.Prediction()):
            return "state it rounded, as `~0.73`, or leave it to the kernel with `?`"
        case UnknownRule(rule=rule):
            return suggest(rule, [*RULES, "auto"], "rules")
        case UndeclaredValue(variable=variable, value=value):
            return suggest(str(value), theory.ranges[variable], "values")
        case no.UnseenValue(value=value, known=known):
            return suggest(str(value), sorted(known, key=value_order)[:5_000], "values")
        case model.NoInput(variable=variable, inputs=inputs):
            unread = f"for a variable that it does not read, declare `values {printer.name(variable)} = …`"
            return did_you_mean(variable, inputs) or f"{suggest(variable, inputs, 'inputs')}; {unread}"
        case model.NoSuchEntry(spelling=spelling, known=known) if known:
            return suggest(spelling, known[:5_000], "values")
        case no.NoColumn(variable=variable):
            return suggest(variable, columns, "columns")
        case Unprotected(variable=variable) if close := nearest(variable, sorted(theory.protected)):
            advice = f"add `protected {printer.name(variable)}`, unless you meant `{close}`"
            return Suggestion.of(close, advice)
        case NoNode(variable=variable) if theory.graph:
            close = did_you_mean(variable, list(theory.graph.nodes)[:ADVISED_NODES])
            return close or "add it with all its edges, or alone if it has none"
    return ""
