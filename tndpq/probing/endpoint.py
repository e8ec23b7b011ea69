"""A service behind a URL. Only that URL is called: no redirect is followed, and no proxy is used."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, quote, urlsplit

from tndpq import limits
from tndpq.errors import TndpqError, missing_extra
from tndpq.probing.replies import Reply, ReplyReader
from tndpq.probing.runner import Ask
from tndpq.probing.settings import CallSettings

if TYPE_CHECKING:
    import httpx2

_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_SECRET = re.compile(r"auth|(?<![a-z])(api)?key|token(?!s)|secret|passw|cookie|^sig", re.IGNORECASE)
_SECRET_SETTING = re.compile(r"api[_-]?key|(access|auth|api)[_-]?token|secret|password", re.IGNORECASE)
_HEADER = re.compile(r"[A-Za-z0-9_-]+")
_SHORTEST_KEY, _PIECE = 4, 12
"""A service may quote a key in part, so each piece of this length is hidden."""
_USE_A_VARIABLE = 'under [call.headers], write Authorization = "Bearer ${VARIABLE}", and set that variable'
_ALWAYS = {
    "Content-Type": "application/json",
    "Cache-Control": "no-cache, no-store",
    "Accept-Encoding": "identity",
}


class Endpoint:
    """Refuses a key that is written in the plan. The environment is read only to `connect`."""

    def __init__(self, call: CallSettings, url: str) -> None:
        self._call, self.url, self._keys = call, url, set[str]()
        _require_url(url)
        for name, value in call.headers.items():
            if not _HEADER.fullmatch(name) or name.lower() in ("host", "content-length"):
                raise TndpqError("usage", f"a plan cannot set the header `{name}`")
            if _SECRET.search(name) and not _VARIABLE.search(value):
                raise TndpqError("usage", f"the header `{name}` names no variable", _USE_A_VARIABLE)
        for name, value in call.body.items() if isinstance(call.body, dict) else ():
            if _SECRET_SETTING.fullmatch(name) and isinstance(value, str):
                raise TndpqError("usage", f"the body has `{name}`, and a body is logged", _USE_A_VARIABLE)
        self._reader = ReplyReader(call, self._redacted)

    @property
    def variables(self) -> list[str]:
        """Those of the environment that would be sent."""
        found = (match for value in self._call.headers.values() for match in _VARIABLE.finditer(value))
        return [*dict.fromkeys(match[1] or match[2] for match in found)]

    @contextmanager
    def connect(self) -> Iterator[Ask]:
        try:
            import httpx2
        except ImportError:
            raise missing_extra("probe", "calling a URL") from None
        headers = httpx2.Headers(_ALWAYS)
        headers.update({name: self._header(name, value) for name, value in self._call.headers.items()})
        with httpx2.Client(
            headers=headers,
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # Calls share no session.
            timeout=self._call.timeout,
            limits=httpx2.Limits(max_keepalive_connections=limits.CONCURRENCY, keepalive_expiry=1),
            follow_redirects=False,
            trust_env=False,
        ) as client:
            yield lambda request: self._ask(client, request)

    def _header(self, name: str, written: str) -> str:
        def key(match: re.Match[str]) -> str:
            if not (value := os.environ.get(variable := match[1] or match[2], "").strip()):
                raise TndpqError(
                    "usage", f"the header `{name}` needs the variable {variable}, which is not set"
                )
            self._keys |= _pieces(value)
            return value

        if not ((value := _VARIABLE.sub(key, written).strip()).isascii() and value.isprintable()):
            raise TndpqError("usage", f"the header `{name}` would have a character that HTTP does not allow")
        return value

    def _redacted(self, text: str) -> str:
        found = (re.finditer(re.escape(piece), text) for piece in self._keys if piece in text)
        parts, end = list[str](), 0
        for start, stop in sorted(match.span() for matches in found for match in matches):
            parts += [text[end:start], "[key]"] if start >= end else []
            end = max(end, stop)
        return "".join(parts) + text[end:]

    def _ask(self, client: "httpx2.Client", request: Any) -> Reply:
        import httpx2

        deadline, raw = time.monotonic() + self._call.timeout, bytearray()
        try:
            with client.stream("POST", self.url, content=json.dumps(request).encode()) as response:
                for chunk in response.iter_bytes():
                    raw += chunk
                    if len(raw) > limits.REPLY_BYTES or time.monotonic() > deadline:
                        return Reply(failure="too large" if len(raw) > limits.REPLY_BYTES else "timed out")
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as problem:
            return Reply(failure="no connection", detail=self._reader.quoted(str(problem)), sent=False)
        except httpx2.TimeoutException:
            return Reply(failure="timed out")
        except (httpx2.HTTPError, httpx2.InvalidURL) as problem:
            return Reply(failure="broken reply", detail=self._reader.quoted(str(problem)))
        whole: Any = raw.decode("utf-8-sig", "replace")
        with suppress(ValueError, RecursionError):
            whole = json.loads(whole)
        if response.is_success:
            return self._reader.read(whole, request)
        if (status := response.status_code) in self._call.refusals:
            return Reply(answer=f"HTTP {status}")
        detail = "a redirect is never followed" if 300 <= status < 400 else self._reader.quoted(whole)
        wait = _seconds(response.headers.get("Retry-After", ""))
        return Reply(failure=f"HTTP {status}", detail=detail, status=status, wait=wait)


def _pieces(value: str) -> set[str]:
    """Return the pieces of a key as a reply may spell it. The variable may hold `Bearer` too."""
    keys = [key for key in (value, value.split()[-1]) if len(key) >= _SHORTEST_KEY]
    spelt = (text for key in keys for text in (key, json.dumps(key)[1:-1], quote(key, "", errors="replace")))
    return {text[at : at + _PIECE] for text in spelt for at in range(max(len(text) - _PIECE, 0) + 1)}


def _require_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        (parts.hostname or "").encode("idna")
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or re.search(r"[\s{}$]", url):
        advice = 'write one such as "http://127.0.0.1:8080/v1/chat/completions"; nothing is filled into it'
        raise TndpqError("usage", "the plan's `url` is no plain http or https address", advice)
    if "@" in parts.netloc or any(_SECRET.search(name) for name, _ in parse_qsl(parts.query)):
        raise TndpqError("usage", "the plan's `url` seems to hold a key, and it is logged", _USE_A_VARIABLE)


def _seconds(retry_after: str) -> float | None:
    """Return how long `Retry-After` says to wait. It is a number of seconds, or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return None
