"""transformers' own Parakeet as an engine: the reference that exports are held against."""

import platform
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from reporting.backends.torch import require_gpu
from reporting.device.machine import usable_cores
from reporting.engine.job import Job
from reporting.engine.loader import Loader
from reporting.results import SAMPLE_RATE


class EagerEngine:
    def __init__(self, model_folder: Path, precision: str, device: str, threads: int | None = None) -> None:
        if device != "cpu":
            require_gpu()
        torch.set_num_threads(threads or len(usable_cores()))
        # Otherwise convolutions on NVIDIA GPUs round to 10 bits, and the reference is not fp32.
        torch.backends.cudnn.allow_tf32 = False
        transformers.utils.logging.disable_progress_bar()
        self._dtype = torch.float16 if precision == "fp16" else torch.float32
        self._device = torch.device(device)
        self._features = transformers.ParakeetFeatureExtractor.from_pretrained(model_folder)
        model = transformers.ParakeetForTDT.from_pretrained(model_folder, dtype=self._dtype, use_safetensors=True)
        self.model = model.to(self._device).eval().requires_grad_(False)
        self.blank: int = model.config.blank_token_id
        self.busy_s = 0.0
        self.versions = {
            "python": platform.python_version(),
            "torch": str(torch.__version__),
            "transformers": transformers.__version__,
            "threads": str(torch.get_num_threads()),
        }

    def preprocess(self, audio: NDArray[np.float32]) -> Any:
        start = perf_counter()
        features = self._features(audio, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        self.busy_s += perf_counter() - start
        return features

    @torch.inference_mode()
    def encode(self, features: Any) -> NDArray[Any]:
        start = perf_counter()
        output = self.model.get_audio_features(
            features["input_features"].to(self._device, self._dtype), features["attention_mask"].to(self._device)
        )
        frames: NDArray[Any] = output.pooler_output[:, : int(output.attention_mask.sum())].cpu().numpy()
        self.busy_s += perf_counter() - start
        return frames

    def start(self, frames: NDArray[Any]) -> None:
        self._frames = torch.from_numpy(frames).to(self._device)
        self._state = None

    @torch.inference_mode()
    def advance(self, token: int) -> None:
        start = perf_counter()
        decoder = self.model.decoder
        output, self._state = decoder.lstm(decoder.embedding(torch.tensor([[token]], device=self._device)), self._state)
        self._prediction = decoder.decoder_projector(output)[0, 0]
        self.busy_s += perf_counter() - start

    @torch.inference_mode()
    def choose(self, frame: int) -> tuple[int, int]:
        start = perf_counter()
        logits = self.model.joint(self._prediction, self._frames[0, frame])
        choice = int(logits[: self.blank + 1].argmax()), int(logits[self.blank + 1 :].argmax())
        self.busy_s += perf_counter() - start
        return choice

    def state_is_finite(self) -> bool:
        return bool(self._prediction.isfinite().all())


class EagerLoader(Loader):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        # transformers imports each class when it is first named.
        _ = transformers.ParakeetForTDT, transformers.ParakeetFeatureExtractor

    def load(self, threads: int | None) -> EagerEngine:
        return EagerEngine(Path(str(self.job.model_folder)), self.job.precision, self.job.torch_device, threads)
