"""Where the transcriber would divide a decoded recording, so that a run scores the windows that an app gets."""

from pathlib import Path

from reporting.corpus.audio import count_samples, read_samples
from reporting.parakeet.transcriber.windows import windows
from reporting.results.schema import SAMPLE_RATE


def divide(pcm: Path, max_seconds: float) -> tuple[list[int], list[int]]:
    """A clip's `cuts` and `overlaps`."""
    total, longest = count_samples(pcm), int(max_seconds * SAMPLE_RATE)
    blocks = (read_samples(pcm, start, min(start + longest, total)) for start in range(0, total, longest))
    seams = [(window.cut, window.overlap) for window in windows(blocks, longest)][:-1]
    return [cut for cut, _ in seams], [overlap for _, overlap in seams]
