"""The model's modules on this project's kernels."""

from typing import Any

import torch
from torch import Tensor, nn

from reporting.backends.cuda.kernels import conformer, decoding
from reporting.backends.cuda.kernels.linear import in_strips, linear
from reporting.backends.cuda.kernels.subsampling import halve
from reporting.parakeet.conformer import Attention, Convolution, FeedForward, Layer
from reporting.parakeet.encoder import Encoder, Positions, Taps2d
from reporting.parakeet.weights import Affine, LayerNorm, Linear, frozen


class FusedLinear(nn.Module):
    def __init__(self, plain: Affine, norm: Any = None) -> None:
        super().__init__()
        weight, bias = plain.weight.flatten(1), plain.bias
        if norm:
            # Weights that sum to zero ignore the mean of their input.
            gained = weight.float() * norm.weight
            shift = nn.functional.linear(norm.bias.float(), weight.float(), None if bias is None else bias.float())
            weight, bias = (gained - gained.mean(dim=1, keepdim=True)).to(weight.dtype), frozen(shift.to(weight.dtype))
        self.outputs, self.strips, self.bias, self.scales = len(weight), frozen(in_strips(weight)), bias, bool(norm)

    def forward(self, x: Tensor, residual: Tensor | None = None, silu: bool = False) -> Tensor:
        output: Tensor = linear(x, self.strips, self.outputs, self.bias, residual, silu, self.scales)
        return output


class FusedNorm(Affine):
    def forward(self, x: Tensor) -> Tensor:
        normalised: Tensor = conformer.layer_norm(x, self.weight, self.bias)
        return normalised


class QuantizedLinear(nn.Module):
    """It is upstream's kernel, so what follows it is left to the compiler."""

    def __init__(self, quantized: nn.Module, norm: Affine | None) -> None:
        super().__init__()
        self.norm, self.linear = FusedNorm(norm.weight, norm.bias) if norm else nn.Identity(), quantized

    def forward(self, x: Tensor, residual: Tensor | None = None, silu: bool = False) -> Tensor:
        x = self.linear(self.norm(x))
        x = nn.functional.silu(x) if silu else x
        return x if residual is None else x + residual


class Halving(Affine):
    def forward(self, x: Tensor) -> Tensor:
        halved: Tensor = halve(x, self.weight, self.bias)
        return halved


def fuse(module: nn.Module, table: Tensor | None = None) -> nn.Module:
    """Moves every part that has a kernel to that kernel, in place. `table` holds the positions of the longest clip."""
    if type(module) is Taps2d and module.weight.shape[-1] > 1:
        return Halving(module.weight.flatten(1).T, module.bias)
    if type(module) is Taps2d or type(module) is Linear:
        return FusedLinear(module)
    if type(module) is Layer and _is_unedited(module):
        return FusedLayer(module, table)
    if type(module) is Encoder and type(module.positions) is Positions:
        table = module.positions.table
    for name, child in module.named_children():
        setattr(module, name, fuse(child, table))
    return module


def _is_unedited(layer: Layer) -> bool:
    parts = [*layer.norms, layer.first, layer.attention, layer.convolution, layer.second]
    return [type(part) for part in parts] == [*[LayerNorm] * 5, FeedForward, Attention, Convolution, FeedForward]


def _linear(plain: Any, norm: Any = None) -> nn.Module:
    return FusedLinear(plain, norm) if type(plain) is Linear else QuantizedLinear(fuse(plain), norm)


class FusedLayer(nn.Module):
    """A layer with the wide layout. With float weights it takes 11 launches."""

    def __init__(self, layer: Any, table: Tensor | None) -> None:
        super().__init__()
        norms, attention, convolution = layer.norms, layer.attention, layer.convolution
        self.first_expand, self.first_reduce = _linear(layer.first.expand, norms[0]), _linear(layer.first.reduce)
        self.qkv, self.mix = _linear(attention.inputs.linears[0], norms[1]), _linear(attention.output)
        self.pair, self.merge = _linear(convolution.inputs.linears[0], norms[2]), _linear(convolution.output)
        self.second_expand, self.second_reduce = _linear(layer.second.expand, norms[3]), _linear(layer.second.reduce)
        self.norm = FusedNorm(norms[4].weight, norms[4].bias)
        self.taps = Affine(convolution.depthwise.weight[:, 0].T, convolution.depthwise.bias)
        self.to_position_query = attention.to_position_query
        self.projected = None
        if table is not None and type(attention.positions) is Linear:
            self.projected = frozen((table.float() @ attention.positions.weight.float().T).to(table.dtype))
        else:
            self.positions = _linear(attention.positions)

    def forward(self, x: Tensor, table: Tensor, lookup: None) -> Tensor:
        positions = self.positions(table) if self.projected is None else self.projected
        x = self.first_reduce(self.first_expand(x, silu=True), x)
        x = self.mix(conformer.attend(self.qkv(x), positions, self.to_position_query), x)
        x = self.merge(conformer.convolve(self.pair(x), self.taps.weight, self.taps.bias), x)
        output: Tensor = self.norm(self.second_reduce(self.second_expand(x, silu=True), x))
        return output


class Decode(nn.Module):
    """The `decode_clip` method: a clip's frames to all of its tokens."""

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
