from dataclasses import replace

import pytest

from reporting.analysis.judge import judge
from reporting.analysis.regression import compare_results
from reporting.params import Gate
from tests.synthetic import DEFAULT_TIMES, GPU, corrupt, judged, make_results


def test_noise_passes_and_a_slowdown_fails_by_the_threshold():
    assert compare_results(judged(), judged(seed=1)).exit_code == 0
    slower = judged(DEFAULT_TIMES | {"xnnpack-8da4w": 0.36}, seed=1)
    assert compare_results(judged(), slower).exit_code == 1
    assert compare_results(judged(), slower, Gate(latency=0.3)).exit_code == 0


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda variant: setattr(variant, "size_bytes", variant.size_bytes * 2), "size went"),
        (lambda variant: setattr(variant.processes[0], "peak_memory_bytes", 10**10), "memory went"),
        (lambda variant: corrupt(variant, 0.04), "WER went"),
        (lambda variant: variant.fail("crashed"), "newly fails: crashed"),
    ],
)
def test_each_regression_is_named(spoil, named):
    new = make_results()
    spoil(new.variants[2])
    comparison = compare_results(judged(), judge(new))
    assert comparison.exit_code == 1
    assert named in " ".join(comparison.regressions)


@pytest.mark.parametrize(
    ("alter", "named"),
    [
        (lambda run: setattr(run.variants[1], "device", GPU), "device differs"),
        (lambda run: setattr(run.machines[0], "cores", 64), "device differs"),
        (lambda run: setattr(run.clips[2], "sha256", "other"), "audio differs"),
        (lambda run: setattr(run.model, "fingerprint", "other"), "weights differ"),
        (lambda run: setattr(run, "variants", [replace(run.variants[0], name="other")]), "No variant"),
    ],
)
def test_incomparable_runs_are_refused(alter, named):
    new = judged()
    alter(new)
    comparison = compare_results(judged(), new)
    assert comparison.exit_code == 2
    assert named in comparison.refusals[0]
