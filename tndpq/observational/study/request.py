"""What `metrics` is asked, and the reading of its flags."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import combinations

from tndpq.auditing.options import one_name, share
from tndpq.auditing.slices.slicing import require_own_column
from tndpq.auditing.subsets import require_few_subsets
from tndpq.errors import TndpqError
from tndpq.kernel.context import EVERYONE, Context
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


@dataclass(frozen=True)
class MetricsRequest:
    target: Role
    protected: tuple[str, ...]
    outcome: Role | None = None
    score: str | None = None
    given: tuple[str, ...] = ()
    tolerance: Fraction = Fraction(0)
    favourable: Value | None = None
    baseline: Mapping[str, Value] = field(default_factory=dict)
    reference: Mapping[Value, Fraction] | None = None
    every_subset: bool = False
    adjust: tuple[str, ...] = ()
    ratio: Fraction | None = None
    codes: tuple[str, ...] = ()
    by: str | None = None
    required: tuple[str, ...] = ()
    risk: str | None = None

    @property
    def score_alone(self) -> bool:
        """Whether the tool gives no decision. Its score is then the target."""
        return self.target.flag == "score"


def require_sensible(request: MetricsRequest) -> None:
    if not request.protected:
        raise TndpqError("usage", "--protected names no column", "give one or more, such as race,sex")
    roles: dict[str, Sequence[str]] = {"protected": request.protected, "given": request.given}
    roles["target"] = () if request.score_alone else request.target.variables
    roles["outcome"] = request.outcome.variables if request.outcome else ()
    roles["score"] = () if request.score is None else (request.score,)
    for (first, names), (second, more) in combinations(roles.items(), 2):
        if (both := set(names) & set(more)) and (first, second) != ("target", "score"):
            message = f"`{min(both)}` is in both --{first} and --{second}"
            raise TndpqError("usage", message, "give each column one role")
    if request.by is not None:
        require_own_column(request.by, roles)
    if request.score_alone and request.reference is not None:
        raise TndpqError("usage", "--reference is a distribution of the target", "add --target T")
    if stray := request.baseline.keys() - set(request.protected):
        message = f"--baseline names `{min(stray)}`, which is not in --protected"
        raise TndpqError("usage", message, f"write --baseline '{request.protected[0]}: VALUE'")
    if request.ratio is not None and request.score_alone:
        advice = f"name the cutoff: --let 'selected = {request.score} >= CUTOFF' --target selected"
        raise TndpqError("usage", "impact_ratio needs a decision, and a score alone is none", advice)
    if request.ratio is not None and request.favourable is None:
        raise TndpqError("usage", "--ratio needs --favourable", "name the target value that people want")
    if request.adjust and request.ratio:
        message = "--adjust and --ratio ask different questions"
        raise TndpqError("usage", message, "give each a run of its own")
    if request.every_subset and not request.given:
        raise TndpqError("usage", "--every-subset takes subsets of --given", "add --given X,Y")
    if request.risk not in (None, "group", "individual"):
        advice = "group weighs the whole table most, and individual its finest cells"
        raise TndpqError("usage", f"--risk is group or individual, not `{request.risk}`", advice)
    require_few_subsets(request.protected, request.given, request.every_subset or bool(request.risk))


def read_role(given: object, flag: str, distinct: Set[str] = frozenset()) -> Role:
    """Text with a colon is an event, unless it is all in quotes."""
    text = str(given).strip()
    if ":" not in text or re.fullmatch(STRING, text):
        return Role(flag, one_name(text))
    try:
        event = Context(parse(Passage(f"--{flag}", 1, text), "event", distinct))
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


def read_value(given: object, distinct: bool = False) -> Value:
    return (Verbatim if distinct else Value)(one_name(given))


def _pairs(given: object, flag: str, example: str) -> list[tuple[str, str]]:
    if isinstance(given, Mapping):
        return [(str(key), str(each)) for key, each in given.items()]
    text = str(given)
    if not re.fullmatch(f"(?:{_PAIR.pattern})+", text):
        advice = f"write --{flag} '{example}', with \"quotes\" round a name that holds , : or ="
        raise TndpqError("usage", f"cannot read --{flag} `{text}`", advice)
    return _PAIR.findall(text)


def read_baseline(given: object, distinct: Set[str] = frozenset()) -> dict[str, Value]:
    """`race: white, sex: male`, or a dict."""
    pairs = [] if given is None else _pairs(given, "baseline", "race: white, sex: male")
    baseline = {one_name(name): read_value(value, one_name(name) in distinct) for name, value in pairs}
    if len(baseline) < len(pairs):
        raise TndpqError("usage", "--baseline names a variable twice", "give each one value")
    return baseline


def read_reference(given: object, distinct: bool = False) -> dict[Value, Fraction] | None:
    """`low: 0.7, high: 0.3`, or a dict."""
    if given is None:
        return None
    pairs = _pairs(given, "reference", "low: 0.7, high: 0.3")
    shares = {read_value(value, distinct): share(number, "reference") for value, number in pairs}
    if len(shares) < len(pairs):
        raise TndpqError("usage", "--reference names a value twice", "give each one share")
    total = sum(shares.values(), Fraction(0))
    if abs(total - 1) > Fraction(1, 10**9):  # Three floats for 1/3 fall short by less than this.
        advice = "they must add up to 1; a third may be written 1/3"
        raise TndpqError("usage", f"the shares of --reference add up to {significant(total, 6)}", advice)
    return {value: part / total for value, part in shares.items()}
