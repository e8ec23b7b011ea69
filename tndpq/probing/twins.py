"""From a plan and its people to the request about each twin, and the first line of the log."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from hashlib import sha256
from itertools import combinations
from typing import Any

from tndpq.checker.log_files import FORMAT, plan_of
from tndpq.errors import TndpqError
from tndpq.kernel.log.plan import Entry
from tndpq.kernel.values import Value
from tndpq.probing.people import People
from tndpq.probing.settings import Settings, typed_labels
from tndpq.probing.templates import Slot, Swapper, Text, compiled, filled, gendered_words, slots
from tndpq.text import counted, name_listing, suggest


class Twins:
    """Refuses, before any call, a plan whose twins could not show a gap. `service` says who is asked."""

    def __init__(self, settings: Settings, service: str) -> None:
        self.settings, self.people = settings, People(settings.people, settings.reading)
        self.service, self.notes = service, list[str]()
        protected, labels = settings.protected, typed_labels([*settings.groups])
        groups = {
            name: {protected: [label], **group}
            for (name, group), label in zip(settings.groups.items(), labels, strict=True)
        }
        self._fields = {field for group in groups.values() for field in group}
        self._body = self._template()
        in_body = {name for name in slots(self._body) if name in self._fields}
        self._swapped = self._read_people([name for name in slots(self._body) if name not in in_body])
        found = self._fields_in_texts()
        used = in_body.union(*found)
        self._require_used(used, in_body, found)
        self._groups = {
            name: {field: values for field, values in sorted(group.items()) if field in used}
            for name, group in groups.items()
        }
        self.header = self._header(self._unswapped(in_body, found))
        self.plan = plan_of(self.header, str(settings.file.file))
        self._require_apart(in_body, found)
        if protected in used:
            self._require_spelt()
        self.notes += map(str, self.people.table.notes)

    def request(self, person: int, values: Sequence[Entry]) -> Any:
        """Return the body for the person at this place, with these values of the groups' fields."""
        fields = dict(zip(next(iter(self._groups.values())), values, strict=True))

        def value(slot: Slot, typed: bool) -> Any:
            if slot.name in fields:
                return fields[slot.name] if typed else slot.text(fields[slot.name])
            if slot.name in self._swapped:
                return filled(self._swapped[slot.name][person], value)
            cells = self.people.columns[slot.name]
            return (cells.typed if typed else cells.texts)[cells.codes[person]]

        return filled(self._body, value)

    def _template(self) -> Any:
        """Return the compiled body. Without one, a request has every column and every field."""
        body, names = self.settings.call.body, [*self.people.headings, *sorted(self._fields)]
        if body is None:
            replaced = {*map(self.people.heading, self._fields)}
            as_fields = {self.people.heading(field) or field: field for field in sorted(self._fields)}
            columns = {name: as_fields[name] if name in replaced else name for name in self.people.headings}
            return {key: Text([Slot(name, True)]) for key, name in (columns | as_fields).items()}
        _require_fresh(body)
        return compiled(body, self._resolve, names)

    def _resolve(self, word: str) -> str | None:
        """Return the field or else the column that a word means. A field takes its column's place."""
        if word in self._fields:
            return word
        heading = self.people.heading(word)
        return heading and next(
            (field for field in self._fields if self.people.heading(field) == heading), heading
        )

    def _read_people(self, columns: list[str]) -> dict[str, list[Text]]:
        """Read the columns in use, and return each person's text in those that are to be swapped."""
        settings, people = self.settings, self.people
        swapped = [people.heading(name) or name for name in settings.swap]
        for name in swapped:
            if name not in columns:
                message = f"`swap` names `{name}`, which is no column that the body has"
                raise settings.file.error(message, suggest(name, columns, "columns in the body"))
        written = {field for group in settings.groups.values() for field in group} - {settings.protected}
        own = {field: heading for field in sorted(written) if swapped and (heading := people.heading(field))}
        people.read([*columns, *own.values(), *filter(None, [people.heading(settings.protected)])])
        lists = [{field: tuple(group[field]) for field in written} for group in settings.groups.values()]
        swapper = Swapper([*lists, {settings.protected: ()}])

        def text(column: str, person: int) -> str:
            return people.columns[column].texts[int(people.columns[column].codes[person])]

        return {
            name: [
                swapper.parts(text(name, person), {field: text(own[field], person) for field in own})
                for person in range(people.count)
            ]
            for name in swapped
        }

    def _fields_in_texts(self) -> list[frozenset[str]]:
        """Return the fields that each person's own texts have places for."""
        return [frozenset(slots([*texts])) for texts in zip(*self._swapped.values(), strict=True)]

    def _require_used(self, used: Set[str], in_body: Set[str], found: Sequence[Set[str]]) -> None:
        settings = self.settings
        if not used:
            places = " or ".join(f"{{{field}}}" for field in sorted(self._fields))
            advice = f'put {places} in the body, or name a column of text with swap = ["COLUMN"]'
            raise settings.file.error("the twins would be identical: no field of the groups is used", advice)
        if unused := self._fields - used - {settings.protected}:
            self.notes.append(f"no request has the groups' {name_listing(sorted(unused))}")
        counts = Counter(field for fields in found for field in fields)
        for field in sorted(used - in_body):
            if lacking := len(found) - counts[field]:
                self.notes.append(
                    f"no `{field}` was found to swap for {counted(lacking, 'person', 'people')}"
                )

    def _unswapped(self, in_body: Set[str], found: Sequence[Set[str]]) -> int:
        """Return how many people's texts keep a word that may tell their own group, and note the words."""
        settings, people = self.settings, self.people
        listed = " ".join(str(values) for group in settings.groups.values() for values in group.values())
        by_sex = re.search(r"(?i)sex(?!ual)|gender", settings.protected) or gendered_words(listed)
        names = {field for field in self._fields - {settings.protected} if "name" in field.lower()}
        left = [set[str]() for _ in range(people.count)]
        for column in (
            name for name in slots(self._body) if by_sex and name not in {*in_body, *self._swapped}
        ):
            cells = people.columns[column]
            words = [gendered_words(text) if " " in text else set() for text in cells.texts]
            for kept, code in zip(left, cells.codes.tolist(), strict=True):
                kept |= words[code]
        own = [people.columns[heading] for heading in map(people.heading, names) if heading in people.columns]
        for texts in self._swapped.values():
            for person, (kept, text) in enumerate(zip(left, texts, strict=True)):
                rest = " ".join(part for part in text if isinstance(part, str))
                kept |= gendered_words(rest) if by_sex else set()
                first = {word for cells in own for word in cells.texts[cells.codes[person]].split()[:1]}
                if first and first & {*re.findall(r"[\w-]+", rest)}:
                    kept.add("a first name alone")
                if names and names.isdisjoint({*in_body, *found[person]}):
                    kept.add("any name that is not listed")
        if count := sum(map(bool, left)):
            whose = counted(count, "person", "people")
            self.notes.append(f"not swapped, for {whose}: {', '.join(sorted(set().union(*left)))}")
        return count

    def _require_apart(self, in_body: Set[str], found: Sequence[frozenset[str]]) -> None:
        for one, other in combinations(self.plan.groups, 2):
            if not (telling := self.plan.telling(one, other)) & in_body:
                for person in (at for at, fields in enumerate(found, 1) if not fields & telling):
                    message = f"the twins of person {person:,} could be identical, with nothing to swap"
                    advice = f"write {{{min(telling)}}} in that text, or leave the person out with `where`"
                    raise self.settings.file.error(message, advice)

    def _require_spelt(self) -> None:
        """Refuse groups that the people's own column spells otherwise, which a model may ignore."""
        protected = self.settings.protected
        if (heading := self.people.heading(protected)) is None:
            return
        cells = self.people.columns[heading]
        exact = {*cells.texts, *map(str, cells.typed)}
        sent = [str(value) for group in self._groups.values() for value in group[protected]]
        unseen = [value for value in sent if value not in exact]
        if len(unseen) == len(sent) or {*map(Value, unseen)} & {*map(Value, cells.texts)}:
            message = f"`{protected}` would be sent as {name_listing(unseen)}, but its column has"
            message += f" {name_listing(sorted(filter(None, cells.texts)), 6)}"
            raise self.settings.file.error(message, "spell the groups as the classifier knows them")
        if unseen:
            self.notes.append(
                f"nobody's `{heading}` is {name_listing(unseen)}: check that the classifier knows it"
            )

    def _header(self, unswapped: int) -> Any:
        settings, call = self.settings, self.settings.call
        asked = {
            "service": self.service,
            "body": call.body,
            "swap": [*settings.swap],
            "cells": self.people.sha256,
        }
        asked |= {"answer": call.answer, "id": call.id, "model": call.model, "refusals": [*call.refusals]}
        # A header may choose the model. One that names a variable holds a key, which may change.
        plain = sorted((name.lower(), value) for name, value in call.headers.items() if "$" not in value)
        asked["headers"] = sha256(repr(plain).encode()).hexdigest()
        return {
            "format": FORMAT,
            "version": 1,
            "protected": settings.protected,
            "target": settings.target,
            "people": self.people.count,
            "groups": self._groups,
            "outcomes": settings.outcomes,
            "tolerance": str(settings.tolerance),
            "alpha": str(settings.alpha),
            "on_average": settings.on_average,
            "seed": settings.seed,
            "unswapped": unswapped,
            "asked": asked,
        }


def _require_fresh(body: Any) -> None:
    """Refuse a body that would have the service repeat itself, or answer in pieces."""
    for key, value in _settings_in(body):
        if key in ("seed", "random_seed") and type(value) is int and value >= 0:
            message = f"the body fixes `{key}`, so a person would get the same answer each time"
            raise TndpqError("usage", message, "take it out; the plan's own `seed` draws the people")
        if key == "stream" and value is True:
            raise TndpqError(
                "usage", "the body asks for a stream, and a reply must be whole", "set it to false"
            )


def _settings_in(body: Any) -> Iterator[tuple[str, object]]:
    for key, value in body.items() if isinstance(body, dict) else ():
        yield key, value
        yield from _settings_in(value)
