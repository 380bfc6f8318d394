"""The size and time of a very large report, and of a site of many runs, on seeded synthetic results.

python benchmarks/report_scale.py
"""

import argparse
import sys
import tempfile
import wave
from datetime import UTC, datetime, timedelta
from pathlib import Path
from time import perf_counter

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from reporting.analysis.wer import align, normalise
from reporting.present.site.build import build_site
from reporting.present.verdict import stamp_of, verdict_on
from reporting.present.write import write_report
from reporting.results.store import load_results, save_results
from tests.synthetic import DEFAULT_TIMES, judged, twelve_variants


def large_report(folder: Path, clips: int) -> None:
    noise = folder / "noise.wav"
    with wave.open(str(noise), "wb") as recording:
        recording.setparams((1, 2, 16_000, 0, "NONE", ""))
        recording.writeframes(np.random.default_rng(0).integers(-3000, 3000, 16_000 * 15, dtype="<i2").tobytes())
    results = twelve_variants(clips)
    for clip in results.clips:
        clip.path = str(noise)
    save_results(results, folder / "results.json")
    # Judging has filled the caches, which `render` starts without.
    normalise.cache_clear()
    align.cache_clear()
    start = perf_counter()
    write_report(load_results(folder, local=True), folder)
    size = (folder / "report.html").stat().st_size
    print(f"12 variants, {clips:,} clips: rendered in {perf_counter() - start:.1f} s, {size / 1e6:.2f} MB")


def long_history(folder: Path, runs: int) -> None:
    write_report(judged(), folder / "example")
    page, stamp = (folder / "example" / "report.html").read_text(), stamp_of(verdict_on(judged()))
    for index in range(runs):
        slowdown = 1.2 if index > runs // 2 else 1
        results = judged({name: seconds * slowdown for name, seconds in DEFAULT_TIMES.items()}, seed=index)
        results.started = (datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=index)).isoformat()
        run = folder / "runs" / str(index)
        run.mkdir(parents=True)
        save_results(results, run / "results.json")
        # Each run has a page that the site may keep, as a real one has.
        (run / "report.html").write_text(page.replace(stamp, stamp_of(verdict_on(results))))
    start = perf_counter()
    build_site([folder / "runs"], folder / "site")
    size = (folder / "site" / "index.html").stat().st_size
    print(f"site of {runs:,} runs, 3 variants each: built in {perf_counter() - start:.1f} s, index {size / 1e6:.2f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=2620)
    parser.add_argument("--runs", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        large_report(Path(scratch), arguments.clips)
        long_history(Path(scratch), arguments.runs)
