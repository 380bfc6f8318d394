"""How often the latency gate cries wolf, how often it catches a planted slow-down, and how long it takes to say.

gate.py record FILE    times the real xnnpack-8da4w export against itself, in many fresh processes
gate.py replay FILE    puts stretches of that recording through the scheduler and the gate, with one side scaled
gate.py live           runs whole trials, with every call of one side stretched
"""

import argparse
import random
import time
from collections import Counter
from copy import deepcopy
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from unittest.mock import patch

from harness import measure, prepare

from reporting.analysis.figures import TIME
from reporting.analysis.findings import Delta
from reporting.analysis.overview import overview_of
from reporting.config.load import load_params
from reporting.measure import cpu_load, processes, recorder, scheduler
from reporting.measure.plan import Plan
from reporting.measure.runner import Call, Identity, Runner
from reporting.measure.stats import race
from reporting.results.store import load_results, save_results

VARIANTS = "variants=[{name: base, precision: 8da4w}, {name: head, precision: 8da4w, base: base}]"
# The planted slow-down, and the gate's threshold.
CASES = ((0.0, 0.05), (0.0, 0.02), (0.15, 0.05), (0.05, 0.02))
TABLE_SECONDS = 7.2


class Recording:
    """Each recorded process's calls for both sides, and the time that it spent on anything else."""

    def __init__(self, results):
        self.device = results.variants[0].device
        count = len(results.variants[0].processes) - 1  # The last one also transcribed the corpus.
        self.calls = [[[t for t in v.timings if t.process == p] for v in results.variants] for p in range(count + 1)]
        starts = [min(side[0].started_s for side in sides) for sides in self.calls]
        del self.calls[count]
        busy = [sum(timing.total_s for side in sides for timing in side) for sides in self.calls]
        self.overhead_s = [starts[p + 1] - starts[p] - busy[p] for p in range(count)]
        self.rounds = min(sum(timing.phase == "warm" for timing in sides[0]) for sides in self.calls)


class Replayed(Runner):
    def __init__(self, recording, process, side, factor, clock):
        self.recording, self.process, self.factor, self.clock = recording, process, factor, clock
        self.calls = recording.calls[process][side]
        self.made = 0

    def load(self):
        self.clock.now += self.recording.overhead_s[self.process] / 2

    def infer(self, window):
        # Only the untimed passes after the last round can outlast the recorded calls.
        seconds = self.calls[min(self.made, len(self.calls) - 1)].total_s * self.factor
        self.made, self.clock.now = self.made + 1, self.clock.now + seconds
        return Call(text="", frames=1, preprocess_s=0, encoder_s=seconds, decode_s=0)

    def identify(self):
        return Identity(device=self.recording.device, runtime={}, load_s=0)


def outcome_of(results):
    findings = overview_of(results).entries[1].findings
    (latency,) = (each for each in findings if isinstance(each, Delta) and each.figure is TIME)
    return latency


def replay_trial(recorded, recording, slow_down, threshold, rng):
    """From a random process on, in the recorded order, so that the machine's drift is kept. Either side is the head."""
    params = load_params(None, [VARIANTS, f"gate.latency={threshold}"])
    results, clock = deepcopy(recorded), SimpleNamespace(now=0.0)
    results.params = params.model_dump(mode="json")
    for variant, asked in zip(results.variants, params.variants, strict=True):
        variant.name, variant.options = asked.name, asked.model_dump(mode="json")
        variant.timings, variant.processes = [], []
    first, head = rng.randrange(len(recording.calls)), rng.randrange(2)

    def start(variant, process):
        side, factor = (head, 1 + slow_down) if variant.name == "head" else (1 - head, 1)
        return Replayed(recording, (first + process) % len(recording.calls), side, factor, clock)

    settings = params.model_dump(include={"repeats", "processes", "sampling_seconds"})
    plan = Plan(audio={clip.sha256: "" for clip in results.clips}, latency_tolerance=threshold, **settings)
    clock.monotonic = lambda: clock.now
    with (
        patch.object(scheduler, "time", clock),
        patch.object(recorder, "time", clock),
        patch.object(processes, "time", clock),
        patch.object(cpu_load.CpuWatch, "end_spell", lambda watch: 0.0),
        patch.object(race, "MOST_ROUNDS", recording.rounds),
    ):
        scheduler.Scheduler(results, plan, start).run()
    return outcome_of(results), clock.now


def live_trial(slow_down, threshold):
    results, plan = prepare(load_params(None, [VARIANTS, f"gate.latency={threshold}"]), [TABLE_SECONDS])
    began = time.monotonic()
    measure(results, plan, {"head": ["slowed", str(slow_down)]} if slow_down else {})
    print(outcome_of(results), *results.warnings, flush=True)
    return outcome_of(results), time.monotonic() - began


def print_table(trial, cases, trials):
    rows = []
    for slow_down, threshold in cases:
        done = [trial(slow_down, threshold) for _ in range(trials)]
        tally, seconds = Counter(delta.outcome for delta, _ in done), [each for _, each in done]
        counts = " | ".join(str(tally[outcome]) for outcome in ("fails", "undecided", "holds"))
        rows.append(f"| {slow_down:.0%} | {threshold:.0%} | {counts} | {median(seconds):.0f} | {max(seconds):.0f} |")
    print("| Slow-down | Threshold | Fails | Undecided | Holds | Median, s | Longest, s |", *rows, sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=("record", "replay", "live"))
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--processes", type=int, default=44, help="to record")
    parser.add_argument("--rounds", type=int, default=10, help="to record in each process")
    parser.add_argument("--case", type=float, nargs=2, action="append", metavar=("SLOW_DOWN", "THRESHOLD"))
    arguments = parser.parse_args()
    if (arguments.file is None) != (arguments.mode == "live"):
        parser.error("record and replay take a file, and live takes none")
    cases = arguments.case or CASES
    if arguments.mode == "record":
        amounts = [f"processes={arguments.processes}", f"repeats={arguments.processes * arguments.rounds}"]
        results, plan = prepare(load_params(None, [VARIANTS, "sampling_seconds=0", *amounts]), [TABLE_SECONDS])
        measure(results, plan, {})
        save_results(results, arguments.file)
    elif arguments.mode == "replay":
        recorded, rng = load_results(arguments.file), random.Random(0)
        recording = Recording(recorded)
        print_table(lambda *case: replay_trial(recorded, recording, *case, rng), cases, arguments.trials)
    else:
        print_table(live_trial, cases, arguments.trials)


if __name__ == "__main__":
    main()
