"""The declarations that hold for a whole file, and the normal form of a judgment under them."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, cast

from tndpq.kernel import judgments as j
from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context, Names, require_distinct
from tndpq.kernel.edges import Edge
from tndpq.kernel.evidence import Scope, Sweep
from tndpq.kernel.names import Internal
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.source import Population, Source
from tndpq.kernel.values import MISSING, Imposed, Ranges, Value, Values

if TYPE_CHECKING:  # A proof loads only its own source.
    from tndpq.kernel.graph import Graph
    from tndpq.kernel.listed.source import Listed
    from tndpq.kernel.model.source import ModelSource
    from tndpq.kernel.table.incomplete import Incomplete
    from tndpq.kernel.table.source import Data
    from tndpq.kernel.trusted import Statistics


class NoValue(Refusal, code="ill-formed", at="variable"):
    message = "no value of `{variable}` fits this"
    help = "leave it at least one value"
    variable: str


class NoEvent(Refusal, code="ill-formed"):
    message = "this judgment has nothing on its right"


class Unprotected(Refusal, code="ill-formed", at="variable"):
    message = "`{variable}` is not declared protected"
    help = "add `protected {variable}`"
    variable: str


class UndeclaredValue(Refusal, code="unknown-value", at="variable"):
    message = "`{value}` is not among the declared values of `{variable}`"
    variable: str
    value: Value


class OtherGraph(Refusal, code="wrong-graph"):
    message = "the causal relations on the left are not the declared graph"
    help = "write all of its edges, or none"
    edges: Set[Edge]
    confounded: Set[Edge]


class NotObserved(Refusal, code="not-ground", at="variable"):
    message = "this needs `{variable}` to be observed, and here it is set by `do`"
    help = "no row, count or independence speaks of that world; reach it by `exchange`, `action` or `by auto`"
    variable: str


class CompoundSetting(Refusal, code="ill-formed", at="variable"):
    message = "`do` sets `{variable}` to one known value"
    help = "write a step for each value"
    variable: str


def require_observed(imposed: Names) -> None:
    """Refuse the first of these variables under `do`, if there is one."""
    if imposed:
        raise NotObserved(imposed[0])


@dataclass(frozen=True)
class Theory:
    source: Source
    statistics: "Statistics"
    ranges: Ranges
    graph: "Graph | None" = None
    implied_edges: frozenset[Edge] = frozenset()
    """The graph's edges into `let` variables that it did not name."""
    protected: frozenset[str] = frozenset()
    target: str | None = None
    alpha: Fraction = Fraction(1, 20)
    family: int = 1
    looks: int = 1
    """How many times the data are tested as they grow."""
    defined: Mapping[str, Names] = field(default_factory=dict)
    """What each `let`, and the variable of the `probability` lines, is worked out from."""
    selected: Mapping[str, Names] = field(default_factory=dict)
    """What each condition of `where` reads, under an `Internal` name."""
    sliced: frozenset[tuple[str, str]] = frozenset()
    """Each variable whose empty cells the file asks about, `among` them alone, and a protected one asked."""
    sweep: Sweep | None = None

    def __post_init__(self) -> None:
        require(0 < self.alpha < 1 and min(self.family, self.looks) >= 1, no.NotAProbability(self.alpha))
        # A model could refute no graph, so a wishful one would prove anything.
        require(self.graph is None or not self.model, no.NoDistribution())
        # So that no variable can stand in for a selection, whatever it is called.
        object.__setattr__(self, "selected", {Internal(name): reads for name, reads in self.selected.items()})

    @property
    def rows(self) -> "Data | None":
        """The source, if it is a table."""
        return cast("Data", self.source) if self.source.kind == "table" else None

    @property
    def lines(self) -> "Listed | None":
        """The source, if it is known by listed lines."""
        return cast("Listed", self.source) if self.source.kind == "listed" else None

    @property
    def model(self) -> "ModelSource | None":
        """The source, if it is a model."""
        return cast("ModelSource", self.source) if self.source.kind == "model" else None

    @property
    def population(self) -> Population:
        """The source, for a rule that needs to know how people are distributed. Refuses a model."""
        if not isinstance(self.source, Population):
            raise no.NoDistribution()
        return self.source

    @cached_property
    def bound_graph(self) -> "Graph":
        """The graph, with what the file itself says. Each selection is a known child of what it reads."""
        from tndpq.kernel.extended_graph import extended

        if self.graph is None:
            raise no.NoGraph()
        return extended(self.graph, self.defined, self.selected)

    @cached_property
    def incomplete(self) -> "Incomplete":
        """A table's rows, with those that a question cannot place as rows without a target."""
        from tndpq.kernel.table.incomplete import Incomplete

        return Incomplete(cast("Data", self.source), self.sliced)

    @cached_property
    def undrawn(self) -> "Data | None":
        """Under `unit`, a table with all of each person's rows."""
        from tndpq.kernel.table.source import Data

        data = cast(Data, self.source)
        every = data.table.undrawn
        return None if every is None else Data(every, data.exact, data.statistics, {}, data.ordered)

    def separated(self, added: Names, right: Names, atomic: Names, compound: Names = ()) -> bool:
        return self.bound_graph.separated(set(added), set(right), set(atomic), {*compound, *self.selected})

    @cached_property
    def world(self) -> Callable[[frozenset[str], Names], "Graph"]:
        """The bound graph where the first variables are set, with a switch for each of the second."""
        from tndpq.kernel.surgery import operated

        return lru_cache(maxsize=64)(partial(operated, self.bound_graph))

    def known(self, scope: Scope) -> tuple[Names, Names]:
        """Return the given and `among` variables that block a path, and the others."""
        names = dict.fromkeys((*scope.given, *scope.among.variables))
        atomic = tuple(name for name in names if self._blocks(name, scope))
        return atomic, tuple(name for name in names if name not in atomic)

    def _blocks(self, variable: str, scope: Scope) -> bool:
        held = dict(scope.among).get(variable)
        if variable not in scope.given:
            return held is not None and held.blocks
        return not self.source.hides(variable) or (held is not None and MISSING not in held)

    def require_spelt(self, claim: j.Judgment) -> None:
        """Refuse a slip for a node's name, under which a line would escape the refutation of the graph."""
        if self.graph:
            for variable in claim.variables:
                if (node := self._meant(variable)) is not None and node not in claim.variables:
                    raise no.Misspelt(variable, node)

    @cached_property
    def _meant(self) -> Callable[[str], str | None]:
        from tndpq.kernel.spelling import is_slip

        nodes = self.graph.nodes if self.graph else ()
        return cache(
            lambda name: None if name in nodes else next((n for n in nodes if is_slip(name, n)), None)
        )

    @property
    def level(self) -> Fraction:
        """The level of a test that establishes a claim. One that may refute a claim keeps all of α."""
        return self.alpha / (self.family * self.looks)

    def line(self, claim: j.Claim) -> j.Judgment:
        """Return a `ground` or `observed` line in normal form."""
        line = self.normal(claim)
        require_observed(line.imposed)
        self.require_spelt(line)
        return line

    def about(self, claim: j.FairnessClaim) -> str:
        """Return the variable whose distribution a fairness judgment compares."""
        variable = self.target if claim.on is None else claim.on
        if variable is None:
            raise no.NoTarget()
        return variable

    def scope(self, claim: j.FairnessClaim) -> Scope:
        return Scope(claim.protected, (self.about(claim),), claim.given, claim.among)

    def values(self, variable: str, values: Values) -> Values:
        """Return a set of known values, within the variable's declared range."""
        variable = str(variable)  # Both copies of a split node have its values.
        values = self.source.spelt(variable, values)
        if (declared := self.ranges.get(variable)) is not None:
            for value in values.named or values.members:
                require(value in declared, UndeclaredValue(variable, value))
            if values.negated:
                values = values.within(declared)
        elif (known := self.source.known_values(variable)) is not None:
            for value in values.named or values.members:
                require(value in known, no.UnseenValue(variable, value, known))
        require(values, NoValue(variable))
        return values

    def context(self, written: Context) -> Context:
        return Context([(variable, self._held(variable, values)) for variable, values in written]).join()

    def _held(self, variable: str, written: Values) -> Values:
        values = self.values(variable, written)
        if not isinstance(written, Imposed):
            return values
        require(values.blocks, CompoundSetting(variable))
        return Imposed(values.members, False, values.named)

    def normal(self, claim: j.Claim) -> j.Judgment:
        """Return the one form in which equal judgments are equal. Refuses what means nothing."""
        if not isinstance(claim, j.Sequent | j.Conditional | j.Excess | j.Labelled):
            require_observed(claim.imposed)
        match claim:
            case j.Positive(names):
                require_distinct(names)
                return j.Positive(tuple(sorted(names)))
            case j.Relation(left, right, given):
                require(left and right, NoEvent())
                require_distinct(claim.variables)
                return type(claim)(tuple(sorted(left)), tuple(sorted(right)), tuple(sorted(given)))
            case j.Labelled():
                return self._unlabelled(claim)
            case j.Cause() | j.Mediate():
                return claim
            case j.Prediction():
                return replace(claim, context=self.context(claim.context))
            case j.Path(ends):
                return replace(claim, ends=(min(ends), max(ends)))
            case j.Adjusted(adjusting=controls):
                self._verdict(replace(claim, given=claim.given + controls))  # Each variable has one role.
                return replace(self._verdict(claim), adjusting=tuple(sorted(controls)))
            case j.FairnessClaim():
                return self._verdict(claim)
            case j.Narrower(change):
                return replace(claim, change=cast(j.Change, self._versions(change)))
            case j.Change() | j.Copy():
                return self._versions(claim)
        return self._query(claim)

    def _versions(self, claim: j.Change | j.Copy) -> j.Change | j.Copy:
        among = self.context(claim.among)
        require(0 <= claim.tolerance <= 1, no.NotAProbability(claim.tolerance))
        require(not among or self.source.tabular, no.NoTable())
        claim = replace(claim, given=tuple(sorted(claim.given)), among=among)
        require_distinct(claim.variables)
        if isinstance(claim, j.Copy):
            chosen = claim.at_least and self.values(claim.new, Values.of(*claim.at_least)).members
            return replace(claim, at_least=tuple(sorted(chosen)))
        require(0 <= claim.ratio <= 1, no.NotAProbability(claim.ratio))
        for variable in claim.protected:
            require(variable in self.protected, Unprotected(variable))
        return replace(claim, protected=tuple(sorted(claim.protected)))

    def _unlabelled(self, claim: j.Labelled) -> j.Judgment:
        if self.graph is None:
            raise no.NoGraph()
        edges = set(claim.edges) ^ (self.graph.edges - self.implied_edges)
        confounded = {(min(pair), max(pair)) for pair in claim.confounded} ^ self.graph.confounded
        require(not edges and not confounded, OtherGraph(edges, confounded))
        return self.normal(claim.sequent)

    def _verdict(self, claim: j.R) -> j.R:
        among = self.context(claim.among)
        bounded = claim.tolerance <= 1 or isinstance(claim, j.ValueFairness)
        require(claim.protected and claim.tolerance >= 0 and bounded, no.NotAProbability(claim.tolerance))
        require(not among or self.rows or self.lines, no.NoTable())
        for variable in claim.protected:
            require(variable in self.protected, Unprotected(variable))
        roles = (*among.without(claim.given).variables, *claim.protected, *claim.given, self.about(claim))
        require_distinct(roles)
        if isinstance(claim, j.ByRatio):
            require(0 < claim.ratio <= 1 and not claim.tolerance, no.NotAProbability(claim.ratio))
        if isinstance(claim, j.Searched):
            require_distinct(replace(claim, on=self.about(claim), among=among).variables)
            claim = replace(
                claim, searching=tuple(sorted(claim.searching)), subgroup=tuple(sorted(claim.subgroup))
            )
        protected, given = tuple(sorted(claim.protected)), tuple(sorted(claim.given))
        on = None if claim.on == self.target else claim.on
        return replace(claim, protected=protected, given=given, on=on, among=among)

    def _query(self, claim: j.Query) -> j.Query:
        if claim.imposed:
            from tndpq.kernel.split import with_copies

            claim = with_copies(claim)
        contexts: dict[str, Any] = {name: self.context(context) for name, context in claim.contexts.items()}
        claim = replace(claim, **contexts)
        require(claim.event, NoEvent())
        require_observed(claim.event.imposed.variables)
        if isinstance(claim, j.Conditional):
            require_observed(claim.condition.imposed.variables)
        if isinstance(claim, j.Versus | j.Excess):  # Its two sides differ in some variable that they share.
            claim.context.join(claim.event)
            claim.other.join(claim.event)
        else:
            Context.join(*contexts.values())
        return replace(claim, prior=tuple(sorted(claim.prior))) if isinstance(claim, j.Posterior) else claim
