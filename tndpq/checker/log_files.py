"""The file of a probe's log: a line of JSON for its plan, and then one for each call or event.

Each line ends in a hash of itself and of all that is before it, so none can be changed, moved or taken out by
itself. Whoever can write the file can also work out new hashes: they guard against accident, not forgery.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from hashlib import sha256
from math import isfinite
from pathlib import Path
from typing import Any

from tndpq import limits
from tndpq.checker.declarations import HIGHEST_ALPHA, LOWEST_ALPHA
from tndpq.errors import TndpqError
from tndpq.files import read_bytes, require_hash
from tndpq.kernel.log.plan import BadLog, Band, Entry, Plan
from tndpq.kernel.log.source import Call, LogSource
from tndpq.kernel.values import Value
from tndpq.plain.documents import JsonPart

FORMAT = "tndpq log"
_LINK = b',"chain":"%s"}'
_DIGITS = 16
_TAIL = len(_LINK % (b"0" * _DIGITS))
_TYPES = {
    "round": int,
    "group": str,
    "asking": int,
    "person": int,
    "fields": list,
    "size": int,
    "tokens": int,
}
_TYPES |= dict.fromkeys(("answer", "failure", "said", "id", "model"), str) | {"truncated": bool, "cut": bool}
_REPEATED_GROUP = re.compile(r"(?<!\\)\)[*+{]")
_ORIGINAL = "get the original log, or probe again with a new one"


@dataclass
class LogFile:
    """A log so far. Its `events` are the lines that are no calls, such as a run's start or a retry."""

    header: Any
    source: LogSource
    chain: bytes = b""
    size: int = 0
    events: list[Any] = field(default_factory=list)

    def line(self, entries: Any) -> bytes:
        """Return the line that comes next if it has these entries, which is then taken as written."""
        start = json.dumps(entries, separators=(",", ":"), allow_nan=False).encode()[:-1]
        self.chain = _link(self.chain, start)
        self.size += len(start) + _TAIL + 1
        return start + _LINK % self.chain + b"\n"


def _link(chain: bytes, start: bytes) -> bytes:
    return sha256(chain + start).hexdigest()[:_DIGITS].encode()


def read_log(path: Path, pin: str | None) -> LogFile:
    raw = read_bytes(path, limits.LOG_BYTES)
    if pin is not None and len(raw) <= limits.LOG_BYTES:
        advice = "get the original; if the probe was resumed since, write its certificate again"
        message = f"`{path}` is not the log that the proof is about"
        require_hash(path, pin, sha256(raw).hexdigest(), message, advice)
    return parse_log(raw, str(path))


def parse_log(raw: bytes, name: str) -> LogFile:
    """Return the log, with each of its calls held to the plan by the kernel."""
    if len(raw) > limits.LOG_BYTES:
        raise TndpqError("limit", f"`{name}` is larger than the limit of {limits.LOG_BYTES >> 20:,} MiB")
    lines = raw.removeprefix(b"\xef\xbb\xbf").rstrip().splitlines()
    if not lines or not lines[0].startswith(b'{"format":"%s","version":1,' % FORMAT.encode()):
        raise TndpqError("log", f"`{name}` is not a log that this version of `tndpq probe` wrote")
    records, number = _records(lines, name), 1
    header = next(records)
    log = LogFile(header, LogSource(plan_of(header, name), name), lines[-1][-_DIGITS - 2 : -2], len(raw))
    try:
        for number, record in enumerate(records, 2):  # noqa: B007
            if "event" in record:
                log.events.append(record)
            elif [*map(type, record.values())] == [*map(_TYPES.get, record)]:
                log.source.add(Call(**record))
            else:
                raise TypeError
    except TypeError:
        raise TndpqError("log", f"line {number:,} of `{name}` is not a call", _ORIGINAL) from None
    except BadLog as refusal:
        raise TndpqError("log", f"at line {number:,} of `{name}`, {refusal.problem}", _ORIGINAL) from None
    return log


