"""The bar that `progress` shows, once some work has turned out to be long."""

import threading
import time
from collections.abc import Callable

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text


def paint(
    task: Callable[[], tuple[str, float | None, float]], elapsed: float, finished: threading.Event
) -> None:
    """Show the task's label, its total and what is done of that, until the work is finished."""
    console, start = Console(stderr=True), time.monotonic() - elapsed
    with Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:
        while not finished.wait(0.1):
            (label, total, done), row = task(), Table.grid(padding=(0, 1))
            bar = ProgressBar(total=total, completed=done, width=30)
            row.add_row(Text(label), bar, Text(f"{time.monotonic() - start:.0f} s"))
            live.update(row, refresh=True)
