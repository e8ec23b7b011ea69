"""Progress on a terminal, for work that turns out to be long."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

QUIET_SECONDS = 1.5


@dataclass(eq=False)
class Task:
    """Add to `done` as the work goes."""

    label: str
    total: float | None
    done: float = 0


_tasks: list[Task] = []


@contextmanager
def working(label: str, total: float | None = None) -> Iterator[Task]:
    """Show the innermost task on standard error, once the outermost has run for a while."""
    task, finished, painter = Task(label, total), threading.Event(), None
    _tasks.append(task)
    if len(_tasks) == 1 and sys.stderr is not None and sys.stderr.isatty():
        painter = threading.Thread(target=_paint, args=(finished,), daemon=True)
        painter.start()
    try:
        yield task
    finally:
        finished.set()
        if painter:
            painter.join()
        _tasks.remove(task)


def _paint(finished: threading.Event) -> None:
    start = time.monotonic()
    if finished.wait(QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    console = Console(stderr=True)
    with Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:
        while not finished.wait(0.1):
            task, row = _tasks[-1], Table.grid(padding=(0, 1))
            bar = ProgressBar(total=task.total, completed=task.done, width=30)
            row.add_row(Text(task.label), bar, Text(f"{time.monotonic() - start:.0f} s"))
            live.update(row, refresh=True)
