"""The real scheduler on a simulated machine, which has its own clock and its own other processes."""

import random
from math import exp, sqrt
from types import SimpleNamespace

from reporting.measure import batches, cpu_load, processes, recorder, scheduler
from reporting.measure.plan import Plan
from reporting.measure.runner import Call, Identity, Runner
from reporting.results.schema import Results, VariantResult
from tests.synthetic import CPU, make_results

LOAD_S = 5.0
_TEMPLATE = make_results(clips=1)
_TEMPLATE.clips[0].reference = "the"


class Machine:
    """Its speed wanders, each process has a bias, samples have Student's tails, and one call in twenty stalls.

    From `busy[0]` to `busy[1]` seconds another process takes one of its two cores, and calls take three times as long.
    """

    def __init__(self, monkeypatch, seed=0, process_noise=0.005, busy=(0, 0)):
        self.rng, self.process_noise, self.busy = random.Random(seed), process_noise, busy
        self.now = self.drift = 0.0
        for module in (batches, processes, cpu_load, recorder, scheduler):
            monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: self.now, sleep=self.sleep))
        for module in (cpu_load, recorder):
            monkeypatch.setattr(module, "usable_cores", lambda: {0, 1})
        monkeypatch.setattr(cpu_load, "_others_seconds", lambda pids: min(max(self.now, busy[0]), busy[1]))

    def sleep(self, seconds):
        self.now += seconds

    def heavy_tailed(self):
        return self.rng.gauss(0, 1) / sqrt(self.rng.gammavariate(1.5, 2) / 3)

    def spend(self, seconds):
        self.drift = 0.98 * self.drift + self.rng.gauss(0, 0.02)
        stall = self.rng.uniform(1.5, 4) if self.rng.random() < 0.05 else 1
        crowding = 3 if self.busy[0] <= self.now < self.busy[1] else 1
        seconds *= crowding * stall * exp(self.drift + 0.03 * min(self.heavy_tailed(), 60))
        self.now += seconds
        return seconds

    def measure(self, times, changes=None, judge=None, groups=None, hear=lambda name, file: "the", **settings):
        """`times` has each variant's seconds for a call. `changes` replace fields of the results."""
        variants = {name: VariantResult(name=name, backend="torch", precision="fp32") for name in times}
        if "head" in variants:
            variants["head"].options = {"base": "base"}
        fields = vars(_TEMPLATE) | {"variants": list(variants.values()), "warnings": []} | (changes or {})
        results = Results(**fields)
        plan = Plan(audio={clip.sha256: clip.id for clip in results.clips}, **{"sampling_seconds": 300} | settings)

        def start(variant, process):
            return Simulated(self, times[variant.name], lambda window: hear(variant.name, window.file))

        groups = groups and [[variants[name] for name in group] for group in groups]
        scheduler.Scheduler(results, plan, start, judge=judge).run(groups)
        return results


class Simulated(Runner):
    def __init__(self, machine, seconds, hear):
        self.machine, self.hear = machine, hear
        self.seconds = seconds * exp(machine.process_noise * machine.heavy_tailed())

    def load(self):
        self.machine.now += LOAD_S

    def infer(self, window):
        spent = self.machine.spend(self.seconds)
        return Call(text=self.hear(window), frames=1, tokens=1, preprocess_s=0, encoder_s=spent, decode_s=0)

    def identify(self):
        return Identity(device=CPU, runtime={}, load_s=1)

    def peak_memory(self):
        return 10**9
