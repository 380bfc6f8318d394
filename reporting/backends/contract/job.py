"""One variant as a worker needs it: plain data that a bundle can carry."""

from dataclasses import dataclass, field
from typing import Any

from reporting.backends.contract.runtime import RuntimePaths
from reporting.backends.registry import api_of


@dataclass(kw_only=True)
class Job:
    """An exported variant has a program, and the reference a model folder."""

    name: str
    backend: str
    precision: str
    api: str = ""
    """The kind of device that it runs on. By default, its backend's."""
    runtime: RuntimePaths = field(default_factory=RuntimePaths)
    program: str | None = None
    data: str | None = None
    """The .ptd with a program's weights."""
    companions: list[str] = field(default_factory=list)
    """Further files, which the engine expects beside the program under their own names."""
    model_folder: str | None = None
    recipe: dict[str, Any] | None = None
    """What a simulation makes of that model."""
    weights: str = ""
    """The model's fingerprint. Variants that share it share a reference."""
    leads: bool = False
    """It is that reference: the others' divergence is measured at the steps that it took."""
    tokenizer: str | None = None
    """Where it is not the plan's."""

    def __post_init__(self) -> None:
        self.api = self.api or api_of(self.backend, {})
