"""The encoder in few operators, each with enough parallel work to fill a GPU.

WebGPU's matrix product gives one workgroup a tile of 32 by 32 outputs, and loops there over the whole reduction. A clip
has few frames, so most of a large GPU waits. Here a wide linear writes its outputs as a batch of narrow ones, and the
next linear multiplies each batch by its own rows and sums them. That adds no arithmetic, and removes most transposes.
"""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper
from torch import Tensor, nn

from reporting.backends.contract.modules import Modules
from reporting.backends.webgpu.graph import Graph, Operand
from reporting.parakeet.quantization.rounding import Rounded
from reporting.parakeet.weights import frozen
from reporting.system.progress import Progress, Step

_BATCHES = 8
_EPSILON = 1e-5
_END = 2**31 - 1
_PENALTY = 3e4
"""Taken from the score of a key in the padding. It fits in fp16."""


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


class _Clip(NamedTuple):
    """What every layer needs to know of the clip's length."""

    table: str
    """The 2T rows of positions."""
    mask: str
    key_bias: str


class EncoderWriter:
    """Frames are [batch, T, width] throughout. The modules are read for their weights, and never run."""

    def __init__(self, graph: Graph, modules: Modules, dtype: torch.dtype) -> None:
        self._graph, self._add, self._modules, self._dtype = graph, graph.add, modules, dtype
        self._heads = modules.config.heads

    def write(self, file: Path, progress: Progress) -> None:
        """`buckets` makes the inputs. No operator may depend on a shape, or it would run on the CPU."""
        add, modules = self._add, self._modules
        kind = TensorProto.FLOAT16 if self._dtype == torch.float16 else TensorProto.FLOAT
        hops = add("Cast", "hops", to=kind)
        features, mask = self._graph.add_many("Split", [True] * 2, hops, [modules.config.mel_bins, 1], axis=3)
        x, mask = self._subsampling(features, mask, modules.subsampling())
        clip = self._clip(mask, modules.positions())
        for index in range(modules.layer_count):
            progress(Step("writing layers", index, modules.layer_count))
            x = self._layer(x, modules.layer(index), clip)
        frames = self._linear(x, modules.projector().linear)
        frames = add("Slice", frames, [0], [modules.config.frame_width], [2])
        frames = frames if kind == TensorProto.FLOAT else add("Cast", frames, to=TensorProto.FLOAT)
        value, real, whole = helper.make_tensor_value_info, TensorProto.FLOAT, TensorProto.INT32
        inputs = [
            value("hops", real, [1, 1, "hops", modules.config.mel_bins + 1]),
            value("rows", whole, ["distances"]),
            value("lookup", whole, ["frames", "frames"]),
        ]
        self._graph.save(file, inputs, [value(frames, real, [1, "frames", modules.config.frame_width])])

    def _subsampling(self, x: str, mask: str, module: Any) -> tuple[str, str]:
        add = self._add
        for index, convolution in enumerate(module.convolutions):
            if convolution.weight.shape[-1] == 1:
                x = add("Conv", x, *self._affine(convolution))
            else:
                x, group = (add("Mul", x, mask), len(convolution.weight)) if index else (x, 1)
                x = add("Conv", x, *self._affine(convolution), strides=[2, 2], pads=[1] * 4, group=group)
                mask = add("Slice", mask, [0], [_END], [2], [2])
            x = x if index % 2 else add("Relu", x)
        # The linear takes a frame's channels one after another, so each batch gets a run of channels.
        batches = math.gcd(_BATCHES, self._modules.config.subsampling_channels)
        x = add("Transpose", add("Reshape", x, [batches, -1, 0, 0]), perm=[0, 2, 1, 3])
        return self._from_batches(add("Reshape", x, [0, 0, -1]), module.output, batches), add("Squeeze", mask, [0])

    def _clip(self, mask: str, positions: Any) -> _Clip:
        add, middle = self._add, np.array([positions.table.shape[1] // 2], np.int32)
        table = add("Gather", self._array(positions.table), add("Add", "rows", middle), axis=1)
        absent = add("Sub", add("Reshape", mask, [-1]), self._array(torch.ones(1)))
        return _Clip(table, mask, add("Mul", absent, self._array(torch.tensor([_PENALTY]))))

    def _layer(self, x: str, layer: Any, clip: _Clip) -> str:
        first, *norms = layer.norms
        normed = self._add("LayerNormalization", x, *self._affine(first), epsilon=_EPSILON)
        normed, x = self._add_and_norm(x, self._feed_forward(normed, layer.first), norms[0])
        normed, x = self._add_and_norm(x, self._attention(normed, layer.attention, clip), norms[1])
        normed, x = self._add_and_norm(x, self._convolution(normed, layer.convolution, clip), norms[2])
        return self._add_and_norm(x, self._feed_forward(normed, layer.second), norms[3])[0]

    def _add_and_norm(self, x: str, branch: str, norm: Any) -> list[str]:
        """The normalised sum, and the sum."""
        wanted = [True, False, False, True]
        return self._graph.add_many("SkipLayerNormalization", wanted, x, branch, *self._affine(norm), epsilon=_EPSILON)

    def _feed_forward(self, x: str, module: Any) -> str:
        # Integer weights have no batched product.
        is_float = not any(isinstance(linear, IntegerLinear) for linear in (module.expand, module.reduce))
        batches = math.gcd(_BATCHES, self._modules.config.feed_forward_width) if is_float else 1
        return self._from_batches(self._silu(self._to_batches(x, module.expand, batches)), module.reduce, batches)

    def _attention(self, x: str, module: Any, clip: _Clip) -> str:
        add, heads = self._add, self._heads
        by_head = self._to_batches(x, module.inputs.linears[0], 3 * heads)
        query, key, value = self._graph.add_many("Split", [True] * 3, by_head, axis=0)
        by_content = add("MatMul", query, add("Transpose", key, perm=[0, 2, 1]))
        distances = add("Transpose", self._to_batches(clip.table, module.positions, heads), perm=[0, 2, 1])
        by_distance = add("MatMul", add("Add", query, self._array(module.to_position_query)), distances)
        by_position = add("Gather", add("Reshape", by_distance, [heads, -1]), "lookup", axis=1)
        scores = add("Add", add("Add", by_content, by_position), clip.key_bias)
        mixed = add("MatMul", add("Softmax", scores, axis=-1), value)
        return self._from_batches(mixed, module.output, heads)

    def _convolution(self, x: str, module: Any, clip: _Clip) -> str:
        add, (channels, _, taps) = self._add, module.depthwise.weight.shape
        value, gate = self._graph.add_many("Split", [True] * 2, self._linear(x, module.inputs.linears[0]), axis=2)
        # The runtime convolves with channels last, and cancels both transposes against its own.
        x = add("Transpose", add("Mul", add("Mul", value, add("Sigmoid", gate)), clip.mask), perm=[0, 2, 1])
        x = add("Conv", x, *self._affine(module.depthwise), group=channels, pads=[taps // 2] * 2)
        return self._linear(self._silu(add("Transpose", x, perm=[0, 2, 1])), module.output)

    def _silu(self, x: str) -> str:
        return self._add("QuickGelu", x, alpha=1.0)

    def _linear(self, x: str, linear: Any) -> str:
        if not isinstance(linear, IntegerLinear):
            return self._biased(self._add("MatMul", x, self._array(linear.weight.T)), linear.bias, -1)
        bias: list[Operand] = [] if linear.bias is None else ["", "", self._array(linear.bias)]
        return self._add(
            "MatMulNBits", x, linear.packed.numpy(), self._array(linear.scales), *bias, **linear.attributes
        )

    def _to_batches(self, x: str, linear: Any, batches: int) -> str:
        """A linear from [1, T, inputs] to [batches, T, outputs / batches]."""
        if batches == 1:
            return self._linear(x, linear)
        if isinstance(linear, IntegerLinear):
            apart = self._add("Reshape", self._linear(x, linear), [-1, batches, linear.attributes["N"] // batches])
            return self._add("Transpose", apart, perm=[1, 0, 2])
        weight = self._array(linear.weight.unflatten(0, (batches, -1)).mT)
        return self._biased(self._add("MatMul", x, weight), linear.bias, batches, 1, -1)

    def _from_batches(self, x: str, linear: Any, batches: int) -> str:
        """A linear from [batches, T, inputs / batches] to [1, T, outputs]."""
        if batches == 1:
            return self._linear(x, linear)
        if isinstance(linear, IntegerLinear):
            shape = [1, -1, linear.attributes["K"]]
            return self._linear(self._add("Reshape", self._add("Transpose", x, perm=[1, 0, 2]), shape), linear)
        parts = self._add("MatMul", x, self._array(linear.weight.T.unflatten(0, (batches, -1))))
        return self._biased(self._add("ReduceSum", parts, [0]), linear.bias, -1)

    def _biased(self, x: str, bias: Tensor | None, *shape: int) -> str:
        return x if bias is None else self._add("Add", x, self._array(bias.view(shape)))

    def _affine(self, module: Any) -> list[NDArray[Any]]:
        return [self._array(tensor) for tensor in (module.weight, module.bias) if tensor is not None]

    def _array(self, tensor: Tensor) -> NDArray[Any]:
        return tensor.detach().to(self._dtype).contiguous().numpy()
