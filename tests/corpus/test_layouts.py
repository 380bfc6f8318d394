"""Each published layout, holding the same two clips."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reporting.config.run import Params
from reporting.corpus.audio import pcm_path
from reporting.corpus.load import check_corpus
from reporting.system.errors import BadInput

EXPECTED = [(0.5, '"Hello, he said'), (1.25, "good bye")]
A, B = (text for _, text in EXPECTED)


def lines(*items):
    return "".join(f"{json.dumps(item)}\n" for item in items)


def recording(path, seconds=2, channels=(0,), kind="file"):
    return {"id": "talk", "sources": [{"type": kind, "channels": channels, "source": path}], "duration": seconds}


def said(name, start, duration, text, **more):
    return {"id": name, "recording_id": "talk", "start": start, "duration": duration, "text": text, **more}


def cut(source, start, *supervisions):
    times = {"start": start, "duration": 1.75}
    return {"id": "c", **times, "supervisions": supervisions, "recording": source, "type": "MonoCut"}


COMMON_VOICE = "client_id\tpath\tsentence_id\tsentence\tsentence_domain\tup_votes\tlocale\tsegment\n"
# Each has the file that a user may name in place of the folder, then the folder's files.
LAYOUTS = {
    "audiofolder": (
        "metadata.csv",
        {"metadata.csv": 'file_name,transcription\nx/a.wav,"""Hello, he said"\nx/b.wav,good bye\n'}
        | {"x/a.wav": 0.5, "x/b.wav": 1.25, "README.md": "# A set", "dataset_infos.json": "{}"},
    ),
    "nested paths": (
        "test/metadata.jsonl",
        {
            "test/metadata.jsonl": lines(
                {"path": "/elsewhere/a.wav", "audio": {"path": "a.wav", "sampling_rate": 16000}, "sentence": A},
                {"path": None, "audio": {"path": "b.wav"}, "sentence": B},
            )
        }
        | {"test/a.wav": 0.5, "test/b.wav": 1.25},
    ),
    "Common Voice": (
        "en/test.tsv",
        {"en/test.tsv": f"{COMMON_VOICE}x\ta.wav\t1f\t{A}\t\t2\ten\t\ny\tb.wav\t2f\t{B}\t\t2\ten\t\n"}
        | {"en/other.tsv": COMMON_VOICE, "en/clips/a.wav": 0.5, "en/clips/b.wav": 1.25},
    ),
    "FLEURS": (
        "de_de/test.tsv",
        {"de_de/test.tsv": f"1\ta.wav\tRaw.\t{A}\th e |\t8000\tMALE\n2\tb.wav\tRaw.\t{B}\tg o |\t20000\tFEMALE\n"}
        | {"de_de/audio/test/a.wav": 0.5, "de_de/audio/test/b.wav": 1.25, "de_de/audio/dev/a.wav": 2},
    ),
    "LJSpeech": (
        "metadata.csv",
        {"metadata.csv": f"LJ-1|A road, path, or 1 lane|{A}\nLJ-2|{B}\n", "wavs/LJ-1.wav": 0.5, "wavs/LJ-2.wav": 1.25},
    ),
    "LJSpeech with speakers": (
        "list.csv",
        {"list.csv": f"wavs/a.wav|{A}|p1\nwavs/b.wav|{B}|p2\n", "wavs/a.wav": 0.5, "wavs/b.wav": 1.25},
    ),
    "MLS": (
        "test/transcripts.txt",
        {"test/transcripts.txt": f"1_2_0\t{A}\n1_2_1\t{B}\n"}
        | {"test/audio/1/2/1_2_0.flac": 0.5, "test/audio/1/2/1_2_1.flac": 1.25},
    ),
    "VoxPopuli": (
        "asr_test.tsv",
        {"asr_test.tsv": f"id\traw_text\tnormalized_text\tsplit\n09:1.a\tRaw.\t{A}\ttest\n09:1.b\tRaw.\t{B}\ttest\n"}
        | {"2019/09:1.a.wav": 0.5, "2020/09:1.b.wav": 1.25},
    ),
    "Kaldi": (
        "data/eval/text",
        {"data/eval/wav.scp": "a db/a.wav\nb flac -c -d -s db/b.flac |\n", "data/eval/text": f"b {B}\na\t{A}\n"}
        | {"data/eval/split2/1/wav.scp": "a db/a.wav\n", "db/a.wav": 0.5, "db/b.flac": 1.25},
    ),
    "Kaldi segments": (
        "wav.scp",
        {"wav.scp": "t talk.wav\n", "segments": "a t 0.1 0.6\nb t 0.75 -1\n", "text": f"a {A}\nb {B}\n", "talk.wav": 2},
    ),
    "lhotse cuts": (
        "cuts.jsonl.gz",
        {
            "cuts.jsonl.gz": lines(cut(recording("t.wav"), 0.25, said("a", 0, 0.5, A), said("b", 0.5, 1.25, B))),
            "t.wav": 2,
        },
    ),
    "lhotse supervisions": (
        "manifests/x_recordings_dev.jsonl",
        {"manifests/x_recordings_dev.jsonl": lines(recording("download/t.wav")), "download/t.wav": 2}
        | {"manifests/x_supervisions_dev.jsonl": lines(said("a", 0, 0.5, A), said("b", 0.5, 1.25, B))},
    ),
    "TED-LIUM": (
        "test/stm/talk.stm",
        {
            "test/stm/talk.stm": f";; a comment\ntalk 1 inter_segment_gap 0 0.05 <o,,unknown> "
            f"ignore_time_segment_in_scoring\ntalk 1 s 0.05 0.55 <o,f0,male> {A}\n"
            "talk 1 s 0.75 2 <o,f0,male> {NOISE} good(2) <sil> { bye / by } (talk-0.75-2-F0_M-S1)\n",
            "test/sph/talk.wav": 2,
        },
    ),
    "STM beside": ("talk.wav", {"talk.stm": f"x A s 0 0.5 {A}\nx A s 0.5 1.75 {B}\n", "talk.wav": 2}),
    "SRT": (
        "talk.srt",
        {
            "talk.srt": f"1\n00:00:00,000 --> 00:00:00,500\n<i>{A}</i>\n\n"
            "2\n00:00:00,500 --> 00:00:01,750\n{\\an8}good\nbye\n",
            "talk.wav": 2,
        },
    ),
    "WebVTT": (
        "talk.wav",
        {
            "talk.en.vtt": "WEBVTT\n\nfirst\n00:00.000 --> 00:00.500 align:start\n<v Ann>&quot;Hello, he said\n\n"
            "NOTE check this\n\nsecond cue\n00:00:00.500 --> 00:00:01.750\ngood<00:00:01.000><c> bye</c>\n",
            "talk.wav": 2,
        },
    ),
    "YouTube's rolling captions": (
        "talk [x].wav",
        {
            "talk [x].en-orig.vtt": "WEBVTT\nKind: captions\nLanguage: en\n\n"
            f'00:00:00.000 --> 00:00:00.500 align:start position:0%\n \n"Hello,<00:00:00.200><c> he said</c>\n\n'
            f"00:00:00.500 --> 00:00:00.510 align:start position:0%\n{A}\n \n\n"
            f"00:00:00.510 --> 00:00:01.760 align:start position:0%\n{A}\ngood<00:00:01.000><c> bye</c>\n\n"
            f"00:00:01.760 --> 00:00:01.770 align:start position:0%\n{B}\n \n",
            "talk [x].wav": 2,
        },
    ),
    "YouTube's overlapping captions": (
        "talk.sbv",
        {"talk.sbv": f"0:00:00.250,0:00:01.900\n{A}\n\n0:00:00.750,0:00:04.000\n{B}\n", "talk.wav": 2},
    ),
    "TIMIT": (
        "",
        {"DR1/SA1.WAV": 0.5, "DR1/SA1.TXT": f"0 8000 {A}\n", "DR1/SA2.WAV": 1.25, "DR1/SA2.TXT": f"0 20000 {B}\n"},
    ),
}


