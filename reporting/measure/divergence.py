"""How far an engine's token probabilities are from the reference's, at each step of the reference's own path."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.parakeet.decoding import Decoder
from reporting.results.schema import Divergence

# The reference's other tokens count as one. They hold almost none of its probability, and would be most of a bundle.
_KEPT = 24
_STEP = np.dtype([("frame", "<i4"), ("token", "<i4"), ("likeliest", "<i4", _KEPT), ("logs", "<f4", _KEPT + 1)])


def record_path(decoder: Decoder, frames: NDArray[Any]) -> str | None:
    """The reference's steps and probabilities, as text that can cross a pipe or travel in a bundle."""
    if (followed := decoder.follow(frames)) is None or not np.isfinite(followed[1]).all():
        return None
    steps, logits = followed
    path = np.zeros(len(steps), _STEP)
    path["frame"], path["token"] = np.array(steps).T
    path["likeliest"] = np.argpartition(logits, -_KEPT, axis=1)[:, -_KEPT:]
    path["logs"] = _log_probabilities(logits, path["likeliest"])
    return base64.b64encode(path.tobytes()).decode()


def divergence_from(recorded: str, decoder: Decoder, frames: NDArray[Any]) -> Divergence | None:
    """None if the engine gives no probabilities, or none for this path."""
    path = np.frombuffer(base64.b64decode(recorded), _STEP)
    if path["frame"][-1] >= frames.shape[1]:
        return None
    followed = decoder.follow(frames, list(zip(path["frame"].tolist(), path["token"].tolist(), strict=True)))
    if followed is None or not np.isfinite(logits := followed[1][: len(path)]).all():
        return None
    theirs, ours = path["logs"].astype(np.float64), _log_probabilities(logits, path["likeliest"])
    return Divergence(
        steps=len(path),
        # Rounding can take an exact copy just below zero.
        kl=max(0.0, float((np.exp(theirs) * (theirs - ours)).sum())),
        top_differs=int((logits.argmax(axis=1) != path["token"]).sum()),
    )


def _log_probabilities(logits: NDArray[Any], kept: NDArray[Any]) -> NDArray[np.float64]:
    """Of the kept tokens, and last of all the others together."""
    shifted = logits.astype(np.float64) - logits.max(axis=1, keepdims=True)
    own, others = np.take_along_axis(shifted, kept, axis=1), np.exp(shifted)
    total = others.sum(axis=1, keepdims=True)
    np.put_along_axis(others, kept, 0, axis=1)
    rest = np.log(others.sum(axis=1, keepdims=True) + np.finfo(np.float64).tiny)
    logs: NDArray[np.float64] = np.hstack([own, rest]) - np.log(total)
    return logs
