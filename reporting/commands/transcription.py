"""Transcribes files with one variant: the transcriber that ships, over the same export and worker as a run."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.commands import stages
from reporting.commands.project import Overrides
from reporting.commands.request import new_results
from reporting.config.choices import REFERENCE
from reporting.config.interpreters import runtime_of
from reporting.config.load import load_params
from reporting.config.locations import absolute
from reporting.config.run import Params
from reporting.corpus.load import load_corpus
from reporting.measure.assignment import assign_devices
from reporting.measure.plan import Window
from reporting.measure.recorder import Recorder
from reporting.measure.runner import Call, Fault
from reporting.measure.session import started
from reporting.measure.stage import full_plan
from reporting.measure.stats.speed import weights_of
from reporting.notebook.cells import show_progress
from reporting.parakeet.transcriber import recording
from reporting.parakeet.transcriber.audio import mixed, read_blocks
from reporting.parakeet.transcriber.command import checked_seconds, missed_lines, progress_line
from reporting.parakeet.transcriber.joining import evenly, join_texts
from reporting.parakeet.transcriber.recording import Audio, Transcript
from reporting.parakeet.transcriber.windows import windows
from reporting.results.schema import SAMPLE_RATE, Results
from reporting.system.errors import BadInput, MissingRequirement, ReportError
from reporting.system.progress import Step
from reporting.system.terminal import notice


def transcribe(
    audio: str | Path | Sequence[str | Path], variant: str = REFERENCE, overrides: Overrides = ()
) -> list[str]:
    """One transcript for each file."""
    files = [audio] if isinstance(audio, str | Path) else audio
    return [each.text for each in transcribe_files(list(map(absolute, files)), variant, overrides)]


def transcribe_files(
    audio: Sequence[str | Path], variant: str, overrides: Overrides, *, timed: bool = False, retry: bool = True
) -> Iterator[Transcript]:
    """`timed` says that the words' times are needed."""
    params = _params(variant, overrides)
    gives_times = not any(runtime_of(params, params.variants[0]).model_dump(include={"helper", "runner"}).values())
    if timed and not gives_times:
        raise BadInput("Upstream's binaries give no word times. Name a Python runtime, or leave out --words and --srt.")
    files = [Path(file).expanduser() for file in audio]
    seconds, longest = list(map(checked_seconds, files)), int(params.max_seconds * SAMPLE_RATE)
    with _running(params, _exported(params)) as call:
        for file, length in zip(files, seconds, strict=True):
            blocks, progress = map(mixed, read_blocks(file)), progress_line(file, length)
            if gives_times:
                transcript = recording.transcribe(lambda part: call(part).words or [], blocks, longest, retry, progress)
            else:
                texts = {each.bounds: call(each.audio).text or "" for each in windows(blocks, longest)}
                transcript = Transcript(evenly(join_texts(list(texts), list(texts.values())), length), [])
            for line in missed_lines(file, transcript):
                notice(line)
            yield transcript


def _params(variant: str, overrides: Overrides) -> Params:
    if isinstance(overrides, Mapping):
        params = load_params(None, {"variants": [variant], **overrides})
    else:
        params = load_params(None, [f"variants={json.dumps([variant])}", *overrides])
    if len(params.variants) != 1:
        raise BadInput(f"transcribe takes one variant, not {len(params.variants)}.")
    if params.model_of(params.variants[0]) == "random":
        raise BadInput("`random` weights are never decoded, so there is nothing to transcribe. Name another model.")
    return params


def _exported(params: Params) -> Results:
    results = new_results(params)
    with show_progress("Preparing") as progress:
        stages.check_devices(params, results, progress)
        stages.check_exporters(params, results, progress)
        stages.export(params, results, progress)
        (outcome,) = results.variants
        if outcome.status != "ok":
            raise ReportError("\n".join(filter(None, [f"{outcome.name}: {outcome.error}", outcome.log_tail])))
        if outcome.device and outcome.device.kind == "software":
            progress(Step(f"Running on {outcome.device.name}, a software renderer"))
        if results.model and results.model.weights != "real":
            progress(Step("The model is a seeded stand-in, so its transcripts mean nothing"))
    return results


@contextmanager
def _running(params: Params, results: Results) -> Iterator[Callable[[Audio], Call]]:
    """Calls the run's one variant on a window. First its device and runtime get a run's checks, on a bundled clip."""
    clips = load_corpus(Params(max_seconds=params.max_seconds))
    plan, (variant,) = full_plan(params, results, clips), results.variants
    with TemporaryDirectory(prefix="parakeet-report-") as temporary:
        scratch = Path(temporary)
        if not (targets := assign_devices(results, plan, scratch, check_runtimes=False)):
            raise ReportError(str(variant.error))

        def call(audio: Audio) -> Call:
            audio.astype("<f4").tofile(file := scratch / "window.f32")
            if not (answer := recorder.runner.infer(Window(file=str(file), offset=0, samples=len(audio)))).finite:
                raise ReportError(f"{variant.name} gave NaN or infinity, so its words would be wrong.")
            return answer

        recorder = Recorder(variant, plan, began=0)
        try:
            with started(recorder.job, plan, targets[variant.name], scratch) as recorder.runner:
                recorder.load(min(clips, key=lambda clip: clip.samples), 0, None)
                if variant.status != "ok":
                    raise Fault(str(variant.error))
                if weights_of(results) == "real":
                    recorder.check_long_input()
                yield call
        except Fault as fault:
            message = "\n".join(filter(None, [f"{variant.name}: {fault}", fault.log_tail]))
            raise (MissingRequirement if fault.missing else ReportError)(message) from fault
