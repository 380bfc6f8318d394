import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from reporting.cli.main import app
from reporting.present.write import write_report
from reporting.results.store import load_results, local_paths_file, save_results
from reporting.system.children import child_environment
from reporting.system.credentials import without_secrets
from reporting.system.files import PACKAGE
from reporting.system.privacy import clean

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "synthetic-results-v1.json"
SECRET = ["OPENAI_APIKEY", "HF_TOKEN_2", "AWS_SECRET_ACCESS_KEY", "NPM_AUTH", "HTTP_AUTHORIZATION", "DB_PASS", "a_key"]
HARMLESS = ["TOKENIZERS_PARALLELISM", "XAUTHORITY", "GIT_AUTHOR_NAME", "KEYBOARD", "OLDPWD", "SOME_PATH"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "a name"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "a name"


@pytest.mark.parametrize("name", SECRET + HARMLESS)
def test_what_a_child_is_denied_is_what_a_report_hides(name, monkeypatch):
    monkeypatch.setenv(name, "a-long-value")
    assert (name not in child_environment({})) is (name in SECRET)
    assert clean("with a-long-value") == ("with [redacted]" if name in SECRET else "with a-long-value")


def test_a_child_is_denied_an_address_with_a_password(monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "https://me:hunter2@example.invalid/simple")
    assert "PIP_INDEX_URL" not in child_environment({})


@pytest.mark.parametrize(
    "url",
    [
        "https://me:hunter2@example.invalid/a.whl",
        "https://me:a@b/hunter2@example.invalid/a",
        "https://hunter2@example.invalid/a",
        "https://example.invalid/a?download=1&access_token=hunter2",
        "https://me:hunter2" + "x" * 100 + "@example.invalid/a",
    ],
)
@pytest.mark.parametrize("key", ["executorch", "audio", "model"])
def test_a_password_in_a_parameter_is_not_echoed(key, url):
    done = CliRunner().invoke(app, ["check", "smoke", "-p", f"{key}={url}"])
    assert done.exit_code == 2 and key in done.output and "hunter2" not in done.output


@pytest.mark.parametrize(
    "text",
    [
        "https://huggingface.co/nvidia/parakeet@main and http://localhost:8888/lab/tree or http://[::1]:80/a",
        "mapped /usr/lib/x86_64-linux-gnu/libvulkan_lvp.so",
        "12 tok/s, 1/2/3, and/or </td></tr>",
        '<img src="data:image/jpeg;base64,/9j/4AA/tmp/x+/a/b/c">',
        "text.replace(/pattern/g, '')",
    ],
)
def test_what_is_not_private_stays(text, home):
    assert clean(text) == text


def test_paths_lose_their_folders_and_still_differ(home, tmp_path):
    assert clean(f"'{home}/a.wav', {Path.cwd()}/b.wav, /Users/someone/c.wav") == "'~/a.wav', ./b.wav, ~/c.wav"
    old, new = (clean(f"python=/srv/{side}/bin/python") for side in ("old", "new"))
    assert old != new and old.endswith("/python") and "srv" not in old and clean(old) == old
    assert without_secrets(f"{home}/a.wav") == f"{home}/a.wav"


def test_nothing_private_reaches_a_runs_files_and_its_own_machine_gets_the_paths_back(home, tmp_path):
    results, out = load_results(VERSION_1), tmp_path / "out"
    results.params["audio"] = results.clips[0].path = f"{tmp_path}/calls/first one.wav"
    results.model.name = results.params["model"] = f"{home}/tuned"
    results.command = f"parakeet-report run {tmp_path}/mine.yaml"
    results.variants[1].fail(f"{tmp_path}/a.pte broke", "GET https://me:hunter2@example.invalid/a")
    write_report(results, out)
    save_results(results, out / "results.json")
    for file in out.iterdir():
        assert "hunter2" not in file.read_text()
        assert (str(tmp_path) in file.read_text()) is (file == local_paths_file(out / "results.json"))
    local = load_results(out, local=True)
    assert (local.params, local.clips, local.command) == (results.params, results.clips, results.command)
    assert str(tmp_path) not in repr(load_results(out))
    assert load_results(shutil.copy(out / "results.json", tmp_path / "a.json"), local=True).model == results.model


@pytest.mark.parametrize("embed", [False, True])
def test_a_users_recording_plays_from_a_hidden_file_unless_it_is_embedded(tmp_path, embed):
    results = load_results(VERSION_1)
    results.params["embed_audio"] = embed
    for clip in results.clips:
        clip.public, clip.path = False, str(PACKAGE / "corpus" / "sample" / "austen-0880.flac")
    write_report(results, tmp_path)
    page, files = (tmp_path / "report.html").read_text(), list(tmp_path.glob(".*/*.mp3"))
    assert ("data:audio" in page, bool(files)) == (embed, not embed)
    assert all(f'src="{file.relative_to(tmp_path)}"' in page for file in files)


def test_results_of_an_earlier_release_are_cleaned_as_they_load(tmp_path):
    text = VERSION_1.read_text().replace('"path": "', '"path": "/home/someone/')
    (tmp_path / "results.json").write_text(text)
    assert "someone" in text and "someone" not in repr(load_results(tmp_path))


def test_a_users_text_that_only_looks_private_stays_letter_for_letter(home, tmp_path, monkeypatch):
    results, title = load_results(VERSION_1), "Nightly /no/such/v2 of a?key=abc"
    source = 'def edit(model):\n    return f"https://a.invalid/?token={token}", "/encoder/layers/0"\n'
    variant, clip = results.variants[1], results.clips[0]
    monkeypatch.setenv("CACHE_KEY", variant.name)
    results.title, results.command = title, f"parakeet-report run {home}/a.yaml -p 'title={title}'"
    variant.options["edit"], clip.source, clip.reference = {"name": "edit", "source": source}, "/a/b/c", "see /a/b/c"
    save_results(results, tmp_path / "results.json")
    stored = load_results(tmp_path, local=True)
    assert title in load_results(tmp_path).command and load_results(tmp_path).variants[1] == variant
    assert (stored.title, stored.command, stored.clips[0].source) == (title, results.command, "/a/b/c")
    assert (stored.variants[1], stored.clips[0].reference) == (variant, clip.reference)


def test_a_real_path_in_a_functions_source_is_still_private(home, tmp_path):
    results = load_results(VERSION_1)
    results.variants[1].options["edit"] = {"name": "edit", "source": f'load("{tmp_path}/a.npy", "/home/someone/b")'}
    save_results(results, tmp_path / "results.json")
    assert not any(text in (tmp_path / "results.json").read_text() for text in (str(tmp_path), "someone"))
