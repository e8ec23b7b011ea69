"""Derivations as a LaTeX document of bussproofs trees, split into lemmas that fit the page."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from tndpq.checker.results import CheckedStep
from tndpq.kernel.judgments import Conditional, Sequent
from tndpq.kernel.step import Support, Theorem
from tndpq.kernel.theory import Theory
from tndpq.messages.caveats import ESTIMATE, qualifiers
from tndpq.messages.evidence import evidence_text
from tndpq.report.latex.notation import breakable, escaped, formula, paragraphs, width
from tndpq.syntax import printer
from tndpq.text import capitalised

# Sizes are in letters and lines. They are estimates, so a tree that still overflows is scaled down.
_PAGE_WIDTH, _PAGE_HEIGHT = 115, 16
_LINE, _LONGEST_FORMULA, _LONGEST_NUMBER, _GAP = 85, 300, 120, 5
_INFERENCES = ("Unary", "Unary", "Binary", "Trinary", "Quaternary", "Quinary")

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{amsmath,amssymb,graphicx,bussproofs}
\setlength{\parindent}{0pt}
\setlength{\parskip}{3pt}
\newcommand{\nmvdash}{\mathrel{|}\joinrel\sim}
\renewcommand{\$}{\textup{\char36}}
\newcommand{\keyword}[1]{\mathrel{\textsf{#1}}}
\newcommand{\codepoint}[1]{\textup{\texttt{\scriptsize[#1]}}}
\newcommand{\wrapped}[1]{\parbox[b]{.8\linewidth}{\centering\strut#1\strut}}
\newsavebox{\treebox}
\newenvironment{derivation}{\par\nopagebreak\smallskip\begin{lrbox}{\treebox}\small}%
  {\DisplayProof\end{lrbox}\makebox[\linewidth]{\ifdim\wd\treebox>\linewidth
   \resizebox{\linewidth}{!}{\usebox{\treebox}}\else\usebox{\treebox}\fi}\par\medskip}
\begin{document}
\raggedright"""


class _Tree(NamedTuple):
    commands: tuple[str, ...]
    width: int
    height: int
    notes: tuple[str, ...] = ()
    """Paragraphs that go under the tree."""


def latex_lines(steps: Sequence[CheckedStep], title: str, remarks: Sequence[str] = ()) -> Iterator[str]:
    """Yield a whole document. Each step is derived once, before any tree that cites it.

    The `remarks` are about the file as a whole, and stand under the title.
    """
    theory = next((step.theory for step in steps), None)
    results = {step.theorem: step for step in steps if step.theorem}
    order = premises_first(list(results))
    citations = Counter(premise for theorem in order for premise in theorem.premises)
    yield _PREAMBLE
    yield rf"\section*{{{breakable(title)}}}"
    yield from (_small_print(f"{capitalised(remark)}.") for remark in remarks)
    unplaced: dict[Theorem, _Tree] = {}
    for theorem in order:
        for premise in _too_large(theorem, unplaced):
            yield from _section("Lemma", premise, unplaced.pop(premise))
        above = [unplaced.get(premise) or _cited([premise]) for premise in theorem.premises]
        tree = _infer(theorem, above, theory, theorem in results)
        if step := results.get(theorem):
            yield from _section("Theorem" if step.step.theorem else "Step", theorem, tree)
            yield _small_print(f"Rests on {'; '.join(step.rests_on)}.")
        elif citations[theorem] > 1 and (theorem.premises or tree.notes):
            yield from _section("Lemma", theorem, tree)
        else:
            unplaced[theorem] = tree
    yield r"\end{document}"


def premises_first(roots: list[Theorem], but: Container[Theorem] = ()) -> list[Theorem]:
    """Return the roots and all that they rest on, each after its premises."""
    done: dict[Theorem, None] = {}
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        theorem, ready = stack.pop()
        if ready:
            done[theorem] = None
        elif theorem not in done and theorem not in but:
            stack += [(theorem, True), *((premise, False) for premise in reversed(theorem.premises))]
    return list(done)


def _too_large(theorem: Theorem, unplaced: dict[Theorem, _Tree]) -> list[Theorem]:
    """Return the premises that must become lemmas for this step's tree to fit."""
    inline = [premise for premise in dict.fromkeys(theorem.premises) if premise in unplaced]
    if len(theorem.premises) >= len(_INFERENCES):
        return inline
    cut = {premise for premise in inline if unplaced[premise].height >= _PAGE_HEIGHT}
    for widest in sorted(inline, key=lambda premise: -unplaced[premise].width):
        kept = [unplaced[premise].width for premise in inline if premise not in cut]
        if len(kept) > 1 and sum(kept) + _GAP * len(kept) > _PAGE_WIDTH:
            cut.add(widest)
    return [premise for premise in inline if premise in cut]


