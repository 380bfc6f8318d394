"""The export stage: every variant's program, from the cache or from processes that run side by side."""

import functools
import shutil
import tempfile
import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from reporting.backends.contract.recipe import Recipe
from reporting.backends.devices.machine import available_memory, usable_cores
from reporting.backends.registry import backend_named
from reporting.config.run import Params
from reporting.export import cache
from reporting.export.calibrating import prepare_calibration, recipe_of
from reporting.export.child_process import ExportProcess
from reporting.export.installation import Provisions
from reporting.export.models import record_models, resolve_models
from reporting.export.needs import Needs, estimate
from reporting.export.versions import require_exporter
from reporting.parakeet.config import Config
from reporting.parakeet.families import FAMILIES
from reporting.parakeet.source import ModelFiles
from reporting.results.schema import Export, Method, Results, VariantResult
from reporting.system.errors import MissingRequirement, ReportError
from reporting.system.files import sha256_of
from reporting.system.paths import cache_folder
from reporting.system.progress import Progress, Step

_POLL_S = 0.1
_WAITING = Step("Waiting for another run that makes the same export")


@dataclass
class _Task:
    variant: VariantResult
    model: ModelFiles
    recipe: Recipe
    python: Path | None
    exporter: dict[str, str]
    made_for: dict[str, str]
    key: str
    needs: Needs
    job: ExportProcess | None = None
    held: ExitStack = field(default_factory=ExitStack)


def export_variants(params: Params, results: Results, progress: Progress) -> None:
    variants = [v for v in results.variants if v.status == "ok" and not backend_named(v.backend).is_reference]
    exporter_of, provisions = functools.cache(require_exporter), Provisions(params, progress)
    models = resolve_models(params, progress)
    record_models(params, results, models)
    for variant in results.variants:
        variant.simulated = backend_named(variant.backend).simulates(variant.options)
    prepare_calibration(params, results, models, progress)
    tasks = []
    for variant in variants:
        model = models[variant.name]
        if variant.options.get("program"):
            _adopt_program(variant, model.config, params)
            continue
        recipe = recipe_of(variant, params.max_seconds)
        python = provisions.exporter(variant)
        exporter = exporter_of(python, recipe.backends)
        try:
            made_for = backend_named(recipe.backend).export_facts(params.gpu)
            key = _key_of(variant, recipe, model, exporter | made_for)
        except MissingRequirement as error:
            variant.fail(str(error))
            variant.status = "skipped"
            if not variant.options.get("optional"):
                raise
            continue
        tasks.append(_Task(variant, model, recipe, python, exporter, made_for, key, estimate(recipe, model.config)))
    _check_disk(tasks)
    try:
        _Queue(tasks, params, progress).run()
    finally:
        for task in tasks:
            task.held.close()


def _key_of(variant: VariantResult, recipe: Recipe, model: ModelFiles, exporter: dict[str, str]) -> str:
    """Raises MissingRequirement for an export that is neither stored nor possible here."""
    backend = backend_named(recipe.backend)
    # The calibration audio counts by its content, wherever the cache lies.
    recipe = replace(recipe, calibration=variant.calibration.key if variant.calibration else None)
    key = cache.key_of(recipe, model.info.fingerprint, exporter)
    if not cache.is_stored(key):
        backend.require_packages(exporting=True)
        backend.require_toolchain(exporter)
    return key


def _check_disk(tasks: list[_Task]) -> None:
    needed = sum({task.key: task.needs.disk_bytes for task in tasks if not cache.is_stored(task.key)}.values())
    free = shutil.disk_usage(cache_folder("exports")).free
    if needed > free:
        raise ReportError(
            f"Not enough disk space: the exports need about {needed / 1e6:,.0f} MB, and {cache_folder('exports')} has "
            f"{free / 1e6:,.0f} MB. Run `parakeet-report cache --prune`, or set PARAKEET_REPORT_CACHE to another disk."
        )


def _methods(outcome: dict[str, Any]) -> list[Method]:
    return [Method(**method) for method in outcome["methods"]]


def _adopt_program(variant: VariantResult, config: Config, params: Params) -> None:
    program, data = cache.program_files(variant)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as held:
        job = ExportProcess(
            {"program": str(program), "backend": variant.backend},
            Path(folder),
            None,
            params.export_timeout,
            backend_named(variant.backend).environment,
        )
        held.callback(job.stop)
        try:
            while (outcome := job.poll()) is None:
                time.sleep(_POLL_S)
        except ReportError as error:
            variant.fail(str(error), job.log_tail)
            return
    names = {method["name"] for method in outcome["methods"]}
    if {name for family in FAMILIES for name in family.methods} & names != set(config.methods):
        variant.fail(f"{program.name} is not a {config.title} program. Set the variant's `model` to the one it holds.")
        return
    digest = sha256_of(program)
    variant.size_bytes = sum(file.stat().st_size for file in (program, data) if file)
    note = _check_label(variant, program, outcome["holds"])
    variant.export = Export(
        key=digest[:24], sha256=digest, size_bytes=variant.size_bytes, methods=_methods(outcome), notes=[note]
    )


