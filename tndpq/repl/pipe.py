"""The REPL on a pipe: no prompts, and an exit code that follows `check`."""

import io
import json
from collections.abc import Iterator
from typing import TextIO

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.repl.commands import Commands
from tndpq.repl.entries import chunks

NAME = "<stdin>"


def follow(commands: Commands, stream: TextIO | None) -> int:
    commands.take_all(chunks(_lines(stream) if stream else (), NAME))
    commands.shell.settle()
    return commands.shell.exit_code


def _lines(stream: TextIO) -> Iterator[str]:
    """Lines as they arrive, from text as editors save it."""
    if isinstance(stream, io.TextIOWrapper) and isinstance(stream.buffer, io.BufferedReader):
        encoding = json.detect_encoding(stream.buffer.peek(2)[:2])  # No more may have arrived.
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        stream.reconfigure(encoding=encoding, errors=errors, newline=None)
    left = limits.TEXT_BYTES
    while line := stream.readline(left + 1):
        if (left := left - len(line)) < 0:
            raise TndpqError("limit", f"the input is larger than the limit of {limits.TEXT_BYTES >> 20} MiB")
        yield line.rstrip("\r\n").removeprefix("\ufeff")
