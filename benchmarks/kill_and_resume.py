"""Kills a run with SIGKILL at spread moments, runs it again, and checks the report and that no child survived.

    python benchmarks/kill_and_resume.py [--moments 20]

The moments are spread evenly over one uninterrupted run with no export cached. Every trial starts that way too, and
all write to one --out, so each also has an earlier pass to move aside.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

PARAMS = "{model: tiny, limit: 1, repeats: 2, processes: 1, warmup: 0, variants: [portable-fp32]}"
SECONDS_TO_DIE = 3


def start(folder: Path) -> subprocess.Popen:
    command = [sys.executable, "-m", "reporting", "run", "params.yaml", "--out", "out"]
    env = {**os.environ, "PARAKEET_REPORT_CACHE": str(folder / "cache"), "KILL_AND_RESUME": str(folder)}
    with (folder / "log").open("w") as log:
        return subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)


def survivors(folder: Path) -> list[str]:
    """Found by a variable that they inherit, since an orphan has lost its parent."""
    deadline = time.monotonic() + SECONDS_TO_DIE
    while True:
        marked = [
            " ".join(process.info["cmdline"] or [])
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("KILL_AND_RESUME") == str(folder)
        ]
        if not marked or time.monotonic() > deadline:
            return marked
        time.sleep(0.1)


def outcome(folder: Path) -> dict:
    results = json.loads((folder / "out" / "results.json").read_text())
    (variant,) = results["variants"]
    return {
        "failure": results["failure"],
        "status": variant["status"],
        "size": variant["size_bytes"],
        "transcripts": variant["transcripts"],
        "timings": len(variant["timings"]),
        "report": "<table" in (folder / "out" / "report.html").read_text(),
    }


def clear_exports(folder: Path) -> None:
    shutil.rmtree(folder / "cache" / "exports", ignore_errors=True)


def kill_at(folder: Path, share: float, seconds: float) -> float:
    """A run that ends before its moment proves nothing, so it is tried again on that run's own clock."""
    while True:
        clear_exports(folder)
        began, victim = time.monotonic(), start(folder)
        try:
            victim.wait(share * seconds)
        except subprocess.TimeoutExpired:
            victim.kill()
            victim.wait()
            return share * seconds
        if victim.returncode:
            sys.exit((folder / "log").read_text())
        seconds = time.monotonic() - began


def trial(folder: Path, share: float, seconds: float, expected: dict) -> list[str]:
    moment = kill_at(folder, share, seconds)
    where = ((folder / "log").read_text().splitlines() or ["start-up"])[-1]
    problems = [f"survived: {command}" for command in survivors(folder)]
    if code := start(folder).wait():
        problems.append(f"the next run exited {code}: {(folder / 'log').read_text()[-500:]}")
    elif outcome(folder) != expected:
        problems.append(f"the next run gave {outcome(folder)}")
    problems += [f"left by the next run: {command}" for command in survivors(folder)]
    print(f"{moment:6.1f} s  {'; '.join(problems) or 'ok'}  ({where[:70]})", flush=True)
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--moments", type=int, default=20)
    moments = parser.parse_args().moments
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "params.yaml").write_text(PARAMS)
        for _ in range(2):  # The first also builds the tiny model, which no trial repeats.
            clear_exports(folder)
            began = time.monotonic()
            if start(folder).wait():
                sys.exit((folder / "log").read_text())
        seconds, expected = time.monotonic() - began, outcome(folder)
        print(f"An uninterrupted run takes {seconds:.1f} s", flush=True)
        failed = sum(bool(trial(folder, (index + 0.5) / moments, seconds, expected)) for index in range(moments))
    print(f"{moments - failed} of {moments} ended in a correct report with no child left")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
