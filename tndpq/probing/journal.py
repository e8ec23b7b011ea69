"""A log that is being written. Each line reaches the file before the next call is made."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from tndpq import limits
from tndpq.checker.log_files import LogFile, parse_log
from tndpq.errors import TndpqError
from tndpq.files import reason_of, require_file
from tndpq.kernel.log.plan import Plan
from tndpq.kernel.log.source import Call, LogSource
from tndpq.text import name_listing

_ANOTHER = "name a new one with `log` or --log"


class Journal:
    """The calls so far, and what they cost. An empty `file` gets the `header` with its first event."""

    def __init__(self, file: BinaryIO, name: str, header: Any, plan: Plan) -> None:
        self._file, self.name = file, name
        self.log = LogFile(json.loads(json.dumps(header)), LogSource(plan, name))
        raw = file.read(limits.LOG_BYTES + 1)
        if raw:
            self._resume(raw)
        self.source = self.log.source
        self.retries = sum(event.get("sent") is True for event in self.log.events)
        self.calls = self.source.tally.total() + self.retries
        """All that are known to have been sent."""
        self._earlier = self.calls
        self.lost = self._lost()
        """The most that were under way when runs were killed. They may have been paid for."""

    def _resume(self, raw: bytes) -> None:
        # A line that a crash cut short is dropped, and its call is made again.
        whole = raw if len(raw) > limits.LOG_BYTES else raw[: raw.rfind(b"\n") + 1]
        if not whole and LogFile(None, self.log.source).line(self.log.header).startswith(raw):
            return
        if whole.endswith(b"\n"):  # No line may be written after blank ones, which an editor can add.
            whole = whole[: whole.index(b"\n", len(whole.rstrip())) + 1]
        found = parse_log(whole or raw, self.name)
        if not _differences(found, self.log):
            self.log = found
        elif _answered(found):
            keys = name_listing(_differences(found, self.log))
            message = f"`{self.name}` is the log of a plan that differs in {keys}"
            raise TndpqError("log", message, f"restore the plan to resume it, or {_ANOTHER}")

    def _lost(self) -> int:
        lost = last = 0
        for event in self.log.events:
            if event["event"] == "start" and type(count := event.get("concurrency")) is int:
                lost, last = lost + last, max(count, 0)
            elif event["event"] == "stop":
                last = 0
        return lost + last

    @property
    def new_calls(self) -> int:
        return self.calls - self._earlier

    @property
    def answered(self) -> bool:
        return _answered(self.log)

    @property
    def ended(self) -> bool:
        """Whether the last run came to its end, and was not killed."""
        return bool(self.log.events) and self.log.events[-1]["event"] == "stop"

    @property
    def began(self) -> str | None:
        """When the first call was made."""
        return next((str(event["time"]) for event in self.log.events if "time" in event), None)

    def clear(self) -> None:
        """Forget a log that has no answer. The file is emptied when a run starts."""
        self.log = LogFile(self.log.header, LogSource(self.source.plan, self.name))
        self.source, self.calls, self.retries, self.lost, self._earlier = self.log.source, 0, 0, 0, 0

    def start(self, budget: int, concurrency: int) -> None:
        self._file.truncate(self.log.size)
        self._file.seek(self.log.size)
        if not self.log.size:
            self._write(self.log.header)
        now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
        self._event(event="start", time=now, budget=budget, concurrency=concurrency)

    def record(self, call: Call) -> None:
        self.calls += 1
        self._write({key: value for key, value in call._asdict().items() if value or value == ""})
        self.source.add(call)

    def retry(self, call: Call, why: str, sent: bool) -> None:
        self.calls, self.retries = self.calls + sent, self.retries + sent
        self._event(event="retry", round=call.round, group=call.group, why=why, sent=sent)

    def stop(self) -> None:
        self._event(event="stop")

    def _event(self, **entries: Any) -> None:
        self._write(entries)
        self.log.events.append(entries)

    def _write(self, entries: Any) -> None:
        try:
            self._file.write(self.log.line(entries))
            self._file.flush()
        except OSError as problem:
            raise TndpqError("file", f"cannot write `{self.name}`: {reason_of(problem)}") from None

    def contents(self) -> bytes:
        self._file.seek(0)
        return self._file.read()

    @property
    def plan_sha256(self) -> str:
        return hashlib.sha256(json.dumps(self.log.header, separators=(",", ":")).encode()).hexdigest()


def _answered(log: LogFile) -> bool:
    return any(outcome is not None for _, outcome in log.source.tally)


def _differences(found: LogFile, wanted: LogFile) -> list[str]:
    """Return the keys in which two plans differ. The order of their entries counts."""
    one, other = (
        {**(asked if isinstance(asked := log.header.get("asked"), dict) else {}), **log.header}
        for log in (found, wanted)
    )
    keys = (key for key in other if key != "asked" and json.dumps(one.get(key)) != json.dumps(other[key]))
    written = {"cells": "people", "unswapped": "people", "service": "url"}
    return [*dict.fromkeys(written.get(key, key) for key in keys)]


@contextmanager
def open_journal(path: Path | None, header: Any, plan: Plan) -> Iterator[Journal]:
    """Yield the journal in this file, which no other run can then take, or one in memory."""
    if path is None:
        yield Journal(BytesIO(), "the log", header, plan)
        return
    if existed := os.path.lexists(path):
        require_file(path)
    try:
        file = path.open("a+b")
    except OSError as problem:
        raise TndpqError("file", f"cannot write `{path}`: {reason_of(problem)}") from None
    with file:
        _lock(file, path)
        try:
            file.seek(0)
            yield Journal(file, str(path), header, plan)
            os.fsync(file.fileno())
        finally:
            if not existed and not os.fstat(file.fileno()).st_size:
                file.close()
                path.unlink()


def _lock(file: BinaryIO, path: Path) -> None:
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(limits.LOG_BYTES + 2)  # Locked bytes cannot be read, so it is one beyond any log's end.
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise TndpqError(
            "file", f"another probe is writing `{path}`", f"wait for it, or {_ANOTHER}"
        ) from None
