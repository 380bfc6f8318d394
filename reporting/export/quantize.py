"""Weights as torchao's integer tensors."""

import torch
from torch import Tensor, nn
from torchao.quantization import IntxUnpackedToInt8Tensor

# The scale search passes over its input twenty times; in pieces that fit the cache it is several times faster.
_PIECE = 2**17


def quantize_weight(weight: Tensor, bits: int, group: int, dynamic: bool) -> Tensor:
    """4-bit scales are searched for as upstream's script does it. `dynamic` also quantizes each input to 8 bits."""
    target = getattr(torch, f"int{bits}")
    algorithm = "hqq_scale_only" if bits == 4 else "affine"
    pieces = [
        IntxUnpackedToInt8Tensor.from_hp(rows, (1, group), target, intx_choose_qparams_algorithm=algorithm)
        for rows in weight.split(max(1, _PIECE // weight.shape[1]))
    ]
    quantized: Tensor = IntxUnpackedToInt8Tensor(
        torch.cat([piece.qdata for piece in pieces]),
        torch.cat([piece.scale for piece in pieces]),
        torch.cat([piece.zero_point for piece in pieces]),
        target,
        (1, group),
        weight.dtype,
        "int8_asym_per_token" if dynamic else None,
    )
    return quantized


def quantized_linear(weight: Tensor, bias: Tensor | None, bits: int, group_size: int, dynamic: bool) -> nn.Module:
    return linear_of(quantize_weight(weight, bits, group_size, dynamic), bias)


def linear_of(weight: Tensor, bias: Tensor | None) -> nn.Module:
    linear = nn.Linear(weight.shape[1], weight.shape[0], bias=False, device="meta")
    linear.weight = nn.Parameter(weight, requires_grad=False)
    if bias is not None:
        linear.bias = nn.Parameter(bias.clone(), requires_grad=False)
    return linear


def stored_tensors(module: nn.Module) -> dict[str, Tensor]:
    """The plain tensors that an export of the module has to store. Copies, since lowering repacks some in place."""
    tensors: dict[str, Tensor] = {}
    for name, tensor in module.named_parameters():
        if isinstance(tensor, IntxUnpackedToInt8Tensor):
            tensors |= {f"{name}.{inner}": getattr(tensor, inner) for inner in ("qdata", "scale")}
        else:
            tensors[name] = tensor.detach()
    return {name: tensor.clone() for name, tensor in tensors.items()}


def count_weights(module: nn.Module) -> tuple[int, int]:
    """(quantized, all)"""
    sizes = [(tensor.numel(), type(tensor) is not nn.Parameter) for tensor in module.parameters()]
    return sum(size for size, quantized in sizes if quantized), sum(size for size, _ in sizes)
