"""How much each matrix's 4-bit rounding would add to the divergence, for all of them from one backward pass.

Near the float model, the divergence is half the squared change of the logits, weighted by their Fisher information.
A random direction with that covariance is propagated back, and meets each matrix's expected rounding noise.
"""

import math
from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor, nn

from reporting.parakeet.quantization.float_model import FloatModel, matrices_of

# Clean speech leaves the model sure of most tokens. Flatter probabilities let those count, as harder speech would.
_TEMPERATURE = 1.5


def sensitivities(model: FloatModel, features: Iterable[Tensor], group_size: int) -> dict[str, float]:
    """By the matrix's name. Only their ratios have meaning."""
    whole, totals = model.whole(), dict[str, float]()
    encoder = whole["encoder"]

    def watch(name: str, noise: Tensor, _linear: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        energy = inputs[0].detach().square().reshape(-1, noise.shape[1], inputs[0].shape[-1] // noise.shape[1]).sum(2)

        def add(gradient: Tensor) -> None:
            totals[name] += float((gradient.square().reshape(-1, len(noise)) @ noise * energy).sum())

        output.requires_grad_().register_hook(add)

    pieces = {name: encoder.get_submodule(name) for name in model.encoder_pieces}
    decoding = {name: whole[name] for name in model.decoding}
    for piece, module in (pieces | decoding).items():
        for matrix, linear in matrices_of(piece, module):
            groups = linear.weight.view(matrix.outputs, -1, math.gcd(group_size, matrix.inputs))
            totals[matrix.name] = 0.0
            linear.register_forward_hook(partial(watch, matrix.name, groups.abs().amax(dim=2).square()))

    generator = torch.Generator().manual_seed(0)
    for clip in features:
        with torch.enable_grad():
            logits = model.config.own_logits(decoding, encoder(clip, torch.tensor([clip.shape[2]]))[0])
        probabilities = (logits.detach() / _TEMPERATURE).softmax(dim=1)
        direction = probabilities.sqrt() * torch.randn(logits.shape, generator=generator).sign()
        torch.autograd.backward(logits, direction - probabilities * direction.sum(dim=1, keepdim=True))
    return totals
