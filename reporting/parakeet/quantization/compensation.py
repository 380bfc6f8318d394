"""Error-compensating rounding, after GPTQ (Frantar and colleagues, 2022).

A linear's inputs are correlated, so the error of rounding one column can partly be undone by moving the columns that
are not yet rounded.
"""

import torch
from torch import Tensor

from reporting.parakeet.quantization.rounding import SMALLEST_SCALE, Rounded, as_stored, integer_range

_BITS = 4
_BLOCK = 512
# Within a group, errors move one by one only this far, and then all at once.
_STRIDE = 32
# Of the scale at which a group's largest weight just fits. Smaller ones clip it, and round the others more finely.
_SCALE_FACTORS = (1.04, 1.0, 0.96, 0.92, 0.88, 0.84, 0.78, 0.72, 0.66, 0.6, 0.54, 0.48, 0.4)
_SMOOTHING = 0.15


def second_moments(inputs: Tensor) -> Tensor:
    """The mean outer product of the rows. It is symmetric, so only half is computed."""
    width = inputs.shape[1]
    lower = torch.zeros(width, width)
    for start in range(0, width, _BLOCK):
        lower[start:, start : start + _BLOCK] = inputs[:, start:].T @ inputs[:, start : start + _BLOCK]
    return (lower.tril() + lower.tril(-1).T) / len(inputs)


def stretch_for(moments: Tensor, weights: list[Tensor]) -> Tensor:
    """What to divide each input by, and multiply its column by, so that loud inputs meet finely rounded weights."""
    loudness, size = moments.diagonal(), torch.cat(weights).square().mean(dim=0)
    stretch = (_floored(loudness) / _floored(size)) ** _SMOOTHING
    return stretch / stretch.median()


def _floored(energies: Tensor) -> Tensor:
    return energies + 0.1 * energies.median() + SMALLEST_SCALE


def round_compensating(weight: Tensor, moments: Tensor, frames: int, group_size: int) -> Rounded:
    """`moments` are those of `frames` inputs. The loudest inputs' columns are rounded first."""
    order = _quietest_first(moments.diagonal(), group_size)
    factor = torch.linalg.cholesky(_shrunk(moments[order][:, order], frames))
    cost, carry = factor.diagonal().square(), factor / factor.diagonal()
    # Transposed, so that each column lies together in memory.
    columns = weight.T[order].contiguous()
    errors, integers = torch.zeros_like(columns), torch.empty_like(columns)
    scales, (low, high) = torch.empty(len(columns) // group_size, len(weight)), integer_range(_BITS)
    for start in reversed(range(0, len(columns), group_size)):
        end = start + group_size
        wanted = torch.addmm(columns[start:end], carry[end:, start:end].T, errors[end:])
        scales[order[start] // group_size] = scale = _best_scale(wanted, cost[start:end])
        for first in reversed(range(start, end, _STRIDE)):
            stop = min(first + _STRIDE, end)
            for column in reversed(range(first, stop)):
                rounded = torch.div(wanted[column - start], scale, out=integers[column]).round_().clamp_(low, high)
                error = torch.addcmul(columns[column], rounded, scale, value=-1, out=errors[column])
                wanted[first - start : column - start].addr_(carry[column, first:column], error)
            wanted[: first - start].addmm_(carry[first:stop, start:first].T, errors[first:stop])
    return Rounded(integers.to(torch.int8)[order.argsort()].T.contiguous(), scales.T.contiguous(), _BITS)


def _quietest_first(loudness: Tensor, group_size: int) -> Tensor:
    """Groups stay whole, so each one's scale can be chosen when its turn comes."""
    groups = loudness.view(-1, group_size)
    within = groups.argsort(dim=1) + torch.arange(0, len(loudness), group_size)[:, None]
    return within[groups.amax(dim=1).argsort()].flatten()


def _shrunk(moments: Tensor, frames: int) -> Tensor:
    """Trusts the correlations less when there are few frames for the width, since other audio will not share them."""
    doubt = 0.1 + 0.3 * len(moments) / frames
    diagonal = moments.diagonal()
    diagonal += doubt * (0.5 * diagonal + diagonal.median()) + SMALLEST_SCALE
    return moments


def _best_scale(group: Tensor, cost: Tensor) -> Tensor:
    low, high = integer_range(_BITS)
    fitting = torch.maximum(group.amax(dim=0) / high, group.amin(dim=0) / low)
    # The larger a group, the further out its largest weight lies: each doubling is worth one smaller factor.
    factors = torch.tensor(_SCALE_FACTORS[: len(group).bit_length() + 1])
    candidates = as_stored((factors[:, None] * fitting).clamp(min=SMALLEST_SCALE))
    losses = []
    for scale in candidates:
        exact = group / scale
        losses.append(cost @ exact.round().clamp_(low, high).sub_(exact).square_() * (scale / candidates[0]).square())
    return candidates.gather(0, torch.stack(losses, dim=1).argmin(dim=1)[None])[0]
