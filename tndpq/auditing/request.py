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
    Form,
    share,
    switch,
)
from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.graph import Graph
from tndpq.kernel.reservations import Waiver
from tndpq.kernel.values import Value
from tndpq.messages.reservations import waivers
from tndpq.text import listing

Trust = Annotated[
    Names, Flag(replace(NAMES, spell=",".join), "TYPE,…", "Further types that a skops file may hold.")
]


@dataclass(frozen=True, kw_only=True)
class GroupRequest:
    """Whose outputs are compared. A subclass declares the `target`, which then keeps its place in front."""

    target: Any
    protected: Annotated[Names, Flag(NAMES, "A,B", "The protected variables.")]
    given: Annotated[Names, Flag(NAMES, "X,Y", "Compare only people who are alike in these.")] = ()

    def _require_roles(self, roles: Mapping[str, Sequence[str]], every_subset: bool = False) -> None:
        """Refuse a column in two roles, and too many questions. `roles` has the other flags' columns."""
        if not self.protected:
            raise TndpqError("usage", "--protected names no column", "give one or more, such as race,sex")
        roles = {"protected": self.protected, "given": self.given, **roles}
        for first, second in combinations(roles, 2):
            if both := set(roles[first]) & set(roles[second]):
                message = f"`{min(both)}` has two roles: it is in both --{first} and --{second}"
                raise TndpqError(
                    "usage", message, _ONE_ROLE.get((first, second), "give each column one role")
                )
        givens = 2 ** len(self.given) if every_subset else 1
        if (2 ** len(self.protected) - 1) * givens > limits.FINDINGS:
            message = f"these variables have more than the limit of {limits.FINDINGS:,} subsets"
            raise TndpqError("limit", message, "name fewer in --protected or --given")


_ONE_ROLE = {
    ("protected", "given"): "to hold one fixed, give it in a run that does not list it under --protected",
    ("given", "by"): "each slice holds it fixed already",
}


@dataclass(frozen=True, kw_only=True)
class ControlledRequest(GroupRequest):
    """The further ways in which `verify` and `metrics` hold variables fixed."""

    adjust: Annotated[
        Names, Flag(NAMES, "X,Y", "Allow for these by a fit: many or continuous controls.")
    ] = ()
    by: Annotated[
        str | None, Flag(NAME, "COLUMN", "Also give each job, site or month a verdict of its own.")
    ] = None

    def _require_roles(self, roles: Mapping[str, Sequence[str]], every_subset: bool = False) -> None:
        super()._require_roles({**roles, "by": [] if self.by is None else [self.by]}, every_subset)


def _effort(argument: Argument) -> int:
    text = str(argument.given).replace(",", "").replace("_", "")
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) <= limits.SPLITS):
        message = f"--effort takes a whole number from 0 to {limits.SPLITS:,}, not `{argument.given}`"
        raise TndpqError("usage", message)
    return int(text)


def _gap(argument: Argument) -> Fraction:
    """Over all inputs a regression's gap can be bounded too, and that may be of any size."""
    number = Value(str(argument.given)).number
    return Fraction(number) if number and 1 < number < 10**100 else share(argument.given or 0, "tolerance")


_EFFORT, _GAP = Form(int | str | None, _effort), replace(TOLERANCE, read=_gap)
_OF_GROUPS = ("adjust", "by", "codes", "every_subset", "favourable", "on_average", "ratio", "search")


