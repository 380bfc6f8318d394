"""The `decoder_step` and `joint` methods."""

from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from reporting.parakeet.tdt import Tdt
from reporting.parakeet.tdt.decoding import DURATIONS, Transducer
from reporting.parakeet.weights import Checkpoint, DecodingMethods, Linear, Stages, padded


def decoding_methods(config: Tdt, weights: Checkpoint, centre: bool) -> DecodingMethods:
    def zeros(count: int) -> Tensor:
        return torch.zeros(count, 1, config.decoder_width)

    layers = config.decoder_layers
    step, joint = DecoderStep(weights, layers), Joint(weights, centre)
    return {
        "decoder_step": (step, (torch.tensor([[0]]), zeros(layers), zeros(layers))),
        "joint": (joint, (zeros(1), zeros(1))),
    }


class DecoderStep(nn.Module):
    """The LSTM as linears, which every backend can delegate and quantize."""

    def __init__(self, weights: Checkpoint, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(weights["decoder.embedding.weight"])
        self.from_input, self.from_state = nn.ModuleList(), nn.ModuleList()
        for layer in range(layers):
            bias = weights[f"decoder.lstm.bias_ih_l{layer}"] + weights[f"decoder.lstm.bias_hh_l{layer}"]
            self.from_input.append(Linear(weights[f"decoder.lstm.weight_ih_l{layer}"], bias))
            self.from_state.append(Linear(weights[f"decoder.lstm.weight_hh_l{layer}"], None))
        self.projector = Linear(*weights.affine("decoder.decoder_projector"))

    def forward(self, token: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x = self.embedding(token)
        width = x.shape[-1]
        hidden, cells = [], []
        for layer, (from_input, from_state) in enumerate(zip(self.from_input, self.from_state, strict=True)):
            gates = from_input(x) + from_state(h[layer : layer + 1])
            # One sigmoid serves three gates, since on a GPU an operator costs more than its arithmetic.
            opened = torch.sigmoid(gates)
            admit, forget, emit = (opened[..., gate * width : (gate + 1) * width] for gate in (0, 1, 3))
            cell = forget * c[layer : layer + 1] + admit * torch.tanh(gates[..., 2 * width : 3 * width])
            x = emit * torch.tanh(cell)
            hidden.append(x)
            cells.append(cell)
        return self.projector(x), torch.cat(hidden), torch.cat(cells)


class Joint(nn.Module):
    def __init__(self, weights: Checkpoint, centre: bool) -> None:
        super().__init__()
        self.tokens = weights.config.blank + 1
        weight, bias = weights["joint.head.weight"], weights["joint.head.bias"]
        if centre:
            # What all of an argmax's rows have in common changes no choice.
            weight = torch.cat([rows - rows.mean(dim=0) for rows in weight.tensor_split([self.tokens])])
        self.head = Linear(padded(weight), padded(bias))

    def logits(self, frame: Tensor, prediction: Tensor) -> Tensor:
        """Of the tokens, then of the durations, then padding."""
        logits: Tensor = self.head(torch.relu(frame + prediction))
        return logits

    def forward(self, frame: Tensor, prediction: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.logits(frame, prediction)
        token = logits[..., : self.tokens].argmax(dim=-1)
        duration = logits[..., self.tokens : self.tokens + len(DURATIONS)].argmax(dim=-1)
        return token, duration


def own_logits(config: Tdt, methods: Mapping[str, Any], frames: Tensor) -> Tensor:
    rows, tokens = [], config.blank + 1

    class KeepingLogits(Transducer):
        blank = config.blank

        def start(self, _: NDArray[Any]) -> None:
            self._state = [torch.zeros(config.decoder_layers, 1, config.decoder_width)] * 2

        def advance(self, token: int) -> None:
            self._prediction, *self._state = methods["decoder_step"](torch.tensor([[token]]), *self._state)

        def choose(self, frame: int) -> tuple[int, int]:
            logits = methods["joint"].logits(frames[:, frame, None], self._prediction).flatten()
            rows.append(logits[:tokens])
            return int(logits[:tokens].argmax()), int(logits[tokens : tokens + len(DURATIONS)].argmax())

        def state_is_finite(self) -> bool:
            return bool(self._prediction.isfinite().all())

    KeepingLogits().decode(frames.detach().numpy())
    return torch.stack(rows)


def decoding_stages(config: Tdt, methods: Mapping[str, Any], recorded: Mapping[str, Tensor]) -> Stages:
    def predictions(_: Mapping[str, Tensor]) -> Tensor:
        state, outputs = [torch.zeros(config.decoder_layers, 1, config.decoder_width)] * 2, []
        for token in recorded["tokens"]:
            output, *state = methods["decoder_step"](token.view(1, 1), *state)
            outputs.append(output)
        return torch.cat(outputs)

    def choices(earlier: Mapping[str, Tensor]) -> Tensor:
        frames, steps = recorded["pairs"].T
        return torch.cat(methods["joint"](earlier["projector"][0, frames, None], earlier["decoder"][steps]), 1)

    return {"decoder": predictions, "joint": choices}


class StepAndJoint(nn.Module):
    """The `step` method: a decoder step, and the joint without its two argmaxes, which numpy does sooner."""

    def __init__(self, decoder_step: nn.Module, joint: Any) -> None:
        super().__init__()
        self.decoder_step, self.joint = decoder_step, joint

    def forward(self, token: Tensor, h: Tensor, c: Tensor, frame: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        prediction, h, c = self.decoder_step(token, h, c)
        return prediction, h, c, self.joint.logits(frame, prediction)
