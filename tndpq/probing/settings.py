"""A probe's plan as its author wrote it, and the flags that go with it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, TypeVar

from tndpq import limits
from tndpq.auditing.flags import PATH, TEXT, Flag, share, switch, whole, whole_number
from tndpq.auditing.options import TableOptions
from tndpq.errors import TndpqError
from tndpq.files import as_path
from tndpq.kernel.log.plan import Entry
from tndpq.kernel.values import Value
from tndpq.toml_files import TomlTable, read_toml

T = TypeVar("T")
_OF_TABLE = ("where", "format", "encoding", "separator", "decimal", "header", "sheet")
_KEYS = (
    *("people", "protected", "target", "tolerance", "alpha", "budget", "log", "on_average", "seed", "swap"),
    *("groups", "call", "outcomes", *_OF_TABLE),
)
_OF_CALL = ("url", "body", "answer", "headers", "timeout", "concurrency", "id", "model", "refusals")
_KINDS = {str: "a text in quotes", bool: "true or false", list: "a list"}


@dataclass(frozen=True, kw_only=True)
class ProbeOptions:
    """The flags of `probe`. But for the switches, each overrides the plan's key of its name."""

    dry_run: Annotated[bool, switch("Show the first twins, and call nobody.", "The run", common=True)] = False
    resume: Annotated[
        bool, switch("The service is unchanged, so a log that has passed still holds.", common=True)
    ] = False
    budget: Annotated[
        int | None,
        Flag(
            whole(1, limits.CALLS),
            "CALLS",
            "The most calls to make, with those already in the log.",
            common=True,
        ),
    ] = None
    log: Annotated[
        Path | None, Flag(PATH, "FILE", "Where the answers are kept, and resumed from.", common=True)
    ] = None
    seed: Annotated[str | None, Flag(TEXT, "TEXT", "Draw the rounds from this, such as a recipient's.")] = (
        None
    )


@dataclass(frozen=True, kw_only=True)
class CallSettings:
    """The table [call]. `answer`, `id` and `model` are paths into a reply."""

    url: str | None
    body: Any
    answer: str
    headers: Mapping[str, str]
    timeout: float
    concurrency: int | None
    id: str
    model: str
    refusals: tuple[int, ...]
    """The HTTP statuses that are answers, and not failures."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A plan whose keys have the right types. `people` is a path or a frame."""

    file: TomlTable
    people: Any
    reading: TableOptions
    protected: str
    target: str
    groups: Mapping[str, Mapping[str, list[Entry]]]
    swap: tuple[str, ...]
    outcomes: Any
    tolerance: Fraction
    alpha: Fraction
    on_average: bool
    seed: str
    budget: int
    log: Path | None
    call: CallSettings


def read_settings(plan: Any, options: ProbeOptions, people: Any = None) -> Settings:
    """Return the plan in a file or a dict. A file's paths start from its folder."""
    in_file = not isinstance(plan, Mapping)
    top = read_toml(as_path(plan, "a plan")) if in_file else TomlTable(Path("the plan"), "", dict(plan))
    top.only(_KEYS)
    entries, folder = top.entries, top.file.parent
    for key, example, given in (
        ("people", '"cvs.csv", a table whose columns fill the template', people),
        ("protected", '"sex"', None),
        ("budget", "20000, the most calls that you will pay for", options.budget),
        ("groups", "{ f = {}, m = {} }, or a table such as [groups.f] for each", None),
        ("outcomes", "{ yes = 'yes', no = 'no' }, with a regular expression for each", None),
    ):
        if given is None and key not in entries:
            raise top.error(f"`{key}` is missing", f"write {key} = {example}")
    if people is None:
        people = entries["people"]
        people = folder / _typed(top, "people", str, "") if in_file or isinstance(people, str) else people
    log = options.log or (folder / top.file.with_suffix(".answers.jsonl").name if in_file else None)
    if options.log is None and "log" in entries:
        log = folder / as_path(entries["log"], "`log`")
    swap = entries.get("swap", [])
    reading: Any = {
        key: entries[key] if key == "where" else str(entries[key]) for key in _OF_TABLE if key in entries
    }
    protected, target = _typed(top, "protected", str, ""), _typed(top, "target", str, "answer")
    if protected == target or not (protected.strip() and target.strip()):
        raise top.error("`protected` and `target` must be two names")
    return Settings(
        file=top,
        people=people,
        reading=TableOptions(**reading),
        protected=protected,
        target=target,
        groups=_groups(top.table("groups")),
        swap=(swap,) if isinstance(swap, str) else tuple(map(str, _typed(top, "swap", list, []))),
        outcomes={name: _outcome_test(test) for name, test in top.table("outcomes").entries.items()},
        tolerance=_share(top, "tolerance"),
        alpha=_share(top, "alpha"),
        on_average=_typed(top, "on_average", bool, False),
        seed=str(entries.get("seed", 0)) if options.seed is None else options.seed,
        budget=options.budget or whole_number(entries["budget"], "`budget`", 1, limits.CALLS),
        log=log,
        call=_call(top.table("call")),
    )


