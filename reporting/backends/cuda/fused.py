"""The model's modules on this project's kernels."""

from typing import Any

import torch
from torch import Tensor, nn

from reporting.backends.cuda.kernels import conformer, decoding
from reporting.backends.cuda.kernels.linear import in_strips, linear
from reporting.backends.cuda.kernels.subsampling import halve
from reporting.parakeet.conformer import Attention, Convolution, FeedForward, Layer
from reporting.parakeet.subsampling import Taps2d
from reporting.parakeet.weights import Affine, LayerNorm, Linear, frozen


class FusedLinear(nn.Module):
    def __init__(self, plain: Affine) -> None:
        super().__init__()
        self.outputs, self.strips, self.bias = len(plain.weight), frozen(in_strips(plain.weight.flatten(1))), plain.bias

    def forward(self, x: Tensor, residual: Tensor | None = None, silu: bool = False) -> Tensor:
        output: Tensor = linear(x, self.strips, self.outputs, self.bias, residual, silu)
        return output


class Halving(Affine):
    def forward(self, x: Tensor) -> Tensor:
        halved: Tensor = halve(x, self.weight, self.bias)
        return halved


def fuse(module: nn.Module) -> nn.Module:
    """Moves every part that has a kernel to that kernel, in place."""
    if type(module) is Taps2d and module.weight.shape[-1] > 1:
        return Halving(module.weight.flatten(1).T, module.bias)
    if type(module) is Taps2d or type(module) is Linear:
        return FusedLinear(module)
    for name, child in module.named_children():
        setattr(module, name, fuse(child))
    return FusedLayer(module) if type(module) is Layer and _is_unedited(module) else module


def _is_unedited(layer: Layer) -> bool:
    parts = [*layer.norms, layer.first, layer.attention, layer.convolution, layer.second]
    return [type(part) for part in parts] == [*[LayerNorm] * 5, FeedForward, Attention, Convolution, FeedForward]


def _apply(linear: nn.Module, x: Tensor, residual: Tensor | None = None, silu: bool = False) -> Tensor:
    """A 4-bit linear is upstream's kernel, so what follows it is left to the compiler."""
    if isinstance(linear, FusedLinear):
        return linear.forward(x, residual, silu)
    x = nn.functional.silu(linear(x)) if silu else linear(x)
    return x if residual is None else x + residual


class FusedLayer(nn.Module):
    """A layer with the wide layout, in 16 launches."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.norms, self.first, self.second, self.attention = layer.norms, layer.first, layer.second, layer.attention
        convolution = layer.convolution
        self.pair, self.merge = convolution.inputs.linears[0], convolution.output
        self.taps = Affine(convolution.depthwise.weight[:, 0].T, convolution.depthwise.bias)

    def _norm(self, index: int, x: Tensor) -> Tensor:
        normalised: Tensor = conformer.layer_norm(x, self.norms[index].weight, self.norms[index].bias)
        return normalised

    def forward(self, x: Tensor, table: Tensor, lookup: None) -> Tensor:
        attention = self.attention
        x = _apply(self.first.reduce, _apply(self.first.expand, self._norm(0, x), silu=True), x)
        qkv = attention.inputs.linears[0](self._norm(1, x))
        x = _apply(attention.output, conformer.attend(qkv, attention.positions(table), attention.to_position_query), x)
        x = _apply(self.merge, conformer.convolve(self.pair(self._norm(2, x)), self.taps.weight, self.taps.bias), x)
        x = _apply(self.second.reduce, _apply(self.second.expand, self._norm(3, x), silu=True), x)
        return self._norm(4, x)


class Decode(nn.Module):
    """The `decode` method: a clip's frames to all of its tokens."""

    def __init__(self, step: Any, joint: Any) -> None:
        super().__init__()
        pairs = [torch.stack([a.weight, b.weight]) for a, b in zip(step.from_input, step.from_state, strict=True)]
        self.embedding = frozen(step.embedding.weight)
        self.lstm = Affine(torch.stack(pairs), torch.stack([linear.bias for linear in step.from_input]))
        self.projector = Affine(step.projector.weight, step.projector.bias)
        self.joint = Affine(joint.head.weight, joint.head.bias)

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        matrices = (tensor for part in (self.lstm, self.projector, self.joint) for tensor in (part.weight, part.bias))
        # Triton's interpreter, which runs on the CPU, takes the programs in turn.
        programs = torch.cuda.get_device_properties(frames.device).multi_processor_count if frames.is_cuda else 1
        decoded: tuple[Tensor, Tensor] = decoding.decode(frames, self.embedding, *matrices, programs)
        return decoded
