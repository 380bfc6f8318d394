"""Splits, the choice of references, and what `check` says it found."""

import json

import pytest
from typer.testing import CliRunner

from reporting.cli.main import app
from reporting.commands.request import new_results
from reporting.commands.stages import read_audio
from reporting.config.run import Params
from reporting.corpus import decode
from reporting.corpus.load import check_corpus, load_corpus
from reporting.system.errors import BadInput
from reporting.system.progress import silent

SOUNDS = {"train/a.wav": 0.2, "test/b.wav": 0.2}
LABELLED = {"a.wav": 0.5, "m.csv": "path,label,t_from\na.wav,one two three,0\n"}


@pytest.mark.parametrize(
    "files",
    [
        {"train.tsv": "path\tsentence\ntrain/a.wav\tx\n", "test.tsv": "path\tsentence\ntest/b.wav\ty\n"},
        {"train/metadata.csv": "file_name,text\na.wav,x\n", "test/metadata.csv": "file_name,text\nb.wav,y\n"},
        {"metadata.csv": "file_name,text\ntrain/a.wav,x\ntest/b.wav,y\n"},
        {"all.csv": "path,text,split\ntest/b.wav,y,test\ntest/b.wav,x,train\n"},
        {"all.csv": "path,text,split\ntest/b.wav,y,TEST\ntrain/a.wav,x,train\nc.wav,z,\n", "c.wav": 0.2},
        {"kaldi/train/wav.scp": "a train/a.wav", "kaldi/test/wav.scp": "b test/b.wav", "kaldi/test/text": "b y"},
        {"train/a.txt": "x", "test/b.txt": "y"},
    ],
)
def test_several_splits_are_named_and_one_is_chosen(dataset, corpus, files):
    folder = dataset(SOUNDS | files)
    with pytest.raises(BadInput, match=r"several splits: test, train(, unassigned)?\. .*audio_split=test"):
        corpus(folder)
    with pytest.raises(BadInput, match="no single split named dev"):
        corpus(folder, audio_split="dev")
    assert [(clip.id, clip.reference) for clip in corpus(folder, audio_split="Test")] == [("b", "y")]


def test_a_row_with_no_split_is_not_in_the_one_asked_for(dataset, corpus):
    manifest = dataset({"a.wav": 0.2, "b.wav": 0.2, "m.csv": "path,split\na.wav,\nb.wav,test\n"}) / "m.csv"
    assert [clip.id for clip in corpus(manifest, audio_split="test")] == ["b"]
    assert [clip.id for clip in corpus(manifest)] == ["a", "b"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"audio_split": "dev"}, "no split named dev"), ({"reference_column": "lable"}, "Did you mean 'label'")],
)
def test_a_choice_that_nothing_offers_is_refused(dataset, corpus, options, cause):
    with pytest.raises(BadInput, match=cause):
        corpus(dataset(LABELLED) / "m.csv", **options)


def test_the_reference_column_applies_to_the_sets_that_have_it(dataset):
    clips = load_corpus(Params(audio=[dataset(LABELLED), "sample"], reference_column="Label", limit=1))
    assert clips[0].reference == "one two three" and clips[1].reference


@pytest.mark.parametrize(
    ("files", "audio", "note"),
    [
        (LABELLED, "m.csv", "'label' looks like references, and is not used. To use it, set reference_column to"),
        (LABELLED, "m.csv", "'t_from' looks like times"),
        (LABELLED, "", "m.csv is not used, since its columns (path, label, t_from)"),
        ({"m.csv": "path,said\na.wav,one two three\n"}, "m.csv", "'said' looks like references"),
        ({"m.csv": "path,text,raw_text\na.wav,a b c,A b c.\n"}, "m.csv", "The references come from 'text'"),
        ({"a.TextGrid": "x"}, "a.wav", "a.TextGrid looks like references or times"),
        ({"txt/a.txt": "x"}, "", "txt/a.txt looks like references or times"),
        ({"a.txt": "x", "a.srt": "x"}, "", "a.srt looks like references or times"),
        ({"transcripts.txt": "a says this"}, "", "transcripts.txt is not used"),
        ({"a.txt": "x", "m.csv": "path,text\na.wav,y\n"}, "", "m.csv is not used, since each recording"),
        ({"b.wav": 0.5, "m.csv": "path,text\na.wav,y\n"}, "", "does not list 1 of the folder's recordings"),
        ({"wavs/b.wav": 0.5, "metadata.csv": "b|x|x"}, "wavs", "metadata.csv may hold references"),
        ({"wav.scp": "a a.wav", "text": "A x"}, "", "1 of its references are not used"),
    ],
)
def test_what_is_not_used_is_reported(dataset, files, audio, note):
    assert note in "\n".join(check_corpus(Params(audio=dataset({"a.wav": 0.5} | files) / audio)))


def test_an_id_is_not_taken_for_a_reference(dataset):
    folder = dataset({"a.wav": 0.5, "m.jsonl": '{"path": "a.wav", "sentence_id": "s1", "speaker": "Ann"}'})
    (line,) = check_corpus(Params(audio=folder / "m.jsonl"))
    assert line.endswith("1 clip, 0.00 hours (0.5 s), 0 with a reference.")


def test_a_sample_that_is_not_a_number_is_refused_by_check(record):
    with pytest.raises(BadInput, match="non-finite"):
        check_corpus(Params(audio=record("a.wav", "pcm_f32le", samples=[0.1, float("nan")] * 4000)))


def test_hours_that_are_estimated_say_so(dataset, monkeypatch):
    monkeypatch.setattr(decode, "MAX_OPENED", 2)
    (line,) = check_corpus(Params(audio=dataset({f"{n}.wav": 0.5 for n in range(6)})))
    assert "6 clips, about 0.00 hours (3.0 s), going by 2 of them" in line


def test_check_keeps_its_json_apart_and_a_run_keeps_the_notes(dataset):
    manifest = dataset(LABELLED) / "m.csv"
    outcome = CliRunner().invoke(app, ["check", "smoke", "-p", f"audio={manifest}"])
    assert json.loads(outcome.stdout)["audio"] == str(manifest)
    assert "0 with a reference" in outcome.stderr and "'label'" in outcome.stderr
    results = new_results(params := Params(audio=manifest), "")
    read_audio(params, results, silent)
    assert "'label' looks like references" in results.warnings[0]
