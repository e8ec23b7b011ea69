"""The REPL at a terminal, which keeps its history and unsaved work where only its user can read them."""

import os
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from textwrap import dedent

from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from tndpq.editor.highlighting import TndpqLexer
from tndpq.errors import TndpqError
from tndpq.files import private_folder
from tndpq.repl.commands import Commands
from tndpq.repl.completion import Completions
from tndpq.repl.entries import chunks, is_command, is_remark, parses
from tndpq.repl.saving import file_lines
from tndpq.repl.work import Checkpoint
from tndpq.syntax.spans import tokens
from tndpq.syntax.statements import Passage

PROMPT, NAME = "tndpq> ", "<input>"
_COLOURS = {
    "pygments.keyword": "bold ansiblue",
    "pygments.name.builtin": "ansimagenta",
    "pygments.literal": "ansigreen",
    "pygments.operator": "ansiyellow",
    "pygments.comment": "italic ansibrightblack",
}
_UNFINISHED = (",", "(", "{", "[", "+", "*", "->", "<->")


def converse(commands: Commands) -> int:
    session = PromptSession[str](
        PROMPT,
        multiline=True,
        prompt_continuation="...".ljust(len(PROMPT)),
        history=_History(folder / "history") if (folder := _state()) else InMemoryHistory(),
        completer=Completions(commands.work),
        complete_while_typing=False,
        lexer=PygmentsLexer(TndpqLexer),
        include_default_pygments_style=False,
        style=Style.from_dict(_COLOURS),
        key_bindings=_keys(),
        output=create_output(always_prefer_tty=True),
    )
    typed = TypedInput(commands)
    for name in ("SIGHUP", "SIGTERM"):  # A closed window must not lose the work either.
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    commands.show(["Type a statement, or :help. Ctrl-D leaves."])
    try:
        while not commands.finished:
            try:
                text = session.prompt()
            except KeyboardInterrupt:
                continue
            except EOFError:
                break
            try:
                typed.enter(text)
            except KeyboardInterrupt:
                commands.shell.interrupted()
            except TndpqError as problem:
                commands.shell.complain(problem.diagnostic)
    finally:
        if hasattr(signal, "SIGHUP"):  # Both the terminal and the shell may send it.
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        _rescue(commands)
    return 0


class TypedInput:
    """Takes what was typed or pasted. An indented line continues the last statement, which is then redone."""

    def __init__(self, commands: Commands) -> None:
        self._commands, self._work, self._line = commands, commands.work, 1
        self._last: tuple[Passage, Checkpoint, int] | None = None
        """The last statement, with the work and the number of things to undo from before it."""

    def enter(self, text: str) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n").strip("\n")
        if not text.strip():
            return
        lines, first = text.split("\n"), self._line
        self._line += len(lines)
        if self._last and text[0].isspace() and not is_command(text) and not is_remark(text):
            last = self._last[0]
            whole = next(chunks([*last.text.split("\n"), *lines], NAME, last.line))
            if parses(whole.text) or not parses(lines[0].lstrip()):
                self._redo(whole, *self._last[1:])
                used = whole.text.count("\n") - last.text.count("\n")
                lines, first = lines[used:], first + used
        sources = list(chunks(dedent("\n".join(lines)).split("\n"), NAME, first)) if lines else []
        if sources:
            *earlier, final = sources
            self._last = None
            self._commands.take_all(earlier)
            if not is_command(final.text) and not is_remark(final.text):
                self._commands.shell.settle()
                self._last = final, self._now(), len(self._work.undo_stack)
            if not self._commands.finished:
                self._commands.take(final)
        self._commands.shell.settle()

    def _redo(self, whole: Passage, before: Checkpoint, depth: int) -> None:
        """Take the last statement again with its continuation. If that is refused, the shorter one stands."""
        work, shell = self._work, self._commands.shell
        after, undoable = self._now(), work.undo_stack[depth:]
        self._last = whole, before, depth
        try:
            work.back_to(before)
            del work.undo_stack[depth:]
            shell.take(whole)
            shell.settle()
        finally:
            if undoable and len(work.undo_stack) == depth:
                work.back_to(after)
                work.undo_stack += undoable
                shell.show(["The statement stands without this line."])

    def _now(self) -> Checkpoint:
        return Checkpoint(self._work.entries, len(self._work.entries), "")


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif not is_command(buffer.text) and _unfinished(buffer.text.rpartition("\n")[2]):
            buffer.cursor_position = len(buffer.text)
            buffer.insert_text("\n  ")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def go_on(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n  ")

    return keys


def _unfinished(line: str) -> bool:
    return any(token[0] in _UNFINISHED for token in tokens(line)[-1:])


def _state() -> Path | None:
    return private_folder("XDG_STATE_HOME", ".local/state")


class _History(FileHistory):
    """A full disk costs only the history."""

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return super().load_history_strings()
        return ()

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):
            os.close(os.open(self.filename, os.O_WRONLY | os.O_CREAT, 0o600))
            super().store_string(string)


def _rescue(commands: Commands) -> None:
    """Put unsaved work in a file of its own and say where; failing that, print it."""
    if not commands.files.unsaved:
        return
    if folder := _state():
        path = folder / f"unsaved-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.tndpq"
        with suppress(TndpqError):
            commands.files.save(path)
            commands.show([f"Your unsaved work is in {path}"])
            return
    commands.show(["This work was not saved:", *file_lines(commands.work, Path())])
