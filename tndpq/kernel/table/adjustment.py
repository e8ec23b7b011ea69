"""What the adjusted test is handed, what it finds, and why it may find nothing."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tndpq.kernel.context import Names
from tndpq.kernel.refusal import FIX_GRAPH, Refusal
from tndpq.kernel.values import Key, Value

Array = Any
"""Numbers in bulk. The kernel hands them from the table to the statistics unread."""


class Control(NamedTuple):
    """One number for each profile, NaN where it is empty. A category's are places in its `labels`."""

    numbers: Array
    labels: Key | None = None


class Sample(NamedTuple):
    """The rows used, in an order that depends on their values alone. Equal rows are one, with a weight.

    A row has a place in `cells`, which hold the variables that are counted, and a `profile` of controls.
    """

    cells: Sequence[tuple[Any, ...]]
    cell: Array
    profile: Array
    weights: Array
    controls: Mapping[str, Control]


class CellRole(NamedTuple):
    """What a cell is to one question."""

    stratum: Key
    group: Key
    outcome: Value | tuple[int, ...]


class PosedSample(NamedTuple):
    """A sample under one question. A cell that is left out has no role."""

    sample: Sample
    roles: Sequence[CellRole | None]
    probability_values: Key
    """What the outcomes are chances of, if they are."""


class AdjustedGap(NamedTuple):
    """A group's share of a value less the baseline's, where they overlap. With no `value`, its mean rank.

    The limits and the p-value allow for every gap that was tried.
    """

    group: Key
    baseline: Key
    value: Value | None
    size: float
    low: float
    high: float
    p_value: float
    overlap: tuple[float, float]
    """The share of the group's rows, and of the baseline's, in strata that hold both."""
    cleared_by_trees: bool = False
    cleared_by_codes: Names = ()
    """The regressions show the gap, but not once trees join them, or these controls are read as codes."""

    @property
    def least(self) -> float:
        return max(0.0, self.low, -self.high)


class Adjustment(NamedTuple):
    """The clearest gap is first. Groups too small, or too far from the baseline, are `passed_over`."""

    controls: Names
    gaps: tuple[AdjustedGap, ...]
    passed_over: tuple[Key, ...]


class NotASample(Refusal, code="no-evidence"):
    message = "only a sample's rows can be adjusted"
    help = "give the controls with `given`, or leave out `exact`"


class FewToAdjust(Refusal, code="no-evidence"):
    message = "fewer than two groups have {fewest} rows, too few to adjust"
    help = "use more rows"
    fewest: int


class ConstantControl(Refusal, code="control", at="variable"):
    message = "the control `{variable}` has one value in all the rows compared"
    help = "leave it out of the controls"
    variable: str


class FixedGroup(Refusal, code="control", at="variable"):
    message = "the control `{variable}` fixes the group, so no two people alike in it can be compared"
    help = "leave it out of the controls"
    variable: str


class GroupsApart(Refusal, code="control", at="variable"):
    message = "the controls together fix the group, `{variable}` most of all, so nobody has a counterpart"
    help = "use fewer controls, or more rows"
    variable: str


class NoFit(Refusal, code="control", at="variable"):
    message = "the fit to the controls does not converge, least of all for `{variable}`"
    help = "leave it out of the controls, or cut it into bins with `let`"
    variable: str


class ManyLevels(Refusal, code="control", at="variable"):
    message = "the control `{variable}` is a category of {levels} values, more than the limit of {most}"
    help = "merge its rare values with `let`, or leave it out of the controls"
    variable: str
    levels: int
    most: int


class TextInNumbers(Refusal, code="control", at="variable"):
    message = "the control `{variable}` is a column of numbers, but holds the text `{text}`"
    help = "correct it, or declare it `missing` (--missing); if the numbers are codes, say so with `distinct`"
    variable: str
    text: str


class ManyToAdjust(Refusal, code="limit"):
    message = "an adjusted test has a limit of {most} {what}"
    help = "use fewer; for a score, audit a cutoff of it with `let`"
    what: str
    most: int


class DependentAdjusted(Refusal, code="refuted"):
    message = "the sample contradicts the graph: adjusted for {given}, {about} still differs with {groups}"
    note = "exact strata are too thin to tell, and the adjusted test gives {p_value}"
    help = FIX_GRAPH
    groups: Names
    about: Names
    given: Names
    p_value: float
