"""Runs a shipped folder as a user would, on the measured runtime and device, and expects the measured words."""

import os
import sys
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path
from subprocess import TimeoutExpired
from tempfile import TemporaryDirectory

from reporting.backends.contract.job import Job
from reporting.backends.contract.runtime import RuntimePaths
from reporting.commands.shipping.pages import AUDIO_PACKAGES
from reporting.config.interpreters import runtime_of
from reporting.config.run import Params
from reporting.config.variant import Variant
from reporting.corpus.audio import file_of, pcm_path
from reporting.measure.assignment import assign_devices
from reporting.measure.plan import Plan, wav_header
from reporting.results.schema import Clip, Results, VariantResult
from reporting.system.children import capture
from reporting.system.errors import MissingRequirement, ReportError

# Another kind of CPU than the measured one may round its way to another word, but hardly in each of three clips.
_CLIPS = 3
_LIMIT_S = 1800
_WAY_OUT = "Run `ship` on a machine that can run it, or add --untested to write the files without trying them."


def try_folder(folder: Path, results: Results, variant: VariantResult) -> None:
    """Raises ReportError unless `transcribe.py` gives the words that the run got, on one of its clips."""
    clips = _clips(results, variant)
    with TemporaryDirectory(prefix="parakeet-report-") as temporary:
        scratch = Path(temporary)
        try:
            command, environment = _command(folder, results, variant, scratch)
        except MissingRequirement as error:
            raise MissingRequirement(f"{variant.name} cannot run here. {error}\n{_WAY_OUT}") from error
        recordings = [_as_wav(clip, scratch) for clip in clips]
        try:
            done = capture([*command, *recordings], _LIMIT_S, env=os.environ | environment, cwd=scratch)
        except TimeoutExpired as error:
            raise ReportError(f"transcribe.py did not finish in {_LIMIT_S} s.\n{_WAY_OUT}") from error
    if done.returncode == MissingRequirement.exit_code:
        raise MissingRequirement(
            f"{variant.name} cannot run here. {done.stderr.strip().removeprefix('error: ')}\n{_WAY_OUT}"
        )
    if done.returncode:
        raise ReportError(f"Nothing was shipped, since transcribe.py failed:\n{done.stderr.strip()[-2000:]}")
    measured, got = [variant.transcripts[clip.id] for clip in clips], done.stdout.splitlines()
    if not any(one.split() == other.split() for one, other in zip(measured, got, strict=False)):
        raise ReportError(
            f"Nothing was shipped, since transcribe.py gave other words than the run for {clips[0].id}.\n"
            f"The run: {measured[0]}\nThe app: {''.join(got[:1])}"
        )


def _clips(results: Results, variant: VariantResult) -> list[Clip]:
    """The shortest recorded ones that got words, and whose audio is still here."""
    heard = [clip for clip in results.clips if variant.transcripts.get(clip.id) and not clip.condition]
    if here := [clip for clip in heard if file_of(clip)]:
        return sorted(here, key=lambda clip: clip.samples)[:_CLIPS]
    raise MissingRequirement(f"No clip that {variant.name} transcribed is on this machine.\n{_WAY_OUT}")


def _as_wav(clip: Clip, scratch: Path) -> str:
    if not pcm_path(clip).is_file():
        return str(Path(clip.path).absolute())
    (file := scratch / f"{clip.sha256}.wav").write_bytes(wav_header(clip.samples) + pcm_path(clip).read_bytes())
    return str(file)


def _command(
    folder: Path, results: Results, measured: VariantResult, scratch: Path
) -> tuple[list[str], dict[str, str]]:
    keys = results.params.keys() & {"runtime", "executorch", "device", "gpu", "threads", "max_seconds"}
    params = Params.model_validate({key: results.params[key] for key in keys})
    variant = Variant.model_validate({"backend": measured.backend, "precision": measured.precision} | measured.options)
    runtime = runtime_of(params, variant)
    if gone := [path for path in (runtime.python, runtime.library) if path and not Path(path).is_file()]:
        raise MissingRequirement(f"Its runtime {gone[0]} is not on this machine.")
    paths = RuntimePaths(**runtime.model_dump(mode="json", include={"python", "library"}))
    job = Job(
        name=measured.name, backend=variant.backend, precision=variant.precision, api=variant.options.api, runtime=paths
    )
    plan = Plan(jobs=[job], device=params.device, gpu=params.gpu, max_seconds=params.max_seconds)
    # Device setup writes to the results that it is given.
    alone = replace(results, machines=[], variants=[replace(measured, status="ok", runtime={}, warnings=[])])
    if not (targets := assign_devices(alone, plan, scratch, check_runtimes=False)):
        raise MissingRequirement(str(alone.variants[0].error))
    environment = targets[job.name].environment
    command = [str(runtime.python or sys.executable), "-B", str(folder / "transcribe.py"), "--no-retry"]
    command += ["--library", str(runtime.library)] if runtime.library else []
    command += ["--threads", str(params.threads)] if params.threads else []
    return command, environment | ({"PYTHONPATH": _lend_audio_packages(scratch)} if runtime.python else {})


def _lend_audio_packages(scratch: Path) -> str:
    """The measured interpreter may hold only its runtime. It borrows these, and nothing else, from this one."""
    (lent := scratch / "lent").mkdir()
    for package in map(distribution, AUDIO_PACKAGES):
        for name in {file.parts[0] for file in package.files or []} - {"..", *os.listdir(lent)}:  # noqa: PTH208
            (lent / name).symlink_to(str(package.locate_file(name)))
    return os.pathsep.join(filter(None, [str(lent), os.environ.get("PYTHONPATH")]))
