import gzip
import json
import os
import tracemalloc
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pytest

from reporting.config.run import Params
from reporting.corpus.audio import encode_preview, pcm_path
from reporting.corpus.languages import detect_unlabelled
from reporting.corpus.load import check_corpus, choose_timed, load_corpus, read_corpus
from reporting.results.schema import Clip
from reporting.system.errors import BadInput

EXPECTED = [("one", "Well, it's café"), ("two", None)]


@pytest.fixture
def write(record, tmp_path):
    record("clips/one.wav")
    record("clips/two.flac")

    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


def labels(clips):
    return [(clip.id, clip.reference) for clip in clips]


def test_the_sample_is_five_labelled_clips():
    clips = load_corpus(Params())
    assert [clip.samples for clip in clips] == [113_600, 47_840, 84_800, 96_800, 52_640]
    assert clips[1].reference == "he was not an ill disposed young man"


@pytest.mark.parametrize("name", ["one.txt", "ONE.TXT", "one.wav.txt", "7-9.trans.txt"])
def test_references_beside_recordings(write, corpus, tmp_path, name):
    write(f"clips/{name}", "\ufeffone Well, it's café\r\n\r\n" if "trans" in name else "\ufeffWell,\r\nit's café\r\n")
    write("clips/._one.wav", "resource fork")
    (tmp_path / "clips/loop").symlink_to(tmp_path)
    assert labels(corpus()) == EXPECTED
    assert labels(corpus("clips/one.wav")) == EXPECTED[:1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.jsonl", '{"audio_filepath": "clips/one.wav", "text": "Well, it\'s café"}\n\n{"path": "clips/two.flac"}'),
        ("m.json", '\ufeff{"Audio": "one.wav", "Text": "Well, it\'s café"}\r\n{"audio": "two.flac", "text": NaN}\r\n'),
        ("m.csv", 'path,text\nclips/one.wav,"Well,\nit\'s café"\nclips/two.flac,\n'),
        ("m.CSV", "\ufeffMy clips;;\r\n\r\nSentence;File Name;\r\nWell, it's café;clips\\one.wav;\r\n;;\r\n;two.flac;"),
        ("m.csv", 'sep=,\n"path", "transcript"\n one.wav , "Well, it\'s café"\npath,transcript\ntwo.flac'),
        ("m.json", '[{"path": "one.wav", "text": "Well, it\'s café"}, {"path": "two.flac"}]'),
        ("m.json", json.dumps([{"path": "one.wav", "text": EXPECTED[0][1]}, {"path": "two.flac"}], indent=2)),
        ("m.jsonl", '{"path":\xa0"one.wav",\xa0"text":\xa0"Well,\xa0it\'s café"}\n\xa0{"path": "two.flac"}'),
        ("m.csv", 'path,\xa0text\none.wav,\xa0"Well,\xa0it\'s café"\ntwo.flac\xa0,\n'),
        ("m.tsv", 'path\ttext\none.wav\t"Well, it\'s café"\ntwo.flac\t\n'),
    ],
)
def test_manifests_as_people_save_them(write, corpus, name, content):
    assert labels(corpus(write(name, content))) == EXPECTED


def test_common_voice_has_unbalanced_quotes_and_locales(write, corpus):
    table = 'client_id\tpath\tsentence\tlocale\nx\tone.wav\t"Nej, sa han\tsv-SE\ny\ttwo.flac\tja"\t\n'
    clips = corpus(write("test.tsv", table), language="de")
    assert [(clip.reference, clip.language) for clip in clips] == [('"Nej, sa han', "sv"), ('ja"', "de")]


