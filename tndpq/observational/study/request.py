"""What `metrics` and `causes` are asked, and the reading of their flags."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Annotated, Any

from tndpq.auditing.flags import (
    GRAPH,
    NAME,
    NAMES,
    RATIO,
    TEXT,
    TOLERANCE,
    VALUE,
    Argument,
    Flag,
    Form,
    name_list,
    one_name,
    share,
    switch,
)
from tndpq.auditing.request import ControlledRequest
from tndpq.errors import TndpqError
from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.graph import Graph
from tndpq.kernel.values import MISSING, Value, Verbatim
from tndpq.numerals import significant
from tndpq.syntax import printer
from tndpq.syntax.parser import parse
from tndpq.syntax.statements import Passage
from tndpq.syntax.words import STRING

_PAIR = re.compile(rf'\s*({STRING}|[^:=,"]+?)\s*[:=]\s*({STRING}|[^,"]+?)\s*(?:,|$)')


@dataclass(frozen=True)
class Role:
    """A target or an outcome: a column, or an event whose first variable is `variable`."""

    flag: str
    variable: str
    event: Context = EVERYONE

    @property
    def variables(self) -> list[str]:
        return list(dict(self.event)) or [self.variable]

    def __str__(self) -> str:
        return printer.event(self.event) if self.event else printer.name(self.variable)


def _role(argument: Argument) -> Role:
    """Text with a colon is an event, unless it is all in quotes."""
    text, flag = str(argument.given).strip(), argument.keyword
    if ":" not in text or re.fullmatch(STRING, text):
        return Role(flag, one_name(text))
    try:
        event = Context(parse(Passage(f"--{flag}", 1, text), "event", argument.distinct))
    except TndpqError as problem:
        raise with_colon_note(problem) from None
    if len(dict(event)) < len(event):
        raise TndpqError("usage", f"--{flag} names a variable twice", "join its values with +")
    for variable, values in event:
        if MISSING in values.named or not values.members:
            message = f"--{flag} must name some known values of `{variable}`"
            raise TndpqError("usage", message, "a row with an empty cell there is left out and counted")
    return Role(flag, event[0][0], event)


def with_colon_note(problem: TndpqError) -> TndpqError:
    note = 'text with a colon is read as an event, so a column with one in its name goes in "quotes"'
    return TndpqError.of(replace(problem.diagnostic, notes=(*problem.diagnostic.notes, note)))


def _value(given: object, distinct: bool) -> Value:
    return (Verbatim if distinct else Value)(one_name(given))


def _target_value(given: object, argument: Argument) -> Value:
    """Return a value of the target: of one role, or of the columns that `compare` takes."""
    target = argument.target or ()
    columns = [target.variable] if isinstance(target, Role) else target
    return _value(given, not argument.distinct.isdisjoint(columns))


def _pairs(argument: Argument, example: str) -> list[tuple[str, str]]:
    """Return the pairs of a dict, or of a text like the `example`."""
    if isinstance(argument.given, Mapping):
        return [(str(key), str(value)) for key, value in argument.given.items()]
    text, flag = str(argument.given), argument.keyword
    if not re.fullmatch(f"(?:{_PAIR.pattern})+", text):
        advice = f"write --{flag} '{example}', with \"quotes\" round a name that holds , : or ="
        raise TndpqError("usage", f"cannot read --{flag} `{text}`", advice)
    return _PAIR.findall(text)


def _baseline(argument: Argument) -> dict[str, Value]:
    pairs = [(one_name(name), value) for name, value in _pairs(argument, "race: white, sex: male")]
    baseline = {name: _value(value, name in argument.distinct) for name, value in pairs}
    if len(baseline) < len(pairs):
        raise TndpqError("usage", "--baseline names a variable twice", "give each one value")
    return baseline


def _reference(argument: Argument) -> dict[Value, Fraction]:
    pairs = _pairs(argument, "low: 0.7, high: 0.3")
    shares = {_target_value(value, argument): share(number, "reference") for value, number in pairs}
    if len(shares) < len(pairs):
        raise TndpqError("usage", "--reference names a value twice", "give each one share")
    total = sum(shares.values(), Fraction(0))
    if abs(total - 1) > Fraction(1, 10**9):  # Three floats for 1/3 fall short by less than this.
        advice = "they must add up to 1; a third may be written 1/3"
        raise TndpqError("usage", f"the shares of --reference add up to {significant(total, 6)}", advice)
    return {value: part / total for value, part in shares.items()}


def _criteria(argument: Argument) -> Names:
    """Return the names as `criteria[].name` spells them. `Equal FPR` and `equal-fpr` will do."""
    if not (names := name_list(argument.given)):
        raise TndpqError("usage", "--require names no criterion", "give one or more, such as independence")
    return tuple(dict.fromkeys(re.sub(r"[\s-]+", "_", name.casefold()) for name in names))


ROLE = Form(str | None, _role)
TARGET_VALUE = replace(VALUE, read=lambda argument: _target_value(argument.given, argument))
_CRITERIA = replace(NAMES, read=_criteria, spell=",".join)
_BASELINE = Form(
    Any,
    _baseline,
    lambda group: ", ".join(f"{printer.name(name)}: {printer.value(value)}" for name, value in group.items()),
)
_REFERENCE = Form(
    Any,
    _reference,
    lambda shares: ", ".join(f"{printer.value(value)}: {part}" for value, part in shares.items()),
)
_Baseline = Annotated[
    Mapping[str, Value], Flag(_BASELINE, "'A: VALUE'", "The group to compare with.  [default: the largest]")
]
_THE_SCORE = Role("score", "")


@dataclass(frozen=True, kw_only=True)
class MetricsRequest(ControlledRequest):
    """What `metrics` is asked. If no `target` is given, the score stands in for it."""

    target: Annotated[
        Role,
        Flag(
            ROLE,
            "T",
            "The flag: a column in which 1, true or yes is positive, "
            "or an event such as 'risk: High + Medium'.",
            "Who is compared",
            common=True,
        ),
    ] = _THE_SCORE
    baseline: _Baseline = field(default_factory=dict)

    tolerance: Annotated[
        Fraction, Flag(TOLERANCE, "E", "Let rates differ by this much.", "What counts as fair", common=True)
    ] = Fraction(0)
    favourable: Annotated[
        Value | None,
        Flag(
            TARGET_VALUE,
            "VALUE",
            "The target value that people want, or for a score alone high or low. Adds impact ratios.",
            common=True,
        ),
    ] = None
    required: Annotated[
        Names,
        Flag(
            _CRITERIA,
            "NAME,…",
            "Exit 0 only if these criteria hold: independence, …",
            keyword="require",
            common=True,
        ),
    ] = ()
    ratio: Annotated[
        Fraction | None, Flag(RATIO, "R", "Decide impact_ratio: 0.8 is the four-fifths rule.", common=True)
    ] = None
    codes: Annotated[
        Names, Flag(NAMES, "T,X", "The numbers of the target, or of these controls, are mere codes.")
    ] = ()

    allow_untested: Annotated[bool, switch("Take the narrower range of --membership on trust.")] = False

    outcome: Annotated[
        Role | None,
        Flag(
            ROLE,
            "Y",
            "What then happened, written like the target. Adds error rates.",
            "More measures",
            common=True,
        ),
    ] = None
    score: Annotated[
        str | None,
        Flag(NAME, "S", "A score, beside the flag or alone. Adds calibration and cutoffs.", common=True),
    ] = None
    reference: Annotated[
        Mapping[Value, Fraction] | None,
        Flag(_REFERENCE, "'V: SHARE, …'", "A distribution of the target. Adds KL divergence."),
    ] = None
    every_subset: Annotated[bool, switch("Give distances in each cell of each subset of --given.")] = False
    risk: Annotated[
        str | None, Flag(TEXT, "group|individual", "Add BRIO's hazard and risk: an index, no verdict.")
    ] = None
    tolerances: Mapping[str, Fraction] | None = None
    """No flag. An audit gives each criterion its own, and only the `required` ones are then tested."""

    def __post_init__(self) -> None:
        if self.score_alone:
            if self.score is None:
                advice = "give --target for its decision, --score for its score, or both"
                raise TndpqError("usage", "the classifier's output is not named", advice)
            object.__setattr__(self, "target", Role("score", self.score))
        roles: dict[str, Sequence[str]] = {
            "target": () if self.score_alone else self.target.variables,
            "outcome": self.outcomes,
        }
        if self.score is not None and self.score not in roles["target"]:  # The flag may be an event of it.
            roles["score"] = [self.score]
        self._require_roles(roles, self.every_subset or bool(self.risk))
        if self.score_alone and self.reference is not None:
            raise TndpqError("usage", "--reference is a distribution of the target", "add --target T")
        if stray := self.baseline.keys() - set(self.protected):
            message = f"--baseline names `{min(stray)}`, which is not in --protected"
            raise TndpqError("usage", message, f"write --baseline '{self.protected[0]}: VALUE'")
        if self.ratio is not None and self.score_alone:
            advice = f"name the cutoff: --let 'selected = {self.score} >= CUTOFF' --target selected"
            raise TndpqError("usage", "impact_ratio needs a decision, and a score alone is none", advice)
        self._require_compatible({"ratio": "favourable", "every_subset": "given"}, {"adjust": ("ratio",)})
        if self.risk not in (None, "group", "individual"):
            advice = "group weighs the whole table most, and individual its finest cells"
            raise TndpqError("usage", f"--risk is group or individual, not `{self.risk}`", advice)

    @property
    def outcomes(self) -> list[str]:
        return self.outcome.variables if self.outcome else []

    def judges(self, criterion: str) -> bool:
        """Return whether the verdict rests on a criterion of this name. With no `--require`, all count."""
        return not self.required or criterion in self.required

    @property
    def score_alone(self) -> bool:
        """Whether the tool gives no decision. Its score is then the target."""
        return self.target.flag == "score"


@dataclass(frozen=True, kw_only=True)
class CausesRequest:
    """What `causes` is asked."""

    target: Annotated[
        Role, Flag(ROLE, "T", "A column or an event, as for metrics.", "Whose gap is split", common=True)
    ]
    protected: Annotated[Names, Flag(NAMES, "A,B", "Each is taken alone.", common=True)]
    graph: Annotated[Graph, Flag(GRAPH, "FILE", "The causal graph, as for verify.", common=True)]
    baseline: _Baseline = field(default_factory=dict)
    favourable: Annotated[
        Value | None, Flag(TARGET_VALUE, "VALUE", "The target value that people want.", common=True)
    ] = None

    def of_rates(self) -> MetricsRequest:
        """Return the request for the rates whose gaps are split."""
        return MetricsRequest(
            target=self.target, protected=self.protected, baseline=self.baseline, favourable=self.favourable
        )
