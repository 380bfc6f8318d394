"""Connectionist temporal classification: the encoder ends in each frame's logits, and no other method is needed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from numpy.typing import NDArray

from reporting.parakeet.config import Config, Shapes, with_bias
from reporting.parakeet.decoders import CTC_BLANK
from reporting.parakeet.decoding import BestPath, Decoder, Reference

if TYPE_CHECKING:
    from torch import Tensor, nn


@dataclass(frozen=True, kw_only=True)
class Ctc(Config):
    title, model_type, architecture = "Parakeet CTC", "parakeet_ctc", "ParakeetForCTC"
    projector = "ctc_head"
    own_keys: ClassVar[Mapping[str, str]] = {"blank": "pad_token_id"}

    def own_settings(self) -> dict[str, Any]:
        return {"pad_token_id": self.blank, "vocab_size": self.blank + 1}

    @property
    def frame_width(self) -> int:
        return self.blank + 1

    def own_shapes(self) -> Shapes:
        return with_bias(self.projector, self.frame_width, self.width, 1)

    def constants(self) -> dict[str, int]:
        return {"vocab_size": self.blank, CTC_BLANK: self.blank}

    def finish_standin(self, weights: dict[str, NDArray[Any]]) -> dict[str, Any]:
        # As in speech, most frames are blank.
        weights["ctc_head.bias"][self.blank] += 1.0
        return {"pad_token_id": self.blank}

    def own_logits(self, methods: Mapping[str, "nn.Module"], frames: "Tensor") -> "Tensor":
        return frames[0]

    @staticmethod
    def reference_decoder(reference: Reference) -> Decoder:
        return BestPath(reference.model.config.pad_token_id)
