from collections import Counter
from types import SimpleNamespace

import pytest

from reporting.backends.devices import nvml
from reporting.measure import cpu_load, recorder
from reporting.measure.runner import Call, Fault, Identity, Runner
from reporting.measure.scheduler import Scheduler
from reporting.measure.stats.speed import speed_of
from reporting.results.schema import Change, Device, TimedWord

CPU = Device(name="cpu", kind="cpu", api="cpu")


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(cpu_load, "SPELL_SECONDS", 1e-6)


class Echo(Runner):
    """Says which samples it was given."""

    def __init__(self, name, live, device):
        self.name, self.live, self.device, self.previous = name, live, device, 0

    def load(self):
        self.live.append(self)

    def infer(self, window):
        audio = window.read()
        if self.name == "broken" and self.previous:
            raise Fault("It broke.", "the log")
        text = f"{audio[0]:.0f}-{audio[-1]:.0f}"
        if self.name == "leaky" and 0 < self.previous < window.samples:
            text += " stale"
        self.previous = window.samples
        return Call(text=text, frames=3, tokens=2, preprocess_s=1, encoder_s=2, decode_s=4)

    def identify(self):
        return Identity(device=self.device, runtime={"beside": str(len(self.live) - 1)}, load_s=0.5)

    def kill(self):
        if self in self.live:
            self.live.remove(self)


def schedule(results, plan, groups=None, device=CPU, live=None):
    live = [] if live is None else live
    Scheduler(results, plan, lambda variant, process: Echo(variant.name, live, device)).run(groups)
    assert not live
    return results.variants


def test_variants_take_turns_in_rotation_across_fresh_processes(sketch):
    variants = schedule(*sketch(["a", "b", "c"], seconds=(2, 1, 3), repeats=7, processes=3))
    warm = sorted((t.started_s, v.name, t.process) for v in variants for t in v.timings if t.phase == "warm")
    assert "".join(name for _, name, _ in warm) == "abcbcacababcbcacababc"
    assert Counter(process for *_, process in warm) == {0: 6, 1: 6, 2: 9}
    for variant in variants:
        assert Counter(t.phase for t in variant.timings) == dict(first=3, warmup=3, warm=7, corpus=3, order=3)  # noqa: C408
        assert [t.clip for t in variant.timings if t.phase == "order"] == ["3s", "1s", "3s"]
        assert [process.index for process in variant.processes] == [0, 1, 2]
        assert len(variant.transcripts) == 3 and not variant.changes


def test_each_timed_clip_is_warmed_and_repeated_at_its_own_length(sketch):
    results, plan = sketch(["a"], seconds=(2, 1), processes=5, repeats=1)
    results.timed_clips = ["2s", "1s"]
    (variant,) = schedule(results, plan)
    calls = [f"{timing.phase} {timing.clip}" for timing in variant.timings]
    assert calls[:5] == ["first 2s", "warmup 2s", "warm 2s", "warmup 1s", "warm 1s"] and len(variant.processes) == 1


def test_a_long_recording_runs_window_by_window(sketch):
    results, plan = sketch(["a"], seconds=(3,))
    results.clips[0].cuts = [10_000, 40_000]
    (variant,) = schedule(results, plan)
    assert variant.transcripts == {"3s": "0-9999 10000-39999 40000-47999"}
    assert {(timing.total_s, timing.frames, timing.tokens) for timing in variant.timings} == {(21, 9, 6)}


def test_a_word_in_the_overlap_of_two_windows_is_scored_once_with_its_time_in_the_clip(sketch, monkeypatch):
    def a_word_each_second(self, window):
        first = int(window.read()[0]) // 16_000
        words = [TimedWord(word=f"w{first + n}", start=n, end=n + 0.5) for n in range(int(window.seconds))]
        return Call(text="", words=words, frames=1, preprocess_s=0, encoder_s=1)

    monkeypatch.setattr(Echo, "infer", a_word_each_second)
    results, plan = sketch(["a"], seconds=(6,))
    results.clips[0].cuts, results.clips[0].overlaps = [48_000], [16_000]
    (variant,) = schedule(results, plan)
    assert [window.seconds for window in plan.windows(results.clips[0])] == [4, 4]
    assert variant.transcripts == {"6s": "w0 w1 w2 w3 w4 w5"}
    assert [word.start for word in variant.words["6s"]] == [0, 1, 2, 3, 4, 5]


