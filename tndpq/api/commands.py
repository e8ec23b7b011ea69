"""A command's keywords, its reading of them and its repeat command, all derived from its groups of flags."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, fields
from typing import Any, TypeVar, get_args

from tndpq.api.outputs import Outputs, names_its_files
from tndpq.auditing.flags import SWITCH, Argument, Flag, spelling
from tndpq.tables.engines.databases.sessions import session

F = TypeVar("F", bound=Callable[..., Any])
G = TypeVar("G")


@dataclass(frozen=True)
class Option:
    """A field of a `group`, with the `flag` that it declares."""

    group: type
    field: Field[Any]
    flag: Flag

    @property
    def keyword(self) -> str:
        return self.flag.keyword or self.field.name

    @property
    def spelling(self) -> str:
        return spelling(self.keyword)

    @property
    def required(self) -> bool:
        return self.field.default is MISSING and self.field.default_factory is MISSING

    def parameter(self) -> inspect.Parameter:
        """Return it as a keyword of a Python function."""
        absent = False if self.flag.form is SWITCH else None
        default = inspect.Parameter.empty if self.required else absent
        return inspect.Parameter(
            self.keyword, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=self.flag.form.accepts
        )


class Command:
    """The options of these groups, in order, but for those that it goes `without`."""

    def __init__(self, name: str, *groups: Any, without: Iterable[str] = ()) -> None:
        self.name = name
        self.options = [
            Option(group, field, flag)
            for group in groups
            for field in fields(group)
            for flag in get_args(field.type)
            if isinstance(flag, Flag) and field.name not in without
        ]
        self.signature = inspect.Signature([option.parameter() for option in self.options])

    @classmethod
    def of(cls, name: str, options: Iterable[Option]) -> "Command":
        """Return a command with these options, each of which may be left out."""
        command = cls(name)
        command.options = list(options)
        command.signature = inspect.Signature(
            [own.parameter().replace(default=None) for own in command.options]
        )
        return command

    def among(self, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """Return those of these keywords that it takes."""
        return {key: value for key, value in keywords.items() if key in self.signature.parameters}

    def lists_keywords(self, function: F) -> F:
        """Spell out a function's `**keywords`, for `help` and for a notebook's completion.

        Its result also learns which files the call wrote, and its connections to databases end with it.
        """
        signature, function = inspect.signature(function), session()(names_its_files(function))
        *own, _ = signature.parameters.values()
        vars(function)["__signature__"] = signature.replace(
            parameters=[*own, *self.signature.parameters.values()]
        )
        return function


OUTPUTS = [option.keyword for option in Command("outputs", Outputs).options]
"""The keywords that say what to write."""


class Call:
    """The keywords of one run of a command. One that is None counts as not given."""

    def __init__(self, command: Command, keywords: Mapping[str, Any]) -> None:
        try:
            command.signature.bind(**keywords)
        except TypeError as problem:
            raise TypeError(f"{command.name}(): {problem}") from None
        self._options = command.options
        self.given: dict[str, Any] = {
            keyword: list(given) if isinstance(given, Iterator) else given  # It may be read twice.
            for keyword, given in keywords.items()
            if given is not None or command.signature.parameters[keyword].default is inspect.Parameter.empty
        }
        self._values: dict[str, Any] = {}

    def read(self, group: type[G], distinct: Iterable[str] = (), **others: Any) -> G:
        """Return the group with its flags read. `others` are its fields that are no flags."""
        columns = frozenset(distinct)
        for option in self._options:
            if option.group is group and (keyword := option.keyword) in self.given:
                argument = Argument(self.given[keyword], keyword, columns, self._values.get("target"))
                others[option.field.name] = self._values[keyword] = option.flag.form.read(argument)
        return group(**others)

    def flags(self, *groups: type) -> list[str] | None:
        """Return the flags that ask again for what these groups read.

        None if they cannot, since a graph or a model is not a file.
        """
        words = list[str]()
        for option in self._options:
            if option.group not in groups or option.keyword not in self._values:
                continue
            form, value = option.flag.form, self._values[option.keyword]
            if form.spell is None:
                if not isinstance(path := self.given[option.keyword], str | os.PathLike):
                    return None
                words += [option.spelling, str(path)]
            elif form is SWITCH:
                words += [option.spelling] if value else []
            elif value not in (option.field.default, {}):
                for item in value if form.repeats == "listed" else [value]:
                    words += [option.spelling, form.spell(item)]
        return words