def _check_label(variant: VariantResult, program: Path, holds: dict[str, Any]) -> str:
    """Fails a program that is not what its variant declares. Returns a note on what was verified."""
    declared, inputs = variant.options | {"precision": variant.precision}, holds.pop("inputs")
    # Weights that cannot be read may be quantized, but the type of the inputs still has to fit a float precision.
    known = holds or ({"precision": inputs} if variant.precision in ("fp32", "fp16") else {})
    if wrong := [key for key, value in known.items() if declared.get(key, value) != value]:
        has, says = (", ".join(f"{key}: {str(each[key]).lower()}" for key in wrong) for each in (known, declared))
        variant.fail(f"{program.name} has {has}, but the variant declares {says}. Declare what the file has.")
    if holds:
        return "A ready program: its precision was read from the file, and its weights are as the parameters declare."
    variant.warnings.append(
        f"Its precision, {variant.precision}, is as declared and unverified: the file does not show it."
    )
    return "A ready program: its precision and weights are as the parameters declare them."


class _Queue:
    """Lowering uses one core, so exports overlap as far as cores and memory allow, the slowest kinds first."""

    def __init__(self, tasks: list[_Task], params: Params, progress: Progress) -> None:
        self.open = sorted(tasks, key=lambda task: task.recipe.weight_bits is None)
        self.total, self.params, self.progress = len(tasks), params, progress
        self.memory = available_memory()
        self.threads = max(1, len(usable_cores()) // max(1, len(tasks)))

    def run(self) -> None:
        shown = None
        while self.open:
            for task in list(self.open):
                try:
                    export = self._collect(task, task.job) if task.job else self._start(task)
                except (ReportError, OSError) as error:
                    task.variant.fail(str(error), task.job.log_tail if task.job else None)
                    self._close(task, str(error))
                    continue
                if export:
                    task.variant.export, task.variant.size_bytes = export, export.size_bytes
                    how = "cached" if export.cached else f"exported in {export.seconds:.0f} s"
                    self._close(task, f"{export.size_bytes / 1e6:,.1f} MB, {how}")
            steps = "; ".join(f"{task.variant.name}: {task.job.step}" for task in self.open if task.job)
            if self.open and steps != shown:
                self.progress(Step("Exporting", note=steps) if steps else _WAITING)
            shown = steps
            time.sleep(_POLL_S)

    def _close(self, task: _Task, summary: str) -> None:
        task.held.close()
        self.open.remove(task)
        self.progress(Step(f"Export {self.total - len(self.open)}/{self.total}, {task.variant.name}: {summary}"))

    def _start(self, task: _Task) -> Export | None:
        """Returns the export if the cache has it."""
        running = [other for other in self.open if other.job]
        needed = task.needs.memory_bytes + sum(other.needs.memory_bytes for other in running)
        backend = backend_named(task.recipe.backend)
        clash = backend.exports_alone and any(other.recipe.backend == backend.name for other in running)
        if running and (len(running) >= len(usable_cores()) or needed > self.memory or clash):
            return None
        if (lock := cache.try_lock(task.key)) is None:
            return None
        task.held.callback(lock.release)
        if export := cache.lookup(task.key):
            export.cached = True
            return export
        if needed > self.memory:
            amounts = f"about {needed / 1e9:.1f} GB, and {self.memory / 1e9:.1f} GB is free"
            raise ReportError(f"Not enough memory: the export needs {amounts}.")
        if cache.is_stored(task.key):
            task.variant.warnings.append("Its cached export was damaged, and has been rebuilt.")
        folder = cache.scratch_folder(task.key)
        task.held.callback(shutil.rmtree, folder, ignore_errors=True)
        request = {"model": str(task.model.folder), "recipe": asdict(task.recipe), "threads": self.threads}
        settings = backend.export_environment(self.params.gpu)
        task.job = ExportProcess(request, folder, task.python, self.params.export_timeout, settings)
        task.held.callback(task.job.stop)
        return None

    def _collect(self, task: _Task, job: ExportProcess) -> Export | None:
        if (outcome := job.poll()) is None:
            return None
        export = Export(
            key=task.key,
            sha256="",
            size_bytes=0,
            seconds=job.seconds,
            methods=_methods(outcome),
            quantized_share=outcome["quantized_share"],
            libraries=task.exporter,
            made_for=task.made_for,
            notes=outcome["notes"],
        )
        return cache.commit(job.folder, export, task.variant, task.model.info.name)
