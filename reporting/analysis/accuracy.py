"""Which variant is the reference, and the checks on what each variant heard.

A limit left at its default is a test for breakage, on the pooled count of words. A limit that the user sets is a
claim to be proven, by the interval, in each language and set.
"""

from collections.abc import Callable, Iterator

from reporting.analysis.entries import Entry
from reporting.analysis.rates import Group, Rate, check_by_interval, groups_of, rate_in, rise_in
from reporting.analysis.wer import Errors, labels_of, normalise
from reporting.analysis.wording import count, listing, percent, points
from reporting.config.choices import REFERENCE
from reporting.measure.stats.speed import weights_of
from reporting.results.limits import Accuracy
from reporting.results.schema import Check, Results, VariantResult

GROSS_WER = 0.5
"""The test for breakage of a variant that cannot be compared with a reference."""
ADD_REFERENCE = f"Add {REFERENCE} to the variants."
ADD_TRANSCRIPTS = "Name audio that has human transcripts."


def limits_of(results: Results) -> Accuracy:
    return Accuracy.model_validate(results.params.get("accuracy", {}))


def choose_reference(entries: list[Entry], limits: Accuracy) -> Entry | None:
    """Of one model's variants: the eager fp32 one, or else the fp32 one least likely to be under test."""

    def suspicion(entry: Entry) -> tuple[bool, ...]:
        options, device = entry.variant.options, entry.variant.device
        return (
            not entry.is_eager,
            bool(options.get("base")),
            bool(options.get("program")),
            device is None or device.kind != "cpu",
        )

    def is_sound(entry: Entry) -> bool:
        variant = entry.variant
        if variant.error is not None or not variant.transcripts or variant.non_finite_clips:
            return False
        return entry.is_eager or not entry.labelled or _gross_wer(entry.labelled.total, limits).passed

    candidates = [entry for entry in entries if entry.is_fp32 and not entry.is_experiment]
    return next(filter(is_sound, sorted(candidates, key=suspicion)), None)


def words_are_checked(entry: Entry) -> bool:
    """A tiny model's near-tied scores flip with any rounding, so only its fp32 has to agree with fp32."""
    weights = weights_of(entry.results)
    return weights == "real" or (weights == "tiny" and entry.is_fp32)


def accuracy_checks(entry: Entry, limits: Accuracy) -> Iterator[Check]:
    variant = entry.variant
    yield _clip_check("finite outputs", variant.non_finite_clips, "NaN or infinity on", "No NaN or infinity")
    if weights_of(entry.results) != "random":
        yield _repeatability(variant)
    if words_are_checked(entry):
        yield _emptiness(entry)
        yield from _breakage_checks(entry, limits)
    yield from _claims(entry, limits)


def budget_checks(entry: Entry, budget: float) -> list[Check]:
    """WER against the reference's, or disagreement in a group that has no human transcripts."""
    if entry.reference is None or entry.is_reference:
        return [Check.of("budget", "undecided", "It cannot be compared with the fp32 reference", ADD_REFERENCE)]
    checks = []
    for group in groups_of(entry.results.clips):
        if rise := rise_in(group, entry, entry.reference):
            checks.append(check_by_interval("budget", group.qualify("The change in WER"), rise, budget, points))
        elif rate := rate_in(group, entry.agreement):
            checks.append(check_by_interval("budget", group.qualify("Disagreement"), rate, budget, percent))
    return checks or [Check.of("budget", "undecided", "The audio holds no words", "Name audio with speech in it.")]


def _breakage_checks(entry: Entry, limits: Accuracy) -> Iterator[Check]:
    reference = entry.reference
    if reference is None or (entry.is_reference and not entry.is_eager):
        if entry.labelled and (limits.max_wer or 0) < GROSS_WER:
            yield _gross_wer(entry.labelled.total, limits)
        elif not entry.labelled and weights_of(entry.results) == "real":
            detail = "Its words could not be checked: there is neither an fp32 reference nor a human transcript"
            yield Check.of("words", "undecided", detail, ADD_REFERENCE)
        return
    rise = rise_in(Group("", "", entry.results.clips), entry, reference)
    if rise and "max_wer_increase" not in limits.prove:
        detail = f"WER is {points(rise.value)} against {reference.label} ({count(rise.errors, 'word', signed=True)})"
        yield _bounded("WER increase", detail, rise.errors, rise.value, limits.max_wer_increase, limits, points)
    if entry.agreement and "max_disagreement" not in limits.prove:
        total = entry.agreement.total
        detail = f"Differs from {reference.label} in {total.count:,} of {count(total.words, 'word')}"
        detail += f" ({percent(total.rate)})" if total.words else ""
        yield _bounded("agreement", detail, total.count, total.rate, limits.max_disagreement, limits, percent)


