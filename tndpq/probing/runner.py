"""Makes a probe's calls, in the order of the seed, until the bets decide or something stops them."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, NamedTuple

from tndpq import limits
from tndpq.kernel.log.source import AHEAD, Call
from tndpq.probing.gaps import progress_text
from tndpq.probing.journal import Journal
from tndpq.probing.replies import Reply
from tndpq.probing.templates import leaves
from tndpq.probing.twins import Twins
from tndpq.progress import Task, working

Ask = Callable[[Any], Reply]

_ATTEMPTS = {429: 8, 0: 5}
"""How often a call is tried that the service turns away as one too many, and one that finds no connection."""
_FIRST_WAIT, _LONGEST_WAIT = 0.1, 300
_FAILURES_IN_A_ROW, _UNREAD_AT_FIRST = 8, 20
_WRONG_ADDRESS = (*range(300, 400), 404, 405)


class Stop(NamedTuple):
    """Why a run ended before the bets or the budget ended it, and the reply that showed it."""

    kind: Literal["unreachable", "failing", "unread", "wait", "full", "interrupted"]
    reply: Reply | None = None
    group: str = ""


class Runner:
    """Each worker makes a call and logs it before it takes the next. One lock guards all but the call."""

    def __init__(self, twins: Twins, journal: Journal, budget: int, concurrency: int) -> None:
        self._twins, self._journal, self._source = twins, journal, journal.source
        self._budget, self._concurrency = budget, concurrency
        self._changed = threading.Condition()
        self._waiting = deque[tuple[Call, int]]()
        """The calls of the rounds begun that are yet to be sent, each with its attempts so far."""
        self._issued, self._in_flight = len(self._source.rounds), 0
        # One slow call holds up the bets, so only a few rounds may be paid for beyond it.
        self._ahead = min(AHEAD, 2 + 4 * concurrency // twins.plan.calls)
        self._not_before = self._shown = 0.0
        self._failures = Counter[str]()
        self._task = Task("", None)
        self.stop: Stop | None = None
        self.last_failure: Reply | None = None

    @property
    def has_work(self) -> bool:
        return not self._finished() and (bool(self._waiting) or self._begin_round())

    def run(self, ask: Ask) -> None:
        self._journal.start(self._budget, self._concurrency)
        with working("Calling", self._budget) as self._task:
            if self._concurrency == 1:  # A function may need its own thread, and can be interrupted there.
                self._work(ask)
            else:
                self._work_in_threads(ask)
        self._journal.stop()

    def _work_in_threads(self, ask: Ask) -> None:
        with ThreadPoolExecutor(self._concurrency) as pool:
            try:
                for worker in [pool.submit(self._work, ask) for _ in range(self._concurrency)]:
                    worker.result()
            except BaseException:  # The calls under way are paid for, so their answers are still logged.
                self._halt()
                raise

    def _halt(self) -> None:
        with self._changed:
            self.stop = self.stop or Stop("interrupted")
            self._changed.notify_all()

    def _work(self, ask: Ask) -> None:
        try:
            while taken := self._take():
                call, attempts = taken
                request = self._twins.request(call.person - 1, call.fields)
                size = sum(len(leaf) for leaf in leaves(request) if isinstance(leaf, str))
                reply = ask(request)
                with self._changed:
                    self._in_flight -= 1
                    self._settle(call._replace(size=size if reply.tokens else 0), attempts + 1, reply)
                    self._changed.notify_all()
        except BaseException:
            self._halt()
            raise

    def _finished(self) -> bool:
        source = self._source
        return bool(self.stop or source.signs or source.bets.fair is not None or self._left() <= 0)

    def _left(self) -> int:
        return self._budget - self._journal.calls - self._journal.lost - self._in_flight

    def _take(self) -> tuple[Call, int] | None:
        """Return the next call once it may be sent, or None if this worker has no more to do."""
        with self._changed:
            while not self._finished():
                if self._waiting or self._begin_round():
                    if (pause := self._not_before - time.monotonic()) <= 0:
                        self._in_flight += 1
                        return self._waiting.popleft()
                    self._changed.wait(pause)
                elif self._in_flight:
                    self._changed.wait()
                else:
                    break
        return None

    def _begin_round(self) -> bool:
        """Queue the next round's calls that are not in the log, if the budget covers them all."""
        source, plan, names = self._source, self._twins.plan, [*self._twins.plan.groups]
        while (round := max(self._issued, len(source.rounds)) + 1) <= len(source.rounds) + self._ahead:
            draw = plan.draw(round)
            places = [place for place in draw.order if place not in source.begun.get(round, ())]
            if len(places) > self._left():
                break
            self._issued = round
            for place in places:
                asking, group = divmod(place, len(names))
                self._waiting.append(
                    (Call(round, names[group], asking + 1, draw.person + 1, draw.fields[place]), 0)
                )
            if places:
                return True
        return False

    def _settle(self, call: Call, attempts: int, reply: Reply) -> None:
        """Log a reply. A call is made again only if it was turned away unread, never for what came of it."""
        self.last_failure = reply if reply.failure else self.last_failure
        wait = reply.wait or 0
        if not reply.sent or reply.status in (401, 429):
            self._journal.retry(call, str(reply.failure), reply.sent)
            self._waiting.appendleft((call, attempts))
            wait = _FIRST_WAIT * 2 ** (attempts - 1) * (1 + 4 * reply.sent) if reply.wait is None else wait
            if attempts >= _ATTEMPTS.get(reply.status, 1):
                self.stop = self.stop or Stop("unreachable", reply)
        else:
            logged = {name: value for name, value in vars(reply).items() if name in Call._fields}
            self._journal.record(call._replace(**logged))
            self.stop = self.stop or self._reason_to_stop(call.group, reply)
        if wait > _LONGEST_WAIT:
            self.stop = self.stop or Stop("wait", reply)
        self._not_before = max(self._not_before, (now := time.monotonic()) + wait)
        self._task.done = self._journal.calls
        if now > self._shown + 1:
            self._task.label, self._shown = progress_text(self._source, self._journal.calls), now

    def _reason_to_stop(self, group: str, reply: Reply) -> Stop | None:
        """Return why more calls would be wasted, if they would."""
        self._failures[group] = self._failures[group] + 1 if reply.failure else 0
        answered = {key: count for key, count in self._source.tally.items() if key[1] is not None}
        if reply.status in _WRONG_ADDRESS and not answered:
            return Stop("failing", reply)
        if self._failures[group] >= _FAILURES_IN_A_ROW:
            others_fail = all(self._failures[name] for name in self._twins.plan.groups)
            return Stop("failing", reply, "" if others_fail else group)
        unread = all((outcome or 0) >= len(self._twins.plan.outcomes) for _, outcome in answered)
        if unread and not reply.failure and sum(answered.values()) >= _UNREAD_AT_FIRST:
            return Stop("unread", reply)
        # The replies under way must fit too, and in JSON each of their bytes may take six.
        room = limits.LOG_BYTES - self._journal.log.size
        return Stop("full") if room < 7 * self._concurrency * limits.REPLY_BYTES else None
