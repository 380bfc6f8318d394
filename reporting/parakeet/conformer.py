"""One conformer layer, written so that every backend can take it whole: no masks, no padding, few copies."""

from dataclasses import dataclass, field
from functools import reduce

import torch
from torch import Tensor, nn

from reporting.parakeet.weights import Affine, Checkpoint, LayerNorm, Linear, frozen

NORMS_PER_LAYER = 5
_BATCH_NORM_EPSILON = 1e-5


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Equivalent ways to arrange the same arithmetic."""

    wide: bool = False
    """One linear for Q, K and V, and one for the GLU pair: fewer dispatches, more slices."""
    split: int = 1
    """How many ways to split the longest reductions."""
    gather: bool = False
    """Turn scores by distance into scores by key with one lookup, where copies are dear and lookups cheap."""
    strided: bool = field(default=False, repr=False)
    """Do the same with one strided copy. That changes no number, so it is not part of a calibration's identity."""
    pad: bool = False
    """Pad strided convolutions by hand. Vulkan's reads past a short clip's end, into what a longer one left there."""
    taps: bool = False
    """Convolutions as sums of shifted inputs, which a compiler fuses into one kernel that needs no tuning."""
    centre: bool = False
    """Keep constant offsets out of quantized products, where they use up the range and magnify the rounding."""


class Projections(nn.Module):
    """Several linears of one input."""

    def __init__(self, pairs: list[tuple[Tensor, Tensor | None]], wide: bool) -> None:
        super().__init__()
        self.count = len(pairs)
        if wide:
            biases = [torch.zeros(len(weight)) if bias is None else bias for weight, bias in pairs]
            biased = any(bias is not None for _, bias in pairs)
            pairs = [(torch.cat([weight for weight, _ in pairs]), torch.cat(biases) if biased else None)]
        self.linears = nn.ModuleList(Linear(weight, bias) for weight, bias in pairs)

    def forward(self, x: Tensor) -> list[Tensor]:
        return [linear(x) for linear in self.linears]

    def apart(self, outputs: list[Tensor], dim: int) -> list[Tensor]:
        """One tensor for each original linear. Callers first do what they can to a wide output as a whole."""
        if len(outputs) == self.count:
            return outputs
        size = outputs[0].shape[dim] // self.count
        return [outputs[0].narrow(dim, index * size, size) for index in range(self.count)]


