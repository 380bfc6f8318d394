"""transcribe.cpp as an engine. It takes a whole clip in one call, and returns only tokens."""

import math
import os
import platform
from importlib import import_module
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.backends.contract.job import Job
from reporting.backends.contract.loader import Loader
from reporting.backends.ggml import DEVICE
from reporting.parakeet.config import encoder_frames
from reporting.parakeet.decoding import FRAME_SECONDS, Token
from reporting.parakeet.inference import Inference
from reporting.system.cores import usable_cores


class GgmlEngine:
    decoder = None
    shows_outputs = False

    def __init__(self, library: Any, program: str, api: str, threads: int) -> None:
        # A named backend is strict, where the default takes whichever it finds.
        model = library.Model(program, backend=api)
        self._session = model.session(n_threads=threads)
        self.versions = {
            "python": platform.python_version(),
            "transcribe-cpp": library.native_version(),
            DEVICE: model.device.description,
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
            frames=encoder_frames(len(audio)),
            finite=all(math.isfinite(token.p) for token in result.tokens),
            preprocess_s=preprocess_s,
            encoder_s=seconds - preprocess_s - decode_s,
            decode_s=decode_s if decode else None,
            runtime_s=seconds if decode else seconds - decode_s,
        )


def _token(token: Any) -> Token:
    start, end = (round(milliseconds / 1000 / FRAME_SECONDS) for milliseconds in (token.t0_ms, token.t1_ms))
    return Token(token.id, start, max(end, start + 1))


class GgmlLoader(Loader):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        # Both are read on import, which opens every backend that is allowed.
        os.environ["TRANSCRIBE_BACKENDS"] = job.api
        if job.api == "vulkan":
            os.environ["GGML_VK_VISIBLE_DEVICES"] = os.environ["ETVK_DEVICE_INDEX"]
        self._library = import_module("transcribe_cpp")

    def load(self, threads: int | None) -> Any:
        return GgmlEngine(self._library, str(self.job.program), self.job.api, threads or len(usable_cores()))
