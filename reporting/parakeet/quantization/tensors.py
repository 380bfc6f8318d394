"""Weights as torchao's integer tensors."""

import torch
from torch import Tensor, nn
from torchao.quantization import IntxUnpackedToInt8Tensor

from reporting.parakeet.quantization.rounding import Rounded


def as_tensor(rounded: Rounded, dynamic: bool) -> Tensor:
    """`dynamic` also quantizes each input to 8 bits."""
    quantized: Tensor = IntxUnpackedToInt8Tensor(
        rounded.integers,
        rounded.scales,
        torch.zeros_like(rounded.scales, dtype=torch.int8),
        getattr(torch, f"int{rounded.bits}"),
        (1, rounded.group_size),
        rounded.scales.dtype,
        "int8_asym_per_token" if dynamic else None,
    )
    return quantized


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
