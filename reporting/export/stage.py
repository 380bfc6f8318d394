"""The export stage: every variant's program, from the cache or from processes that run side by side."""

import functools
import math
import shutil
import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from reporting.backends.contract.devices import Target
from reporting.backends.contract.recipe import Recipe
from reporting.backends.contract.variant import for_each_remaining, options_of
from reporting.backends.devices.machine import available_memory
from reporting.backends.registry import backend_named, finding
from reporting.config.run import Params
from reporting.export import cache
from reporting.export.calibrating import prepare_calibration, recipe_of
from reporting.export.child import POLL_S, ExportProcess
from reporting.export.exporter import require_exporter
from reporting.export.installation import Prerequisites
from reporting.export.ready_program import adopt_program
from reporting.parakeet.config import Config
from reporting.parakeet.quantization import own_files
from reporting.parakeet.source import ModelFiles, resolve_model
from reporting.parakeet.standins import tensor_shapes
from reporting.results.from_json import from_dict
from reporting.results.schema import Device, Export, Method, Results, VariantResult
from reporting.system.cores import usable_cores
from reporting.system.errors import ReportError
from reporting.system.paths import cache_folder
from reporting.system.progress import Progress, Step, silent

_INTERPRETER_BYTES, _GPU_CONTEXT_BYTES = 900_000_000, 1_500_000_000
_WAITING = Step("Waiting for another run that makes the same export")


@dataclass(frozen=True)
class Needs:
    disk_bytes: int
    memory_bytes: int
    gpu_bytes: int
    """If it is compiled on a GPU."""


def estimate(recipe: Recipe, config: Config) -> Needs:
    weights = sum(math.prod(shape) for _, shape in tensor_shapes(config))
    float_bytes = 2 if recipe.precision == "fp16" or recipe.force_fp16 else 4
    file = weights * float_bytes
    if recipe.weight_bits:
        narrowed = len(recipe.keep_float) / config.layers + 0.15 * (6 - len(recipe.quantize))
        file = int(weights * (recipe.weight_bits / 8 + 0.3) + file * min(narrowed, 1))
    # Stamping holds the file and one layer's lowering; lowering every layer holds several copies of the float model.
    working = file + weights * 2 if recipe.is_stamped else weights * 14
    if recipe.budget_mb:
        file = max(file, min(int(recipe.budget_mb * 1e6), weights * float_bytes))
        working += weights * 6  # The backward pass holds the whole float model, with its activations.
    if recipe.edit:
        working += weights * 4
    # The GPU holds the weights as they were read, as the kernels arrange them, and as the compiler copies them.
    return Needs(file, _INTERPRETER_BYTES + working, _GPU_CONTEXT_BYTES + 3 * file)


def gpu_memory_of(device: Device) -> float:
    return float(device.details["memory"].removesuffix(" GiB")) * 2**30


@dataclass
class _Task:
    variant: VariantResult
    model: ModelFiles
    recipe: Recipe
    python: Path | None
    exporter: dict[str, str]
    gpu: Target | None
    key: str
    needs: Needs
    job: ExportProcess | None = None
    held: ExitStack = field(default_factory=ExitStack)


def export_variants(params: Params, results: Results, progress: Progress) -> None:
    exporter_of, prerequisites = functools.cache(require_exporter), Prerequisites(params, progress)
    models = resolve_models(params, progress)
    used = [model.info for model in models.values()]
    results.model = next((model for model in used if model.name == params.model), used[0])
    for variant in results.variants:
        variant.model = None if models[variant.name].info == results.model else models[variant.name].info
        variant.simulated = options_of(variant).is_simulated
    prepare_calibration(params, results, models, progress)
    tasks = []

    def prepare(variant: VariantResult) -> None:
        options, model = options_of(variant), models[variant.name]
        if options.program:
            adopt_program(variant, model.config, params.export_timeout)
        elif not options.is_eager:
            recipe, python = recipe_of(variant, params.max_seconds), prerequisites.exporter(variant)
            exporter = exporter_of(python, recipe.backends)
            gpu = backend_named(recipe.backend).export_gpu(params.gpu, recipe.precision)
            key = _key_of(variant, recipe, model, exporter | (gpu.made_for if gpu else {}))
            tasks.append(_Task(variant, model, recipe, python, exporter, gpu, key, estimate(recipe, model.config)))

    for_each_remaining(results.variants, prepare)
    _check_disk(tasks)
    try:
        _Queue(tasks, params, progress).run()
    finally:
        for task in tasks:
            task.held.close()


