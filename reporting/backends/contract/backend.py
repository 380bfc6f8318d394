"""All that the rest of the code may ask of a backend.

A description imports only the standard library, so that `check` stays quick and a bundle needs only numpy. It names
its heavy parts as "module:attribute", where a leading dot means its own folder, and they are imported on first use.
"""

from collections.abc import Mapping

from reporting.backends.contract.devices import Target
from reporting.backends.contract.options import Option
from reporting.backends.contract.runtime import RuntimeChecker, RuntimePaths, require_packages
from reporting.results.schema import VariantResult


class Backend:
    name: str
    """The first word of a variant's name, in lower case."""
    title: str
    precisions: tuple[str, ...] = ("fp32",)
    options: Mapping[str, Option] = {}
    """The keys of a variant that it takes, besides those that every variant has."""
    api = "cpu"
    """The kind of device that it computes on: `cpu`, `vulkan`, `cuda`, or a "module:Class" of its own `Devices`."""

    packages: tuple[str, ...] = ()
    """The pip packages that its engine needs."""
    export_packages: tuple[str, ...] = ()
    """Those that its export needs. Their versions are in the cache key, and so is the code of a "package/folder"."""

    builder: str | None = None
    """A function of (model folder, recipe, output folder, progress) that writes an export and returns a `Built`.

    The reference has none, since it runs the model's own files.
    """
    files: tuple[str, ...] = ()
    """What an export consists of: the program's name, then patterns for the files beside it."""
    app_engine: str | None = None
    """A function of (program, threads, library) that opens its engine. Without one, its exports cannot be shipped."""
    loader = "reporting.backends.contract.job:Loader"
    """The `Loader` that opens its engine in a worker, if that takes more than calling `app_engine`."""

    def export_gpu(self, gpu: str | None, precision: str) -> Target | None:
        """The GPU that an export is compiled on and for, if it needs one. `gpu` is the run's parameter."""
        return None

    def check_exporter(self, libraries: Mapping[str, str]) -> None:
        """Raises MissingRequirement if an export cannot be made here, given the exporter's library versions."""
        require_packages(self.title, self.export_packages)

    def check_runtime(self, checker: RuntimeChecker, runtime: RuntimePaths, api: str) -> str:
        """One line on what will run a variant. Raises MissingRequirement."""
        require_packages(self.title, self.packages)
        return " and ".join(self.packages)

    def check(self, variant: VariantResult, max_seconds: float) -> list[str]:
        """Refuses a variant whose export, device or runtime would make it wrong, or not what its name says.

        It is called whenever one more of these is known. MissingRequirement stops the run unless the variant is
        optional, and any other ReportError fails the variant. It returns notes for the report.
        """
        return []

    def doubts_long_input(self, variant: VariantResult, max_seconds: float) -> bool:
        """Whether its runtime may be one that is silently wrong on long audio. The run then tests it on such audio."""
        return False
