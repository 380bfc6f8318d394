import io
import os
import wave
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from scipy.signal import correlate

from reporting.config.run import Params
from reporting.corpus import decode
from reporting.corpus.audio import encode_preview, pcm_path
from reporting.corpus.load import load_corpus
from reporting.system.errors import BadInput, ReportError
from reporting.system.files import sha256_of


def clip_from_file(path):
    return load_corpus(Params(audio=path))[0]


def samples_of(path):
    return np.fromfile(pcm_path(clip_from_file(path)), "<f4")


def assert_tone(samples, seconds=0.5, amplitude=0.5):
    assert len(samples) / 16_000 == pytest.approx(seconds, abs=0.08)
    assert np.abs(np.fft.rfft(samples, 16_000)).argmax() == pytest.approx(440, abs=1)
    assert samples[2000:6000].std() == pytest.approx(amplitude / 2**0.5, rel=0.1)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "channels"),
    [
        ("a.wav", "pcm_s16le", 44_100, 2),
        ("a.wav", "pcm_s24le", 96_000, 6),
        ("a.wav", "pcm_f64le", 16_000, 8),
        ("a.wav", "pcm_u8", 11_025, 1),
        ("a.wav", "pcm_alaw", 8_000, 1),
        ("a.aiff", "pcm_s16be", 22_050, 1),
        ("a.flac", "flac", 48_000, 2),
        ("a.mp3", "mp3", 44_100, 2),
        ("a.opus", "libopus", 48_000, 1),
        ("a.webm", "libopus", 48_000, 2),
        ("a.m4a", "aac", 44_100, 1),
        ("a.caf", "alac", 32_000, 1),
        ("concat:%d {0} ü.WAV", "pcm_f32le", 16_000, 1),
    ],
)
def test_any_format_gives_the_same_sound(record, name, codec, rate, channels):
    assert_tone(samples_of(record(name, codec, rate, gains=[1] * channels)))


def test_a_tag_that_is_not_utf8_is_no_obstacle(record):
    file = record("tagged.wav")
    file.write_bytes(file.read_bytes().replace(b"Lavf", "Café".encode("latin-1")))
    assert b"Caf\xe9" in file.read_bytes()
    assert_tone(samples_of(file))


@pytest.mark.parametrize(("gains", "amplitude"), [((0, 1), 0.25), ((1, -1), 0.5)])
def test_a_silent_or_inverted_channel_does_not_lose_the_sound(record, gains, amplitude):
    assert_tone(samples_of(record("a.wav", gains=gains)), amplitude=amplitude)


@pytest.mark.parametrize("normal_seconds", [0, 1.52])
def test_cancelling_channels_survive_an_offset_and_a_normal_start(tmp_path, normal_seconds):
    time = np.arange(32_000) / 16_000
    tone = 0.1 * np.sin(2 * np.pi * 440 * time)
    channels = np.stack([tone, np.where(time < normal_seconds, tone, -tone)], axis=1) + 0.02
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, 2, 16_000, 0, "NONE", ""))
        file.writeframes((channels * 32768).astype("<i2").tobytes())
    lost = np.abs(samples_of(tmp_path / "a.wav") - 0.02 - tone) > 0.001
    assert lost.sum() < 800


@pytest.mark.parametrize("padding", [b"\xaa" * 26, b"\xff" * 7, b"\r\n", b"end of the stream", b" " * 4000])
@pytest.mark.parametrize("place", ["before", "between", "after"])
def test_an_mp3_may_have_stray_bytes(record, padding, place):
    path = record("a.mp3", seconds=1)
    sound = path.read_bytes()
    parts = {"before": [padding, sound, sound], "between": [sound, padding, sound], "after": [sound, sound, padding]}
    path.write_bytes(b"".join(parts[place]))
    assert clip_from_file(path).seconds == pytest.approx(2.1, abs=0.2)


def test_an_mp3_that_is_half_noise_is_refused(record):
    path = record("a.mp3", seconds=5)
    sound = path.read_bytes()
    path.write_bytes(sound[:5000] + np.random.default_rng(0).bytes(5000) + sound[10_000:])
    with pytest.raises(BadInput, match="damaged"):
        clip_from_file(path)


