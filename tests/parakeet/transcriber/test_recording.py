import io
import json
import sys
import tracemalloc

import numpy as np
import pysubs2
import pytest

from reporting.parakeet.transcriber.audio import array_blocks
from reporting.parakeet.transcriber.command import print_transcript, srt
from reporting.parakeet.transcriber.joining import evenly
from reporting.parakeet.transcriber.recording import Transcript, transcribe
from reporting.parakeet.transcriber.speech import wordless
from reporting.results.schema import Span, TimedWord
from reporting.system.errors import BadInput

RATE = 16_000
LONGEST = 35 * RATE


def times(spans):
    return [time for span in spans for time in (span.start, span.end)]


def test_speech_that_got_no_words_is_decoded_again_alone_and_takes_its_place(speech):
    seconds, audio, calls = len(speech) / RATE, np.tile(np.pad(speech, (0, RATE)), 2), []

    def hears_only_the_first_speaker(window):
        calls.append(len(window) / RATE)
        return evenly("one two" if len(calls) == 1 else "three four", seconds)

    transcript = transcribe(hears_only_the_first_speaker, [audio], LONGEST)
    assert (transcript.text, transcript.missed) == ("one two three four", [])
    assert calls == pytest.approx([2 * seconds + 2, seconds], abs=0.5)
    assert transcript.words[2].start == pytest.approx(seconds + 1, abs=0.3)


@pytest.mark.parametrize(("retry", "tries"), [(True, 4), (False, 1)])
def test_speech_that_no_try_hears_is_named(speech, retry, tries):
    calls = []
    transcript = transcribe(lambda window: calls.append(window) or [], [np.pad(speech, RATE)], LONGEST, retry)
    assert times(transcript.missed) == pytest.approx([1, 1 + len(speech) / RATE], abs=0.2)
    assert len(calls) == tries


def test_a_window_that_got_no_words_at_all_is_tried_in_shorter_ones(speech):
    audio = np.tile(speech, 5)[: 10 * RATE]

    def hears_only_short_windows(window):
        return evenly("la " * (len(window) // 4000), len(window) / RATE) if len(window) <= 7 * RATE else []

    transcript = transcribe(hears_only_short_windows, [audio], LONGEST)
    assert len(transcript.words) == pytest.approx(40, abs=2) and not transcript.missed


def test_silence_is_neither_tried_again_nor_named_and_memory_does_not_grow():
    peaks = []
    for minutes in (2, 20):
        calls, blocks = [], (np.zeros(RATE, np.float32) for _ in range(60 * minutes))
        tracemalloc.start()
        transcript = transcribe(lambda window, calls=calls: calls.append(len(window)) or [], blocks, LONGEST)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (transcript, sum(calls)) == (Transcript([], []), 60 * minutes * RATE)
    assert peaks[1] < 1.2 * peaks[0]


def test_a_word_emitted_in_the_silence_before_it_starts_with_its_sound_and_the_next_makes_room(speech):
    early = [TimedWord(word="A", start=0.56, end=0.72), TimedWord(word="voice", start=0.72, end=1 + len(speech) / RATE)]
    first, second = transcribe(lambda window: early, [np.pad(speech, RATE)], LONGEST).words
    assert 1 <= first.start < first.end <= second.start < 1.2 and second.end == early[1].end


def test_a_short_word_on_its_own_counts_as_missed_and_the_tail_of_a_heard_one_does_not():
    speech = [Span(start=0, end=1.4), Span(start=3, end=3.3), Span(start=5, end=9)]
    words = [Span(start=0.2, end=1), Span(start=5, end=6), Span(start=8, end=9)]
    assert times(wordless(speech, words)) == pytest.approx([3, 3.3, 6.15, 7.85])


@pytest.mark.parametrize(("rate", "dtype", "scale"), [(16_000, "f4", 1), (44_100, "i2", 2**15), (8_000, "f8", 1)])
def test_an_array_of_any_rate_and_type_gives_the_same_samples_even_out_of_phase(rate, dtype, scale):
    def tone(rate):
        return 0.5 * np.sin(2 * np.pi * 440 * np.arange(2 * rate) / rate)

    stereo = (np.stack([tone(rate), -tone(rate)], axis=1) * scale).astype(dtype)
    assert np.concatenate(list(array_blocks(stereo, rate)))[99:-99] == pytest.approx(tone(RATE)[99:-99], abs=0.01)


@pytest.mark.parametrize("samples", [np.zeros((2, RATE)), np.zeros(RATE, "u1"), np.full(RATE, np.nan)])
def test_an_array_that_would_be_misread_is_refused(samples):
    with pytest.raises(BadInput):
        list(array_blocks(samples, RATE))


def test_subtitles_hold_every_word_in_short_cues_that_never_overlap():
    words = evenly("Yes. " + "and then some more words " * 12 + "end. Next", 30)
    words.append(TimedWord(word="später", start=3700.0, end=3700.5))
    cues = pysubs2.SSAFile.from_string(srt(words), "srt")
    assert " ".join(cue.plaintext for cue in cues).split() == [word.word for word in words]
    assert all(0 < cue.duration <= 7000 and max(map(len, cue.plaintext.split("\n"))) <= 45 for cue in cues)
    assert times(cues) == sorted(times(cues)) and times(cues)[-2:] == [3_700_000, 3_700_500]


@pytest.mark.parametrize("style", ["text", "words", "srt"])
def test_a_transcript_is_printed_as_utf8_whatever_stdout_is(monkeypatch, style):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), "cp1252"))
    print_transcript(Transcript([TimedWord(word="ёжик", start=0.08, end=0.4)], []), style)
    assert "ёжик" in printed.getvalue().decode()
    assert style != "words" or json.loads(printed.getvalue()) == [{"word": "ёжик", "start": 0.08, "end": 0.4}]