def test_offset_and_duration_choose_an_excerpt(write, corpus):
    (whole,) = corpus(write("m.jsonl", '{"path": "one.wav", "duration": 0.2}'))
    (part,) = corpus(write("m.jsonl", '{"path": "one.wav", "offset": 0.25, "duration": 0.125}'))
    assert (whole.samples, part.id) == (8000, "one@0.25s")
    assert pcm_path(part).read_bytes() == pcm_path(whole).read_bytes()[4 * 4000 : 4 * 6000]
    assert len(encode_preview(Path(part.path), 30)) < len(encode_preview(Path(whole.path), 30))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.jsonl", '{"path": "one.wav", "offset": null, "duration": 0.2}'),
        ("m.jsonl", '{"path": "one.wav", "duration": 0.2}\n{"path": "one.wav", "offset": 0.2, "duration": 0.3}'),
        ("m.csv", "path,start_sample,duration\none.wav,,3200"),
    ],
)
def test_a_start_that_is_left_out_is_zero(write, corpus, name, content):
    assert corpus(write(name, content))[0].seconds == 0.2


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_accents_match_however_they_are_stored(record, write, corpus, stored, typed):
    record(normalize(stored, "été/Müller.wav"))
    write(normalize(stored, "été/") + normalize(typed, "Müller.txt"), "beside")
    write("m.csv", normalize(typed, "path,text\nété/Müller.wav,listed"))
    assert labels(corpus(normalize(typed, "été"))) == [("Müller", "beside")]
    assert labels(corpus("m.csv")) == [("Müller", "listed")]


GERMAN = "Wir treffen uns um acht Uhr vor dem Bahnhof"


def test_a_language_that_is_not_stated_is_detected(write, corpus):
    write("clips/one.txt", GERMAN)
    write("clips/two.txt", "Ja")
    assert [clip.language for clip in corpus()] == ["de", "de"]
    assert [clip.language for clip in corpus(language="nl")] == ["nl", "nl"]
    write("clips/two.txt", "WE MEET IN FRONT OF THE STATION AT EIGHT")
    assert [clip.language for clip in corpus()] == ["de", "en"]


def test_unlabelled_clips_take_the_language_that_the_model_heard(write, corpus):
    clips = corpus()
    clips.append(replace(clips[0], id="copy", condition="noise", source="one"))
    detect_unlabelled(clips, {"one": GERMAN})
    assert [clip.language for clip in clips] == ["de"] * 3


def test_the_same_audio_counts_once(write, tmp_path):
    write("copy.wav", (tmp_path / "clips/one.wav").read_bytes())
    write("m.csv", "path,text\n" + "one.wav,\ntwo.flac,good bye\n" * 10 + "copy.wav,hello")
    found = read_corpus(Params(audio=[tmp_path / "m.csv", tmp_path / "clips"]))
    assert labels(found.clips) == [("m:one", "hello"), ("m:two", "good bye")]
    assert len(found.notes) == 2 and not any(clip.public for clip in found.clips)


def test_deciding_takes_a_long_unlabelled_recording_as_its_windows(record, write, corpus):
    record("talk.wav", samples=np.random.default_rng(0).uniform(-0.1, 0.1, 160_000))
    (whole,) = corpus("talk.wav", max_seconds=2)
    parts = corpus("talk.wav", max_seconds=2, decide_seconds=9)
    assert b"".join(pcm_path(part).read_bytes() for part in parts) == pcm_path(whole).read_bytes()
    assert len(parts) == len(whole.cuts) + 1 and not any(part.cuts for part in parts)
    assert 0 < len(corpus("talk.wav", max_seconds=2, decide_seconds=9, limit_minutes=0.05)) < len(parts) / 2
    write("talk.txt", "hello")
    assert labels(corpus("talk.wav", max_seconds=2, decide_seconds=9)) == [("talk", "hello")]


def test_limit_minutes_shares_the_time_and_decodes_no_more(record, tmp_path, own_cache):
    for name in ["small/0.wav", *(f"{folder}/{number}.wav" for folder in "ab" for number in range(10))]:
        record(name, seconds=0.6)
    sets = [tmp_path / name for name in ("a", "b", "small")]
    clips = load_corpus(Params(audio=sets, limit_minutes=0.065))
    assert Counter(clip.set for clip in clips) == {"a": 3, "b": 3, "small": 1}
    assert len(list(own_cache.rglob("*.f32"))) == 7
    assert {clip.id for clip in clips} < {clip.id for clip in load_corpus(Params(audio=sets, limit_minutes=0.1))}