@pytest.mark.parametrize("length", [b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0"])
def test_a_piped_wav_has_no_true_length(record, length):
    path = record("a.wav", rate=8000)
    content = path.read_bytes()
    data = content.index(b"data") + 4
    path.write_bytes(content[:4] + length + content[8:data] + length + content[data + 4 :])
    assert_tone(samples_of(path))


def test_a_wav_that_stops_before_its_stated_length_is_refused(record):
    path = record("a.wav")
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(BadInput, match="cut short: it holds 9,000"):
        clip_from_file(path)


def test_joined_and_padded_mp3_files_play_through(record):
    first, second = record("a.mp3", seconds=1), record("b.mp3", rate=44_100, gains=(1, 1), seconds=2)
    first.write_bytes(first.read_bytes() + second.read_bytes() + bytes(3000))
    assert clip_from_file(first).seconds == pytest.approx(3, abs=0.2)


def test_a_wrong_extension_does_not_matter(record, tmp_path):
    assert_tone(samples_of(record("a.mp3").rename(tmp_path / "a.wav")))


def test_silence_is_a_clip(record):
    assert samples_of(record("a.flac", gains=[0])).tolist() == [0] * 8000


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: b"", "empty"),
        (lambda content: content[:20], "damaged"),
        (lambda content: content[: len(content) * 2 // 3], "cut short"),
        (lambda content: b"<html>Sign in</html>", "not audio"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"),
    ],
)
def test_a_damaged_file_is_refused(record, own_cache, damage, cause):
    path = record("bad.flac", seconds=3)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(BadInput, match=f"bad.flac.*{cause}"):
        clip_from_file(path)
    assert not list(own_cache.rglob("*.partial"))


@pytest.mark.parametrize("rate", [16_000, 48_000])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_a_non_finite_sample_is_refused(record, value, rate):
    samples = np.zeros(2 * rate)
    samples[rate * 3 // 2] = value
    with pytest.raises(BadInput, match=r"non-finite.* at 1\.50 s"):
        clip_from_file(record("a.wav", "pcm_f32le", rate, samples=samples))


def test_limits_of_length_and_rate(record, monkeypatch):
    assert clip_from_file(record("a.wav", seconds=0.1)).samples == 1600
    with pytest.raises(BadInput, match=r"minimum is 0\.1 s"):
        clip_from_file(record("a.wav", samples=np.zeros(1599)))
    with pytest.raises(BadInput, match="sample rate of 100 Hz"):
        clip_from_file(record("a.wav", rate=100))
    monkeypatch.setattr(decode, "MAX_HOURS", 1 / 3600)
    with pytest.raises(BadInput, match="longer than the limit"):
        decode.read_header(record("a.wav", seconds=2))


@pytest.mark.parametrize(
    ("name", "playlist"),
    [
        ("list.wav", "ffconcat version 1.0\nfile a.mp3\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_does_not_open_other_files(record, name, playlist):
    path = record("a.mp3").with_name(name)
    path.write_text(playlist)
    with pytest.raises(BadInput, match="not audio"):
        clip_from_file(path)


def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a.wav")
    with pytest.raises(BadInput, match="not a file"):
        clip_from_file(tmp_path / "a.wav")


def test_the_cache_is_reused_repaired_and_follows_edits(record):
    path = record("a.wav")
    clip = clip_from_file(path)
    inode = pcm_path(clip).stat().st_ino
    assert pcm_path(clip_from_file(path)).stat().st_ino == inode
    pcm_path(clip).write_bytes(bytes(4 * clip.samples))
    assert clip_from_file(path) == clip
    assert sha256_of(pcm_path(clip)) == clip.sha256
    assert_tone(samples_of(record("a.wav", gains=[0.5])), amplitude=0.25)


def test_runs_may_share_the_cache(record):
    path = record("a.flac", seconds=5)
    with ThreadPoolExecutor(4) as pool:
        clips = list(pool.map(clip_from_file, [path] * 8))
    assert {clip.sha256 for clip in clips} == {sha256_of(pcm_path(clips[0]))}


def test_an_unusable_cache_is_named_as_the_cause(record, own_cache):
    (own_cache / "audio").write_text("in the way")
    with pytest.raises(ReportError, match="Could not store audio in the cache"):
        clip_from_file(record("a.wav"))


def test_a_preview_is_small_and_holds_the_start(record):
    content = encode_preview(record("a.wav", rate=44_100, gains=(1, 1), seconds=4), 1)
    with av.open(io.BytesIO(content)) as container:
        assert_tone(np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)]), seconds=1)
    assert len(content) < 4500


def test_shared_recordings(shared):
    folder = shared / "inputs/audio"
    refused = {"empty", "cut-header", "lfs-pointer", "nan-sample", "too-short"}
    clean = samples_of(folder / "float32.wav")
    for path in folder.iterdir():
        if path.stem in refused:
            with pytest.raises(BadInput, match=path.name):
                clip_from_file(path)
        elif "silence" not in path.stem:
            samples = samples_of(path)
            delay = correlate(samples, clean[:40_000], "valid").argmax()
            assert np.corrcoef(clean[:40_000], samples[delay : delay + 40_000])[0, 1] > 0.9, path.name
