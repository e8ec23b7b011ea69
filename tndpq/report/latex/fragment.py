"""Derivations as LaTeX to put in a paper: the graph, the target, and a line for each inference."""

from collections.abc import Iterator, Sequence

from tndpq import limits
from tndpq.checker.results import CheckedStep
from tndpq.kernel.step import Support, Theorem
from tndpq.kernel.theory import Theory
from tndpq.messages.evidence import evidence_text
from tndpq.prose import Caveat, in_lay_words
from tndpq.report.drawing import roles_of
from tndpq.report.latex.document import heading, premises_first, remarks_on
from tndpq.report.latex.notation import breakable, escaped, formula, paragraphs
from tndpq.report.latex.picture import STYLES, picture_lines
from tndpq.syntax import printer
from tndpq.text import capitalised, counted, listing

_LONGEST_FORMULA, _LONGEST_WORD = 1_000, 30
_MARKS = {
    "assume": (r"\textbf{assumed}", "hypothesis"),
    "suppose": (r"\textbf{supposed}", "supposition"),
    "sorry": (r"\textbf{HOLE}", "hole"),
}

# Inside a group, so that no command of the paper's own is lost, and two fragments can stand in one.
_OPENING = r"""% Needs \usepackage{amsmath,amssymb,tikz}. Paste it, or \input it.
\begingroup
\def\nmvdash{\mathrel{|}\joinrel\sim}
\def\keyword#1{\mathrel{\textsf{#1}}}
\def\codepoint#1{\textup{\texttt{\scriptsize[#1]}}}
\def\${\textup{\char36}}
\def\is{\,{:}\,}
\def\sep{,\ \allowbreak}
\def\result#1{\par\medbreak\noindent\textbf{#1}\par\nobreak\smallskip}
\def\step#1#2#3{{\par\raggedright\hangindent3.5em\noindent\makebox[2.5em][l]{(#1)}#2%
  \nobreak\hfill\penalty50\quad\null\nobreak\hfill{\small#3}\par}}
\def\remark#1{{\par\raggedright\footnotesize\leftskip2.5em\noindent#1\par}}
\def\fitted#1{\par\medskip\noindent{\sbox0{#1}\makebox[\linewidth]{%
  \ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}}\par\medskip}
"""


def fragment_lines(steps: Sequence[CheckedStep], remarks: Sequence[str] = ()) -> Iterator[str]:
    """Yield a numbered line for each step, once. The `remarks` are about the file as a whole."""
    yield _OPENING
    if theory := next((step.theory for step in steps), None):
        yield from _setting(theory)
    numbers: dict[Theorem, int] = {}
    results = {step.theorem for step in steps}
    for step in steps:
        if theorem := step.theorem:
            kind = "Theorem" if step.step.theorem else "Step"
            yield from ("", rf"\result{{{_text(heading(kind, theorem))}}}")
            if theorem in numbers:
                yield from _remarks(f"This is line ({numbers[theorem]}).")
            for line in premises_first([theorem], numbers):
                numbers[line] = len(numbers) + 1
                yield from _inference(line, numbers, theory, line in results)
            yield from _remarks(f"Rests on {'; '.join(_rests_on(step, theorem, numbers))}.")
    for remark in remarks:
        yield from ("", rf"\par\smallskip\noindent {_text(capitalised(remark))}.")
    yield r"\par\endgroup"


def _rests_on(step: CheckedStep, theorem: Theorem, numbers: dict[Theorem, int]) -> Iterator[str]:
    """Yield what a step rests on, with a line's number in place of each hypothesis and hole."""
    for line, number in numbers.items():
        if line.rule in _MARKS and line.own & theorem.rests_on:
            yield f"the {_MARKS[line.rule][1]} of line ({number})"
    for support in step.rests_on:
        if not (isinstance(support, Caveat) and support.kind == "supposed"):
            yield in_lay_words(support)


def _setting(theory: Theory) -> Iterator[str]:
    sentences = [] if theory.target is None else [f"The target is {_italic(theory.target)}."]
    if theory.protected:
        verb = "variables are" if len(theory.protected) > 1 else "variable is"
        sentences.append(
            f"The protected {verb} {listing([_italic(name) for name in sorted(theory.protected)])}."
        )
    if graph := theory.graph:
        edges = len(graph.edges) + len(graph.confounded)
        if len(graph.nodes) > limits.FRAGMENT_NODES or edges > limits.FRAGMENT_EDGES:
            size = f"{counted(len(graph.nodes), 'node')} and {counted(edges, 'edge')}"
            sentences.append(f"The causal graph, of {size}, is too large to draw here.")
        elif graph.nodes:
            roles = roles_of(graph, theory.protected, theory.target, ())
            yield from (r"\fitted{%", "\n".join(picture_lines(graph, roles)) + "}")
            used = [role for role in STYLES if any(role in own for own in roles.values())]
            keys = [f"{STYLES[role][1]}: {role}" for role in used]
            keys += ["dashed arrow: a hidden common cause"] if graph.confounded else []
            legend = f" ({'; '.join(keys)})" if keys else ""
            sentences.insert(0, rf"The causal graph $\triangleright_{{\hat f}}${legend}.")
    if sentences:
        yield from (r"\par\noindent", *sentences)


def _inference(
    theorem: Theorem, numbers: dict[Theorem, int], theory: Theory | None, result: bool
) -> Iterator[str]:
    text = printer.judgment(theorem.judgment)
    vast = len(text) > _LONGEST_FORMULA or max(map(len, text.split())) > 2 * _LONGEST_WORD
    typeset = formula(theorem.judgment, Support("graph") in theorem.rests_on)
    typeset = typeset.replace(r",\ \allowbreak ", r" \sep ").replace(r"\,{:}\,", r" \is ").strip()
    how = _MARKS[theorem.rule][0] if theorem.rule in _MARKS else _text(theorem.rule)
    if cited := [str(numbers[premise]) for premise in theorem.premises]:
        how += "~" + (",~" if len(cited) < 5 else ", ").join(cited)
    if theorem.basis.discharged:
        how += f", discharging~{cited[0]}"
    yield rf"\step{{{numbers[theorem]}}}{{{'the judgment below' if vast else f'${typeset}$'}}}{{{how}}}"
    # What was measured says in full how far an assumption was tested.
    remarks = (
        words
        for words in remarks_on(theorem, theory, result)
        if words != "untested" or not theorem.evidence.scrutiny
    )
    notes = [text if vast else "", *map(in_lay_words, remarks), evidence_text(theorem.evidence)]
    yield from _remarks("; ".join(filter(None, notes)))


def _italic(name: str) -> str:
    return rf"\textit{{{_text(printer.name(name))}}}"


def _text(text: str) -> str:
    """Return escaped text. Only a long word gets places to break, which make the source hard to read."""
    words = (breakable(word) if len(word) > _LONGEST_WORD else escaped(word) for word in text.split(" "))
    return " ".join(words).replace("'{}s", "'s")


def _remarks(text: str) -> Iterator[str]:
    return (rf"\remark{{{_text(part)}}}" for part in paragraphs(text))
