"""What an audit is asked, and what it is told to assume: the shared flags, and those of `verify`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations
from typing import Annotated, Any

from tndpq import limits
from tndpq.auditing.flags import (
    GRAPH,
    NAME,
    NAMES,
    RATIO,
    SOURCE,
    TOLERANCE,
    VALUE,
    Argument,
    Flag,
    share,
    spelling,
    switch,
    whole,
)
from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.graph import Graph
from tndpq.kernel.reservations import Waiver
from tndpq.kernel.values import Value
from tndpq.messages.reservations import waivers

Trust = Annotated[
    Names, Flag(replace(NAMES, spell=",".join), "TYPE,…", "Further types that a skops file may hold.")
]


@dataclass(frozen=True, kw_only=True)
class GroupRequest:
    """Whose outputs are compared. A subclass declares the `target`, which then keeps its place in front."""

    target: Any
    protected: Annotated[Names, Flag(NAMES, "A,B", "The protected variables.", common=True)]
    given: Annotated[
        Names, Flag(NAMES, "X,Y", "Compare only people who are alike in these.", common=True)
    ] = ()

    def _require_roles(self, roles: Mapping[str, Sequence[str]], every_subset: bool = False) -> None:
        """Refuse a column in two roles, and too many questions. `roles` has the other flags' columns."""
        if not self.protected:
            raise TndpqError("usage", "--protected names no column", "give one or more, such as race,sex")
        roles = {"protected": self.protected, "given": self.given, **roles}
        for first, second in combinations(roles, 2):
            if both := set(roles[first]) & set(roles[second]):
                message = f"`{min(both)}` has two roles: it is in both --{first} and --{second}"
                raise TndpqError("usage", message, "give each column one role")
        givens = 2 ** len(self.given) if every_subset else 1
        if (2 ** len(self.protected) - 1) * givens > limits.FINDINGS:
            message = f"these variables have more than the limit of {limits.FINDINGS:,} subsets"
            raise TndpqError("limit", message, "name fewer in --protected or --given")


@dataclass(frozen=True, kw_only=True)
class ControlledRequest(GroupRequest):
    """The further ways in which `verify` and `metrics` hold variables fixed."""

    adjust: Annotated[
        Names, Flag(NAMES, "X,Y", "Allow for these by a fit: many or continuous controls.", common=True)
    ] = ()
    by: Annotated[
        str | None,
        Flag(NAME, "COLUMN", "Also give each job, site or month a verdict of its own.", common=True),
    ] = None

    def _require_roles(self, roles: Mapping[str, Sequence[str]], every_subset: bool = False) -> None:
        super()._require_roles({**roles, "by": [] if self.by is None else [self.by]}, every_subset)

    def set_flags(self, *names: str) -> list[str]:
        """Return the flags, among these fields, that are not at their defaults."""
        return [spelling(name) for name in names if getattr(self, name) != getattr(type(self), name)]

    def _require_compatible(self, needs: Mapping[str, str], excludes: Mapping[str, Names]) -> None:
        """Refuse a flag without the one that it `needs`, or beside one that it `excludes`."""
        for name, others in excludes.items():
            if self.set_flags(name) and (clashing := self.set_flags(*others)):
                message = f"{spelling(name)} and {clashing[0]} ask different questions"
                raise TndpqError("usage", message, "give each a run of its own")
        for name, needed in needs.items():
            if self.set_flags(name) and not self.set_flags(needed):
                raise TndpqError(
                    "usage", f"{spelling(name)} needs {spelling(needed)}", "add that, or leave it out"
                )


def _gap(argument: Argument) -> Fraction:
    """Over all inputs a regression's gap can be bounded too, and that may be of any size."""
    number = Value(str(argument.given)).number
    return Fraction(number) if number and 1 < number < 10**100 else share(argument.given or 0, "tolerance")


def _points(argument: Argument) -> Fraction:
    if (number := Value(str(argument.given)).number) is None or not 1e-3 <= number <= 1e6:
        message = f"--points takes the points that double the odds, such as 20, not `{argument.given}`"
        raise TndpqError("usage", message)
    return Fraction(number)


_POINTS = replace(TOLERANCE, read=_points)
_GAP = replace(TOLERANCE, read=_gap)
_MEASURES = ("on_average", "ratio", "search")
OF_GROUPS = (*_MEASURES, "adjust", "by", "codes", "every_subset", "favourable")
"""The flags that say nothing of a model's twins."""
_NEEDS = {
    "counterfactual": "graph",
    "on_average": "tolerance",
    "ratio": "favourable",
    "favourable": "ratio",
    **dict.fromkeys(("twins_only", "everywhere", "effort", "points", "max_queries"), "model"),
}
_EXCLUDES = {
    "counterfactual": (*_MEASURES, "adjust", "by", "every_subset", "given", "tolerance", "twins_only"),
    "points": ("counterfactual", "ratio"),
    # These two never show fairness, so a graph or the inputs would add nothing.
    "adjust": (*_MEASURES, "graph", "inputs"),
    "search": ("on_average", "ratio", "graph", "inputs"),
    "ratio": ("on_average", "tolerance"),
}


