"""Downloads pass through a SOCKS proxy. Both it and the hub are stand-ins on this machine."""

import select
import socket
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pooch
import pytest
from huggingface_hub import close_session

from reporting.parakeet.source import resolve_model
from tests.parakeet.test_hub import COMMIT, NAME, hub  # noqa: F401


class Socks(BaseRequestHandler):
    """It connects to the stand-in hub, whatever it is asked for."""

    def handle(self):
        self.server.connections += 1
        for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
            self.request.recv(512)
            self.request.sendall(answer)
        with socket.create_connection(self.server.hub) as far:
            other = {self.request: far, far: self.request}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@pytest.fixture
def proxy(hub, monkeypatch):  # noqa: F811
    with ThreadingTCPServer(("127.0.0.1", 0), Socks) as server:
        server.hub, server.connections, server.daemon_threads = hub.server_address, 0, True
        for name in ("no_proxy", "http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.delenv(name, raising=False)
            monkeypatch.delenv(name.upper(), raising=False)
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{server.server_address[1]}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        close_session()
        yield server
        close_session()
        server.shutdown()


def test_a_model(proxy):
    assert resolve_model(NAME).info.revision == COMMIT and proxy.connections


def test_a_corpus(proxy, tmp_path):
    pooch.HTTPDownloader()(f"http://127.0.0.1:{proxy.hub[1]}/api/{NAME}", tmp_path / "fetched", None)
    assert COMMIT in (tmp_path / "fetched").read_text() and proxy.connections
