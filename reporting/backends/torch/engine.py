"""transformers' own Parakeet as an engine: the reference that exports are held against."""

from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from reporting.backends.contract.job import Job, Loader
from reporting.backends.torch import require_gpu
from reporting.parakeet.families import family_of
from reporting.results.schema import SAMPLE_RATE
from reporting.system.cores import usable_cores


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
        family = family_of(model_folder)
        architecture = getattr(transformers, family.architecture)
        model = architecture.from_pretrained(model_folder, dtype=self._dtype, use_safetensors=True)
        self.model = model.to(self._device).eval().requires_grad_(False)
        for module in self.model.modules():
            if isinstance(module, torch.nn.LSTM):
                # oneDNN repacks an LSTM's weights at every call, which makes one step four times as slow.
                module.register_forward_pre_hook(lambda *_: setattr(torch.backends.mkldnn, "enabled", False))
                module.register_forward_hook(lambda *_: setattr(torch.backends.mkldnn, "enabled", True))
        self._projector = self.model.get_submodule(family.projector)
        self.busy_s = 0.0
        self.decoder = family.reference_decoder(self)
        self.versions = {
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
        output = self.model.encoder(
            features["input_features"].to(self._device, self._dtype), features["attention_mask"].to(self._device)
        )
        projected = self._projector(output.last_hidden_state)
        frames: NDArray[Any] = projected[:, : int(output.attention_mask.sum())].cpu().numpy()
        self.busy_s += perf_counter() - start
        return frames


class EagerLoader(Loader):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        # transformers imports each class when it is first named.
        family = family_of(Path(str(job.model_folder)))
        _ = getattr(transformers, family.architecture), transformers.ParakeetFeatureExtractor

    def load(self, threads: int | None) -> EagerEngine:
        return EagerEngine(Path(str(self.job.model_folder)), self.job.precision, self.job.api, threads)
