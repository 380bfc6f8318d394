"""A linear with 4-bit weights, as ONNX Runtime's MatMulNBits takes them on the GPU and on the CPU."""

from typing import Any

import torch
from torch import Tensor, nn

from reporting.parakeet.quantization.rounding import Rounded
from reporting.parakeet.weights import frozen


class IntegerLinear(nn.Module):
    """It can be traced, but it computes nothing."""

    def __init__(self, rounded: Rounded, bias: Tensor | None) -> None:
        super().__init__()
        (outputs, inputs), group = rounded.integers.shape, rounded.group_size
        # The runtime subtracts 8 from each half of a byte, and reads the low half first.
        halves = (rounded.integers + 8).to(torch.uint8).view(outputs, -1, group // 2, 2)
        self.packed, self.scales = frozen(halves[..., 0] | halves[..., 1] << 4), frozen(rounded.scales.flatten())
        self.bias = bias
        self.attributes = {"K": inputs, "N": outputs, "bits": 4, "block_size": group}

    def forward(self, x: Tensor) -> Tensor:
        product: Tensor = _Product.apply(x, self.packed, self.scales, self.attributes)
        return product if self.bias is None else product + self.bias


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, packed: Tensor, scales: Tensor, attributes: dict[str, int]) -> Tensor:
        return x.new_zeros(*x.shape[:-1], attributes["N"])

    @staticmethod
    def symbolic(graph: Any, x: Any, packed: Any, scales: Any, attributes: dict[str, int]) -> Any:
        whole_numbers = {f"{name}_i": value for name, value in attributes.items()}
        product = graph.op("com.microsoft::MatMulNBits", x, packed, scales, **whole_numbers)
        return product.setType(x.type().with_sizes([1, 1, attributes["N"]]))