def _key_of(variant: VariantResult, recipe: Recipe, model: ModelFiles, exporter: dict[str, str]) -> str:
    """Raises MissingRequirement for an export that is neither stored nor possible here."""
    # The calibration audio counts by its content, wherever the cache lies.
    recipe = replace(recipe, calibration=variant.calibration.key if variant.calibration else None)
    key = cache.key_of(recipe, model.info.fingerprint, exporter)
    if not cache.is_stored(key):
        backend_named(recipe.backend).check_exporter(exporter)
    return key


def _check_disk(tasks: list[_Task]) -> None:
    needed = sum({task.key: task.needs.disk_bytes for task in tasks if not cache.is_stored(task.key)}.values())
    free = shutil.disk_usage(cache_folder("exports")).free
    if needed > free:
        raise ReportError(
            f"Not enough disk space: the exports need about {needed / 1e6:,.0f} MB, and {cache_folder('exports')} has "
            f"{free / 1e6:,.0f} MB. Run `parakeet-report cache --prune`, or set PARAKEET_REPORT_CACHE to another disk."
        )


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
            time.sleep(POLL_S)

    def _close(self, task: _Task, summary: str) -> None:
        task.held.close()
        self.open.remove(task)
        self.progress(Step(f"Export {self.total - len(self.open)}/{self.total}, {task.variant.name}: {summary}"))

    def _start(self, task: _Task) -> Export | None:
        """Returns the export if the cache has it."""
        running = [other for other in self.open if other.job]
        needed = task.needs.memory_bytes + sum(other.needs.memory_bytes for other in running)
        on_gpu = sum(other.needs.gpu_bytes for other in (task, *running) if other.gpu)
        clash = task.gpu and on_gpu > gpu_memory_of(task.gpu.device)
        if running and (len(running) >= len(usable_cores()) or needed > self.memory or clash):
            return None
        if (lock := cache.try_lock(task.key)) is None:
            return None
        task.held.callback(lock.release)
        is_stale = own_files.have_changed(cache_folder("exports") / task.key)
        if not is_stale and (export := cache.lookup(task.key)):
            export.cached = True
            return export
        if needed > self.memory:
            amounts = f"about {needed / 1e9:.1f} GB, and {self.memory / 1e9:.1f} GB is free"
            raise ReportError(f"Not enough memory: the export needs {amounts}.")
        if cache.is_stored(task.key) and not is_stale:
            task.variant.warnings.append("Its cached export was damaged, and has been rebuilt.")
        folder = cache.scratch_folder(task.key)
        task.held.callback(shutil.rmtree, folder, ignore_errors=True)
        request = {"model": str(task.model.folder), "recipe": asdict(task.recipe), "threads": self.threads}
        settings = finding(task.recipe.backend) | (task.gpu.environment if task.gpu else {})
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
            methods=from_dict(list[Method], outcome["methods"]),
            quantized_share=outcome["quantized_share"],
            libraries=task.exporter,
            made_for=task.gpu.made_for if task.gpu else {},
            notes=outcome["notes"],
        )
        return cache.commit(job.folder, export, task.variant, task.model.info.name)


def resolve_models(params: Params, progress: Progress = silent) -> dict[str, ModelFiles]:
    """By variant name. A model that no variant uses is not fetched, even the run's."""
    names = {variant.name: params.model_of(variant) for variant in params.variants}
    models = {name: resolve_model(name, progress) for name in dict.fromkeys(names.values())}
    return {variant: models[name] for variant, name in names.items()}
