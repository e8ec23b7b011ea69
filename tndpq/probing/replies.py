"""What came of one attempt at a call, and how the answer is found in what a service sends."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.probing.settings import CallSettings
from tndpq.text import shortened

_STEP = re.compile(r'\.?([^.\[\]]+)|\[(-?[0-9]{1,9})\]|\["([^"]*)"\]')
_ABSENT = object()
_QUOTED = 200
_TOKENS: list[list[str | int]] = [["usage", "prompt_tokens"], ["prompt_eval_count"]]
"""Where OpenAI's format and Ollama's say how many tokens were read."""


@dataclass(frozen=True, kw_only=True)
class Reply:
    """An answer or a `failure`, with the fields of a `Call`. `detail` says more, and is never logged."""

    answer: str | None = None
    failure: str | None = None
    said: str | None = None
    id: str | None = None
    model: str | None = None
    tokens: int = 0
    truncated: bool = False
    cut: bool = False
    detail: str = ""
    status: int = 0
    sent: bool = True
    """False if no connection was made, so that nothing can have been paid for."""
    wait: float | None = None
    """The seconds for which the service asks to be left alone."""


def _path(text: str) -> list[str | int]:
    if _STEP.sub("", text):
        raise TndpqError(
            "usage", f"`{text}` is no path into a reply", "write one such as choices[0].message.content"
        )
    return [int(index) if index else key or quoted for key, index, quoted in _STEP.findall(text)]


def _at(value: Any, path: list[str | int]) -> Any:
    for step in path:
        if not isinstance(value, Mapping | list | tuple):
            return _ABSENT
        try:
            value = cast(Any, value)[step]
        except (LookupError, TypeError):
            return _ABSENT
    return value


def _text(value: object) -> str | None:
    """Return a text, a number or a truth value as text. Anything else gives None."""
    if (item := getattr(value, "item", None)) and getattr(value, "size", 1) == 1:  # NumPy's and PyTorch's.
        value = item()
    if isinstance(value, str):
        return value
    return json.dumps(value) if isinstance(value, int | float) else None


class ReplyReader:
    """`redact` takes any key out of a text that is to be kept."""

    def __init__(self, call: CallSettings, redact: Callable[[str], str] = str) -> None:
        self._answer, self._id, self._model = map(_path, (call.answer, call.id, call.model))
        self._redact = redact

    def read(self, whole: Any, request: Any) -> Reply:
        found = _at(whole, self._answer)
        if found is _ABSENT and _at(whole, ["error"]) not in (_ABSENT, None):
            return Reply(failure="an error in the reply", detail=self.quoted(whole))
        if (answer := _text(found)) is not None and len(answer) > limits.REPLY_BYTES:
            return Reply(failure="too large")
        # A service that hands back the request's own id says nothing of a cache.
        echoed = self._named(request, self._id)
        tokens = next((count for path in _TOKENS if (count := _at(whole, path)) is not _ABSENT), 0)
        return Reply(
            answer=answer and self._redact(answer),
            said=None if answer is not None else "null" if found is None else self.quoted(whole),
            id=None if (id := self._named(whole, self._id)) == echoed else id,
            model=self._named(whole, self._model),
            tokens=tokens if type(tokens) is int and 0 < tokens < 2**53 else 0,
            truncated=_at(whole, ["truncated"]) is True,
            cut=_at(whole, ["choices", 0, "finish_reason"]) == "length",
        )

    def _named(self, whole: Any, path: list[str | int]) -> str | None:
        text = _text(_at(whole, path)) if path else None
        return shortened(self._redact(text), _QUOTED) if text else None

    def quoted(self, whole: Any) -> str:
        text = whole if isinstance(whole, str) else json.dumps(whole, default=repr, skipkeys=True)
        return shortened(self._redact(text), _QUOTED)

    def of_function(self, function: Callable[[Any], Any], request: Any) -> Reply:
        """Return a function's reply. It may give the answer itself, or all that a service would send."""
        try:
            whole = function(request)
        except Exception as problem:
            return Reply(failure=type(problem).__name__, detail=self.quoted(str(problem)))
        if (answer := _text(whole)) is not None:
            return Reply(answer=answer) if len(answer) <= limits.REPLY_BYTES else Reply(failure="too large")
        return self.read(whole.model_dump() if hasattr(whole, "model_dump") else whole, request)