def heard(clips):
    return [(clip.seconds, clip.reference) for clip in clips]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saved_on_windows", [False, True])
def test_by_folder_and_by_file(dataset, corpus, layout, saved_on_windows):
    file, files = LAYOUTS[layout]
    if saved_on_windows:
        texts = {name: text for name, text in files.items() if isinstance(text, str)}
        files = files | {name: "\ufeff" + f"{text}\n\n".replace("\n", "\r\n") for name, text in texts.items()}
    folder = dataset(files)
    assert heard(corpus(folder)) == heard(corpus(folder / file)) == EXPECTED
    assert "2 clips, 0.00 hours (1.8 s), 2 with a reference" in check_corpus(Params(audio=folder))[0]


def test_fleurs_takes_its_language_from_its_folder(dataset, corpus):
    assert {clip.language for clip in corpus(dataset(LAYOUTS["FLEURS"][1]))} == {"de"}


def test_a_sentence_may_start_with_numbers(dataset, corpus):
    folder = dataset({"a.wav": 1, "a.txt": "1914 1918 were the years", "b.wav": 1, "b.txt": "10 2000 dollar bills"})
    assert [clip.reference for clip in corpus(folder)] == ["1914 1918 were the years", "10 2000 dollar bills"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("call.stm", "call A x 0 0.5 left\ncall B y 0 0.5 right\n"),
        ("wav.scp", "a sph2pipe -f wav -p -c 1 call.wav |\nb /opt/sph2pipe -f wav -p -c 2 call.wav |\n"),
        (
            "cuts.jsonl",
            lines(cut(recording("call.wav", 1, [0, 1]), 0, *(said(f"s{n}", 0, 0.5, "x", channel=n) for n in (0, 1)))),
        ),
    ],
)
def test_each_side_of_a_call_is_read_from_its_own_channel(dataset, record, corpus, name, content):
    record("data/call.wav", gains=(1, 0))
    peaks = [np.fromfile(pcm_path(clip), "<f4").max() for clip in corpus(dataset({name: content}) / name)]
    assert peaks == pytest.approx([0.5, 0], abs=0.01)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("wav.scp", "a touch ran |\n", "line 1: .*never run"),
        ("wav.scp", "a flac -c -d a.wav; touch ran |\n", "never run"),
        ("wav.scp", "a wav.ark:12\n", "inside a Kaldi archive"),
        ("wav.scp", "a a.wav\na a.wav\n", "line 2: the id a appears twice"),
        ("cuts.jsonl", lines(cut(recording("touch ran", kind="command"), 0)), "never run"),
        ("cuts.jsonl", lines({"id": "m", "tracks": [], "type": "MixedCut"}), "MixedCut has no recording"),
        ("cuts.jsonl", lines(cut({"sources": []}, 0)), "not a whole lhotse cut"),
        ("cuts.jsonl", lines(cut(recording("a.wav") | {"transforms": [{"name": "Speed"}]}, 0)), "changed by Speed"),
        ("supervisions.jsonl", lines(said("a", 0, 1, "x")), "as recordings.jsonl"),
        ("a.stm", "a 1 s zero 1 x\n", "line 1: .*must be a number"),
        ("a.srt", "1\nnoon --> one\nx\n", "times cannot be read"),
        ("gone.srt", "1\n00:00:00,000 --> 00:00:00,500\nx\n", "gone does not exist"),
        ("a.parquet", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.parquet", "PAR1", "cannot be read as Parquet"),
        ("a.tar.gz", "x", "Unpack it"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_says_why(dataset, corpus, monkeypatch, name, content, cause):
    monkeypatch.chdir(folder := dataset({name: content, "a.wav": 1}))
    with pytest.raises(BadInput, match=cause) as caught:
        corpus(folder / name)
    assert name in str(caught.value)
    assert not (folder / "ran").exists()


def test_audio_that_is_still_packed_is_named(dataset, corpus):
    table = LAYOUTS["FLEURS"][1]["de_de/test.tsv"]
    with pytest.raises(BadInput, match=r"Unpack .*audio/test\.tar\.gz"):
        corpus(dataset({"test.tsv": table, "audio/dev.tar.gz": "x", "audio/test.tar.gz": "x"}))


def test_parquet_shards_with_their_recordings_inside(record, corpus, tmp_path):
    sounds = [record(f"{n}.flac", seconds=EXPECTED[n % 2][0]).read_bytes() for n in range(40)]
    features = {"info": {"features": {"language": {"names": ["en", "de"], "_type": "ClassLabel"}}}}
    (folder := tmp_path / "set/data").mkdir(parents=True)
    for name in ("test-00000-of-00002", "test-00001-of-00002", "train-00000-of-00001"):
        # As in AMI, the times are those that the clips had in the meeting.
        rows = [
            {"audio": {"bytes": sounds[n], "path": f"{name}-{n}.flac"}, "text": EXPECTED[n % 2][1], "language": 1}
            | {"begin_time": 60.5, "end_time": 60.5 + EXPECTED[n % 2][0], "tokens": [1, 2]}
            for n in range(40)
        ]
        table = pa.Table.from_pylist(rows, metadata={"huggingface": json.dumps(features)})
        pq.write_table(table, folder / f"{name}.parquet", row_group_size=35)
    with pytest.raises(BadInput, match="several splits: test, train"):
        corpus("set")
    assert heard(corpus("set/data/train-00000-of-00001.parquet")) == EXPECTED * 20
    some = corpus("set", audio_split="test", limit=9)
    assert heard(some) == [EXPECTED[int(clip.id.rpartition("-")[2]) % 2] for clip in some]
    assert {(clip.language, clip.path == str(pcm_path(clip))) for clip in some} == {("de", True)}
    assert "80 clips, 0.02 hours" in check_corpus(Params(audio=folder, audio_split="test"))[0]


@pytest.mark.parametrize("column", ["file_name", "audio"])
def test_parquet_may_name_files(dataset, corpus, column):
    folder = dataset({"a.wav": 0.5, "b.wav": 1.25})
    struct = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
    names = ["a.wav", "b.wav"]
    paths = pa.array([{"path": name} for name in names], struct) if column == "audio" else names
    pq.write_table(pa.table({column: paths, "text": [A, B], "language": ["German", "de"]}), folder / "metadata.parquet")
    assert heard(clips := corpus(folder)) == EXPECTED
    assert {clip.language for clip in clips} == {"de"}
