"""The file of an audit: its table, the keywords of `verify` and `metrics`, and what is required."""

import os
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, get_args

from tndpq.api.commands import OUTPUTS, Command, Option
from tndpq.api.model_columns import OneModel
from tndpq.api.outputs import Outputs, paths_among
from tndpq.auditing.basis import path_argument
from tndpq.auditing.options import TableOptions
from tndpq.auditing.request import Request
from tndpq.errors import TndpqError
from tndpq.files import STANDARD_INPUT, as_path
from tndpq.observational.study.request import MetricsRequest
from tndpq.prose import prose, quoted
from tndpq.requirements.requirement import IMPACT_RATIO, NAMES, TWINS, Requirement
from tndpq.text import name_listing
from tndpq.toml_files import BACKSLASHES, TomlTable, read_toml

OPTIONS = {
    option.keyword: option
    for group in (Request, MetricsRequest, OneModel, TableOptions, Outputs)
    for option in Command("audit", group).options
    if option.keyword != "require"
}
"""The file's keys, beside `data` and the table `[require]`."""
_OF_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".feather", ".jsonl", ".gz")
_URL = re.compile(r"[A-Za-z][\w+.-]+://")
_NUMBER = re.compile(r"\d{0,100}\.?\d{1,100}|\d{1,100}/[1-9]\d{0,99}")


@dataclass(frozen=True)
class AuditFile:
    """What the file at `path` says. Its own paths have been joined to its folder."""

    path: Path
    data: Any
    keywords: Mapping[str, Any]
    requirements: tuple[Requirement, ...]
    replaced: Mapping[str, Any] = field(default_factory=dict)
    """The keys that a caller gave in place of the file's."""

    def overridden(self, **overrides: Any) -> "AuditFile":
        """Return it with these keys in place of the file's. One that is None counts as not given."""
        if unknown := overrides.keys() - {"data", "require", *OPTIONS}:
            raise TypeError(f"audit(): got an unexpected keyword argument {min(unknown)!r}")
        given = {key: value for key, value in overrides.items() if value is not None}
        replaced = {**self.replaced, **given}
        data, requirements = given.pop("data", self.data), self.requirements
        if "require" in given:
            requirements = _requirements(TomlTable(self.path, "", {"require": given.pop("require")}))
        return AuditFile(self.path, data, {**self.keywords, **given}, requirements, replaced)

    def command(self, name: str, flags: Sequence[str] | None = ()) -> str | None:
        """Return the command that runs it again, unless a key was replaced by anything but a file."""
        words = ["tndpq", name, path_argument(self.path)]
        for key, value in self.replaced.items():
            if key in OUTPUTS:
                continue
            # A repaired model is yet to be written. A table that is no file may be a URL with a password.
            if not paths_among([value]) or not (key == "model" or (key == "data" and os.path.exists(value))):
                return None
            words += [f"--{key}", str(value)]
        return None if flags is None else shlex.join([*words, *flags])

    def error(self, what: str, advice: str) -> TndpqError:
        return TndpqError("usage", f"in `{self.path}`: {what}", advice)

    def unused_note(self, command: str, keys: Collection[str]) -> str:
        """Return the note that these keys play no part in a command."""
        verb = "plays" if len(keys) == 1 else "play"
        return prose(
            name_listing(sorted(keys)), f" in {self.path} {verb} no part in this run of ", quoted(command)
        )


def read_audit_file(path: str | os.PathLike[str]) -> AuditFile:
    """Return what the file says. An unknown key, or a value of the wrong kind, raises `TndpqError`."""
    if hasattr(path, "columns") or (path := as_path(path, "an audit's file")).suffix.lower() in _OF_TABLES:
        advice = "`tndpq init DATA` writes one; to replace its table, give --data, or in Python data="
        raise TndpqError("usage", "this is a table, and the audit's file of requirements comes first", advice)
    file = read_toml(Path(path))
    if stray := [key for key in file.entries if key in NAMES]:
        raise file.error(f"`{stray[0]}` is a requirement", "move it below a line that says [require]")
    file.only(["data", *OPTIONS, "require"])
    keywords = {key: _value(file, OPTIONS[key]) for key in file.entries if key in OPTIONS}
    data = file.entries.get("data")
    if data is not None and not (isinstance(data, str) and (data in STANDARD_INPUT or _URL.match(data))):
        data = _path(file, "data")
    return AuditFile(file.file, data, keywords, _requirements(file))


def _value(file: TomlTable, option: Option) -> Any:
    key, form = option.keyword, option.flag.form
    if form.spell is None or os.PathLike[str] in get_args(form.accepts):
        return _path(file, key)
    value = file.entries[key]
    if isinstance(value, list) and not form.repeats:
        raise file.error(f"`{key}` takes one value, not a list", f'write {key} = "{option.flag.metavar}"')
    if isinstance(value, list) and any(isinstance(item, list | dict) for item in value):
        raise file.error(f"`{key}` takes a list of texts", f'write {key} = ["…", "…"]')
    if isinstance(value, dict) and form.accepts is not Any and "Mapping" not in str(form.accepts):
        raise file.error(f"`{key}` takes no table", f'write {key} = "…", above any line in [brackets]')
    # Most flags that repeat take only text, and `missing = [-9]` is a natural thing to write.
    if form.repeats and not isinstance(value, dict):
        return [*map(str, value)] if isinstance(value, list) else str(value)
    return value


def _path(file: TomlTable, key: str) -> Path:
    if not isinstance(text := file.entries[key], str) or not text.strip():
        raise file.error(
            f"`{key}` takes the path of one file", f'write {key} = "…", from this file\'s folder'
        )
    if any(control in text for control in "\b\t\n\f\r"):
        raise file.error(f"a backslash in `{key}` was read as an escape", BACKSLASHES)
    return file.file.parent / os.path.expanduser(text)


def _requirements(file: TomlTable) -> tuple[Requirement, ...]:
    table = file.table("require")
    if "ratio" in table.entries:
        raise table.error("there is no key `ratio`", f"did you mean `{IMPACT_RATIO}`?")
    if stray := [key for key in table.entries if key == "data" or key in OPTIONS]:
        raise table.error(f"`{stray[0]}` is no requirement", "move it above the line [require]")
    table.only(NAMES)
    return tuple(_requirement(table, name) for name in table.entries)


def _requirement(table: TomlTable, name: str) -> Requirement:
    """Return it with its number exactly as written: the float 0.05 is 1/20."""
    given = table.entries[name]
    text = f"{Decimal(str(given)):f}" if isinstance(given, float) else str(given).strip()
    number = Fraction(text) if _NUMBER.fullmatch(text) else None
    if name == IMPACT_RATIO:
        if number is None or not 0 < number < 1:
            advice = "it is the lower rate over the higher: 0.8 for the four-fifths rule"
            raise table.error(f"`{name}` takes a number between 0 and 1, not `{given}`", advice)
        return Requirement(name, ratio=number)
    # No two rates differ by more than 1, so such a requirement could not fail. A regression's twins may.
    if number is None or (number >= 1 and name != TWINS):
        advice = "it is the widest gap allowed: 0.05 for five percentage points, or 0 for none"
        raise table.error(f"`{name}` takes a number from 0 up to 1, not `{given}`", advice)
    return Requirement(name, tolerance=number)