@dataclass(frozen=True, kw_only=True)
class Request(ControlledRequest):
    """What `verify` is asked."""

    target: Annotated[str, Flag(NAME, "T", "The classifier's output.", "Who is compared", common=True)]
    every_subset: Annotated[bool, switch("Decide fairness given each subset of --given.")] = False
    search: Annotated[Names, Flag(NAMES, "X,Y", "Name the subgroups of these where the gap is widest.")] = ()

    tolerance: Annotated[
        Fraction,
        Flag(_GAP, "E", "Let probabilities differ by this much.", "What counts as fair", common=True),
    ] = Fraction(0)
    counterfactual: Annotated[
        bool, switch("Would anyone fare otherwise in another group? Needs --graph.")
    ] = False
    on_average: Annotated[bool, switch("Hold only the mean gap over the strata to the tolerance.")] = False
    ratio: Annotated[
        Fraction | None,
        Flag(RATIO, "R", "The least ratio of two groups' rates: 0.8 is the four-fifths rule.", common=True),
    ] = None
    favourable: Annotated[
        Value | None, Flag(VALUE, "VALUE", "The target value that people want, for --ratio.", common=True)
    ] = None
    codes: Annotated[Names, Flag(NAMES, "T,X", "These numbers are mere codes, with no order.")] = ()

    graph: Annotated[
        Graph | None,
        Flag(
            GRAPH,
            "FILE",
            "The causal graph: DOT, dagitty, GML, GraphML or `graph` lines.",
            "What is known of the classifier",
            common=True,
        ),
    ] = None
    inputs: Annotated[Names | None, Flag(NAMES, "X,Y", "The columns that the classifier reads.")] = None
    allow_untested: Annotated[bool, switch("Pass a `fair` whose assumption the rows could not test.")] = False
    model: Annotated[
        Any,
        Flag(SOURCE, "FILE", "Audit the model itself: skops, ONNX, a booster's file or plain.", common=True),
    ] = None
    twins_only: Annotated[bool, switch("Compare the model's twins, and not its whole groups too.")] = False
    trust: Trust = ()
    everywhere: Annotated[bool, switch("Hold the model to --tolerance for every input, not on rows.")] = False
    points: Annotated[
        Fraction | None, Flag(_POINTS, "N", "Read its answers and --tolerance in points: N double the odds.")
    ] = None
    effort: Annotated[
        int | None,
        Flag(
            whole(0, limits.SPLITS),
            "N",
            f"Boxes its search may split.  [default: {limits.EFFORT}, or few once unfair]",
        ),
    ] = None
    max_queries: Annotated[int | None, Flag(whole(1), "N", "Ask the model about at most so many rows.")] = (
        None
    )

    # The rest are no flags: they come from the table's options, or are learnt as the audit goes.
    alpha: Fraction = Fraction(1, 20)
    ordered: frozenset[str] = frozenset()
    by_probability: bool = False
    """These two come from the table: the columns read in order, and whether it holds probabilities."""
    asked_model: bool = False
    """The target's column was filled in by a model, so its inputs are known and not assumed."""
    labels_decide: bool = True
    """If not, only a model's score is used, and its own labels say nothing of anyone's decision."""
    twins_and_groups: bool = False
    """It is two questions about a model, `of_twins` and `of_groups`."""
    audits: int = 1
    """How many audits like this one share α."""

    def __post_init__(self) -> None:
        self._require_roles({"target": [self.target], "search": self.search}, self.every_subset)
        if self.inputs == ():
            advice = "list every column that the classifier reads"
            raise TndpqError("usage", "--inputs names no column", advice)
        if self.target in (self.inputs or ()):
            raise TndpqError("usage", f"`{self.target}` is the target, and can have no other role")
        if self.twins_and_groups:
            self.of_groups()  # It refuses the flags that do not go together.
        else:
            self._require_compatible(_NEEDS, _EXCLUDES)

    @property
    def waived(self) -> frozenset[Waiver]:
        return waivers(self.allow_untested, twins_only=self.twins_only)

    def of_twins(self) -> "Request":
        """Return it with the flags about whole groups at their defaults."""
        return replace(self, twins_and_groups=False, **{name: getattr(Request, name) for name in OF_GROUPS})

    def of_groups(self) -> "Request":
        """Return it with no inputs and no graph: either would pass a blind model, whatever its groups get.

        Beside a ratio, the tolerance is for twins alone.
        """
        tolerance = self.tolerance if self.ratio is None else Fraction(0)
        return replace(self, twins_and_groups=False, inputs=None, graph=None, tolerance=tolerance)

    @property
    def variables(self) -> tuple[str, ...]:
        return self.target, *self.protected, *self.given, *filter(None, [self.by])
