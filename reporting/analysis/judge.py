"""Writes the analysis's conclusions into the results, for programs that read results.json."""

from reporting.analysis.caveats import run_warnings, variant_warnings
from reporting.analysis.checks import NOT_REACHED, what_is_missing
from reporting.analysis.overview import overview_of
from reporting.analysis.verdict import verdict_of
from reporting.results.schema import Failure, Results, VariantResult
from reporting.system.errors import MissingRequirement

NOTHING_MEASURED = Failure(
    stage="compare",
    message="Nothing was measured: every variant was skipped.",
    exit_code=MissingRequirement.exit_code,
)


def judge(results: Results) -> Results:
    """For a run that has ended. It works in place, and judging again changes nothing."""
    for variant in results.variants:
        _settle_unfinished(results, variant)
    if results.failure is None and all(variant.status == "skipped" for variant in results.variants):
        results.failure = NOTHING_MEASURED
    overview = overview_of(results)
    for entry in overview.entries:
        variant = entry.variant
        variant.wer, variant.rtfx = entry.wer, entry.speed.rtfx if entry.speed else None
        if variant.error is None:
            variant.checks, variant.status = entry.checks[1:], "failed" if entry.outcome == "fails" else "ok"
            variant.warnings = list(dict.fromkeys([*variant.warnings, *variant_warnings(entry)]))
    results.warnings = list(dict.fromkeys([*results.warnings, *run_warnings(overview)]))
    results.verdict = verdict_of(overview).word
    return results


def _settle_unfinished(results: Results, variant: VariantResult) -> None:
    """Gives an error to every variant that lacks a full set of measurements."""
    if variant.error is not None:
        variant.status = "skipped" if variant.status == "skipped" else "failed"
    elif variant.status == "skipped":
        variant.error = "Skipped."
    elif (missing := what_is_missing(results, variant)) and results.failure:
        variant.status, variant.error = "skipped", f"{NOT_REACHED}, because the run stopped."
    elif missing:
        variant.fail(missing)
