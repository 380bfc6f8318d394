"""Under `decide_seconds`: the order in which clips are transcribed, by which variants, and when that stops."""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from math import ceil

from reporting.measure.stats.speed import speed_of
from reporting.results.schema import Clip, Results
from reporting.system.progress import Progress, Step

StillNeeded = Callable[[Results], set[str]]
"""Names the variants that should transcribe more clips. None is named once the pick is settled."""
BATCH_SECONDS = 60
"""Of audio, between two looks at the evidence."""
CONDITIONS_SHARE = 1 / 8
"""Of `decide_seconds`."""


class Batches:
    """One batch of speech as it was recorded, then the conditions' share, then the rest of the recorded speech.

    The conditions come early, so that a loss in one of them is known before the time goes into proving that export.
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
        """This many are transcribed even if the pick is settled or the time is spent."""
        self._done: Counter[str] = Counter()
        self.kept = set(self._costs)
        """The variants that were not found to be out."""

    @property
    def clips(self) -> list[Clip]:
        """Those that some variant has been given."""
        return [clip for batch in self._batches[: max(self._done.values(), default=0)] for clip in batch]

    def turns(
        self, still_needed: StillNeeded, deadline: float, progress: Progress
    ) -> Iterator[tuple[list[Clip], set[str]]]:
        """Each batch with the variants that transcribe it. A variant that is needed again first catches up."""
        longest_s = max(0.0, min(self._cost(self._batches, self.kept), deadline - time.monotonic()))
        progress(Step(f"Transcribing until the pick is proven, for about {ceil(longest_s / 60)} min at most"))
        needed = self.kept
        while waiting := self._waiting(needed):
            index = min(self._done[name] for name in waiting)
            names, batch = {name for name in waiting if self._done[name] == index}, self._batches[index]
            if index >= self._owed and time.monotonic() + self._cost([batch], names) > deadline:
                progress(Step("Stopped transcribing: `decide_seconds` is spent"))
                return
            yield batch, names
            self._done.update(names)
            needed = still_needed(self._results)
            self.kept = needed or self.kept

    def _waiting(self, needed: set[str]) -> set[str]:
        sound = {variant.name for variant in self._results.variants if variant.status == "ok"} & self._costs.keys()
        wanted, end = (needed, len(self._batches)) if needed else (self.kept, self._owed)
        return {name for name in wanted & sound if self._done[name] < end}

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
