"""Which interpreter exports a variant, and which runs it. Nothing here installs anything."""

import re

from reporting.backends.registry import delegate_named, runs_on_executorch
from reporting.config.run import Params
from reporting.config.variant import Runtime, Variant
from reporting.system.environments.managed import Environment, Purpose
from reporting.system.environments.releases import FIRST_STANDALONE, numbers_of
from reporting.system.installed import has_cpu_torch, own_version
from reporting.system.leases import hold


def exporter_environment(params: Params, variant: Variant) -> Environment | None:
    """None if nothing is exported, or if the tool's own interpreter or `export_python` does it."""
    if not runs_on_executorch(variant.backend) or variant.program or variant.export_python:
        return None
    backend = delegate_named(variant.backend)
    purpose: Purpose = "gpu-exporter" if backend.exports_on_gpu else "exporter"
    executorch = params.executorch_of(variant)
    if backend.exports_on_gpu and has_cpu_torch():
        return Environment.of(executorch or FIRST_STANDALONE, purpose)
    return Environment.of(executorch, purpose) if executorch and executorch != _own_release() else None


def runtime_environment(params: Params, variant: Variant) -> Environment | None:
    """None if the tool's own interpreter runs it, or whatever `runtime` names."""
    runtime = params.runtime_of(variant)
    if not runs_on_executorch(variant.backend) or runtime.is_whole:
        return None
    backend, executorch, own = delegate_named(variant.backend), params.executorch_of(variant), _own_release()
    if not executorch and not runtime.library and backend.first_release and predates(own, backend.first_release):
        executorch = backend.first_release
    if not executorch or executorch == own:
        return None
    return exporter_environment(params, variant) or Environment.of(executorch, "runtime")


def tracer_environment(params: Params, variant: Variant) -> Environment | None:
    """Where to trace a variant that a published runtime without the event tracer has timed."""
    if not runs_on_executorch(variant.backend) or params.runtime_of(variant) != Runtime():
        return None
    managed = runtime_environment(params, variant)
    timed_on = managed.release.version if managed else _own_release()
    return Environment.of(FIRST_STANDALONE, "runtime") if predates(timed_on, FIRST_STANDALONE) else None


def runtime_of(params: Params, variant: Variant) -> Runtime:
    runtime, environment = params.runtime_of(variant), runtime_environment(params, variant)
    if environment is None:
        return runtime
    hold(environment.folder)  # A notebook may reuse the device setup of a process that has ended.
    return runtime.model_copy(update={"python": environment.python})


def predates(version: str | None, release: str) -> bool:
    return version is not None and numbers_of(version) < numbers_of(release)


def _own_release() -> str | None:
    """None for a build of the user's own, whose version does not tell what it holds."""
    version = own_version("executorch")
    return version if re.fullmatch(r"\d+\.\d+\.\d+", version) else None
