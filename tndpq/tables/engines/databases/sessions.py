"""Ends the connections that a command has opened, although its result may outlive it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

_ENDINGS = ContextVar[ExitStack | None]("endings", default=None)


@contextmanager
def session() -> Iterator[None]:
    """Close, at the end of the outermost session, every connection that was opened in it."""
    if _ENDINGS.get() is not None:
        yield
        return
    with ExitStack() as endings:
        token = _ENDINGS.set(endings)
        try:
            yield
        finally:
            _ENDINGS.reset(token)


def at_end(close: Callable[[], object]) -> None:
    if (endings := _ENDINGS.get()) is not None:
        endings.callback(close)
