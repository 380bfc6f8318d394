"""A weight as integers and scales: the rules that need no audio to get there, and torchao's tensors to hold them."""

import zlib
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torchao.quantization import IntxUnpackedToInt8Tensor

from reporting.parakeet.quantization.own_code import OwnFunction
from reporting.system.errors import BadInput

# The scale search passes over its input twenty times; in pieces that fit the cache it is several times faster.
_PIECE = 2**17
SMALLEST_SCALE = 1e-12


@dataclass(frozen=True)
class Rounded:
    """Symmetric: a weight is its integer times the scale of its group, a run of neighbours in one row."""

    integers: Tensor
    """int8, [outputs, inputs]"""
    scales: Tensor
    """float32, [outputs, groups]"""
    bits: int

    @property
    def group_size(self) -> int:
        return self.integers.shape[1] // self.scales.shape[1]

    def weight(self) -> Tensor:
        return (self.integers.view(*self.scales.shape, -1) * self.scales[..., None]).view_as(self.integers)


def integer_range(bits: int) -> tuple[int, int]:
    return -(1 << bits - 1), (1 << bits - 1) - 1


def as_stored(scales: Tensor) -> Tensor:
    """XNNPACK keeps the scales of groups in bfloat16."""
    return scales.bfloat16().float()


def round_to_nearest(weight: Tensor, bits: int, group_size: int) -> Rounded:
    """4-bit scales are searched for as upstream's script does it."""
    target, algorithm = getattr(torch, f"int{bits}"), "hqq_scale_only" if bits == 4 else "affine"
    pieces = [
        IntxUnpackedToInt8Tensor.from_hp(rows, (1, group_size), target, intx_choose_qparams_algorithm=algorithm)
        for rows in weight.split(max(1, _PIECE // weight.shape[1]))
    ]
    return Rounded(torch.cat([piece.qdata for piece in pieces]), torch.cat([piece.scale for piece in pieces]), bits)


def round_by(rule: OwnFunction, name: str, weight: Tensor, bits: int, group_size: int) -> Rounded:
    """The rule takes groups, [outputs, groups, group_size], and the integers' range. It returns integers and scales."""
    groups, (low, high) = weight.clone().view(len(weight), -1, group_size), integer_range(bits)
    answer = rule(groups, low, high, seed=zlib.crc32(name.encode()))

    def refuse(problem: str) -> BadInput:
        return BadInput(f"Your function {rule.name}, given {name}, {problem}.")

    if not (isinstance(answer, tuple | list) and len(answer) == 2 and all(isinstance(x, Tensor) for x in answer)):
        raise refuse(f"returned a {type(answer).__name__}. It must return two tensors: the integers and the scales")
    integers, scales = answer[0], answer[1].float()
    shape = groups.shape[:2]
    if integers.shape != groups.shape or scales.shape not in (shape, (*shape, 1)):
        wanted = f"{list(groups.shape)} and {[*shape, 1]}"
        raise refuse(f"returned the shapes {list(integers.shape)} and {list(scales.shape)}, in place of {wanted}")
    if not (scales.isfinite() & (scales > 0)).all():
        raise refuse("returned a scale that is not a positive number. A group of zeros needs one too")
    stored = integers.to(torch.int8)
    if not torch.equal(stored.to(integers.dtype), integers) or integers.min() < low or integers.max() > high:
        raise refuse(f"returned values that are not whole numbers from {low} to {high}")
    return Rounded(stored.reshape(weight.shape), scales.reshape(shape).clamp(min=SMALLEST_SCALE), bits)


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
