"""GitHub's REST API, as far as a comment needs it, with the waits that GitHub documents."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.client import HTTPException
from itertools import count
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from reporting.system.errors import ReportError

PAGE = 100
ATTEMPTS = 6
# A rate limit's window is an hour.
_LONGEST_WAIT_S = 3700
_TIMEOUT_S = 30
T = TypeVar("T")


class Refused(ReportError):
    """The token lacks a permission."""


class Transient(ReportError):
    """The same request may succeed later: after `wait_s` if GitHub said when, else after a growing wait."""

    def __init__(self, message: str, wait_s: float | None = None, first_wait_s: float = 1) -> None:
        super().__init__(message)
        self.wait_s, self.first_wait_s = wait_s, first_wait_s


def with_retries(action: Callable[[], T]) -> T:
    """Past the last attempt the error is no longer Transient, so that retries within retries do not multiply."""
    attempt, waited = 1, 0.0
    while True:
        try:
            return action()
        except Transient as error:
            wait = error.first_wait_s * 2 ** (attempt - 1) if error.wait_s is None else max(error.wait_s, 1)
            attempt, waited = attempt + 1, waited + wait
            if attempt > ATTEMPTS or waited > _LONGEST_WAIT_S:
                raise ReportError(str(error)) from error
            print(f"{error} Trying again in {wait:.0f} s.", flush=True)
            time.sleep(wait)


@dataclass(frozen=True)
class Api:
    address: str
    token: str = field(repr=False)

    def get(self, path: str) -> Any:
        return with_retries(lambda: self.send("GET", path))

    def each(self, path: str, **query: str) -> Iterator[Any]:
        for page in count(1):
            items = self.get(f"{path}?{urlencode({**query, 'per_page': PAGE, 'page': page})}")
            yield from items
            if len(items) < PAGE:
                return

    def send(self, method: str, path: str, **content: str) -> Any:
        """One attempt. A write whose answer was lost may have taken effect, so its caller looks before trying again."""
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        body = json.dumps(content).encode() if content else None
        request = Request(self.address + path, body, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urlopen(request, timeout=_TIMEOUT_S) as response:
                return json.load(response)
        except HTTPError as error:
            raise _error_for(error, f"GitHub answered {method} {path} with {error.code} {error.reason}.") from error
        except (OSError, ValueError, HTTPException) as error:
            raise Transient(f"GitHub gave no usable answer to {method} {path}: {error}.") from error


def _error_for(answer: HTTPError, message: str) -> ReportError:
    if answer.code not in (403, 429) and answer.code < 500:
        return ReportError(message)
    if (after := answer.headers.get("retry-after", "")).isdecimal():
        return Transient(message, int(after))
    reset = answer.headers.get("x-ratelimit-reset", "")
    if answer.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return Transient(message, int(reset) + 1 - time.time())
    if answer.code >= 500:
        return Transient(message)
    if answer.code == 429 or b"rate limit" in answer.read().lower():
        return Transient(message, first_wait_s=60)
    return Refused(message)