def _label(theorem: Theorem) -> str:
    return theorem.name if len(theorem.name) <= 60 else f"{theorem.name[:40]}…{theorem.name[-19:]}"


def _cited(premises: Sequence[Theorem]) -> _Tree:
    text = ", ".join(f"({_label(premise)})" for premise in premises)
    if width(text) > _LINE:
        return _Tree((r"\AxiomC{(the premises below)}",), 20, 1, (_small_print(f"Premises: {text}."),))
    return _Tree((rf"\AxiomC{{{escaped(text)}}}",), width(text), 1)


def _infer(theorem: Theorem, above: list[_Tree], theory: Theory | None, result: bool) -> _Tree:
    if len(above) >= len(_INFERENCES):
        above = [_cited(theorem.premises)]
    notes = [note for tree in above for note in tree.notes]
    name, text = _label(theorem), printer.judgment(theorem.judgment)
    size = width(text)
    conclusion = f"${formula(theorem.judgment, Support('graph') in theorem.rests_on)}$"
    if size > _LONGEST_FORMULA or max(map(len, text.split())) > _LONGEST_NUMBER:
        conclusion, size = f"(the judgment of {escaped(name)}, below)", 30 + width(name)
        notes.append(_small_print(f"Step {name} concludes: {text}"))
    elif size > _LINE:
        conclusion = rf"\wrapped{{{conclusion}}}"
    # An estimate is marked in the tree itself, since nearly every step of a derivation may be one.
    if remarks := [remark for remark in remarks_on(theorem, theory, result) if remark != ESTIMATE]:
        notes.append(_small_print(f"Step {name}: {'; '.join(remarks)}."))
    if measured := evidence_text(theorem.evidence):
        notes.append(_small_print(f"Step {name} measured: {measured}."))
    stated = {"assume": "assumed", "suppose": "supposed", "sorry": "HOLE"}
    marks = {rule: rf"\textbf{{{word}}} {escaped(name)}" for rule, word in stated.items()}
    commands = [command for tree in above for command in tree.commands] or [r"\AxiomC{}"]
    if theorem.hole or theorem.rule in stated:
        commands.append(r"\dashedLine")
    mark = marks.get(theorem.rule, f"{escaped(theorem.rule)} ({escaped(name)})")
    if discharged := theorem.basis.discharged:
        mark += f", discharging {escaped(str(discharged.detail))}"
    estimate = ", estimate" if theorem.estimated else ""
    commands += [
        rf"\RightLabel{{\scriptsize {mark}{estimate}}}",
        rf"\{_INFERENCES[len(above)]}InfC{{{conclusion}}}",
    ]
    label = len(theorem.rule) + width(name) + len(estimate) + 3
    wide = max(min(size, _LINE) + label, sum(tree.width + _GAP for tree in above) - _GAP)
    high = max((tree.height for tree in above), default=0) + 1 + size // _LINE
    return _Tree(tuple(commands), wide, high, tuple(notes))


def remarks_on(theorem: Theorem, theory: Theory | None, result: bool) -> list[str]:
    """Return a step's qualifiers. A sequent shows the graph on its left, so only a `result` says it again."""
    shown = not result and isinstance(theorem.judgment, Sequent | Conditional)
    return [remark for remark in qualifiers(theorem, theory) if not (shown and remark.startswith("ASSUMED"))]


def _small_print(text: str) -> str:
    return "\n".join(rf"{{\small {breakable(part)}\par}}" for part in paragraphs(text))


def heading(kind: str, theorem: Theorem) -> str:
    text = f"{kind} ({_label(theorem)})"
    if theorem.hole:
        text = f"NOT PROVED ({_label(theorem)}): it rests on a hole"
    elif theorem.rests("assume") or theorem.rests("possible"):
        text += ", under assumptions"
    elif theorem.assumed:
        text += ", assumed and untested" if theorem.rests("covariance") else ", assumed from the graph"
    if theorem.rests("untested"):
        text += ", untested"
    return text


def _section(kind: str, theorem: Theorem, tree: _Tree) -> Iterator[str]:
    yield rf"\par\bigbreak\textbf{{{breakable(heading(kind, theorem))}}}"
    yield r"\begin{derivation}"
    yield from tree.commands
    yield r"\end{derivation}"
    yield from tree.notes
