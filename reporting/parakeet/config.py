"""The encoder's dimensions, and what each family of models adds to them. It needs numpy alone."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from numpy.typing import NDArray

from reporting.parakeet.decoding import Decoder, Reference

if TYPE_CHECKING:
    from torch import Tensor, nn

    from reporting.parakeet.weights import Checkpoint, DecodingMethods, Stages

HOP = 160
WINDOW = 400
FFT_SIZE = 512
PREEMPHASIS = 0.97
SUBSAMPLING = 8

ENCODER_KEYS = {
    "kernel": "conv_kernel_size",
    "width": "hidden_size",
    "feed_forward_width": "intermediate_size",
    "heads": "num_attention_heads",
    "layers": "num_hidden_layers",
    "mel_bins": "num_mel_bins",
    "scale_input": "scale_input",
    "subsampling_channels": "subsampling_conv_channels",
}
"""What config.json calls the fields of `Config`."""

Shapes = Iterator[tuple[str, tuple[int, ...]]]


@dataclass(frozen=True, kw_only=True)
class Config(ABC):
    """Each family is a subclass. A program has `preprocessor`, `encoder`, and then the family's own methods."""

    title: ClassVar[str]
    model_type: ClassVar[str]
    """As config.json gives it."""
    architecture: ClassVar[str]
    """Its class in transformers."""
    projector: ClassVar[str]
    """The linear layer that ends `encoder`, by its name in the checkpoint."""
    own_keys: ClassVar[Mapping[str, str]]
    """What config.json calls `blank` and the subclass's fields."""
    methods: ClassVar[tuple[str, ...]] = ()
    fixed: ClassVar[Mapping[str, Any]] = {}
    """What it takes for granted in config.json."""
    decoding_rules: ClassVar[Mapping[str, Any]] = {}
    """What an app in another language has to know, besides the program's constants."""

    layers: int
    width: int
    heads: int
    feed_forward_width: int
    kernel: int
    mel_bins: int
    subsampling_channels: int
    scale_input: bool
    blank: int
    """The last token id."""

    @abstractmethod
    def own_settings(self) -> dict[str, Any]:
        """Its keys of a stand-in's config.json."""

    @property
    @abstractmethod
    def frame_width(self) -> int:
        """Of the frames that `encoder` returns."""

    @abstractmethod
    def own_shapes(self) -> Shapes:
        """Its tensors, from the projector on."""

    @abstractmethod
    def constants(self) -> dict[str, int]:
        """What a program tells the code that drives it."""

    @abstractmethod
    def finish_standin(self, weights: dict[str, NDArray[Any]]) -> dict[str, Any]:
        """Bends random weights so that they decode as speech would. Returns the generation settings."""

    def decoding_methods(self, weights: "Checkpoint", centre: bool) -> "DecodingMethods":
        """Its own methods, in float. `centre` is that of `Layout`."""
        return {}

    def record_decoding(self, decoder: Any, frames: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """For a diagnosis: what a program's decoder makes of these frames, by stage."""
        return {}

    def decoding_stages(self, methods: Mapping[str, "nn.Module"], recorded: Mapping[str, "Tensor"]) -> "Stages":
        """The same stages in PyTorch, along the recorded path."""
        return {}

    @abstractmethod
    def own_logits(self, methods: Mapping[str, "nn.Module"], frames: "Tensor") -> "Tensor":
        """The tokens' logits at each step of decoding these frames, with their gradients. [steps, blank + 1]"""

    @staticmethod
    @abstractmethod
    def reference_decoder(reference: Reference) -> Decoder: ...


def with_bias(name: str, *shape: int) -> Shapes:
    yield f"{name}.weight", shape
    yield f"{name}.bias", shape[:1]


def encoder_frames(samples: int) -> int:
    return -(-(samples // HOP) // SUBSAMPLING)
