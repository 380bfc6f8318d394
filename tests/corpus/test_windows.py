import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reporting.corpus.load import clip_from_file
from reporting.corpus.windows import find_cuts

RATE = 16_000
seeded = settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))


def cuts_of(samples, max_seconds, folder):
    samples.astype("<f4").tofile(folder / "audio")
    return find_cuts(folder / "audio", max_seconds)


@seeded
@given(st.floats(1, 10), st.integers(1, 4), st.integers(-3, 3) | st.integers(-8000, 16_000), st.sampled_from([0, 1]))
def test_windows_cover_the_recording_within_the_bound(tmp_path, max_seconds, multiple, extra, gain):
    bound = int(max_seconds * RATE)
    total = multiple * bound + extra
    cuts = cuts_of(gain * np.random.default_rng(0).normal(size=total), max_seconds, tmp_path)
    lengths = np.diff([0, *cuts, total])
    assert bool(cuts) == (total > bound)
    assert min(2 * RATE, bound // 4) <= lengths.min() and lengths.max() <= bound


@seeded
@given(st.lists(st.tuples(st.integers(1, 3), st.floats(0.32, 1)), min_size=8, max_size=16), st.sampled_from([0, 0.3]))
def test_cuts_fall_in_pauses_and_not_in_the_gaps_within_words(tmp_path, phrases, offset):
    syllable = np.repeat([1, 0, 1], [4800, 1280, 3200])
    stretches = [(np.tile(syllable, count), int(pause * RATE)) for count, pause in phrases]
    loudness = np.concatenate([np.append(words, np.full(pause, 0.02)) for words, pause in stretches])
    cuts = cuts_of(offset + 0.2 * loudness * np.random.default_rng(0).normal(size=len(loudness)), 12, tmp_path)
    assert all((loudness[cut - 800 : cut + 800] == 0.02).all() for cut in cuts)
    assert bool(cuts) == (len(loudness) > 12 * RATE)


@pytest.mark.parametrize(("extra", "windows"), [(-1, 1), (0, 1), (1, 2)])
def test_the_bound_and_one_sample_either_side(record, extra, windows):
    clip = clip_from_file(record("a.wav", samples=np.zeros(35 * RATE + extra)), 35)
    assert (clip.samples, len(clip.cuts) + 1) == (35 * RATE + extra, windows)
