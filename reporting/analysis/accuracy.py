"""Which variant is the reference, and the checks on what each variant heard."""

from collections.abc import Callable, Iterator

from reporting.analysis.timing import weights_of
from reporting.analysis.wer import Errors, Score, labels_of, normalise, score
from reporting.analysis.wording import count, listing, percent, points
from reporting.params import Accuracy
from reporting.results import Check, Results, VariantResult

GROSS_WER = 0.5
"""The limit for a variant that has neither `max_wer` nor a reference to answer to."""


def limits_of(results: Results) -> Accuracy:
    return Accuracy.model_validate(results.params.get("accuracy", {}))


def is_fp32(variant: VariantResult) -> bool:
    options = variant.options
    return variant.precision == "fp32" and not options.get("force_fp16") and options.get("embedding") in (None, "float")


def label_score(results: Results, variant: VariantResult) -> Score | None:
    if weights_of(results) != "real" or variant.error is not None:
        return None
    return score(results.clips, labels_of(results.clips), variant.transcripts)


def agreement_score(results: Results, variant: VariantResult, reference: VariantResult | None) -> Score | None:
    if reference is None or reference is variant or variant.error is not None:
        return None
    return score(results.clips, reference.transcripts, variant.transcripts)


def choose_reference(results: Results) -> VariantResult | None:
    """The eager fp32 model, or else the fp32 variant least likely to be the one under test."""

    def suspicion(variant: VariantResult) -> tuple[bool, ...]:
        return (
            variant.backend != "torch",
            variant.name != "torch-fp32",
            bool(variant.options.get("base")),
            bool(variant.options.get("program")),
            variant.backend not in ("xnnpack", "portable"),
        )

    def is_sound(variant: VariantResult) -> bool:
        if variant.error is not None or not variant.transcripts or variant.non_finite_clips:
            return False
        labelled = label_score(results, variant)
        return variant.backend == "torch" or not labelled or _wer_limit(labelled.total, limits_of(results)).passed

    return next(filter(is_sound, sorted(filter(is_fp32, results.variants), key=suspicion)), None)


def accuracy_checks(results: Results, variant: VariantResult, reference: VariantResult | None) -> Iterator[Check]:
    weights, limits = weights_of(results), limits_of(results)
    yield _clip_check("finite outputs", variant.non_finite_clips, "NaN or infinity on", "No NaN or infinity")
    if weights == "random":
        return
    yield _repeatability(variant)
    # A tiny model's near-tied scores flip with any rounding, so only fp32 has to agree with fp32.
    if weights == "tiny" and not is_fp32(variant):
        return
    yield _emptiness(results, variant, reference)
    labelled = label_score(results, variant)
    unanswerable = reference is None or (reference is variant and variant.backend != "torch")
    if labelled and (limits.max_wer is not None or unanswerable):
        yield _wer_limit(labelled.total, limits)
    if reference is None or reference is variant:
        return
    if labelled and (baseline := label_score(results, reference)) and labelled.total.words:
        extra = labelled.total.count - baseline.total.count
        rise = extra / labelled.total.words
        detail = f"WER is {points(rise)} against {reference.name} ({count(extra, 'word', signed=True)})"
        yield _bounded("WER increase", detail, extra, rise, limits.max_wer_increase, limits, points)
    if agreement := agreement_score(results, variant, reference):
        total = agreement.total
        detail = f"Differs from {reference.name} in {total.count:,} of {count(total.words, 'word')}"
        detail += f" ({percent(total.rate)})" if total.words else ""
        yield _bounded("agreement", detail, total.count, total.rate, limits.max_disagreement, limits, percent)


def _wer_limit(total: Errors, limits: Accuracy) -> Check:
    limit = GROSS_WER if limits.max_wer is None else limits.max_wer
    detail = f"WER is {percent(total.rate)} ({count(total.count, 'error')} in {count(total.words, 'word')})"
    return _bounded("WER", detail, total.count, total.rate, limit, limits, percent)


def _bounded(
    name: str, detail: str, wrong: int, rate: float | None, limit: float, limits: Accuracy, show: Callable[[float], str]
) -> Check:
    beyond = wrong > 0 and (rate is None or rate > limit)
    if beyond and wrong <= limits.floor_words:
        return Check(
            name=name, passed=True, detail=f"{detail}, within the floor of {count(limits.floor_words, 'word')}"
        )
    return Check(name=name, passed=not beyond, detail=f"{detail}; the limit is {show(limit)}")


def _repeatability(variant: VariantResult) -> Check:
    after_long = any(change.phase == "order" for change in variant.changes)
    problem = f"The transcript changed {'when clips came long-short-long' if after_long else 'between repeats'}, on"
    return _clip_check("repeatable", [change.clip for change in variant.changes], problem, "No transcript changed")


def _emptiness(results: Results, variant: VariantResult, reference: VariantResult | None) -> Check:
    sources = [reference.transcripts] if reference else []
    if weights_of(results) == "real":
        sources.append(labels_of(results.clips))
    empty = [
        clip.id
        for clip in results.clips
        if not variant.transcripts.get(clip.id, "").strip()
        and any(normalise(source.get(clip.id, ""), clip.language) for source in sources)
    ]
    return _clip_check("not empty", empty, "Empty transcript where the reference has words, on", "No speech was lost")


def _clip_check(name: str, clips: list[str], problem: str, fine: str) -> Check:
    distinct = list(dict.fromkeys(clips))
    detail = f"{problem} {count(len(distinct), 'clip')}: {listing(distinct)}" if distinct else fine
    return Check(name=name, passed=not distinct, detail=detail)