@pytest.mark.parametrize(
    ("block", "cause"),
    [(b"a", "a line past the limit of 20 MB"), (b"\n", "2,000,000 lines"), (b'{"path": "one.wav"}\n', "000 lines")],
)
def test_a_small_gzip_file_that_unpacks_to_gigabytes_is_refused_in_little_memory(write, tmp_path, block, cause):
    name = write("m.jsonl.gz", gzip.compress(block * (10**6 // len(block))) * 3000)
    tracemalloc.start()
    with pytest.raises(BadInput, match=cause):
        check_corpus(Params(audio=tmp_path / name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 10**6


@pytest.mark.parametrize("row", ["https://ann:{}@example.org/a.wav", "a curl -u ann:{} example.org |"])
def test_a_password_in_a_manifest_is_not_repeated(write, corpus, row):
    line = row.format("hunter2" * 40)
    with pytest.raises(BadInput) as caught:
        corpus(write("wav.scp", line) if "|" in row else write("m.csv", f"path\n{line}"))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "m.jsonl",
            '{"path": "one.wav"}\n\n{"path": "x.wav"}\n{"path":',
            r"line 3: x.wav does not.*\n.*line 4: expected",
        ),
        ("m.json", '[{"path": "one.wav"},\n"two.flac"]', "item 2: expected an object"),
        ("m.json", '[{"path": "one.wav"}\n{"path": "two.flac"}]', "neither one JSON array.*line 2"),
        ("m.jsonl", '{"a":' * 100_000, "line 1: expected one JSON object"),
        ("m.jsonl", '{"text": "a"}', "no recording is named"),
        ("m.jsonl", '{"path": "one.wav", "text": ["a"]}', "text must be text"),
        ("m.jsonl", '{"path": "one.wav", "text": "a", "text": "b"}', "text appears twice"),
        ("m.jsonl", '{"path": "one.wav", "offset": 9}', "line 1: the times reach past the end"),
        ("m.jsonl", '{"path": "one.wav", "offset": -1}', "offset must be a number of seconds"),
        ("m.jsonl", '{"path": "file:///one.wav"}', "is a URL"),
        ("m.jsonl", '{"path": "m.jsonl"}', "line 1: .*not audio"),
        ("m.jsonl", "\n", "holds no recordings"),
        ("m.csv", "one.wav,hello\n", "no header"),
        ("m.csv", "path,t0,text\none.wav,0,hello\none.wav,0.2,there\n", "line 3: one.wav is listed again"),
        ("m.csv", "path,text\none.wav,Well, hello\n", "line 2: more cells"),
        ("m.csv", 'path,text\none.wav,"Well\ntwo.flac,hello\n', "line 2: .*Close each quote"),
        ("m.csv", "path,sentance\none.wav,hello\n", "Name it 'sentence'"),
        ("m.csv", "path,text\none.wav,café\n".encode("cp1252"), "Save it as UTF-8"),
        ("m.csv", "path\n" + "x.wav\n" * 100, "Stopped after 20 problems"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_manifest_is_refused_with_its_line(write, corpus, name, content, cause):
    with pytest.raises(BadInput, match=cause) as caught:
        corpus(write(name, content))
    assert name in str(caught.value)


def test_every_bad_recording_is_named_before_any_is_decoded(write, corpus, own_cache):
    write("clips/x.wav", "")
    write("clips/y.mp3", "not sound")
    with pytest.raises(BadInput, match=r"x.wav is empty.*\n.*y.mp3"):
        corpus()
    assert not list(own_cache.rglob("*.f32"))


def test_check_finds_missing_files_and_unknown_sets(write, tmp_path):
    with pytest.raises(BadInput, match=r"line 2: gone\.wav"):
        check_corpus(Params(audio=tmp_path / write("m.csv", "path\ngone.wav")))
    with pytest.raises(BadInput, match="Did you mean 'test-clean'"):
        check_corpus(Params(audio="librispeech:test_clean"))


def test_ids_are_unique_printable_and_survive_a_move(record, corpus, tmp_path):
    for name in ("a/take.wav", "b/take.wav", "b/take.flac", "b/other.wav"):
        record(f"here/{name}")
    record("cafe.wav").rename(tmp_path / "here" / os.fsdecode(b"caf\xe9.wav"))
    ids = [clip.id for clip in corpus("here")]
    assert ids == ["caf?", "a/take.wav", "other", "b/take.flac", "b/take.wav"]
    assert [clip.id for clip in corpus((tmp_path / "here").rename(tmp_path / "there"))] == ids
    (tmp_path / "m.csv").write_text("path,end\n" + "".join(f"there/a/take.wav,{end}\n" for end in (0.2, 0.3, 0.4)))
    assert [clip.id for clip in corpus("m.csv")] == ["take", "take#2", "take#3"]


def test_a_subset_follows_the_seed_and_grows_with_the_limit(record, corpus):
    for number in range(10):
        record(f"{number}.wav", seconds=0.1)

    def chosen(limit, seed):
        return {clip.id for clip in corpus(limit=limit, seed=seed)}

    assert chosen(3, 1) == chosen(3, 1) != chosen(3, 2)
    assert chosen(3, 1) < chosen(4, 1)
    assert (len(chosen(3, 1)), len(chosen(99, 1))) == (3, 10)


def test_timed_clips_start_near_the_published_length_and_spread():
    clips = [
        Clip(id=str(seconds), path="", sha256="", samples=seconds * 16_000, cuts=[1] * (seconds > 35))
        for seconds in (600, 2, 7, 8, 18, 30)
    ]
    assert choose_timed(clips, 9) == ["7", "30", "18", "2", "8", "600"]
    assert choose_timed(clips, 1) == ["7"]


def test_shared_corpora(shared, corpus):
    folder = shared / "inputs/corpora"
    assert labels(corpus(folder / "sidecar"))[0] == labels(corpus(folder / "spreadsheet.csv"))[0]
    labelled = {"sidecar": [1, 1], "spreadsheet.csv": [1, 1], "librispeech": [1], "one-unlabelled.jsonl": [1, 0]}
    assert {name: [bool(clip.reference) for clip in corpus(folder / name)] for name in labelled} == labelled
    with pytest.raises(BadInput, match=r"line 2.*gone\.flac"):
        corpus(folder / "missing-file.jsonl")


def test_shared_published_layouts(shared, corpus):
    folder = shared / "inputs/corpora"
    words = {2.99: "he was not an ill disposed young man", 3.29: "he might even have been made amiable himself"}
    words[5.3] = "unless to be rather cold hearted and rather selfish is to be ill disposed"
    counts = {
        3: ["segments/start-end.csv", "kaldi", "kaldi/wav.scp"],
        2: ["timit", "audiofolder", "audiofolder/metadata.csv", "ljspeech", "ljspeech/metadata.csv"],
        1: ["lhotse", "lhotse/cuts.jsonl.gz", "columns/voxpopuli.tsv", "columns/nested.jsonl"],
    }
    for count, name in ((count, name) for count, names in counts.items() for name in names):
        found = [(clip.seconds, clip.reference.lower().rstrip(".")) for clip in corpus(folder / name)]
        assert found == list(words.items())[:count], name
    assert [clip.reference for clip in corpus(folder / "segments/ignored-segment.jsonl")] == [words[3.29]]
    assert labels(corpus(folder / "columns/id-only.jsonl")) == [("a", None)]
    assert "set reference_column to 'label'" in check_corpus(Params(audio=folder / "columns/label.csv"))[1]
    assert labels(corpus(folder / "columns/label.csv", reference_column="label")) == [("a", words[2.99])]