@dataclass(frozen=True, kw_only=True)
class Request(ControlledRequest):
    """What `verify` is asked."""

    target: Annotated[str, Flag(NAME, "T", "The classifier's output.", "Who is compared")]
    every_subset: Annotated[bool, switch("Decide fairness given each subset of --given.")] = False
    search: Annotated[Names, Flag(NAMES, "X,Y", "Name the subgroups of these where the gap is widest.")] = ()

    tolerance: Annotated[
        Fraction, Flag(_GAP, "E", "Let probabilities differ by this much.", "What counts as fair")
    ] = Fraction(0)
    counterfactual: Annotated[
        bool, switch("Would anyone fare otherwise in another group? Needs --graph.")
    ] = False
    on_average: Annotated[bool, switch("Hold only the mean gap over the strata to the tolerance.")] = False
    ratio: Annotated[
        Fraction | None,
        Flag(RATIO, "R", "The least ratio of two groups' rates: 0.8 is the four-fifths rule."),
    ] = None
    favourable: Annotated[
        Value | None, Flag(VALUE, "VALUE", "The target value that people want, for --ratio.")
    ] = None
    codes: Annotated[Names, Flag(NAMES, "T,X", "These numbers are mere codes, with no order.")] = ()

    graph: Annotated[
        Graph | None,
        Flag(
            GRAPH,
            "FILE",
            "The causal graph: DOT, dagitty, GML, GraphML or `graph` lines.",
            "What is known of the classifier",
        ),
    ] = None
    inputs: Annotated[Names | None, Flag(NAMES, "X,Y", "The columns that the classifier reads.")] = None
    allow_untested: Annotated[bool, switch("Pass a `fair` whose assumption the rows could not test.")] = False
    model: Annotated[
        Any, Flag(SOURCE, "FILE", "Audit the model itself: skops, ONNX, XGBoost, LightGBM or plain.")
    ] = None
    twins_only: Annotated[bool, switch("Compare the model's twins, and not its whole groups too.")] = False
    trust: Trust = ()
    everywhere: Annotated[bool, switch("Hold the model to --tolerance for every input, not on rows.")] = False
    effort: Annotated[
        int, Flag(_EFFORT, "N", f"How many boxes its search may split.  [default: {limits.EFFORT}]")
    ] = limits.EFFORT

    # The rest are no flags: they come from the table's options, or are learnt as the audit goes.
    alpha: Fraction = Fraction(1, 20)
    ordered: frozenset[str] = frozenset()
    by_probability: bool = False
    """These two come from the table: the columns read in order, and whether it holds probabilities."""
    asked_model: bool = False
    """The target's column was filled in by a model, so its inputs are known and not assumed."""
    twins_and_groups: bool = False
    """It is two questions about a model, `of_twins` and `of_groups`."""
    audits: int = 1
    """How many audits like this one share α."""

    def __post_init__(self) -> None:
        self._require_roles({"target": [self.target]}, self.every_subset)
        if self.inputs == ():
            advice = "list every column that the classifier reads"
            raise TndpqError("usage", "--inputs names no column", advice)
        if self.target in (self.inputs or ()):
            raise TndpqError("usage", f"`{self.target}` is the target, and can have no other role")
        if self.twins_and_groups:
            self.of_groups()  # It refuses the flags that do not go together.
            return
        if self.adjust and (self.graph or self.inputs):
            message = "--adjust never shows fairness, so --graph and --inputs add nothing to it"
            advice = "name the controls with --given: in thin strata the graph meets the adjusted test"
            raise TndpqError("usage", message, advice)
        self._require_one_measure()
        if self.counterfactual:
            self._require_counterfactual_alone()

    @property
    def waived(self) -> frozenset[Waiver]:
        return waivers(self.allow_untested, twins_only=self.twins_only)

    def of_twins(self) -> "Request":
        """Return it with the flags about whole groups at their defaults."""
        return replace(self, twins_and_groups=False, **{name: getattr(Request, name) for name in _OF_GROUPS})

    def of_groups(self) -> "Request":
        """Return it with no inputs and no graph: either would pass a blind model, whatever its groups get.

        Beside a ratio, the tolerance is for twins alone.
        """
        tolerance = self.tolerance if self.ratio is None else Fraction(0)
        return replace(self, twins_and_groups=False, inputs=None, graph=None, tolerance=tolerance)

    def _require_counterfactual_alone(self) -> None:
        if self.graph is None:
            advice = "say what causes what with --graph FILE; no table can show that"
            raise TndpqError("usage", "--counterfactual needs a causal graph", advice)
        if self.given or self.every_subset or self.adjust:
            message = (
                "--counterfactual finds in the graph what to hold fixed, so it takes no --given or --adjust"
            )
            raise TndpqError("usage", message, "leave them out")
        if self.tolerance or self.by:
            message = (
                "--counterfactual asks whether anyone at all is affected, so it takes no --tolerance or --by"
            )
            raise TndpqError("usage", message, "`tndpq causes` gives the size of the effect")

    @property
    def measures(self) -> list[str]:
        """The flags that were given, of those that each ask a different question."""
        flags = {"--on-average": self.on_average, "--ratio": self.ratio is not None, "--search": self.search}
        return [flag for flag, given in flags.items() if given]

    def _require_one_measure(self) -> None:
        flags = self.measures + (["--adjust"] if self.adjust else [])
        flags += ["--counterfactual"] if self.counterfactual and self.measures else []
        flags += ["--tolerance"] if self.tolerance and self.ratio is not None else []
        if flags[1:]:
            raise TndpqError(
                "usage", f"{listing(flags)} ask different questions", "give each a run of its own"
            )
        if (self.ratio is None) != (self.favourable is None):
            advice = "the four-fifths rule is --ratio 0.8 --favourable VALUE, with the value that people want"
            raise TndpqError("usage", "--ratio and --favourable go together", advice)
        if self.on_average and not self.tolerance:
            raise TndpqError("usage", "--on-average needs a tolerance", "add --tolerance 0.05")
        if self.search and (self.graph or self.inputs):
            message = "--search never shows fairness, so --graph and --inputs add nothing"
            raise TndpqError("usage", message, "give each a run of its own")
        for name in set(self.search).intersection(self.variables):
            raise TndpqError("usage", f"`{name}` cannot be searched, since it has another role")

    @property
    def variables(self) -> tuple[str, ...]:
        return self.target, *self.protected, *self.given, *filter(None, [self.by])
