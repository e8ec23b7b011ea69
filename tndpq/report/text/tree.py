"""A derivation as a tree for a terminal: each conclusion above its premises."""

from collections import deque
from collections.abc import Iterator, Sequence

from tndpq.checker.results import CheckedStep
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory
from tndpq.messages.caveats import qualifiers
from tndpq.messages.evidence import evidence_text
from tndpq.report.text.terminal import bracketed
from tndpq.syntax import printer
from tndpq.text import printable

_DEEPEST = 16
"""A deeper branch goes on as a tree of its own, so that lines stay short."""
_SHORT = 120
"""A leaf no longer than this is repeated wherever it is cited."""


def tree_lines(theorem: Theorem, theory: Theory | None = None) -> list[str]:
    """Return every step that a theorem rests on. A shared derivation is written out once."""
    return list(_tree(theorem, set(), theory))


def forest_lines(steps: Sequence[CheckedStep]) -> Iterator[str]:
    """Yield the trees of accepted steps, each with what it rests on."""
    shown: set[Theorem] = set()
    for index, step in enumerate(steps):
        if step.theorem:
            if index:
                yield ""
            yield from _tree(step.theorem, shown, step.theory)
            for place, support in enumerate(step.rests_on):
                yield printable(f"{' ' * 8 if place else 'rests on'} {support}")


def _tree(root: Theorem, shown: set[Theorem], theory: Theory | None) -> Iterator[str]:
    waiting = deque([root])
    while waiting:
        top = waiting.popleft()
        if top is not root:
            if top in shown:
                continue
            yield ""
        stack = [(top, "", "", 0)]
        while stack:
            theorem, branch, margin, depth = stack.pop()
            if depth and theorem in shown and (theorem.premises or len(_line(theorem, theory)) > _SHORT):
                yield f"{branch}{printable(theorem.name)} (shown above)"
            elif depth == _DEEPEST and theorem.premises:
                waiting.append(theorem)
                yield f"{branch}{printable(theorem.name)} (shown below)"
            else:
                shown.add(theorem)
                yield branch + printable(_line(theorem, theory))
                for place, premise in enumerate(reversed(theorem.premises)):
                    fork, stem = ("├─ ", "│  ") if place else ("└─ ", "   ")
                    stack.append((premise, margin + fork, margin + stem, depth + 1))


def _line(theorem: Theorem, theory: Theory | None) -> str:
    stated = {"assume": "ASSUMED", "suppose": "SUPPOSED", "sorry": "HOLE: by sorry"}
    how = stated.get(theorem.rule, f"by {theorem.rule}")
    if discharged := theorem.basis.discharged:
        how += f", which discharges {discharged.detail}"
    if measured := evidence_text(theorem.evidence):
        how += f" ({measured})"
    if theorem.hole and theorem.premises:
        how += ", NOT PROVED: it rests on a hole"
    judgment = printer.judgment(theorem.judgment) + bracketed(qualifiers(theorem, theory))
    return f"{theorem.name}. {judgment}   {how}"
