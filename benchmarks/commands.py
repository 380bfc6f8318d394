"""Wall time and peak memory of whole commands: cold and cached profiles, and ten times the audio."""

import argparse
import json
import os
import subprocess
import sys
import time
import wave
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from reporting.config.load import load_params
from reporting.corpus.audio import pcm_path
from reporting.corpus.load import load_corpus
from reporting.results.schema import SAMPLE_RATE


def resident_bytes(process):
    total = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += member.memory_info().rss
    return total


def timed(label, arguments, cache):
    """Peak memory is the sum over the whole process tree, so pages that they share count more than once."""
    start, peak = time.monotonic(), 0
    environment = os.environ | {"PARAKEET_REPORT_CACHE": str(cache)}
    child = psutil.Popen([sys.executable, "-m", "reporting", *arguments], env=environment, stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.TimeoutExpired):
            code = child.wait(0.25)
            break
        peak = max(peak, resident_bytes(child))
    print(f"{label}: {time.monotonic() - start:.2f} s, peak {peak / 1e6:,.0f} MB, exit {code}", flush=True)


def profile(name, scratch, out):
    for state in ("cold", "cached"):
        timed(f"{name}, {state}", ["run", name, "--out", str(out / name)], scratch / name)
        exports = [
            v["export"] for v in json.loads((out / name / "results.json").read_bytes())["variants"] if v["export"]
        ]
        print(f"  exports made: {[round(export['seconds']) for export in exports if not export['cached']]} s")


def write_speech(file, speech, seconds, offset=0):
    samples = np.resize(np.roll(speech, offset), seconds * SAMPLE_RATE)
    with wave.open(str(file), "wb") as stream:
        stream.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        stream.writeframes((samples * 32767).astype("<i2").tobytes())


def scaling(scratch, out):
    """On the tiny model, where the model's own cost hides the least."""
    speech = np.concatenate([np.fromfile(pcm_path(clip), "<f4") for clip in load_corpus(load_params(None))])
    cache = scratch / "scaling"
    run = ["run", "smoke", "-p", "variants=xnnpack-fp32", "--out", str(out / "scaling")]
    timed("the export", run, cache)
    for minutes in (10, 100):
        write_speech(scratch / f"{minutes}.wav", speech, minutes * 60)
        timed(f"one recording of {minutes} min", [*run, "-p", f"audio={scratch / f'{minutes}.wav'}"], cache)
        (folder := scratch / f"{minutes}-clips").mkdir()
        for index in range(minutes * 10):
            write_speech(folder / f"{index}.wav", speech, 6, offset=index * 317 + minutes)
        timed(f"{minutes * 10} clips of 6 s", [*run, "-p", f"audio={folder}"], cache)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", help="profiles' names, `scaling` or `help`")
    parser.add_argument("--out", type=Path, default=Path("output/benchmarks"))
    arguments = parser.parse_args()
    for job in arguments.jobs:
        with TemporaryDirectory() as scratch:
            if job == "help":
                timed("--help", ["--help"], scratch)
                timed("check cpu", ["check", "cpu"], scratch)
            elif job == "scaling":
                scaling(Path(scratch), arguments.out)
            else:
                profile(job, Path(scratch), arguments.out)


if __name__ == "__main__":
    main()
