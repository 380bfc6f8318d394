"""Writes a bundle, and reads what came back from the measuring machine."""

import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reporting.backends.contract.backend import Backend
from reporting.backends.contract.job import Job
from reporting.backends.contract.runtime import RuntimePaths
from reporting.backends.registry import backend_named, outside_folder
from reporting.config.run import Params
from reporting.export.cache import export_files, identity
from reporting.measure.bundle import layout
from reporting.measure.plan import wav_header
from reporting.measure.session import measure_plan
from reporting.measure.stage import attach_profiles, full_plan
from reporting.parakeet.folder import weight_files
from reporting.results.migrations import migrate
from reporting.results.schema import Results
from reporting.results.store import validated
from reporting.system.errors import BadInput, ReportError
from reporting.system.files import PACKAGE, sha256_of
from reporting.system.progress import Progress, Step, silent

_SOURCES = ("__init__.py", *(f"{name}/**/*.py" for name in ("measure", "backends", "parakeet", "results", "system")))


def pack_bundle(params: Params, results: Results, out: Path, progress: Progress = silent) -> None:
    """`results` is past the export. The measuring machine may have no torch, so eager CPU variants are measured now."""
    plan = full_plan(params, results, results.clips)
    results.machines.clear()
    if eager := [job for job in plan.jobs if backend_named(job.backend).builder is None and job.api == "cpu"]:
        with TemporaryDirectory(prefix="parakeet-report-") as folder:
            traces = measure_plan(results, replace(plan, jobs=eager), progress, Path(folder), Path(folder), True)
            attach_profiles(results, traces)
    plan.jobs = [job for job in plan.jobs if job not in eager]

    progress(Step("Writing the bundle"))
    bundle = layout.Bundle(plan=plan, results=results, files={})
    sources = {f"reporting/{file.relative_to(PACKAGE)}": file for pattern in _SOURCES for file in PACKAGE.glob(pattern)}
    sources |= {"measure.py": Path(__file__).with_name("entry.py"), "tokenizer.json": Path(plan.tokenizer)}
    for job in plan.jobs:
        if job.tokenizer:
            path = f"tokenizers/{sha256_of(Path(job.tokenizer))[:12]}.json"
            sources[path], job.tokenizer = Path(job.tokenizer), path
        sources |= _outside_sources(backend_named(job.backend))
    plan.tokenizer, plan.header_bytes = "tokenizer.json", len(wav_header(0))
    for path, source in sources.items():
        _copy_in(bundle, source, out, path)
    for digest, clip in {clip.sha256: clip for clip in results.clips}.items():
        path = f"audio/{digest}.wav"
        with _prepared(out / path).open("wb") as wav, Path(plan.audio[digest]).open("rb") as samples:
            wav.write(wav_header(clip.samples))
            shutil.copyfileobj(samples, wav)
        plan.audio[digest], bundle.files[path] = path, sha256_of(out / path)

    named = {variant.name: variant.runtime or params.runtime for variant in params.variants}
    digest_of = cache(sha256_of)
    for number, job in enumerate(plan.jobs, 1):
        backend = backend_named(job.backend)
        if "runtime" in backend.options:
            # Only what the parameters name: this machine's environment says nothing of the other.
            job.runtime = RuntimePaths(**named[job.name].model_dump(mode="json"))
        if backend.builder:
            _add_program(bundle, job, out, f"programs/{number}")
        elif plan.decode:
            files = [Path(str(job.model_folder), "config.json"), *weight_files(Path(str(job.model_folder)))]
            bundle.model_files |= {f"{job.name}/{file.name}": digest_of(file) for file in files}
        job.model_folder = None
    layout.write_sealed(bundle, out / layout.INDEX)


def unpack_bundle(folder: Path) -> Results:
    """Measured, and not yet judged."""
    bundle = layout.open_bundle(folder)
    if not (folder / layout.MEASURED).is_file():
        raise BadInput(
            f"{folder} has not been measured. Run `python measure.py` in it on the other machine, and put the "
            f"{layout.MEASURED} that it writes here."
        )
    measured = layout.read_sealed(layout.Measurements, layout.inside(folder, layout.MEASURED))
    names = {variant.name for variant in measured.variants}
    if measured.bundle != sha256_of(folder / layout.INDEX) or names != {job.name for job in bundle.plan.jobs}:
        raise BadInput(f"{folder / layout.MEASURED} holds the results of another bundle.")

    # As stored, since a migration has to see which keys an earlier release left out.
    packed, came_back = (layout.read_sealed(dict[str, Any], folder / name) for name in (layout.INDEX, layout.MEASURED))
    stored = packed["results"] | {key: came_back[key] for key in ("machines", "warnings", "failure")}
    returned = {variant["name"]: variant for variant in came_back["variants"]}
    stored["variants"] = [returned.get(variant["name"], variant) for variant in stored["variants"]]
    results = validated(migrate(stored), folder)
    for clip in results.clips:
        clip.path = bundle.plan.audio.get(clip.sha256, clip.path)
    results.skip_unmeasured("the run stopped on the other machine")

    for trace in measured.traces.values():
        if trace.etdump and layout.inside(folder, trace.etdump).exists():
            layout.check_files(folder, {trace.etdump: measured.etdumps.get(trace.etdump, "")})
            trace.etdump = str(folder / trace.etdump)
        elif trace.etdump:
            trace.notes.append(
                f"{trace.etdump} was not copied back into the bundle, so there are no times by operator."
            )
            trace.etdump = None
    attach_profiles(results, measured.traces)
    return results


def _outside_sources(backend: Backend) -> dict[str, Path]:
    if not (folder := outside_folder(backend)):
        return {}
    files = (file for file in folder.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return {f"{layout.BACKENDS}/{file.relative_to(folder.parent)}": file for file in files}


def _add_program(bundle: layout.Bundle, job: Job, out: Path, stem: str) -> None:
    program = Path(str(job.program))
    job.program = _copy_in(bundle, str(program), out, f"{stem}/{program.name}" if job.companions else f"{stem}.pte")
    job.companions = [_copy_in(bundle, file, out, f"{stem}/{Path(file).name}") for file in job.companions]
    job.data = job.data and _copy_in(bundle, job.data, out, f"{stem}.ptd")
    variant = next(variant for variant in bundle.results.variants if variant.name == job.name)
    if variant.export and variant.export.sha256 != identity(export_files(variant)):
        raise ReportError(f"The program of {job.name} changed after its export. Pack again.")


def _copy_in(bundle: layout.Bundle, source: str | Path, out: Path, path: str) -> str:
    """Never linked, since a change to a link would reach the cache, or the user's own program."""
    shutil.copyfile(source, _prepared(out / path))
    bundle.files[path] = sha256_of(out / path)
    return path


def _prepared(file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    return file
