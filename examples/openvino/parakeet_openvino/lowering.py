"""OpenVINO compiles the whole encoder, and the program holds the result as one delegate.

ExecuTorch's own partitioner for OpenVINO needs NNCF, and cuts the encoder wherever it computes with its length.
"""

import sys
from collections.abc import Iterable
from typing import Any

import torch
from executorch.exir.backend.backend_details import BackendDetails, PreprocessResult
from executorch.exir.backend.canonical_partitioners.all_node_partitioner import AllNodePartitioner
from executorch.exir.backend.compile_spec_schema import CompileSpec
from torch import Tensor, nn

from reporting.backends.contract.modules import Modules
from reporting.backends.executorch.lowering import Lowering
from reporting.parakeet.config import SUBSAMPLING, encoder_frames

# Importing OpenVINO sends usage data, unless its telemetry package cannot be imported.
sys.modules["openvino_telemetry"] = None
import openvino  # noqa: E402

torch.library.define("parakeet_openvino::encode", "(Tensor features, Tensor length, int[] shape) -> (Tensor, Tensor)")
torch.library.register_fake(
    "parakeet_openvino::encode", lambda features, length, shape: (features.new_empty(shape), torch.empty_like(length))
)


class Padded(nn.Module):
    """Before ExecuTorch 1.6.0 the delegate cannot resize an output, so every clip returns the longest one's shape."""

    def __init__(self, encoder: nn.Module, frames: int) -> None:
        super().__init__()
        self.encoder, self.frames = encoder, frames

    def forward(self, features: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        x = self.encoder(features, length)[0]
        padded = nn.functional.pad(x, (0, 0, 0, self.frames - x.shape[1]))
        return padded.reshape(1, self.frames, -1), (length + SUBSAMPLING - 1) // SUBSAMPLING


class Compiled(nn.Module):
    """What ExecuTorch sees of the encoder: one operator, for the delegate to take."""

    def __init__(self, shape: list[int]) -> None:
        super().__init__()
        self.shape = shape

    def forward(self, features: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        return torch.ops.parakeet_openvino.encode(features, length, self.shape)


class OpenvinoBackend(BackendDetails):
    """ExecuTorch finds this class by its name, which is also that of the runtime's delegate."""

    model = b""

    @staticmethod
    def preprocess(edge_program: Any, compile_specs: list[CompileSpec]) -> PreprocessResult:
        return PreprocessResult(processed_bytes=OpenvinoBackend.model)


class OpenVinoModules(Modules):
    def encoder(self, layers: Iterable[nn.Module]) -> nn.Module:
        bins, frames = self.config.mel_bins, encoder_frames(self.max_samples)
        model = openvino.convert_model(
            Padded(super().encoder(layers), frames).eval(),
            example_input=(torch.zeros(1, bins, 100), torch.tensor([100])),
            input=[[1, bins, -1], [1]],
        )
        # Left alone, OpenVINO computes in bfloat16 on a CPU that has it.
        compiled = openvino.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        OpenvinoBackend.model = compiled.export_model().getvalue()
        return Compiled([1, frames, self.config.frame_width])


class OpenVinoLowering(Lowering):
    def partitioners(self, method: str) -> list[Any]:
        return [AllNodePartitioner(OpenvinoBackend.__name__, [CompileSpec("device", b"CPU")])]
