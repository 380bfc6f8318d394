from dataclasses import replace
from pathlib import Path

import pytest

import reporting
from reporting.backends.contract.backend import Backend
from reporting.commands import transcription
from reporting.measure.runners.python import PythonRunner

CLIP = Path(reporting.__file__).parent / "corpus" / "sample" / "austen-0880.flac"


def test_a_runtime_that_its_backend_refuses_gives_no_words(monkeypatch):
    def check(self, variant, max_seconds):
        if variant.runtime:
            raise reporting.ReportError("known to be wrong")
        return []

    monkeypatch.setattr(Backend, "check", check)
    with pytest.raises(reporting.ReportError, match="known to be wrong"):
        reporting.transcribe(CLIP, overrides={"model": "tiny"})


def test_a_doubtful_runtime_that_fails_on_long_audio_gives_no_words(monkeypatch):
    monkeypatch.setattr(Backend, "doubts_long_input", lambda *_: True)
    monkeypatch.setattr(transcription, "weights_of", lambda _: "real")
    infer = PythonRunner.infer

    def overrunning(self, window):
        return replace(infer(self, window), **({"text": "noise"} if window.seconds > 10 else {}))

    monkeypatch.setattr(PythonRunner, "infer", overrunning)
    with pytest.raises(reporting.ReportError, match="long audio"):
        reporting.transcribe(CLIP, "xnnpack-fp32", {"model": "tiny"})
