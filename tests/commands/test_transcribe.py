from pathlib import Path

import pytest

import reporting
from reporting.backends.contract.backend import Backend

CLIP = Path(reporting.__file__).parent / "corpus" / "sample" / "austen-0880.flac"


def test_a_runtime_that_its_backend_refuses_gives_no_words(monkeypatch):
    def check(self, variant, max_seconds):
        if variant.runtime:
            raise reporting.ReportError("known to be wrong")
        return []

    monkeypatch.setattr(Backend, "check", check)
    with pytest.raises(reporting.ReportError, match="known to be wrong"):
        reporting.transcribe(CLIP, overrides={"model": "tiny"})
