import gzip
import zlib

import av
import numpy as np
import pytest

from reporting.config.run import Params
from reporting.corpus.load import load_corpus


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """These tests damage cache files."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("PARAKEET_REPORT_CACHE", str(folder))
    return folder


@pytest.fixture
def record(tmp_path):
    """Writes a 440 Hz tone, or given samples, with a gain for each channel."""

    def record(name, codec=None, rate=16_000, gains=(1,), seconds=0.5, samples=None, pitch=440):
        # Each name has its own phase, since identical recordings count once.
        phase = zlib.crc32(name.encode())
        if samples is None:
            samples = 0.5 * np.sin(2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate + phase)
        layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(gains)]
        frame = av.AudioFrame.from_ndarray(np.outer(samples, gains).astype("f4").reshape(1, -1), "flt", layout)
        frame.sample_rate = rate
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(path), "w") as container:
            stream = container.add_stream(codec or container.default_audio_codec, rate=rate, layout=layout)
            container.mux(stream.encode(frame) + stream.encode(None))
        return path

    return record


@pytest.fixture
def corpus(tmp_path):
    return lambda audio="", **options: load_corpus(Params(audio=str(tmp_path / audio), **options))


@pytest.fixture
def dataset(record, tmp_path):
    """Makes a folder of files. A number stands for a recording of that many seconds."""

    def dataset(files):
        for name, content in files.items():
            path = tmp_path / "data" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
            else:
                record(f"data/{name}", seconds=content)
        return tmp_path / "data"

    return dataset
