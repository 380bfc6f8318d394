import random
from statistics import median

import numpy as np
import pytest
from scipy.special import stdtrit

from reporting.analysis.rates import INTERIM_SHARE, RISK_ABOVE, Rate
from reporting.measure.stats.intervals import Estimate, median_estimate, ratio_estimate, t_quantile
from tests.synthetic import make_samples

TRIALS = 1000
NOISES = [(0.0, 0.05), (0.02, 0.03), (0.10, 0.01)]


@pytest.mark.parametrize("confidence", [0.95, 0.995])
@pytest.mark.parametrize("freedom", [1, 1.4, 2, 5, 30, 999, 50_000])
def test_students_quantile_is_scipys(freedom, confidence):
    assert t_quantile(freedom, confidence) == pytest.approx(stdtrit(freedom, (1 + confidence) / 2), rel=2e-3)


@pytest.mark.parametrize(
    ("estimate", "outcome"),
    [
        ((1, 0, 2), "holds"),
        ((1, 0, 3), "undecided"),
        ((3, 1, 5), "undecided"),
        ((4, 3, 5), "fails"),
        ((9,), "undecided"),
    ],
)
def test_a_limit_is_decided_by_the_whole_interval(estimate, outcome):
    assert Estimate(*estimate).at_most(2) == outcome


@pytest.mark.parametrize("paired", [True, False])
def test_a_ratio_is_that_of_the_medians_and_lies_in_its_interval(paired):
    rng = random.Random(0)
    for _ in range(200):
        drift = [rng.expovariate(2) for _ in range(9)]
        top, bottom = (make_samples(rng, seconds, 3, 9, 0.1, 0.2, drift) for seconds in (3, 2))
        ratio = ratio_estimate(top, bottom, paired=paired)
        assert ratio.low <= ratio.value == median(top.values()) / median(bottom.values()) <= ratio.high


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


@pytest.mark.parametrize("repeats", [1, 10])
def test_one_process_gives_no_interval(repeats):
    samples = make_samples(random.Random(0), 1.0, 1, repeats)
    assert median_estimate(samples).low is None
    assert ratio_estimate(samples, samples, paired=True).low is None


def test_a_wer_difference_interval_covers_the_truth():
    rng = random.Random(0)

    def errors(rate):
        return sum(rng.random() < rate for _ in range(20))

    rises = (Rate([(errors(0.03) - errors(0.02), 20) for _ in range(30)], can_fall=True) for _ in range(2000))
    assert 0 < sum(rise.estimate.excludes(0.01) for rise in rises) / 2000 < 0.05


def test_the_words_that_would_settle_a_limit_do_settle_it():
    clips = [(0, 20)] * 9 + [(1, 20)]
    assert Rate(clips, True).estimate.at_most(0.01) == "undecided"
    more = Rate(clips, True).words_to_settle(0.01)
    assert Rate(clips * (2 + more // 200), True).estimate.at_most(0.01) == "holds"
    assert Rate(clips * (more // 400), True).estimate.at_most(0.01) == "undecided"
    assert Rate(clips, True).words_to_settle(0.005) is None


def share_proven(added, clips, burst=1.0, removed=0.0, trials=300):
    """Of runs that look after every 8 clips of 22 words, and stop once the budget of 0.5 points is proven."""
    rng, proven = np.random.default_rng(0), 0
    risks = dict.fromkeys(range(64, clips, 8), RISK_ABOVE * INTERIM_SHARE) | {clips: RISK_ABOVE}
    for _ in range(trials):
        bursts = rng.poisson(22 * added / burst, clips)
        errors = bursts + rng.poisson(bursts * (burst - 1)) - rng.poisson(22 * removed, clips)
        heard = [(int(count), 22) for count in errors]
        looks = (Rate(heard[:end], True, risk=risk) for end, risk in risks.items())
        proven += any(rate.value < 0.005 and rate.estimate.at_most(0.005) == "holds" for rate in looks)
    return proven / trials


@pytest.mark.parametrize("clips", [124, 400])
@pytest.mark.parametrize(("added", "burst", "removed"), [(0.0051, 1, 0), (0.0051, 2, 0), (0.0101, 1, 0.005)])
def test_an_export_just_beyond_the_budget_is_proven_at_most_1_time_in_20(added, burst, removed, clips):
    assert share_proven(added, clips, burst, removed) <= 0.05


def test_a_good_export_is_usually_proven_on_4400_words_and_a_perfect_one_within_1500():
    assert share_proven(0.002, 200, trials=100) > 0.7
    assert share_proven(0.001, 124, removed=0.001, trials=100) > 0.9
    assert Rate([(0, 20)] * 75, True, risk=RISK_ABOVE * INTERIM_SHARE).estimate.at_most(0.005) == "holds"
    assert Rate([(0, 20)] * 60, True).estimate.at_most(0.005) == "undecided"


def test_one_clip_that_an_export_hears_better_proves_nothing_about_the_others():
    assert Rate([(-10, 15), *[(0, 15)] * 4], True).estimate.at_most(0.005) == "undecided"
