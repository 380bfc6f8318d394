import random
from itertools import accumulate

import pytest

from reporting.analysis.gate import latency_delta
from reporting.analysis.intervals import median_estimate, ratio_estimate
from reporting.analysis.timing import Speed
from reporting.analysis.wer import Errors, Score, wer_difference
from tests.synthetic import make_clips, make_samples, make_timing

TRIALS = 1000
CLIP = make_clips(1)[0]
NOISES = [(0.0, 0.05), (0.02, 0.03), (0.10, 0.01)]


def speed(samples):
    return Speed(CLIP, [make_timing(CLIP, "warm", seconds, *turn) for turn, seconds in samples.items()], False, False)


def flagged_share(slowdown, processes, repeats, process_noise, sample_noise):
    rng, flagged = random.Random(1), 0
    for _ in range(TRIALS):
        drift = list(accumulate(rng.gauss(0, 0.05) for _ in range(repeats)))
        base, new = (
            make_samples(rng, t, processes, repeats, process_noise, sample_noise, drift) for t in (1, slowdown)
        )
        flagged += latency_delta(speed(base), speed(new), 0.05, paired=True).outcome == "regressed"
    return flagged / TRIALS


@pytest.mark.parametrize("noise", NOISES)
def test_a_median_interval_covers_the_truth(noise):
    rng = random.Random(0)
    missed = sum(median_estimate(make_samples(rng, 2.0, 3, 10, *noise)).excludes(2.0) for _ in range(TRIALS))
    assert 0 < missed / TRIALS < 0.065


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("noise", NOISES)
def test_a_ratio_interval_covers_the_truth(noise, paired):
    rng = random.Random(0)
    pairs = ([make_samples(rng, seconds, 3, 10, *noise) for seconds in (3, 2)] for _ in range(TRIALS))
    assert 0 < sum(ratio_estimate(*pair, paired=paired).excludes(1.5) for pair in pairs) / TRIALS < 0.065


@pytest.mark.parametrize("setting", [(3, 10, 0.02, 0.03), (6, 36, 0.03, 0.08)])
def test_the_gate_tells_noise_from_a_slowdown(setting):
    assert flagged_share(1.0, *setting) <= 0.05
    assert flagged_share(1.15, *setting) >= 0.95


def test_heavy_noise_does_not_raise_false_alarms():
    assert flagged_share(1.0, 3, 10, 0.1, 0.2) <= 0.05


@pytest.mark.parametrize("repeats", [1, 10])
def test_one_process_gives_no_interval(repeats):
    samples = make_samples(random.Random(0), 1.0, 1, repeats)
    assert median_estimate(samples).low is None
    assert ratio_estimate(samples, samples, paired=True).low is None


def test_one_process_is_still_gated_but_one_sample_is_not():
    rng = random.Random(0)
    outcomes = [
        latency_delta(*(speed(make_samples(rng, t, 1, repeats)) for t in (1, 2)), 0.05, paired=False).outcome
        for repeats in (10, 1)
    ]
    assert outcomes == ["regressed", "inconclusive"]


def test_a_wer_difference_interval_covers_the_truth():
    rng = random.Random(0)

    def heard(rate):
        return Score({str(clip): Errors(20, sum(rng.random() < rate for _ in range(20))) for clip in range(30)})

    assert 0 < sum(wer_difference(heard(0.03), heard(0.02)).excludes(0.01) for _ in range(4000)) / 4000 < 0.065
