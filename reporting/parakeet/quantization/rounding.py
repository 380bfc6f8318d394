"""A weight as integers and scales, and the rules that need no audio to get there."""

import zlib
from dataclasses import dataclass

import torch
from torch import Tensor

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
    from torchao.quantization import IntxUnpackedToInt8Tensor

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
