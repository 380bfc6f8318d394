import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reporting.corpus.clips import clip_of
from reporting.parakeet.transcriber.joining import join, join_texts, text_of
from reporting.parakeet.transcriber.speech import speech_spans
from reporting.parakeet.transcriber.windows import bounds, windows
from reporting.results.schema import TimedWord

RATE = 16_000
seeded = settings(derandomize=True, deadline=None, max_examples=15)


def noise(samples):
    return np.random.default_rng(0).standard_normal(samples, np.float32)


@seeded
@given(st.floats(1, 4), st.integers(1, 3), st.integers(-1, 1) | st.integers(-8000, 16_000), st.integers(1, 7))
def test_windows_cover_the_recording_within_the_bound_however_it_arrives(max_seconds, multiple, extra, blocks):
    longest = int(max_seconds * RATE)
    audio = noise(multiple * longest + extra)
    found = list(windows(np.array_split(audio, blocks), longest))
    assert [window.bounds for window in found] == [window.bounds for window in windows([audio], longest)]
    assert (len(found) > 1) == (len(audio) > longest)
    assert all(longest // 4 <= len(window.audio) <= longest for window in found)
    assert all(np.array_equal(window.audio, audio[slice(*window.bounds)]) for window in found)
    cuts, overlaps = [window.cut for window in found[:-1]], [window.overlap for window in found[:-1]]
    assert bounds(cuts, overlaps, len(audio)) == [window.bounds for window in found]


@pytest.mark.parametrize(("extra", "count"), [(-1, 1), (0, 1), (1, 2)])
def test_the_bound_and_one_sample_either_side(extra, count):
    assert len(list(windows([np.zeros(35 * RATE + extra, np.float32)], 35 * RATE))) == count


@seeded
@given(st.lists(st.tuples(st.integers(1, 3), st.floats(0.32, 1)), min_size=8, max_size=16), st.sampled_from([0, 0.3]))
def test_cuts_fall_in_pauses_and_not_in_the_gaps_within_words(phrases, offset):
    syllable = np.repeat([1, 0, 1], [4800, 1280, 3200])
    stretches = [(np.tile(syllable, count), int(pause * RATE)) for count, pause in phrases]
    loudness = np.concatenate([np.append(words, np.full(pause, 0.02)) for words, pause in stretches])
    *ended, _ = windows([np.float32(offset + 0.2 * loudness * noise(len(loudness)))], 12 * RATE)
    assert all((loudness[window.cut - 800 : window.cut + 800] == 0.02).all() for window in ended)


@pytest.mark.parametrize(("pause", "overlap"), [(0, 2 * RATE), (1, 0)])
def test_windows_overlap_only_where_speech_has_no_pause_and_a_run_records_the_same(speech, tmp_path, pause, overlap):
    audio = np.tile(np.pad(speech, (0, pause * RATE)), 8)[: 20 * RATE]
    audio.tofile(tmp_path / "pcm")
    *ended, _ = windows([audio], 12 * RATE)
    assert {window.overlap for window in ended} == {overlap}
    clip = clip_of(tmp_path / "pcm", 12)
    assert (clip.cuts, clip.overlaps) == ([window.cut for window in ended], [overlap] * len(ended))


def test_a_long_recording_is_cut_between_its_speakers_and_one_that_fits_is_not(speech):
    turn = np.pad(np.tile(speech, 3)[: 6 * RATE], (0, RATE))
    assert len(list(windows([np.tile(turn, 5)], 35 * RATE))) == 1
    *ended, _ = windows([np.tile(turn, 8)], 35 * RATE)
    assert [window.cut / RATE for window in ended] == pytest.approx([6.5, 13.5, 20.5, 27.5], abs=0.1)


def test_speech_is_found_at_any_level_and_noise_is_not(speech):
    for level in (1, 1e-3):
        (span,) = speech_spans(np.pad(speech * level, RATE))
        assert (span.start, span.end) == pytest.approx((1, 1 + len(speech) / RATE), abs=0.2)
    assert speech_spans(noise(RATE)) == speech_spans(np.zeros(RATE, np.float32)) == []


def heard_in(spoken, start, end, shift):
    """A word that the window's edge cuts is misheard."""
    return [
        TimedWord(word=word if start <= at <= end - 0.3 else "uh", start=at - start + shift, end=at - start + 0.3)
        for at, word in spoken
        if start - 0.3 < at < end
    ]


@settings(seeded, max_examples=100)
@given(st.lists(st.sampled_from(["no", "no", "the"]), min_size=60, max_size=60), st.floats(6, 12), st.floats(-0.1, 0.1))
def test_no_word_is_lost_or_doubled_at_a_seam_even_if_words_repeat(said, cut, shift):
    spoken = [(0.3 * index, word) for index, word in enumerate(said)]
    first, second = bounds([int(cut * RATE)], [2 * RATE], 19 * RATE)
    heard = [(first, heard_in(spoken, 0, cut + 2, 0)), (second, heard_in(spoken, cut - 2, 19, shift))]
    joined = list(join(heard))
    assert text_of(joined) == " ".join(said)
    assert [word.start for word in joined] == pytest.approx([at for at, _ in spoken], abs=0.11)


@pytest.mark.parametrize(("deaf", "since", "until"), [(0, 7.7, 12), (1, 7.7, 12), (0, 7.7, 10), (1, 10, 12)])
def test_words_that_only_one_window_heard_in_the_overlap_are_kept(deaf, since, until):
    spoken = [(0.5 * index, f"w{index}") for index in range(40)]
    outside = [(at, word) for at, word in spoken if not since < at < until]
    heard = [heard_in(outside if deaf == side else spoken, *span, 0) for side, span in enumerate([(0, 12), (8, 21)])]
    assert text_of(join(zip(bounds([10 * RATE], [2 * RATE], 21 * RATE), heard, strict=True))).split() == [
        word for _, word in spoken
    ]


def test_texts_without_times_are_joined_by_their_common_words():
    texts = ["One two three four five six seven eigh", "ve Six seven, eight nine ten eleven twelve."]
    joined = join_texts(bounds([8 * RATE], [2 * RATE], 16 * RATE), texts)
    assert joined == "One two three four five six seven, eight nine ten eleven twelve."
    assert join_texts(bounds([RATE], [], 2 * RATE), ["no no", "no"]) == "no no no"