def _records(lines: list[bytes], name: str) -> Iterator[Any]:
    chain, decode = b"", json.JSONDecoder().raw_decode
    for number, line in enumerate(lines, 1):
        start = line[:-_TAIL]
        chain = _link(chain, start)
        try:
            record, end = decode(start.decode("ascii") + "}")
        except (ValueError, RecursionError):
            end = 0
        if line[-_TAIL:] != _LINK % chain or end <= len(start):
            message = f"line {number:,} of `{name}` was altered or moved, or a line before it was deleted"
            raise TndpqError("log", message, _ORIGINAL)
        yield record


def plan_of(header: Any, name: str) -> Plan:
    """Return what the kernel needs of a log's first line. The rest says what was asked, for a reader."""
    try:
        return _plan(JsonPart(header, name))
    except BadLog as refusal:
        raise TndpqError("log", f"in `{name}`, {refusal.problem}") from None
    except TndpqError as problem:
        code = "limit" if problem.code == "limit" else "log"
        raise TndpqError(code, problem.diagnostic.message) from None


def _plan(header: JsonPart) -> Plan:
    needed = (
        "protected",
        "target",
        "people",
        "groups",
        "outcomes",
        "tolerance",
        "alpha",
        "on_average",
        "seed",
    )
    parts = header.fields(needed, ("format", "version", "unswapped", "asked"))
    groups = {
        name: {key: tuple(map(_entry, values.items(limits.NAMES))) for key, values in _few(group).items()}
        for name, group in _few(parts["groups"]).items()
    }
    tolerance, alpha = (parts[key].number() for key in ("tolerance", "alpha"))
    if not LOWEST_ALPHA <= alpha <= HIGHEST_ALPHA:
        parts["alpha"].fail("must be from 0.001 to 0.2")
    if 0 < tolerance < Fraction(1, 10**6) or not (seed := parts["seed"].of(str)).isprintable():
        header.fail("must have a `tolerance` of at least 0.000001, and a `seed` that can be printed")
    outcomes = {name: _outcome(test) for name, test in _few(parts["outcomes"]).items()}
    protected, target, people = parts["protected"].of(str), parts["target"].of(str), parts["people"].of(int)
    on_average = parts["on_average"].of(bool)
    unswapped = parts["unswapped"].of(int) if "unswapped" in parts else 0
    return Plan(protected, target, people, groups, outcomes, tolerance, alpha, on_average, seed, unswapped)


def _few(table: JsonPart) -> dict[str, JsonPart]:
    if len(table.of(dict)) > limits.PLAN_ENTRIES:
        table.fail(f"has more entries than the limit of {limits.PLAN_ENTRIES}", "limit")
    return table.entries()


def _entry(part: JsonPart) -> Entry:
    if not isinstance(part.value, Entry) or (isinstance(part.value, float) and not isfinite(part.value)):
        part.fail("must be a text, a number, or true or false")
    return part.value


def _outcome(test: JsonPart) -> re.Pattern[str] | Band:
    if isinstance(test.value, dict) and test.value:
        return Band(**{key: _decimal(edge) for key, edge in test.fields((), Band._fields).items()})
    if not isinstance(pattern := test.value, str):
        test.fail("must be a regular expression, or numbers such as { at_least = 0.5 }")
    if len(pattern) > limits.PATTERN_CHARACTERS or _REPEATED_GROUP.search(pattern):
        most = f"may have at most {limits.PATTERN_CHARACTERS:,} characters"
        test.fail(f"{most}, and no repeated group such as `(a+)+`, which can take for ever", "limit")
    if "\b" in pattern:
        test.fail("holds a backspace: write it in single quotes, so that `\\b` stays as it is")
    try:
        return re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as problem:
        test.fail(f"is not a regular expression: {problem}")


def _decimal(edge: JsonPart) -> Decimal:
    if (number := Value(str(edge.value)).number) is None:
        edge.fail("must be a number")
    return number
