"""Downloads, from a stand-in for the hub on this machine."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_api
from safetensors.numpy import load, save

from reporting.parakeet.source import resolve_model
from reporting.system.errors import BadInput

NAME, COMMIT = "acme/parakeet", "c0ffee" + "0" * 34


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        path, files = self.path.partition("?")[0], self.server.files
        if NAME not in path:
            self.answer(404, b"", {"X-Error-Code": "RepoNotFound"})
        elif "/revision/" in path and not path.endswith(("/main", COMMIT)):
            self.answer(404, b"", {"X-Error-Code": "RevisionNotFound"})
        elif path.startswith("/api/"):
            listing = {"id": NAME, "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
            self.answer(200, json.dumps(listing).encode(), {})
        else:
            content = files[path.rpartition("/")[2]]
            self.answer(200, content, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(content).hexdigest()})

    do_HEAD = do_GET

    def answer(self, status, content, headers):
        self.send_response(status)
        for key, value in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.asked = {file.name: file.read_bytes() for file in tiny_model.folder.iterdir()}, []
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("NO_PROXY", "*")
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        settings = {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "DOWNLOAD_CHUNK_SIZE": 1_000_000,
        }
        for key, value in settings.items():
            monkeypatch.setattr(constants, key, value)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def shard(files):
    weights = load(files.pop("model.safetensors"))
    places = {name: f"model-0000{1 + index % 2}-of-00002.safetensors" for index, name in enumerate(weights)}
    files |= {file: save({n: weights[n] for n in weights if places[n] == file}) for file in set(places.values())}
    files["model.safetensors.index.json"] = json.dumps({"weight_map": places}).encode()


def test_a_download_shows_its_megabytes(hub, tiny_model):
    steps = []
    model = resolve_model(NAME, steps.append)
    assert (model.info.fingerprint, model.info.revision) == (tiny_model.info.fingerprint, COMMIT)
    size = round(len(hub.files["model.safetensors"]) / 1e6)
    counted = [step for step in steps if step.total]
    assert {step.done for step in counted} == set(range(1, size + 1)) and size > 2
    assert str(counted[-1]) == f"Downloading {NAME}/model.safetensors {size}/{size} MB"


@pytest.mark.parametrize("arrange", [shard, dict])
def test_a_cached_model_asks_the_hub_nothing(hub, arrange):
    arrange(hub.files)
    first = resolve_model(NAME)
    hub.asked.clear()
    assert resolve_model(NAME) == first
    assert resolve_model(f"{NAME}@{COMMIT}").folder == first.folder
    assert hub.asked == []


def test_a_missing_shard_is_fetched_again(hub):
    shard(hub.files)
    first = resolve_model(NAME)
    (first.folder / "model-00002-of-00002.safetensors").unlink()
    assert resolve_model(NAME) == first


@pytest.mark.parametrize(
    ("name", "message"), [(f"{NAME}@mian", "no branch, tag or commit named 'mian'"), ("acme/gone", "no such model")]
)
def test_a_mistyped_name_does_not_blame_the_network(hub, name, message):
    with pytest.raises(BadInput, match=message):
        resolve_model(name)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"config.json": b'{"model_type": "whisper"}', "model.safetensors": b"large"}, "'whisper'"),
        ({"config.json": b'{"model_type": "parakeet_tdt"}', "model.safetensors": b"large"}, "lacks processor_config"),
        ({"config.json": b"{}", "pytorch_model.bin": b"large"}, "safetensors only"),
        ({"parakeet.nemo": b"large"}, "convert_nemo_to_hf"),
    ],
)
def test_an_unusable_model_is_refused_before_its_weights_are_downloaded(hub, files, message):
    hub.files = files
    with pytest.raises(BadInput, match=message):
        resolve_model(NAME)
    assert not [path for path in hub.asked if path.endswith((".safetensors", ".bin", ".nemo"))]
