from math import log

import numpy as np
import pytest

from reporting.analysis.shifts import find_shifts

THRESHOLD = log(1.05)
SEEDS = range(40)


def noise(seed, size, scale=0.02, tails=None):
    rng = np.random.default_rng(seed)
    return scale * (rng.standard_t(tails, size) if tails else rng.standard_normal(size))


def described(shifts):
    return [(shift.kind, shift.start, shift.end) for shift in shifts]


@pytest.mark.parametrize(("scale", "tails"), [(0.01, None), (0.05, None), (0.15, None), (0.02, 3)])
def test_a_hundred_runs_of_noise_give_at_most_one_mark(scale, tails):
    marks = [len(find_shifts(noise(seed, 100, scale, tails), THRESHOLD)) for seed in SEEDS]
    assert max(marks) <= 1 and sum(marks) <= len(SEEDS) / 10


@pytest.mark.parametrize(("size", "at"), [(30, 12), (120, 90)])
@pytest.mark.parametrize("factor", [1.1, 1 / 1.15])
def test_a_step_is_found_at_its_run(size, at, factor):
    found = [find_shifts(noise(s, size, 0.015) + log(factor) * (np.arange(size) >= at), THRESHOLD) for s in SEEDS]
    exact = [shifts[0] for shifts in found if described(shifts) == [("step", at - 1, at)]]
    assert all(found) and len(exact) >= 0.95 * len(SEEDS)
    assert np.mean([shift.after - shift.before for shift in exact]) == pytest.approx(log(factor), abs=0.005)


@pytest.mark.parametrize(("size", "start", "end"), [(30, 0, 29), (120, 40, 69), (120, 90, 119)])
def test_a_creep_is_one_drift_over_its_runs(size, start, end):
    creep = log(1.01) * np.clip(np.arange(size) - start, 0, end - start)
    found = [find_shifts(creep + noise(seed, size, 0.015), THRESHOLD) for seed in SEEDS]
    single = [shifts[0] for shifts in found if [shift.kind for shift in shifts] == ["drift"]]
    assert all(found) and len(single) >= 0.95 * len(SEEDS)
    assert np.median([max(abs(shift.start - start), abs(shift.end - end)) for shift in single]) <= 2
    assert np.mean([shift.after - shift.before for shift in single]) == pytest.approx(log(1.33), abs=0.02)


def test_steps_below_the_threshold_add_up_to_a_drift():
    assert described(find_shifts(np.repeat([0, 0.03, 0.06, 0.09], 10), THRESHOLD)) == [("drift", 9, 30)]
    assert find_shifts(np.repeat([0, 0.03, 0, 0.03], 10), THRESHOLD) == []


def test_a_rise_and_its_fix_are_both_found():
    series = np.repeat([0, 0.2, 0], 10) + noise(0, 30, 0.01)
    assert described(find_shifts(series, THRESHOLD)) == [("step", 9, 10), ("step", 19, 20)]


@pytest.mark.parametrize(("bad", "marks"), [([0], []), ([10], []), ([10, 11], []), ([19], [("step", 18, 19)])])
def test_a_bad_night_is_marked_only_while_it_is_the_newest(bad, marks):
    series = noise(0, 20, 0.01)
    series[bad] += 0.5
    assert described(find_shifts(series, THRESHOLD)) == marks


def test_a_short_series_answers_to_the_noise_within_its_runs():
    assert described(find_shifts([0, 0.25], THRESHOLD, least_noise=0.01)) == [("step", 0, 1)]
    assert find_shifts([0, 0.25], THRESHOLD, least_noise=0.1) == []
