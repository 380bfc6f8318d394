"""Float linears for a GPU with more cores than a clip has work for.

Each of a shader's threads loops over a whole reduction, so a linear takes as long as that loop while most cores idle.
Cut into the batches of one product, the same arithmetic runs on many more threads.
"""

import torch
from torch import Tensor, nn
from torch.fx.experimental.symbolic_shapes import statically_known_true

from reporting.parakeet.conformer import Attention
from reporting.parakeet.weights import Affine, Linear, frozen

_PIECE = 64
# Many rows of a larger matrix fill the GPU with pieces twice as long, which leave half as many results to sum.
_LARGE_MATRIX = 2**21


class BatchedLinear(Affine):
    def __init__(self, linear: Linear, piece: int) -> None:
        super().__init__(linear.weight.T.unflatten(0, (-1, piece)), linear.bias)

    def forward(self, x: Tensor) -> Tensor:
        count, piece, _ = self.weight.shape
        # On Vulkan every view and permutation is a copy, so none is made that can be spared.
        if statically_known_true(x.numel() == count * piece):
            total = self.of_pieces(x.reshape(count, 1, piece))
        else:
            total = self.of_pieces(x.reshape(-1, count, piece).permute(1, 0, 2))
        return total if x.dim() == 3 and x.shape[0] == 1 else total.view(*x.shape[:-1], -1)

    def of_pieces(self, pieces: Tensor) -> Tensor:
        """From [pieces, rows, inputs of a piece] to [1, rows, outputs]."""
        return self.biased_sum([torch.bmm(pieces, self.weight).sum(0, keepdim=True)])


class BatchedAttention(nn.Module):
    """Its heads are the pieces of its last linear, and it stores the positions of the longest clip projected."""

    def __init__(self, attention: Attention, positions: Linear, output: Linear, table: Tensor) -> None:
        super().__init__()
        self.projected = frozen(attention.by_head(positions(table)).permute(1, 2, 0))
        self.output = BatchedLinear(output, attention.head_width)
        del attention.positions, attention.output
        self.attention = attention

    def forward(self, x: Tensor, table: Tensor, lookup: Tensor | None) -> Tensor:
        middle, frames = self.projected.shape[2] // 2, x.shape[1]
        positions = self.projected[..., middle - frames : middle + frames]
        return self.output.of_pieces(self.attention.attend(x, positions, lookup))


def in_batches(module: nn.Module, table: Tensor, one_row: bool) -> nn.Module:
    """`table` holds the positions of the longest clip. Quantized linears stay, as their shaders take no batches."""
    if type(module) is Linear:
        outputs, inputs = module.weight.shape
        piece = _PIECE if one_row or outputs * inputs <= _LARGE_MATRIX else 2 * _PIECE
        return BatchedLinear(module, piece) if inputs > piece and inputs % piece == 0 else module
    if type(module) is Attention and type(module.positions) is Linear and type(module.output) is Linear:
        in_batches(module.inputs, table, one_row)
        return BatchedAttention(module, module.positions, module.output, table)
    for name, child in list(module.named_children()):
        module.add_module(name, in_batches(child, table, one_row))
    return module
