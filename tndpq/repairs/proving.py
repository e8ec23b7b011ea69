"""The search along a path for the first classifier that both sweeps reach, and the kernel's word on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import permutations

import numpy as np

from tndpq.auditing.auditor import Auditor, question_declarations
from tndpq.checker.spec_lines import spec_statements
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.evidence import Sweep
from tndpq.kernel.gate import blocking, gate
from tndpq.kernel.judgments import ByRatio, Sequent
from tndpq.kernel.reasons import WideGap
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.table.gap_reasons import LowRatio, WideBound
from tndpq.kernel.table.rules.sweeps import SweepStops, excess, ranked_cells
from tndpq.kernel.trusted import Shares
from tndpq.messages.reservations import reports
from tndpq.observational.study.extended import Extension
from tndpq.observational.study.sides import TRUE
from tndpq.progress import working
from tndpq.prose import joined, prose
from tndpq.repairs.comparisons import Claim
from tndpq.syntax.statements import Alpha
from tndpq.table_spec import Comparison
from tndpq.tables import CountedTable
from tndpq.tables.counts.arrays import Array

_MOST_TIMES = 1024


@dataclass(frozen=True)
class Attempt:
    """The kernel's answer on one classifier. A claim that is not `proved` may have `reasons`."""

    auditor: Auditor
    proved: Mapping[Claim, bool]
    reasons: Sequence[str]


class PathSearch:
    """The table has a column of true and false for each classifier, and the first is its target.

    `claims` have each one's title. `family` is how many tests share α, and at least two for each claim.
    """

    def __init__(
        self, table: CountedTable, claims: Mapping[Claim, str], sweep: Sweep, alpha: Fraction, family: int
    ) -> None:
        self._table, self._claims, self._sweep = table, claims, sweep
        self._alpha = Alpha(alpha, 1 if table.spec.exact else max(family, 2 * len(claims)))
        named = (name for claim in claims for name in claim.variables)
        self._variables = list(dict.fromkeys([*named, *sweep.path, *table.spec.ranges]))
        table.use(self._variables)
        self._theory = self._auditor(table, sweep).theory

    def _auditor(self, table: CountedTable, sweep: Sweep) -> Auditor:
        declared = question_declarations(next(iter(self._claims)).protected, set(), self._alpha, None)
        lines = [*spec_statements(table.name, table.spec), *declared, *([sweep] if self._swept else [])]
        return Auditor(lines, table=table)

    @property
    def _swept(self) -> bool:
        """An exact table has no chance in it, and one classifier is no search."""
        return not self._table.spec.exact and len(self._sweep.path) > 1

    @cached_property
    @working("Testing the path")
    def _cells(self) -> list[list[tuple[Claim, list[Shares]]]]:
        """Each classifier's strata, in which a row that cannot be placed counts at its worst."""
        for theory in (replace(self._theory, source=self._theory.incomplete), self._theory):
            try:
                return [
                    [
                        (claim, own)
                        for claim in self._claims
                        for own in ranked_cells(theory, claim, self._sweep, name)
                    ]
                    for name in self._sweep.path
                ]
            except Refusal:  # The kernel refuses the attempt too, and then says why.
                continue
        return [[] for _ in self._sweep.path]

    @property
    def has_blanks(self) -> bool:
        """Whether some row lacks a decision, or cannot be placed."""
        return any(cell.blank for _, cells in self._cells[0] for cell in cells)

    def _excess(self, claim: Claim, cells: list[Shares], times: float) -> float:
        if self._table.spec.exact:
            factor = claim.ratio if isinstance(claim, ByRatio) else 1
            ends = [
                [Fraction(own.hits[0] + more, own.n + own.blank) for more in (0, own.blank)] for own in cells
            ]
            return float(
                max(factor * one[1] - other[0] for one, other in permutations(ends, 2)) - claim.tolerance
            )
        scale = Fraction(times)
        scaled = [Shares(scale * n, [scale * hits[0]], scale * blank) for n, hits, blank in cells]
        return float(excess(self._theory, claim, cells if times == 1 else scaled, self._theory.level))

    def shortfalls(self, times: float = 1) -> Array:
        """Return the worst excess that a sweep meets up to each classifier, with so many times the rows."""
        falling, rising = (
            np.array(
                [
                    max((self._excess(claim, own[::way], times) for claim, own in step), default=1)
                    for step in self._cells
                ]
            )
            for way in (1, -1)
        )
        if self._table.spec.exact:
            return falling
        return np.maximum(np.maximum.accumulate(falling[::-1])[::-1], np.maximum.accumulate(rising))

    def times_needed(self) -> float | None:
        """Return about how many times the rows would prove some classifier, at the same rates."""
        if self._table.spec.exact or self.shortfalls(_MOST_TIMES).min() > 0:
            return None
        low, high = 1.0, float(_MOST_TIMES)
        while high > 1.1 * low:
            middle = (low * high) ** 0.5
            low, high = (low, middle) if self.shortfalls(middle).min() <= 0 else (middle, high)
        return high

    @working("Proving")
    def attempt(self, step: int, name: str) -> Attempt:
        """Put the claims about one classifier to the kernel. It becomes the target, under this name."""
        path, extension = list(self._sweep.path), Extension(self._table, self._variables)
        path[step] = extension.let(name, Comparison(path[step], "=", TRUE))
        auditor = self._auditor(extension.table(path[step]), self._sweep._replace(path=tuple(path)))
        # A certificate needs a step even if nothing is proved. This one says how many get a decision.
        decision = Context.of([path[step]], auditor.data.values(path[step])[-1:])
        auditor.accept(Sequent(EVERYONE, decision, None), "ground")
        proved, reasons = dict.fromkeys(self._claims, False), list[str]()
        for claim, title in self._claims.items():
            rule = "sweeps" if self._swept else "ratio" if isinstance(claim, ByRatio) else "margin"
            try:
                theorem = auditor.proof.accept("", claim, rule)
            except Refusal as refusal:
                if not isinstance(refusal, SweepStops | LowRatio | WideBound | WideGap):
                    why = auditor.explain(refusal, claim, rule)
                    reasons.append(
                        prose("The proof fails since ", joined([why.message, why.help], "; "), ".")
                    )
                continue
            proved[claim] = gate([theorem], auditor.waived) == "fair"
            blocks = reports(blocking(theorem.reservations, auditor.waived), auditor.waived)
            reasons += (report.sentence() for report in blocks)
            if proved[claim]:
                auditor.name_of(theorem, title)
        return Attempt(auditor, proved, list(dict.fromkeys(reasons)))
