"""The `bits` option: which layers and parts take 4 bits, 8 bits or float. It needs the standard library alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Part = Literal["feed_forward", "attention", "convolution", "projections", "decoder", "joint"]
POSITIONS = "positions"
LAYER_PARTS = ("feed_forward", "attention", "convolution")
_PARTS_OF_PIECES = {"decoder_step": "decoder", "joint": "joint"}
DECODING_PARTS = tuple(_PARTS_OF_PIECES.values())
WIDTHS = {"4": 4, "8": 8, "float": None}
_SELECTOR = re.compile(r"(?:(\d{1,3})(?:(?:-|\.\.)(\d{1,3}))?(?:\.(?=[a-z])|$))?([a-z_]+)?")


@dataclass(frozen=True)
class Selector:
    """A part such as `decoder`, layers such as `3` or `0-3`, or both, as in `0-3.attention`."""

    layers: range | None
    part: str | None

    @classmethod
    def parse(cls, text: str) -> "Selector | None":
        if not text or not (match := _SELECTOR.fullmatch(text)):
            return None
        first, last, part = match.groups()
        return cls(range(int(first), int(last or first) + 1) if first else None, part)

    def __str__(self) -> str:
        # A hyphen would end the option in a variant's name.
        ends = dict.fromkeys([self.layers.start, self.layers.stop - 1] if self.layers else [])
        return ".".join(filter(None, ["..".join(map(str, ends)), self.part]))

    def covers(self, matrix: "Matrix") -> bool:
        in_part = matrix.is_positions if self.part == POSITIONS else self.part in (None, matrix.part)
        return in_part and (self.layers is None or matrix.layer in self.layers)

    @property
    def narrowness(self) -> tuple[bool, bool, int, bool, int]:
        """Of two that cover a matrix, the one with the greater value decides."""
        layers = self.layers or range(0)
        return self.part == POSITIONS, bool(layers), -len(layers), self.part is not None, layers.start


def parse_rules(bits: Mapping[str, str]) -> list[tuple[Selector, int | None]]:
    """Validated `bits`, with the narrowest rule first."""
    rules = [(selector, WIDTHS[width]) for key, width in bits.items() if (selector := Selector.parse(key))]
    return sorted(rules, key=lambda rule: rule[0].narrowness, reverse=True)


def layer_of(piece: str) -> int | None:
    return int(piece.removeprefix("layers.")) if piece.startswith("layers.") else None


@dataclass(frozen=True)
class Matrix:
    """The weight of one linear: the piece of the model that holds it, and its path within that."""

    piece: str
    path: str
    outputs: int
    inputs: int

    @property
    def name(self) -> str:
        return f"{self.piece}.{self.path}"

    @property
    def layer(self) -> int | None:
        return layer_of(self.piece)

    @property
    def part(self) -> str:
        if self.layer is None:
            return _PARTS_OF_PIECES.get(self.piece, "projections")
        return next((part for part in LAYER_PARTS if part in self.path.split(".")), "feed_forward")

    @property
    def is_positions(self) -> bool:
        """It projects the table of positions, and so never sees the audio."""
        return self.path.endswith("attention.positions")

    @property
    def method(self) -> str:
        return self.piece if self.piece in _PARTS_OF_PIECES else "encoder"
