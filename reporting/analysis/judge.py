"""Turns measurements into checks and statuses."""

from collections.abc import Iterator

from reporting.analysis.accuracy import accuracy_checks, choose_reference, label_score, limits_of
from reporting.analysis.caveats import run_warnings, variant_warnings
from reporting.analysis.gate import Delta, base_of, deltas, gate_of, metrics_of, took_turns
from reporting.analysis.timing import speed_of, weights_of
from reporting.analysis.wording import count
from reporting.errors import MissingRequirement
from reporting.results import Check, Failure, Results, VariantResult

NOTHING_MEASURED = Failure(
    stage="compare",
    message="Nothing was measured: every variant was skipped.",
    exit_code=MissingRequirement.exit_code,
)
BASE_CHECK = "against base"
INCONCLUSIVE = "Inconclusive against"


def judge(results: Results) -> Results:
    """Fills each variant's wer, rtfx, checks, status and warnings, in place. Judging again changes nothing."""
    for variant in results.variants:
        _settle_unfinished(results, variant)
        labelled, speed = label_score(results, variant), speed_of(results, variant)
        variant.wer = labelled.total.rate if labelled else None
        variant.rtfx = speed.rtfx if speed else None
    reference = choose_reference(results)
    for variant in results.variants:
        if variant.error is None:
            variant.checks = [*accuracy_checks(results, variant, reference), *_base_checks(results, variant)]
            variant.status = "ok" if all(check.passed for check in variant.checks) else "failed"
            variant.warnings = list(dict.fromkeys([*variant.warnings, *variant_warnings(results, variant)]))
    results.warnings = list(dict.fromkeys([*results.warnings, *run_warnings(results)]))
    if results.failure is None and all(variant.status == "skipped" for variant in results.variants):
        results.failure = NOTHING_MEASURED
    return results


def base_deltas(results: Results, variant: VariantResult) -> list[Delta]:
    """Against the variant's `base`, if the two took turns."""
    base = base_of(results, variant)
    if base is None or base.error is not None or variant.error is not None or not took_turns(base, variant):
        return []
    before, after = metrics_of(results, base), metrics_of(results, variant)
    return list(deltas(before, after, gate_of(results), limits_of(results).floor_words, paired=True))


def _settle_unfinished(results: Results, variant: VariantResult) -> None:
    """Gives an error to every variant that lacks a full set of measurements, so that none can pass."""
    if variant.error is not None:
        variant.status = "skipped" if variant.status == "skipped" else "failed"
        return
    unheard = [] if weights_of(results) == "random" else [c for c in results.clips if c.id not in variant.transcripts]
    if variant.status == "skipped":
        variant.error = "Skipped."
    elif speed_of(results, variant) and not unheard:
        return
    elif results.failure:
        variant.status, variant.error = "skipped", "Not measured, because the run stopped."
    else:
        variant.fail(
            f"No transcript for {count(len(unheard), 'clip')}." if variant.timings and unheard else "Not timed."
        )


def _base_checks(results: Results, variant: VariantResult) -> Iterator[Check]:
    name = variant.options.get("base")
    if not name:
        return
    base = base_of(results, variant)
    earlier = [check for check in variant.checks if check.name.endswith(BASE_CHECK)]
    if earlier and (base is None or base.run != variant.run):
        # A merge kept another shard's copy of the base. The verdict of the interleaved pair stands.
        yield from earlier
    elif changes := base_deltas(results, variant):
        for delta in changes:
            lead = INCONCLUSIVE if delta.outcome == "inconclusive" else "Against"
            passed = delta.outcome != "regressed"
            yield Check(name=f"{delta.metric} {BASE_CHECK}", passed=passed, detail=f"{lead} {name}, {delta}")
    else:
        cause = "was not measured" if base is None or base.error is not None else "ran on another machine"
        yield Check(name=f"gate {BASE_CHECK}", passed=False, detail=f"It cannot be gated: its base, {name}, {cause}")
