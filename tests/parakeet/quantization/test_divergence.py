import numpy as np
from scipy.special import log_softmax

from reporting.analysis.rates import pooled
from reporting.measure.divergence import divergence_from, record_path
from reporting.parakeet.ctc import BestPath
from reporting.results.schema import Divergence

DECODER = BestPath(blank=199)


def test_it_is_just_below_the_kl_divergence_over_all_tokens():
    random = np.random.default_rng(0)
    reference = random.normal(0, 5, (1, 300, 200)).astype(np.float32)
    variant = reference + random.normal(0, 0.5, reference.shape).astype(np.float32)
    ours, theirs = log_softmax(reference, axis=2), log_softmax(variant, axis=2)
    found = divergence_from(record_path(DECODER, reference), DECODER, variant)
    # Counting the unlikely tokens as one can only lower it.
    assert 0.98 < found.kl / (np.exp(ours) * (ours - theirs)).sum() <= 1
    assert (found.steps, found.top_differs) == (300, (reference.argmax(2) != variant.argmax(2)).sum())

    same = divergence_from(record_path(DECODER, reference), DECODER, reference + 3)
    assert same.kl < 1e-4 and same.top_differs == 0
    assert divergence_from(record_path(DECODER, reference), DECODER, variant * np.nan) is None


def test_clips_are_pooled_by_their_steps():
    found = pooled([Divergence(steps=10, kl=1.0, top_differs=1), Divergence(steps=30, kl=1.0, top_differs=1)])
    assert (found.kl.value, found.top_differs) == (0.05, 0.05) and found.kl.low == 0 and found.kl.high > 0.05
    assert pooled([]) is None
