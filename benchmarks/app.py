"""Checks and times shipped folders, as a user runs them. Each part runs alone.

  python benchmarks/app.py install APP ENVIRONMENT          makes an environment from requirements.txt alone
  python benchmarks/app.py files APP INPUTS                 every file in INPUTS/audio and INPUTS/hard
  python benchmarks/app.py joined APP MANIFEST              WER and first-word times, joined against separate clips
  python benchmarks/app.py length APP MANIFEST              memory and time at ten times the length
  python benchmarks/app.py warm APP RUN VARIANT             the app's warm time beside the report's

`--python ENVIRONMENT/bin/python` runs the app in that environment. The exit code is 1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import venv
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import jiwer
import numpy as np
import pysubs2

from reporting.analysis.wer import normalise
from reporting.corpus.audio import pcm_path
from reporting.measure.plan import wav_header
from reporting.measure.stats.speed import speed_of, table_clip
from reporting.parakeet.transcriber.audio import mixed, read_blocks
from reporting.parakeet.transcriber.command import srt
from reporting.parakeet.transcriber.speech import speech_spans
from reporting.results.schema import SAMPLE_RATE, TimedWord
from reporting.results.store import load_results

UNREADABLE = ("empty.wav", "cut-header.wav", "lfs-pointer.wav", "nan-sample.wav")
SILENT = ("silence.flac", "too-short.wav")
SAID = "a voice from beyond the world was calling"
HARD = {
    "speech-then-quiet.flac": ["the orchard was sparkling and"],
    "two-languages.opus": ["lord byron", "männer und frauen"],
    "export-only-loss.flac": ["touches me", "bad"],
    "out-of-phase.wav": ["experience proves this"],
    "lookalike.flac": ["you don't seem to reali", "the position"],  # With either spelling.
    "missing-letter.flac": ["⁇"],
}
WARM = """
import sys, time
from parakeet_transcriber import Transcriber
transcriber = Transcriber(threads=int(sys.argv[2]) or None)
for _ in range(int(sys.argv[3]) + 2):
    start = time.perf_counter()
    transcriber.transcribe(sys.argv[1])
    print(time.perf_counter() - start)
