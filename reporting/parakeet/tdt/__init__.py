"""The token-and-duration transducer, with the methods that upstream's runner calls."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from reporting.parakeet.config import Config, Shapes, with_bias
from reporting.parakeet.decoding import Decoder, Reference
from reporting.parakeet.tdt.decoding import DURATIONS, MAX_SYMBOLS_PER_FRAME

if TYPE_CHECKING:
    from torch import Tensor, nn

    from reporting.parakeet.weights import Checkpoint, DecodingMethods, Stages


@dataclass(frozen=True, kw_only=True)
class Tdt(Config):
    title, model_type, architecture = "Parakeet TDT", "parakeet_tdt", "ParakeetForTDT"
    projector = "encoder_projector"
    methods = ("decoder_step", "joint")
    own_keys: ClassVar[Mapping[str, str]] = {
        "blank": "blank_token_id",
        "decoder_layers": "num_decoder_layers",
        "decoder_width": "decoder_hidden_size",
    }
    fixed: ClassVar[Mapping[str, Any]] = {"durations": list(DURATIONS), "hidden_act": "relu"}
    decoding_rules: ClassVar[Mapping[str, Any]] = {
        "durations": DURATIONS,
        "max_symbols_per_frame": MAX_SYMBOLS_PER_FRAME,
    }

    decoder_layers: int
    decoder_width: int

    def own_settings(self) -> dict[str, Any]:
        return {
            "blank_token_id": self.blank,
            "vocab_size": self.blank + 1,
            "decoder_hidden_size": self.decoder_width,
            "num_decoder_layers": self.decoder_layers,
            "durations": DURATIONS,
        }

    @property
    def frame_width(self) -> int:
        return self.decoder_width

    def own_shapes(self) -> Shapes:
        hidden = self.decoder_width
        yield from with_bias(self.projector, hidden, self.width)
        yield "decoder.embedding.weight", (self.blank + 1, hidden)
        for layer, source in product(range(self.decoder_layers), ("ih", "hh")):
            yield f"decoder.lstm.weight_{source}_l{layer}", (4 * hidden, hidden)
            yield f"decoder.lstm.bias_{source}_l{layer}", (4 * hidden,)
        yield from with_bias("decoder.decoder_projector", hidden, hidden)
        yield from with_bias("joint.head", self.blank + 1 + len(DURATIONS), hidden)

    def constants(self) -> dict[str, int]:
        return {
            "num_rnn_layers": self.decoder_layers,
            "pred_hidden": self.decoder_width,
            "joint_hidden": self.decoder_width,
            "vocab_size": self.blank,
            "blank_id": self.blank,
        }

    def finish_standin(self, weights: dict[str, NDArray[Any]]) -> dict[str, Any]:
        # Like speech, the joint mostly moves on, and sometimes says nothing.
        weights["joint.head.bias"][self.blank : self.blank + 2] += (1.0, -4.0)
        durations = [self.blank + 1 + index for index in range(len(DURATIONS))]
        return {"decoder_start_token_id": self.blank, "suppress_tokens": durations}

    def decoding_methods(self, weights: "Checkpoint", centre: bool) -> "DecodingMethods":
        from reporting.parakeet.tdt.modules import decoding_methods

        return decoding_methods(self, weights, centre)

    def record_decoding(self, decoder: Any, frames: NDArray[Any]) -> dict[str, NDArray[Any]]:
        tokens = [self.blank, *(token.id for token in decoder.decode(frames))]
        decoder.start(frames)
        predictions, choices = [], []
        for step, token in enumerate(tokens):
            decoder.advance(token)
            predictions.append(np.array(np.asarray(decoder.prediction)))
            # The joint gives only its choice, so each prediction is tried against a share of all the frames.
            choices += [(frame, step, *decoder.choose(frame)) for frame in range(step, frames.shape[1], len(tokens))]
        pairs, chosen = np.hsplit(np.array(choices), 2)
        return {"tokens": np.array(tokens), "decoder": np.concatenate(predictions), "pairs": pairs, "joint": chosen}

    def decoding_stages(self, methods: Mapping[str, "nn.Module"], recorded: Mapping[str, "Tensor"]) -> "Stages":
        from reporting.parakeet.tdt.modules import decoding_stages

        return decoding_stages(self, methods, recorded)

    def own_logits(self, methods: Mapping[str, "nn.Module"], frames: "Tensor") -> "Tensor":
        from reporting.parakeet.tdt.modules import own_logits

        return own_logits(self, methods, frames)

    @staticmethod
    def reference_decoder(reference: Reference) -> Decoder:
        from reporting.parakeet.tdt.reference import ReferenceTransducer

        return ReferenceTransducer(reference)
