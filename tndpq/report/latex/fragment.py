"""Derivations as LaTeX to put in a paper: the graph, the target, and a line for each inference."""

import re
from collections.abc import Iterator, Sequence

from tndpq import limits
from tndpq.checker.results import CheckedStep
from tndpq.kernel.step import Support, Theorem
from tndpq.kernel.theory import Theory
from tndpq.messages.caveats import qualifiers
from tndpq.messages.evidence import evidence_text
from tndpq.report.drawing import roles_of
from tndpq.report.latex.document import heading, premises_first
from tndpq.report.latex.notation import escaped, formula, prose
from tndpq.report.latex.picture import STYLES, picture_lines
from tndpq.syntax import printer
from tndpq.text import capitalised, counted, listing

_LONGEST_FORMULA, _LONGEST_WORD, _PARAGRAPH = 1_000, 30, 2_000
_MARKS = {"assume": (r"\textbf{assumed}", "hypothesis"), "sorry": (r"\textbf{HOLE}", "hole")}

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
    """Lines are numbered through, and each stands once. The `remarks` are about the file as a whole."""
    yield _OPENING
    if theory := next((step.theory for step in steps), None):
        yield from _setting(theory)
    numbers: dict[Theorem, int] = {}
    for step in steps:
        if theorem := step.theorem:
            kind = "Theorem" if step.step.theorem else "Step"
            yield from ("", rf"\result{{{_text(heading(kind, theorem))}}}")
            if theorem in numbers:
                yield from _remarks(f"This is line ({numbers[theorem]}).")
            for each in premises_first([theorem], numbers):
                numbers[each] = len(numbers) + 1
                yield from _inference(each, numbers, theory)
            yield from _remarks(f"Rests on {'; '.join(_footing(step, numbers))}.")
    for remark in remarks:
        yield from ("", rf"\par\smallskip\noindent {_text(capitalised(remark))}.")
    yield r"\par\endgroup"


def _footing(step: CheckedStep, numbers: dict[Theorem, int]) -> list[str]:
    """What it rests on, with a line's number in place of each hypothesis and hole."""
    names = {support.detail for support in step.theorem.rests_on} if step.theorem else set()
    cited = (each for each in numbers if each.rule in _MARKS and each.name in names)
    supposed = {each: f": {printer.judgment(each.judgment)}" for each in cited}
    said = []
    for support in step.rests_on:
        meant = (each for each, text in supposed.items() if support.endswith(text) and _names(support, each))
        line = next(meant, None)
        said.append(f"the {_MARKS[line.rule][1]} of line ({numbers[line]})" if line else support)
    return said


def _names(support: str, supposed: Theorem) -> bool:
    return f"`assume {supposed.name}`" in support or f"step {supposed.name} is" in support


def _setting(theory: Theory) -> Iterator[str]:
    said = [] if theory.target is None else [f"The target is {_italic(theory.target)}."]
    if theory.protected:
        verb = "variables are" if len(theory.protected) > 1 else "variable is"
        said.append(f"The protected {verb} {listing([_italic(name) for name in sorted(theory.protected)])}.")
    if graph := theory.graph:
        edges = len(graph.edges) + len(graph.confounded)
        if len(graph.nodes) > limits.FRAGMENT_NODES or edges > limits.FRAGMENT_EDGES:
            size = f"{counted(len(graph.nodes), 'node')} and {counted(edges, 'edge')}"
            said.append(f"The causal graph, of {size}, is too large to draw here.")
        elif graph.nodes:
            roles = roles_of(graph, theory.protected, theory.target, ())
            yield from (r"\fitted{%", "\n".join(picture_lines(graph, roles)) + "}")
            used = [role for role in STYLES if any(role in each for each in roles.values())]
            keys = [f"{STYLES[role][1]}: {role}" for role in used]
            keys += ["dashed arrow: a hidden common cause"] if graph.confounded else []
            legend = f" ({'; '.join(keys)})" if keys else ""
            said.insert(0, rf"The causal graph $\triangleright_{{\hat f}}${legend}.")
    if said:
        yield from (r"\par\noindent", *said)


def _inference(theorem: Theorem, numbers: dict[Theorem, int], theory: Theory | None) -> Iterator[str]:
    text = printer.judgment(theorem.judgment)
    vast = len(text) > _LONGEST_FORMULA or max(map(len, text.split())) > 2 * _LONGEST_WORD
    said = formula(theorem.judgment, Support("graph") in theorem.rests_on)
    said = said.replace(r",\ \allowbreak ", r" \sep ").replace(r"\,{:}\,", r" \is ").strip()
    how = _MARKS[theorem.rule][0] if theorem.rule in _MARKS else _text(theorem.rule)
    if cited := [str(numbers[premise]) for premise in theorem.premises]:
        how += "~" + (",~" if len(cited) < 5 else ", ").join(cited)
    yield rf"\step{{{numbers[theorem]}}}{{{'the judgment below' if vast else f'${said}$'}}}{{{how}}}"
    measured = evidence_text(theorem.evidence)
    remarks = (each for each in qualifiers(theorem, theory) if not measured.startswith(each))
    notes = [text if vast else "", *remarks, measured]
    yield from _remarks("; ".join(filter(None, notes)))


def _italic(name: str) -> str:
    return rf"\textit{{{_text(printer.name(name))}}}"


def _text(text: str) -> str:
    """Only a long word is given places to break, since those make the source hard to read."""
    words = (prose(word) if len(word) > _LONGEST_WORD else escaped(word) for word in text.split(" "))
    return " ".join(words).replace("'{}s", "'s")


def _remarks(text: str) -> Iterator[str]:
    """TeX holds a whole paragraph in memory, so a vast one is split."""
    text = re.sub(r"`([\w -]+)`", r"\1", text)  # A terminal's marks for a keyword.
    return (rf"\remark{{{_text(text[at : at + _PARAGRAPH])}}}" for at in range(0, len(text), _PARAGRAPH))
