"""One run of a probe: who is asked, and the calls that the log still lacks."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from tndpq.errors import TndpqError
from tndpq.probing.endpoint import Endpoint
from tndpq.probing.journal import Journal
from tndpq.probing.replies import ReplyReader
from tndpq.probing.runner import Ask, Runner, Stop
from tndpq.probing.settings import Settings
from tndpq.probing.twins import Twins
from tndpq.probing.words import failure_text

_CONCURRENCY = 4


class Service:
    """The plan's URL, or a function in its place."""

    def __init__(self, settings: Settings, function: Callable[[Any], Any] | None) -> None:
        call = settings.call
        self.connect: Callable[[], AbstractContextManager[Ask]]
        if function is not None:
            if not callable(function):
                advice = 'give one that takes a request, as `lambda body: model.predict([body["text"]])[0]`'
                raise TndpqError("usage", f"a {type(function).__name__} is no function to call", advice)
            self.advice = (
                "it is given one filled body, by default a dict of the columns; dry_run=True shows it"
            )
            self.name, self.variables, self.concurrency = "a function", [], call.concurrency or 1
            ask = partial(ReplyReader(call).of_function, function)
            self.connect = lambda: nullcontext(ask)
        elif call.url is None:
            raise settings.file.error("there is no `url` under [call]", "give one, or in Python a function")
        elif settings.log is None:
            raise settings.file.error("`log` is missing", "name a file, so that no call is paid for twice")
        else:
            endpoint = Endpoint(call, call.url)
            self.advice = "check the service and its key; --dry-run shows what is sent"
            self.name, self.variables, self.connect = call.url, endpoint.variables, endpoint.connect
            self.concurrency = call.concurrency or _CONCURRENCY


def make_calls(twins: Twins, service: Service, journal: Journal) -> Stop | None:
    """Call until the bets decide or the budget is spent. Return what stopped it sooner, if anything did."""
    budget, calls = twins.settings.budget, twins.plan.calls
    if budget < calls:
        raise TndpqError("usage", f"a budget of {budget} does not cover one round, which takes {calls} calls")
    runner = Runner(twins, journal, budget, service.concurrency)
    if runner.has_work:
        with service.connect() as ask:
            runner.run(ask)
    elif journal.source.bets.fair and not journal.ended:  # It was killed after its last call.
        journal.start(budget, 0)
        journal.stop()
    if not journal.answered:
        why = f": {failure_text(runner.last_failure)}" if runner.last_failure else ", and the budget is spent"
        raise TndpqError("service", f"{service.name} has answered no call{why}", service.advice)
    return runner.stop
