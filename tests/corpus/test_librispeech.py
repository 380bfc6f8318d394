import hashlib
import io
import tarfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from reporting.config.run import Params
from reporting.corpus import librispeech
from reporting.corpus.load import check_corpus, load_corpus
from reporting.system.errors import ReportError

PARAMS = Params(audio="librispeech:dev-other")
CHAPTER = "LibriSpeech/dev-other/1/2"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.archive)))
        self.end_headers()
        self.wfile.write(self.server.archive)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(record, monkeypatch):
    files = {f"{CHAPTER}/1-2-0.flac": record("a.flac").read_bytes(), f"{CHAPTER}/1-2.trans.txt": b"1-2-0 A TONE\n"}

    def publish(*extras):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
            for extra in extras:
                tar.addfile(extra)
        server.archive = buffer.getvalue()
        monkeypatch.setitem(librispeech.CHECKSUMS, "dev-other", hashlib.sha256(server.archive).hexdigest())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.publish = [], 200, publish
        publish()
        monkeypatch.setenv(librispeech.MIRROR_VARIABLE, f"http://127.0.0.1:{server.server_port}/secret/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once_even_by_runs_side_by_side(mirror):
    check_corpus(PARAMS)
    assert mirror.requests == []
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(load_corpus, [PARAMS] * 3))
    assert [(clip.id, clip.reference) for run in runs for clip in run] == [("1-2-0", "A TONE")] * 3
    assert mirror.requests == ["/secret/dev-other.tar.gz"]


def test_the_small_set_shows_its_progress_and_is_public(mirror, monkeypatch):
    monkeypatch.setitem(librispeech.CHECKSUMS, "dev-clean-2", f"md5:{hashlib.md5(mirror.archive).hexdigest()}")
    monkeypatch.setattr(librispeech, "_MEGABYTE", 1000)
    steps = []
    (clip,) = load_corpus(Params(audio="librispeech:dev-clean-2"), steps.append)
    shares = [step.share for step in steps if step.doing.startswith("Downloading")]
    assert len(shares) > 2 and shares == sorted(shares) and shares[-1] == 1
    assert (clip.public, clip.language, mirror.requests) == (True, "en", ["/secret/dev-clean-2.tar.gz"])


def test_a_folder_of_the_users_in_its_place_is_left_alone(mirror, own_cache):
    (own := own_cache / "corpora/librispeech-dev-other/mine.txt").parent.mkdir(parents=True)
    own.write_text("mine")
    with pytest.raises(ReportError, match="in the way"):
        load_corpus(PARAMS)
    assert own.read_text() == "mine"


def test_a_damaged_copy_is_fetched_again(mirror):
    clips = load_corpus(PARAMS)
    Path(clips[0].path).unlink()
    assert load_corpus(PARAMS) == clips


def test_a_wrong_download_is_discarded(mirror, own_cache):
    mirror.archive = mirror.archive[:-9]
    with pytest.raises(ReportError, match="checksum"):
        load_corpus(PARAMS)
    assert [path for path in (own_cache / "corpora").iterdir() if path.suffix != ".lock"] == []
    mirror.publish()
    assert len(load_corpus(PARAMS)) == 1


def test_a_failed_download_names_the_cause_and_not_the_mirror(mirror):
    mirror.status = 503
    with pytest.raises(ReportError, match="503") as caught:
        load_corpus(PARAMS)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("kind", ["parent", "absolute", "link"])
def test_an_archive_cannot_write_outside_its_folder(mirror, own_cache, kind):
    member = tarfile.TarInfo({"parent": "../../out", "absolute": str(own_cache / "out"), "link": "out"}[kind])
    if kind == "link":
        member.type, member.linkname = tarfile.SYMTYPE, str(own_cache)
    mirror.publish(member)
    with pytest.raises(ReportError, match="unsafe entry"):
        load_corpus(PARAMS)
    assert not list(own_cache.rglob("out"))
