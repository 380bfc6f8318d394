"""Pads a clip to one of a few lengths, since recorded GPU commands can be replayed only at their own length."""

import numpy as np
from numpy.typing import NDArray

BUCKET = 32
"""In frames. WebGPU multiplies matrices in tiles of this many rows, so the padding costs little."""
HOPS_PER_FRAME = 8


def pad_to_bucket(features: NDArray[np.float32]) -> tuple[NDArray[np.float32], int]:
    """From [1, bins, hops] to [1, 1, padded hops, bins + 1], and the clip's own frames. The new bin is 0 in padding."""
    _, bins, hops = features.shape
    padded = np.zeros((1, 1, hops + -hops % (BUCKET * HOPS_PER_FRAME), bins + 1), np.float32)
    padded[0, 0, :hops, :bins], padded[0, 0, :hops, bins] = features[0].T, 1
    return padded, -(-hops // HOPS_PER_FRAME)


def position_inputs(frames: int) -> dict[str, NDArray[np.int32]]:
    """The 2T `rows` of positions, counted from the table's middle, and where each key is among T × 2T scores."""
    steps = np.arange(frames, dtype=np.int32)
    lookup = steps[:, None] * (2 * frames - 1) + frames - 1 + steps
    return {"rows": np.arange(-frames, frames, dtype=np.int32), "lookup": lookup}
