"""A variant's keys as typed values, its backend's checks of it, and what follows when it lacks something."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from reporting.backends.contract.recipe import Recipe
from reporting.backends.contract.runtime import RuntimePaths
from reporting.backends.registry import api_of, backend_named
from reporting.results.schema import VariantResult
from reporting.system.errors import MissingRequirement, ReportError


@dataclass(frozen=True, kw_only=True)
class Options(Recipe):
    """The keys that change the export, and those that say where and how the variant runs."""

    api: str = "cpu"
    model: str | None = None
    program: str | None = None
    export_python: str | None = None
    executorch: str | None = None
    runtime: RuntimePaths = field(default_factory=RuntimePaths)
    experiment: bool = False
    base: str | None = None
    optional: bool = False
    if_available: bool = False

    @classmethod
    def read(cls, keys: Mapping[str, Any]) -> "Options":
        known = {key.name: keys[key.name] for key in fields(cls) if key.name in keys}
        runtime = RuntimePaths(**(known.pop("runtime", None) or {}))
        return cls(**known, runtime=runtime, api=api_of(keys["backend"], keys))

    @property
    def is_eager(self) -> bool:
        """It runs in PyTorch, from the model's own files."""
        return backend_named(self.backend).builder is None

    @property
    def is_simulated(self) -> bool:
        return self.is_eager and bool(self.weight_bits or self.edit)


def keys_of(variant: VariantResult) -> dict[str, Any]:
    """Its stored keys, with those that were left to the device filled in."""
    keys = variant.options | {"backend": variant.backend, "precision": variant.precision}
    for key, option in backend_named(variant.backend).options.items():
        if option.by_device and keys.get(key) == option.values[0]:
            keys[key] = option.by_device(variant.device)
    return keys


def options_of(variant: VariantResult) -> Options:
    return Options.read(keys_of(variant))


def check_variant(variant: VariantResult, max_seconds: float) -> None:
    """Adds its backend's notes to the variant, or fails it. Raises MissingRequirement."""
    try:
        notes = backend_named(variant.backend).check(variant, max_seconds)
    except MissingRequirement:
        raise
    except ReportError as error:
        variant.fail(str(error))
    else:
        variant.warnings += [note for note in notes if note not in variant.warnings]


def for_each_remaining(variants: Iterable[VariantResult], step: Callable[[VariantResult], object]) -> None:
    """Of those that have not failed. One for which `step` raises MissingRequirement is skipped, and the rest go on."""
    remaining = [variant for variant in variants if variant.status == "ok"]
    for variant in remaining:
        try:
            step(variant)
        except MissingRequirement as error:
            variant.status, variant.error = "skipped", str(error)
    stop_if_any_is_skipped(remaining)


def stop_if_any_is_skipped(variants: Iterable[VariantResult]) -> None:
    """Unless it is optional."""
    if causes := causes_of(each for each in variants if each.status == "skipped" and not options_of(each).optional):
        raise MissingRequirement("\n\n".join(causes))


def causes_of(variants: Iterable[VariantResult]) -> list[str]:
    """Each once, after the variants that it stops. An error with several causes has a paragraph for each."""
    stopped: dict[str, list[str]] = {}
    for variant in variants:
        for cause in str(variant.error).split("\n\n"):
            stopped.setdefault(cause, []).append(variant.name)
    return [f"{', '.join(names)}: {cause}" for cause, names in stopped.items()]
