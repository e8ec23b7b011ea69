"""What the REPL keeps between runs, where only its user can read it: history and unsaved work."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from tndpq.errors import TndpqError
from tndpq.files import private_folder
from tndpq.repl.commands import Commands
from tndpq.repl.saving import file_lines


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


def history() -> History:
    folder = _state()
    return _History(folder / "history") if folder else InMemoryHistory()


def rescue(commands: Commands) -> None:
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
