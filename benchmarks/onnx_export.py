"""Writes the untuned encoder as ONNX, in fp32 and with dynamic int8: `onnx_export.py MODEL_FOLDER OUT_FOLDER`."""

import sys
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from reporting.export.modules import Modules
from reporting.export.recipe import Recipe


class Frames(torch.nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.encoder = encoder

    def forward(self, features):
        x = self.encoder.subsampling(features)
        positions = self.encoder.positions(x)
        for layer in self.encoder.layers:
            x = layer(x, *positions)
        return self.encoder.projector(x)


def write_fp32(model, file):
    modules = Modules(model, Recipe(backend="portable", graph="plain"))
    torch.onnx.export(
        Frames(modules.encoder(map(modules.layer, range(modules.config.layers)))),
        (torch.zeros(1, modules.config.mel_bins, 720),),
        str(file),
        input_names=["features"],
        dynamic_axes={"features": {2: "frames"}},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    model, out = map(Path, sys.argv[1:])
    out.mkdir(parents=True, exist_ok=True)
    write_fp32(model, out / "fp32.onnx")
    quantize_dynamic(out / "fp32.onnx", out / "int8.onnx", op_types_to_quantize=["MatMul"], weight_type=QuantType.QInt8)
