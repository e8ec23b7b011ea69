"""The REPL on a pipe: no prompts, and an exit code that follows `check`."""

import codecs
import io
import json
from collections.abc import Iterator
from typing import TextIO, cast

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.repl.commands import Commands
from tndpq.repl.entries import chunks
from tndpq.syntax.statements import Passage

NAME = "<stdin>"
_BLOCK_BYTES = 1 << 20


def follow(commands: Commands, stream: TextIO | None) -> int:
    """Take all the input, and return the exit code. What has arrived is answered before more is awaited."""
    arrived: list[Passage] = []

    def lines() -> Iterator[str]:
        for block in _blocks(cast(io.BufferedIOBase, stream.buffer)) if stream else ():
            yield from (line.removeprefix("\ufeff") for line in block)
            commands.take_all(arrived)
            arrived.clear()
            if commands.finished:
                return

    for source in chunks(lines(), NAME):
        arrived.append(source)
    commands.take_all(arrived)
    commands.shell.settle()
    return commands.shell.exit_code


def _blocks(stream: io.BufferedIOBase) -> Iterator[list[str]]:
    """Yield the whole lines that have arrived, of text as editors save it."""
    raw = stream.read1(_BLOCK_BYTES)
    if len(raw) == 1:  # One byte shows no encoding, and holds nothing to answer.
        raw += stream.read1(_BLOCK_BYTES)
    encoding = json.detect_encoding(raw)
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
    left, unfinished = limits.TEXT_BYTES, io.StringIO()
    while True:
        if (left := left - len(raw)) < 0:
            raise TndpqError("limit", f"the input is larger than the limit of {limits.TEXT_BYTES >> 20} MiB")
        whole, end, rest = decoder.decode(raw, final=not raw).rpartition("\n")
        if end:
            yield (unfinished.getvalue() + whole).split("\n")
            unfinished = io.StringIO()
        unfinished.write(rest)
        if not raw:
            yield [last] if (last := unfinished.getvalue()) else []
            return
        raw = stream.read1(_BLOCK_BYTES)
