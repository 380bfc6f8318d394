"""One timed inference: preprocessing, the encoder and greedy decoding."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from reporting.parakeet.decoding import Decoder, Token

MIN_SAMPLES = 1600


class Engine(Protocol):
    """A loaded model. Each call returns only when its result is on the host.

    A runtime that has only one call for a whole clip defines `infer(audio, decode)`, and reports its own stage times.
    """

    decoder: Decoder
    busy_s: float
    """The running total of time inside the runtime's own calls."""
    versions: dict[str, str]

    def preprocess(self, audio: NDArray[np.float32]) -> Any: ...

    def encode(self, features: Any) -> NDArray[Any]:
        """The frames to decode, [1, T, width]."""


@dataclass(frozen=True, kw_only=True)
class Inference:
    tokens: list[Token]
    encoded: NDArray[Any]
    frames: int
    finite: bool
    preprocess_s: float
    encoder_s: float
    decode_s: float | None
    runtime_s: float


def infer(engine: Engine, audio: NDArray[np.float32], decode: bool = True) -> Inference:
    """`audio` is one window of 16 kHz samples. Less than the contract's 0.1 s is padded with silence."""
    audio = np.pad(audio, (0, max(0, MIN_SAMPLES - len(audio))))
    if whole := getattr(engine, "infer", None):
        inference: Inference = whole(audio, decode)
        return inference
    busy_before = engine.busy_s
    start = perf_counter()
    features = engine.preprocess(audio)
    preprocessed = perf_counter()
    frames = engine.encode(features)
    encoded = perf_counter()
    tokens = engine.decoder.decode(frames) if decode else []
    decoded = perf_counter()
    return Inference(
        tokens=tokens,
        encoded=frames,
        frames=frames.shape[1],
        finite=bool(np.isfinite(frames).all()) and (not decode or engine.decoder.state_is_finite()),
        preprocess_s=preprocessed - start,
        encoder_s=encoded - preprocessed,
        decode_s=decoded - encoded if decode else None,
        runtime_s=engine.busy_s - busy_before,
    )
