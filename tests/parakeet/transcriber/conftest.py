import numpy as np
import pytest

from reporting.parakeet.transcriber.speech import speech_spans


@pytest.fixture(scope="session")
def speech(sample_speech):
    """About three seconds in which someone speaks without a pause."""
    audio = sample_speech[0][1]
    span = max(speech_spans(audio), key=lambda span: span.end - span.start)
    return np.array(audio[int((span.start + 0.1) * 16_000) : int((span.end - 0.2) * 16_000)][:48_000])
