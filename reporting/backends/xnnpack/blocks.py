"""Cuts 8-bit linears into blocks that stay in a core's cache.

XNNPACK works through a matrix in tiles as large as the whole L2 cache. The activations then push the tile out, and
the kernel spends half its time waiting for weights. It makes no tile larger than the matrix, so small matrices run
faster. The stored weights and their scales stay as they are, and blocks with the same input round it once.
"""

from typing import Any, cast

import torch
from torch import Tensor, nn
from torchao.quantization import IntxUnpackedToInt8Tensor
from torchao.quantization.quantize_.workflows.intx.intx_unpacked_to_int8_tensor import (
    _apply_int8_act_asym_per_token_quant_dequant as round_activations,
)

from reporting.parakeet.conformer import FeedForward, Projections
from reporting.parakeet.quantization.rounding import linear_of

BLOCK_BYTES = 2**19
_ALL = slice(None)


class BlockedLinear(nn.Module):
    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(_block(linear, rows, _ALL, biased=True) for rows in _cuts(linear))

    def forward(self, x: Tensor) -> Tensor:
        return self.of_rounded(round_activations(x))

    def of_rounded(self, x: Tensor) -> Tensor:
        return torch.cat([block(x) for block in self.blocks], dim=-1)


class BlockedProjections(nn.Module):
    def __init__(self, projections: Projections) -> None:
        super().__init__()
        self.linears = nn.ModuleList(map(BlockedLinear, projections.linears))

    def forward(self, x: Tensor) -> list[Tensor]:
        x = round_activations(x)
        return [cast(BlockedLinear, linear).of_rounded(x) for linear in self.linears]

    def apart(self, outputs: list[Tensor], dim: int) -> list[Tensor]:
        return outputs


class BlockedFeedForward(nn.Module):
    """Each share of the hidden units goes through both linears, so it also gets an activation scale of its own."""

    def __init__(self, expand: nn.Module, reduce: nn.Module) -> None:
        super().__init__()
        cuts = _cuts(expand)
        self.expand = nn.ModuleList(_block(expand, units, _ALL, biased=True) for units in cuts)
        self.reduce = nn.ModuleList(_block(reduce, _ALL, units, biased=units is cuts[0]) for units in cuts)

    def forward(self, x: Tensor) -> Tensor:
        x, shares = round_activations(x), list[Tensor]()
        for expand, reduce in zip(self.expand, self.reduce, strict=True):
            hidden = expand(x)
            shares.append(reduce(round_activations(hidden * torch.sigmoid(hidden))))
        return sum(shares[1:], shares[0])


def in_blocks(module: nn.Module) -> nn.Module:
    if _is_large(module):
        return BlockedLinear(module)
    if type(module) is Projections and all(map(_is_large, module.linears)):
        return BlockedProjections(module)
    if type(module) is FeedForward and _is_large(module.expand) and _is_large(module.reduce):
        return BlockedFeedForward(module.expand, module.reduce)
    for name, child in list(module.named_children()):
        module.add_module(name, in_blocks(child))
    return module


def _is_large(module: nn.Module) -> bool:
    weight: Any = getattr(module, "weight", None)
    return getattr(weight, "target_dtype", None) == torch.int8 and weight.numel() > BLOCK_BYTES


def _cuts(linear: Any) -> list[slice]:
    outputs, inputs = linear.weight.shape
    rows = max(1, BLOCK_BYTES // inputs)
    return [slice(start, start + rows) for start in range(0, outputs, rows)]


def _block(linear: Any, rows: slice, columns: slice, biased: bool) -> nn.Module:
    whole = linear.weight
    numbers = whole.qdata[rows, columns].clone(memory_format=torch.contiguous_format)
    weight = IntxUnpackedToInt8Tensor(
        numbers,
        whole.scale[rows].clone(),
        whole.zero_point[rows].clone(),
        whole.target_dtype,
        (1, numbers.shape[1]),
        whole.dtype,
        None,
    )
    return linear_of(weight, linear.bias[rows] if biased and linear.bias is not None else None)
