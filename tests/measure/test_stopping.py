"""The real scheduler and the real gate, on a simulated machine with its own clock."""

from collections import Counter

import pytest

from reporting.measure.stats.race import time_ratio
from reporting.measure.stats.speed import speed_of
from reporting.present.judge import judge
from reporting.present.verdict import verdict_on
from tests.measure.simulation import Machine


@pytest.fixture
def simulate(monkeypatch):
    def run(times, seed=0, process_noise=0.005, **settings):
        machine = Machine(monkeypatch, seed, process_noise)
        return judge(machine.measure(times, **settings)), machine.now

    return run


def tally(simulate, slow_down, trials, **settings):
    times = {"base": 0.5, "head": 0.5 * (1 + slow_down)}
    return Counter(simulate(times, seed, **settings)[0].verdict for seed in range(trials))


def test_a_variant_against_itself_raises_no_false_alarm_and_is_mostly_shown_to_hold(simulate):
    verdicts = tally(simulate, 0, 100)
    assert verdicts["FAIL"] == 0 and verdicts["PASS"] >= 90


def test_at_the_threshold_itself_repeated_looks_are_wrong_at_most_one_time_in_twenty(simulate):
    """The hardest case: the truth lies on the limit, so nearly every trial looks until its time is spent."""
    verdicts = tally(simulate, 0.05, 200, process_noise=0.04)
    assert verdicts["FAIL"] <= 10 and verdicts["PASS"] <= 10


def test_a_slow_down_is_caught(simulate):
    assert tally(simulate, 0.15, 40)["FAIL"] >= 38


def test_a_gross_slow_down_fails_from_two_erratic_processes(simulate):
    results, _ = simulate({"base": 0.035, "head": 0.271}, process_noise=0.3, processes=2, repeats=6)
    assert results.verdict == "FAIL" and len(results.variants[1].processes) > 2


def test_time_goes_to_the_undecided_pair_and_stays_within_the_budget(simulate):
    times = {"slow": 3, "base": 0.5, "head": 0.525}
    planned_s = simulate(times, process_noise=0.1, sampling_seconds=0)[1]
    results, spent_s = simulate(times, process_noise=0.1, sampling_seconds=100)
    slow, base, head = (len(variant.processes) for variant in results.variants)
    assert results.verdict == "UNDECIDED" and slow == 3 < base == head
    assert 50 < spent_s - planned_s <= 100


@pytest.mark.parametrize(("second", "said"), [(0.56, "a wins at"), (0.5, "tie as the fastest")])
def test_the_contest_goes_on_until_a_win_or_a_tie_is_shown(simulate, second, said):
    times = {"a": 0.5, "b": second, "far": 5}
    assert "too noisy" in verdict_on(simulate(times)[0]).winner
    results, _ = simulate(times, contest=True)
    assert said in verdict_on(results).winner and len(results.variants[2].processes) == 3


def test_a_prolonged_contest_leaves_the_intervals_against_other_variants_as_they_were(simulate):
    def highest_ratio_to_far(**settings):
        results, _ = simulate({"a": 0.5, "b": 0.5, "far": 1}, process_noise=0.04, contest=True, **settings)
        a, _, far = (speed_of(results, variant) for variant in results.variants)
        return time_ratio(far, a, paired=True).high, a.prolonged, far.prolonged

    planned, *_ = highest_ratio_to_far(sampling_seconds=0)
    assert highest_ratio_to_far() == (planned, True, False)
