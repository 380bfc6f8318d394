"""A typed reading of the parameters that results store.

Unlike a run's own schema, it accepts a backend that is not installed and a file that is gone.
"""

from typing import Any

from pydantic import BaseModel

from reporting.results.limits import Accuracy, Gate


class Runtime(BaseModel):
    adb: str | None = None


class Settings(BaseModel):
    audio: str | tuple[str, ...] = ""
    limit: int | None = None
    limit_minutes: float | None = None
    embed_audio: bool = False
    variants: tuple[dict[str, Any], ...] = ()
    runtime: Runtime = Runtime()
    threads: int | None = None
    max_seconds: float | None = None
    decide_seconds: float | None = None
    accuracy: Accuracy = Accuracy()
    gate: Gate = Gate()
    max_size_mb: float | None = None
    max_memory_mb: float | None = None
