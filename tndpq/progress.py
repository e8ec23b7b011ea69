"""Progress on a terminal, for work that turns out to be long."""

import sys
import threading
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
    if not finished.wait(QUIET_SECONDS):
        from tndpq.progress_bar import paint

        paint(lambda: (_tasks[-1].label, _tasks[-1].total, _tasks[-1].done), QUIET_SECONDS, finished)