def test_state_left_by_a_short_call_is_caught_even_with_one_clip(sketch):
    (variant,) = schedule(*sketch(["leaky"]))
    assert variant.changes == [Change(clip="1s", phase="order", before="0-15999", after="0-15999 stale")]


def test_a_fault_fails_one_variant_and_the_others_finish(sketch):
    broken, sound = schedule(*sketch(["broken", "sound"], processes=2))
    assert (broken.status, broken.error, broken.log_tail) == ("failed", "It broke.", "the log")
    assert len(broken.processes) == 1 and sound.status == "ok" and len(sound.processes) == 2


def test_groups_are_never_loaded_together(sketch):
    results, plan = sketch(["a", "b", "c"])
    a, b, c = results.variants
    schedule(results, plan, [[a, b], [c]])
    assert [variant.runtime["beside"] for variant in (a, b, c)] == ["0", "1", "0"]


@pytest.mark.parametrize(
    ("strangers", "load", "spoilt"), [(0, 90, False), (1, 5, False), (1, 90, True), (-2, 90, True)]
)
def test_nvml_gives_memory_and_energy_and_tells_a_display_from_real_load(strangers, load, spoilt, sketch, monkeypatch):
    """The process ids are a container's host's, so none matches. With -2 strangers it hides them all."""
    live, calls, infer = [], [], Echo.infer
    library = SimpleNamespace(
        NVMLError=LookupError,
        nvmlDeviceGetHandleByUUID={"GPU-1": "handle"}.__getitem__,
        nvmlDeviceGetMemoryInfo=lambda handle: SimpleNamespace(used=50 + 1000 * len(live)),
        nvmlDeviceGetTotalEnergyConsumption=lambda handle: 6000 * len(calls),
        nvmlDeviceGetUtilizationRates=lambda handle: SimpleNamespace(gpu=load),
        nvmlDeviceGetComputeRunningProcesses=lambda handle: {}["unsupported"],
        nvmlDeviceGetGraphicsRunningProcesses=lambda handle: [
            SimpleNamespace(pid=-index, usedGpuMemory=None) for index in range(len(live) + strangers)
        ],
    )
    monkeypatch.setattr(nvml, "_library", lambda: library)
    monkeypatch.setattr(nvml, "SETTLING_SECONDS", 0)
    monkeypatch.setattr(cpu_load, "_others_seconds", lambda pids: 0)
    monkeypatch.setattr(recorder, "BURST_SECONDS", 0.02)
    monkeypatch.setattr(Echo, "pid", 2**30)
    monkeypatch.setattr(Echo, "infer", lambda self, window: calls.append(window) or infer(self, window))
    results, plan = sketch(["a", "b"], seconds=(2,))
    gpu = results.variants[0].device = results.variants[1].device = Device(name="T4", kind="gpu", api="vulkan")
    gpu.details["uuid"] = "1"
    for variant in schedule(results, plan, device=gpu, live=live):
        assert variant.processes[0].gpu_memory_bytes == 1000
        assert variant.joules_per_audio_second == (None if spoilt else pytest.approx(3))
        assert variant.processes[0].gpu_shared == (strangers > 0)
        assert (speed_of(results, variant).busy, variant.disturbances) == (spoilt, ["gpu"] if spoilt else [])


@pytest.mark.parametrize(
    ("beyond_9_s", "status"),
    [(None, "ok"), ("", "failed"), ("so so so", "failed"), ("one two", "failed"), ("one two " * 20 + "tree", "ok")],
)
def test_vulkan_8da4w_on_a_runtime_of_unknown_version_is_tested_on_long_input(beyond_9_s, status, sketch, monkeypatch):
    def two_words_a_second(self, window):
        lengths.append(len(window.read()) / 16_000)
        text = "One, two. " * round(lengths[-1]) if beyond_9_s is None or lengths[-1] < 9 else beyond_9_s
        return Call(text=text, frames=1, preprocess_s=0, encoder_s=1)

    monkeypatch.setattr(Echo, "infer", two_words_a_second)
    (results, plan), lengths = sketch(["a"], seconds=(3,), backend="vulkan", max_seconds=24), []
    results.variants[0].precision = "8da4w"
    assert (schedule(results, plan)[0].status, max(lengths)) == (status, 24)
