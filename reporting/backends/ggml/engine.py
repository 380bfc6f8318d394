"""transcribe.cpp as an engine. It takes a whole clip in one call, and returns only tokens."""

import json
import math
import os
import sys
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.parakeet.decoding import FRAME_SECONDS, Token
from reporting.parakeet.inference import Inference
from reporting.system.cores import usable_cores

_HOP, _HOPS_PER_FRAME = 160, 8
_WARNING, _ERROR = 2, 3


def import_ggml(api: str) -> Any:
    """The import opens every backend that is allowed, so a CPU variant would otherwise start the GPU's driver."""
    os.environ["TRANSCRIBE_BACKENDS"] = api
    if api == "vulkan":
        os.environ["GGML_VK_VISIBLE_DEVICES"] = os.environ["ETVK_DEVICE_INDEX"]
    ggml = import_module("transcribe_cpp")
    ggml.set_log_callback(_log)
    return ggml


def _log(level: int, message: str) -> None:
    if level in (_WARNING, _ERROR):
        print(message, file=sys.stderr)


class GgmlEngine:
    decoder = None
    shows_outputs = False

    def __init__(self, program: Path, api: str, threads: int | None) -> None:
        ggml, threads = import_ggml(api), threads or len(usable_cores())
        # A named backend is strict, where the default takes whichever it finds.
        model = ggml.Model(program, backend=api)
        self._session = model.session(n_threads=threads)
        self.versions = {
            "transcribe-cpp": ggml.native_version(),
            "device": model.device.description,
            "threads": str(threads),
        }

    def infer(self, audio: NDArray[np.float32], decode: bool) -> Inference:
        """The whole call is timed here, and its features and decoding by ggml's own clock.

        The encoder gets the rest, which includes building its graph and the transfers, as for every other runtime.
        """
        start = perf_counter()
        result = self._session.run(audio, timestamps="token", keep_special_tags=True)
        seconds = perf_counter() - start
        preprocess_s, decode_s = result.timings.mel_ms / 1000, result.timings.decode_ms / 1000
        return Inference(
            tokens=[_token(token) for token in result.tokens if decode],
            encoded=np.empty((1, 0, 0), np.float32),
            frames=math.ceil(len(audio) // _HOP / _HOPS_PER_FRAME),
            finite=all(math.isfinite(token.p) for token in result.tokens),
            preprocess_s=preprocess_s,
            encoder_s=seconds - preprocess_s - decode_s,
            decode_s=decode_s if decode else None,
            runtime_s=seconds if decode else seconds - decode_s,
        )


def _token(token: Any) -> Token:
    start, end = (round(milliseconds / 1000 / FRAME_SECONDS) for milliseconds in (token.t0_ms, token.t1_ms))
    return Token(token.id, start, max(end, start + 1))


def open_engine(program: Path, threads: int | None = None, library: Path | None = None) -> GgmlEngine:
    return GgmlEngine(program, json.loads(program.with_name("decoding.json").read_bytes())["api"], threads)
