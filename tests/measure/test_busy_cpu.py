import sys
from math import inf

import pytest

from reporting.measure import cpu_load
from reporting.measure.channel import Channel
from reporting.measure.stats.speed import corpus_rtfx, speed_of, times_by_length
from reporting.results.schema import Model
from tests.measure.simulation import LOAD_S, Machine, Simulated

TIMES = {"a": 0.5, "b": 1.0}


def speeds(results):
    return [speed_of(results, variant) for variant in results.variants]


def test_rounds_of_a_busy_spell_are_taken_again_and_left_out(monkeypatch):
    results = Machine(monkeypatch, busy=(14, 40)).measure(TIMES, repeats=9)
    for variant, speed in zip(results.variants, speeds(results), strict=True):
        assert any(timing.busy for timing in variant.timings if timing.phase == "warm")
        assert not speed.busy and len(speed.samples) == 9 and len(variant.processes) == 3
        assert speed.time.value == pytest.approx(TIMES[variant.name], rel=0.25)


def test_a_cpu_that_stays_busy_costs_a_bounded_wait_and_no_contest(monkeypatch):
    hurried = Machine(monkeypatch, busy=(0, inf))
    hurried.measure(TIMES, sampling_seconds=0)
    machine = Machine(monkeypatch, busy=(0, inf))
    results = machine.measure({"a": 0.5, "b": 0.5}, contest=True)
    assert all(speed.busy and speed.processes == 3 for speed in speeds(results))
    assert machine.now < hurried.now + 300 / 4 + 1


def test_spoilt_times_are_taken_again_if_the_cpu_is_quiet_by_the_end(monkeypatch):
    machine = Machine(monkeypatch, busy=(0, inf))
    machine.measure(TIMES)
    results = Machine(monkeypatch, busy=(0, machine.now - 3)).measure(TIMES)
    assert not any(speed.busy for speed in speeds(results))


def test_a_gate_goes_on_sampling_on_a_busy_cpu(monkeypatch):
    results = Machine(monkeypatch, process_noise=0.05, busy=(0, inf)).measure({"base": 0.5, "head": 0.52})
    assert all(speed.busy and speed.prolonged for speed in speeds(results))


def test_where_load_cannot_be_watched_no_time_counts_and_none_is_taken_again(monkeypatch):
    monkeypatch.setattr(cpu_load, "can_watch", lambda: False)
    results = Machine(monkeypatch).measure(TIMES, repeats=9, contest=True)
    assert all(speed.busy and len(speed.samples) == 9 for speed in speeds(results))
    assert [variant.disturbances for variant in results.variants] == [["unwatched"]] * 2


@pytest.mark.parametrize(("hot_until", "busy"), [(20, False), (inf, True)])
def test_a_throttled_devices_rounds_are_taken_again_once_it_has_cooled(hot_until, busy, monkeypatch):
    monkeypatch.setattr(Simulated, "rest", lambda runner: runner.machine.now < hot_until)
    results = Machine(monkeypatch).measure(TIMES, repeats=9)
    assert [(speed.busy, len(speed.samples)) for speed in speeds(results)] == [(busy, 9)] * 2
    assert [variant.disturbances for variant in results.variants] == [["heat"]] * 2


def test_stand_in_weights_wait_for_nothing(monkeypatch):
    tiny, spent = {"model": Model(name="tiny", weights="tiny", fingerprint="")}, []
    for seconds in (0, 300):
        machine = Machine(monkeypatch, busy=(0, inf))
        assert all(speed.busy for speed in speeds(machine.measure(TIMES, tiny, sampling_seconds=seconds)))
        spent.append(machine.now)
    assert spent[0] == spent[1]


def test_one_process_of_each_variant_starts_alone_and_gives_its_cold_start(monkeypatch):
    results = Machine(monkeypatch).measure(TIMES)
    for variant in results.variants:
        first_call = [timing.total_s for timing in variant.timings if timing.phase == "first"][-1]
        assert [each.cold_start_s for each in variant.processes] == [None, None, pytest.approx(LOAD_S + first_call)]
        ((length, seconds),) = times_by_length(results, variant)
        assert length == results.clips[0].seconds and corpus_rtfx(results, variant) == length / seconds


@pytest.mark.parametrize(
    ("cores", "taken", "needed", "busy"),
    [(2, 0.1, 2, False), (2, 0.4, 2, True), (16, 3, 16, True), (16, 3, 1, False), (16, 12, 1, True), (2, 2, 0, False)],
)
def test_load_counts_only_where_it_leaves_a_variant_too_few_cores(cores, taken, needed, busy, monkeypatch):
    monkeypatch.setattr(cpu_load, "usable_cores", lambda: set(range(cores)))
    assert cpu_load.is_busy(taken, needed) == busy


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_worker_that_spins_behind_a_script_is_seen_as_load_and_paused_between_its_calls(tmp_path):
    answer = """echo '{"type": "answer"}'"""
    spin = f"(while :; do :; done) & {answer}; read line; {answer}; wait"
    channel, watch = Channel("It", ["sh", "-c", spin], {}, tmp_path / "log", 60), cpu_load.CpuWatch([])
    try:
        channel.ask(b"", "starting")
        assert not cpu_load.comes_to_rest(channel.child.pid)
        channel.rest()
        assert watch.end_spell() > 0
        assert any(cpu_load.comes_to_rest(channel.child.pid) for _ in range(20))
        assert channel.ask(b"again\n", "answering")["type"] == "answer"
    finally:
        channel.kill()
