"""What `verify` is asked, and what it is told to assume."""

from dataclasses import dataclass, replace
from fractions import Fraction

from tndpq import limits
from tndpq.auditing.slices.slicing import require_own_column
from tndpq.auditing.subsets import require_few_subsets, require_protected, subsets
from tndpq.errors import TndpqError
from tndpq.kernel import judgments as j
from tndpq.kernel.graph import Graph
from tndpq.kernel.reservations import Waiver
from tndpq.kernel.values import Value
from tndpq.text import listing

_OF_GROUPS = ("adjust", "by", "codes", "every_subset", "favourable", "on_average", "ratio", "search")


@dataclass(frozen=True)
class Request:
    target: str
    protected: tuple[str, ...]
    given: tuple[str, ...] = ()
    inputs: tuple[str, ...] | None = None
    graph: Graph | None = None
    tolerance: Fraction = Fraction(0)
    alpha: Fraction = Fraction(1, 20)
    every_subset: bool = False
    trust: tuple[str, ...] = ()
    on_average: bool = False
    ratio: Fraction | None = None
    favourable: Value | None = None
    search: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    ordered: frozenset[str] = frozenset()
    by_probability: bool = False
    """These two come from the table: the columns read in order, and whether it holds probabilities."""
    by: str | None = None
    counterfactual: bool = False
    asked_model: bool = False
    """The target's column was filled in by a model, so its inputs are known and not assumed."""
    everywhere: bool = False
    effort: int = limits.EFFORT
    scope: str = "on the rows tried"
    """What a model's `fair` covers, once that is known."""
    adjust: tuple[str, ...] = ()
    waived: frozenset[Waiver] = frozenset()
    twins_and_groups: bool = False
    """It is two questions about a model, `of_twins` and `of_groups`."""
    audits: int = 1
    """How many audits like this one share α."""

    def __post_init__(self) -> None:
        require_protected(self.protected)
        if self.inputs == ():
            advice = "list every column that the classifier reads"
            raise TndpqError("usage", "--inputs names no column", advice)
        if self.target in (*self.protected, *self.given, *(self.inputs or ())):
            raise TndpqError("usage", f"`{self.target}` is the target, and can have no other role")
        if both := [f"`{name}`" for name in self.protected if name in self.given]:
            advice = "to hold one fixed, give it in a run that does not list it under --protected"
            raise TndpqError("usage", f"{listing(both)} cannot be both protected and given", advice)
        if self.by is not None:
            roles = {"target": [self.target], "protected": self.protected, "given": self.given}
            require_own_column(self.by, roles)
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
        require_few_subsets(self.protected, self.given, self.every_subset)

    def of_twins(self) -> "Request":
        plain = Request(self.target, self.protected)
        return replace(self, twins_and_groups=False, **{name: getattr(plain, name) for name in _OF_GROUPS})

    def of_groups(self) -> "Request":
        """With no inputs and no graph: either would pass a blind model, whatever its groups get.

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

    def questions(self) -> list[j.FairnessClaim]:
        givens = subsets(self.given) if self.every_subset else [self.given]
        parts = [part for part in subsets(self.protected) if part]
        return [self.question(part, given) for given in givens for part in parts]

    def question(self, protected: tuple[str, ...], given: tuple[str, ...]) -> j.FairnessClaim:
        """The flags choose the class of the question."""
        if self.counterfactual:
            return j.Counterfactual(True, protected)
        if self.adjust:
            return j.Adjusted(True, protected, given, self.tolerance, adjusting=self.adjust)
        asked, ordered = (True, protected, given, self.tolerance), self.target in self.ordered
        if self.search:
            return j.Searched(*asked, searching=self.search)
        if self.ratio is not None and self.favourable is not None:
            return j.ByRatio(*asked, ratio=self.ratio, favourable=self.favourable)
        if self.on_average:
            return j.OnAverage(*asked, cutoffs=ordered)
        return j.AtCutoffs(*asked) if ordered and self.tolerance else j.Fairness(*asked)

    @property
    def variables(self) -> tuple[str, ...]:
        return self.target, *self.protected, *self.given, *filter(None, [self.by])