def _claims(entry: Entry, limits: Accuracy) -> Iterator[Check]:
    claims: dict[str, tuple[str, str, Callable[[Group], Rate | None], Callable[[float], str]]] = {
        "max_wer": ("WER", "WER", lambda group: rate_in(group, entry.labelled), percent),
        "max_wer_increase": ("WER increase", "The change in WER", lambda g: rise_in(g, entry, entry.reference), points),
        "max_disagreement": ("agreement", "Disagreement", lambda group: rate_in(group, entry.agreement), percent),
    }
    for key in limits.prove:
        (name, subject, rate_of, show), limit = claims[key], getattr(limits, key)
        if key != "max_wer" and entry.is_reference and entry.is_eager:
            continue
        for group in groups_of(entry.results.clips):
            if words_are_checked(entry) and (rate := rate_of(group)):
                yield check_by_interval(group.qualify(name), group.qualify(subject), rate, limit, show)
            else:
                cause, remedy = _why_unmeasured(entry, key)
                detail = f"`accuracy.{key}` could not be checked on {group}: {cause}"
                yield Check.of(group.qualify(name), "undecided", detail, remedy)


def _why_unmeasured(entry: Entry, key: str) -> tuple[str, str]:
    if weights_of(entry.results) != "real":
        return "a stand-in model's words mean nothing", "Use real weights."
    if key != "max_wer" and (entry.reference is None or entry.is_reference):
        return "the fp32 model did not run", ADD_REFERENCE
    return "there are no words to compare with", ADD_TRANSCRIPTS


def _gross_wer(total: Errors, limits: Accuracy) -> Check:
    detail = f"WER is {percent(total.rate)} ({count(total.count, 'error')} in {count(total.words, 'word')})"
    name = "WER" if limits.max_wer is None else "gross WER"
    return _bounded(name, detail, total.count, total.rate, GROSS_WER, limits, percent)


def _bounded(
    name: str, detail: str, wrong: int, rate: float | None, limit: float, limits: Accuracy, show: Callable[[float], str]
) -> Check:
    beyond = wrong > 0 and (rate is None or rate > limit)
    if beyond and wrong <= limits.floor_words:
        return Check.of(name, "holds", f"{detail}, within the floor of {count(limits.floor_words, 'word')}")
    return Check.of(name, "fails" if beyond else "holds", f"{detail}; the limit is {show(limit)}")


def _repeatability(variant: VariantResult) -> Check:
    after_long = any(change.phase == "order" for change in variant.changes)
    problem = f"The transcript changed {'when clips came long-short-long' if after_long else 'between repeats'}, on"
    return _clip_check("repeatable", [change.clip for change in variant.changes], problem, "No transcript changed")


def _emptiness(entry: Entry) -> Check:
    clips = entry.results.clips
    sources = [entry.reference.variant.transcripts] if entry.reference else []
    if weights_of(entry.results) == "real":
        sources.append(labels_of(clips))
    empty = [
        clip.id
        for clip in clips
        if not entry.variant.transcripts.get(clip.id, "").strip()
        and any(normalise(source.get(clip.id, ""), clip.language) for source in sources)
    ]
    return _clip_check("not empty", empty, "Empty transcript where there is speech, on", "No speech was lost")


def _clip_check(name: str, clips: list[str], problem: str, fine: str) -> Check:
    distinct = list(dict.fromkeys(clips))
    if distinct:
        return Check.of(name, "fails", f"{problem} {count(len(distinct), 'clip')}: {listing(distinct)}")
    return Check.of(name, "holds", fine)
