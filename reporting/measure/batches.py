"""Under `decide_seconds`: the order in which clips are transcribed, by which variants, and when that stops."""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from math import ceil
from typing import NamedTuple

from reporting.measure.stats.speed import speed_of
from reporting.results.schema import Clip, Results
from reporting.system.progress import Progress, Step

BATCH_SECONDS = 60
"""Of audio, between two looks at the evidence."""
CONDITIONS_SHARE = 1 / 8
"""Of `decide_seconds`."""


class Judge(NamedTuple):
    """The analysis, which lies above this package. Each of its answers is a set of variant names."""

    still_needed: Callable[[Results], set[str]]
    """Those that should transcribe more clips. None is, once the pick is settled."""
    finalists: Callable[[Results], set[str]]
    """Those of which the fastest will be the pick."""
    broken: Callable[[Results], set[str]] = lambda results: set()
    """The exports that have failed a check, and so cannot be the pick."""


class Batches:
    """The conditions' share with the clips that they copy, then the rest of the speech as it was recorded.

    The conditions come first, so that no export is picked without them, and none that loses in one takes more time.
    """

    def __init__(self, results: Results, seed: int, seconds: float, batch_seconds: float = BATCH_SECONDS) -> None:
        self._results = results
        speeds = {variant.name: speed_of(results, variant) for variant in results.variants}
        self._costs = {name: speed.time.value / speed.clip.seconds for name, speed in speeds.items() if speed}
        """The seconds that each variant takes for a second of audio."""
        copies = _copy_batches(results.clips)
        while len(copies) > 1 and self._cost(copies, set(self._costs)) > CONDITIONS_SHARE * seconds:
            copies.pop()
        # A copy is judged beside its source, so those come first. They are a seeded sample too.
        sources = {clip.source for batch in copies for clip in batch}
        recorded = _shuffled(results.clips, seed)
        first = [clip for clip in recorded if clip.id in sources]
        rest = _divided([clip for clip in recorded if clip.id not in sources], batch_seconds)
        self._batches = [first or rest.pop(0), *copies, *rest]
        self._owed = 1 + len(copies)
        """Every variant that is not broken transcribes this many, even if the time is spent."""
        self._done: Counter[str] = Counter()

    @property
    def clips(self) -> list[Clip]:
        """Those that some variant has been given."""
        return [clip for batch in self._batches[: max(self._done.values(), default=0)] for clip in batch]

    def turns(self, judge: Judge, deadline: float, progress: Progress) -> Iterator[tuple[list[Clip], set[str]]]:
        """Each batch with the variants that transcribe it. A variant that is needed again first catches up."""
        longest_s = min(self._cost(self._batches, set(self._costs)), deadline - time.monotonic())
        progress(Step(f"Transcribing until the pick is proven: up to about {max(1, ceil(longest_s / 60))} min"))
        while waiting := self._waiting(judge):
            index = min(self._done[name] for name in waiting)
            names, batch = {name for name in waiting if self._done[name] == index}, self._batches[index]
            if index >= self._owed and time.monotonic() + self._cost([batch], names) > deadline:
                progress(Step("Stopped transcribing: `decide_seconds` is spent"))
                return
            yield batch, names
            self._done.update(names)

    def _waiting(self, judge: Judge) -> set[str]:
        sound = {each.name for each in self._results.variants if each.status == "ok" and each.name in self._costs}

        def before(batch: int) -> set[str]:
            return {name for name in sound if self._done[name] < batch}

        # The judge is asked only when its answer can matter.
        return (
            before(1)
            or (before(self._owed) and before(self._owed) - judge.broken(self._results))
            or (before(len(self._batches)) and before(len(self._batches)) & judge.still_needed(self._results))
        )

    def _cost(self, batches: list[list[Clip]], names: set[str]) -> float:
        audio_s = sum(clip.seconds for batch in batches for clip in batch)
        return audio_s * sum(self._costs[name] for name in names)


def _shuffled(clips: list[Clip], seed: int) -> list[Clip]:
    """The recorded clips, mixed across sets, so that the speech heard so far is always a fair sample of the whole."""
    recorded = sorted((clip for clip in clips if not clip.condition), key=lambda clip: clip.sha256)
    random.Random(seed).shuffle(recorded)
    return recorded


def _divided(clips: list[Clip], seconds: float) -> list[list[Clip]]:
    batches: list[list[Clip]] = []
    for clip in clips:
        if not batches or sum(each.seconds for each in batches[-1]) >= seconds:
            batches.append([])
        batches[-1].append(clip)
    return batches


def _copy_batches(clips: list[Clip]) -> list[list[Clip]]:
    """Each has one copy for every condition and level, so that all of them get the same share."""
    batches: dict[int, list[Clip]] = defaultdict(list)
    seen: Counter[tuple[str, float | None]] = Counter()
    for clip in (clip for clip in clips if clip.condition):
        batches[seen[clip.condition, clip.level]].append(clip)
        seen[clip.condition, clip.level] += 1
    return list(batches.values())
