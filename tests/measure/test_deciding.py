"""Transcribing under `decide_seconds`."""

import random
import re
from collections import Counter
from dataclasses import replace

import pytest

import reporting
from reporting.analysis import decision
from reporting.commands.request import new_results
from reporting.commands.stages import broken, finalists, time_needed
from reporting.config.load import load_params
from reporting.measure.batches import Judge
from reporting.results.schema import Clip
from tests.measure.simulation import Machine
from tests.synthetic import make_results, mishear

TIMES = {"reference": 3.0, "good": 0.7, "bad": 0.5}
CONDITIONS = [("noise", 5), ("babble", 10), ("babble", 0), ("no-speech", None)]


def corpus(recorded=120, copies=0):
    """Clips of 10 s, so that a batch has six."""
    names = [f"{'ab'[number * 2 >= recorded]}:{number:03}" for number in range(recorded)]
    clips = [Clip(id=name, path="", sha256=name, samples=160_000, set=name[0]) for name in names]
    for condition, level in CONDITIONS:
        for source in clips[:copies]:
            name = f"{condition}{level}:{source.id}"
            clips.append(replace(source, id=name, sha256=name, condition=condition, level=level, source=source.id))
    return {"clips": clips, "timed_clips": names[:1]}


def until(**wanted):
    """Each variant is needed until it has transcribed this many clips."""
    return lambda results: {each.name for each in results.variants if len(each.transcripts) < wanted[each.name]}


def heard(results):
    return {variant.name: list(variant.transcripts) for variant in results.variants}


@pytest.fixture
def decide(monkeypatch):
    def run(still_needed, clips=None, **settings):
        run.machine, judge = Machine(monkeypatch), Judge(still_needed, lambda results: set(TIMES))
        return run.machine.measure(TIMES, clips or corpus(), judge, **{"decide_seconds": 1000} | settings)

    return run


def test_it_stops_once_settled_and_spends_no_more_on_an_export_that_is_out(decide):
    reference, good, bad = heard(decide(until(reference=30, good=30, bad=12))).values()
    assert len(reference) == 30 and good == reference and bad == reference[:12]


def test_the_order_is_seeded_and_mixes_the_sets(decide):
    first, again, other = (heard(decide(until(reference=24, good=0, bad=0), seed=seed)) for seed in (1, 1, 2))
    assert first == again != other and min(Counter(clip[0] for clip in first["reference"]).values()) > 5


def test_it_stops_in_step_when_the_time_is_spent(decide):
    reference, good, bad = heard(decide(lambda results: set(TIMES), decide_seconds=400, contest=True)).values()
    assert 12 < len(reference) < 120 and reference == good == bad and 350 < decide.machine.now < 420


def test_the_conditions_get_equal_shares_even_if_the_pick_is_settled_at_once(decide):
    for clips in heard(decide(lambda results: set(), corpus(copies=50))).values():
        shares = Counter(clip.partition(":")[0] for clip in clips)
        (each,) = set(shares.values())
        assert len(shares) == 1 + len(CONDITIONS) and 4 <= each <= 12
        assert {clip.partition(":")[2] for clip in clips[each:]} == set(clips[:each])


def test_every_condition_is_heard_even_with_no_time(decide):
    assert len(heard(decide(lambda results: set(TIMES), corpus(copies=3), decide_seconds=1))["good"]) == 1 + 4


@pytest.mark.parametrize("groups", [None, [["reference"], ["good", "bad"]]])
def test_an_export_that_is_needed_again_catches_up(decide, groups):
    def still_needed(results):
        reference, good, _ = (len(variant.transcripts) for variant in results.variants)
        return {"reference", "bad"} if reference < 72 else {"reference", "good"} if good < 72 else set()

    reference, good, bad = heard(decide(still_needed, groups=groups)).values()
    assert len(reference) == 72 and reference == good == bad


def test_only_the_finalists_race_on(monkeypatch):
    machine, times = Machine(monkeypatch, process_noise=0.05), {"a": 0.5, "b": 0.5, "out": 0.5}
    judge = Judge(lambda results: set(), lambda results: {"a", "b"})
    results = machine.measure(times, corpus(), judge, decide_seconds=1000, contest=True)
    a, b, out = (len(variant.processes) for variant in results.variants)
    assert a == b > out == 3


@pytest.mark.parametrize("labelled", [True, False])
def test_the_real_decision_ends_in_the_fastest_proven_export(monkeypatch, labelled):
    times = {"torch-fp32": 2.4, "xnnpack-fp32": 1.0, "xnnpack-8da8w": 0.6, "xnnpack-8da4w": 0.4}
    made = make_results(times, clips=150)
    said = {clip.id: clip.reference for clip in made.clips}
    changes = {
        "clips": [replace(clip, reference=clip.reference if labelled else None) for clip in made.clips],
        "params": made.params | {"decide_seconds": 1000},
        "variants": [replace(each, timings=[], processes=[], transcripts={}) for each in made.variants],
    }

    def hear(name, clip):
        return mishear(said[clip], 0.03 if name == "xnnpack-8da4w" else 0, random.Random(clip))

    judge = Judge(decision.still_needed, finalists)
    results = Machine(monkeypatch).measure(times, changes, judge, hear=hear, decide_seconds=1000, contest=True)
    pick, counts = decision.decide(results).pick, {name: len(clips) for name, clips in heard(results).items()}
    assert (pick.variant, pick.grade) == ("xnnpack-8da8w", "proven")
    assert counts["xnnpack-8da4w"] < counts["xnnpack-8da8w"] == counts["torch-fp32"] < 75


def test_an_export_that_gives_garbage_is_not_given_the_conditions(monkeypatch):
    times = {"torch-fp32": 2.4, "xnnpack-fp32": 1.0, "xnnpack-8da4w": 0.4}
    made = make_results(times, clips=12)
    copies = [replace(c, id=f"noisy {c.id}", sha256=c.id, condition="noise", source=c.id) for c in made.clips[:6]]
    said = {clip.id: clip.reference for clip in made.clips + copies}
    variants = [replace(each, timings=[], processes=[], transcripts={}) for each in made.variants]

    def hear(name, clip):
        return "the " * 9 if name == "xnnpack-8da4w" else said[clip]

    changes = {"clips": made.clips + copies, "variants": variants, "params": made.params | {"decide_seconds": 1000}}
    judge = Judge(decision.still_needed, finalists, broken)
    results = Machine(monkeypatch).measure(times, changes, judge, hear=hear, decide_seconds=1000)
    assert [sum(clip.id in clips for clip in copies) for clips in heard(results).values()] == [6, 6, 0]


def test_the_estimate_counts_only_the_exports_that_can_run_here(monkeypatch):
    monkeypatch.setattr("reporting.commands.stages.usable_cores", lambda: {0, 1})
    results = new_results(load_params("decide"))
    results.variants = results.variants[:3]
    assert re.findall(r"(\d+) min", time_needed(results, 300)) == ["10", "5"]


@pytest.mark.slow
def test_the_profile_passes_without_a_gpu_and_hears_every_condition(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    variants = ["torch-fp32", "xnnpack-fp32", {"name": "cuda-fp16", "if_available": True}]
    overrides = {"model": "tiny", "audio": "sample", "variants": variants, "condition_clips": 1, "processes": 1}
    results = reporting.run("decide", overrides, tmp_path / "run").results
    assert results.verdict == "PASS" and len(results.variants) == 2
    for variant in results.variants:
        conditions = {clip.condition for clip in results.clips if clip.id in variant.words}
        assert conditions == {"", "noise", "babble", "reverb", "telephone", "short", "no-speech"}
