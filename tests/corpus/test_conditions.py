import json
from dataclasses import replace

import numpy as np
import pytest

from reporting.commands.validation import check
from reporting.config.load import dump_params, load_params
from reporting.corpus import audio, copies, effects
from reporting.corpus.audio import pcm_path
from reporting.corpus.listing import SAMPLE
from reporting.corpus.load import choose_timed, load_corpus, read_corpus
from reporting.system.errors import BadInput

ALL = "noise,babble,reverb,telephone,quiet,pause,short,no-speech"


@pytest.fixture(autouse=True)
def own_cache(cache):
    """The sample's speech is found once."""


def run(*overrides):
    return read_corpus(load_params(None, ["condition_clips=2", *overrides])).clips


def sound(clip):
    return np.fromfile(pcm_path(clip), "<f4").astype(float)


def pairs(*overrides):
    clips = {clip.id: clip for clip in run(*overrides)}
    return [(copy, clips[copy.source]) for copy in clips.values() if copy.source]


def decibels(loud, faint):
    return 20 * np.log10(loud.std() / faint.std())


@pytest.mark.parametrize(
    "written",
    ["noise:0, Noise:10, no_speech", "[{noise: [0, 10]}, no speech]", "{noise: '10, 0', no-speech: }"],
)
def test_levels_are_read_however_they_are_written(written, tmp_path):
    params = load_params(None, [f"conditions={written}"])
    assert [(each.name, each.levels) for each in params.conditions] == [("noise", (10, 0)), ("no-speech", ())]
    (tmp_path / "again.yaml").write_text(dump_params(params))
    assert load_params(tmp_path / "again.yaml") == params


def test_every_condition_copies_the_same_clips_and_follows_the_seed():
    clips = run(f"conditions={ALL}")
    assert [clip.condition for clip in clips] == [""] * 5 + [name for name in ALL.split(",") for _ in range(2)]
    assert len({clip.source for clip in clips} - {""}) == 2
    assert len({clip.id for clip in clips}) == len({clip.sha256 for clip in clips}) == len(clips)
    assert all(clip.public for clip in clips)
    assert clips == run(f"conditions={ALL}")
    assert clips[5].sha256 not in {clip.sha256 for clip in run("conditions=noise", "seed=-1", "condition_clips=5")}
    assert sorted(choose_timed(clips, 99)) == [clip.id for clip in clips[:5]]
    assert len(load_corpus(load_params(None, [f"conditions={ALL}"]))) == 5


@pytest.mark.parametrize("name", ["noise", "babble"])
def test_noise_is_added_at_the_level_asked_for(name):
    found = pairs(f"conditions={name}:20,{name}:5")
    assert [copy.level for copy, _ in found] == [20, 20, 5, 5]
    for copy, clean in found:
        assert decibels(sound(clean), sound(copy) - sound(clean)) == pytest.approx(copy.level, abs=0.1)
        assert (copy.reference, copy.speech) == (clean.reference, clean.speech)


def test_a_room_has_the_reverberation_time_asked_for():
    echo = effects.in_a_room(np.eye(1, 32_000)[0] - np.eye(1, 32_000, 1)[0], 1.0, np.random.default_rng(0))
    assert decibels(echo[1600:3200], echo[9600:11_200]) == pytest.approx(30, abs=1.5)


def test_a_telephone_keeps_only_its_band():
    noise = np.random.default_rng(0).standard_normal(16_000)
    spectrum = np.fft.rfft(effects.over_a_telephone(noise))
    assert decibels(spectrum[500:3000], np.fft.rfft(noise)[500:3000]) == pytest.approx(0, abs=0.5)
    assert min(decibels(spectrum[500:3000], spectrum[band]) for band in (slice(100), slice(5000, None))) > 25


def test_quiet_pause_and_short():
    (quiet, clean), (paused, _), (short, _) = pairs("conditions=quiet:30,pause:2,short:1", "condition_clips=1")
    assert decibels(sound(clean), sound(quiet)) == pytest.approx(30, abs=0.1)
    assert np.array_equal(sound(paused), np.pad(sound(clean), 32_000))
    assert [span.start for span in paused.speech] == pytest.approx([span.start + 2 for span in clean.speech])
    assert (short.seconds, short.reference) == (1, None)
    assert short.speech and all(0 <= span.start < span.end <= 1.001 for span in short.speech)


def test_a_long_recording_gives_its_start_and_no_transcript(monkeypatch):
    monkeypatch.setattr(copies, "LONGEST_SECONDS", 2)
    assert {(copy.seconds, copy.reference) for copy, _ in pairs("conditions=reverb")} == {(2, None)}


def test_no_speech_is_labelled_so_and_holds_none():
    clips = run("conditions=no-speech", "condition_clips=null")[5:]
    assert [(clip.reference, clip.speech, clip.source) for clip in clips] == [("", [], "")] * 8
    assert not any(audio.speech_in(pcm_path(clip)) for clip in clips[:6])


def test_the_users_noise_is_mixed_in_and_stays_private(record):
    hum = record("hum.wav", pitch=1000)
    *_, noisy, _, made, own = clips = run("conditions=noise,no-speech", f"noise={hum}")
    added = sound(noisy) - sound(next(clip for clip in clips if clip.id == noisy.source))
    assert np.abs(np.fft.rfft(added[:16_000])).argmax() == 1000
    assert [clip.public for clip in (noisy, made, own)] == [False, True, False]


def test_noise_in_which_someone_speaks_is_not_called_speechless():
    clips = run("conditions=no-speech", f"noise={SAMPLE.parent / 'austen-0870.flac'}")
    assert [clip.public for clip in clips[5:]] == [True, True]


def test_babble_of_the_users_speech_is_private(tmp_path):
    row = {"path": str(SAMPLE.parent / "austen-0870.flac"), "offset": 1, "duration": 3}
    (tmp_path / "own.jsonl").write_text(json.dumps(row))
    clips = run(f"audio=sample,{tmp_path / 'own.jsonl'}", "conditions=babble,reverb", "condition_clips=9")
    assert {(clip.set, clip.condition) for clip in clips if clip.public} == {("sample", ""), ("sample", "reverb")}


def test_speech_is_found_once(monkeypatch):
    clips = run()
    assert all(sum(span.end - span.start for span in clip.speech) > clip.seconds / 2 for clip in clips)
    monkeypatch.setattr(audio.speech, "speech_spans", None)
    assert run() == clips
    assert load_corpus(load_params(None)) == [replace(clip, speech=None) for clip in clips]


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["conditions=bable"], "Did you mean 'babble'"),
        (["conditions=reverb:600"], "from 0.05 to 5"),
        (["conditions=telephone:8"], "takes no level"),
        (["noise=gone.wav"], "gone.wav"),
        (["noise=text.wav"], "text.wav is damaged"),
        (["noise=nan.wav"], "nan.wav has a non-finite"),
        (["noise=zeros.wav"], "zeros.wav holds only digital silence"),
        (["noise=sample"], "babble"),
        (["noise=hum.wav", "conditions=reverb"], "nothing would use it"),
    ],
)
def test_check_refuses(record, tmp_path, monkeypatch, overrides, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.wav").write_text("not sound")
    record("nan.wav", "pcm_f32le", samples=np.full(8000, np.nan))
    record("zeros.wav", gains=(0,))
    record("hum.wav")
    with pytest.raises(BadInput, match=cause):
        check("smoke", ["conditions=noise", *overrides])
