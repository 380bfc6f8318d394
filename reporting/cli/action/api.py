"""GitHub's REST API, as far as a comment needs it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from reporting.system.errors import ReportError

PAGE = 100
_TIMEOUT_S = 30


class Refused(ReportError):
    """The token lacks a permission."""


@dataclass(frozen=True)
class Api:
    address: str
    token: str = field(repr=False)

    def call(self, method: str, path: str, **content: str) -> Any:
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        request = Request(
            self.address + path, json.dumps(content).encode() if content else None, headers, method=method
        )
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urlopen(request, timeout=_TIMEOUT_S) as response:
                return json.load(response)
        except HTTPError as error:
            kind = Refused if error.code == 403 else ReportError
            raise kind(f"GitHub answered {method} {path} with {error.code} {error.reason}.") from error
        except (OSError, ValueError) as error:
            raise ReportError(f"GitHub gave no usable answer to {method} {path}: {error}") from error

    def each(self, path: str, **query: str) -> Iterator[Any]:
        for page in count(1):
            items = self.call("GET", f"{path}?{urlencode({**query, 'per_page': PAGE, 'page': page})}")
            yield from items
            if len(items) < PAGE:
                return
