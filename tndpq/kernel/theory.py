"""The declarations that hold for a whole file, and the normal form of a judgment under them."""

from dataclasses import dataclass, replace
from fractions import Fraction

from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import (
    Cause,
    Claim,
    Conditional,
    Fairness,
    Judgment,
    Labelled,
    Mediate,
    Path,
    Posterior,
    Sequent,
    Versus,
)
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.sources.data import Data
from tndpq.kernel.sources.listed import Listed, Observed, Ranges
from tndpq.kernel.trusted import Statistics
from tndpq.kernel.values import MISSING, Assignments, Values


def join(*parts: Assignments) -> Assignments:
    """One sorted context or event from several, which may not share a variable."""
    joined: dict[str, Values] = {}
    for part in parts:
        for variable, values in part:
            if variable in joined:
                raise Refusal("ill-formed/twice", variable=variable)
            joined[variable] = values
    return tuple(sorted(joined.items()))


@dataclass(frozen=True)
class Theory:
    source: Listed | Data
    observed: Observed
    statistics: Statistics
    ranges: Ranges
    graph: Graph | None = None
    implied_edges: frozenset[tuple[str, str]] = frozenset()
    """The graph's edges into `let` variables that it did not name."""
    protected: frozenset[str] = frozenset()
    target: str | None = None
    alpha: Fraction = Fraction(1, 20)
    family: int = 1

    @property
    def level(self) -> Fraction:
        """The level of a test that establishes a claim. One that may refute a claim keeps all of α."""
        return self.alpha / self.family

    def about(self, claim: Fairness) -> str:
        """The variable whose distribution a fairness judgment compares."""
        variable = self.target if claim.on is None else claim.on
        if variable is None:
            raise Refusal("ill-formed/no-target")
        return variable

    def values(self, variable: str, values: Values) -> Values:
        """A set of known values, within the variable's declared range."""
        if (declared := self.ranges.get(variable)) is not None:
            for value in values.named or values.members:
                require(value in declared, "unknown-value/undeclared", variable=variable, value=value)
            if values.negated:
                values = values.within(declared)
        elif isinstance(self.source, Data) and (table := self.source.table).has(variable):
            chance = variable == table.chance_variable
            found = set(table.chance_values) - {MISSING} if chance else table.found(variable)
            for value in values.named or values.members:
                require(value in found, "unknown-value/unseen", variable=variable, value=value, known=found)
        require(values, "ill-formed/empty", variable=variable)
        return values

    def assignments(self, written: Assignments) -> Assignments:
        return join(tuple([(variable, self.values(variable, values)) for variable, values in written]))

    def normal(self, claim: Claim) -> Judgment:
        """The one form in which equal judgments are equal. Refuses what means nothing."""
        match claim:
            case Labelled(edges, confounded, sequent):
                if self.graph is None:
                    raise Refusal("wrong-graph/none")
                hidden = {(min(pair), max(pair)) for pair in confounded}
                differ = set(edges) ^ (self.graph.edges - self.implied_edges), hidden ^ self.graph.confounded
                require(not any(differ), "wrong-graph/labels", edges=differ[0], confounded=differ[1])
                return self.normal(sequent)
            case Cause() | Mediate():
                return claim
            case Path(ends):
                return replace(claim, ends=(min(ends), max(ends)))
            case Fairness(fair, protected, given, tolerance, on, among):
                on, among = None if on == self.target else on, self.assignments(among)
                require(protected and 0 <= tolerance <= 1, "probability/range", number=tolerance)
                require(not among or isinstance(self.source, Data), "not-ground/no-data")
                for variable in protected:
                    require(variable in self.protected, "ill-formed/unprotected", variable=variable)
                join(among, tuple((name, Values.of()) for name in (*protected, *given, self.about(claim))))
                return Fairness(fair, tuple(sorted(protected)), tuple(sorted(given)), tolerance, on, among)
        context, event = self.assignments(claim.context), self.assignments(claim.event)
        require(event, "ill-formed/no-event")
        join(context, event)
        match claim:
            case Sequent():
                return Sequent(context, event, claim.probability)
            case Conditional():
                claim = replace(claim, condition=self.assignments(claim.condition))
                join(context, claim.condition, event)
            case Versus():
                claim = replace(claim, other=self.assignments(claim.other))
                join(claim.other, event)
            case Posterior():
                claim = replace(claim, prior=tuple(sorted(claim.prior)))
        return replace(claim, context=context, event=event)