def _typed(table: TomlTable, key: str, kind: type[T], default: T) -> T:
    if not isinstance(value := table.entries.get(key, default), kind):
        raise table.error(f"`{key}` must be {_KINDS[kind]}")
    return value


def _share(table: TomlTable, key: str) -> Fraction:
    try:
        return share(table.entries.get(key, "0.05"), key)
    except TndpqError:
        raise table.error(f"`{key}` must be a number between 0 and 1", "write one such as 0.05") from None


def _groups(table: TomlTable) -> dict[str, dict[str, list[Entry]]]:
    groups = {
        str(name): {
            str(field): list(values) if isinstance(values, list | tuple) else [values]
            for field, values in sorted(table.table(name).entries.items())
        }
        for name in table.entries
    }
    fields = {field for group in groups.values() for field in group}
    for name, group in groups.items():
        if lacking := fields - group.keys():
            raise table.error(f"the group `{name}` has no `{min(lacking)}`", "give each the same fields")
    return groups


def typed_labels(names: list[str]) -> list[Entry]:
    """Return the groups' names as a request has them: as whole numbers or truth values, if they all are."""
    if all(name.lstrip("-").isdigit() and Value(name).number is not None for name in names):
        return [*map(int, names)]
    return [name == "true" for name in names] if {*names} <= {"true", "false"} else [*names]


def _call(table: TomlTable) -> CallSettings:
    table.only(_OF_CALL)
    entries, headers = table.entries, table.table("headers")
    timeout = entries.get("timeout", 60)
    if type(timeout) not in (int, float) or not 0 < timeout <= 3600:
        raise table.error("`timeout` must be a number of seconds, up to 3,600")
    refusals = _typed(table, "refusals", list, [])
    if not all(
        type(status) is int and 400 <= status < 500 and status not in (401, 429) for status in refusals
    ):
        raise table.error("`refusals` must list HTTP statuses from 400 to 499, other than 401 and 429")
    concurrency = entries.get("concurrency")
    return CallSettings(
        url=_typed(table, "url", str, "") or None,
        body=entries.get("body"),
        answer=_typed(table, "answer", str, ""),
        headers={name: _typed(headers, name, str, "") for name in headers.entries},
        timeout=timeout,
        concurrency=None
        if concurrency is None
        else whole_number(concurrency, "`concurrency`", 1, limits.CONCURRENCY),
        id=_typed(table, "id", str, "id"),
        model=_typed(table, "model", str, "model"),
        refusals=tuple(refusals),
    )


def _outcome_test(test: object) -> object:
    """Return an outcome's test. A pattern that is a whole number must not match inside 10, -1 or 0.21."""
    if isinstance(test, str) and re.fullmatch("-?[0-9]+", test):
        return rf"(?<![0-9-])(?<![0-9][.,])(?<!^[.]){test}(?![0-9]|[.,][0-9]*[1-9])"
    return test
