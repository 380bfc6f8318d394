"""Keeps credentials out of the text that a run folder quotes: errors, logs and notebook outputs."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from reporting.results.schema import Results
from reporting.system.children import is_secret
from reporting.system.files import write_text

_SECRET_SHAPES = (r"(?<=://)[^/\s@]+(?=@)", r"\bhf_[A-Za-z0-9]{30,}")
_SHORTEST_SECRET = 8


def redactor() -> Callable[[str], str]:
    secrets = [v for name, v in os.environ.items() if is_secret(name) and len(v) >= _SHORTEST_SECRET]
    pattern = re.compile("|".join([*map(re.escape, sorted(secrets, key=len, reverse=True)), *_SECRET_SHAPES]))
    return lambda text: pattern.sub("[redacted]", text)


def redact_results(results: Results) -> None:
    redact = redactor()
    results.warnings = [redact(warning) for warning in results.warnings]
    if results.failure:
        results.failure.message = redact(results.failure.message)
    for variant in results.variants:
        variant.error = variant.error and redact(variant.error)
        variant.log_tail = variant.log_tail and redact(variant.log_tail)
        variant.warnings = [redact(warning) for warning in variant.warnings]
    for machine in results.machines:
        for attempt in machine.drivers:
            attempt.error = attempt.error and redact(attempt.error)


def redact_logs(folder: Path) -> None:
    redact = redactor()
    for log in filter(Path.is_file, folder.rglob("*.log")):
        text = log.read_text(encoding="utf-8", errors="replace")
        if (clean := redact(text)) != text:
            try:
                write_text(log, clean)
            except OSError:
                with suppress(OSError):
                    log.unlink()