class SplitLinear(nn.Module):
    """A long reduction as `ways` shorter ones in one dispatch.

    Each row is cut into pieces, every piece meets every piece of the weights, and the matching pairs are summed.
    That is `ways` times the arithmetic, but a GPU with idle cores waits only for the length of the loop.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, ways: int) -> None:
        super().__init__()
        self.ways, self.width = ways, len(weight)
        self.linear = Linear(torch.cat(weight.chunk(ways, dim=1)), None if bias is None else bias.repeat(ways) / ways)

    def forward(self, x: Tensor) -> Tensor:
        pairs = self.linear(x.view(1, -1, x.shape[-1] // self.ways)).view(1, x.shape[1], self.ways**2 * self.width)
        starts = [way * (self.ways + 1) * self.width for way in range(self.ways)]
        matching: list[Tensor] = [pairs[..., start : start + self.width] for start in starts]
        return reduce(torch.add, matching)


def long_linear(weight: Tensor, bias: Tensor | None, ways: int) -> nn.Module:
    return Linear(weight, bias) if ways == 1 else SplitLinear(weight, bias, ways)


def scaled(pair: tuple[Tensor, Tensor | None], factor: float) -> tuple[Tensor, Tensor | None]:
    weight, bias = pair
    return weight * factor, None if bias is None else bias * factor


def shifted(pair: tuple[Tensor, Tensor | None], offset: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """The same linear, for an input to which `offset` has not been added."""
    weight, bias = pair
    return pair if offset is None else (weight, nn.functional.linear(offset, weight, bias))


class FeedForward(nn.Module):
    def __init__(self, weights: Checkpoint, name: str, layout: Layout, offset: Tensor | None) -> None:
        super().__init__()
        self.expand = Linear(*shifted(weights.affine(f"{name}.linear1"), offset))
        halved = scaled(weights.affine(f"{name}.linear2"), 0.5)
        self.reduce = long_linear(*halved, layout.split)

    def forward(self, x: Tensor) -> Tensor:
        x = self.expand(x)
        reduced: Tensor = self.reduce(x * torch.sigmoid(x))
        return reduced


def _shear(by_distance: Tensor, strided: bool) -> Tensor:
    """Reading rows of 2T scores as rows of 2T - 1 slides each row one step, which turns distances into keys."""
    heads, frames, _ = by_distance.shape
    if strided:
        return torch.as_strided_copy(
            by_distance, (heads, frames, frames), (frames * 2 * frames, 2 * frames - 1, 1), frames - 1
        )
    flat = by_distance.view(heads, frames * 2 * frames)[:, : frames * (2 * frames - 1)]
    return flat.view(heads, frames, 2 * frames - 1)[:, :, frames - 1 :]


class Attention(nn.Module):
    def __init__(
        self,
        weights: Checkpoint,
        name: str,
        layout: Layout,
        offset: Tensor | None,
        basis: Tensor | None,
    ) -> None:
        super().__init__()
        content_bias, position_bias = weights[f"{name}.bias_u"], weights[f"{name}.bias_v"]
        self.heads, self.head_width = content_bias.shape
        self.strided = layout.strided
        scale = self.head_width**-0.5
        query, query_bias = weights.affine(f"{name}.q_proj")
        query_bias = content_bias.flatten() + (0 if query_bias is None else query_bias)
        pairs = [scaled((query, query_bias), scale), weights.affine(f"{name}.k_proj"), weights.affine(f"{name}.v_proj")]
        self.inputs = Projections([shifted(pair, offset) for pair in pairs], layout.wide)
        self.to_position_query = frozen(((position_bias - content_bias) * scale)[:, None])
        relative = weights[f"{name}.relative_k_proj.weight"]
        self.positions = Linear(relative if basis is None else (relative.double() @ basis.T).float(), None)
        self.output = Linear(*weights.affine(f"{name}.o_proj"))

    def forward(self, x: Tensor, table: Tensor, lookup: Tensor | None) -> Tensor:
        mixed = self.attend(x, self.by_head(self.positions(table)).permute(1, 2, 0), lookup)
        output: Tensor = self.output(mixed.permute(1, 0, 2).contiguous().view(1, -1, self.heads * self.head_width))
        return output

    def attend(self, x: Tensor, positions: Tensor, lookup: Tensor | None) -> Tensor:
        """`positions` is [heads, head width, distances], and the result [heads, frames, head width]."""
        query, key, value = self.inputs.apart([self.by_head(part).permute(1, 0, 2) for part in self.inputs(x)], dim=0)
        by_content = torch.bmm(query, key.permute(0, 2, 1))
        by_distance = torch.bmm(query + self.to_position_query, positions)
        by_position = _shear(by_distance, self.strided) if lookup is None else by_distance.gather(2, lookup)
        return torch.bmm(torch.softmax(by_content + by_position, dim=-1), value)

    def by_head(self, x: Tensor) -> Tensor:
        return x.view(-1, x.shape[-1] // self.head_width, self.head_width)


class Convolution(nn.Module):
    def __init__(self, weights: Checkpoint, name: str, layout: Layout, offset: Tensor | None) -> None:
        super().__init__()
        weight, bias = weights.affine(f"{name}.pointwise_conv1")
        halves = zip(weight[..., 0].chunk(2), (None, None) if bias is None else bias.chunk(2), strict=True)
        self.inputs = Projections([shifted(half, offset) for half in halves], layout.wide)
        kernel, bias = weights.affine(f"{name}.depthwise_conv")
        gain = weights[f"{name}.norm.weight"] / torch.sqrt(weights[f"{name}.norm.running_var"] + _BATCH_NORM_EPSILON)
        centred = (0 if bias is None else bias) - weights[f"{name}.norm.running_mean"]
        self.depthwise = Affine(kernel * gain[:, None, None], centred * gain + weights[f"{name}.norm.bias"])
        weight, bias = weights.affine(f"{name}.pointwise_conv2")
        self.output = Linear(weight[..., 0], bias)
        self.by_taps = layout.taps

    def forward(self, x: Tensor) -> Tensor:
        value, gate = self.inputs.apart(self.inputs(x), dim=2)
        x = self._over_time(value * torch.sigmoid(gate))
        output: Tensor = self.output(x * torch.sigmoid(x))
        return output

    def _over_time(self, x: Tensor) -> Tensor:
        kernel, bias = self.depthwise.weight, self.depthwise.bias
        channels, _, taps = kernel.shape
        if self.by_taps:
            padded = nn.functional.pad(x, (0, 0, taps // 2, taps // 2)).float()
            terms = (padded[:, tap : tap + x.shape[1]] * kernel[:, 0, tap] for tap in range(taps))
            return self.depthwise.biased_sum(terms).to(x.dtype)
        x = nn.functional.conv1d(x.permute(0, 2, 1), kernel, bias, padding=taps // 2, groups=channels)
        return x.permute(0, 2, 1).contiguous()


class Layer(nn.Module):
    """Begins and ends with a layer norm, which is how stamping finds its bounds in a lowered program."""

    def __init__(self, weights: Checkpoint, index: int, layout: Layout, basis: Tensor | None) -> None:
        super().__init__()
        name = f"encoder.layers.{index}"
        norms = ("norm_feed_forward1", "norm_self_att", "norm_conv", "norm_feed_forward2", "norm_out")
        self.norms = nn.ModuleList()
        moved: list[Tensor | None] = []
        for norm in norms:
            gain, bias = weights.affine(f"{name}.{norm}")
            moves = layout.centre and norm != "norm_out"
            # Vulkan's layer norm needs a bias.
            self.norms.append(LayerNorm(gain, torch.zeros_like(gain) if moves else bias))
            moved.append(bias if moves else None)
        self.first = FeedForward(weights, f"{name}.feed_forward1", layout, moved[0])
        self.attention = Attention(weights, f"{name}.self_attn", layout, moved[1], basis)
        self.convolution = Convolution(weights, f"{name}.conv", layout, moved[2])
        self.second = FeedForward(weights, f"{name}.feed_forward2", layout, moved[3])

    def forward(self, x: Tensor, table: Tensor, lookup: Tensor | None) -> Tensor:
        x = x + self.first(self.norms[0](x))
        x = x + self.attention(self.norms[1](x), table, lookup)
        x = x + self.convolution(self.norms[2](x))
        x = x + self.second(self.norms[3](x))
        output: Tensor = self.norms[4](x)
        return output
