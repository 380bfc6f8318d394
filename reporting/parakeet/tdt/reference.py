"""transformers' own decoder and joint, under the same greedy rules as an export's."""

from time import perf_counter
from typing import Any

import torch
from numpy.typing import NDArray

from reporting.parakeet.decoding import Reference, Steps
from reporting.parakeet.tdt.decoding import Transducer


class ReferenceTransducer(Transducer):
    def __init__(self, reference: Reference) -> None:
        self._reference, self._model, self._device = reference, reference.model, reference.model.device
        self.blank = self._model.config.blank_token_id

    def start(self, frames: NDArray[Any]) -> None:
        self._frames = torch.from_numpy(frames).to(self._device)
        self._state = None

    @torch.inference_mode()
    def advance(self, token: int) -> None:
        start = perf_counter()
        decoder = self._model.decoder
        output, self._state = decoder.lstm(decoder.embedding(torch.tensor([[token]], device=self._device)), self._state)
        self._prediction = decoder.decoder_projector(output)[0, 0]
        self._reference.busy_s += perf_counter() - start

    @torch.inference_mode()
    def choose(self, frame: int) -> tuple[int, int]:
        start = perf_counter()
        logits = self._model.joint(self._prediction, self._frames[0, frame])
        choice = int(logits[: self.blank + 1].argmax()), int(logits[self.blank + 1 :].argmax())
        self._reference.busy_s += perf_counter() - start
        return choice

    @torch.inference_mode()
    def logits_along(self, frames: NDArray[Any], steps: Steps) -> NDArray[Any]:
        """With the tokens known, the whole clip takes one call of the decoder and one of the joint."""
        decoder, (places, tokens) = self._model.decoder, torch.tensor(steps, device=self._device).T
        emits = tokens != self.blank
        heard = torch.cat([tokens.new_tensor([self.blank]), tokens[emits]])
        predictions = decoder.decoder_projector(decoder.lstm(decoder.embedding(heard[None]))[0])[0]
        looked_at = torch.from_numpy(frames).to(self._device)[0, places]
        logits: NDArray[Any] = self._model.joint(predictions[emits.cumsum(0) - emits.long()], looked_at).cpu().numpy()
        return logits

    def state_is_finite(self) -> bool:
        return bool(self._prediction.isfinite().all())
