import pytest

from reporting.commands.request import new_results
from reporting.commands.stages import read_audio
from reporting.commands.validation import check
from reporting.config.load import dump_params, load_params
from reporting.config.run import Params
from reporting.corpus.listing import name_sets
from reporting.corpus.load import load_corpus
from reporting.system.errors import BadInput
from reporting.system.progress import silent


@pytest.fixture(autouse=True)
def recordings(record, tmp_path, monkeypatch):
    for name in ("de/1.wav", "de/2.wav", "fr/1.wav", "fr/2.wav", "de,fr.wav", "[take 1].wav"):
        record(name)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("override", [["audio=de, Sample"], ["audio=[de, sample]"], {"audio": ["de", "sample"]}])
def test_a_list_resolves_and_dumps(override, tmp_path):
    params = load_params(None, override)
    assert params.audio == (str(tmp_path / "de"), "sample")
    (tmp_path / "again.yaml").write_text(dump_params(params))
    assert load_params("again.yaml") == params


@pytest.mark.parametrize(("typed", "name"), [("de,fr.wav",) * 2, ("[take 1].wav",) * 2, ("[de]", "de")])
def test_one_set_is_plain_text(typed, name, tmp_path):
    params = load_params(None, [f"audio={typed}"])
    assert params.audio == params.model_dump(mode="json")["audio"] == str(tmp_path / name)
    assert {clip.set for clip in load_corpus(params)} == {""}


def test_each_set_has_its_name_and_its_own_limit():
    clips = load_corpus(load_params(None, ["audio=de,fr", "limit=1"]))
    (alone,) = load_corpus(load_params(None, ["audio=de", "limit=1"]))
    assert [(clip.set, clip.id) for clip in clips] == [("de", f"de:{alone.id}"), ("fr", f"fr:{alone.id}")]


def test_names_are_as_short_as_tells_them_apart():
    sources = ["/c/de/test.tsv", "/c/fr/test.tsv", "/c/cuts.jsonl.gz", "/c/a.csv", "/c/a.tsv", "librispeech:dev-other"]
    assert list(name_sets(sources)) == ["de/test", "fr/test", "cuts", "a.csv", "a.tsv", "dev-other"]


def test_other_audio_than_the_runs_own(tmp_path):
    assert [clip.id for clip in load_corpus(Params(), audio=str(tmp_path / "fr"))] == ["1", "2"]


@pytest.mark.parametrize(
    ("audio", "cause"),
    [("de,./de/", "listed twice"), ("de,gone", "gone does not exist"), ("[]", "or a list"), ("[[de]]", "or a list")],
)
def test_a_bad_list_is_refused(audio, cause):
    with pytest.raises(BadInput, match=cause):
        check("smoke", [f"audio={audio}"])


def test_a_wer_limit_needs_a_reference():
    overrides = ["audio=de", "accuracy.max_wer=0.1"]
    with pytest.raises(BadInput, match=r"no clip of .*de has a reference"):
        check("smoke", overrides)
    params = load_params(None, overrides)
    with pytest.raises(BadInput, match="max_wer is set"):
        read_audio(params, new_results(params, ""), silent)
    check("smoke", ["audio=de,sample", "accuracy.max_wer=0.1"])
