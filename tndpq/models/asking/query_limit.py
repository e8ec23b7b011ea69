"""Counts the rows that an audit hands to a model: says beforehand how many, and keeps within a limit."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from tndpq.errors import TndpqError

_ASKED_AGAIN, _TO_READ_AN_INPUT, _NEW_INPUTS, _BATCH = 2_100, 20_000, 4_000, 20_000
_LOG = logging.getLogger("tndpq")
_INSTEAD = "raise --max-queries, or use `tndpq probe`, which stops as soon as it knows"


class _LimitReached(BaseException):
    """Not an `Exception`: a check that took it for the model's own failure would be skipped in silence."""


@dataclass
class _Meter:
    limit: int | None
    made: int = 0
    announced: int | None = None


_METER: ContextVar[_Meter | None] = ContextVar("meter", default=None)


@contextmanager
def limited_queries(limit: int | None) -> Iterator[None]:
    """Within this, queries are counted, and a batch that would pass the limit ends the audit unsent."""
    token = _METER.set(meter := _Meter(limit))
    try:
        yield
    except _LimitReached:
        message = f"a verdict needs more than the limit of {limit:,} queries; {meter.made:,} were made"
        raise TndpqError("limit", message, _INSTEAD) from None
    finally:
        _METER.reset(token)


def can_ask(rows: int) -> bool:
    """Return whether so many more queries are within the limit."""
    return (meter := _METER.get()) is None or meter.limit is None or meter.made + rows <= meter.limit


def count_queries(rows: int) -> None:
    if (meter := _METER.get()) is None:
        return
    if meter.limit is not None and meter.made + rows > meter.limit:
        raise _LimitReached
    meter.made += rows
    if meter.announced is not None and meter.made > meter.announced:
        meter.announced = 2 * meter.made
        _LOG.warning(f"tndpq: the checks need more queries than was said, up to {meter.announced:,} rows.")


def announce_queries(twins: int, groups: int, inputs: int, protected: int) -> None:
    """Say how many rows a function will be asked about, or refuse if its twins alone pass the limit.

    Only the twins are known beforehand. The checks of a `fair` depend on the answers, so theirs is a ceiling.
    """
    if (meter := _METER.get()) is None:
        return
    if meter.limit is not None and twins > meter.limit:
        message = f"the twins alone take {twins:,} queries, over the limit of {meter.limit:,}; none was made"
        raise TndpqError("limit", message, f"keep fewer rows with --where, {_INSTEAD}")
    new = max(min(_NEW_INPUTS * groups, _BATCH), 200 * groups)
    unread = protected * 2**protected * min(twins + new, _BATCH)
    most = twins + _ASKED_AGAIN + 2 * new + unread + _TO_READ_AN_INPUT * inputs
    meter.announced = most = min(-(-most // 1000) * 1000, meter.limit or most + 1000)
    _LOG.warning(
        f"tndpq: the function will be asked about {twins:,} twins, and with its checks up to {most:,} rows in"
        " all. `max_queries` sets a limit."
    )
