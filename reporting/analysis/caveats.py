"""Warnings that follow from the measurements themselves."""

from collections.abc import Iterator

from reporting.analysis.accuracy import GROSS_WER, choose_reference, limits_of
from reporting.analysis.timing import speed_of, weights_of
from reporting.analysis.wer import labels_of
from reporting.analysis.wording import count, percent
from reporting.results import Device, Results, VariantResult

UNSTABLE_SCATTER = 0.10
UNSTABLE_TAIL = 1.5


def run_warnings(results: Results) -> Iterator[str]:
    if weights_of(results) == "random" or not any(v.transcripts and v.error is None for v in results.variants):
        return
    reference = choose_reference(results)
    if reference is None:
        yield "Agreement was not checked: no sound fp32 variant ran. Add torch-fp32 as the reference."
    elif reference.backend != "torch":
        yield f"The reference is {reference.name}, itself an export: torch-fp32 did not run."
    if weights_of(results) != "real":
        return
    labelled, clips = len(labels_of(results.clips)), len(results.clips)
    if not labelled:
        yield "No clip has a reference transcript, so there is no WER."
    elif labelled < clips:
        yield f"WER covers the {labelled:,} of {count(clips, 'clip')} with a reference transcript."
    if reference and (reference.wer or 0) > GROSS_WER and limits_of(results).max_wer is None:
        yield f"The reference's own WER is {percent(reference.wer)}: check the transcripts and the language."


def variant_warnings(results: Results, variant: VariantResult) -> Iterator[str]:
    speed = speed_of(results, variant)
    if speed is None:
        return
    if speed.processes < 2:
        yield "Timed in one process, so there is no interval. Raise `processes` and `repeats`."
    if speed.scatter > UNSTABLE_SCATTER:
        yield f"Unstable timings: samples scatter by {percent(speed.scatter, 0)} of their median."
    elif speed.p90 > UNSTABLE_TAIL * speed.time.value > 0:
        yield f"Unstable timings: p90 is {speed.p90 / speed.time.value:.1f} times the median."


def lacking_features(variant: VariantResult, device: Device) -> list[str]:
    """What the variant relies on and the device does not support, with the consequence."""
    half = variant.precision == "fp16" or bool(variant.options.get("force_fp16"))
    needs = [
        (half, "float16", "float16 arithmetic, so half runs as fp32"),
        (half, "storage_16bit", "16-bit storage, so half is held as fp32"),
        (variant.precision.startswith("8da"), "integer_dot_product", "integer dot products, so 8da4w runs weight-only"),
        (variant.precision.startswith("8da"), "storage_8bit", "8-bit storage"),
    ]
    return [text for needed, feature, text in needs if needed and device.features.get(feature) is False]