"""


class Ran(NamedTuple):
    code: int
    lines: list[str]
    stderr: str
    seconds: float
    peak_mb: float


def run(options, *arguments) -> Ran:
    with TemporaryFile() as out, TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            [options.python, "-B", *map(str, arguments)], cwd=options.app, stdout=out, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        out.seek(0), errors.seek(0)
        return Ran(
            child.returncode, out.read().decode().splitlines(), errors.read().decode(), seconds, usage.ru_maxrss / 1e3
        )


def transcribe(options, *arguments) -> Ran:
    ran = run(options, "transcribe.py", *(["--threads", options.threads] if options.threads else []), *arguments)
    print(ran.stderr, end="")
    return ran


def report(met: bool, line: str) -> bool:
    print("ok    " if met else "MISSED", line, flush=True)
    return met


def read_manifest(options):
    rows = [json.loads(line) for line in options.manifest.read_text(encoding="utf-8").splitlines()][: options.clips]
    files = [options.manifest.parent / row["audio_filepath"] for row in rows]
    return files, [np.concatenate(list(map(mixed, read_blocks(file)))) for file in files], [row["text"] for row in rows]


def write_wav(file: Path, parts) -> Path:
    with file.open("wb") as wav:
        wav.write(wav_header(sum(map(len, parts))))
        wav.writelines(part.astype("<f4").tobytes() for part in parts)
    return file


def install(options, scratch):
    venv.create(options.environment, with_pip=True)
    python = options.environment / "bin/python"
    subprocess.run([python, "-m", "pip", "install", "-q", "-r", options.app / "requirements.txt"], check=True)
    names = subprocess.check_output([python, "-m", "pip", "freeze"], text=True).lower().split()
    yield report(not any(name.startswith(("transformers=", "parakeet")) for name in names), " ".join(names))


def files(options, scratch):
    audio = sorted((options.inputs / "audio").iterdir())
    for file in (file for file in audio if file.name in UNREADABLE):
        ran = run(options, "transcribe.py", file)
        refused = ran.code == 2 and not ran.lines and file.name in ran.stderr and "Traceback" not in ran.stderr
        yield report(refused, ran.stderr.strip())
    readable = [file for file in audio if file.name not in UNREADABLE] + [
        options.inputs / "hard" / name for name in HARD
    ]
    ran = transcribe(options, *readable)
    yield report(ran.code == 0 and not ran.stderr, "exit code 0, and nothing on stderr")
    for file, line in zip(readable, ran.lines, strict=True):
        if file.name in HARD:
            right = all(phrase in line.lower() for phrase in HARD[file.name])
        else:
            right = line.lower().strip(".,") == ("" if file.name in SILENT else SAID)
        yield report(right, f"{file.name}: {line}")


def joined(options, scratch):
    """Clips that lie end to end keep the silence at their own edges. Trimmed ones leave none between speakers."""
    paths, clips, texts = read_manifest(options)
    speech = [speech_spans(clip) for clip in clips]
    trimmed = [
        c[int(s[0].start * SAMPLE_RATE) : int(s[-1].end * SAMPLE_RATE)] for c, s in zip(clips, speech, strict=True)
    ]
    ways = {
        "with 1 s pauses": [np.pad(clip, (0, SAMPLE_RATE)) for clip in clips],
        "end to end": clips,
        **({"trimmed to their speech": trimmed} if options.trimmed else {}),
    }

    def wer(words) -> float:
        return 100 * jiwer.wer(*(" ".join(normalise(" ".join(each), "en")) for each in (texts, words)))

    recordings = [write_wav(scratch / f"{number}.wav", parts) for number, parts in enumerate(ways.values())]
    lines = transcribe(options, "--words", *paths, *recordings).lines
    heard = [[TimedWord(**word) for word in json.loads(line)] for line in lines]
    separate = wer(word.word for words in heard[: len(paths)] for word in words)
    for (way, parts), words in zip(ways.items(), heard[len(paths) :], strict=True):
        rate = wer(word.word for word in words)
        yield report(rate <= separate + 0.3, f"{way}: WER {rate:.2f}%, against {separate:.2f}% on the separate clips")
        cues = pysubs2.SSAFile.from_string(srt(words), "srt")
        whole = " ".join(cue.plaintext for cue in cues).split() == [word.word for word in words]
        yield report(whole, f"{way}: pysubs2 loads {len(cues)} subtitles, with every word")
        if parts is not trimmed:
            # A clip's first word is the first whose middle lies in it.
            edges = np.cumsum([0, *map(len, parts)])[:-1] / SAMPLE_RATE
            firsts = np.searchsorted([(word.start + word.end) / 2 for word in words], edges).clip(max=len(words) - 1)
            late = np.array([words[first].start for first in firsts]) - edges - [spans[0].start for spans in speech]
            near = np.mean(np.abs(late) <= 0.3)
            yield report(near >= 0.95, f"{way}: {near:.1%} of first words start within 0.3 s of the speech")


def length(options, scratch):
    """Loading is taken off both times, since it would flatter the ratio."""
    clips = read_manifest(options)[1]
    loading = transcribe(options, write_wav(scratch / "0.wav", [np.zeros(1600)])).seconds
    once, tenfold = (transcribe(options, write_wav(scratch / f"{times}.wav", clips * times)) for times in (1, 10))
    minutes = sum(map(len, clips)) / SAMPLE_RATE / 60
    print(f"{minutes:.1f} minutes, and ten times that. Words:", *(len(ran.lines[0].split()) for ran in (once, tenfold)))
    yield report(tenfold.peak_mb <= 1.2 * once.peak_mb, f"memory: {once.peak_mb:.0f} and {tenfold.peak_mb:.0f} MB")
    first, second = once.seconds - loading, tenfold.seconds - loading
    yield report(second <= 11 * first, f"time: {first:.1f} and {second:.1f} s, {second / first:.2f} times")


def warm(options, scratch):
    """The app's time includes reading the file. Take the run just before, on the same idle machine."""
    results = load_results(options.run, local=True)
    variant, clip = next(each for each in results.variants if each.name == options.variant), table_clip(results)
    file = write_wav(scratch / "clip.wav", [np.fromfile(pcm_path(clip), "<f4")])
    ran = run(options, "-c", WARM, file, options.threads or results.params["threads"] or 0, options.repeats)
    app, reported = statistics.median(map(float, ran.lines[2:])), speed_of(results, variant).time.value
    line = f"{clip.seconds:.1f} s clip: the app takes {app * 1e3:.1f} ms, and the report says {reported * 1e3:.1f}"
    yield report(app <= 1.1 * reported, line)


def main() -> int:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(required=True)
    names = {install: ["environment"], files: ["inputs"], joined: ["manifest"], length: ["manifest"], warm: ["run"]}
    for function, folders in names.items():
        part = parts.add_parser(function.__name__, description=function.__doc__)
        part.set_defaults(part=function)
        for name in ("app", *folders):
            part.add_argument(name, type=path)
        part.add_argument("--python", type=path, default=sys.executable)
        part.add_argument("--threads", type=int)
        if function in (joined, length):
            part.add_argument("--clips", type=int, help="only the manifest's first clips")
    parts.choices["joined"].add_argument("--trimmed", action="store_true", help="also join the clips with no silence")
    parts.choices["warm"].add_argument("variant")
    parts.choices["warm"].add_argument("--repeats", type=int, default=15)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        return int(not all(list(options.part(options, Path(scratch)))))


if __name__ == "__main__":
    raise SystemExit(main())
