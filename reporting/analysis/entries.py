"""A variant in its run: what it is, where and how fast it ran, and its words scored."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, inf
from typing import NamedTuple

from reporting.analysis import speech
from reporting.analysis.findings import Finding, Measured, worst
from reporting.analysis.groups import Group
from reporting.analysis.rates import INTERIM_SHARE, RISK_ABOVE, RISK_OF_THE_PICK, Pooled, Rate, pooled
from reporting.analysis.wer import Errors, Score, count_errors, labels_of, normalise, score
from reporting.backends.contract.variant import Options, options_of
from reporting.measure.stats.intervals import Estimate
from reporting.measure.stats.speed import Speed, corpus_rtfx, first_call_of, speed_of, weights_of
from reporting.parakeet.transcriber.speech import wordless
from reporting.results.parameters import Settings
from reporting.results.schema import Clip, Machine, Model, Outcome, Results, Span, VariantResult

_QUIET_CONDITIONS = ("pause", "no-speech")


class Hardware(NamedTuple):
    """Two variants' times compare only if this is the same."""

    device: str | None
    software: bool
    cpu: str | None
    cores: int


@dataclass(eq=False)
class Entry:
    """One column of the report. `overview_of` fills in the fields that depend on other variants."""

    results: Results = field(repr=False)
    index: int
    settings: Settings = field(repr=False)
    groups: list[Group] = field(repr=False)
    is_interim: bool = False
    """The run is still transcribing, and stops if this look settles its pick."""
    label: str = ""
    """The name, with the device where a merge holds that name twice."""
    reference: "Entry | None" = field(default=None, repr=False)
    """The fp32 variant of the same model, which may be this one."""
    base: "Entry | None" = field(default=None, repr=False)
    baseline: "Entry | None" = field(default=None, repr=False)
    speed_up: Estimate | None = None
    lossy_exports: int = 0
    """How many of its machine's exports change words and fail no check. Each is a chance to pick a bad one."""
    findings: list[Finding] = field(default_factory=list, repr=False)
    """The first says whether it was measured at all."""

    @property
    def variant(self) -> VariantResult:
        return self.results.variants[self.index]

    @cached_property
    def options(self) -> Options:
        return options_of(self.variant)

    @property
    def model(self) -> Model | None:
        return self.variant.model or self.results.model

    @property
    def weights(self) -> str:
        return weights_of(self.results)

    @property
    def machine(self) -> Machine | None:
        machines = self.results.machines
        return machines[self.variant.machine] if self.variant.machine < len(machines) else None

    @property
    def hardware(self) -> Hardware:
        device, host = self.variant.device, self.machine
        return Hardware(device.name if device else None, self.software, *(host.cpu, host.cores) if host else (None, 0))

    @property
    def place(self) -> str:
        if self.variant.device:
            return self.variant.device.name
        return self.machine.cpu if self.machine and self.options.api == "cpu" else "No device"

    @property
    def is_eager(self) -> bool:
        return self.options.is_eager

    @property
    def computes_in_fp32(self) -> bool:
        return self.variant.precision == "fp32" and not self.options.force_fp16 and self.options.embedding == "float"

    @property
    def is_fp32(self) -> bool:
        """It is the model as published."""
        return self.computes_in_fp32 and not self.options.edit and not self.variant.simulated

    @property
    def words_are_checked(self) -> bool:
        """Any rounding changes the words of a tiny model, so only its fp32 variants have to agree."""
        return self.weights == "real" or (self.weights == "tiny" and self.is_fp32)

    @property
    def is_experiment(self) -> bool:
        return self.options.experiment

    @property
    def software(self) -> bool:
        return self.variant.device is not None and self.variant.device.kind == "software"

    @cached_property
    def speed(self) -> Speed | None:
        return None if self.variant.simulated else speed_of(self.results, self.variant)

    @property
    def busy(self) -> bool:
        """Other processes spoilt its times."""
        return self.speed is not None and self.speed.busy

    @cached_property
    def first_call(self) -> Speed | None:
        return first_call_of(self.results, self.variant) if self.speed else None

    @cached_property
    def corpus_rtfx(self) -> float | None:
        return corpus_rtfx(self.results, self.variant) if self.speed else None

    @property
    def outcome(self) -> Outcome:
        return worst(self.findings)

    @property
    def state(self) -> str:
        return next(finding.state for finding in self.findings if isinstance(finding, Measured))

    @property
    def measured(self) -> bool:
        return self.state == "measured"

    @property
    def is_reference(self) -> bool:
        return self.reference is self

    @property
    def recorded(self) -> Group:
        """All the speech as it was recorded, without the conditions' copies."""
        return self.groups[0]

    @cached_property
    def evidence(self) -> list[Clip]:
        """The clips that it is scored on: not those that guided its calibration, nor copies of them."""
        calibration, clips = self.variant.calibration, self.results.clips
        hashes = set(calibration.clip_hashes) if calibration and self.weights == "real" else set()
        seen = {clip.id for clip in clips if clip.sha256 in hashes}
        return [] if self.variant.error is not None else [c for c in clips if seen.isdisjoint((c.id, c.source))]

    @cached_property
    def stopped_early(self) -> bool:
        """It, or its reference, has not heard all the recorded speech."""
        sides = (self.variant.transcripts, (self.reference or self).variant.transcripts)
        return any(clip.id not in heard for heard in sides for clip in self.recorded.clips)

    @cached_property
    def labelled(self) -> Score:
        """Against the human transcripts."""
        labels = labels_of(self.evidence) if self.weights == "real" else {}
        return score(self.evidence, labels, self.variant.transcripts)

    @cached_property
    def agreement(self) -> Score:
        """Against the reference's transcripts."""
        expected = self.reference.variant.transcripts if self.reference and not self.is_reference else {}
        return score(self.evidence, expected, self.variant.transcripts)

    @cached_property
    def errors(self) -> Errors | None:
        """Against the human transcripts, over all the recorded speech."""
        found = [self.labelled[clip.id] for clip in self.recorded.clips if clip.id in self.labelled]
        return sum(found, Errors()) if found else None

    @property
    def wer(self) -> float | None:
        return self.errors.rate if self.errors else None

    @cached_property
    def disagreement(self) -> float | None:
        rate = self.rate_in(self.recorded, self.agreement)
        return rate.value if rate else None

    @cached_property
    def divergence(self) -> Pooled | None:
        """Over every recorded clip that it is scored on, or not at all."""
        found = self.variant.divergence
        scored = [clip.id for clip in self.recorded.clips if clip.id in self.agreement]
        return pooled([found[clip] for clip in scored]) if found.keys() >= set(scored) else None

    @cached_property
    def lost_speech(self) -> dict[str, list[Span]]:
        """By the id of each recorded clip in which it can be told."""
        clips = self.recorded.clips if self.weights == "real" and self.variant.error is None else []
        return {clip.id: spans for clip in clips if (spans := speech.lost_speech(clip, self.variant)) is not None}

    @property
    def own_losses(self) -> dict[str, list[Span]]:
        """The speech that it lost and its reference did not. The reference's own losses are the model's."""
        shared = self.reference.lost_speech if self.reference and not self.is_reference else {}
        found = {clip: wordless(spans, shared.get(clip, [])) for clip, spans in self.lost_speech.items()}
        return {clip: spans for clip, spans in found.items() if spans}

    @cached_property
    def invented_words(self) -> dict[str, list[str]]:
        """In the recorded clips, and in the conditions that add no other voices and leave the speech audible."""
        groups = [self.recorded, *(g for g in self.groups if g.kind == "condition" and g.name in _QUIET_CONDITIONS)]
        clips = [clip for group in groups for clip in group.clips] if self.weights == "real" else []
        return {clip.id: words for clip in clips if (words := speech.invented_words(clip, self.variant)) is not None}

    @cached_property
    def punctuation(self) -> Score:
        """Words whose case or punctuation is not the reference's."""
        expected, heard = (self.reference or self).variant.transcripts, self.variant.transcripts
        clips = self.agreement if self.weights == "real" else {}
        return {clip: speech.punctuation_changes(expected[clip], heard[clip]) for clip in clips}

    @cached_property
    def word_time_shifts(self) -> list[float]:
        expected, heard = (self.reference or self).variant.words, self.variant.words
        known = self.punctuation.keys() & expected.keys() & heard.keys()
        timed = (clip.id for clip in self.recorded.clips if clip.id in known)
        return [shift for clip in timed for shift in speech.word_time_shifts(expected[clip], heard[clip])]

    @cached_property
    def best_score(self) -> Score:
        """Against the best text that there is for each clip, which its reference is scored against too."""
        reference, heard = (self.reference or self).variant.transcripts, self.variant.transcripts
        labels = labels_of(self.results.clips) if self.weights == "real" else {}
        samples, counts = {clip.id: clip.samples for clip in self.results.clips}, {}
        for clip in (clip for clip in self.evidence if clip.id in heard and clip.id in reference):
            # A copy in a condition holds the words of the clip that it was made from.
            source = clip.source or clip.id
            text = labels.get(clip.id, labels.get(source, reference.get(source)))
            if text is not None:
                share = clip.samples / samples.get(source, clip.samples)
                counts[clip.id] = _errors_in(clip, text, share, heard[clip.id], reference[clip.id])
        return counts

    def rate_in(self, group: Group, scored: Score) -> Rate | None:
        found = [(errors.count, errors.words) for clip in group.clips if (errors := scored.get(clip.id))]
        rate = Rate(found, is_early=self.stopped_early, risk=self._risk)
        return rate if rate.words else None

    def rise_in(self, group: Group, base: "Entry | None", scores: Callable[["Entry"], Score]) -> Rate | None:
        """Its errors less `base`'s. Clips pair by their content, since two runs may name one recording differently."""
        if base is None or base is self:
            return None
        ours, theirs = scores(self), scores(base)
        pairs = [
            (ours[clip.id], theirs[name])
            for clip in group.clips
            if clip.id in ours and (name := base._names.get((clip.sha256, clip.reference), "")) in theirs
        ]
        rises = [(after.count - before.count, after.words) for after, before in pairs]
        can_fall = any(before.count for _, before in pairs)
        rate = Rate(rises, can_fall, self.stopped_early or base.stopped_early, self._risk)
        return rate if rate.words else None

    def wer_rise_in(self, group: Group) -> Rate | None:
        return self.rise_in(group, self.reference, lambda entry: entry.labelled)

    def loss_in(self, group: Group) -> Rate | None:
        """The errors that it adds to its reference's. Without a human transcript, every changed word counts."""
        rate = self.rise_in(group, self.reference, lambda entry: entry.best_score)
        share = min(1, RISK_OF_THE_PICK / RISK_ABOVE / (self.lossy_exports or 1))
        counts_clips = (group.kind, group.name) == ("condition", "no-speech")
        return rate and replace(rate, risk=share * rate.risk, most=1 if counts_clips else inf)

    @property
    def _risk(self) -> float:
        return RISK_ABOVE * INTERIM_SHARE if self.is_interim and self.stopped_early else RISK_ABOVE

    @cached_property
    def _names(self) -> dict[tuple[str, str | None], str]:
        return {(clip.sha256, clip.reference): clip.id for group in self.groups[::-1] for clip in group.clips}


def _errors_in(clip: Clip, text: str, share: float, heard: str, by_reference: str) -> Errors:
    """`text` is that of a whole recording, of which the clip holds this share."""
    if clip.condition == "no-speech":
        # The whole clip counts as one word, which is wrong if anything was written.
        return Errors(words=1, insertions=min(1, len(speech.written_words(heard))))
    expected, words = normalise(text, clip.language), normalise(heard, clip.language)
    if share >= 1:
        return count_errors(expected, words)
    if clip.condition != "short":
        # It is the start of a long recording. The pace of speech varies, so take twice its share of the words.
        expected = expected[: ceil(2 * share * len(expected))]
    # Only the reference shows how many words an excerpt holds.
    length = len(normalise(by_reference, clip.language))
    return replace(count_errors(expected, words), words=length, deletions=max(0, length - len(words)))
