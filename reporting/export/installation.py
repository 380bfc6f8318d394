"""Installs what a variant needs and this machine lacks: an extra of the tool, and environments."""

from importlib import invalidate_caches
from pathlib import Path

from reporting.backends.contract.runtime import missing_packages
from reporting.backends.registry import backend_named, delegate_named, outside_folder
from reporting.config.interpreters import exporter_environment, predates, runtime_environment
from reporting.config.run import Params
from reporting.config.variant import Variant
from reporting.results.schema import VariantResult
from reporting.system.environments.checkout import install_extra
from reporting.system.environments.managed import Environment, provide
from reporting.system.errors import MissingRequirement
from reporting.system.installed import has_cpu_torch
from reporting.system.progress import Progress


class Prerequisites:
    """Each method raises MissingRequirement. What has failed for one variant is not tried again for the next."""

    def __init__(self, params: Params, progress: Progress) -> None:
        self._params, self._progress = params, progress
        self._variants = {variant.name: variant for variant in params.variants}
        self._failures: dict[Environment, MissingRequirement] = {}

    def needed_to_run(self) -> bool:
        return any(_missing_extra(each) or runtime_environment(self._params, each) for each in self._params.variants)

    def extra(self, outcome: VariantResult) -> None:
        if extra := _missing_extra(self._variants[outcome.name]):
            install_extra(extra, self._progress)
            invalidate_caches()

    def exporter(self, outcome: VariantResult) -> Path | None:
        """The exporting interpreter, unless it is this one."""
        variant = self._variants[outcome.name]
        environment = exporter_environment(self._params, variant)
        return self._provide(environment, outcome) if environment else variant.export_python

    def runtime(self, outcome: VariantResult) -> None:
        variant = self._variants[outcome.name]
        if environment := runtime_environment(self._params, variant):
            backend, release = delegate_named(variant.backend), environment.release
            is_published = not release.digest and not self._params.runtime_of(variant).library
            if is_published and (backend.first_release is None or predates(release.version, backend.first_release)):
                backend.require_registered([], f"ExecuTorch {release.version}")
            self._provide(environment, outcome)

    def _provide(self, environment: Environment, outcome: VariantResult) -> Path:
        if environment.purpose == "gpu-exporter" and not environment.is_ready:
            # Gigabytes are not fetched for an export that has no GPU or no compiler.
            backend_named(outcome.backend).export_gpu(self._params.gpu, outcome.precision)
            backend_named(outcome.backend).check_exporter({"torch": environment.release.torch or ""})
        if environment not in self._failures:
            try:
                return provide(environment, self._progress)
            except MissingRequirement as error:
                self._failures[environment] = error
        raise self._failures[environment]


def _missing_extra(variant: Variant) -> str | None:
    """The tool has an extra for each of its backends that needs one, under the backend's name."""
    backend = backend_named(variant.backend)
    if variant.options.is_eager:
        return "torch-cuda" if variant.options.api != "cpu" and has_cpu_torch() else None
    is_missing = missing_packages([*backend.packages, *backend.export_packages])
    return backend.name if is_missing and not outside_folder(backend) else None
