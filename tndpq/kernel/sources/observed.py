"""Counts known by `observed` lines."""

from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Frequency, Sequent
from tndpq.kernel.refusal import RUNS, require
from tndpq.kernel.sources.lines import Lines
from tndpq.kernel.values import Ranges


class Observed:
    """One n for a context, one k for a query, and shares that are coherent."""

    def __init__(self, ranges: Ranges) -> None:
        self.frequencies: dict[tuple[Context, Context], Frequency] = {}
        self._by_context: dict[Context, Frequency] = {}
        self._compound: dict[Context, list[Frequency]] = {}
        self._shares = Lines(ranges)

    def add(self, frequency: Frequency) -> None:
        (hits, runs), context, event = frequency.counts, frequency.context, frequency.event
        require(runs > 0 and 0 <= hits <= runs, no.NotACount())
        require(runs <= RUNS, no.TooManyRuns())
        self.refute(frequency)
        self.frequencies[context, event] = self._by_context[context] = frequency
        if len(event) > 1 or event[0][1].single is None:
            self._compound.setdefault(context, []).append(frequency)
            return
        self._shares.add(Sequent(context, event, Fraction(hits, runs)))
        for earlier in self._compound.get(context, ()):  # A count of one value may contradict one of several.
            self.refute(earlier)

    def refute(self, frequency: Frequency) -> None:
        same_query = self.frequencies.get((frequency.context, frequency.event), frequency)
        same_context = self._by_context.get(frequency.context, frequency)
        require(same_context.runs == frequency.runs, no.AgainstObserved(same_context))
        require(same_query == frequency, no.AgainstObserved(same_query))
        share = Fraction(*frequency.counts)
        self._shares.refute(frequency.context, frequency.event, share, share)
