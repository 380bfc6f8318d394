"""What the rest of the code may ask of a backend.

A description imports only the standard library, so that `check` stays quick and a bundle needs only numpy. It names
its heavy parts as "module:attribute", where a leading dot means its own folder, and `load` imports them on first use.
"""

import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from reporting.backends.contract.runtime import RuntimeChecker, RuntimePaths
from reporting.results.schema import Device, Machine, VariantResult
from reporting.system.errors import MissingRequirement

FOLDERS_VARIABLE = "PARAKEET_REPORT_BACKENDS"


class Published(NamedTuple):
    """Upstream's own figures for 8da4w on a phone."""

    name: str
    force_fp16: bool
    size_bytes: float
    seconds: float
    encoder_rate: float
    decoder_rate: float


class Backend:
    name: str
    """The first word of a variant's name, in lower case."""
    title: str
    precisions: tuple[str, ...] = ("fp32",)
    options: tuple[str, ...] = ()
    """The keys of a variant that it takes, besides those that every variant has."""
    partitioner: str | None = None
    """The pydantic schema of the `partitioner` key."""
    packages: tuple[str, ...] = ()
    """The modules that its engine imports."""
    export_packages: tuple[str, ...] = ()
    """Those that its export imports, besides torch and ExecuTorch. Their versions are part of the cache key."""
    extra: str | None = None
    """The extra of parakeet-report that installs both."""

    is_reference = False
    """It runs the model's own files in transformers, with no export."""
    is_plain_cpu = False
    """Its fp32 export is trusted first when no reference ran, and it may run methods of another backend's program."""
    published: tuple[Published, ...] = ()

    devices: str | None = None
    """The `device.api.Devices` that finds and proves its devices. With none, it runs on the CPU."""
    has_drivers = False
    """Its survey lists the drivers that it tried, and `doctor` shows its device."""
    loader: str
    """The `engine.loader.Loader` that opens its engine in a worker."""
    simulator: str
    """The same, for the variants that it `simulates`."""

    builder: str
    """A function of (model folder, recipe, output folder, progress) that writes the files and returns a `Built`."""
    modules = "reporting.backends.contract.modules:Modules"
    """The `Modules` that arrange the model's graph for it."""
    files: tuple[str, ...] = ()
    """What an export consists of: the program's name, then patterns for the files beside it."""
    sources: tuple[str, ...] = ()
    """Folders of other packages, as "package/folder", whose code is part of the cache key."""
    stamps = False
    """An export lowers one encoder layer and copies it for the others."""
    exports_alone = False
    """Two of its exports may not run at once."""
    has_integer_kernels = True
    group_sizes: tuple[int, ...] = (32, 64, 128, 256)
    """How many 4-bit weights may share a scale. 0 stands for a whole row."""
    shares_weights = False
    """Two methods with equal weights store them once."""

    @property
    def folder(self) -> Path:
        return Path(str(sys.modules[self._package].__file__)).parent

    @property
    def _package(self) -> str:
        return str(sys.modules[type(self).__module__].__package__)

    @property
    def is_built_in(self) -> bool:
        return self._package.startswith("reporting.backends.")

    @property
    def environment(self) -> dict[str, str]:
        """For its child processes. They may run under an interpreter in which the backend is not installed."""
        return {} if self.is_built_in else {FOLDERS_VARIABLE: str(self.folder)}

    def load(self, part: str) -> Any:
        module, _, attribute = part.partition(":")
        return getattr(import_module(module, self._package), attribute)

    def api_of(self, options: Mapping[str, Any]) -> str:
        """`cpu`, or the backend whose devices a variant with these options runs on."""
        return self.name if self.devices else "cpu"

    def simulates(self, options: Mapping[str, Any]) -> bool:
        """Whether a variant with these options only imitates an export's arithmetic."""
        return False

    def missing_packages(self, exporting: bool = False) -> list[str]:
        return [name for name in (*self.packages, *self.export_packages * exporting) if not find_spec(name)]

    def missing_extra(self, options: Mapping[str, Any]) -> str | None:
        """The extra that a variant with these options needs and this interpreter lacks."""
        return self.extra if self.missing_packages(exporting=True) else None

    def require_packages(self, exporting: bool = False) -> None:
        if missing := self.missing_packages(exporting):
            wanted = f"'parakeet-report[{self.extra}]'" if self.extra else " ".join(missing)
            raise MissingRequirement(f"{self.title} needs {' and '.join(missing)}. Run: pip install {wanted}")

    def check_runtime(self, checker: RuntimeChecker, runtime: RuntimePaths, options: Mapping[str, Any]) -> str:
        """One line on what will run a variant. Raises MissingRequirement."""
        self.require_packages()
        return " and ".join(self.packages)

    def place(self, method: str, decoder_backend: str | None) -> str:
        """The backend that runs this method of its program."""
        return self.name

    def export_facts(self, gpu: str | None) -> dict[str, str]:
        """What an export depends on besides its recipe, model and code. `gpu` is the run's parameter."""
        return {}

    def export_environment(self, gpu: str | None) -> dict[str, str]:
        return self.environment

    def require_toolchain(self, exporter: Mapping[str, str]) -> None:
        """Raises MissingRequirement if an export could not be made here. `exporter` holds library versions."""

    def check_export(self, variant: VariantResult) -> None:
        """Fails a variant whose files are not what its name says."""

    def check_device(self, variant: VariantResult, device: Device) -> list[str]:
        """Warnings before measuring. Raises MissingRequirement if the variant must not run on this device."""
        return []

    def check_measured(self, variant: VariantResult, longest_seconds: float, max_seconds: float) -> list[str]:
        """Warnings about the runtime that has measured the variant, given its longest call and its export's bound."""
        return []

    def lacks(self, variant: VariantResult, device: Device) -> list[str]:
        """What the variant relies on and the device does not support, each with its consequence."""
        return []

    def restate(self, message: str, machine: Machine) -> str:
        """A stored run's failure, with today's advice if an earlier release's was misleading."""
        return message
